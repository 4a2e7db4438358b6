"""Each row's class, and the tree that a table implies: from a label column, level columns, paths or codes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hierviz import limits
from hierviz.arrays import Array
from hierviz.data.table import Table
from hierviz.errors import InputError, listing
from hierviz.hierarchy.doubts import doubts_about_names, doubts_about_shape
from hierviz.hierarchy.formats import paths
from hierviz.hierarchy.formats.builder import Builder
from hierviz.hierarchy.tree import Hierarchy
from hierviz.notices import Notice

Steps = tuple[str, ...]


def read_classes(
    table: Table, label: str | None, levels: Sequence[str], path: str | None, cut: paths.Cut | None, keep_na: bool
) -> tuple[Array, Hierarchy, list[Notice]]:
    """Each row's node name or None, the tree, and what there is to say about it."""
    if (label is not None) + bool(levels) + (path is not None) != 1:
        raise InputError("Name the label column, or the level columns, or a column of paths.")
    if cut is not None and path is None:
        raise InputError("Only a column of paths or codes can be cut. Name it as that.")
    notices: list[Notice] = []
    if levels:
        source, (codes, written) = levels[-1], _from_levels(table, levels)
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
        doubts = [*doubts_about_shape(tree, from_codes=paths.are_codes(tree.leaves)), *doubts_about_names(tree)]
        notices += [Notice(doubt.words, "warning") for doubt in doubts]
    return names[codes], tree, notices


def _from_levels(table: Table, levels: Sequence[str]) -> tuple[Array, list[Steps]]:
    """Each row's position among the distinct paths, and those paths."""
    columns = [table.column(name).text().add_categories([""]).fillna("").tolist() for name in levels]
    found = paths.from_levels([(line, cells) for line, *cells in zip(table.lines.tolist(), *columns, strict=True)])
    codes, distinct = pd.factorize(pd.Series(found, dtype=object))
    return codes, list(distinct)


def _from_one_column(
    table: Table, name: str, cut: paths.Cut | None, notices: list[Notice], *, is_path: bool
) -> tuple[Array, list[Steps]]:
    """As `_from_levels`, with -1 for an empty cell."""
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
    present, first_rows = np.unique(column.codes, return_index=True)
    lines = table.lines[first_rows[present >= 0]]
    steps = (cutter or paths.Cutter()).steps
    return column.codes, [tuple(steps(text, line)) for text, line in zip(texts, lines, strict=True)]


def natural_order(steps: Steps) -> list[tuple[bool, str]]:
    """Numbers first, by their size."""
    return [(False, step.zfill(20)) if step.isdecimal() else (True, step) for step in steps]
