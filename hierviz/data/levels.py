"""The levels of a column of categories."""

from collections import Counter

import numpy as np
import pandas as pd

from hierviz.arrays import Array
from hierviz.errors import InputError, listing


def count_levels(column: pd.Series, row_weights: Array | None) -> Counter[str]:
    codes, texts = coded(column)
    found: Counter[str] = Counter()
    tallies = np.bincount(codes + 1, row_weights, minlength=len(texts) + 1)[1:]
    for text, n_rows in zip(texts, tallies.tolist(), strict=True):
        found[text] += n_rows
    return +found


def coded(column: pd.Series) -> tuple[Array, pd.Series]:
    """Each cell's position among some texts, or -1 if it is empty. A category is spelt out once, not for each row."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        column = _as_text(column).astype("category")
    return column.cat.codes.to_numpy(), _as_text(pd.Series(column.cat.categories))


def _as_text(column: pd.Series) -> pd.Series:
    """1 and 1.0 are one level, because an empty cell turns a column of whole numbers into floats."""
    if pd.api.types.is_float_dtype(column):
        return column.astype("string").str.removesuffix(".0")
    return column.astype("string")


def refuse_stray_words(column: pd.Series) -> None:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        is_number, filled = pd.to_numeric(column, errors="coerce").notna().to_numpy(), column.notna().to_numpy()
        if is_number.sum() > filled.sum() / 2:
            words = np.flatnonzero(filled & ~is_number)
            found = (
                f"{listing([column.iloc[words[0]]])} in row {words[0] + 1}, among numbers"
                if len(words)
                else "numbers as text"
            )
            raise InputError(
                f"Column {listing([column.name])} has {found}. Make it numeric, or of pandas' category type."
            )
