"""scikit-learn's `sample_weight` and `groups`."""

from typing import Any

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.tables.frames import take_rows
from hierviz.data.tables.labels import as_series


def as_groups(groups: Any, n_rows: int) -> Array | None:
    if groups is None:
        return None
    values = np.asarray(groups, dtype=object if isinstance(groups, list) else None)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"`groups` must name a group for each of the {n_rows:,} rows.")
    if pd.isna(values).any():
        raise InputError("`groups` has empty cells. Give each such row a group of its own, or leave it out.")
    return values.ravel()


def weighted_rows(X: Any, y: Any, sample_weight: Any, groups: Any) -> tuple[Any, Any, Array | None, Array | None]:
    """Check the weights and groups, and drop the rows of weight 0. The weights become None if every one is 1."""
    groups = as_groups(groups, X.shape[0])
    if sample_weight is None:
        return X, y, None, groups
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
        groups = None if groups is None else groups[kept]
    return X, labels, None if (weights == 1).all() else weights, groups
