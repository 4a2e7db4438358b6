"""Class probabilities averaged over draws of the weights, in float64, a block at a time."""

import numpy as np

from hierviz.arrays import Array
from hierviz.models.logit.model import Logit

BLOCK_CELLS = 100_000
"""Logits are worked on in blocks that stay in the cache."""


def mean_probabilities(model: Logit, features: Array, coefficients: Array) -> Array:
    """`coefficients` are shaped (draws, logits, 1 + features)."""
    n_draws, n_logits, n_columns = coefficients.shape
    columns = np.vstack([np.ones(len(features)), features.T])
    total = np.zeros((len(model.structure.leaves), len(features)))
    n_rows = max(min(len(features), 256), 1)
    draws_at_once = max(BLOCK_CELLS // (n_logits * n_rows), 1)
    for first in range(0, n_draws, draws_at_once):
        some = coefficients[first : first + draws_at_once].swapaxes(0, 1).reshape(-1, n_columns).astype(float)
        for start in range(0, len(features), n_rows):
            block = columns[:, start : start + n_rows]
            logits = (some @ block).reshape(n_logits, -1, block.shape[1])
            total[:, start : start + n_rows] += model.probabilities(logits).sum(axis=1)
    return (total / n_draws).T
