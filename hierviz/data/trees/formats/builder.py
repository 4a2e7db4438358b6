"""What every hierarchy format builds on: nodes that remember their line, and notices for the reader."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Kind, Notice
from hierviz.base.text import tidy
from hierviz.data.trees.details import NO_DETAILS, Details
from hierviz.data.trees.drawing import Link
from hierviz.data.trees.tree import Hierarchy

NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?%?")
Row = tuple[int, list[str]]
"""A line number and that line's cells."""


@dataclass(frozen=True)
class Grid:
    """Rows of cells, of which the first may be a header."""

    rows: list[Row]
    has_header: bool | None = None
    """Whether the first row is a header, or None where only the content can tell."""
    suits: tuple[str, ...] | None = None
    """The only formats that it makes sense in. None is any."""


class Builder:
    def __init__(self) -> None:
        self.labels: list[str] = []
        self.parents: list[int] = []
        self.links: list[Link] = []
        self.details: list[Details] = []
        self.notices: list[str] = []
        self._depths = {-1: -1}
        self._known: dict[tuple[int, str], int] = {}

    def add(self, label: str, parent: int, line: int | None = None, details: Details = NO_DETAILS) -> int:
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
        self.details.append(NO_DETAILS)
        self.describe(node, details)
        return node

    def describe(self, node: int, details: Details) -> None:
        """Add details to a node. What is already known stays. An ID or a title that only repeats its name is none."""
        if details != NO_DETAILS:
            own_id, title = (tidy(text) if tidy(text) != self.labels[node] else "" for text in details[:2])
            tidied = Details(own_id, title, tidy(details.description), details.length)
            self.details[node] = self.details[node].filled_from(tidied)

    def warn(self, words: str) -> None:
        self.notices.append(Notice(words, "warning"))

    def report_unused(self, keys: Iterable[str], kind: Kind = "warning") -> None:
        if unused := list(keys):
            self.notices.append(Notice(f"Not used: {listing(unused)}.", kind))

    def add_path(self, labels: Iterable[str]) -> int:
        """Follow a path from the top, adding the nodes that are new, and return its last node."""
        node = -1
        for label in labels:
            known = self._known.get((node, tidy(label)))
            node = self.add(label, node) if known is None else known
        return node

    def finish(self) -> Hierarchy:
        return Hierarchy.from_parents(self.labels, self.parents, self.links, self.details)


def as_length(text: str) -> float | None:
    try:
        return length if math.isfinite(length := float(text)) else None
    except ValueError:
        return None
