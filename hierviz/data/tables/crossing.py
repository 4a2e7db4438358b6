"""Columns that each group the classes, and that cut across each other, such as genotype and treatment."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Notice, Remedy
from hierviz.base.text import fresh
from hierviz.data.tables.classes import natural_order
from hierviz.data.tables.table import Table
from hierviz.data.trees.formats.builder import Builder
from hierviz.data.trees.tree import Hierarchy

JOIN = " × "
NESTED_SHARE = 0.8
"""Two columns are nested if one has this share of their pairs. That allows for a few names such as "other"."""


def naming_column(table: Table, columns: Sequence[str]) -> str | None:
    """Return the last of several columns that tells all their combinations apart, if any does."""
    classes = _cells(table, columns).dropna().drop_duplicates()
    return next((str(name) for name in reversed(classes.columns) if classes[name].is_unique), None)


def combined(table: Table, columns: Sequence[str]) -> Array:
    """Return each row's values as one name, or None if any is empty."""
    first, *others = (column.astype(object) for _, column in _cells(table, columns).items())
    return (first.str.cat(others, sep=JOIN) if others else first).to_numpy(dtype=object, na_value=None)


def read_crossed(table: Table, columns: Sequence[str], label: str | None) -> tuple[Array, list[Hierarchy]]:
    """Return each row's class or None, and a tree for each grouping. With no `label`, classes are combinations."""
    cells = _cells(table, columns).drop(columns=label or [], errors="ignore")
    limits.check_count(cells.shape[1] - 1, limits.FURTHER_TREES, "The table", "further groupings")
    labels = combined(table, [label] if label else columns)
    names = list(pd.Series(labels).dropna().unique())
    limits.check_count(len(names), limits.HIERARCHY_NODES, "The table", "classes")
    trees = []
    for column, values in cells.items():
        pairs = pd.DataFrame({"class": labels, "group": values}).dropna().drop_duplicates()
        if len(torn := pairs["class"][pairs["class"].duplicated()]):
            groups = listing(pairs["group"][pairs["class"] == torn.iloc[0]])
            raise InputError(f"{listing([column])} does not group the classes: {listing(torn[:1])} has {groups} in it.")
        if any(1 < size < len(names) for size in pairs["group"].value_counts()):
            trees.append(_grouping(str(column), dict(pairs.to_numpy()), names))
    if not trees:
        raise InputError(f"None of {listing(columns)} puts some classes together. Crossed groupings need two that do.")
    return labels, trees


def crossing_notices(groupings: Mapping[str, Any], label: str | None = None) -> list[Notice]:
    """Return an offer to take the columns as crossed, if any two are. They come with a value for each row."""
    classes = pd.DataFrame(groupings).dropna().drop_duplicates()
    if classes.shape[1] > limits.FURTHER_TREES + 1:
        return []
    counts = classes.nunique()
    crossed = {
        name
        for pair in combinations(classes, 2)
        if counts[list(pair)].max() < NESTED_SHARE * len(classes[list(pair)].drop_duplicates())
        for name in pair
    }
    if not crossed:
        return []
    names = listing(name for name in groupings if name in crossed)
    words = f"{names} cut across each other, so no one tree holds them."
    remedies = {Remedy.CROSSED: "As crossed groupings, each is a tree of its own, and a fit uses them all."}
    return [Notice(words, "info", [*groupings, *filter(None, [label])], remedies)]


def _cells(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({table.column(name).name: table.column(name).text() for name in columns})


def _grouping(column: str, groups: Mapping[str, str], names: Sequence[str]) -> Hierarchy:
    """Build one column's tree. No group takes a class's name, and a class with no group hangs at the top."""
    builder, classes = Builder(), set(names)
    titles = {group: fresh(f"{column} {group}", classes) if group in classes else group for group in groups.values()}
    paths = [(titles[groups[name]], name) if name in groups else (name,) for name in names]
    for steps in sorted(paths, key=natural_order):
        builder.add_path([fresh(column, classes), *steps])
    return builder.finish()
