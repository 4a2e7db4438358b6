"""Class probabilities averaged over draws of the weights, in float64, a block at a time."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.models.logit.model import Logit

BLOCK_CELLS = 100_000
"""Logits are worked on in blocks that stay in the cache."""


def mean_probabilities(model: Logit, features: Any, coefficients: Array) -> Array:
    """Average the classes' probabilities over `coefficients`, which are shaped (draws, logits, 1 + features)."""
    if sparse.issparse(features):
        return _of_sparse_rows(model, features, coefficients)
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


def adapted(logits: Array) -> Array:
    """Divide each row's logits by the root of its likeliest class's lead. They are shaped (classes, rows).

    A text that shares many words with a class gets too sure, and one that shares few not sure enough. No constant
    temperature mends both. This keeps every row's order of classes, and leaves a lead of 1 + log(classes) as it is.
    """
    leads = logits.max(axis=0) - logits.mean(axis=0)
    return logits * np.sqrt((1 + math.log(len(logits))) / np.maximum(leads, 1e-6))


def _of_sparse_rows(model: Logit, features: Any, coefficients: Array) -> Array:
    """Average the probabilities of sparse rows, reading only the features that they have."""
    present = np.unique(features.indices)
    rows = features[:, present].astype(float)
    total = np.zeros((len(model.structure.leaves), features.shape[0]))
    for draw in coefficients:
        total += model.probabilities(draw[:, 1 + present].astype(float) @ rows.T + draw[:, :1])
    return (total / len(coefficients)).T
