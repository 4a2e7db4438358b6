"""Where the table lies among a file's rows: its header, and the lines above and below its data."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, count, listing
from hierviz.base.notices import Notice
from hierviz.base.text import tidy
from hierviz.data.cells import Cells
from hierviz.data.cells.delimited import SPACES
from hierviz.data.tables.numbers import Spelling

_NO_HEADER = -1  # as a row's number, the one before the first
_SAMPLE_ROWS = 50
_MOST_SUBHEADERS = 3
_MOST_FOOTER_ROWS = 30
_FRACTION = re.compile(r"^[-+]?\d*[.,]\d+$")
_ORANGE_TYPE = re.compile(r"|[cdst]|continuous|discrete|string|time|text|basket|\S+(?: \S+)+")
_ORANGE_ROLE = re.compile(r"|[cmiw]|(?:class|meta|ignore|weight)(?: .*)?|\S+=.*")
_HINTS = {
    ",": " A comma inside a cell, such as a decimal comma, needs quotes.",
    SPACES: " A name that holds a space needs quotes.",
}


@dataclass(frozen=True)
class TableExtent:
    names: list[str]
    """A name for each column of the cells. It may be empty, or repeated."""
    header_line: int
    """The header's line, or 0 where there is no header."""
    body: slice
    notices: list[Notice]


def find_layout(cells: Cells, header_line: int | None) -> TableExtent:
    """Find the header and the body. Each skipped row gets a notice, and each row of the body fits the names."""
    if len(cells.lines) == 0:
        raise InputError("The table is empty.")
    _refuse_arff(cells)
    header = _find_header(cells) if header_line is None else _row_at(cells, header_line)
    if header + 1 >= len(cells.lines):
        raise InputError("The table is empty: it has a header, but no rows.")
    has_header = header != _NO_HEADER
    names = [tidy(column[header].as_py()) if has_header else "" for column in cells.columns]
    usual = _UsualRow(cells, header + 1)
    first = _first_data_row(cells, usual, header + 1) if has_header else 0
    stop = _footer_row(cells, usual, first)

    notices = []
    if not has_header:
        notices.append(Notice("The first row holds data, not names, so the columns are numbered."))
    elif header > 0:
        unread = count(header, "row")
        notices.append(Notice(f"The header is on line {cells.lines[header]}. The {unread} above it went unread."))
    if first > header + 1:
        filled = [name for name in names if name]
        if header_line is None and len(set(filled)) < len(filled):
            raise InputError(
                f"Lines {cells.lines[header]} and {cells.lines[header + 1]} both look like a header. "
                "Choose the line that names the columns."
            )
        notices.append(_skipped(cells, header + 1, first, "more of the header"))
    if stop < len(cells.lines):
        notices.append(_skipped(cells, stop, len(cells.lines), "a footer"))

    body = slice(first, stop)
    if has_header and _has_row_names(cells, header, body):
        names = ["", *names[:-1]]
        words = "The header is one cell short, so the first column was taken to name the rows."
        notices.append(Notice(words, "warning"))
    else:
        _check_widths(cells, max(header, 0), body, names)
    return TableExtent(names, int(cells.lines[header]) if has_header else 0, body, notices + _swallowed_rows(cells))


def _refuse_arff(cells: Cells) -> None:
    if pc.any(pc.match_substring_regex(cells.columns[0][:1000], r"(?i)^@attribute(\s|$)")).as_py():
        raise InputError("This is an ARFF file, which cannot be read. Save it as CSV.")


def _row_at(cells: Cells, line: int) -> int:
    return int(np.searchsorted(cells.lines, line)) if line > 0 else _NO_HEADER


def _find_header(cells: Cells) -> int:
    """Return the first row that names all or most columns in use. If it looks like data, return the one before."""
    rows = cells.rows(_SAMPLE_ROWS)
    filled = np.array([[bool(cell) for cell in row] for row in rows])
    in_use = filled[len(rows) // 2 :].mean(axis=0) > 0.5
    named = filled[:, in_use].sum(axis=1)
    named_or_index = named + ~filled[:, in_use.argmax()]  # pandas and R leave the cell above the row names empty
    whole = (named_or_index >= in_use.sum()) & (named >= min(1, in_use.sum()))
    most = (named > in_use.sum() / 2) & (named >= 2)
    candidates = [int(flags.argmax()) for flags in (whole, most) if flags.any()] or [0]
    if any(map(_FRACTION.fullmatch, rows[candidates[0]])):
        candidates.sort()  # a shorter row above measurements is more likely their header than a title
    header = next((row for row in candidates if not _is_data(rows[row], rows[row + 1 :])), None)
    return header if header is not None else min(candidates) - 1


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Tell data from a header. Numbers can name columns, but then they rise, and no word beside them recurs."""
    spelling = Spelling.of(pa.array(row))
    is_number = spelling.is_number
    if not below or not is_number.any():
        return False
    last = Spelling.of(pa.array(below[-1]))
    if (last.is_number & ~is_number & ~spelling.missing).any():
        return False  # a word above a number
    recurs = any(row[c] == later[c] for c in np.flatnonzero(~is_number & ~spelling.missing) for later in below)
    numbers = spelling.values(spelling.evident_mark or ".")[is_number]
    return bool(recurs or not (np.diff(numbers) > 0).all() or (is_number.all() and (numbers % 1).any()))


class _UsualRow:
    """What the first rows below the header are like, to tell other lines from data."""

    def __init__(self, cells: Cells, first: int) -> None:
        self._cells, self._first = cells, first
        rows = cells.rows(first + _SAMPLE_ROWS, start=first)
        spelling = Spelling.of(pa.array([cell for row in rows for cell in row]))
        n_numbers = spelling.is_number.reshape(len(rows), -1).sum(axis=0)
        n_filled = (~spelling.missing).reshape(len(rows), -1).sum(axis=0)
        self.is_numeric = (n_numbers > 0) & (2 * n_numbers >= n_filled)
        self.n_filled = float(np.median([sum(map(bool, row)) for row in rows]))
        self.width = int(np.bincount(cells.widths[first : first + _SAMPLE_ROWS]).argmax())

    def resembles(self, row: list[str]) -> bool:
        """Return whether it has a number where numbers belong, or a word that its column holds elsewhere too."""
        spelling = Spelling.of(pa.array(row))
        if (spelling.is_number & self.is_numeric).any():
            return True
        return any(
            pc.sum(pc.equal(self._cells.columns[position][self._first :], row[position])).as_py() > 1
            for position in np.flatnonzero(~self.is_numeric)
            if row[position]
        )

    def has_words_for_numbers(self, row: list[str]) -> bool:
        words = ~Spelling.of(pa.array(row)).missing & self.is_numeric
        return bool(words.any() and 2 * words.sum() >= self.is_numeric.sum())


def _first_data_row(cells: Cells, usual: _UsualRow, first: int) -> int:
    """Return the first row past the units, types or second names that may stand below a header."""
    rows = cells.rows(min(first + _MOST_SUBHEADERS, len(cells.lines) - 1), start=first)
    if len(rows) > 1 and _is_orange_header(rows[0], rows[1]):
        return first + 2
    for row in rows:
        if usual.resembles(row) or not usual.has_words_for_numbers(row):
            break
        first += 1
    return first


def _is_orange_header(types: list[str], roles: list[str]) -> bool:
    """Recognise Orange's header, which gives each column's type on the second line, and its role on the third."""
    is_typed = all(map(_ORANGE_TYPE.fullmatch, types)) and any(cell and " " not in cell for cell in types)
    return is_typed and "" in roles and all(map(_ORANGE_ROLE.fullmatch, roles))


def _footer_row(cells: Cells, usual: _UsualRow, first: int) -> int:
    """Return where the notes below the data begin.

    A note has an odd shape and holds nothing like data. One such as `Rows, 120` counts if a blank line sets it apart.
    Texts that await their labels look much the same, but they lack only one cell, or there are very many of them.
    """
    start = max(first + 1, len(cells.lines) - _MOST_FOOTER_ROWS)
    gaps = np.flatnonzero(np.diff(cells.lines[first:]) > 1) + first + 1
    apart_from = gaps[0] if len(gaps) and gaps[0] >= start else len(cells.lines)  # earlier gaps make it a habit
    stop = len(cells.lines)
    for number, row in reversed(list(enumerate(cells.rows(start=start), start=start))):
        n_filled, has_words_for_numbers = sum(map(bool, row)), usual.has_words_for_numbers(row)
        is_apart, is_sparse = number >= apart_from, 2 * n_filled <= usual.n_filled
        lacks_one_cell = n_filled + 1 >= usual.n_filled and not has_words_for_numbers
        is_odd = (is_sparse and not lacks_one_cell) or cells.widths[number] != usual.width
        is_odd = is_odd or (is_apart and has_words_for_numbers)
        if not ((is_apart and is_sparse) or (is_odd and not usual.resembles(row))):
            break
        stop = number
    return len(cells.lines) if len(cells.lines) - stop == _MOST_FOOTER_ROWS else stop


def _skipped(cells: Cells, start: int, stop: int, role: str) -> Notice:
    shown = listing([" ".join(filter(None, row)) for row in cells.rows(stop, start=start)], 3)
    lines = f"Lines {cells.lines[start]} to {cells.lines[stop - 1]} were"
    if stop == start + 1:
        lines = f"Line {cells.lines[start]} was"
    return Notice(f"{lines} skipped as {role}: {shown}.", "warning")


def _overflow(cells: Cells, header: int, body: slice) -> Array:
    """Return which rows have something beyond the header's last cell."""
    overflow = np.zeros(body.stop - body.start, dtype=bool)
    for column in cells.columns[cells.widths[header] :]:
        overflow |= pc.not_equal(column[body], "").to_numpy(zero_copy_only=False)
    return overflow


def _has_row_names(cells: Cells, header: int, body: slice) -> bool:
    """Detect R's row names, which have no cell above them, all differ, and are not measurements."""
    if cells.delimiter == "," or not (cells.widths[body] == cells.widths[header] + 1).all():
        return False
    names = cells.columns[0][body]
    has_fractions = pc.any(pc.match_substring_regex(names, _FRACTION.pattern)).as_py()
    return bool(_overflow(cells, header, body).any()) and len(names.unique()) == len(names) and not has_fractions


def _check_widths(cells: Cells, header: int, body: slice, names: list[str]) -> None:
    widths, width = cells.widths[body], int(cells.widths[header])
    overflow = _overflow(cells, header, body)
    needed = max((position + 1 for position, name in enumerate(names) if name), default=width)
    if (uneven := overflow | (widths < needed)).any():
        row = int(uneven.argmax())
        hint = _HINTS.get(cells.delimiter or "", "") if overflow[row] or cells.delimiter == SPACES else ""
        raise InputError(
            f"Line {cells.lines[body][row]} has {count(int(widths[row]), 'cell')}, "
            f"but line {cells.lines[header]} has {width}.{hint}"
        )


def _swallowed_rows(cells: Cells) -> list[Notice]:
    """Warn of a stray quotation mark, such as a ditto mark, which joins all lines up to the next one into a cell."""
    if cells.delimiter and (np.diff(cells.lines) > 1).any():
        for column in cells.columns:
            joined = pc.and_(pc.match_substring(column, "\n"), pc.match_substring(column, cells.delimiter))
            if (row := pc.index(joined, True).as_py()) >= 0:
                text = (
                    f"A quoted cell on line {cells.lines[row]} runs over several lines. If those are rows, remove the "
                    "quotation mark."
                )
                return [Notice(text, "warning")]
    return []
