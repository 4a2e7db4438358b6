"""Scores to publish: by class and by level, and the headline ones with their intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from hierviz.arrays import Array
from hierviz.evaluation.metrics import Predictions
from hierviz.hierarchy.tree import Hierarchy

RESAMPLES = 200
MOST_LEVELS = 5
"""Of groups, from the top, that get headline scores of their own."""


class Tallies:
    """For each node of a tree: the scored rows that belong under it, those predicted there, and those that are both."""

    def __init__(self, predictions: Predictions, tree: Hierarchy) -> None:
        self.tree = tree = tree.collapsed
        leaves, parents, depths = (np.array(values) for values in (tree.leaf_nodes, tree.parents, tree.depths))
        true, predicted = leaves[predictions.truth], leaves[predictions.predicted]
        self._ends = (true, predicted, _common_ancestors(true, predicted, parents, depths))
        self._stops = np.arange(1, len(tree) + 1)
        for node in range(len(tree) - 1, 0, -1):  # nodes are in preorder, so a subtree is a slice of them
            self._stops[parents[node]] = max(self._stops[parents[node]], self._stops[node])

    def counts(self, weights: Array | None = None) -> Array:
        """Shaped (3, nodes)."""
        at_nodes = [np.bincount(nodes, weights, len(self.tree)) for nodes in self._ends]
        running = np.pad(np.cumsum(at_nodes, axis=1), ((0, 0), (1, 0)))
        return running[:, self._stops] - running[:, :-1]


def class_table(predictions: Predictions, tree: Hierarchy) -> pd.DataFrame:
    """One line for each class and group. A row is predicted in the groups of its likeliest class."""
    tallies = Tallies(predictions, tree)
    tree, (true, predicted, right) = tallies.tree, tallies.counts()
    table = pd.DataFrame(
        {
            "name": tree.names,
            "kind": ["group" if children else "class" for children in tree.children],
            "level": tree.depths,
            "rows": true,
            "predicted": predicted,
            "precision": _ratio(right, predicted),
            "recall": _ratio(right, true),
            "F1": _ratio(2 * right, true + predicted),
        }
    )
    return table[1:].sort_values("level", kind="stable").reset_index(drop=True)


def never_predicted(predictions: Predictions, tree: Hierarchy) -> list[str]:
    """Of the classes that have scored rows."""
    return [tree.leaves[leaf] for leaf in np.setdiff1d(predictions.truth, predictions.predicted)]


def headline_table(predictions: Predictions, tree: Hierarchy, groups: Array | None = None) -> pd.DataFrame:
    """With 95% intervals for the luck of these rows, from resampling them, or their `groups` if they have any."""
    tallies = Tallies(predictions, tree)
    tree, leaves = tallies.tree, list(tallies.tree.leaf_nodes)
    measures: dict[str, Callable[[Array], float]] = {
        "Error rate": lambda counts: 1 - counts[2, leaves].sum() / counts[0, 0],
        "Macro-F1": lambda counts: _macro_f1(counts[:, leaves]),
        "Hierarchical F1": lambda counts: 2 * counts[2, 1:].sum() / counts[:2, 1:].sum(),
    }
    for depth in range(1, min(tree.height, MOST_LEVELS + 1)):
        measures |= _of_level(depth, tree.level(depth))

    def measure(weights: Array) -> list[float]:
        counts = tallies.counts(weights)
        return [
            float(np.average(predictions.log_probability, weights=weights)),
            *(own(counts) for own in measures.values()),
        ]

    values = np.array(measure(np.ones(len(predictions))))
    margin = reach(measure, len(predictions), groups)
    low, high = values - margin, np.minimum(values + margin, [0, *[1] * len(measures)])
    low[1:] = np.maximum(low[1:], 0)
    for line, name in enumerate(measures, 1):
        if name.startswith("Error rate"):  # resampling sees too little doubt in a few errors, and none in 0
            floor = wilson(values[line], len(predictions))
            low[line], high[line] = min(low[line], floor[0]), max(high[line], floor[1])
    table = pd.DataFrame({"score": ["Log-probability", *measures], "value": values, "low": low, "high": high})
    return table.dropna().reset_index(drop=True)


def wilson(share: float, n_rows: int) -> tuple[float, float]:
    """A 95% interval."""
    return tuple(binomtest(round(share * n_rows), n_rows).proportion_ci(method="wilson"))


def reach(measure: Callable[[Array], Any], n_rows: int, groups: Array | None) -> Any:
    """Half the width of a 95% interval for a measure of weighted rows, by the Bayesian bootstrap."""
    units, rng = np.arange(n_rows) if groups is None else pd.factorize(groups)[0], np.random.default_rng(0)
    return 1.96 * np.std([measure(rng.exponential(size=units.max() + 1)[units]) for _ in range(RESAMPLES)], axis=0)


def _of_level(depth: int, nodes: list[int]) -> dict[str, Callable[[Array], float]]:
    return {
        f"Error rate at level {depth}": lambda counts: 1 - counts[2, nodes].sum() / counts[0, 0],
        f"Macro-F1 at level {depth}": lambda counts: _macro_f1(counts[:, nodes]),
    }


def _macro_f1(counts: Array) -> float:
    """Over the nodes that have rows or predictions, as scikit-learn has it."""
    return float(np.nanmean(_ratio(2 * counts[2], counts[0] + counts[1])))


def _ratio(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.full(len(whole), np.nan), where=whole > 1e-9)


def _common_ancestors(first: Array, second: Array, parents: Array, depths: Array) -> Array:
    while (first != second).any():
        is_apart, is_lower = first != second, depths[first] >= depths[second]
        first = np.where(is_apart & is_lower, parents[first], first)
        second = np.where(is_apart & ~is_lower, parents[second], second)
    return first
