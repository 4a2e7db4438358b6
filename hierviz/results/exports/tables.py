"""Tables for spreadsheets."""

import re
from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.data.cells.parquet import as_text
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.table import Column, Table

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def csv_text(frame: pd.DataFrame, *, with_header: bool = True) -> str:
    """Write CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front, but numbers do not."""
    safe = frame.copy(deep=False)
    for position, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(position, _as_texts(frame.iloc[:, position]))
    header = [_as_text(name) for name in frame.columns] if with_header else False
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Write CSV with a byte-order mark, without which Excel garbles accents."""
    return csv_text(frame).encode("utf-8-sig")


def _as_texts(column: pd.Series) -> Any:
    unsafe = {value: safe for value in column.dropna().unique() if (safe := _as_text(value)) is not value}
    return column.astype(object).map(lambda value: unsafe.get(value, value)) if unsafe else column


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def dataset_csv(data: Dataset) -> bytes:
    """Return the features, the labels, and the side of each row if the data have a split of their own."""
    added = {"label": data.y.to_numpy()}
    if data.is_test is not None:
        added["set"] = np.where(data.is_test, "test", "train")
    return csv_bytes(data.X.assign(**{unused_name(name, data.X.columns): values for name, values in added.items()}))


def own_columns(table: Table, rows: slice | Array) -> pd.DataFrame:
    """Return some rows of a user's table, as they were written."""

    def cells(column: Column) -> pd.Series:
        return as_text(column.stored[rows] if isinstance(rows, slice) else column.stored.take(rows)).to_pandas()

    return pd.DataFrame({name: cells(column) for name, column in table.columns.items()})


def beside_own_columns(table: Table, rows: slice | Array, added: pd.DataFrame) -> pd.DataFrame:
    names = [unused_name(str(name), table.columns) for name in added.columns]
    return pd.concat([own_columns(table, rows), added.set_axis(names, axis=1)], axis=1)


def unused_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += " (new)"
    return name
