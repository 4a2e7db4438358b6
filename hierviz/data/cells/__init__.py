"""A CSV, spreadsheet or Parquet file as a grid of text. Types come later, so `01` and `NA` arrive as written."""

from dataclasses import replace

from hierviz.base.text import decode_lines, encoding_notices, is_unicode, settle_encoding
from hierviz.data.cells.delimited import DELIMITERS, split_lines, split_text
from hierviz.data.cells.grid import Cells
from hierviz.data.cells.parquet import is_parquet, parquet_cells
from hierviz.data.cells.workbook import is_workbook, read_workbook, sheet_names

__all__ = ["DELIMITERS", "Cells", "is_binary", "read_cells", "sheet_names", "split_text"]


def is_binary(raw: bytes) -> bool:
    """Return whether the file is Parquet or a spreadsheet."""
    return is_parquet(raw) or is_workbook(raw)


def read_cells(
    raw: bytes,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    try_spaces: bool = False,
) -> Cells:
    """Read a file's cells. With `try_spaces`, runs of spaces are among the delimiters that may be found."""
    if is_parquet(raw):
        return parquet_cells(raw)
    if is_workbook(raw):
        return read_workbook(raw, sheet)
    encoding = settle_encoding(raw, encoding)
    cells = split_lines(decode_lines(raw, encoding), delimiter, try_spaces=try_spaces)
    notices = [] if is_unicode(encoding) else encoding_notices(raw.decode(encoding), encoding)
    return replace(cells, encoding=encoding, notices=tuple(notices))
