"""A logarithmic pool: the members' log-probabilities are weighted, added and normalised again.

The weights need not add up to 1, so they also set the pool's temperature.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hierviz.base.arrays import Array

PRIOR_MEAN, PRIOR_DEVIATION = 0.5, 0.2
"""The normal prior on each of two weights, which keeps few rows from choosing an extreme."""
FLOOR = 1e-12
"""No member can rule a class out by itself."""


def logs_of(probabilities: list[Array]) -> Array:
    """Return the members' log-probabilities, as rows × classes × members."""
    return np.log(np.maximum(np.stack(probabilities, axis=-1), FLOOR, dtype=float))


def pooled(logs: Array, weights: Array) -> Array:
    """Return the pool's log-probabilities."""
    return log_softmax(logs @ weights, axis=1)


def best_weights(logs: Array, truth: Array, row_weights: Array) -> Array:
    """Return the weights' posterior mode, from rows that the members were not fitted on."""
    rows = np.arange(len(truth))

    def loss(weights: Array) -> tuple[float, Array]:
        own = pooled(logs, weights)
        slopes = logs[rows, truth] - np.einsum("ik,ikm->im", np.exp(own), logs)
        distances = (weights - PRIOR_MEAN) / PRIOR_DEVIATION
        value = distances @ distances / 2 - row_weights @ own[rows, truth]
        return float(value), distances / PRIOR_DEVIATION - row_weights @ slopes

    start = np.full(logs.shape[-1], PRIOR_MEAN)
    return minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x
