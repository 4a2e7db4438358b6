"""Ways to choose a repeat's training and test rows. Each takes the data, a level, the repeat, a seed and options."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.splits import TEST_SHARE, Split, hold_out, random_split, stratified_sample

MOST_TEST_ROWS = 3_000
StudyOptions = Mapping[str, Any]


def repeated(data: Dataset, n_train: int, repeat: int, seed: int, options: StudyOptions) -> Split:
    """Draw a fresh random split, which keeps each unit whole."""
    if not 2 <= n_train < len(data):
        raise InputError(
            f"The training size must be from 2 to {len(data) - 1:,}, so that some rows are left to test on."
        )
    rng = np.random.default_rng([seed, repeat])
    train, test = random_split(data, n_train, rng)
    return Split(train, np.sort(rng.permutation(test)[:MOST_TEST_ROWS]))


def unseen(data: Dataset, n_train: int, repeat: int, seed: int, options: StudyOptions) -> Split:
    """Draw fresh training rows, but keep the data's own test rows: for a tree that was learnt from the others."""
    pool, test = fixed(data, None, repeat, seed, options)
    if not len(test):
        raise InputError("This tree was learnt from all the rows, so none are left to test it on.")
    if not 2 <= n_train <= len(pool):
        raise InputError(f"The training size must be from 2 to {len(pool):,}, the rows that are not held out.")
    rng, rows = np.random.default_rng([seed, repeat]), data.take(pool)
    if rows.units is not None and rows.units.max() == 0:  # a single group can only be sampled row by row
        train = pool[stratified_sample(rows.strata, n_train, rng)]
    else:
        train = pool[random_split(rows, n_train, rng).train]
    return Split(train, np.sort(np.random.default_rng(seed).permutation(test)[:MOST_TEST_ROWS]))


def fixed(data: Dataset, level: None, repeat: int, seed: int, options: StudyOptions) -> Split:
    """Return one split for all repeats, which differ only in the models' seeds."""
    return hold_out(data, TEST_SHARE, seed)


def disjoint(data: Dataset, n_train: int, repeat: int, seed: int, options: StudyOptions) -> Split:
    """Draw training sets that do not overlap, and one test set of other rows (the first paper's Tables 3 and 4)."""
    rng, n_all = np.random.default_rng(seed), options["n_sets"] * n_train
    if data.units is None:
        pool, test = np.split(rng.permutation(len(data)), [n_all])
    else:
        pool, test = map(rng.permutation, random_split(data, n_all, rng))
    return Split(np.array_split(pool, options["n_sets"])[repeat], test[: options["n_test"]])


def balanced(data: Dataset, n_train: int, repeat: int, seed: int, options: StudyOptions) -> Split:
    """Draw equally many rows of each class, as far as it has them (the second paper's Figure 4a)."""
    pool, test = fixed(data, None, repeat, seed, options)
    quota = dict.fromkeys(data.hierarchy.leaves, max(n_train // len(data.hierarchy.leaves), 1))
    return Split(_by_quota(data, pool, quota, np.random.default_rng([seed, repeat])), test)


def rare(data: Dataset, n_rare: int, repeat: int, seed: int, options: StudyOptions) -> Split:
    """Leave one class a few training rows, and score only its test rows (the second paper's Figure 4b)."""
    pool, test = fixed(data, None, repeat, seed, options)
    name = options["classes"][repeat]
    quota = dict.fromkeys(data.hierarchy.leaves, int(options["most_per_class"])) | {name: n_rare}
    train = _by_quota(data, pool, quota, np.random.default_rng([seed, repeat]))
    return Split(train, test[data.y.to_numpy()[test] == name])


def _by_quota(data: Dataset, pool: Array, quota: Mapping[str, int], rng: np.random.Generator) -> Array:
    order = rng.permutation(pool)
    labels = data.y.iloc[order]
    return np.sort(order[(labels.groupby(labels).cumcount() < labels.map(quota)).to_numpy()])


PROTOCOLS: dict[str, Callable[[Dataset, Any, int, int, StudyOptions], Split]] = {
    protocol.__name__: protocol for protocol in (repeated, unseen, fixed, disjoint, balanced, rare)
}
