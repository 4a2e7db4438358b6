"""New trees from old ones, and how two trees compare."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import networkx as nx
import numpy as np

from hierviz.base.digests import digest
from hierviz.data.trees.details import NO_DETAILS
from hierviz.data.trees.drawing import Drawing
from hierviz.data.trees.succession import successors
from hierviz.data.trees.tree import Hierarchy


def shuffled(tree: Hierarchy, rng: np.random.Generator) -> Hierarchy:
    """Return the same shape and the same names, with the classes dealt to the leaves at random."""
    labels, details = list(tree.names), list(tree.details)
    for node, source in zip(tree.leaf_nodes, rng.permutation(tree.leaf_nodes), strict=True):
        labels[node] = tree.names[source]
        if details:
            details[node] = tree.details[source]._replace(length=tree.details[node].length)
    return replace(tree, labels=tuple(labels), details=tuple(details))


def flattened(tree: Hierarchy) -> Hierarchy:
    """Return the classes directly under the root, each with its title but without a length."""
    nodes = (0, *tree.leaf_nodes)
    details = tuple(tree.details[node]._replace(length=None) for node in nodes) if tree.details else ()
    return Hierarchy(tuple(tree.names[node] for node in nodes), (-1, *[0] * len(tree.leaves)), details=details)


def with_classes(tree: Hierarchy, labels: Sequence[str], parents: Sequence[int] | None = None) -> Hierarchy:
    """Add classes, under the root unless they have `parents`."""
    old = tree.drawing
    return Hierarchy(
        (*old.labels, *labels), (*old.parents, *(parents or [0] * len(labels))), tree.links, details=tree.details
    )


def stamp(tree: Hierarchy | None) -> str:
    return "" if tree is None else tree.stamp


def fingerprint(tree: Hierarchy, first_names: Mapping[str, str] | None = None) -> str:
    """Name a tree by its groups alone, as `same_groups` compares them. Classes go by any `first_names`."""
    names = first_names or {}
    return digest(sorted(sorted(names.get(name, name) for name in group) for group in _grouping(tree)))


def members(tree: Hierarchy, node: int) -> frozenset[str]:
    """Return the classes under a node of the drawn tree."""
    return frozenset(tree.leaves[slice(*tree.spans[node])])


def same_groups(first: Hierarchy, second: Hierarchy) -> bool:
    """Return whether a model would see one tree in both, whatever their groups' names and order."""
    return first == second or _grouping(first) == _grouping(second)


def is_only_renamed(old: Hierarchy, new: Hierarchy, numbers: Mapping[int, int]) -> bool:
    """Return whether the same nodes form the same groups. `numbers` says what the nodes of `old` have become."""
    if not all(node in numbers for node in old.leaf_nodes):
        return False
    names = {old.names[node]: new.all_names[numbers[node]] for node in old.leaf_nodes}
    return fingerprint(old, names) == fingerprint(new)


def with_label(tree: Hierarchy, node: int, label: str) -> Hierarchy:
    return replace(tree, labels=(*tree.labels[:node], label, *tree.labels[node + 1 :]))


def with_renamed_classes(tree: Hierarchy, names: Mapping[str, str]) -> Hierarchy:
    labels = list(tree.names)
    for node in tree.leaf_nodes:
        labels[node] = names.get(labels[node], labels[node])
    return replace(tree, labels=tuple(labels))


def with_classes_of(tree: Hierarchy, other: Hierarchy) -> Hierarchy:
    """Keep the groups, but hold the classes of `other`. A new class joins its nearest relative there."""
    labels, parents = list(tree.names), list(tree.parents)
    kept = [other.index[leaf] for leaf in tree.leaves if leaf in other.leaves]
    classes = []
    for node in other.leaf_nodes:
        if node in kept:
            classes.append(tree.index[other.names[node]])
            continue
        relative = min(kept, key=lambda known: other.distance(known, node), default=None)
        classes.append(len(labels))
        labels.append(other.names[node])
        parents.append(0 if relative is None else tree.parents[tree.index[other.names[relative]]])
    return _leading_to(classes, Drawing(labels, parents, details=tree.details[: len(tree)]))


def with_only(tree: Hierarchy, classes: Mapping[str, str]) -> Hierarchy:
    """Keep these classes, under their new names. Two that get one name become one class, in the groups of both."""
    old, first = tree.drawing, dict[str, int]()
    labels = list(old.labels)
    same = {
        node: first.setdefault(classes[tree.names[node]], node)
        for node in tree.leaf_nodes
        if tree.names[node] in classes
    }
    for name, node in first.items():
        labels[node] = name
    links = [(same.get(node, node), parent) for node, parent in (*old.links, *((n, old.parents[n]) for n in same))]
    return _leading_to(first.values(), Drawing(labels, old.parents, links, old.details))


def with_nodes(tree: Hierarchy, nodes: Iterable[int]) -> Hierarchy:
    """Keep these nodes and what lies above them. A group that loses all its members becomes a class."""
    return _leading_to(nodes, tree.drawing)


def with_details_of(tree: Hierarchy, old: Hierarchy, numbers: Mapping[int, int]) -> Hierarchy:
    """Give a changed tree the details that it lacks. `numbers` says what the nodes of `old` have become.

    The members of a group that was dissolved take over its branch, so their distance from the root stays the same.
    """
    if not old.details:
        return tree
    new, old_parents = tree.drawing, old.drawing.parents
    details = [new.details_of(node) for node in range(len(new.labels))]
    for node, number in numbers.items():
        own, above = old.details[node], old_parents[node]
        while above > 0 and above not in numbers:
            own, above = own.lengthened(old.details[above].length), old_parents[above]
        is_in_place = numbers.get(above) == new.parents[number]
        details[number] = details[number].filled_from(own if is_in_place else old.details[node])
    return replace(tree, details=tuple(details))


def with_titles_of(tree: Hierarchy, other: Hierarchy | None) -> Hierarchy:
    """Give each class the title, ID and description that its namesake has in another tree."""
    if other is None or not other.details:
        return tree
    details = [tree.drawing.details_of(node) for node in range(len(tree.all_names))]
    for node in tree.leaf_nodes:
        if (namesake := other.index.get(tree.names[node])) is not None:
            details[node] = details[node].filled_from(other.details[namesake]._replace(length=None))
    return replace(tree, details=tuple(details))


def with_links_of(tree: Hierarchy, old: Hierarchy, numbers: Mapping[int, int] | None = None) -> Hierarchy:
    """Give a changed tree those links of `old` that make no cycle. A group that it has lost stays for their sake.

    `numbers` says what the nodes of `old` have become. Without it, they go by their names or their members.
    """
    if not old.links or tree.links:
        return tree
    number, old_parents = successors(old, tree) if numbers is None else dict(numbers), old.drawing.parents
    labels, parents, links = list(tree.labels), list(tree.parents), []
    details = list(tree.details or [NO_DETAILS] * len(tree))
    for node in sorted({*(parent for _, parent in old.links), *range(len(old), len(old_parents))} - number.keys()):
        number[node] = len(labels)
        labels.append(old.all_names[node])
        details.append(old.drawing.details_of(node))
        parents.append(number.get(old_parents[node], 0))
    upward: nx.DiGraph[int] = nx.DiGraph(list(enumerate(parents)))
    for node, parent in ((number[node], number[parent]) for node, parent in old.links if node in number):
        if not nx.has_path(upward, parent, node):
            upward.add_edge(node, parent)
            links.append((node, parent))
    return _leading_to(tree.leaf_nodes, Drawing(labels, parents, links, details))


def _leading_to(classes: Iterable[int], drawing: Drawing) -> Hierarchy:
    """Build a tree without the nodes that hold none of these classes."""
    labels, parents, links, _ = drawing
    upward: nx.DiGraph[int] = nx.DiGraph([*enumerate(parents), *links])
    kept = sorted({node for layer in nx.bfs_layers(upward, list(classes)) for node in layer} - {-1})
    position = {node: number for number, node in enumerate(kept)} | {-1: -1}
    return Hierarchy.from_parents(
        [labels[node] for node in kept],
        [position[parents[node]] for node in kept],
        [(position[node], position[parent]) for node, parent in links if node in position],
        [drawing.details_of(node) for node in kept],
    )


def _grouping(tree: Hierarchy) -> set[frozenset[str]]:
    return {frozenset(tree.leaves[leaf] for leaf in own) for own in tree.members}
