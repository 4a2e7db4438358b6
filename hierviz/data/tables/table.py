"""A file as named columns of numbers, dates or text."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Notice
from hierviz.base.text import decode, decode_lines, encoding_notices, settle_encoding, tidy
from hierviz.data.cells import is_binary, read_cells
from hierviz.data.cells.foreign import refuse_foreign
from hierviz.data.cells.packed import unpack
from hierviz.data.cells.parquet import is_parquet, read_parquet
from hierviz.data.cells.records import is_json, read_records
from hierviz.data.tables.columns import Column, named_columns, with_numbers, with_spelled_numbers, with_stored_numbers
from hierviz.data.tables.dates import ORDERS
from hierviz.data.tables.declared import Conventions
from hierviz.data.tables.layout import find_layout
from hierviz.data.tables.summaries import rows_to_keep, total_notices


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None leaves a choice to the reader."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    """The header's line, counted from 1, or 0 where there is none."""
    sheet: str | None = None
    date_order: str | None = None
    """The order of dates such as 01/02/2023: "dmy" or "mdy"."""


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]
    lines: Array
    kind: str
    options: ReadOptions
    """The choices that were made."""
    sheets: tuple[str, ...]
    notices: tuple[Notice, ...]
    given: ReadOptions = ReadOptions()
    """The choices that were not left to the reader."""

    @property
    def conventions(self) -> Conventions:
        usual = "," if self.options.decimal == "," else None  # a point is also what is assumed for lack of evidence
        return Conventions(self.given.decimal, self.given.date_order, usual, self.options.delimiter)

    def column(self, name: str) -> Column:
        """Find a column by its name, or by another spelling of it that fits only one column."""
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
    if options.decimal not in (None, ".", ","):
        raise InputError("The decimal mark must be “.” or “,”.")
    if len(options.delimiter or ",") != 1 or options.delimiter in ('"', "\n", "\r"):
        raise InputError("The delimiter must be a single character, and not a quotation mark or a line break.")
    if options.date_order not in (None, *ORDERS):
        raise InputError("The order of dates must be “dmy” or “mdy”.")
    raw, of_packing = unpack(raw)
    refuse_foreign(raw)
    if is_parquet(raw):
        table = _from_parquet(raw, options)
    elif is_binary(raw):
        table = _from_cells(raw, options)
    else:
        settled = replace(options, encoding=settle_encoding(raw, options.encoding))
        table = (_from_json if _is_json(raw, settled) else _from_cells)(raw, settled)
    pa.default_memory_pool().release_unused()
    return replace(table, notices=(*of_packing, *table.notices), given=options)


def holds_text(raw: bytes) -> bool:
    """Return whether the file, once unpacked, is neither Parquet nor a spreadsheet."""
    try:
        return not is_binary(unpack(raw)[0])
    except InputError:
        return False


def _is_json(raw: bytes, options: ReadOptions) -> bool:
    """Return whether a file is JSON. Comments are passed over, so that its own reader says what is wrong with them."""
    stripped = (line.lstrip() for line in decode_lines(raw, str(options.encoding)))
    lines = (line for line in stripped if line and not line.startswith(("#", "//", "/*")))
    return is_json("".join(line[:1000] for line in islice(lines, 3)))


def _from_cells(raw: bytes, options: ReadOptions) -> Table:
    cells = read_cells(
        raw, encoding=options.encoding, delimiter=options.delimiter, sheet=options.sheet, try_spaces=True
    )
    layout = find_layout(cells, options.header_row)
    body, lines = [column[layout.body] for column in cells.columns], cells.lines[layout.body]
    keep, left_out = rows_to_keep(layout.names, body, lines)
    lines = lines[keep]
    if keep[: len(lines)].all():
        body = [column[: len(lines)] for column in body]  # a slice, which copies nothing
    else:
        body = [column.filter(keep) for column in body]
    limits.check_count(len(lines), limits.TABLE_ROWS, "The table", "rows")

    columns, renamed = named_columns(layout.names, body)
    columns, decimal = with_spelled_numbers(
        columns, options.decimal, options.date_order, is_text_file=cells.kind == "text", delimiter=cells.delimiter
    )
    if not columns:
        raise InputError("The table is empty.")
    notices = (*cells.notices, *layout.notices, *left_out, *renamed, *total_notices(columns, lines))
    used = ReadOptions(cells.encoding, cells.delimiter, decimal, layout.header_line, cells.sheet)
    return Table({column.name: column for column in columns}, lines, cells.kind, used, cells.sheets, notices)


def _from_json(raw: bytes, options: ReadOptions) -> Table:
    """Read JSON records, which like Parquet tell numbers from strings."""
    text, encoding = decode(raw, options.encoding)
    records, of_encoding = read_records(text), encoding_notices(text, encoding)
    del text
    lines = records.cells.lines
    if len(lines) == 0:
        raise InputError("The table is empty: it has no rows.")
    limits.check_count(len(lines), limits.TABLE_ROWS, "The table", "rows")
    named, renamed = named_columns([tidy(name) for name in records.names], records.cells.columns)
    columns = [
        with_stored_numbers(column, options.decimal, options.date_order)
        if key in records.with_strings
        else with_numbers(column, ".")
        for key, column in zip(records.names, named, strict=True)
    ]
    notices = (*of_encoding, *renamed, *total_notices(columns, lines))
    used = ReadOptions(encoding, decimal=options.decimal or ".")
    return Table({column.name: column for column in columns}, lines, "JSON", used, (), notices)


def _from_parquet(raw: bytes, options: ReadOptions) -> Table:
    """Read Parquet. It gives its own names and types, so only its strings leave anything to choose."""
    stored = read_parquet(raw)
    if not stored or len(stored[0][1]) == 0:
        raise InputError("The table is empty: it has no rows.")
    lines = np.arange(len(stored[0][1])) + 2  # as if the names were line 1
    limits.check_count(len(lines), limits.TABLE_ROWS, "The table", "rows")
    columns, renamed = named_columns([tidy(name) for name, _ in stored], [values for _, values in stored])
    columns = [with_stored_numbers(column, options.decimal, options.date_order) for column in columns]
    notices = (*renamed, *total_notices(columns, lines))
    used = ReadOptions(decimal=options.decimal or ".", header_row=1)
    return Table({column.name: column for column in columns}, lines, "Parquet", used, (), notices)
