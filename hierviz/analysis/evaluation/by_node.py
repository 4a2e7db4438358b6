"""Scores for each node of a tree, and what stands out among them, in words."""

from collections import Counter

import numpy as np

from hierviz.analysis.evaluation.focus import below, finest_cut
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.errors import count
from hierviz.data.trees.tree import Hierarchy

MOST_NAMED = 3
MOST_COMPARED = 45
IMAGINED_ROWS = 3
"""These are added to a class's training rows, so that one mistake in an empty class does not come first."""
FEWEST_ROWS, LEAST_GAIN, CLEAR_ERRORS = 8, 0.05, 2.5
"""A gain stands out with so many rows, at this size, and at so many standard errors. Many nodes are searched."""


def totals(tree: Hierarchy, classes: Array, values: Array | None = None) -> Array:
    """Add up a value for each row, or count the rows, under every node."""
    running = np.append(0, np.bincount(classes, values, minlength=len(tree.leaves)).cumsum())
    return running[tree.spans[:, 1]] - running[tree.spans[:, 0]]


def means(tree: Hierarchy, classes: Array, values: Array) -> Array:
    """Average a value over the rows under every node. It is NaN where there are none."""
    n_rows = totals(tree, classes)
    return totals(tree, classes, values.astype(float)) / np.where(n_rows > 0, n_rows, np.nan)


def most_helped(tree: Hierarchy, top: int, own: Predictions, flat: Predictions) -> list[str]:
    """Name the nodes under `top` whose rows clearly gain most in log-probability. None lies within another."""
    gains = own.log_probability - flat.log_probability
    n_rows, mean = totals(tree, own.truth), means(tree, own.truth, gains)
    errors = np.sqrt(np.maximum(means(tree, own.truth, gains**2) - mean**2, 0) / np.maximum(n_rows - 1, 1))
    is_clear = (n_rows >= FEWEST_ROWS) & (mean > np.maximum(CLEAR_ERRORS * errors, LEAST_GAIN))
    clear = [node for node in below(tree, top)[1:] if is_clear[node]]
    named: list[int] = []
    for node in sorted(clear, key=lambda node: 2 * errors[node] - mean[node]):
        if len(named) < MOST_NAMED and not any(n in below(tree, node) or node in below(tree, n) for n in named):
            named.append(node)
    return [f"{_caption(tree, n)}: {np.expm1(mean[n]):.0%} more probability for the right class" for n in named]


def most_confused(tree: Hierarchy, top: int, own: Predictions) -> list[str]:
    """Name the pairs of nodes under `top` that are most often taken for each other: groups, or failing that classes."""
    classes = list(tree.leaf_nodes[slice(*tree.spans[top])])
    return _confused_pairs(tree, finest_cut(tree, top, MOST_COMPARED), own) or _confused_pairs(tree, classes, own)


def _confused_pairs(tree: Hierarchy, nodes: list[int], own: Predictions) -> list[str]:
    true, predicted = (positions_among(tree, nodes, classes) for classes in (own.truth, own.predicted))
    is_confused = (true != predicted) & (true >= 0) & (predicted >= 0)
    pairs = Counter(map(tuple, np.sort([true[is_confused], predicted[is_confused]], axis=0).T.tolist()))
    return [
        f"{_caption(tree, nodes[first])} and {_caption(tree, nodes[second])}: {count(n, 'row')}"
        for (first, second), n in pairs.most_common(MOST_NAMED)
    ]


def most_in_need(tree: Hierarchy, top: int, own: Predictions, train_counts: Array) -> list[str]:
    """Name the classes under `top` with the most mistakes for each training row that they have."""
    n_scored, n_wrong = (np.bincount(own.truth, w, len(tree.leaves)) for w in (None, own.truth != own.predicted))
    classes = np.arange(*tree.spans[top])
    ranked = classes[np.argsort(-(n_wrong / (IMAGINED_ROWS + train_counts))[classes], kind="stable")][:MOST_NAMED]
    return [
        f"{_caption(tree, tree.leaf_nodes[k])}: {n_wrong[k]:,.0f} of {n_scored[k]:,} missed, with "
        f"{count(int(train_counts[k]), 'training row')}"
        for k in ranked
        if n_wrong[k]
    ]


def positions_among(tree: Hierarchy, nodes: list[int], classes: Array) -> Array:
    """Return which of some neighbouring nodes holds each class, or -1 where none does."""
    starts, stops = tree.spans[nodes].T
    return np.where(classes < stops[-1], np.searchsorted(starts, classes, "right") - 1, -1)


def _caption(tree: Hierarchy, node: int) -> str:
    return tree.caption(tree.names[node], 38)
