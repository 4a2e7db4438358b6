"""Which of a layout's spare columns hold the nodes' titles, IDs, descriptions and branch lengths."""

import re
from dataclasses import replace

from hierviz.data.trees.formats import codes
from hierviz.data.trees.tabular.layout import Layout
from hierviz.data.trees.tabular.sheet import Sheet

_DESCRIPTION = re.compile(r"(?i).*(?:descri|definition|explanat).*")
_LENGTH = re.compile(r"(?i)(?:branch|edge)[ ._]?length")
_LONGEST_TITLE = 150
"""The most characters, on average, in a column of titles."""


def with_extras(sheet: Sheet, layout: Layout) -> Layout:
    if layout.format == "families":
        return layout
    spare = [column for column in layout.unused(sheet) if sheet.meanings[column] != "parent"]
    naming = [c for c in (layout.name, *layout.ids, layout.listed, layout.path) if c is not None][:1] or layout.levels
    extras = dict(layout.extras)
    for column in naming:
        twins = [other for other in spare if other not in extras and sheet.are_twins(other, column)]
        if not _are_codes(sheet, column):
            extras |= {other: "id" for other in twins if _holds_ids(sheet, other, layout)}
        elif len(naming) > 1:
            extras |= {other: "name" for other in twins[:1] if _holds_titles(sheet, other)}
    if "name" not in extras.values() and _are_codes(sheet, naming[-1]):
        titles = [column for column in spare if column not in extras and _holds_titles(sheet, column)]
        titles.sort(key=lambda column: sheet.meanings[column] != "name")
        extras |= dict.fromkeys(titles[:1], "name")
    for role, heading in (("description", _DESCRIPTION), ("length", _LENGTH)):
        found = [column for column in spare if column not in extras and heading.fullmatch(sheet.headings[column])]
        extras |= dict.fromkeys(found[:1], role)
    return replace(layout, extras=tuple(extras.items()))


def _are_codes(sheet: Sheet, column: int) -> bool:
    return 2 * sum(map(codes.is_code, sheet.values[column])) > len(sheet.values[column])


def _holds_ids(sheet: Sheet, column: int, layout: Layout) -> bool:
    """Detect IDs. Bare numbers might be counts, so they need a heading, or the first place before paths."""
    if sheet.meanings[column] == "id":
        return True
    return _are_codes(sheet, column) and (not sheet.is_numeric[column] or (column == 0 and layout.format == "paths"))


def _holds_titles(sheet: Sheet, column: int) -> bool:
    cells = [cell for cell in sheet.columns[column] if cell]
    if sheet.is_numeric[column] or _are_codes(sheet, column) or sum(map(len, cells)) > _LONGEST_TITLE * len(cells):
        return False
    is_called_so = sheet.meanings[column] == "name"
    return is_called_so or (len(cells) > 0.8 * len(sheet.rows) and 3 * len(sheet.values[column]) > len(cells))
