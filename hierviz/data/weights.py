"""scikit-learn's `sample_weight`."""

from typing import Any

import numpy as np

from hierviz.arrays import Array
from hierviz.data.labels import as_series
from hierviz.data.preprocessing import take_rows
from hierviz.errors import InputError


def weighed(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Array | None]:
    """The rows that count, their labels, and their weights, which are None if every one is 1."""
    if sample_weight is None:
        return X, y, None
    labels = as_series(y)
    try:
        weights = np.broadcast_to(np.asarray(sample_weight, dtype=float), X.shape[0])
    except (TypeError, ValueError):
        raise InputError(f"`sample_weight` must hold one number for each of the {X.shape[0]:,} rows.") from None
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        row = int(wrong.argmax())
        raise InputError(f"`sample_weight` must be a number of 0 or more, but is {weights[row]:g} in row {row + 1}.")
    if not weights.any():
        raise InputError("`sample_weight` is zero in every row.")
    if not weights.all() and len(labels) == len(weights):
        kept = np.flatnonzero(weights)
        X, labels, weights = take_rows(X, kept), labels.iloc[kept], weights[kept]
    return X, labels, None if (weights == 1).all() else weights
