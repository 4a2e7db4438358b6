"""Folds of the training rows, for whatever a fit has to choose by itself."""

from collections.abc import Iterator

import numpy as np

from hierviz.base.arrays import Array


def folds(classes: Array, units: Array | None, n_folds: int, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Rows to fit on and rows to score, with every class spread evenly over the folds, and no unit divided.

    Rows that are all of one unit can only be divided one by one.
    """
    if units is None or np.ptp(units) == 0:
        units = np.arange(len(classes))
    _, first_rows, unit_of = np.unique(units, return_index=True, return_inverse=True)
    fold_of = np.empty(len(first_rows), dtype=int)
    fold_of[np.lexsort((rng.random(len(first_rows)), classes[first_rows]))] = np.arange(len(first_rows)) % n_folds
    for fold in range(min(n_folds, len(first_rows))):
        is_scored = fold_of[unit_of] == fold
        yield np.flatnonzero(~is_scored), np.flatnonzero(is_scored)
