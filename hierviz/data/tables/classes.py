"""Each row's class, and the tree that a table implies: from a label column, level columns, paths or codes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Notice
from hierviz.data.tables.table import Table
from hierviz.data.trees.doubts import doubts_about_tree
from hierviz.data.trees.formats import paths
from hierviz.data.trees.formats.builder import Builder
from hierviz.data.trees.tree import Hierarchy

Steps = tuple[str, ...]


def read_classes(
    table: Table, label: str | None, levels: Sequence[str], path: str | None, cut: paths.Cut | None, keep_na: bool
) -> tuple[Array, Hierarchy, list[Notice]]:
    """Return each row's node name or None, the tree, and what there is to say about it."""
    if (label is not None) + bool(levels) + (path is not None) != 1:
        raise InputError("Name the label column, or the level columns, or a column of paths.")
    if cut is not None and path is None:
        raise InputError("Only a column of paths or codes can be cut. Name it as that.")
    notices: list[Notice] = []
    if levels:
        source, (codes, written) = levels[-1], _from_levels(table, levels, notices)
    else:
        source = str(label or path)
        codes, written = _from_one_column(table, source, cut, notices, is_path=path is not None)
    known = written if label is not None else [paths.known_ranks(steps, keep_na=keep_na) for steps in written]
    if not keep_na:
        notices += paths.empty_rank_notices(written)

    distinct = [steps for steps in dict.fromkeys(known) if steps]
    if len(distinct) < 2:
        found = f"a single class, {listing(distinct[0][-1:])}" if distinct else "no labels"
        raise InputError(f"Column {listing([source])} holds {found}. A classifier needs at least two.")
    builder = Builder()
    for steps in sorted(distinct, key=natural_order):
        builder.add_path(steps)
    tree = builder.finish()
    skip = int(builder.parents.count(-1) == 1)  # a lone top-level name became the root
    nodes = {tuple(tree.labels[step] for step in tree.path(node)): node for node in range(len(tree))}
    names = np.array([*(tree.names[nodes[steps[skip:]]] if steps else None for steps in known), None], dtype=object)
    if label is None:
        doubts = doubts_about_tree(tree, from_codes=paths.are_codes(tree.leaves))
        notices += [Notice(doubt.words, "warning") for doubt in doubts]
    return names[codes], tree, notices


def _from_levels(table: Table, levels: Sequence[str], notices: list[Notice]) -> tuple[Array, list[Steps]]:
    """Return each row's position among the distinct paths, and those paths."""
    columns = [table.column(name).text().add_categories([""]).fillna("").tolist() for name in levels]
    rows = list(zip(*columns, strict=True))
    filled = _fill_gaps(rows, table.lines, notices)
    numbered = [(line, [*filled.get(row, row)]) for line, row in zip(table.lines.tolist(), rows, strict=True)]
    codes, distinct = pd.factorize(pd.Series(paths.from_levels(numbered), dtype=object))
    return codes, list(distinct)


def _fill_gaps(rows: list[Steps], lines: Array, notices: list[Notice]) -> dict[Steps, Steps]:
    """Fill a blank between two levels of a row from the other rows of its class, if they are in one place."""
    by_ends: dict[tuple[str, int, str], list[Steps]] = {}
    for row in dict.fromkeys(rows):
        if row[0]:
            last = max(level for level, cell in enumerate(row) if cell)
            by_ends.setdefault((row[0], last, row[last]), []).append(row)
    filled, torn = {}, {}
    for (_, last, name), alike in by_ends.items():
        for row in (row for row in alike if "" in row[:last]):
            fuller = [other for other in alike if _extends(other, row)]
            places = [place for place in fuller if not any(_extends(other, place) for other in fuller)]
            if len(places) == 1:
                filled[row] = places[0]
            elif places:
                torn[row] = name
    if filled:
        paths_taken = listing((" > ".join(filter(None, row)) for row in filled.values()), 3)
        first = lines[rows.index(next(iter(filled)))]
        words = f"A blank level, as in row {first}, was filled in from the other rows of its class: {paths_taken}."
        notices.append(Notice(words, "warning"))
    if torn:
        words = (
            f"Row {lines[rows.index(next(iter(torn)))]} leaves a level blank, and other rows have "
            f"{listing(torn.values())} in several places. So it is a class of its own. If it is not, fill it in."
        )
        notices.append(Notice(words, "warning"))
    return filled


def _extends(fuller: Steps, row: Steps) -> bool:
    return fuller != row and all(cell in ("", other) for cell, other in zip(row, fuller, strict=True))


def _lost_zero_notices(codes: Sequence[str]) -> list[Notice]:
    """Warn of codes such as 110 for 0110, which are a digit short and are not the group of any longer one."""
    if not all(code.isdecimal() and code[0] != "0" for code in codes):
        return []
    longest = max(map(len, codes), default=0)
    groups = {code[:-1] for code in codes if len(code) == longest}
    if not (short := [code for code in codes if len(code) == longest - 1 and code not in groups]):
        return []
    words = (
        f"{listing(short)} may have lost a leading zero, as other codes have {longest} digits. If so, "
        f"{listing(short[:1])} is in the wrong group: write it as {listing(['0' + short[0]])}, in a column of text."
    )
    return [Notice(words, "warning", short)]


def _from_one_column(
    table: Table, name: str, cut: paths.Cut | None, notices: list[Notice], *, is_path: bool
) -> tuple[Array, list[Steps]]:
    """Return each row's position among the distinct paths, or -1 for an empty cell, and those paths."""
    column = table.column(name).text()
    texts = list(column.categories)
    limits.check_count(len(texts), limits.HIERARCHY_NODES, f"Column {listing([name])}", "classes")
    cutter = (
        paths.Cutter(cut=paths.parse_cut(cut)) if cut is not None else paths.find_cutter(texts) if is_path else None
    )
    if is_path and cutter is None:
        words = (
            f"No separator such as “>”, “/” or “.” was found in {listing([name])}, so its tree is flat. If it holds "
            "codes, say where to cut them."
        )
        notices.append(Notice(words, "warning", [name]))
    if cutter is not None and isinstance(cutter.cut, tuple):
        notices += _lost_zero_notices(texts)
    present, first_rows = np.unique(column.codes, return_index=True)
    lines = table.lines[first_rows[present >= 0]]
    steps = (cutter or paths.Cutter()).steps
    return column.codes, [tuple(steps(text, line)) for text, line in zip(texts, lines, strict=True)]


def natural_order(steps: Steps) -> list[tuple[bool, str]]:
    """Return a sorting key that puts numbers first, by their size."""
    return [(False, step.zfill(20)) if step.isdecimal() else (True, step) for step in steps]
