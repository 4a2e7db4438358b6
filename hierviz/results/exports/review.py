"""The rows that a person could review, least sure first, with what the model suggests for each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hierviz.analysis.evaluation.shortlist import Shortlist
from hierviz.base.arrays import Array
from hierviz.base.errors import shorten
from hierviz.data.tables.table import Table
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.exports.tables import own_columns

MOST_COLUMNS, LONGEST_CELL = 6, 300


@dataclass(frozen=True, eq=False)
class Queue:
    rows: Array
    """Positions in the table."""
    sureness: Array
    """The probability of a row's label or, if it has none, of its likeliest class."""
    labels: Array
    """The file's label for each row, or ""."""
    shortlist: Shortlist

    @classmethod
    def joined(cls, parts: Sequence["Queue"]) -> Self:
        rows, sureness, labels = (
            np.concatenate([vars(p)[name] for p in parts]) for name in ("rows", "sureness", "labels")
        )
        return cls(rows, sureness, labels, Shortlist.joined(part.shortlist for part in parts))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Array) -> "Queue":
        return Queue(self.rows[chosen], self.sureness[chosen], self.labels[chosen], self.shortlist.take(chosen))

    def without(self, table: Table, lines: Collection[int]) -> "Queue":
        return self.take(np.isin(table.lines[self.rows], list(lines), invert=True))

    def page(self, start: int, size: int) -> "Queue":
        return self.take(np.lexsort((self.rows, self.sureness))[start : start + size])

    def entries(
        self, table: Table, columns: Sequence[str], tree: Hierarchy, reviews: Mapping[int, str]
    ) -> list[dict[str, Any]]:
        """Describe each row for the review table. Nodes go by their names."""
        names = list(columns)[:MOST_COLUMNS]
        cells = own_columns(table, self.rows)[names].fillna("").to_numpy()
        entries = []
        for position, line in enumerate(table.lines[self.rows].tolist()):
            likeliest, chances = self.shortlist.classes[position], self.shortlist.probabilities[position].tolist()
            entries.append(
                {
                    "line": line,
                    "cells": [
                        [name, shorten(cell, LONGEST_CELL)] for name, cell in zip(names, cells[position], strict=True)
                    ],
                    "label": self.labels[position],
                    "sureness": float(self.sureness[position]),
                    "suggestions": [[tree.leaves[k], p] for k, p in zip(likeliest, chances, strict=True)],
                    "group": _group_above(tree.collapsed, int(likeliest[0])),
                    "review": reviews.get(line),
                }
            )
        return entries


def _group_above(tree: Hierarchy, leaf: int) -> str | None:
    parent = tree.parents[tree.leaf_nodes[leaf]]
    return tree.names[parent] if parent else None
