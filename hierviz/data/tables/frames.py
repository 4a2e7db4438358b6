"""A data frame's columns as numbers, dates, categories or text, by the rules that hold for the cells of a file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import narwhals.stable.v1 as narwhals
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.tables.columns import Column, with_stored_numbers
from hierviz.data.tables.dates import LAST_YEAR, mostly_look_like_dates
from hierviz.data.tables.declared import Conventions, as_in_training
from hierviz.data.tables.marks import Notation, as_marked_text, mark_notations, marked_text, text_columns
from hierviz.data.tables.prose import MANY_LEVELS
from hierviz.data.tables.screening import may_be_text


def as_table(X: Any) -> Any:
    """Make any table a pandas data frame if its columns have names, and else an array or a sparse matrix."""
    if sparse.issparse(X):
        _refuse_complex([X.dtype])
        return sparse.csr_array(X)
    if isinstance(X, pd.DataFrame) or is_plain_array(X):
        return X
    table = narwhals.from_native(X, pass_through=True)  # Polars, Arrow and others
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    return table.to_pandas() if isinstance(table, narwhals.DataFrame) else as_frame(X).to_numpy()


def is_plain_array(X: Any) -> bool:
    """Tell whether a table is a NumPy matrix of numbers, which needs no reading."""
    return type(X) is np.ndarray and X.ndim == 2 and X.shape[1] > 0 and X.dtype.kind in "fiub"


def as_frame(X: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        table = np.asarray(X, dtype=object if isinstance(X, list) else None)
        if table.ndim != 2:
            raise InputError(
                "X must be a table, with one row a case and one column a feature. "
                "Reshape your data: to (-1, 1) if it is one feature, or to (1, -1) if it is one row."
            )
        X = pd.DataFrame(table, columns=[f"x{i + 1}" for i in range(table.shape[1])], copy=False)
    frame: pd.DataFrame = X.infer_objects().rename(columns=str)
    if frame.shape[1] == 0:
        raise InputError("The table has no feature columns.")
    if frame.columns.has_duplicates:
        raise InputError(f"Two columns are called {listing(frame.columns[frame.columns.duplicated()])}.")
    _refuse_complex(frame.dtypes)
    return frame


def _refuse_complex(dtypes: Iterable[Any]) -> None:
    if any(dtype.kind == "c" for dtype in dtypes):
        raise InputError("Complex data not supported. Give the real and imaginary parts as separate columns.")


def with_types(X: Any, text: Any = None) -> Any:
    """Make a table whose named columns are `typed`. `text` is the estimators' argument."""
    if text is not None and (isinstance(text, str) or not all(isinstance(name, str) for name in text)):
        raise InputError("`text` must be a list of column names, or None.")
    X = as_table(X)
    if text and not isinstance(X, pd.DataFrame):
        raise InputError("`text` names columns, so X must be a data frame.")
    is_named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
    return typed(as_frame(X), text) if is_named else X


def take_rows(X: Any, rows: Any) -> Any:
    """Take rows of a data frame, array or sparse matrix."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def typed(frame: pd.DataFrame, text: Sequence[str] | None = None) -> pd.DataFrame:
    """Mark a frame's columns of text, and make every other one numeric or of the category type.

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
    return as_marked_text(frame, texts)


def as_numbers(frame: pd.DataFrame, notations: Mapping[str, Notation]) -> Array:
    """Read columns that held numbers or dates in training into a new array, with NaN for empty cells."""
    numbers = {}
    for name, kind in zip(map(str, frame.columns), frame.dtypes, strict=True):
        notation = notations.get(name, Notation())
        if not pd.api.types.is_numeric_dtype(kind) or (notation.date_order and (frame[name].abs() > LAST_YEAR).any()):
            column = with_stored_numbers(_as_column(frame[name]))
            column = as_in_training(column, Conventions(), *notation, lenient=False)
            numbers[name] = _checked(column)
    numeric = frame.assign(**numbers) if numbers else frame
    is_from_numpy = all(isinstance(kind, np.dtype) for kind in numeric.dtypes)  # so that no pandas.NA is among them
    return np.array(numeric if is_from_numpy else numeric.to_numpy(float, na_value=np.nan), dtype=float, order="C")


def _holds_dates(frame: pd.DataFrame, name: str) -> bool:
    """Tell whether a column holds dates, since `14 Jan 2023` has the words to pass for prose."""
    return name not in marked_text(frame) and mostly_look_like_dates(_as_column(frame[name].dropna().head(200)).cells)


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
    """Give a column's numbers or categories. Refuse many strings of digits, which may be codes or measurements."""
    if column.numbers is not None:
        return _checked(column)
    values = column.text()
    if len(values.categories) > MANY_LEVELS and values.categories.str.isdecimal().all():
        raise InputError(
            f"Column {listing([column.name])} has numbers as text. Make it numeric, or of pandas' category type."
        )
    return values
