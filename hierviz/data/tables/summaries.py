"""Rows among the data that are not cases: totals and their kin, and copies of the header."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.base.arrays import Array
from hierviz.base.errors import listing
from hierviz.base.notices import Notice
from hierviz.data.tables.columns import Column

_TOTAL = (
    r"(?:grand |sub-? ?|column |overall )?totals?|sum|summe|gesamt\w*|insgesamt|totaal|totale|итого|всего|合計|合计"
)
_SUMMARY = rf"(?i)^(?:{_TOTAL}|mean|average|avg|median|mittelwert|moyenne) ?:?$"
_STATISTIC = r"(?i)^(?:min|max|minimum|maximum|sd|se|std|st\.? ?dev|standard deviation|variance|count|n)\.? ?:?$"
_SUBTOTAL = rf"(?i)^(?:(?:{_TOTAL}) ?:?|\S+(?: \S+)? (?:sub)?total|(?:sub)?total(?: for |: | \().{{1,40}})$"
_MOST_SUMMARY_ROWS = 10
_FEWEST_TERMS = 3


def rows_to_keep(names: Sequence[str], body: Sequence[pa.Array], lines: Array) -> tuple[Array, list[Notice]]:
    """Return all but the summaries at the end, and the headers of further files that were joined to the first."""
    keep, notices = np.ones(len(lines), dtype=bool), []
    copies = _header_copies(names, body)
    if 0 < len(copies) < len(lines):
        keep[copies] = False
        notices.append(Notice(f"The header is repeated, and was skipped, on {_some_lines(lines[copies])}.", "warning"))
    if words := _closing_summaries(body):
        keep[-len(words) :] = False
        where = _some_lines(lines[-len(words) :])
        notices.append(Notice(f"Left out {where} as a summary of the rows above: {listing(words)}.", "warning"))
    return keep, notices


def total_notices(columns: Sequence[Column], lines: Array) -> list[Notice]:
    """Warn of rows that may be totals, but are too doubtful to leave out."""
    advice = "If it is not a case, delete it from the file."
    for column in columns:
        if column.numbers is None or len(column.strays):
            rows = np.flatnonzero(pc.match_substring_regex(column.cells, _SUBTOTAL).to_numpy(zero_copy_only=False))
            if 0 < len(rows) < len(lines) / 2:
                word = listing([column.cells[int(rows[0])].as_py()])
                text = f"A row with {word} looks like a total, on {_some_lines(lines[rows])}. {advice}"
                return [Notice(text, "warning")]
    numbers = [column.numbers for column in columns if column.numbers is not None and not column.date_order]
    ends = [_ends_in_its_sum(values) for values in numbers if np.isfinite(values[-1]) and values[-1] != 0]
    if 2 * sum(ends) > len(ends):
        text = f"Line {lines[-1]} looks like a total: it holds the sums of the rows above. {advice}"
        return [Notice(text, "warning")]
    return []


def _header_copies(names: Sequence[str], body: Sequence[pa.Array]) -> Array:
    named = [(name, column) for name, column in zip(names, body, strict=True) if name]
    rows = np.arange(len(body[0]) if len(named) > 1 else 0)
    for name, column in named:
        if len(rows):
            rows = rows[pc.equal(column.take(rows), name).to_numpy(zero_copy_only=False)]
    return rows


def _closing_summaries(body: Sequence[pa.Array]) -> list[str]:
    """Return the word that marks each of the last rows as a summary. A word that its column holds twice is a value."""
    words: list[str] = []
    ends = [column[2:][-_MOST_SUMMARY_ROWS:].to_pylist() for column in body]
    for row in reversed(list(zip(*ends, strict=True))):
        marks = (
            cell
            for cell, column in zip(row, body, strict=True)
            if (re.match(_SUMMARY, cell) or re.match(_STATISTIC, cell)) and pc.sum(pc.equal(column, cell)).as_py() == 1
        )
        if (word := next(marks, None)) is None:
            break
        words.insert(0, word)
    return words if any(re.match(_SUMMARY, word) for word in words) else []


def _ends_in_its_sum(values: Array) -> bool:
    terms = values[:-1][np.isfinite(values[:-1]) & (values[:-1] != 0)]
    with np.errstate(over="ignore", invalid="ignore"):
        return len(terms) >= _FEWEST_TERMS and bool(np.isclose(terms.sum(), values[-1], rtol=1e-3, atol=0))


def _some_lines(lines: Array) -> str:
    if len(lines) == 1:
        return f"line {lines[0]}"
    shown = ", ".join(map(str, lines[:5]))
    return f"lines {shown}" if len(lines) <= 5 else f"lines {shown} and {len(lines) - 5:,} more"
