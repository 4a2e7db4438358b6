"""Class probabilities from draws of the weights, in float64 NumPy, apart from the kernels that sampled them."""

import numpy as np

from hierviz.arrays import Array
from hierviz.models.branches import Branches
from hierviz.models.passes import sum_down

BLOCK_CELLS = 100_000
"""Logits are worked on in blocks that stay in the cache."""


def path_sums(weights: Array, branches: Branches) -> Array:
    """Sum weights shaped (draws, branches, …) down each path."""
    sums = np.array(np.moveaxis(weights, 1, 0), dtype=np.float32, order="C")
    sum_down(branches.above, sums.reshape(len(sums), -1))
    return np.moveaxis(sums, 0, 1)


def mean_probabilities(features: Array, weights: Array, branches: Branches, *, nested: bool) -> Array:
    """Average the leaves' probabilities over draws of weights shaped (draws, branches, 1 + features)."""
    if not nested:
        weights = path_sums(weights, branches)[:, branches.leaves]
    n_draws, n_logits, n_columns = weights.shape
    columns = np.vstack([np.ones(len(features)), features.T])
    total = np.zeros((len(branches.leaves), len(features)))
    n_rows = max(min(len(features), 256), 1)
    draws_at_once = max(BLOCK_CELLS // (n_logits * n_rows), 1)
    for first in range(0, n_draws, draws_at_once):
        some = weights[first : first + draws_at_once].swapaxes(0, 1).reshape(-1, n_columns).astype(float)
        for start in range(0, len(features), n_rows):
            block = columns[:, start : start + n_rows]
            logits = (some @ block).reshape(n_logits, -1, block.shape[1])
            probabilities = _down_paths(logits, branches) if nested else _softmax(logits)
            total[:, start : start + n_rows] += probabilities.sum(axis=1)
    return (total / n_draws).T


def _softmax(logits: Array) -> Array:
    """In place, over the first axis. The floor keeps every probability above zero."""
    logits -= logits.max(axis=0)
    np.exp(np.maximum(logits, -200.0, out=logits), out=logits)
    logits *= 1 / logits.sum(axis=0)
    return logits


def _down_paths(logits: Array, branches: Branches) -> Array:
    for group in range(len(branches.starts) - 1):
        own = branches.of_group(group)
        _softmax(logits[own])
        if group > 0:
            logits[own] *= logits[branches.above[own.start]]
    return logits[branches.leaves]
