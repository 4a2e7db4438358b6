"""Scores to publish: by class and by level, and the headline ones with their intervals.

Levels are those of the tree as it is drawn. A group with one child counts as any other.
"""

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.intervals import FEWEST_UNITS_A_CLASS, Interval, Resampling
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.titles import with_titles
from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy

MOST_LEVELS = 5
"""The most levels of groups, from the top, that get headline scores of their own."""
LEAST_ERROR = 1e-6
"""The least probability of error that is granted to a row which is imagined to be wrong."""


def class_table(predictions: Predictions, tree: Hierarchy) -> pd.DataFrame:
    """Return one line for each class and group. A row is predicted in the groups of its likeliest class."""
    true, predicted, right = (_under_each_node(nodes, tree) for nodes in _row_nodes(predictions, tree))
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
    return with_titles(table[1:].sort_values("level", kind="stable").reset_index(drop=True), tree, {"name": "title"})


def never_predicted(predictions: Predictions, tree: Hierarchy) -> list[str]:
    """Name the classes that have scored rows, but are the prediction for none."""
    return [tree.leaves[leaf] for leaf in np.setdiff1d(predictions.truth, predictions.predicted)]


def headline_table(predictions: Predictions, tree: Hierarchy, units: Array | None = None) -> pd.DataFrame:
    """Return the headline scores, with 95% intervals for sampling these rows or `units`, or NaN for no interval."""
    resampling, lines = Resampling(len(predictions), units), []
    if np.isfinite(predictions.log_probability).all():
        interval = _of_log_probability(predictions, len(tree.leaves), resampling)
        lines.append(("Log-probability", predictions.mean_log_probability, *interval))
    lines += _of_level("", predictions.truth, predictions.predicted, resampling)

    # What all classes share is no credit.
    top = max(depth for depth in range(tree.height) if len(tree.level(depth)) == 1)
    true, predicted, shared = (np.array(tree.depths)[nodes] - top for nodes in _row_nodes(predictions, tree))
    f1, sizes = 2 * shared / (true + predicted), true + predicted
    lines.append(("Hierarchical F1", np.average(f1, weights=sizes), *resampling.of_mean(f1, 0.0, 1.0, sizes)))

    for depth in range(top + 1, tree.height)[:MOST_LEVELS]:
        starts = tree.spans[tree.level(depth), 0]
        true, predicted = (np.searchsorted(starts, own, "right") for own in (predictions.truth, predictions.predicted))
        lines += _of_level(f" at level {depth}", true, predicted, resampling)
    return pd.DataFrame(lines, columns=["score", "value", "low", "high"])


def about_intervals(n_rows: int, units: Array | None, *, lacks_macro_f1: bool) -> str:
    """Say why some intervals are missing, or wide."""
    n_units = n_rows if units is None else len(np.unique(units))
    if n_units < 2:
        alone = "a single row" if n_rows < 2 else "rows of a single group"
        return f"There are no intervals, because {alone} cannot show how much the scores would vary."
    words = []
    if units is not None and n_units < n_rows:
        words.append(f"The intervals rest on {n_units:,} independent groups of rows.")
    if lacks_macro_f1:
        few = f"{FEWEST_UNITS_A_CLASS} {'rows' if units is None else 'groups'}"
        words.append(
            f"Macro-F1 has no interval where many classes have fewer than about {few}, since it is then biased."
        )
    return " ".join(words)


def lead(own: Predictions, other: Predictions, units: Array | None) -> tuple[float, Interval]:
    """Return one model's lead on the same rows: in log-probability, or in accuracy if either gives labels alone."""
    gains, resampling = own.log_probability - other.log_probability, Resampling(len(own), units)
    if not np.isfinite(gains).all():
        gains = (own.truth == own.predicted).astype(float) - (other.truth == other.predicted)
        return float(gains.mean()), resampling.of_mean(gains, -1.0, 1.0)
    least, most = resampling.extremes(gains)
    if_both_are_wrong = _log_error(own) - _log_error(other)
    return float(gains.mean()), resampling.of_mean(gains, min(least, if_both_are_wrong), max(most, if_both_are_wrong))


def _of_log_probability(predictions: Predictions, n_classes: int, resampling: Resampling) -> Interval:
    """Bound the mean log-probability. The worst imagined unit is one that the model gets wrong, and is as sure of."""
    if_wrong = _log_error(predictions) - np.log(n_classes - 1)
    worst = min(if_wrong, resampling.extremes(predictions.log_probability).low)
    return resampling.of_mean(predictions.log_probability, worst, 0.0)


def _log_error(predictions: Predictions) -> float:
    """Return the mean log-probability that is left for all but the predicted class."""
    return float(np.log(np.maximum(1 - predictions.confidence, LEAST_ERROR)).mean())


def _of_level(
    suffix: str, true: Array, predicted: Array, resampling: Resampling
) -> list[tuple[str, float, float, float]]:
    """Score one level of the tree. Macro-F1 is over the nodes with rows or predictions, as scikit-learn has it."""
    n_nodes = max(true.max(), predicted.max()) + 1
    right = np.bincount(true[true == predicted], minlength=n_nodes)
    named = np.bincount(np.append(true, predicted), minlength=n_nodes)
    return [
        (f"Error rate{suffix}", float((true != predicted).mean()), *resampling.of_share(true != predicted)),
        (f"Macro-F1{suffix}", float(np.nanmean(_ratio(2 * right, named))), *resampling.of_macro_f1(true, predicted)),
    ]


def _row_nodes(predictions: Predictions, tree: Hierarchy) -> tuple[Array, Array, Array]:
    """Return each row's true node, its predicted one, and their lowest common ancestor."""
    leaves, parents, depths = (np.array(values) for values in (tree.leaf_nodes, tree.parents, tree.depths))
    true, predicted = first, second = leaves[predictions.truth], leaves[predictions.predicted]
    while (first != second).any():
        is_apart, is_lower = first != second, depths[first] >= depths[second]
        first = np.where(is_apart & is_lower, parents[first], first)
        second = np.where(is_apart & ~is_lower, parents[second], second)
    return true, predicted, first


def _under_each_node(nodes: Array, tree: Hierarchy) -> Array:
    counts = np.bincount(nodes, minlength=len(tree))
    for node in range(len(tree) - 1, 0, -1):
        counts[tree.parents[node]] += counts[node]
    return counts


def _ratio(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.full(len(whole), np.nan), where=whole > 0)
