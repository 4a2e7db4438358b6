"""One sheet of a spreadsheet as cells."""

import io
from collections.abc import Iterator
from dataclasses import replace
from xml.parsers.expat import ExpatError

import python_calamine as calamine

from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Notice
from hierviz.data.cells.grid import Cells, Record, collect
from hierviz.data.cells.open_document import Range, merged_ranges
from hierviz.data.cells.packed import UNPACKING_ERRORS, unpack
from hierviz.data.cells.workbook_size import check_workbook

_DAMAGE = (*UNPACKING_ERRORS, ExpatError, calamine.CalamineError)


def is_workbook(raw: bytes) -> bool:
    """Return whether the file is a zip or an OLE container."""
    return raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def sheet_names(raw: bytes) -> tuple[str, ...]:
    """Name a workbook's sheets, even if the chosen one cannot be read. Any other file has none."""
    try:
        raw, _ = unpack(raw)
        if not is_workbook(raw):
            return ()
        check_workbook(raw, names_only=True)
        return tuple(calamine.load_workbook(io.BytesIO(raw)).sheet_names)
    except (InputError, *_DAMAGE):
        return ()


def read_workbook(raw: bytes, sheet: str | None) -> Cells:
    try:
        check_workbook(raw)
        book = calamine.load_workbook(io.BytesIO(raw))
        sheets = tuple(book.sheet_names)
        if sheet is not None and sheet not in sheets:
            raise InputError(f"The workbook has no sheet {listing([sheet])}. It has {listing(sheets)}.")
        sheet = sheet or _longest_visible_sheet(book)
        cells = collect(_records(*_with_merged_ranges(book, sheet, raw)))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The file is damaged, or is not a spreadsheet ({error}).") from error
    notices = []
    if len(sheets) > 1:
        notices.append(Notice(f"The workbook has {len(sheets)} sheets. {listing([sheet])} was read."))
    return replace(cells, kind="spreadsheet", sheets=sheets, sheet=sheet, notices=tuple(notices))


def _longest_visible_sheet(book: calamine.CalamineWorkbook) -> str:
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible]
    if not visible:
        raise InputError(f"Every sheet of the workbook is hidden. Choose one of {listing(book.sheet_names)}.")
    if len(visible) == 1:
        return visible[0]
    return max(visible, key=lambda name: book.get_sheet_by_name(name, load_merged_cells=False).height)


def _with_merged_ranges(
    book: calamine.CalamineWorkbook, name: str, raw: bytes
) -> tuple[calamine.CalamineSheet, list[Range]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), merged_ranges(raw, name)
    return sheet, sheet.merged_cell_ranges


def _records(sheet: calamine.CalamineSheet, merged: list[Range]) -> Iterator[Record]:
    """Yield a sheet's rows. A merged cell holds for every row that it spans.

    It stays in its first column: spread sideways, a title would pass for a header, and a class for its own parent.
    """
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]  # the rows begin at the top, but at the first column in use
    beginning: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in merged:
        beginning.setdefault(top, []).append((left, bottom))
    spanning: list[tuple[int, int, str]] = []
    for number, values in enumerate(sheet.iter_rows()):
        row = margin + [_cell_text(value) for value in values]
        if spanning and any(row):
            spanning = [(column, bottom, text) for column, bottom, text in spanning if bottom >= number]
            for column, _, text in spanning:
                row[column] = text
        spanning += [(column, bottom, row[column]) for column, bottom in beginning.get(number, ()) if column < len(row)]
        yield number + 1, row


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value)
