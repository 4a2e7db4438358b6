"""What a data frame's types cannot say of its columns: which are text, and how its numbers were written.

`read_dataset` gives a plain data frame, and scikit-learn hands an estimator nothing else, so these marks travel in the
frame's `attrs`. No other module reads or writes those.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from hierviz.data.tables.columns import Column
from hierviz.data.tables.prose import holds_prose

_TEXT, _NOTATIONS = "text", "notations"


class Notation(NamedTuple):
    """How a column's numbers were written, so that later rows can be read alike."""

    date_order: str | None = None
    unit: str = ""


def marked_text(frame: pd.DataFrame) -> list[str]:
    return frame.attrs.get(_TEXT, [])


def text_columns(frame: pd.DataFrame) -> list[str]:
    """List the columns that are marked as text, and those of plain strings that read as prose."""
    marked, kinds = marked_text(frame), frame.dtypes.items()
    return [str(name) for name, kind in kinds if name in marked or (_is_string(kind) and holds_prose(frame[name]))]


def as_marked_text(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Make those columns plain strings, and mark them, so that any model takes them as text."""
    marked = frame.astype(dict.fromkeys(names, object))
    marked.attrs[_TEXT] = list(names)
    return marked


def marked_notations(frame: pd.DataFrame) -> Mapping[str, Notation]:
    return {name: Notation(*own) for name, own in frame.attrs.get(_NOTATIONS, {}).items()}


def mark_notations(frame: pd.DataFrame, columns: Iterable[Column]) -> None:
    """Have a model that is fitted on the frame read later rows as these `columns` were read."""
    if found := {own.name: [own.date_order, own.unit] for own in columns if own.date_order or own.unit}:
        frame.attrs[_NOTATIONS] = frame.attrs.get(_NOTATIONS, {}) | found


def _is_string(kind: object) -> bool:
    return pd.api.types.is_string_dtype(kind) and not isinstance(kind, pd.CategoricalDtype)
