"""Out-of-fold predictions, for whatever a fit has to choose by itself: a temperature, a boundary or a penalty.

Folds are of the training rows alone, and never divide a unit, such as a patient's rows or the copies of one row.
"""

from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.plan import TrainingSet

QUICK_FOLDS, ENOUGH_ROWS = 4, 350

Predictor = Callable[[TrainingSet, TrainingSet], Generator[None, None, Array]]
"""A function that fits on the first rows, yields between chunks, and returns an entry for each of the second."""


class Fold(NamedTuple):
    fitted: Array
    scored: Array


def folds(classes: Array, units: Array | None, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """Spread every class evenly over the folds. Rows that are all of one unit can only be divided one by one."""
    if units is None or np.ptp(units) == 0:
        units = np.arange(len(classes))
    _, first_rows, unit_of = np.unique(units, return_index=True, return_inverse=True)
    fold_of = np.empty(len(first_rows), dtype=int)
    fold_of[np.lexsort((rng.random(len(first_rows)), classes[first_rows]))] = np.arange(len(first_rows)) % n_folds
    masks = (fold_of[unit_of] == fold for fold in range(min(n_folds, len(first_rows))))
    return [Fold(np.flatnonzero(~is_scored), np.flatnonzero(is_scored)) for is_scored in masks]


def enough_folds(rows: TrainingSet, rng: np.random.Generator) -> list[Fold]:
    """Take only as many folds as score `ENOUGH_ROWS` between them."""
    found = folds(rows.spans[:, 0], rows.units, QUICK_FOLDS, rng)
    return found[: 1 + np.searchsorted(np.cumsum([len(fold.scored) for fold in found]), ENOUGH_ROWS)]


def out_of_fold(predict: Predictor, rows: TrainingSet, chosen: Iterable[Fold]) -> Generator[None, None, Array]:
    """Return the predictions for each fold's scored rows, one fold after another."""
    by_fold = []
    for fold in chosen:
        by_fold.append((yield from predict(rows.take(fold.fitted), rows.take(fold.scored))))
    return np.concatenate(by_fold)
