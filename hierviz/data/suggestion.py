"""Suggest a tree by clustering the classes. Give it training rows only."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage

from hierviz import limits
from hierviz.data.preprocessing import Preprocessor
from hierviz.hierarchy.tree import Hierarchy

MOST_CLASSES = 3_000


def suggest_hierarchy(X: Any, y: Any, classes: Sequence[str]) -> Hierarchy:
    """Ward's clustering of the standardised class means, cut at the widest gap among about √classes groups.

    Classes with no rows, and those that join no group, hang from the root.
    """
    labels = np.asarray(y, dtype=object)
    present = set(labels)
    seen = [name for name in classes if name in present]
    limits.check_count(len(seen), MOST_CLASSES, "For a suggested tree, the data set", "classes")
    if len(seen) < 3:
        return Hierarchy.flat(classes)
    features = Preprocessor.learn(X, "none" if sparse.issparse(X) else "standard").transform(X, keep_sparse=True)
    merges = linkage(np.array([np.ravel(features[labels == name].mean(axis=0)) for name in seen]), "ward")
    heights, typical = merges[::-1, 2], np.sqrt(len(seen))
    options = range(max(2, round(typical * 0.7)), min(round(typical * 1.5), len(seen) - 1) + 1)
    n_groups = max(options, key=lambda k: heights[k - 2] / max(heights[k - 1], 1e-12))
    cluster = dict(zip(seen, fcluster(merges, n_groups, "maxclust"), strict=True))

    members: dict[object, list[str]] = {}
    for name in classes:
        members.setdefault(cluster.get(name, name), []).append(name)
    names, parents = ["root"], [-1]
    for group in members.values():
        parent = 0
        if len(group) > 1:
            parent = len(names)
            names.append("")
            parents.append(0)
        names += group
        parents += [parent] * len(group)
    return Hierarchy(tuple(names), tuple(parents))
