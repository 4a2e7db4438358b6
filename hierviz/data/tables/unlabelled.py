"""A table with no labels at all, whose text can still be classified from a tree's titles."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hierviz.base.errors import InputError
from hierviz.base.notices import Notice
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.reading import Roles, choose_features, read_features, reading_record, usual_text
from hierviz.data.tables.screening import FREE_TEXT, ID, may_be_text, reason_to_leave_out
from hierviz.data.tables.table import Column, ReadOptions, Table
from hierviz.data.trees.tree import Hierarchy

MOST_ROWS = 2_000
"""Such rows only give a fit its vocabulary and its average text, so a sample of them serves."""
UNTESTED = Notice(
    "Untested: the table has no labels, so these classes rest on the tree's titles, and nothing shows how often "
    "they are right. Label a few hundred rows to find out, and to do better.",
    "warning",
)


def cannot_be_labels(column: Column) -> bool:
    """Return whether a column is empty, or has a text of its own in most rows."""
    if column.text().isna().all():
        return True
    return reason_to_leave_out(column, is_first=False) in (FREE_TEXT, ID) and may_be_text(column)


def read_texts(table: Table, roles: Roles) -> pd.DataFrame:
    """Read the columns of text, which are all that a title can be compared with."""
    names = roles.text or usual_text(table, roles, *choose_features(table, roles), all_prose=True)
    if not names:
        raise InputError("A table without labels needs a column of text. Take one as text.")
    return read_features(table, Roles(features=names, text=names), np.arange(len(table.lines)), [])


def unlabelled_dataset(table: Table, roles: Roles, tree: Hierarchy, name: str, options: ReadOptions) -> Dataset:
    """Label every row with the root, which says nothing of its class."""
    X = read_texts(table, roles)
    data = Dataset(X, as_labels([tree.names[0]] * len(X)), tree, name=name, lines=table.lines, cautions=(UNTESTED,))
    some = data.take(np.linspace(0, len(X) - 1, min(len(X), MOST_ROWS)).astype(int))
    reading = reading_record(table, Roles(), options) | {"classes": None}
    return replace(some, is_test=np.zeros(len(some), dtype=bool), reading=reading)
