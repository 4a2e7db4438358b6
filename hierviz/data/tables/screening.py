"""Which columns make poor features, and which give the label away."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.base.arrays import Array
from hierviz.base.errors import listing
from hierviz.data.tables.columns import Column
from hierviz.data.tables.numbers import Spelling
from hierviz.data.tables.prose import MANY_LEVELS, is_prose, reads_as_text
from hierviz.data.tables.units import find_units

FREE_TEXT = "holds free text"
_ID_NAME = re.compile(r"(?:^|[\W_])(?i:id|uuid)$|[a-z]I[Dd]$|^(?i:id[\W_]|index$|unnamed: \d+$)")
ID = "looks like an ID"
DIGITS = "holds digits that the file stores as text, like an ID"
SLIPS = 0.05
"""A column still gives the label away with this share of the mistakes that a blind guess would make."""
LETTERS = 0.75
"""The least share of letters and spaces in a column of words. Codes have fewer."""
FEWEST_MEASUREMENTS, MOST_WORDS = 6, 3
"""The fewest different numbers, and the most different words, in a column of measurements that mostly has words."""
_MANY_ROWS = 20_000


def reason_to_leave_out(column: Column, *, is_first: bool) -> str | None:
    """Return the end of the sentence "It was left out because it …", or None for a usable column."""
    if column.numbers is not None:
        if len(column.strays):
            return ID if _ID_NAME.search(column.name) else None
        values = column.numbers[~np.isnan(column.numbers)]
        if len(values) == 0:
            return "is empty"
        if values.min() == values.max() and np.isfinite(values[0]):
            return "is constant"
        if column.date_order or column.unit or (values != np.round(values)).any():
            return None
        counts_rows = len(values) >= MANY_LEVELS and is_first and bool((np.diff(np.sort(values)) == 1).all())
        is_index = column.unnamed and is_first and _count_distinct(values) == len(column.numbers)
        return ID if _ID_NAME.search(column.name) or counts_rows or is_index else None

    if _holds_lists(column):
        return "holds lists of numbers, which need a column each"
    if len(column.cells) > _MANY_ROWS:
        distinct, n_filled = column.cells.unique(), pc.sum(pc.not_equal(column.cells, "")).as_py()
        if len(distinct) > max(_MANY_ROWS, n_filled / 2):  # too many to be worth tidying one by one
            return _kind_of_many(distinct[:1000].to_pylist())
    text = column.text()
    n_levels, n_filled = len(text.categories), int(text.notna().sum())
    if n_levels <= 1 and (n_filled == len(text) or n_levels == 0):
        return "is constant"
    if (n_levels > MANY_LEVELS and n_levels > n_filled / 2) or n_levels == len(text):
        return _kind_of_many(list(text.categories[:1000]))
    return ID if _ID_NAME.search(column.name) else None


def holds_prose(column: Column) -> bool:
    if column.numbers is not None:
        return False
    distinct = [text for text in column.cells.unique()[:1000].to_pylist() if text]
    return reads_as_text(distinct, pc.sum(pc.not_equal(column.cells, "")).as_py() or 0)


def may_be_text(column: Column) -> bool:
    """Return whether it holds many different words or phrases, such as job titles, which serve if nothing else does."""
    if column.numbers is not None or _ID_NAME.search(column.name):
        return False
    distinct = column.cells.unique()[:1000].to_pylist()
    characters = "".join(distinct)
    is_worded = sum(character.isalpha() or character == " " for character in characters) >= LETTERS * len(characters)
    return is_worded and len(distinct) > MANY_LEVELS


def words_among_numbers(levels: Sequence[str]) -> list[str]:
    """Return the few words of a column whose other values are many numbers, such as `ND` among concentrations."""
    if len(levels) <= FEWEST_MEASUREMENTS:
        return []
    spelling = Spelling.of(pa.array(list(levels), pa.string()))
    words = [levels[position] for position in np.flatnonzero(~spelling.is_number & ~spelling.missing)]
    return words if len(words) <= MOST_WORDS and spelling.is_number.sum() >= FEWEST_MEASUREMENTS else []


def _holds_lists(column: Column) -> bool:
    """Detect lists of numbers, such as vectors in JSON, whose digits would make poor words."""
    lists = pc.match_substring_regex(column.cells[:100], r'^\[(?:"-?\d[^"]*", ?|-?[\d.e-]+, ?){2,}[^,]+\]$')
    return 2 * (pc.sum(lists).as_py() or 0) > len(lists)


def _kind_of_many(levels: list[str]) -> str:
    if len(units := find_units(pa.array(levels, pa.string()))) > 1 and 2 * sum(units.values()) > len(levels):
        return f"mixes the units {listing(units)}"
    return DIGITS if all(map(str.isdecimal, filter(None, levels))) else FREE_TEXT if is_prose(levels) else ID


def gives_label_away(values: pd.Series, labels: Array) -> bool:
    """Return whether the column follows from the label or the reverse, but for a few slips and over many repeats.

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
    pairs = pd.DataFrame({"value": codes, "label": labels}).value_counts()

    def follows(target: str, source: str) -> bool:
        n_slips = len(codes) - pairs.groupby(source).max().sum()
        return bool(n_slips <= SLIPS * (len(codes) - pairs.groupby(target).sum().max()))

    has_repeats = len(codes) - len(pairs) >= 10 and len(codes) - np.bincount(codes).max() >= 5
    return bool(has_repeats) and (follows("label", "value") or follows("value", "label"))


def _count_distinct(numbers: Array) -> int:
    """Count distinct numbers by sorting, which for a million takes a fraction of the time and memory of hashing."""
    ordered = np.sort(numbers[~np.isnan(numbers)])
    return int((ordered[1:] != ordered[:-1]).sum()) + min(len(ordered), 1)
