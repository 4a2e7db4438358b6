"""Cells that hold several labels, such as `lamps|pots`. A row has one class, so theirs are set aside."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.base.arrays import Array
from hierviz.base.errors import count, listing
from hierviz.base.notices import Notice
from hierviz.data.tables.table import Table
from hierviz.data.trees.formats.paths import find_cutter

SEPARATORS = ("|", ";", ",")
_LIST = re.compile(r"""[\[({]\s*(["']).*["']\s*,\s*["'].*["']\s*[\])}]""")
"""A list of strings, as Python and JSON write one."""


def without_several_labels(table: Table, names: Sequence[str], *, are_paths: bool) -> tuple[Table, Array, list[Notice]]:
    """Return the table with the named columns empty in such rows, which rows those are, and what to say of them."""
    has_several, notices = np.zeros(len(table.lines), dtype=bool), []
    for name in names:
        cells = table.column(name).text()
        if several := _lists_among(list(cells.categories), are_paths=are_paths):
            rows = np.flatnonzero(cells.isin(several))
            has_several[rows] = True
            words = (
                f"Set aside, with several labels in {listing([name])}: {count(len(rows), 'row')}, from row "
                f"{table.lines[rows[0]]}: {listing(several, 3)}. To use such a row, give it one label."
            )
            notices.append(Notice(words, "warning", [name]))
    if not notices:
        return table, has_several, notices
    emptied = {
        column.name: replace(column, stored=pc.if_else(pa.array(has_several), "", column.cells))
        for column in map(table.column, names)
    }
    return replace(table, columns=table.columns | emptied), has_several, notices


def _lists_among(labels: list[str], *, are_paths: bool) -> list[str]:
    """Pick out the lists. A separator makes them if, in half of the labels with it, a later part is also a label.

    That leaves paths such as `birds;owl` alone. Names hold commas too, so a comma needs every part to be a label.
    """
    alone, several = set(labels), set(filter(_LIST.fullmatch, labels))
    plain = [label for label in labels if label not in several]
    cutter = find_cutter(plain) if are_paths else None
    for separator in SEPARATORS:
        if cutter is None or separator != cutter.separator:
            known = {
                label: [part.strip() in alone for part in label.split(separator)]
                for label in plain
                if separator in label.strip(separator)
            }
            n_lists = sum(all(parts) if separator == "," else any(parts[1:]) for parts in known.values())
            if 2 * n_lists >= len(known):
                several |= {label for label, parts in known.items() if separator != "," or any(parts)}
    return sorted(several)
