"""The immutable tree of classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hierviz import limits
from hierviz.arrays import Array
from hierviz.errors import InputError, listing, shorten


@dataclass(frozen=True, repr=False)
class Hierarchy:
    """A tree whose leaves are the classes. `read_hierarchy` makes one, and `leaves` names its classes.

    Nodes are numbered in preorder, so the root is 0 and every subtree is a range of numbers. `labels` holds what
    each node was called by its author (possibly nothing) and `names` a unique name for each. Nodes that are given in
    another order are put into preorder.
    """

    labels: tuple[str, ...]
    parents: tuple[int, ...]

    def __post_init__(self) -> None:
        limits.check_count(len(self), limits.HIERARCHY_NODES, "The hierarchy", "nodes")
        labels, parents = _in_preorder(self.labels, self.parents)
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "parents", parents)
        limits.check_count(self.height, limits.HIERARCHY_DEPTH, "The hierarchy", "levels")
        if len(self) < 2:
            raise InputError("The hierarchy has no classes under its root.")
        for node, children in enumerate(self.children):
            if any(not self.labels[child] and not self.children[child] for child in children):
                raise InputError(f"A leaf under {self._describe(node)} has no name. Name it or remove it.")
            counts = Counter(self.labels[child] for child in children)
            if repeated := [label for label, n in counts.items() if label and n > 1]:
                raise InputError(f"{listing(repeated)} appears twice under {self._describe(node)}. Rename one.")

    @classmethod
    def from_parents(cls, labels: Sequence[str], parents: Sequence[int]) -> Hierarchy:
        """Build from nodes in any order, without cycles. A parent of -1 marks a root; several get a common one."""
        if list(parents).count(-1) != 1:
            labels, parents = ["", *labels], [-1, *(parent + 1 for parent in parents)]
        named = [label or ("root" if parent == -1 else "") for label, parent in zip(labels, parents, strict=True)]
        return cls(tuple(named), tuple(parents))

    @classmethod
    def flat(cls, leaves: Sequence[str], root: str = "root") -> Hierarchy:
        """The star tree: every class directly under the root."""
        return cls((root, *leaves), (-1, *[0] * len(leaves)))

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Hierarchy of {len(self.leaves)} classes in {self.height} levels>"

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        below: list[list[int]] = [[] for _ in self.labels]
        for node in range(1, len(self)):
            below[self.parents[node]].append(node)
        return tuple(map(tuple, below))

    @cached_property
    def depths(self) -> tuple[int, ...]:
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        return tuple(depths)

    @cached_property
    def height(self) -> int:
        return max(self.depths)

    @cached_property
    def leaf_nodes(self) -> tuple[int, ...]:
        return tuple(node for node, children in enumerate(self.children) if not children)

    @cached_property
    def inner_nodes(self) -> tuple[int, ...]:
        return tuple(node for node, children in enumerate(self.children) if children)

    @cached_property
    def leaves(self) -> tuple[str, ...]:
        """The names of the classes, in the order in which they are drawn."""
        return tuple(self.names[node] for node in self.leaf_nodes)

    @cached_property
    def spans(self) -> Array:
        """For each node, the start and stop of the slice of `leaves` that lies under it."""
        spans = np.empty((len(self), 2), dtype=np.int64)
        spans[:, 0] = np.searchsorted(self.leaf_nodes, np.arange(len(self)))
        for node in reversed(range(len(self))):
            children = self.children[node]
            spans[node, 1] = spans[children[-1], 1] if children else spans[node, 0] + 1
        return spans

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each node's label where that is unique, else its path. Unnamed groups are named after their leaves."""
        labels = self._labels_filled_in()
        counts = Counter(labels)
        names = [
            label if counts[label] == 1 or node == 0 else "/".join(labels[step] for step in self.path(node))
            for node, label in enumerate(labels)
        ]
        # A path can still equal another node's label. Classes keep their name, then the lowest groups.
        uses: Counter[str] = Counter()
        reserved = set(names)
        for node in (*self.leaf_nodes, *reversed(self.inner_nodes)):
            wanted = names[node]
            uses[wanted] += 1
            if uses[wanted] > 1:
                while f"{wanted} ({uses[wanted]})" in reserved:
                    uses[wanted] += 1
                names[node] = f"{wanted} ({uses[wanted]})"
        return tuple(names)

    @cached_property
    def index(self) -> dict[str, int]:
        """The node that goes by each name."""
        return {name: node for node, name in enumerate(self.names)}

    def path(self, node: int) -> list[int]:
        """The nodes from just below the root down to `node`."""
        steps = []
        while node > 0:
            steps.append(node)
            node = self.parents[node]
        return steps[::-1]

    def level(self, depth: int) -> list[int]:
        """The nodes that remain as leaves when the tree is folded to `depth`."""
        return [
            node for node, own in enumerate(self.depths) if own == depth or (own < depth and not self.children[node])
        ]

    def distance(self, a: int, b: int) -> int:
        """The number of branches between two nodes."""
        return len(set(self.path(a)) ^ set(self.path(b)))

    @cached_property
    def collapsed(self) -> Hierarchy:
        """The tree as models see it: without single-child nodes, and with every name and the leaf order kept."""
        position = [-1] * (len(self) + 1)  # the spare last entry stands for the root's parent
        labels: list[str] = []
        parents: list[int] = []
        for node, parent in enumerate(self.parents):
            position[node] = position[parent]
            if len(self.children[node]) != 1:
                parents.append(position[parent])
                position[node] = len(labels)
                labels.append(self.names[node])
        if len(labels) < 2:
            raise InputError(f"The hierarchy has a single class, {listing(self.leaves)}. It needs at least two.")
        return Hierarchy(tuple(labels), tuple(parents))

    def _labels_filled_in(self) -> list[str]:
        leaves = [self.labels[node] for node in self.leaf_nodes]
        labels = list(self.labels)
        for node in self.inner_nodes:
            if not labels[node]:
                below = sorted(leaves[slice(*self.spans[node])])
                if len(below) == 1:
                    labels[node] = f"({below[0]})"
                else:
                    labels[node] = "+".join(below) if len(below) <= 3 else f"{below[0]}…{below[-1]} ({len(below)})"
        return labels

    def _describe(self, node: int) -> str:
        if self.labels[node]:
            return f"“{shorten(self.labels[node])}”"
        named = [self.labels[child] for child in self.children[node] if self.labels[child]]
        return f"the group of {listing(named, 2)}" if named else f"a group in {self._describe(self.parents[node])}"


def _in_preorder(labels: Sequence[str], parents: Sequence[int]) -> tuple[tuple[str, ...], tuple[int, ...]]:
    below: dict[int, list[int]] = {}
    for node, parent in enumerate(parents):
        below.setdefault(parent, []).append(node)
    if len(labels) != len(parents) or len(below.get(-1, [])) != 1:
        raise InputError("A hierarchy needs a parent for each label, and exactly one of them -1, for the root.")
    position, stack = {-1: -1}, list(below[-1])
    while stack:
        node = stack.pop()
        position[node] = len(position) - 1
        stack.extend(reversed(below.get(node, [])))
    if lost := [label for node, label in enumerate(labels) if node not in position]:
        raise InputError(f"{listing(lost)} does not lie under the root: its parents are missing, or form a cycle.")
    order = list(position)[1:]
    return tuple(labels[node] for node in order), tuple(position[parents[node]] for node in order)
