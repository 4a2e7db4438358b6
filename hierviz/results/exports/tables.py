"""Tables for spreadsheets."""

import re
from collections.abc import Container

import numpy as np
import pandas as pd

from hierviz.data.tables.dataset import Dataset

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def csv_text(frame: pd.DataFrame) -> str:
    """Write CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front, but numbers do not."""
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else column.astype(object).map(_as_text)
        for _, column in frame.items()
    ]
    safe = pd.concat(columns, axis=1) if columns else frame
    return safe.to_csv(index=False, header=[_as_text(name) for name in frame.columns], lineterminator="\n")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Write CSV with a byte-order mark, without which Excel garbles accents."""
    return csv_text(frame).encode("utf-8-sig")


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def dataset_csv(data: Dataset) -> bytes:
    """Return the features, the labels, and the side of each row if the data have a split of their own."""
    added = {"label": data.y.to_numpy()}
    if data.is_test is not None:
        added["set"] = np.where(data.is_test, "test", "train")
    return csv_bytes(data.X.assign(**{unused_name(name, data.X.columns): values for name, values in added.items()}))


def unused_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += " (new)"
    return name
