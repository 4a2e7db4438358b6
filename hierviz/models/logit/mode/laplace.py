"""The mode of the weights at given scales, and what the Laplace approximation there says of those scales."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.logit.likelihood import Likelihood
from hierviz.models.logit.mode.curvature import Curvature
from hierviz.models.logit.mode.solvers import conjugate_gradients, lbfgs
from hierviz.models.logit.model import Logit
from hierviz.models.logit.quick.gaussian import ScaleStatistics
from hierviz.models.logit.scales import Scales

TOLERANCE = 1e-3
"""The search for the mode ends when a step gains less than this in log density, for each row."""
CONJUGATE_STEPS = 4


@dataclass(frozen=True, eq=False)
class Laplace:
    """The posterior of the weights given the scales, worked out in u, where weights = centre + deviations ∘ u."""

    model: Logit
    likelihood: Likelihood
    mean_squares: Array
    """The mean square of each feature."""
    log_scales: Scales

    def find_mode(self, weights: Array, n_steps: int, n_rows: float) -> tuple[Array, float]:
        """Climb from some weights, and return the mode with its log density."""

        def objective(noncentred: Array) -> tuple[float, Array]:
            value, gradient = self.likelihood.value_and_gradient(self._weights(noncentred))
            return np.square(noncentred).sum(dtype=float) / 2 - value, noncentred - self._deviations * gradient

        solve = self._curvature(weights).solve
        mode, loss = lbfgs(objective, self._noncentred(weights), solve, n_steps, TOLERANCE * n_rows)
        return self._weights(mode), -loss

    def scale_statistics(self, mode: Array, n_probes: int, rng: np.random.Generator) -> ScaleStatistics:
        """Return the evidence's slopes for the packed log scales, as in MacKay (1992).

        The effective number of parameters is the diagonal of (I + H)⁻¹H. For noise r with covariance H, that is the
        mean of r ∘ (I + H)⁻¹r. One such probe adds about as much error as the rows themselves leave.
        """
        deviations, solve = self._deviations, self._curvature(mode).solve

        def precision_times(direction: Array) -> Array:
            return direction + deviations * self.likelihood.hessian_product(mode, deviations * direction)

        def probe() -> Array:
            noise = deviations * self.likelihood.noise(mode, rng)
            return self._by_scale(noise * conjugate_gradients(precision_times, noise, solve, CONJUGATE_STEPS))

        counts = np.maximum(self._by_scale(deviations > 0), 1)
        effective = np.clip(np.mean([probe() for _ in range(n_probes)], axis=0), 0, counts)
        return ScaleStatistics(self._by_scale(np.square(self._noncentred(mode))), effective, 2 * effective**2 / counts)

    @cached_property
    def _deviations(self) -> Array:
        return self.model.deviations(self.log_scales).astype(np.float32)

    def _weights(self, noncentred: Array) -> Array:
        weights = self._deviations * noncentred
        weights += self.model.centre
        return weights

    def _noncentred(self, weights: Array) -> Array:
        deviations = self._deviations
        return np.divide(weights - self.model.centre, deviations, out=np.zeros_like(deviations), where=deviations > 0)

    def _curvature(self, weights: Array) -> Curvature:
        return Curvature(self.model, self.log_scales, self.likelihood.logit_curvatures(weights), self.mean_squares)

    def _by_scale(self, values: Array) -> Array:
        """Add up a number for each weight over the weights that each scale governs."""
        by_branch, by_feature = values[:, 1:].sum(axis=1, dtype=float), values[:, 1:].sum(axis=0, dtype=float)
        by_tau = np.bincount(self.model.structure.tau_index, by_branch)
        return Scales(values[:, 0].sum(dtype=float), by_tau, by_feature if self.model.has_ard else np.zeros(0)).pack()
