"""A CSV, spreadsheet or Parquet file as a grid of text. Types come later, so `01` and `NA` arrive as written."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import python_calamine

from hierviz import limits
from hierviz.arrays import Array
from hierviz.errors import InputError, listing
from hierviz.text import decode

DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar"}
"""In order of preference where two fit equally well, as with semicolons between decimal commas."""

SPARE = 100
"""Room past the limits for titles, labels and other rows and columns that are not data."""
MOST_CELLS = limits.TABLE_BYTES // 2
"""What the largest allowed CSV could hold."""
_BATCH_CELLS = 500_000


@dataclass(frozen=True)
class Cells:
    """The rows that are not blank. Every cell is stripped of surrounding spaces."""

    columns: list[pa.Array]
    lines: Array
    """Each row's line in the file, counted from 1."""
    widths: Array
    """How many cells each row had before it was padded."""
    kind: str = "text"
    encoding: str | None = None
    delimiter: str | None = None
    sheets: tuple[str, ...] = ()
    sheet: str | None = None

    def rows(self, stop: int | None = None) -> list[list[str]]:
        return [list(row) for row in zip(*(column[:stop].to_pylist() for column in self.columns), strict=True)]


def is_binary(raw: bytes) -> bool:
    """Whether the file is Parquet, or a spreadsheet in a zip or an OLE container."""
    return raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"))


def read_cells(
    raw: bytes, *, encoding: str | None = None, delimiter: str | None = None, sheet: str | None = None
) -> Cells:
    if not is_binary(raw):
        text, encoding = decode(raw, encoding)
        return replace(split_text(text, delimiter), encoding=encoding)
    try:
        return _read_parquet(raw) if raw.startswith(b"PAR1") else _read_workbook(raw, sheet)
    except (pa.ArrowException, OSError, zipfile.BadZipFile, python_calamine.CalamineError) as error:
        raise InputError(f"The file is damaged, or is not a spreadsheet or Parquet table ({error}).") from error


def sheet_names(raw: bytes) -> tuple[str, ...]:
    """Of a workbook, even one whose chosen sheet cannot be read. Empty for any other file."""
    if not is_binary(raw) or raw.startswith(b"PAR1"):
        return ()
    try:
        _check_workbook(raw)
        return tuple(python_calamine.load_workbook(io.BytesIO(raw)).sheet_names)
    except (InputError, OSError, zipfile.BadZipFile, python_calamine.CalamineError):
        return ()


def split_text(text: str, delimiter: str | None = None) -> Cells:
    if declared := re.match(r'\s*"?sep=(.)"?\n', text):  # Excel's way to name the delimiter
        text, delimiter = "\n" + text[declared.end() :], delimiter or declared[1]
    delimiter = delimiter or _likeliest_delimiter(text)
    return replace(_collect(_records(text, delimiter)), delimiter=delimiter)


def _likeliest_delimiter(text: str) -> str:
    sample = [line for line in islice(_lines(text), 200) if line.strip()]

    def regularity(delimiter: str) -> int:
        try:
            rows = csv.reader((line[:100_000] for line in sample), delimiter=delimiter, skipinitialspace=True)
            widths = [len(row) for row in rows if len(row) > 1]
        except csv.Error:
            return 0
        return len(widths) + max(Counter(widths).values(), default=0)

    best = max(DELIMITERS, key=regularity)
    return best if regularity(best) else ","


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\n]+\n?|\n", text))


def _records(text: str, delimiter: str) -> Iterator[tuple[int, Sequence[str]]]:
    def checked_lines() -> Iterator[str]:
        for line in _lines(text):
            if len(line) > limits.FEATURES:
                _check_shape(0, line.count(delimiter))
            yield line
        yield "\0"  # swallowed only if a quotation mark is still open

    reader = csv.reader(checked_lines(), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row == ["\0"]:
                return
            if row and row[-1].endswith("\0") and reader.line_num > text.count("\n"):
                break
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        pass
    raise InputError(f"Line {line} opens a quotation mark that is never closed, or has a cell that is far too long.")


def _collect(records: Iterable[tuple[int, Sequence[str]]]) -> Cells:
    """Gather rows into Arrow arrays in batches, because millions of Python strings would exhaust memory."""
    lines: list[int] = []
    widths: list[int] = []
    chunks: list[pa.Array] = []
    batch: list[str] = []
    for line, row in records:
        if "".join(row).strip():
            lines.append(line)
            widths.append(len(row))
            batch.extend(row)
            if len(batch) > _BATCH_CELLS:
                _check_shape(len(lines), len(row))
                chunks.append(pa.array(batch, pa.string()))
                batch = []
    sizes = np.array(widths, dtype=np.int64)
    _check_shape(len(lines), int(sizes.max(initial=0)))
    cells = pc.utf8_trim_whitespace(pa.concat_arrays([*chunks, pa.array([*batch, ""], pa.string())]))
    starts = sizes.cumsum() - sizes
    columns = [cells.take(np.where(i < sizes, starts + i, len(cells) - 1)) for i in range(sizes.max(initial=0))]
    return Cells(columns, np.array(lines, dtype=np.int64), sizes)


def _check_shape(n_rows: int, n_columns: int) -> None:
    limits.check_count(n_rows - SPARE, limits.TABLE_ROWS, "The table", "rows")
    limits.check_count(n_columns - SPARE, limits.FEATURES, "The table", "features")
    limits.check_count(n_rows * n_columns, MOST_CELLS, "The table", "cells")


def _read_workbook(raw: bytes, sheet: str | None) -> Cells:
    _check_workbook(raw)
    book = python_calamine.load_workbook(io.BytesIO(raw))
    sheets = tuple(book.sheet_names)
    if sheet is not None and sheet not in sheets:
        raise InputError(f"The workbook has no sheet {listing([sheet])}. It has {listing(sheets)}.")
    sheet = sheet or max(sheets, key=lambda name: book.get_sheet_by_name(name).height)
    rows = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    cells = _collect((line, [_cell_text(value) for value in row]) for line, row in enumerate(rows, start=1))
    return replace(cells, kind="spreadsheet", sheets=sheets, sheet=sheet)


def _check_workbook(raw: bytes) -> None:
    """Calamine allocates the whole rectangle around a sheet's values, so one far-off cell could exhaust memory."""
    if not raw.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        limits.check_size(sum(item.file_size for item in archive.infolist()), limits.TABLE_BYTES, "Unpacked, the file")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/sheet"):
                last_row, last_column = 0, b""
                for cell in re.finditer(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', archive.read(name)):
                    last_row, last_column = int(cell[2]), max(last_column, cell[1].rjust(3, b"@"))
                _check_shape(last_row, sum((letter - 64) * 26**i for i, letter in enumerate(reversed(last_column))))


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value)


def _read_parquet(raw: bytes) -> Cells:
    file = pq.ParquetFile(io.BytesIO(raw))
    names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]  # pandas' row numbers
    _check_shape(file.metadata.num_rows, len(names))
    stored = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    limits.check_size(stored, limits.TABLE_BYTES, "Unpacked, the file")
    if nested := [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]:
        raise InputError(f"Column {listing(nested)} holds lists or records. Give each value a column of its own.")
    chunks, size = [[pa.array([name])] for name in names], 0
    for batch in file.iter_batches(batch_size=1024, columns=names):
        size += batch.nbytes
        limits.check_size(size, limits.TABLE_BYTES, "Unpacked, the file")
        for parts, column in zip(chunks, batch.columns, strict=True):
            parts.append(pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("")))
    lines = np.arange(file.metadata.num_rows + 1) + 1
    return Cells([pa.concat_arrays(parts) for parts in chunks], lines, np.full(len(lines), len(names)), "Parquet")
