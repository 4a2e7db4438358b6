"""Pieces of advice, and the tree that following them gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hierviz.base.errors import InputError
from hierviz.data.trees.edits import with_details_of, with_links_of
from hierviz.data.trees.tree import Hierarchy


@dataclass(frozen=True)
class Move:
    """One change to a tree, whose nodes go by their numbers. The group that move n forms is `len(tree) + n`."""

    kind: Literal["move", "dissolve", "form"]
    nodes: tuple[int, ...]
    """The node that moves or is dissolved, or the members of a new group."""
    to: int
    """The group that receives the nodes, or the new group."""
    evidence: float
    is_first: bool = True
    """Whether it was weighed on the tree as it stands, before any other move."""
    runner_up: int | None = None
    """A group that would do nearly as well."""


class Mended(NamedTuple):
    tree: Hierarchy
    numbers: list[int]
    """The number by which the moves know each node of the mended tree."""


def can_come_first(tree: Hierarchy, move: Move) -> bool:
    """Return whether a move makes sense without those before it."""
    return max(move.to, *move.nodes) < len(tree) and set(move.nodes).isdisjoint(tree.path(move.to))


def mend(tree: Hierarchy, moves: Sequence[Move]) -> Mended:
    """Apply some moves to a tree. A group that is left empty goes too."""
    below = {node: list(children) for node, children in enumerate(tree.children)}
    for number, move in enumerate(moves, len(tree)):
        parent_of = {child: parent for parent, children in below.items() for child in children}
        first = move.nodes[0]
        if move.kind == "dissolve":
            siblings = below[parent_of[first]]
            siblings[siblings.index(first) : siblings.index(first) + 1] = below.pop(first)
            continue
        if move.kind == "form":
            below[number] = []
            below[move.to].insert(below[move.to].index(first) if first in below[move.to] else 0, number)
        below[number if move.kind == "form" else move.to] += move.nodes
        for node in move.nodes:
            below[parent := parent_of[node]].remove(node)
            while not below[parent]:
                below[parent_of[parent]].remove(parent)
                parent = parent_of[parent]
    return _built(tree, below)


def _built(tree: Hierarchy, below: dict[int, list[int]]) -> Mended:
    """Build the mended tree. If a move would change the paths that name nodes of one label, they become the labels."""
    numbers, parents, stack = list[int](), list[int](), [(0, -1)]
    while stack:
        node, parent = stack.pop()
        stack += [(child, len(numbers)) for child in reversed(below[node])]
        numbers.append(node)
        parents.append(parent)

    def labelled(labels: Sequence[str]) -> Hierarchy:
        drawn = Hierarchy(tuple(labels[node] if node < len(tree) else "" for node in numbers), tuple(parents))
        successors = {old: new for new, old in enumerate(numbers) if old < len(tree)}
        return with_links_of(with_details_of(drawn, tree, successors), tree, successors)

    try:
        if set((mended := labelled(tree.labels)).leaves) == set(tree.leaves):
            return Mended(mended, numbers)
    except InputError:  # two of one label have become siblings
        pass
    return Mended(labelled([label and name for label, name in zip(tree.labels, tree.names, strict=True)]), numbers)
