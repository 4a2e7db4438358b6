"""Which columns make poor features, and which give the label away."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from hierviz.arrays import Array
from hierviz.data.columns import Column
from hierviz.data.words import is_prose

FREE_TEXT = "holds free text"
_ID_NAME = re.compile(r"(?:^|[\W_])(?i:id|uuid)$|[a-z]I[Dd]$|^(?i:id[\W_]|index$|unnamed: \d+$)")
_MANY_LEVELS = 20
_MANY_ROWS = 20_000


def reason_to_leave_out(column: Column, *, is_first: bool) -> str | None:
    """The end of the sentence "It was left out because it …", or None for a usable column."""
    if column.numbers is not None:
        if len(column.strays):
            return "looks like an ID" if _ID_NAME.search(column.name) else None
        values = column.numbers[~np.isnan(column.numbers)]
        if len(values) == 0:
            return "is empty"
        if values.min() == values.max() and np.isfinite(values[0]):
            return "is constant"
        if (values != np.round(values)).any():
            return None
        counts_rows = len(values) >= _MANY_LEVELS and is_first and bool((np.diff(np.sort(values)) == 1).all())
        is_index = column.unnamed and is_first and _count_distinct(values) == len(column.numbers)
        return "looks like an ID" if _ID_NAME.search(column.name) or counts_rows or is_index else None

    if len(column.cells) > _MANY_ROWS:
        distinct, n_filled = column.cells.unique(), pc.sum(pc.not_equal(column.cells, "")).as_py()
        if len(distinct) > max(_MANY_ROWS, n_filled / 2):  # too many to be worth tidying one by one
            return _id_or_free_text(distinct[:1000].to_pylist())
    text = column.text()
    n_levels, n_filled = len(text.categories), int(text.notna().sum())
    if n_levels <= 1 and (n_filled == len(text) or n_levels == 0):
        return "is constant"
    if (n_levels > _MANY_LEVELS and n_levels > n_filled / 2) or n_levels == len(text):
        return _id_or_free_text(text.categories[:1000])
    return "looks like an ID" if _ID_NAME.search(column.name) else None


def _id_or_free_text(levels: Iterable[str]) -> str:
    return FREE_TEXT if is_prose(levels) else "looks like an ID"


def gives_label_away(values: pd.Series, labels: Array) -> bool:
    """Whether the column follows from the label, or the label from it, over too many repeats for chance.

    `labels` are integer codes.
    """
    if pd.api.types.is_float_dtype(values) and _count_distinct(values.to_numpy()) > len(values) / 3:
        return False
    codes, distinct = pd.factorize(values)
    known = codes >= 0
    codes, labels = codes[known], labels[known]
    n_values, n_labels = len(distinct), len(pd.unique(labels))
    if n_values < 2 or n_labels < 2 or n_values > len(codes) / 3:
        return False
    n_pairs = len(pd.unique(codes.astype(np.int64) * (labels.max() + 1) + labels))
    commonest = np.bincount(codes).max()
    return n_pairs in (n_values, n_labels) and len(codes) - n_pairs >= 10 and len(codes) - commonest >= 5


def _count_distinct(numbers: Array) -> int:
    """By sorting, which for a million measurements takes a fraction of the time and memory of hashing."""
    ordered = np.sort(numbers[~np.isnan(numbers)])
    return int((ordered[1:] != ordered[:-1]).sum()) + min(len(ordered), 1)
