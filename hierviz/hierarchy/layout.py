"""Where to draw each node: depth across, and one row a leaf."""

import numpy as np

from hierviz.arrays import Array
from hierviz.hierarchy.tree import Hierarchy


def row_positions(tree: Hierarchy) -> Array:
    """Leaves take rows 0, 1, 2 …, and a group lies midway between its first and last child."""
    rows = tree.spans[:, 0].astype(float)
    for node in reversed(tree.inner_nodes):
        rows[node] = np.mean(rows[[tree.children[node][0], tree.children[node][-1]]])
    return rows
