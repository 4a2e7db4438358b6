"""Which rows a fitted corLDA would give away. It keeps each class's mean, and the directions of the rows about them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.base.errors import count
from hierviz.data.tables.frames import as_frame
from hierviz.data.trees.tree import Hierarchy

MOST_SHARE = 0.8
"""A row that makes up more of its class than this is nearly the class's mean."""


def exposure(X: Any, nodes: Array, row_weights: Array | None, tree: Hierarchy, *, is_sparse_and_wide: bool) -> str:
    """Say how training rows could be read from the model, or return "". `nodes` are the rows' labels."""
    rows = pd.DataFrame({"node": nodes, "key": _keys(X), "weight": 1.0 if row_weights is None else row_weights})
    of_copies = rows[rows["node"].isin(tree.leaf_nodes)].groupby(["node", "key"])["weight"].sum().groupby("node")
    shares = of_copies.max() / of_copies.sum()
    if lone := [tree.names[node] for node in shares.index[shares > MOST_SHARE]]:
        which = f"{count(len(lone), 'class rests', 'classes rest')} on a single training row ({tree.mention(lone, 2)})"
        return f"{which}, and corLDA's mean for such a class is nearly that row."
    if is_sparse_and_wide:
        return "The rows are sparse and fewer than the features, so they could be read from corLDA's covariance."
    return ""


def _keys(X: Any) -> Array:
    """Return a number for each row, which copies share."""
    if sparse.issparse(X):
        return X @ np.random.default_rng(0).random(X.shape[1])
    return pd.util.hash_pandas_object(as_frame(X), index=False).to_numpy()
