"""A data frame's columns as numbers, dates, categories or text, by the rules that hold for the cells of a file."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.tables.columns import Column, with_stored_numbers
from hierviz.data.tables.dates import LAST_YEAR, mostly_look_like_dates
from hierviz.data.tables.declared import Conventions, as_in_training
from hierviz.data.tables.screening import may_be_text
from hierviz.data.tables.words import MANY_LEVELS, MARK, as_marked_text, text_columns

DATES, UNITS = "dates", "units"
"""The keys in a data frame's `attrs` that say how some of its numbers were written: a date's order, and a unit."""


def typed(frame: pd.DataFrame, text: Sequence[str] | None = None) -> pd.DataFrame:
    """With its columns of text marked, and every other one numeric or of the category type.

    `text` names the columns of text. With None they are those that are marked or read as prose, or else a lone column
    of words.
    """
    if unknown := [name for name in text or () if name not in frame.columns]:
        raise InputError(f"`text` names {listing(unknown)}, which the table lacks. It has {listing(frame.columns)}.")
    texts = [name for name in text_columns(frame) if not _holds_dates(frame, name)] if text is None else list(text)
    untyped = [str(name) for name, kind in frame.dtypes.items() if name not in texts and _is_untyped(kind)]
    columns = {name: with_stored_numbers(_as_column(frame[name])) for name in untyped}
    if text is None and frame.shape[1] == len(columns) == 1 and may_be_text(columns[untyped[0]]):
        texts, columns = untyped, {}
    if columns:
        frame = frame.assign(**{name: _typed_values(column) for name, column in columns.items()})
        mark_notations(frame, columns.values())
    return as_marked_text(frame, texts) if texts or MARK in frame.attrs else frame


def mark_notations(frame: pd.DataFrame, columns: Iterable[Column]) -> None:
    """So that a model which is fitted on the frame reads later rows as these `columns` were read."""
    for column in columns:
        for key, notation in ((DATES, column.date_order), (UNITS, column.unit)):
            if notation:
                frame.attrs[key] = frame.attrs.get(key, {}) | {column.name: notation}


def as_numbers(frame: pd.DataFrame, dates: Mapping[str, str], units: Mapping[str, str]) -> Array:
    """Columns that held numbers or dates in training, with NaN for empty cells."""
    numbers = {}
    for name, kind in zip(map(str, frame.columns), frame.dtypes, strict=True):
        if not pd.api.types.is_numeric_dtype(kind) or (name in dates and (frame[name].abs() > LAST_YEAR).any()):
            column = with_stored_numbers(_as_column(frame[name]))
            column = as_in_training(column, Conventions(), dates.get(name), units.get(name, ""), lenient=False)
            numbers[name] = _checked(column)
    return (frame.assign(**numbers) if numbers else frame).to_numpy(dtype=float, na_value=np.nan)


def _holds_dates(frame: pd.DataFrame, name: str) -> bool:
    """`14 Jan 2023` has the words to pass for prose."""
    return name not in frame.attrs.get(MARK, ()) and mostly_look_like_dates(
        _as_column(frame[name].dropna().head(200)).cells
    )


def _is_untyped(kind: object) -> bool:
    is_category = isinstance(kind, pd.CategoricalDtype) or (
        isinstance(kind, pd.ArrowDtype) and pa.types.is_dictionary(kind.pyarrow_dtype)
    )
    return not (is_category or pd.api.types.is_numeric_dtype(kind))


def _as_column(values: pd.Series) -> Column:
    if pd.api.types.infer_dtype(values) in ("decimal", "integer", "floating", "mixed-integer-float"):
        return Column(str(values.name), pa.array(values.to_numpy(dtype=float, na_value=np.nan)), None)
    cells = values.astype("string").str.strip().fillna("").to_numpy(dtype=object)
    return Column(str(values.name), pa.array(cells, pa.string()), None)


def _checked(column: Column) -> Array:
    assert column.numbers is not None
    if len(column.strays) or column.doubt is not None:
        row = int(column.strays[0]) if len(column.strays) else column.doubt or 0
        if len(column.strays):
            doubt = f"among {column.kind_of_values}"
        elif column.date_order:
            doubt = "whose day could come first or second"
        else:
            doubt = "whose mark could separate decimals or thousands"
        raise InputError(
            f"Column {listing([column.name])} has {listing([column.cells[row].as_py()])} in row {row + 1}, {doubt}. "
            f"Make it {'of a datetime type' if column.date_order else 'numeric'}, or of pandas' category type."
        )
    return column.numbers


def _typed_values(column: Column) -> Array | pd.Categorical:
    """Strings of digits are codes. But many could as well be measurements, and a frame has no notices to say so."""
    if column.numbers is not None:
        return _checked(column)
    values = column.text()
    if len(values.categories) > MANY_LEVELS and values.categories.str.isdecimal().all():
        raise InputError(
            f"Column {listing([column.name])} has numbers as text. Make it numeric, or of pandas' category type."
        )
    return values
