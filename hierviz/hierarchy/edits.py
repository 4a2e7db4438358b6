"""New trees from old ones, and how two trees compare."""

from collections.abc import Mapping, Sequence

import numpy as np

from hierviz.digests import digest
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


def stamp(tree: Hierarchy | None) -> str:
    """Names a tree by all that it holds, its names and their order included."""
    return "" if tree is None else digest(tree.labels, tree.parents)


def members(tree: Hierarchy, node: int) -> frozenset[str]:
    return frozenset(tree.leaves[slice(*tree.spans[node])])


def same_groups(first: Hierarchy, second: Hierarchy) -> bool:
    """Whether a model would see one tree in both, whatever their groups are called and however they are ordered."""
    return first == second or _grouping(first) == _grouping(second)


def with_label(tree: Hierarchy, node: int, label: str) -> Hierarchy:
    return Hierarchy((*tree.labels[:node], label, *tree.labels[node + 1 :]), tree.parents)


def with_renamed_classes(tree: Hierarchy, names: Mapping[str, str]) -> Hierarchy:
    labels = list(tree.names)
    for node in tree.leaf_nodes:
        labels[node] = names.get(labels[node], labels[node])
    return Hierarchy(tuple(labels), tree.parents)


def with_classes_of(tree: Hierarchy, other: Hierarchy) -> Hierarchy:
    """Keep the groups, but hold the classes of `other`. A new class joins its nearest relative there."""
    labels, parents = list(tree.names), list(tree.parents)
    kept = [other.index[leaf] for leaf in tree.leaves if leaf in other.leaves]
    wanted = {0}
    for node in other.leaf_nodes:
        if node in kept:
            wanted.update(tree.path(tree.index[other.names[node]]))
            continue
        relative = min(kept, key=lambda known: other.distance(known, node), default=None)
        parent = 0 if relative is None else tree.parents[tree.index[other.names[relative]]]
        wanted.add(len(labels))
        labels.append(other.names[node])
        parents.append(parent)
    position = {node: number for number, node in enumerate(sorted(wanted))}
    return Hierarchy.from_parents(
        [labels[node] for node in position], [position.get(parents[node], -1) for node in position]
    )


def _grouping(tree: Hierarchy) -> set[frozenset[str]]:
    return {members(tree, node) for node in range(len(tree))}
