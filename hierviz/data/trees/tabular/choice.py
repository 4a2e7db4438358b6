"""Reading a tree from rows: build each layout that the content suggests, judge the results, and take the best."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from hierviz.base.errors import InputError, LimitError, listing
from hierviz.data.trees.doubts import FATAL, GRAVE, NOTABLE, SLIGHT, Doubt, doubts_about_tree
from hierviz.data.trees.edits import members
from hierviz.data.trees.formats import paths
from hierviz.data.trees.formats.builder import NUMBER, Grid
from hierviz.data.trees.formats.codes import counts_from
from hierviz.data.trees.tabular import proposals
from hierviz.data.trees.tabular.extras import with_extras
from hierviz.data.trees.tabular.layout import LOST_ZEROS, Layout
from hierviz.data.trees.tabular.listings import is_sure
from hierviz.data.trees.tabular.roles import Roles, from_roles
from hierviz.data.trees.tabular.sheet import Sheet
from hierviz.data.trees.tree import Hierarchy

Fit = Callable[[Hierarchy], float]
"""The share of a data set's labels that name a class of the tree."""

_CUT_IN_A_LIST = re.compile(r"[,;/|>\\]")
_COUNTED = re.compile(r",\s*[\d.]+$")


@dataclass(frozen=True)
class TreeOptions:
    """What the user has said about a hierarchy file. None leaves a choice to the reader."""

    format: str | None = None
    header: bool | None = None
    roles: Roles | None = None
    cut: paths.Cut | None = None
    keep_na: bool = False
    encoding: str | None = None


class Attempt(NamedTuple):
    sheet: Sheet
    layout: Layout
    tree: Hierarchy
    doubts: list[Doubt]
    notices: list[str]

    @property
    def weight(self) -> float:
        weights = [doubt.weight for doubt in self.doubts]
        return max(weights, default=0.0) + sum(weights) / 100


def choose(grids: Iterable[Grid], options: TreeOptions, fit: Fit | None) -> Attempt:
    """Choose by the labels, then by the doubts. If the likeliest layout is refused, only a sound one overrules that."""
    best, best_rank, refusal = None, (0.0, False, 0.0), None
    for attempt in _attempts(grids, options, with_spares=fit is not None):
        if isinstance(attempt, LimitError) and best is None:
            raise attempt
        if isinstance(attempt, InputError):
            refusal = refusal or (attempt if best is None else None)
            continue
        rank = (1 - fit(attempt.tree) if fit else 0.0, attempt.layout.is_spare, attempt.weight)
        if best is None or rank < best_rank:
            best, best_rank = attempt, rank
        if rank == (0, False, 0):
            break
    if best is None or (refusal and (best.weight >= NOTABLE or best.layout.is_spare)):
        raise refusal or InputError("The roles fit no way of cutting the file into columns. Give one for each.")
    fatal = [doubt.words for doubt in best.doubts if doubt.weight >= FATAL]
    if fatal and options.format is None and options.roles is None and not any(best.sheet.headings):
        raise InputError(
            f"The format is unclear. {fatal[0]} Choose the format, or write the tree as an indented outline, or as "
            "lines like “birds: owl, crow”."
        )
    return best


def _attempts(grids: Iterable[Grid], options: TreeOptions, *, with_spares: bool) -> Iterator[Attempt | InputError]:
    for grid in grids:
        try:
            sheet = Sheet.of(grid, True if isinstance(options.roles, Mapping) else options.header)
            layouts = [layout for layout in _layouts(grid, sheet, options) if with_spares or not layout.is_spare]
        except InputError as error:
            if grid.suits is None:
                yield error
            continue
        for layout in layouts:
            try:
                builder = layout.build(sheet, keep_na=options.keep_na)
                tree = builder.finish()
            except InputError as error:
                yield error
                continue
            doubts = doubts_about_tree(tree, from_codes=layout.format == "codes" or bool(tree.titles))
            doubts += _doubts_about_layout(sheet, layout, tree, options)
            if _is_classification(layout, tree) and (unused := layout.unused(sheet)):
                builder.notices.append(f"Not used: {listing(map(sheet.title, unused))}.")
            yield Attempt(sheet, layout, tree, doubts, builder.notices)


def _is_classification(layout: Layout, tree: Hierarchy) -> bool:
    """Detect codes with their titles. Those come with notes, so further columns raise no doubt."""
    return layout.listed is not None and bool(tree.titles)


def _layouts(grid: Grid, sheet: Sheet, options: TreeOptions) -> Iterable[Layout]:
    if options.roles is not None:
        return from_roles(sheet, options.roles, options.cut)
    form = options.format
    if grid.suits is None or (len(sheet.headings) == 1 and (form or options.cut)):
        return [with_extras(sheet, layout) for layout in proposals.layouts(sheet, form, options.cut)]
    if grid.suits == ("families",):
        form = form or "families"
    return [with_extras(sheet, own) for own in proposals.layouts(sheet, form, options.cut) if own.format in grid.suits]


def _doubts_about_layout(sheet: Sheet, layout: Layout, tree: Hierarchy, options: TreeOptions) -> Iterator[Doubt]:
    if options.roles is not None:
        return
    columns, has_header = range(len(sheet.headings)), any(sheet.headings)
    if (unused := layout.unused(sheet)) and not _is_classification(layout, tree):
        weight = SLIGHT + NOTABLE * sum(proposals.holds_names(sheet, column) for column in unused)
        used = [column for column in columns if column not in unused]
        if sheet.count(used) < sheet.count([c for c in columns if c in used or proposals.holds_names(sheet, c)]):
            weight += GRAVE  # names that tell rows apart are being dropped
        if layout.format == "codes" and tree.height > 1:
            weight = SLIGHT
        yield Doubt(min(weight, 0.95), f"Not used: {listing(map(sheet.title, unused))}.")
    coded = [c for c in columns if layout.role_of(c) in ("id", "unused") and proposals.holds_codes(sheet, c)]
    if tree.height == 1 and coded:
        yield Doubt(SLIGHT, f"If {listing([sheet.title(coded[0])])} holds codes, say where to cut them for groups.")
    if not is_sure(sheet, layout) and options.format is None:
        yield Doubt(NOTABLE, "The numbers were read as codes, so that 12 lies under 1. If they are IDs, it is a list.")
    if tree.titles and (
        twice := [code for code, n in Counter(tree.labels).items() if n > 1 and NUMBER.fullmatch(code)]
    ):
        yield Doubt(0.0, f"The code {listing(twice)} comes twice. {LOST_ZEROS}")
    if layout.format == "codes" and tree.height == 1:
        yield Doubt(GRAVE, "Cutting the codes there makes no groups.")
    if layout.format == "paths" and len(columns) == 1 and all(map(_COUNTED.search, tree.leaves)):
        yield Doubt(GRAVE, f"Names such as {listing(tree.leaves, 2)} end in what may be a count.")

    if options.header is None and not has_header and layout.parent is None and _first_row_is_alone(sheet, tree):
        first = listing(filter(None, sheet.rows[0][1]))
        yield Doubt(0.0, f"The first row, {first}, was read as a class. If it is a header, say so.")

    if layout.format == "list" and options.format is None:
        if 2 * len(cut := [name for name in tree.leaves if _CUT_IN_A_LIST.search(name)]) > len(tree.leaves):
            yield Doubt(0.95, f"Names such as {listing(cut, 2)} were not cut into groups and classes.")
        elif paths.are_codes(tree.leaves) and min(map(len, tree.leaves)) > 3:
            yield Doubt(SLIGHT, "The names look like codes. For groups, give the lengths at which to cut them.")
    elif layout.format == "levels":
        yield from _doubts_about_levels(sheet, layout, tree)
    elif layout.format == "pairs" and "parent" not in sheet.meanings and options.format is None:
        joins = [tree.names[node] for node in tree.inner_nodes if tree.depths[node] > 1]
        if tree.labels[0] not in sheet.values[layout.parent or 0] and 0 < len(joins) < len(tree.children[0]):
            yield Doubt(GRAVE, f"The rows were read as pairs, though only {listing(joins)} is a parent and a child.")
        elif not has_header and len(columns) == 2 and _are_numbered_apart(sheet):
            words = "The rows were read as parents and children. If they are groups and classes that are numbered"
            yield Doubt(0.0, f"{words} separately, choose the format with one column a level.")
        elif len(columns) > 2 and not has_header:
            yield Doubt(0.0, f"The parents were taken from {sheet.title(layout.parent or 0)}.")


def _are_numbered_apart(sheet: Sheet) -> bool:
    """Return whether both columns count up from the same number."""
    return any(all(counts_from(own, (start,)) for own in sheet.values) for start in (0, 1))


def _doubts_about_levels(sheet: Sheet, layout: Layout, tree: Hierarchy) -> Iterator[Doubt]:
    numeric = [column for column in layout.levels if sheet.is_numeric[column]]
    if 0 < len(numeric) < len(layout.levels) and not tree.titles:
        yield Doubt(2 * SLIGHT, f"The numbers in {listing(map(sheet.title, numeric))} were read as names, not counts.")
    if list(layout.levels) != sorted(layout.levels):
        yield Doubt(SLIGHT, f"The levels were taken in the order {listing(map(sheet.title, layout.levels), 12)}.")
    if any(sheet.headings):
        return
    branching = [node for node in tree.inner_nodes if len(tree.children[node]) > 1]
    if branching in ([], [0]) and tree.labels[0] not in sheet.values[layout.levels[0]]:
        yield Doubt(FATAL, "As one column a level, these lines make no real groups.")


def _first_row_is_alone(sheet: Sheet, tree: Hierarchy) -> bool:
    """Return whether the first row is a branch of one class, as a header would be, beside branches with groups."""
    first, *others = tree.children[0]
    is_named_there = tree.labels[first] in sheet.rows[0][1]
    return is_named_there and len(members(tree, first)) == 1 and any(len(members(tree, node)) > 1 for node in others)
