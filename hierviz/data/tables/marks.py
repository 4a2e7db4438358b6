"""What pandas' own types cannot say of a column: that it is text, and how its numbers were written.

scikit-learn hands an estimator nothing but the data frame. So text has a type of its own, which stays with a column
that is renamed or joined to others. Numbers must remain floats, so their notations are in the frame's `attrs`.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from hierviz.data.tables.columns import Column
from hierviz.data.tables.prose import holds_prose

_NOTATIONS = "notations"


class TextDtype(pd.StringDtype):
    """Strings that a model is to read as text, however short. To pandas they are ordinary strings."""

    def __init__(self) -> None:
        super().__init__("python", na_value=np.nan)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Stay this type in a copy, as when scikit-learn sends rows to another process."""
        return TextDtype, ()


class Notation(NamedTuple):
    """How a column's numbers were written, so that later rows can be read alike."""

    date_order: str | None = None
    unit: str = ""


def marked_text(frame: pd.DataFrame) -> list[str]:
    return [str(name) for name, kind in frame.dtypes.items() if isinstance(kind, TextDtype)]


def text_columns(frame: pd.DataFrame) -> list[str]:
    """List the columns that are marked as text, and those of plain strings that read as prose."""
    marked, kinds = marked_text(frame), frame.dtypes.items()
    return [str(name) for name, kind in kinds if name in marked or (_is_string(kind) and holds_prose(frame[name]))]


def as_marked_text(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Give those columns the type that any model takes as text."""
    unmarked = [name for name in names if not isinstance(frame[name].dtype, TextDtype)]
    if not unmarked:
        return frame
    return frame.astype(dict.fromkeys(unmarked, object)).astype(dict.fromkeys(unmarked, TextDtype()))


def marked_notations(frame: pd.DataFrame) -> Mapping[str, Notation]:
    return {name: Notation(*own) for name, own in frame.attrs.get(_NOTATIONS, {}).items()}


def mark_notations(frame: pd.DataFrame, columns: Iterable[Column]) -> None:
    """Have a model that is fitted on the frame read later rows as these `columns` were read."""
    if found := {own.name: [own.date_order, own.unit] for own in columns if own.date_order or own.unit}:
        frame.attrs[_NOTATIONS] = frame.attrs.get(_NOTATIONS, {}) | found


def _is_string(kind: object) -> bool:
    return pd.api.types.is_string_dtype(kind) and not isinstance(kind, pd.CategoricalDtype)
