"""A hierarchy as it is drawn: every node under its first parent, and links to any others."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.trees.details import NO_DETAILS, Details

Link = tuple[int, int]
"""A node, and a further parent that it is also in."""


class Drawing(NamedTuple):
    labels: Sequence[str]
    parents: Sequence[int]
    links: Sequence[Link] = ()
    details: Sequence[Details] = ()
    """The details of the first nodes. Any others have none."""

    def details_of(self, node: int) -> Details:
        return self.details[node] if node < len(self.details) else NO_DETAILS

    def arranged(self) -> tuple["Drawing", int]:
        """Return the drawing in preorder, but with the side groups last; and the number of nodes before those.

        A side group has no class drawn under it, and holds its members by links alone.
        """
        order = self._preorder()
        links = {(node, parent) for node, parent in self.links if parent != self.parents[node]}
        limits.check_count(len(links), limits.HIERARCHY_LINKS, "The hierarchy", "further parents")
        groups = {*self.parents, *(parent for _, parent in links)}
        has_class = {node: node not in groups for node in (-1, *order)}
        for node in reversed(order):
            has_class[self.parents[node]] |= has_class[node]
        order, below = [node for node in order if has_class[node]], Drawing(self.labels, self.parents).below()
        for node in order:  # which grows, so side groups follow in the order of their parents
            order += [child for child in below[node] if not has_class[child]]
        position = {node: number for number, node in enumerate(order)} | {-1: -1}
        drawing = Drawing(
            tuple(self.labels[node] for node in order),
            tuple(position[self.parents[node]] for node in order),
            tuple(sorted((position[node], position[parent]) for node, parent in links)),
            tuple(map(self.details_of, order)) if any(own != NO_DETAILS for own in self.details) else (),
        )
        return drawing, sum(has_class[node] for node in order)

    def below(self) -> list[list[int]]:
        """Return each node's children: those drawn under it, and then the linked ones."""
        below: list[list[int]] = [[] for _ in self.labels]
        for node, parent in (*enumerate(self.parents), *self.links):
            if parent >= 0:
                below[parent].append(node)
        return below

    def members(self) -> list[Array]:
        """Return the classes that each node leads to by any way, as sorted positions among the classes."""
        below = self.below()
        classes = [node for node, children in enumerate(below) if not children]
        members, n_visited = {node: np.array([position]) for position, node in enumerate(classes)}, 0
        try:
            upward = list(TopologicalSorter(dict(enumerate(below))).static_order())
        except CycleError as error:
            cycle = listing(self.labels[node] for node in error.args[1][1:])
            raise InputError(f"The hierarchy has a cycle through {cycle}.") from None
        for node in (node for node in upward if below[node]):
            n_visited += sum(len(members[child]) for child in below[node])
            limits.check_count(n_visited, limits.MEMBERSHIPS, "The hierarchy", "ties between a class and a group")
            members[node] = np.unique(np.concatenate([members[child] for child in below[node]]))
        return [members[node] for node in range(len(below))]

    def _preorder(self) -> list[int]:
        below: dict[int, list[int]] = {}
        for node, parent in enumerate(self.parents):
            below.setdefault(parent, []).append(node)
        if len(self.labels) != len(self.parents) or len(below.get(-1, [])) != 1:
            raise InputError("A hierarchy needs a parent for each label, and exactly one of them -1, for the root.")
        if not all(0 <= end < len(self.labels) for link in self.links for end in link):
            raise InputError("A link must join two nodes of the hierarchy.")
        order, stack = [], list(below[-1])
        while stack:
            order.append(node := stack.pop())
            stack.extend(reversed(below.get(node, [])))
        if lost := [self.labels[node] for node in sorted(set(range(len(self.labels))) - set(order))]:
            raise InputError(f"{listing(lost)} does not lie under the root: its parents are missing, or form a cycle.")
        return order
