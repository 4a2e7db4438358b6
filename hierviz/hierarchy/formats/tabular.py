"""Tell apart the formats that come as rows and columns: paths, levels, pairs and a plain list of classes."""

import re

from hierviz.cells import Cells, split_text
from hierviz.errors import InputError, listing
from hierviz.hierarchy.formats import pairs, paths
from hierviz.hierarchy.formats.builder import Builder, Row
from hierviz.text import tidy

_HEADING = re.compile(
    r"(?i)(?:(?:sub|super|top|main|full|coarse|fine)?[-_ ]?"
    r"(?:level|lvl|tier|rank|depth|class|categor(?:y|ie)|group|type|label|name|path|node|id|code|parent|child|leaf|root"
    r"|kingdom|phylum|order|family|genus|species|domain|division|department|section|topic|item|product|taxonomy"
    r"|hierarchy|source|target|from|to|coarse|fine|continent|country|region|state|city)s?[-_ ]?){1,2}\d*|l\d"
)
_NOT_A_LEVEL = re.compile(r"(?i)n|id|index|count|value|size|weight|total|rows|description|notes?|comments?|remarks?")
_EDGE_ENDS = {"source", "target", "from", "to"}
_FAMILY = re.compile(r"[^:,\t>]+: [^:\t>]+")
_NUMBER = re.compile(r"-?\d*[.,]?\d*")


def read_text(text: str, builder: Builder, form: str | None, header: bool | None) -> str:
    """Read rows from delimited text, and return the format that was used."""
    text = re.sub(r"(?m)^#(?: .*)?$", "", text)
    lines = [(number, [line.strip()]) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if form == "list":
        return read_rows(lines, builder, form, header)
    if form in (None, "families") and lines and all(_FAMILY.fullmatch(line) for _, (line,) in lines):
        families = [(number, re.split(r"\s*[:,]\s*", line)) for number, (line,) in lines]
        pairs.read_families(families, builder)
        return "families"
    cells = split_text(text)
    rows = rows_of(cells)
    arrow = paths.find_separator([line for _, (line,) in lines], paths.ARROWS)
    path_widths = {width for width, (_, row) in zip(cells.widths, rows, strict=True) if arrow and arrow in "".join(row)}
    n_single = int((cells.widths == 1).sum())
    if len(cells.columns) > 1 and (n_single > len(rows) / 2 or len(path_widths) > 1):
        rows = lines  # the commas belong to the names
    elif len(cells.columns) == 1 and form != "paths":
        spaced = [(number, line.split()) for number, (line,) in rows]
        if all(len(words) == 2 for _, words in spaced) and (form or pairs.looks_like(spaced)):
            rows = spaced
    return read_rows(rows, builder, form, header)


def rows_of(cells: Cells) -> list[Row]:
    return list(zip(cells.lines.tolist(), cells.rows(), strict=True))


def read_rows(rows: list[Row], builder: Builder, form: str | None, header: bool | None) -> str:
    if not rows:
        raise InputError("The hierarchy file is empty.")
    has_heading = False
    if header is not False:
        rows, has_heading = _from_heading(rows)
        header = header or has_heading or None
    used = [c for c in range(len(rows[0][1])) if any(cells[c] for _, cells in rows) and not _is_index(rows, c)]
    rows = [(line, [tidy(cells[column]) for column in used]) for line, cells in rows]
    words, body = (rows[0][1], rows[1:]) if header else ([], rows)
    if not body:
        raise InputError("The hierarchy file has a header, but nothing below it.")

    column, separator = _path_column(body, words, insist=form == "paths")
    names_parent = len(used) > 1 and pairs.parent_column(words) is not None
    is_guess = form is None
    if form is None:
        if separator and not names_parent:
            form = "paths"
        elif len(used) == 1:
            form = "list"
        else:
            names_levels = bool(words) and has_heading and not {word.lower() for word in words} & _EDGE_ENDS
            form = "pairs" if names_parent or (not names_levels and pairs.looks_like(body)) else "levels"

    if form in ("paths", "list"):
        numbered = all(re.match(r"\d+ - ", cells[column]) for _, cells in body)
        for line, cells in body:
            if text := cells[column].partition(" - ")[2] if numbered else cells[column]:
                builder.add_path(paths.split(text, separator if form == "paths" else None, line))
        if len(used) > 1:
            builder.notices.append(
                f"Only one column was read, the one that starts with {listing([body[0][1][column]])}."
            )
    elif form == "levels":
        _read_levels(body, words, builder, sure_of_header=header is not None)
        if is_guess and not words:
            _check_levels_make_sense(builder)
    elif len(used) < 2:
        raise InputError("Pairs need two columns, parent and child, but this file has one.")
    elif form == "families":
        pairs.read_families(body, builder)
    else:
        child_first = {"parent-child": False, "child-parent": True}.get(form)
        header = pairs.has_header(rows) if header is None else header
        pairs.read(rows, builder, header=header, child_first=child_first)
    if header:
        builder.notices.append(f"Line {rows[0][0]} was taken as a header.")
    return form


def _from_heading(rows: list[Row]) -> tuple[list[Row], bool]:
    """Find a row of column names near the top, by its words, and drop any title above it."""
    width = len(rows[0][1])
    for position, (_, cells) in enumerate(rows[: 8 if width > 1 else 1]):
        filled = [cell for cell in cells if cell]
        n_headings = sum(bool(_HEADING.fullmatch(cell) or _NOT_A_LEVEL.fullmatch(cell)) for cell in filled)
        below = {cell for _, later in rows[position + 1 :] for cell in later}
        recurs = any(cell in below for cell in filled)
        starts_paths = width == 1 and any(cell.startswith(filled[0]) for cell in below)
        if n_headings > len(filled) / 2 and len(filled) >= min(width, 2) and not recurs and not starts_paths:
            return rows[position:], True
    return rows, False


def _is_index(rows: list[Row], column: int) -> bool:
    numbers = [cells[column] for _, cells in rows[1:]]
    counts = any(numbers == [str(start + i) for i in range(len(numbers))] for start in (0, 1))
    return column == 0 and not rows[0][1][0] and counts


def _path_column(body: list[Row], words: list[str], *, insist: bool) -> tuple[int, str | None]:
    """Slashes and dots also occur in names, so they count only where no other column could be a level."""
    columns = [list(column) for column in zip(*(cells for _, cells in body[:5000]), strict=True)]
    worded = [c for c, texts in enumerate(columns) if not all(map(_NUMBER.fullmatch, texts[1:] or texts))]
    for column, texts in enumerate(columns):
        sure = insist or worded in ([column], []) or "path" in "".join(words[column : column + 1]).lower()
        if separator := paths.find_separator(texts, paths.SEPARATORS if sure else paths.ARROWS):
            return column, separator
    return 0, None


def _read_levels(body: list[Row], words: list[str], builder: Builder, *, sure_of_header: bool) -> None:
    levels = [c for c in range(len(body[0][1])) if not (words and _NOT_A_LEVEL.fullmatch(words[c]))]
    if not levels:
        raise InputError(f"None of the columns {listing(words)} holds class names.")
    distinct = [len({cells[column] for _, cells in body}) for column in levels]
    if all(cells[levels[0]] and cells[levels[-1]] for _, cells in body) and distinct[0] > distinct[-1]:
        finest_first = len({cells[levels[0]] for _, cells in body}) == len({tuple(cells) for _, cells in body})
        if finest_first and distinct[0] == max(distinct):
            levels.reverse()
            builder.notices.append("The columns were taken to run from the classes up to the widest groups.")
    found = paths.from_levels([(line, [cells[column] for column in levels]) for line, cells in body])
    for path in found:
        builder.add_path(path)
    if not sure_of_header and len(found) > 2 and not any(path[:1] == found[0][:1] for path in found[1:]):
        builder.notices.append(f"The first row, {listing(found[0])}, was read as a class. If it is a header, say so.")


def _check_levels_make_sense(builder: Builder) -> None:
    """Columns are the reading of last resort. They must branch somewhere, and not cut through brackets."""
    children = [parent for parent in builder.parents if parent >= 0]
    if len(set(children)) == len(children) or any(name.count("(") != name.count(")") for name in builder.labels):
        raise InputError(
            "The format is unclear: as one column a level, these lines make no real groups. Choose the format, "
            "or write the tree as an indented outline, or as lines like “birds: owl, crow”."
        )
