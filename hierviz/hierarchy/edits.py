"""New trees from old ones, and how two trees compare."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import networkx as nx
import numpy as np

from hierviz.digests import digest
from hierviz.errors import InputError
from hierviz.hierarchy.drawing import Drawing
from hierviz.hierarchy.tree import Hierarchy
from hierviz.text import tidy


def shuffled(tree: Hierarchy, rng: np.random.Generator) -> Hierarchy:
    """The same shape and the same names, with the classes dealt to the leaves at random."""
    labels = list(tree.names)
    for node, source in zip(tree.leaf_nodes, rng.permutation(tree.leaf_nodes), strict=True):
        labels[node] = tree.names[source]
    return replace(tree, labels=tuple(labels))


def with_classes(tree: Hierarchy, labels: Sequence[str]) -> Hierarchy:
    """Add classes under the root."""
    old = tree.drawing
    return Hierarchy((*old.labels, *labels), (*old.parents, *[0] * len(labels)), tree.links)


def to_lists(tree: Hierarchy) -> dict[str, list[object]]:
    """The form in which a tree is stored, and in which it travels to the browser."""
    labels, parents, links = tree.drawing
    lists: dict[str, list[object]] = {"labels": list(labels), "parents": list(parents)}
    return lists | {"links": [list(link) for link in links]} if links else lists


def from_lists(value: object) -> Hierarchy:
    match value:
        case {"labels": list(labels), "parents": list(parents), **more} if (
            len(labels) == len(parents)
            and all(isinstance(label, str) for label in labels)
            and all(type(parent) is int and -1 <= parent < node for node, parent in enumerate(parents))
            and isinstance(links := more.get("links", []), list)
            and all(isinstance(link, list) and list(map(type, link)) == [int, int] for link in links)
        ):
            return Hierarchy.from_parents([tidy(label) for label in labels], parents, list(map(tuple, links)))
    raise InputError("The stored tree is damaged.")


def stamp(tree: Hierarchy | None) -> str:
    """Names a tree by all that it holds, its names and their order included."""
    if tree is None:
        return ""
    return digest(*tree.drawing) if tree.links else digest(tree.labels, tree.parents)


def fingerprint(tree: Hierarchy, first_names: Mapping[str, str] | None = None) -> str:
    """Names a tree by its groups alone, as `same_groups` compares them. Classes go by any `first_names`."""
    names = first_names or {}
    return digest(sorted(sorted(names.get(name, name) for name in group) for group in _grouping(tree)))


def members(tree: Hierarchy, node: int) -> frozenset[str]:
    """Of the drawn tree."""
    return frozenset(tree.leaves[slice(*tree.spans[node])])


def same_groups(first: Hierarchy, second: Hierarchy) -> bool:
    """Whether a model would see one tree in both, whatever their groups are called and however they are ordered."""
    return first == second or _grouping(first) == _grouping(second)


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
    return _leading_to(classes, Drawing(labels, parents))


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
    return _leading_to(first.values(), Drawing(labels, old.parents, links))


def with_links_of(tree: Hierarchy, old: Hierarchy, numbers: Mapping[int, int] | None = None) -> Hierarchy:
    """Give a changed tree those links of `old` that make no cycle. A group that it has lost stays for their sake.

    `numbers` says what the nodes of `old` have become. Without it, they go by their names or their members.
    """
    if not old.links or tree.links:
        return tree
    number, old_parents = _successors(old, tree) if numbers is None else dict(numbers), old.drawing.parents
    labels, parents, links = list(tree.labels), list(tree.parents), []
    for node in sorted({*(parent for _, parent in old.links), *range(len(old), len(old_parents))} - number.keys()):
        number[node] = len(labels)
        labels.append(old.all_names[node])
        parents.append(number.get(old_parents[node], 0))
    upward: nx.DiGraph[int] = nx.DiGraph(list(enumerate(parents)))
    for node, parent in ((number[node], number[parent]) for node, parent in old.links if node in number):
        if not nx.has_path(upward, parent, node):
            upward.add_edge(node, parent)
            links.append((node, parent))
    return _leading_to(tree.leaf_nodes, Drawing(labels, parents, links))


def _successors(old: Hierarchy, new: Hierarchy) -> dict[int, int]:
    """A node whose name has gone was renamed, if a node with a new name has its members or its place."""
    numbers = {node: new.index[name] for node, name in enumerate(old.all_names) if name in new.index}
    unclaimed = set(range(len(new))) - set(numbers.values())
    by_members = {members(new, node): node for node in unclaimed}
    for node in set(range(len(old))) - numbers.keys():
        if old.parents == new.parents and node in unclaimed:
            numbers[node] = node
        elif members(old, node) in by_members:
            numbers[node] = by_members[members(old, node)]
    return numbers


def _leading_to(classes: Iterable[int], drawing: Drawing) -> Hierarchy:
    """Without the nodes that hold none of these."""
    labels, parents, links = drawing
    upward: nx.DiGraph[int] = nx.DiGraph([*enumerate(parents), *links])
    kept = sorted({node for layer in nx.bfs_layers(upward, list(classes)) for node in layer} - {-1})
    position = {node: number for number, node in enumerate(kept)} | {-1: -1}
    return Hierarchy.from_parents(
        [labels[node] for node in kept],
        [position[parents[node]] for node in kept],
        [(position[node], position[parent]) for node, parent in links if node in position],
    )


def _grouping(tree: Hierarchy) -> set[frozenset[str]]:
    return {frozenset(tree.leaves[leaf] for leaf in own) for own in tree.members}
