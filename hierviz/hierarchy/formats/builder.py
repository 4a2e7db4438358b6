"""What every hierarchy format builds on: nodes that remember their line, and notices for the reader."""

from collections.abc import Iterable

from hierviz import limits
from hierviz.errors import InputError, listing
from hierviz.hierarchy.drawing import Link
from hierviz.hierarchy.tree import Hierarchy
from hierviz.text import tidy

Row = tuple[int, list[str]]
"""A line number and that line's cells."""


class Builder:
    def __init__(self) -> None:
        self.labels: list[str] = []
        self.parents: list[int] = []
        self.links: list[Link] = []
        self.notices: list[str] = []
        self._depths = {-1: -1}
        self._known: dict[tuple[int, str], int] = {}

    def add(self, label: str, parent: int, line: int | None = None) -> int:
        """Add a node under `parent`, or as a root under -1, and return its number."""
        node, label = len(self.labels), tidy(label)
        if line is not None and label and (parent, label) in self._known:
            raise InputError(f"Line {line} repeats {listing([label])} under the same parent. Rename or remove one.")
        self._depths[node] = self._depths[parent] + 1
        limits.check_count(node + 1, limits.HIERARCHY_NODES, "The hierarchy", "nodes")
        limits.check_count(self._depths[node], limits.HIERARCHY_DEPTH, "The hierarchy", "levels")
        self._known[parent, label] = node
        self.labels.append(label)
        self.parents.append(parent)
        return node

    def add_path(self, labels: Iterable[str]) -> int:
        """Follow a path from the top, adding the nodes that are new, and return its last node."""
        node = -1
        for label in labels:
            known = self._known.get((node, tidy(label)))
            node = self.add(label, node) if known is None else known
        return node

    def finish(self) -> Hierarchy:
        return Hierarchy.from_parents(self.labels, self.parents, self.links)
