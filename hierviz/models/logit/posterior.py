"""A fitted logit model: draws from its posterior, by name."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hierviz.arrays import Array
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.fitted import Fitted
from hierviz.models.logit.boundaries import mapped
from hierviz.models.logit.inference import Draws, Path
from hierviz.models.logit.model import Logit
from hierviz.models.logit.predict import mean_probabilities
from hierviz.models.logit.scales import Scales

if TYPE_CHECKING:
    from hierviz.models.logit.plan import LogitPlan  # noqa: F401


@dataclass(frozen=True, eq=False)
class Posterior(Fitted["LogitPlan"]):
    has_draws = True

    chosen: Array | None = None
    """The draws that predictions average over, if not all."""

    @property
    def model(self) -> Logit:
        return self.plan.model

    @cached_property
    def draws(self) -> Draws:
        return self.plan.method.draws(self.arrays)

    @property
    def path(self) -> Path:
        return self.plan.method.path(self.arrays)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return self.plan.method.diagnose(self.arrays)

    @property
    def taus(self) -> dict[str, Array]:
        """Draws of each group's τ, shaped (chains, draws)."""
        draws = np.moveaxis(np.exp(self.draws.log_scales.tau), -1, 0)
        return dict(zip(self.structure.group_names, draws, strict=True))

    @property
    def relevance(self) -> Array:
        """Draws of each tree's share of the variance between classes, and last of the classes' own."""
        return self.structure.variance_shares(self.draws.latest_log_scales.tau)

    @cached_property
    def median_log_scales(self) -> Scales:
        return self.draws.latest_log_scales.map(lambda draws: np.median(draws, axis=0))

    @property
    def settings(self) -> dict[str, Any]:
        method = self.plan.method
        used = {name: value for name, value in self.plan.settings.items() if name not in method.ignores}
        return used | method.resolved(self.arrays)

    @property
    def can_train_more(self) -> bool:
        return not self.is_approximate

    def class_coefficients(self, weights: Array | None = None) -> Array:
        """Each leaf's intercept and coefficients, for features that are neither centred nor scaled.

        They are the posterior means, or those of any `weights`.
        """
        sums = self.structure.path_sums((self.draws.mean_weights if weights is None else weights).astype(float))
        flat, basis = sums.reshape(-1, sums.shape[-1]), self.plan.basis
        intercepts, slopes = flat[:, 0], self.slopes(flat[:, 1:])
        if basis is not None and basis.is_curved:  # the plane that meets the logits at the landmarks, on average
            intercepts = intercepts - slopes @ np.ravel(basis.landmarks.mean(axis=0))
        slopes = slopes / self.encoder.scale
        return np.column_stack([intercepts - slopes @ self.encoder.offset, slopes]).reshape(*sums.shape[:-1], -1)

    def slopes(self, weights: Array) -> Array:
        """For the encoded features, from rows of weights without their intercepts."""
        return weights if self.plan.basis is None else self.plan.basis.slopes(weights)

    def probabilities(self, features: Any) -> Array:
        return mean_probabilities(self.model, mapped(self.plan.basis, features), self._coefficients)

    @property
    def remarks(self) -> list[str]:
        plan, remarks = self.plan, []
        if plan.estimator.boundaries == "auto":
            remarks.append(f"Folds of the training rows chose {'curved' if plan.is_curved else 'straight'} boundaries.")
        if sharpness := self.draws.sharpness:
            remarks.append(
                "The training rows are nearly separable, so folds of them chose the sharpness: probabilities come "
                f"from the mean weights, scaled by {sharpness:g}, and not from the posterior's average. That is "
                "usually better, but a rare mistake can be far too confident."
            )
        return remarks

    @property
    def is_sharpened(self) -> bool:
        return bool(self.draws.sharpness)

    @property
    def traces_of_rows(self) -> list[str]:
        has_points = self.plan.basis is not None
        return [*super().traces_of_rows, *(["points"] if has_points else [])]

    def check_shapes(self) -> None:
        self.plan.method.check_shapes(self.arrays)

    def lightened(self, budget: int, fewest_draws: int = 8) -> Self:
        if self.is_sharpened:
            return self
        n_branches, n_columns = self.model.weights_shape
        return self._thinned(self._spaced(max(budget // (n_branches * (n_columns + 30)), fewest_draws)))

    def single_draws(self, n: int) -> list[Self]:
        return [self._thinned(draw) for draw in self._spaced(n)[:, None]]

    def one_draw(self, rng: np.random.Generator) -> Posterior:
        return self.plan.with_parameters(*self.plan.method.one_draw(self.arrays, rng))

    @property
    def _coefficients(self) -> Array:
        """Of the draws that predictions average over."""
        draws = self.draws
        if self.chosen is not None:
            return self.model.coefficients(draws.weights[self.chosen])
        return self.model.coefficients(draws.sharpness * draws.mean_weights[None] if draws.sharpness else draws.weights)

    def _spaced(self, n: int) -> Array:
        """Up to n of the draws in use, evenly spread."""
        in_use = np.arange(len(self.draws.weights)) if self.chosen is None else self.chosen
        return in_use[np.linspace(0, len(in_use) - 1, min(n, len(in_use))).astype(int)]

    def _thinned(self, chosen: Array) -> Self:
        thinned = replace(self, chosen=chosen)
        vars(thinned)["draws"] = self.draws  # as `cached_property` would have it
        return thinned
