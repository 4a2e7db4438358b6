"""A heavy tail, which keeps any row from being too sure. Real rows stray further than normal ones would.

With g the gap from a class's log density to the likeliest class's, its logit is

    log p(k) − a log(1 + c g) / c.

At a = 1 and c = 0 that is the model's own. Out-of-fold rows choose both.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hierviz.base.arrays import Array

PRIOR_MEANS, PRIOR_DEVIATIONS = np.array([0.0, -2.0]), np.array([1.0, 1.5])
"""The normal prior on log a and log c."""
BOUNDS = ((-8.0, 4.0), (-10.0, 4.0))


class Tail(NamedTuple):
    slope: float = 1.0
    heaviness: float = 0.0

    def log_probabilities(self, log_densities: Array, log_shares: Array) -> Array:
        gaps = _gaps(log_densities)
        softened = np.log1p(self.heaviness * gaps) / self.heaviness if self.heaviness else gaps
        return log_softmax(log_shares - self.slope * softened, axis=1)


def fit_tail(log_densities: Array, log_shares: Array, truth: Array, weights: Array) -> tuple[Tail, float]:
    """Return the tail at its posterior mode, and the log of that posterior."""
    gaps, rows = _gaps(log_densities), np.arange(len(truth))

    def loss(logs: Array) -> tuple[float, Array]:
        slope, heaviness = np.exp(logs)
        penalties = slope / heaviness * np.log1p(heaviness * gaps)
        log_probabilities = log_softmax(log_shares - penalties, axis=1)
        errors = np.exp(log_probabilities)
        errors[rows, truth] -= 1
        errors *= weights[:, None]
        of_slope = -np.vdot(errors, penalties)
        of_heaviness = -slope * np.vdot(errors, gaps / (1 + heaviness * gaps)) - of_slope
        distances = (logs - PRIOR_MEANS) / PRIOR_DEVIATIONS
        value = distances @ distances / 2 - weights @ log_probabilities[rows, truth]
        return float(value), np.array([of_slope, of_heaviness]) + distances / PRIOR_DEVIATIONS

    found = minimize(loss, PRIOR_MEANS, jac=True, bounds=BOUNDS, options={"ftol": 1e-5})
    return Tail(*np.exp(found.x).tolist()), -float(found.fun)


def _gaps(log_densities: Array) -> Array:
    return log_densities.max(axis=1, keepdims=True) - log_densities
