"""A file as named columns of numbers or text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hierviz import limits
from hierviz.arrays import Array
from hierviz.cells import read_cells
from hierviz.cells.parquet import is_parquet, read_parquet
from hierviz.data.columns import Column, named_columns, with_spelled_numbers, with_stored_numbers
from hierviz.data.layout import find_layout
from hierviz.data.summaries import rows_to_keep, total_notices
from hierviz.errors import InputError, listing
from hierviz.notices import Notice
from hierviz.text import tidy

__all__ = ["Column", "ReadOptions", "Table", "parse_table"]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None leaves a choice to the reader."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    """The header's line, counted from 1, or 0 where there is none."""
    sheet: str | None = None


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]
    lines: Array
    kind: str
    options: ReadOptions
    """The choices that were made."""
    sheets: tuple[str, ...]
    notices: tuple[Notice, ...]
    """Each is a `Notice`."""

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
    if options.decimal not in (None, ".", ","):
        raise InputError("The decimal mark must be “.” or “,”.")
    if len(options.delimiter or ",") != 1 or options.delimiter in ('"', "\n", "\r"):
        raise InputError("The delimiter must be a single character, and not a quotation mark or a line break.")
    table = _from_parquet(raw) if is_parquet(raw) else _from_cells(raw, options)
    pa.default_memory_pool().release_unused()
    return table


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
        columns, options.decimal, is_text_file=cells.kind == "text", delimiter=cells.delimiter
    )
    if not columns:
        raise InputError("The table is empty.")
    notices = (*cells.notices, *layout.notices, *left_out, *renamed, *total_notices(columns, lines))
    used = ReadOptions(cells.encoding, cells.delimiter, decimal, layout.header_line, cells.sheet)
    return Table({column.name: column for column in columns}, lines, cells.kind, used, cells.sheets, notices)


def _from_parquet(raw: bytes) -> Table:
    """The file gives its own names and types, so there is nothing to find or to choose."""
    stored = read_parquet(raw)
    if not stored or len(stored[0][1]) == 0:
        raise InputError("The table is empty: it has no rows.")
    lines = np.arange(len(stored[0][1])) + 2  # as if the names were line 1
    limits.check_count(len(lines), limits.TABLE_ROWS, "The table", "rows")
    columns, renamed = named_columns([tidy(name) for name, _ in stored], [values for _, values in stored])
    columns = [with_stored_numbers(column) for column in columns]
    notices = (*renamed, *total_notices(columns, lines))
    used = ReadOptions(decimal=".", header_row=1)
    return Table({column.name: column for column in columns}, lines, "Parquet", used, (), notices)
