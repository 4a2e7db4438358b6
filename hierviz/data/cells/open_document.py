"""The merged cells of an OpenDocument spreadsheet, which Calamine does not report."""

import io
import zipfile
from xml.parsers import expat

Range = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of its first cell, and of its last, counted from 0."""


def merged_ranges(raw: bytes, sheet: str) -> list[Range]:
    """Return a sheet's merged ranges that span several rows."""
    ranges: list[Range] = []
    is_wanted, row, next_row, column = False, 0, 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_wanted, row, next_row, column
        if tag == "table:table":
            is_wanted, next_row = attributes.get("table:name") == sheet, 0
        elif tag == "table:table-row":
            row, next_row, column = next_row, next_row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if is_wanted and (n_rows := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                last_column = column + int(attributes.get("table:number-columns-spanned", 1)) - 1
                ranges.append(((row, column), (row + n_rows - 1, last_column)))
            column += int(attributes.get("table:number-columns-repeated", 1))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with zipfile.ZipFile(io.BytesIO(raw)) as archive, archive.open("content.xml") as content:
        parser.ParseFile(content)
    return ranges
