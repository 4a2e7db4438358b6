"""Whether probabilities mean what they say, and what asking for more confidence costs."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.intervals import Resampling
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy

MOST_BINS, FEWEST_ROWS_A_BIN = 10, 15
CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def calibration(predictions: Predictions, units: Array | None = None) -> pd.DataFrame:
    """Return a reliability table, with 95% intervals, for bins of equal size by the likeliest class's probability."""
    order, is_right = np.argsort(predictions.confidence, kind="stable"), predictions.truth == predictions.predicted
    lines = []
    for rows in np.array_split(order, int(np.clip(len(order) // FEWEST_ROWS_A_BIN, 1, MOST_BINS))):
        interval = Resampling(len(rows), None if units is None else units[rows]).of_share(is_right[rows])
        lines.append((len(rows), predictions.confidence[rows].mean(), is_right[rows].mean(), *interval))
    return pd.DataFrame(lines, columns=["rows", "claimed", "right", "low", "high"])


def node_probabilities(of_leaves: Array, tree: Hierarchy) -> Array:
    """Sum the classes' probabilities for each drawn node, with its linked members too."""
    if tree.links:
        return group_probabilities(of_leaves, tree.members[: len(tree)])
    running = np.pad(of_leaves.cumsum(axis=1), ((0, 0), (1, 0)))
    nodes = running[:, tree.spans[:, 1]] - running[:, tree.spans[:, 0]]
    nodes[:, list(tree.leaf_nodes)] = of_leaves
    return nodes


def group_probabilities(of_leaves: Array, groups: Sequence[Array]) -> Array:
    """Sum the classes' probabilities for some groups, each given as the positions of its classes."""
    return np.column_stack([of_leaves[:, own].sum(axis=1) for own in groups])


def deepest_sure_node(probabilities: Array, tree: Hierarchy, confidence: float) -> Array:
    """Return each row's deepest node whose probability reaches the confidence; among equals, the likeliest."""
    reaches = probabilities >= confidence - 1e-9
    return np.where(reaches, np.array(tree.depths) + probabilities / 2, -1).argmax(axis=1)


def coverage(chunks: Iterable[tuple[slice, Array]], truth: Array, tree: Hierarchy) -> pd.DataFrame:
    """Tabulate by confidence the share of rows whose sure node is a class, or any node that rules something out.

    `chunks` are rows and their classes' probabilities.
    """
    given, right = np.sum([_answers(of_leaves, truth[rows], tree) for rows, of_leaves in chunks], axis=0)
    shares, accuracy = given / len(truth), right / np.where(given, given, np.nan)
    return pd.DataFrame(
        {
            "confidence": CONFIDENCES,
            "rows": len(truth),
            "get a class": shares[:, 0],
            "class is right": accuracy[:, 0],
            "get a class or group": shares[:, 1],
            "class or group is right": accuracy[:, 1],
        }
    )


def _answers(of_leaves: Array, truth: Array, tree: Hierarchy) -> Array:
    """Count rows, in an array shaped (given and right, confidences, a class and a class or group)."""
    nodes, counts = node_probabilities(of_leaves, tree), np.zeros((2, len(CONFIDENCES), 2))
    holds = node_probabilities(truth[:, None] == np.arange(len(tree.leaves)), tree) > 0
    sizes = np.array([len(own) for own in tree.members])
    for line, confidence in enumerate(CONFIDENCES):
        sure = deepest_sure_node(nodes, tree, confidence)
        is_given = np.array([sizes[sure] == 1, sizes[sure] < len(tree.leaves)])
        counts[:, line] = is_given.sum(axis=1), (is_given & holds[np.arange(len(truth)), sure]).sum(axis=1)
    return counts
