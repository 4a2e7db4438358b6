"""A file as named columns: where the header is, and which columns hold numbers."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hierviz import limits
from hierviz.arrays import Array
from hierviz.cells import Cells, read_cells
from hierviz.data.numbers import Spelling
from hierviz.errors import InputError, count, listing
from hierviz.text import tidy

_HEADER_SEARCH = 50


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None leaves a choice to the reader."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    """The header's line, counted from 1, or 0 where there is none."""
    sheet: str | None = None


@dataclass(frozen=True)
class Column:
    name: str
    cells: pa.Array
    numbers: Array | None
    """None for a text column."""
    strays: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    """The rows of a numeric column that hold something else."""
    doubt: int | None = None
    """A row like 1,234, where nothing in the file tells decimals from thousands."""
    unnamed: bool = False

    def text(self) -> pd.Categorical:
        """Tidied text, with empty cells missing."""
        encoded = self.cells.dictionary_encode()
        names = np.array([tidy(name) or None for name in encoded.dictionary.to_pylist()], dtype=object)
        codes, distinct = pd.factorize(names, sort=True)
        return pd.Categorical.from_codes(codes[encoded.indices.to_numpy()], pd.Index(distinct))


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]
    lines: Array
    kind: str
    options: ReadOptions
    """The choices that were made."""
    sheets: tuple[str, ...]
    notices: tuple[str, ...]

    def column(self, name: str) -> Column:
        """By its name, or by another spelling of it that fits only one column."""
        if name in self.columns:
            return self.columns[name]
        alike = [column for own, column in self.columns.items() if own.casefold() == tidy(str(name)).casefold()]
        if len(alike) != 1:
            ends = list(self.columns)
            shown = listing(ends, 12) if len(ends) <= 12 else f"{listing(ends[:6], 6)} … {listing(ends[-5:])}"
            raise InputError(f"The table has no column {listing([name])}. Its columns are {shown}.")
        return alike[0]


def parse_table(raw: bytes, options: ReadOptions = ReadOptions()) -> Table:
    limits.check_size(len(raw), limits.TABLE_BYTES, "The table")
    if options.decimal not in (None, ".", ",") or len(options.delimiter or ",") != 1:
        raise InputError("The decimal mark must be “.” or “,”, and the delimiter a single character.")
    cells = read_cells(raw, encoding=options.encoding, delimiter=options.delimiter, sheet=options.sheet)
    if len(cells.lines) == 0:
        raise InputError("The table is empty.")
    header = _find_header(cells) if options.header_row is None else _row_at(cells, options.header_row)
    first = header + 1
    if first >= len(cells.lines):
        raise InputError("The table is empty: it has a header, but no rows.")
    limits.check_count(len(cells.lines) - first, limits.TABLE_ROWS, "The table", "rows")

    names = _header_names(cells, header)
    body = [(name, column[first:]) for name, column in zip(names, cells.columns, strict=True)]
    columns, decimal = _typed_columns(body, cells, options.decimal)
    notices = []
    if header < 0:
        notices.append("The first row holds data, not names, so the columns are numbered.")
    elif header > 0:
        notices.append(f"The header is on line {cells.lines[header]}. The {count(header, 'row')} above it went unread.")
    if len(cells.sheets) > 1:
        notices.append(f"The workbook has {len(cells.sheets)} sheets. {listing([cells.sheet])} was read.")
    notices += _swallowed_rows(cells)
    header_row = int(cells.lines[header]) if header >= 0 else 0
    used = ReadOptions(cells.encoding, cells.delimiter, decimal, header_row, cells.sheet)
    return Table(columns, cells.lines[first:], cells.kind, used, cells.sheets, tuple(notices))


def _swallowed_rows(cells: Cells) -> list[str]:
    """A stray quotation mark, such as a ditto mark, joins all lines up to the next one into a single cell."""
    if cells.delimiter and (np.diff(cells.lines) > 1).any():
        for column in cells.columns:
            joined = pc.and_(pc.match_substring(column, "\n"), pc.match_substring(column, cells.delimiter))
            if (row := pc.index(joined, True).as_py()) >= 0:
                return [
                    f"A quoted cell on line {cells.lines[row]} runs over several lines. If those are rows, remove the "
                    "quotation mark."
                ]
    return []


def _row_at(cells: Cells, line: int) -> int:
    return int(np.searchsorted(cells.lines, line)) if line > 0 else -1


def _find_header(cells: Cells) -> int:
    """The first row that names every column in use, or most of them. -1 if that row looks like data."""
    if cells.kind == "Parquet":
        return 0
    rows = cells.rows(_HEADER_SEARCH)
    filled = np.array([[bool(cell) for cell in row] for row in rows])
    in_use = filled[len(rows) // 2 :].mean(axis=0) > 0.5
    named = filled[:, in_use].sum(axis=1)
    whole = (named + ~filled[:, in_use.argmax()] >= in_use.sum()) & (named >= min(2, in_use.sum()))
    most = (named > in_use.sum() / 2) & (named >= 2)
    candidates = [int(flags.argmax()) for flags in (whole, most) if flags.any()] or [0]
    header = next((row for row in candidates if not _is_data(rows[row], rows[row + 1 :])), None)
    return header if header is not None else min(candidates) - 1


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Numbers can name columns, such as wavelengths or pixels, but then they rise, and no word beside them recurs."""
    spelling = Spelling.of(pa.array(row))
    is_number = spelling.valid["."] | spelling.valid[","]
    if not below or not is_number.any():
        return False
    last = Spelling.of(pa.array(below[-1]))
    if ((last.valid["."] | last.valid[","]) & ~is_number & ~spelling.missing).any():
        return False  # a word above a number
    recurs = any(row[c] == later[c] for c in np.flatnonzero(~is_number & ~spelling.missing) for later in below)
    numbers = spelling.values(spelling.evident_mark or ".")[is_number]
    return bool(recurs or not (np.diff(numbers) > 0).all() or (is_number.all() and (numbers % 1).any()))


def _header_names(cells: Cells, header: int) -> list[str]:
    """One name for each of `cells.columns`, after checking that every row lines up with them."""
    first = header + 1
    names = [tidy(column[header].as_py()) if header >= 0 else "" for column in cells.columns]
    widths, width = cells.widths[first:], int(cells.widths[max(header, 0)])
    overflow = np.zeros(len(widths), dtype=bool)
    for column in cells.columns[width:]:
        overflow |= pc.not_equal(column[first:], "").to_numpy(zero_copy_only=False)
    is_one_short = overflow.any() and (widths == width + 1).all() and cells.delimiter != ","
    if is_one_short and len(cells.columns[0][first:].unique()) == len(widths):
        return ["", *names[:-1]]  # R's write.table leaves out the cell above its row names
    needed = max((position + 1 for position, name in enumerate(names) if name), default=width)
    if (uneven := overflow | (widths < needed)).any():
        row = int(uneven.argmax())
        hint = " A comma inside a cell, such as a decimal comma, needs quotes." if overflow[row] else ""
        raise InputError(
            f"Line {cells.lines[first + row]} has {count(int(widths[row]), 'cell')}, "
            f"but line {cells.lines[max(header, 0)]} has {width}.{hint if cells.delimiter == ',' else ''}"
        )
    if repeated := [name for name, n in Counter(names).items() if name and n > 1]:
        raise InputError(f"Line {cells.lines[header]} names two columns {listing(repeated)}. Rename one.")
    return names


def _typed_columns(
    body: list[tuple[str, pa.Array]], cells: Cells, decimal: str | None
) -> tuple[dict[str, Column], str]:
    """A column's own cells settle its decimal mark where they can. Otherwise the other columns do."""
    spellings = [Spelling.of(column) for _, column in body]
    evidence = {spelling.evident_mark for spelling in spellings if spelling.is_numeric} - {None}
    usual = decimal or ("," if evidence == {","} and cells.kind == "text" else ".")
    # A mark before three digits could also group thousands. Say which marks the file leaves in doubt.
    doubtful = "" if decimal or evidence == {usual} else ",." if "," in evidence or cells.delimiter == ";" else ","

    columns, taken = {}, {name for name, _ in body}
    for position, ((name, text), spelling) in enumerate(zip(body, spellings, strict=True)):
        if not name and spelling.missing.all():
            continue
        own_name = name or f"column {position + 1}"
        while not name and own_name in taken:
            own_name += "′"
        column = Column(own_name, text, None, unnamed=not name)
        if spelling.is_numeric:
            mark = decimal or spelling.evident_mark or usual
            doubts = [spelling.first_with(sign) for sign in doubtful if not spelling.evident_mark]
            doubt = next((row for row in doubts if row is not None), None)
            strays = np.flatnonzero(~spelling.valid[mark] & ~spelling.missing)
            column = replace(column, numbers=spelling.values(mark), strays=strays, doubt=doubt)
        columns[own_name] = column
    return columns, usual
