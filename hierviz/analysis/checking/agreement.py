"""Does a tree agree with the data better than the same tree with its classes shuffled?

The statistic sums each pair's attraction times the number of branches that the pair shares. Where the tree has
nothing to do with the classes, the p-value is exact however rough the fit.
"""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array

SHUFFLES = 999
LEVEL = 0.05


class Agreement(NamedTuple):
    p_value: float
    least_p_value: float
    """What the best of all data could give. Shuffles that leave the groups as they are cannot be beaten."""

    @property
    def agrees(self) -> bool:
        return self.p_value <= LEVEL

    @property
    def can_agree(self) -> bool:
        return self.least_p_value <= LEVEL


def agreement(attraction: Array, members: Array) -> Agreement:
    """`members` is classes × nodes. A group that repeats another counts once. The shuffles are always the same."""
    n_classes, rng = len(attraction), np.random.default_rng(0)
    sizes = members.sum(axis=0)
    groups = np.unique(members[:, (sizes > 1) & (sizes < n_classes)], axis=1)
    if n_classes < 4 or not groups.size:
        return Agreement(1.0, 1.0)
    shared = np.triu(groups @ groups.T, 1)
    first, second = np.nonzero(shared)
    centred, counts = _centred(attraction), shared[first, second]
    orders = [np.arange(n_classes), *(rng.permutation(n_classes) for _ in range(SHUFFLES))]
    statistics = np.array([centred[order[first], order[second]] @ counts for order in orders])
    is_tie = np.abs(statistics - statistics[0]) <= 1e-9 * np.abs(statistics).max()
    return Agreement(float(np.mean(is_tie | (statistics > statistics[0]))), float(is_tie.mean()))


def _centred(attraction: Array) -> Array:
    """So that each class's pairs sum to zero. A class that is a little like every other then favours no large group."""
    n = len(attraction)
    totals = attraction.sum(axis=0) / (n - 2)
    return attraction - totals - totals[:, None] + totals.sum() / (n - 1)
