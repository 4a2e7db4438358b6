"""Out-of-fold predictions, for whatever a fit has to choose by itself: a temperature, a boundary or a penalty.

Folds are of the training rows alone, and never divide a unit, such as a patient's rows or the copies of one row.
"""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.plan import TrainingSet

QUICK_FOLDS, ENOUGH_ROWS = 4, 350
MOST_SCORED_CELLS = 600_000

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


def enough_folds(
    rows: TrainingSet, rng: np.random.Generator, n_folds: int = QUICK_FOLDS, enough: int = ENOUGH_ROWS
) -> list[Fold]:
    """Take only as many folds as score `enough` rows between them."""
    found = folds(rows.spans[:, 0], rows.units, n_folds, rng)
    return found[: 1 + np.searchsorted(np.cumsum([len(fold.scored) for fold in found]), enough)]


def count_enough_folds(n_rows: int, n_folds: int = QUICK_FOLDS, enough: int = ENOUGH_ROWS) -> int:
    """Foresee how many `enough_folds` takes, if the folds are even."""
    return min(math.ceil(enough * n_folds / n_rows), n_folds)


def scoring_folds(rows: TrainingSet, n_classes: int, n_folds: int, enough: int, rng: np.random.Generator) -> list[Fold]:
    """Take enough folds with rows of a class on both sides. Only such rows are scored, as many as memory allows."""
    is_class, most = np.ptp(rows.spans, axis=1) == 1, max(MOST_SCORED_CELLS // n_classes, enough // 2)
    found = [
        Fold(fitted, rng.permutation(scored[is_class[scored]])[:most])
        for fitted, scored in enough_folds(rows, rng, n_folds, enough)
    ]
    return [fold for fold in found if len(fold.scored) and is_class[fold.fitted].any()]


def has_known_class(rows: TrainingSet, chosen: Sequence[Fold]) -> Array:
    """Mark the scored rows whose class still has rows in their fold."""
    labels = np.where(np.ptp(rows.spans, axis=1) == 1, rows.spans[:, 0], -1)
    return np.concatenate([np.isin(labels[fold.scored], labels[fold.fitted]) for fold in chosen])


def scoring_weights(rows: TrainingSet, chosen: Sequence[Fold], n_classes: int) -> tuple[Array, Array]:
    """Return the scored rows' classes, and how much each row should count.

    A fold empties a class that has one row. That row stands for new ones only as far as some classes really have none.
    """
    scored, is_known = np.concatenate([fold.scored for fold in chosen]), has_known_class(rows, chosen)
    n_empty = n_classes - len(np.unique(rows.spans[np.ptp(rows.spans, axis=1) == 1, 0]))
    n_emptied = np.sum(~is_known) * len(rows.spans) / len(scored)
    weights = np.where(is_known, 1, min(n_empty / max(n_emptied, 1), 1))
    if rows.row_weights is not None:
        weights = weights * rows.row_weights[scored] / rows.row_weights.mean()
    return rows.spans[scored, 0], weights


def out_of_fold(predict: Predictor, rows: TrainingSet, chosen: Iterable[Fold]) -> Generator[None, None, Array]:
    """Return the predictions for each fold's scored rows, one fold after another."""
    by_fold = []
    for fold in chosen:
        by_fold.append((yield from predict(rows.take(fold.fitted), rows.take(fold.scored))))
    return np.concatenate(by_fold)
