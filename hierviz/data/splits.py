"""Training and test rows: stratified as far as class sizes allow, or by whole groups."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hierviz.arrays import Array
from hierviz.data.dataset import Dataset
from hierviz.errors import InputError, count

TEST_SHARE = 0.25


class Split(NamedTuple):
    train: Array
    test: Array


def hold_out(data: Dataset, share: float, seed: int) -> Split:
    """The split that came with the data, or else a random one."""
    if data.is_test is not None:
        return Split(np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test))
    if not 0 <= share < 1:
        raise InputError(f"The test share must be at least 0 and below 1, not {share}.")
    n_train = max(len(data) - round(share * len(data)), 1)
    return random_split(data, n_train, np.random.default_rng(seed), whole_groups=share <= 0.5)


def random_split(data: Dataset, n_train: int, rng: np.random.Generator, *, whole_groups: bool = False) -> Split:
    """With groups, at least half of them go to training, so that a small training set still meets many.

    Their rows are then cut to `n_train`, unless `whole_groups`. The rows that are cut are on neither side.
    """
    classes = data.strata
    if data.groups is None or n_train >= len(data):
        train = stratified_sample(classes, n_train, rng)
        return Split(train, np.setdiff1d(np.arange(len(data)), train))

    groups = pd.factorize(data.groups, sort=True)[0]
    first_rows = np.unique(groups, return_index=True)[1]
    n_groups = len(first_rows)
    if n_groups < 2:
        raise InputError("The rows that are left belong to a single group, which cannot be split.")
    share = max(n_train / len(data), 0.5)
    chosen = stratified_sample(classes[first_rows], int(np.clip(round(share * n_groups), 1, n_groups - 1)), rng)
    is_training = np.isin(groups, chosen)
    train = np.flatnonzero(is_training)
    if not whole_groups:
        train = train[stratified_sample(classes[train], min(n_train, len(train)), rng)]
    return Split(train, np.flatnonzero(~is_training))


def how_split(data: Dataset) -> str:
    if data.is_test is not None:
        return "as the data mark them"
    return "at random within classes" if data.groups is None else "by group"


def describe_split(data: Dataset, split: Split) -> str:
    """What a fit receives, in a sentence."""
    words = (
        f"{data.name}: {count(data.X.shape[1], 'feature')}, {count(len(split.train), 'training row')} and "
        f"{len(split.test):,} held out, {how_split(data)}."
    )
    if unused := len(data) - len(split.train) - len(split.test):
        words += f" Unused, because their groups are in training: {count(unused, 'row')}."
    return words


def stratified_sample(classes: Array, n: int, rng: np.random.Generator) -> Array:
    """Evenly spaced picks from the rows, lined up by class in random order.

    Every class gets its share to within one row. Unlike scikit-learn's splitters, this takes classes of one row.
    """
    order = np.lexsort((rng.random(len(classes)), rng.permutation(classes.max() + 1)[classes]))
    return np.sort(order[((np.arange(n) + rng.random()) * len(classes) / max(n, 1)).astype(int)])
