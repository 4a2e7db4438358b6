"""Does a tree agree with the data better than the same tree with its classes shuffled?

The statistic sums, over pairs of classes, the log evidence's slope for their covariance times the number of branches
that they share. Where the tree has nothing to do with the classes, the p-value is exact however rough the fit.
"""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array

SHUFFLES = 999
LEVEL = 0.05


class Agreement(NamedTuple):
    p_value: float
    least_p_value: float
    """The least p-value that any data could give. Shuffles that leave the groups as they are cannot be beaten."""

    @property
    def agrees(self) -> bool:
        return self.p_value <= LEVEL

    @property
    def can_agree(self) -> bool:
        return self.least_p_value <= LEVEL


def agreement(pair_gradient: Array, members: Array) -> Agreement:
    """Test a tree by permutation, always with the same shuffles. `members` is classes × nodes; copies count once."""
    n_classes, rng = len(pair_gradient), np.random.default_rng(0)
    sizes = members.sum(axis=0)
    groups = np.unique(members[:, (sizes > 1) & (sizes < n_classes)], axis=1)
    if n_classes < 4 or not groups.size:
        return Agreement(1.0, 1.0)
    shared = np.triu(groups @ groups.T, 1)
    first, second = np.nonzero(shared)
    centred, counts = _centred(pair_gradient), shared[first, second]
    orders = [np.arange(n_classes), *(rng.permutation(n_classes) for _ in range(SHUFFLES))]
    statistics = np.array([centred[order[first], order[second]] @ counts for order in orders])
    is_tie = np.abs(statistics - statistics[0]) <= 1e-9 * np.abs(statistics).max()
    return Agreement(float(np.mean(is_tie | (statistics > statistics[0]))), float(is_tie.mean()))


def _centred(pair_gradient: Array) -> Array:
    """Centre each class's pairs on zero, so that a class that is a little like all others favours no large group."""
    n = len(pair_gradient)
    totals = pair_gradient.sum(axis=0) / (n - 2)
    return pair_gradient - totals - totals[:, None] + totals.sum() / (n - 1)
