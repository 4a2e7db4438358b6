"""A lecturer's own rows, as a small CSV text that travels with a scenario: standardised numbers, then the class."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from hierviz.base.errors import InputError, count, listing
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.splits import stratified_sample
from hierviz.data.trees.tree import Hierarchy

FEWEST_ROWS, MOST_ROWS = 15, 1_500
MOST_FEATURES = 20
HELD_OUT_SHARE = 1 / 3
FARTHEST = 100.0


def of(data: Dataset) -> tuple[str, list[str]]:
    """Return what the Playground can use of a data set, and notices of the rest."""
    columns = data.X if isinstance(data.X, pd.DataFrame) else pd.DataFrame()
    numbers = columns.select_dtypes("number")
    if not 2 <= numbers.shape[1] <= MOST_FEATURES:
        raise InputError(
            f"The Playground takes 2 to {MOST_FEATURES} columns of numbers, and your table has {numbers.shape[1]:,}. "
            "Choose the columns on the Data page, or use the Fit page."
        )
    notices = []
    if others := [name for name in columns if name not in numbers]:
        notices.append(f"The Playground takes only numbers, so it leaves out {listing(others)}.")
    usable = np.flatnonzero(numbers.notna().all(axis=1).to_numpy() & data.y.isin(data.hierarchy.leaves).to_numpy())
    if n_lacking := len(data) - len(usable):
        notices.append(f"The Playground leaves out {count(n_lacking, 'row')} with an empty cell, or with no class.")
    if len(usable) < FEWEST_ROWS:
        raise InputError(f"The Playground needs {FEWEST_ROWS} rows with a class and no empty cell.")
    if len(usable) > MOST_ROWS:
        notices.append(f"The Playground takes {MOST_ROWS:,} of the {len(usable):,} rows, at random.")
        usable = np.sort(np.random.default_rng(0).choice(usable, MOST_ROWS, replace=False))
    if data.units is not None:
        notices.append("The Playground may hold out one of a group or of some copies, which flatters its scores.")
    numbers = numbers.iloc[usable]
    standard = ((numbers - numbers.mean()) / numbers.std().replace(0, 1)).round(3)
    return _written(list(standard.columns), standard.to_numpy().tolist(), data.y.iloc[usable]), notices


@lru_cache(maxsize=16)
def read(table: str) -> tuple[pd.DataFrame, pd.Series]:
    try:
        (*columns, _), *rows = filter(None, csv.reader(io.StringIO(table, newline="")))
        X = pd.DataFrame(np.array([row[:-1] for row in rows], dtype=float), columns=columns)
    except (ValueError, csv.Error):
        raise InputError("Its table is damaged. Each row must be numbers, and then a class.") from None
    if not (FEWEST_ROWS <= len(X) <= MOST_ROWS and 2 <= len(set(columns)) == len(columns) <= MOST_FEATURES):
        raise InputError(
            f"Its table must have {FEWEST_ROWS} to {MOST_ROWS:,} rows, and 2 to {MOST_FEATURES} different features."
        )
    if not (X.abs() <= FARTHEST).all(axis=None):
        raise InputError(f"The numbers in its table must lie within ±{FARTHEST:g}.")
    return X, as_labels(row[-1] for row in rows)


def checked(table: str) -> str:
    read(table)
    return table


def most_training_rows(table: str) -> int:
    n_rows = len(read(table)[0])
    return n_rows - round(HELD_OUT_SHARE * n_rows)


def split(table: str, tree: Hierarchy, n_train: int, absent: str, seed: int) -> Dataset:
    """Return some training rows, and then the held-out ones. More training rows leave those, and the first, alone.

    Rows of a class that has left the tree stay in the table, in case it comes back.
    """
    X, y = read(table)
    rng = np.random.default_rng(seed)
    test = stratified_sample(pd.factorize(y)[0], len(X) - most_training_rows(table), rng)
    pool = rng.permutation(np.setdiff1d(np.arange(len(X)), test))
    is_known = y.isin(tree.leaves).to_numpy()
    train, test = pool[is_known[pool] & (y.iloc[pool] != absent).to_numpy()][:n_train], test[is_known[test]]
    is_test = np.isin(np.arange(len(X)), test)
    return Dataset(X, y, tree, is_test=is_test, name="Playground").take(np.concatenate([train, test]))


def renamed(table: str, names: Mapping[str, str]) -> str:
    X, y = read(table)
    return _written(list(X.columns), X.to_numpy().tolist(), (names.get(name, name) for name in y))


def _written(columns: Sequence[str], rows: Iterable[list[Any]], labels: Iterable[str]) -> str:
    text = io.StringIO()
    lines = ([*row, label] for row, label in zip(rows, labels, strict=True))
    csv.writer(text, lineterminator="\n").writerows([[*columns, "class"], *lines])
    return text.getvalue()
