"""Layouts with a row for each node, groups included, as official classifications are published."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from hierviz.base.errors import InputError
from hierviz.data.trees.formats import paths
from hierviz.data.trees.tabular.layout import Layout
from hierviz.data.trees.tabular.sheet import Sheet


def listings(sheet: Sheet, columns: range) -> Iterator[Layout]:
    """Yield layouts by a column of depths, by codes that begin with one another, or by a staircase of levels."""
    coded = [column for column in columns if sheet.code_tree(column)]
    depths = [column for column in columns if _holds_depths(sheet, column, coded)]
    for depth in depths[:1]:
        named = [column for column in columns if column != depth and not _counts_rows(sheet, column)]
        named.sort(key=lambda c: (c not in coded, sheet.meanings[c] not in ("id", "name")))
        yield from (Layout(listed=column, depth=depth) for column in named[:1])
    yield from (Layout(listed=column) for column in coded[:1])
    yield from _staircase(sheet, _as_first_filled(sheet, columns)) or _staircase(sheet, columns)


def is_sure(sheet: Sheet, layout: Layout) -> bool:
    """Judge a listing. Whole numbers may begin with one another by chance, unless their heading calls them codes.

    They may well be counts or IDs if any recurs, or if a column of words groups the rows.
    """
    if layout.listed is None or layout.depth is not None or "code" in sheet.headings[layout.listed].lower():
        return True
    tree, cells = sheet.code_tree(layout.listed), [cell for cell in sheet.columns[layout.listed] if cell]
    words = [column for column, own in enumerate(sheet.columns) if all(own) and not sheet.is_numeric[column]]
    has_groups = len(words) > 1 and any(len(sheet.values[column]) <= len(sheet.rows) / 2 for column in words)
    may_be_numbers = all(map(str.isdecimal, cells)) and (has_groups or len(set(cells)) < len(cells))
    return tree is not None and tree.is_sure and not may_be_numbers


def _holds_depths(sheet: Sheet, column: int, coded: list[int]) -> bool:
    """Detect small numbers that start at the top, and move by steps. Codes or a heading must bear it out."""
    cells = [cell.removesuffix(".0") for cell in sheet.columns[column] if cell]
    if not cells or not all(cell.isdecimal() and len(cell) < 3 for cell in cells):
        return False
    depths = list(map(int, cells))
    is_in_preorder = depths[0] == min(depths) < max(depths) and all(b <= a + 1 for a, b in pairwise(depths))
    is_sorted_by_depth = depths == sorted(depths) and any(depths.count(own) > 1 for own in set(depths) - {depths[-1]})
    is_called_so = any(word in sheet.headings[column].lower() for word in ("level", "depth", "lvl", "indent"))
    follows_codes = any(_grows_with(depths, [cell for cell in sheet.columns[c] if cell]) for c in coded if c != column)
    return is_in_preorder and not is_sorted_by_depth and (is_called_so or follows_codes)


def _grows_with(depths: list[int], codes: list[str]) -> bool:
    pairs = set(zip(depths, map(len, codes), strict=False))
    return len(pairs) == len(set(depths)) == len({length for _, length in pairs})


def _counts_rows(sheet: Sheet, column: int) -> bool:
    cells = [cell for cell in sheet.columns[column] if cell]
    if not all(cell.isdecimal() and len(cell) < 12 for cell in cells):
        return False
    return all(int(b) == int(a) + 1 for a, b in pairwise(cells))


def _as_first_filled(sheet: Sheet, columns: range) -> list[int]:
    """Order the steps of a staircase, wherever the file has them. Titles and remarks come before the top one."""

    def place(column: int) -> tuple[int, bool, bool, int]:
        cells, n_values = sheet.columns[column], len(sheet.values[column])
        return next(row for row, cell in enumerate(cells) if cell), "" in cells, n_values > 1, -n_values

    return sorted(columns, key=place)


def _staircase(sheet: Sheet, columns: Sequence[int]) -> list[Layout]:
    """Find levels in which each group has a row of its own, alone or beside a column with a title on every row.

    The steps go down in the order of `columns`.
    """
    first = sheet.rows[0][1]
    top = next((place for place, (a, b) in enumerate(pairwise(columns)) if first[a] and not first[b]), None)
    if top is None:
        return []
    levels = [columns[top], *takewhile(lambda column: not first[column], columns[top + 1 :])]
    full = [c for c in columns if c not in levels and not sheet.is_numeric[c] and all(sheet.columns[c])]
    if not (full or len(levels) == len(columns)) or not _gives_each_group_a_row(sheet, levels):
        return []
    full.sort(key=lambda column: (sheet.meanings[column] != "name", -len(sheet.values[column])))
    titles = [c for c in full[:1] if not paths.are_codes(sheet.values[c]) and paths.are_codes(sheet.values[levels[-1]])]
    return [Layout(tuple(levels), extras=tuple((column, "name") for column in titles))]


def _gives_each_group_a_row(sheet: Sheet, levels: list[int]) -> bool:
    try:
        found = list(filter(None, paths.from_levels([(n, [row[c] for c in levels]) for n, row in sheet.rows])))
    except InputError:
        return False
    listed = {(), *found}
    return len(listed) > 0.9 * len(found) and all(steps[:-1] in listed for steps in found)
