"""New trees from old ones."""

from collections.abc import Sequence

import numpy as np

from hierviz.errors import InputError
from hierviz.hierarchy.tree import Hierarchy
from hierviz.text import tidy


def shuffled(tree: Hierarchy, rng: np.random.Generator) -> Hierarchy:
    """The same shape and the same names, with the classes dealt to the leaves at random."""
    labels = list(tree.names)
    for node, source in zip(tree.leaf_nodes, rng.permutation(tree.leaf_nodes), strict=True):
        labels[node] = tree.names[source]
    return Hierarchy(tuple(labels), tree.parents)


def with_classes(tree: Hierarchy, labels: Sequence[str]) -> Hierarchy:
    """Add classes under the root."""
    return Hierarchy((*tree.labels, *labels), (*tree.parents, *[0] * len(labels)))


def to_lists(tree: Hierarchy) -> dict[str, list[object]]:
    """The form in which a tree is stored, and in which it travels to the browser."""
    return {"labels": list(tree.labels), "parents": list(tree.parents)}


def from_lists(value: object) -> Hierarchy:
    match value:
        case {"labels": list(labels), "parents": list(parents)} if (
            len(labels) == len(parents)
            and all(isinstance(label, str) for label in labels)
            and all(type(parent) is int and -1 <= parent < node for node, parent in enumerate(parents))
        ):
            return Hierarchy.from_parents([tidy(label) for label in labels], parents)
    raise InputError("The stored tree is damaged.")
