"""The ways to see a file as named columns of text. Spreadsheets, delimited text and JSON records all come to this."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice

import networkx as nx

from hierviz.base import limits
from hierviz.base.errors import InputError
from hierviz.base.text import tidy
from hierviz.data.cells import Cells, split_text
from hierviz.data.trees.formats import codes, paths
from hierviz.data.trees.formats.builder import NUMBER, Grid, Row
from hierviz.data.trees.headings import is_heading, meaning_of

ID = re.compile(r"[^\s\d]{0,12}\d\S*|\S+://\S+")
_FAMILY = re.compile(r"[^:,\t>]+(?:: | ?-> | ?→ )[^:\t>]+")
_TAGGED = re.compile(r"(\S+)\s+[:-]\s+(.+)")
_CODE_AND_TITLE = re.compile(r"(\S+?)[.:]?\s+(?:[-–—:]\s+)?(.+)")
_NO_ROW = re.compile(r"(?m)^(?:#(?: .*|q2:.*)?|[ |+:]*+-{3}[-|+: ]*+|\(\d+ rows?\))$")
"""A comment, or the ruling and the count of a printed table."""
_HEADER_SEARCH = 8
_JUDGED_ROWS = 2 * limits.HIERARCHY_NODES


@dataclass(frozen=True)
class Sheet:
    headings: tuple[str, ...]
    """The columns' headings, which are empty where there is no header."""
    rows: list[Row]
    header_line: int | None
    """The header's line, or None unless it is worth saying that this line was taken as the header."""
    is_in_use: tuple[bool, ...]
    """For each column of the file, whether it is one of the sheet's."""
    _code_trees: dict[int, codes.CodeTree | None] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, grid: Grid, header: bool | None) -> "Sheet":
        """Find the header, unless the user's `header` settles it. Drop empty columns, and titles above the header."""
        if not grid.rows:
            raise InputError("The hierarchy file is empty.")
        width = max(len(cells) for _, cells in grid.rows)
        tidied, thinned = cache(tidy), list(islice(_thinned(grid.rows), limits.HIERARCHY_ROWS + 1))
        limits.check_count(len(thinned), limits.HIERARCHY_ROWS, "The hierarchy file", "rows that differ")
        rows = [(line, [*map(tidied, cells), *[""] * (width - len(cells))]) for line, cells in thinned]
        header = header if grid.has_header is None else grid.has_header
        start = None if header is False else 0 if grid.has_header else _find_header(rows)
        start = 0 if header and start is None else start
        body = rows if start is None else rows[start + 1 :]
        if not body:
            raise InputError("The hierarchy file has a header, but nothing below it.")
        used = [column for column in range(width) if any(cells[column].strip("|") for _, cells in body)]
        headings = tuple("" if start is None else rows[start][1][column] for column in used)
        columns = [_as_whole_codes([cells[column] for _, cells in body]) for column in used]
        body = [(line, [column[row] for column in columns]) for row, (line, _) in enumerate(body)]
        is_plain = grid.has_header or (len(headings) > 1 and all(map(is_heading, headings)))
        header_line = None if start is None or is_plain else rows[start][0]
        return cls(headings, body, header_line, tuple(column in used for column in range(width)))

    @cached_property
    def columns(self) -> list[tuple[str, ...]]:
        return list(zip(*(cells for _, cells in self.rows), strict=True))

    @cached_property
    def values(self) -> list[set[str]]:
        return [set(column) - {""} for column in self.columns]

    @cached_property
    def meanings(self) -> list[str | None]:
        return [meaning_of(heading) for heading in self.headings]

    @cached_property
    def is_numeric(self) -> list[bool]:
        return [all(NUMBER.fullmatch(value) or value in paths.NO_RANK for value in own) for own in self.values]

    def title(self, column: int) -> str:
        return self.headings[column] or f"column {column + 1}"

    def count(self, columns: Sequence[int]) -> int:
        """Count the rows that these columns tell apart."""
        return len(set(zip(*(self.columns[column] for column in columns), strict=True)))

    def are_twins(self, first: int, second: int) -> bool:
        """Return whether each column determines the other, as a code and its name do."""
        return self.count([first]) == self.count([second]) == self.count([first, second])

    def code_tree(self, column: int) -> codes.CodeTree | None:
        """Return the tree in a column's codes. A few cells may be no codes, such as a closing note."""
        if column not in self._code_trees:
            cells = [cell for cell in dict.fromkeys(self.columns[column]) if cell]
            listed = [cell for cell in cells if codes.is_code(cell)]
            is_all_codes = len(listed) >= 0.9 * len(cells) and len(listed) <= limits.HIERARCHY_NODES
            self._code_trees[column] = codes.tree_of(listed) if is_all_codes else None
        return self._code_trees[column]


def grid_of(cells: Cells) -> Grid:
    return Grid(list(zip(cells.lines.tolist(), cells.rows(), strict=True)))


def grids_of(text: str) -> Iterator[Grid]:
    """Yield each way in which these lines could be cut into cells, the likeliest first."""
    text = _NO_ROW.sub("", text)
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
    texts = [line for _, line in lines]
    arrow = paths.find_cutter(texts, paths.ARROWS)

    titled = [found for line in texts if (found := _CODE_AND_TITLE.fullmatch(line)) and "\t" not in line]
    if len(titled) == len(lines) <= limits.HIERARCHY_NODES and codes.tree_of([found[1] for found in titled]):
        yield Grid([(n, list(found.groups())) for (n, _), found in zip(lines, titled, strict=True)], False, ("codes",))
    if lines and all(map(_FAMILY.fullmatch, texts)) and (arrow is None or any("," in line for line in texts)):
        yield Grid([(number, re.split(r"\s*(?:[:,→]|->)\s*", line)) for number, line in lines], False, ("families",))
    if arrow and all(tagged := [_TAGGED.fullmatch(line) for line in texts]):
        yield Grid([(number, list(match.groups())) for (number, _), match in zip(lines, tagged, strict=True) if match])
    if arrow and arrow.separator in ("->", "→", ">"):
        pairs = [(number, line.split(arrow.separator)) for number, line in lines]
        if all(len(cells) == 2 for _, cells in pairs):
            yield Grid(pairs, suits=("pairs",) if arrow.separator == ">" else ("pairs", "levels"))

    whole = Grid([(number, [line]) for number, line in lines])
    cells = split_text(text)
    if len(cells.columns) <= 1:
        if lines and all(len(line.split()) == 2 for line in texts):
            spaced = [(number, line.split()) for number, line in lines]
            yield Grid(spaced, suits=("pairs",))
            firsts, seconds = ({cells[side] for _, cells in spaced} for side in (0, 1))
            if 2 * len(firsts & seconds) >= min(len(firsts), len(seconds)):
                yield replace(grid_of(cells), suits=())
                return
        yield grid_of(cells)
        return
    delimited = [grid_of(cells)]
    if cells.delimiter != "\t" and all("\t" in line for line in texts):
        delimited.insert(0, grid_of(split_text(text, "\t")))
    if 2 * int((cells.widths == 1).sum()) > len(lines):  # the few commas belong to the names
        yield from [whole, *delimited]
        return
    yield from delimited
    cutter = paths.find_cutter(texts)
    could_be_paths = cutter and cutter.separator != cells.delimiter and not any("\t" in line for line in texts)
    yield replace(whole, suits=("paths",) if could_be_paths else ())


def _thinned(rows: list[Row]) -> Iterator[Row]:
    """Keep two copies of a row, which show that it repeats. Keep all if a blank cell may refer to the row above."""
    if not all(cells and cells[0] for _, cells in rows):
        yield from rows
        return
    copies: Counter[tuple[str, ...]] = Counter()
    for line, cells in rows:
        copies[key := tuple(cells)] += 1
        if copies[key] <= 2:
            yield line, cells


def _as_whole_codes(cells: list[str]) -> list[str]:
    """Turn 111.0 back into the code 111. pandas writes it so once its column has held an empty cell."""
    if not all(cell.endswith(".0") for cell in cells if cell):
        return cells
    whole = [cell.removesuffix(".0") for cell in cells]
    listed = [code for code in dict.fromkeys(whole) if code]
    tree = codes.tree_of(listed) if len(listed) <= limits.HIERARCHY_NODES else None
    return whole if tree and tree.is_sure else cells


def _find_header(rows: list[Row]) -> int | None:
    """Find a row near the top whose cells recur nowhere, and which sounds like a header or is unlike the rest."""
    width = sum(any(cells[column] for _, cells in rows) for column in range(len(rows[0][1])))
    for position, (_, cells) in enumerate(rows[: _HEADER_SEARCH if width > 1 else 1]):
        filled, below = [cell for cell in cells if cell], [later for _, later in rows[position + 1 : _JUDGED_ROWS]]
        if len(filled) < min(width, 2):
            continue  # a title
        others = {cell for later in below for cell in later}
        is_a_group = any(codes.is_range(cell) or (position and len(cell) == 1) for cell in filled[:1])
        begins_a_path = width == 1 and any(cell.startswith(filled[0]) for cell in others)
        if is_a_group or begins_a_path or not others.isdisjoint(filled):
            continue
        is_words = _share_of_headings(cells) > 0.5 and (not below or _share_of_headings(below[-1]) <= 0.5)
        if is_words or _heads_columns(cells, below) or (position == 0 and _stands_apart(below)):
            return position
    return None


def _share_of_headings(cells: list[str]) -> float:
    filled = [cell for cell in cells if cell]
    return sum(map(is_heading, filled)) / max(len(filled), 1)


def _heads_columns(cells: list[str], below: list[list[str]]) -> bool:
    """Detect a word over numbers or IDs; or, in a row with a heading, a lone word over values that all recur."""
    if len(cells) < 2 or len(below) < 2 or any(NUMBER.fullmatch(cell) for cell in cells):
        return False
    for column, cell in enumerate(cells):
        values = Counter(later[column] for later in below if later[column])
        if cell and values.total() > 1:
            is_coded = all(map(NUMBER.fullmatch, values)) or (all(map(ID.fullmatch, values)) and not ID.fullmatch(cell))
            if is_coded or (min(values.values()) > 1 and _share_of_headings(cells) > _share_of_headings(below[-1])):
                return True
    return False


def _stands_apart(below: list[list[str]]) -> bool:
    """Return whether the rows are pairs that make a single tree, of more than one level, without the first."""
    if not below or len(below[0]) != 2 or {a for a, _ in below}.isdisjoint(b for a, b in below if a != b):
        return False
    graph = nx.Graph(pair for pair in map(tuple, below) if all(pair))
    return len(graph) > 2 and bool(nx.is_connected(graph))
