"""Whether probabilities mean what they say, and what asking for more confidence costs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hierviz.arrays import Array
from hierviz.evaluation.metrics import Predictions
from hierviz.hierarchy.tree import Hierarchy

MOST_BINS, FEWEST_ROWS_A_BIN = 10, 15
CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def calibration(predictions: Predictions) -> pd.DataFrame:
    """Rows in bins of equal size, by the probability of their likeliest class."""
    order, is_right = np.argsort(predictions.confidence, kind="stable"), predictions.truth == predictions.predicted
    bins = np.array_split(order, int(np.clip(len(order) // FEWEST_ROWS_A_BIN, 1, MOST_BINS)))
    lines = [(len(rows), predictions.confidence[rows].mean(), is_right[rows].mean()) for rows in bins]
    return pd.DataFrame(lines, columns=["rows", "claimed", "right"])


def node_probabilities(of_leaves: Array, tree: Hierarchy) -> Array:
    """Of the drawn nodes, each with its linked members too."""
    if tree.links:
        return group_probabilities(of_leaves, tree.members[: len(tree)])
    running = np.pad(of_leaves.cumsum(axis=1), ((0, 0), (1, 0)))
    nodes = running[:, tree.spans[:, 1]] - running[:, tree.spans[:, 0]]
    nodes[:, list(tree.leaf_nodes)] = of_leaves
    return nodes


def group_probabilities(of_leaves: Array, groups: Sequence[Array]) -> Array:
    """Each group comes as the positions of its classes."""
    return np.column_stack([of_leaves[:, own].sum(axis=1) for own in groups])


def deepest_sure_node(probabilities: Array, tree: Hierarchy, confidence: float) -> Array:
    """For each row, the deepest node whose probability reaches the confidence; among equals, the likeliest."""
    reaches = probabilities >= confidence - 1e-9
    return np.where(reaches, np.array(tree.depths) + probabilities / 2, -1).argmax(axis=1)


def coverage(of_leaves: Array, truth: Array, tree: Hierarchy) -> pd.DataFrame:
    """For each confidence: the share of rows whose sure node is a class, or any node that rules something out."""
    nodes, lines = node_probabilities(of_leaves, tree), []
    holds = node_probabilities(truth[:, None] == np.arange(len(tree.leaves)), tree) > 0
    sizes = np.array([len(own) for own in tree.members])
    for confidence in CONFIDENCES:
        sure, line = deepest_sure_node(nodes, tree, confidence), [confidence, len(truth)]
        is_right = holds[np.arange(len(truth)), sure]
        for is_given in (sizes[sure] == 1, sizes[sure] < len(tree.leaves)):
            line += [is_given.mean(), is_right[is_given].mean() if is_given.any() else np.nan]
        lines.append(line)
    columns = ["confidence", "rows", "get a class", "class is right", "get a class or group", "class or group is right"]
    return pd.DataFrame(lines, columns=columns)
