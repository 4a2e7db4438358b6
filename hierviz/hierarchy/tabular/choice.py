"""Reading a tree from rows: build each layout that the content suggests, judge the results, and take the best."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hierviz.errors import InputError, LimitError, listing
from hierviz.hierarchy.doubts import (
    FATAL,
    GRAVE,
    NOTABLE,
    SLIGHT,
    Doubt,
    doubts_about_links,
    doubts_about_names,
    doubts_about_shape,
)
from hierviz.hierarchy.edits import members
from hierviz.hierarchy.formats import paths
from hierviz.hierarchy.tabular import proposals
from hierviz.hierarchy.tabular.headings import meaning_of
from hierviz.hierarchy.tabular.layout import ROLES, Layout
from hierviz.hierarchy.tabular.sheet import Grid, Sheet
from hierviz.hierarchy.tree import Hierarchy

Roles = Sequence[str] | Mapping[str, str]
"""One of `ROLES` for each column: in order, or by heading, with the rest unused."""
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
    """The labels decide first, then the doubts. If the likeliest layout is refused, only a sound one overrules that."""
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
            doubts = [
                *doubts_about_shape(tree, from_codes=layout.format == "codes"),
                *doubts_about_names(tree),
                *doubts_about_links(tree),
                *_doubts_about_layout(sheet, layout, tree, options),
            ]
            yield Attempt(sheet, layout, tree, doubts, builder.notices)


def _layouts(grid: Grid, sheet: Sheet, options: TreeOptions) -> Iterable[Layout]:
    if options.roles is not None:
        return _from_roles(sheet, options.roles, options.cut)
    form = options.format
    if grid.suits is None or (len(sheet.headings) == 1 and (form or options.cut)):
        return proposals.layouts(sheet, form, options.cut)
    if grid.suits == ("families",):
        form = form or "families"
    return [layout for layout in proposals.layouts(sheet, form, options.cut) if layout.format in grid.suits]


def _from_roles(sheet: Sheet, roles: Roles, cut: paths.Cut | None) -> list[Layout]:
    if isinstance(roles, Mapping):
        if unknown := [heading for heading in roles if heading not in sheet.headings]:
            raise InputError(f"The file has no column {listing(unknown)}. It has {listing(sheet.headings, 12)}.")
        roles = [roles.get(heading, "unused") for heading in sheet.headings]
    if wrong := [role for role in roles if role not in ROLES]:
        raise InputError(f"{listing(wrong)} is not a role. Choose from {listing(ROLES, 6)}.")
    if len(roles) == len(sheet.is_in_use):
        roles = [role for role, is_in_use in zip(roles, sheet.is_in_use, strict=True) if is_in_use]
    if len(roles) != len(sheet.headings):
        return []
    levels, path, ids, parent, name = ([c for c, own in enumerate(roles) if own == role] for role in ROLES[:5])
    if levels and not (path or ids or parent or name):
        return [Layout(order) for order in proposals.orders(sheet, levels)]
    if len(path) == 1 and not (levels or ids or parent or name):
        cutter = paths.Cutter(cut=cut) if cut else paths.find_cutter(sheet.columns[path[0]])
        if cutter is None:
            raise InputError(f"No separator was found in {listing([sheet.title(path[0])])}. Say where to cut it.")
        return [Layout(path=path[0], cutter=cutter)]
    if len(parent) == 1 and ids and len(name) <= (len(ids) == 1) and not (levels or path):
        return [Layout(parent=parent[0], ids=tuple(ids), name=name[0] if name else None)]
    raise InputError("The roles must be levels; or one path; or one parent with an id, and perhaps a name.")


def _doubts_about_layout(sheet: Sheet, layout: Layout, tree: Hierarchy, options: TreeOptions) -> Iterator[Doubt]:
    if options.roles is not None:
        return
    columns, has_header = range(len(sheet.headings)), any(sheet.headings)
    if unused := [column for column in columns if layout.role_of(column) == "unused"]:
        weight = SLIGHT + NOTABLE * sum(proposals.holds_names(sheet, column) for column in unused)
        used = [column for column in columns if column not in unused]
        if sheet.count(used) < sheet.count([c for c in columns if c in used or proposals.holds_names(sheet, c)]):
            weight += GRAVE  # names that tell rows apart are being dropped
        if layout.format == "codes" and tree.height > 1:
            weight = SLIGHT  # the titles of codes are always left
        yield Doubt(min(weight, 0.95), f"Not used: {listing(map(sheet.title, unused))}.")
        if tree.height == 1 and (coded := [column for column in unused if proposals.holds_codes(sheet, column)]):
            yield Doubt(SLIGHT, f"If {listing([sheet.title(coded[0])])} holds codes, say where to cut them for groups.")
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
    elif layout.format == "pairs" and "parent" not in map(meaning_of, sheet.headings) and options.format is None:
        joins = [tree.names[node] for node in tree.inner_nodes if tree.depths[node] > 1]
        if tree.labels[0] not in sheet.values[layout.parent or 0] and 0 < len(joins) < len(tree.children[0]):
            yield Doubt(GRAVE, f"The rows were read as pairs, though only {listing(joins)} is a parent and a child.")
        elif len(columns) > 2 and not has_header:
            yield Doubt(0.0, f"The parents were taken from {sheet.title(layout.parent or 0)}.")


def _doubts_about_levels(sheet: Sheet, layout: Layout, tree: Hierarchy) -> Iterator[Doubt]:
    numeric = [column for column in layout.levels if sheet.is_numeric[column]]
    if 0 < len(numeric) < len(layout.levels):
        yield Doubt(2 * SLIGHT, f"The numbers in {listing(map(sheet.title, numeric))} were read as names, not counts.")
    if list(layout.levels) != sorted(layout.levels):
        yield Doubt(SLIGHT, f"The levels were taken in the order {listing(map(sheet.title, layout.levels), 12)}.")
    if any(sheet.headings):
        return
    branching = [node for node in tree.inner_nodes if len(tree.children[node]) > 1]
    if branching in ([], [0]) and tree.labels[0] not in sheet.values[layout.levels[0]]:
        yield Doubt(FATAL, "As one column a level, these lines make no real groups.")


def _first_row_is_alone(sheet: Sheet, tree: Hierarchy) -> bool:
    """Whether it makes a branch of its own that holds one class, as a header would, beside branches with groups."""
    first, *others = tree.children[0]
    is_named_there = tree.labels[first] in sheet.rows[0][1]
    return is_named_there and len(members(tree, first)) == 1 and any(len(members(tree, node)) > 1 for node in others)
