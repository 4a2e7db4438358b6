"""Training and test rows: stratified as far as class sizes allow, or by whole groups."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hierviz.arrays import Array
from hierviz.data.dataset import Dataset
from hierviz.errors import InputError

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
    return random_split(data, max(len(data) - round(share * len(data)), 1), np.random.default_rng(seed))


def random_split(data: Dataset, n_train: int, rng: np.random.Generator) -> Split:
    """With groups, whole groups go to training until it has about `n_train` rows, and it is cut to no more."""
    classes = pd.factorize(data.y, sort=True)[0]
    if data.groups is None or n_train >= len(data):
        train = stratified_sample(classes, n_train, rng)
        return Split(train, np.setdiff1d(np.arange(len(data)), train))

    groups = pd.factorize(data.groups, sort=True)[0]
    first_rows = np.unique(groups, return_index=True)[1]
    n_groups = len(first_rows)
    share = max(n_train / len(data), 0.5)
    chosen = stratified_sample(classes[first_rows], int(np.clip(round(share * n_groups), 1, n_groups - 1)), rng)
    is_training = np.isin(groups, chosen)
    pool = np.flatnonzero(is_training)
    return Split(pool[stratified_sample(classes[pool], min(n_train, len(pool)), rng)], np.flatnonzero(~is_training))


def stratified_sample(classes: Array, n: int, rng: np.random.Generator) -> Array:
    """Evenly spaced picks from the rows, lined up by class in random order.

    Every class gets its share to within one row. Unlike scikit-learn's splitters, this takes classes of one row.
    """
    order = np.lexsort((rng.random(len(classes)), rng.permutation(classes.max() + 1)[classes]))
    return np.sort(order[((np.arange(n) + rng.random()) * len(classes) / max(n, 1)).astype(int)])
