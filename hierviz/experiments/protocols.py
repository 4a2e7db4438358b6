"""Ways to choose a repeat's training and test rows. Each takes the data, a level, the repeat, a seed and options."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hierviz.arrays import Array
from hierviz.data.dataset import Dataset
from hierviz.data.splits import TEST_SHARE, Split, hold_out, random_split
from hierviz.errors import InputError

MOST_TEST_ROWS = 3_000
Options = Mapping[str, Any]


def repeated(data: Dataset, n_train: int, repeat: int, seed: int, options: Options) -> Split:
    """A fresh random split, by group where there are groups."""
    if not 2 <= n_train < len(data):
        raise InputError(
            f"The training size must be from 2 to {len(data) - 1:,}, so that some rows are left to test on."
        )
    rng = np.random.default_rng([seed, repeat])
    train, test = random_split(data, n_train, rng)
    return Split(train, np.sort(rng.permutation(test)[:MOST_TEST_ROWS]))


def fixed(data: Dataset, level: None, repeat: int, seed: int, options: Options) -> Split:
    """One split for all repeats, which differ only in the models' seeds."""
    return hold_out(data, TEST_SHARE, seed)


def disjoint(data: Dataset, n_train: int, repeat: int, seed: int, options: Options) -> Split:
    """Training sets that do not overlap, and one test set of other rows (the first paper's Tables 3 and 4)."""
    order = np.random.default_rng(seed).permutation(len(data))
    return Split(order[repeat * n_train :][:n_train], order[options["n_sets"] * n_train :][: options["n_test"]])


def balanced(data: Dataset, n_train: int, repeat: int, seed: int, options: Options) -> Split:
    """Equally many rows of each class, as far as it has them (the second paper's Figure 4a)."""
    pool, test = fixed(data, None, repeat, seed, options)
    quota = dict.fromkeys(data.hierarchy.leaves, max(n_train // len(data.hierarchy.leaves), 1))
    return Split(_by_quota(data, pool, quota, np.random.default_rng([seed, repeat])), test)


def rare(data: Dataset, n_rare: int, repeat: int, seed: int, options: Options) -> Split:
    """One class keeps a few training rows, and only its test rows are scored (the second paper's Figure 4b)."""
    pool, test = fixed(data, None, repeat, seed, options)
    name = options["classes"][repeat]
    quota = dict.fromkeys(data.hierarchy.leaves, int(options["most_per_class"])) | {name: n_rare}
    return Split(
        _by_quota(data, pool, quota, np.random.default_rng([seed, repeat])), test[data.y.to_numpy()[test] == name]
    )


def _by_quota(data: Dataset, pool: Array, quota: Mapping[str, int], rng: np.random.Generator) -> Array:
    order = rng.permutation(pool)
    labels = data.y.iloc[order]
    return np.sort(order[(labels.groupby(labels).cumcount() < labels.map(quota)).to_numpy()])


PROTOCOLS: dict[str, Callable[[Dataset, Any, int, int, Options], Split]] = {
    protocol.__name__: protocol for protocol in (repeated, fixed, disjoint, balanced, rare)
}
