"""corMNL's weights when every scale is held at a given value, for small problems, in a few milliseconds.

With the scales held, the posterior is log-concave. Newton's method finds its mode, and the curvature there gives a
Gaussian. With few rows the posterior is skewed, so the Gaussian is then moved to where its draws have the highest mean
log density, which is the variational choice of its centre. Weights are measured in prior standard deviations.
"""

import numpy as np
from scipy import linalg

from hierviz.base.arrays import Array
from hierviz.models.logit.model import Logit
from hierviz.models.logit.scales import Scales

MOST_WEIGHTS = 330
"""The most weights to solve for, since a solution takes the cube of their number."""
PAIRS = 16
"""Draws come in mirrored pairs, from the same noise at any scales, so that they move smoothly with τ."""
TOLERANCE = 1e-4
MOST_STEPS = 50


class FixedScalePosterior:
    def __init__(self, model: Logit, features: Array, classes: Array) -> None:
        """Hold some rows, whose `classes` are positions among the leaves."""
        assert not model.nested
        self._model, self._classes = model, classes
        self._x = np.column_stack([np.ones(len(features)), features])
        self._membership = model.structure.membership.toarray().astype(float)
        self._noise = np.random.default_rng(0).standard_normal((np.prod(model.weights_shape), PAIRS))

    def draws(self, log_scales: Scales) -> Array:
        """Return draws of the weights at these scales, shaped (draws, branches, 1 + features)."""
        deviations = self._model.deviations(log_scales)
        zeros = np.zeros_like(deviations)
        mode, factor = self._newton(zeros, zeros[None], deviations)
        half = linalg.solve_triangular(factor, self._noise).T.reshape(PAIRS, *deviations.shape)
        offsets = np.concatenate([half, -half])
        centre, _ = self._newton(mode, offsets, deviations)
        return (centre + offsets) * deviations

    def _newton(self, centre: Array, offsets: Array, deviations: Array) -> tuple[Array, Array]:
        """Return the centre whose offsets have the highest mean log density, and the curvature's Cholesky factor."""
        density, probabilities = self._log_density(centre, offsets, deviations)
        for _ in range(MOST_STEPS):
            residuals = np.eye(len(probabilities))[:, self._classes] - probabilities
            gradient = deviations * (self._membership.T @ residuals @ self._x) - centre
            factor = linalg.cholesky(self._curvature(probabilities, deviations.ravel()))
            step = linalg.cho_solve((factor, False), gradient.ravel()).reshape(centre.shape)
            if (step * gradient).sum() < TOLERANCE:
                break
            while (trial := self._log_density(centre + step, offsets, deviations))[0] < density:
                step /= 2
            centre, (density, probabilities) = centre + step, trial
        return centre, factor

    def _log_density(self, centre: Array, offsets: Array, deviations: Array) -> tuple[float, Array]:
        """Return the mean log density, up to a constant, and the mean probabilities of classes × rows."""
        logits = self._membership @ ((centre + offsets) * deviations) @ self._x.T
        probabilities = self._model.probabilities(logits.swapaxes(0, 1))
        likelihood = np.log(probabilities[self._classes, :, np.arange(len(self._x))]).mean(axis=1).sum()
        return float(likelihood - np.square(centre).sum() / 2), probabilities.mean(axis=1)

    def _curvature(self, probabilities: Array, deviations: Array) -> Array:
        """Return I + Σ over rows of Aᵀ(diag p − ppᵀ)A ⊗ xxᵀ, scaled by the deviations on both sides."""
        a, x, n = self._membership, self._x, len(deviations)
        by_class = (probabilities[:, None] * x.T) @ x
        own = np.tensordot(a[:, :, None] * a[:, None], by_class, (0, 0)).swapaxes(1, 2).reshape(n, n)
        shared = ((a.T @ probabilities)[:, None] * x.T).reshape(n, -1)
        return np.eye(n) + np.outer(deviations, deviations) * (own - shared @ shared.T)
