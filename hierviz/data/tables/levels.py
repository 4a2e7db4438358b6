"""The levels of a column of categories. A value is one level, however a file or a data frame spells it."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.base.text import tidy
from hierviz.data.tables.numbers import SPREADSHEET_ERRORS, TRUTHS

R_MISSING = "NA"
"""What R writes for an empty cell. In a column that has empty cells too, it is a value, such as Namibia."""
_WHOLE = re.compile(r"-?(?:0|[1-9]\d*)[.,]0+|-?[1-9](?:\.\d+)?e\+\d\d")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?")


def spelling(text: str) -> str | None:
    """Return a value's spelling, or None if it is empty. `101.0` is `101`, `TRUE` is `true`, but `01` is a code."""
    text = tidy(text)
    if not text or text.lower() in SPREADSHEET_ERRORS:
        return None
    if text.lower() in TRUTHS:
        return text.lower()
    if _WHOLE.fullmatch(text) and (number := Decimal(text.replace(",", "."))) == int(number):
        return str(int(number))
    return day[1] if (day := _MIDNIGHT.fullmatch(text)) else text


def count_levels(column: pd.Series, row_weights: Array | None) -> Counter[str]:
    codes, texts = _coded(column)
    found: Counter[str | None] = Counter()
    tallies = np.bincount(codes + 1, row_weights, minlength=len(texts) + 1)
    for text, n_rows in zip([None, *texts], tallies.tolist(), strict=True):
        found[text] += n_rows
    empty = (None,) if found[None] else (None, R_MISSING)
    return Counter({str(text): n_rows for text, n_rows in found.items() if n_rows and text not in empty})


def find_levels(column: pd.Series, levels: Sequence[str]) -> Array:
    """Return each cell's position among the levels, or -1. Failing its spelling, its number counts, if unique."""
    codes, texts = _coded(column)
    by_spelling = {spelling(level): position for position, level in enumerate(levels)}
    by_number: dict[float | None, int] = {}
    for position, number in enumerate(map(_number, levels)):
        by_number[number] = -1 if number in by_number or number is None else position
    positions = [-1 if text is None else by_spelling.get(text, by_number.get(_number(text), -1)) for text in texts]
    return np.array([*positions, -1])[codes]


def unseen_values(column: pd.Series, levels: Sequence[str]) -> list[str]:
    distinct = column.dropna().drop_duplicates()
    unseen = distinct[find_levels(distinct, levels) < 0].astype("string")
    return sorted(text for text in unseen if spelling(text) not in (None, R_MISSING))


def _coded(column: pd.Series) -> tuple[Array, list[str | None]]:
    """Return each cell's position among some spellings, or -1 if it is empty. Each value is spelt out only once."""
    codes, distinct = pd.factorize(column)
    return codes, [spelling(str(value)) for value in np.asarray(distinct)]


def _number(text: str) -> float | None:
    if text.lower() in TRUTHS:
        return float(TRUTHS[text.lower()])
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
