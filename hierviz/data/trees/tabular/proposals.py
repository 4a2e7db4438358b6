"""The layouts that a sheet's content suggests, the likeliest first. Judging them is left to `choice`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations

from hierviz.base.errors import InputError
from hierviz.data.trees.formats import edges, paths, table
from hierviz.data.trees.formats.codes import counts_from
from hierviz.data.trees.headings import meaning_of
from hierviz.data.trees.tabular.layout import Layout
from hierviz.data.trees.tabular.listings import is_sure, listings
from hierviz.data.trees.tabular.sheet import ID, Sheet

MOST_COMPARED = 24
"""The most columns that are compared. A wider sheet is taken in its own order."""
_WORDS_OF_A_NOTE = 5
_COLOUR = re.compile(r"#[\dA-Fa-f]{6,8}")


def layouts(sheet: Sheet, form: str | None, cut: paths.Cut | None) -> Iterator[Layout]:
    """Yield the layouts to try. A `form` that the user has named is tried even where nothing speaks for it."""
    columns, meanings = range(len(sheet.headings)), sheet.meanings
    listed = list(listings(sheet, columns[:MOST_COMPARED]))
    if cut is not None:  # cutting would make classes of ranges and of padded groups
        listed = [own for own in listed if own.listed is not None and not _are_plain_codes(sheet, own.listed)]
    if form in ("codes", "depths") or (form is None and cut is not None):
        yield from [own for own in listed if form in (None, own.format)] or _paths(sheet, cut, insist=True)
    elif form == "paths" or cut is not None:
        yield from _paths(sheet, cut, insist=True)
    elif form is None and sheet.headings[:2] == table.HEADINGS[:2]:
        roles = dict(zip(table.HEADINGS[2:], ("id", "name", "description", "length"), strict=True))
        extras = tuple((column, roles[heading]) for column, heading in enumerate(sheet.headings) if heading in roles)
        yield Layout(parent=1, ids=(0,), extras=extras)
    elif form == "levels":
        yield from [own for own in listed if own.levels] or _levels(sheet)
    elif form == "list":
        yield from (Layout((column,)) for column in _by_likeness_to_names(sheet, columns))
    elif form is not None and len(columns) < 2:
        raise InputError("Pairs need two columns, parent and child, but this file has one.")
    elif form == "families":
        yield Layout(parent=0, ids=tuple(columns[1:]))
    elif form in ("parent-child", "child-parent"):
        yield Layout(parent=0, ids=(1,)) if form == "parent-child" else Layout(parent=1, ids=(0,))
    elif form == "pairs" or ("parent" in meanings and len(columns) > 1):
        yield from _pairs(sheet, insist=True)
    else:
        yield from _by_content(sheet, listed, n_levels=meanings.count("level"))


def _by_content(sheet: Sheet, listed: list[Layout], n_levels: int) -> Iterator[Layout]:
    """Propose layouts by content. A sure list of nodes has no rival, unless other columns spell the tree out too."""
    cut = list(_paths(sheet, None, insist=False))
    pairs = [*_pairs(sheet, insist=False), *_families(sheet)] if n_levels < 2 else []
    has_arrows = any(layout.cutter.separator in paths.ARROWS for layout in cut)
    for layout in listed:
        has_levels = not layout.levels and n_levels > 1 + (layout.depth is not None)
        parents = [own.parent or 0 for own in pairs]
        has_parents = any(layout.role_of(c) == "unused" and sheet.meanings[c] != "level" for c in parents)
        if is_sure(sheet, layout) and not (has_arrows or has_levels or has_parents):
            yield layout
            return
    yield from (*cut, *pairs, *_levels(sheet), *listed)


def _are_plain_codes(sheet: Sheet, column: int) -> bool:
    tree = sheet.code_tree(column)
    return tree is None or tree.is_plain


def orders(sheet: Sheet, levels: Sequence[int]) -> list[tuple[int, ...]]:
    """Order levels as the file has them, the other way round, and by their numbers of filled cells and of values."""
    by_width = sorted(levels, key=lambda column: (sheet.columns[column].count(""), len(sheet.values[column])))
    return list(dict.fromkeys(map(tuple, (levels, levels[::-1], by_width))))


def holds_names(sheet: Sheet, column: int) -> bool:
    """Return whether a column holds names, and not numbers, IDs or notes."""
    meaning, values = sheet.meanings[column], sheet.values[column]
    if sheet.is_numeric[column] or meaning in ("id", "other") or all(map(_COLOUR.fullmatch, values)):
        return False
    is_prose = sum(value.count(" ") + 1 for value in values) >= _WORDS_OF_A_NOTE * len(values)
    return meaning in ("level", "name") or not (is_prose or all(map(ID.fullmatch, values)))


def holds_codes(sheet: Sheet, column: int) -> bool:
    """Return whether a column holds codes, which differ from row to row, but do not just count the rows."""
    values = sheet.values[column]
    is_other = sheet.meanings[column] == "other"
    return paths.are_codes(values) and 2 * len(values) > len(sheet.rows) and not counts_from(values) and not is_other


def _is_numbering(sheet: Sheet, column: int) -> bool:
    """Detect a numbering such as 1, 1.1, 1.2: every dotted value extends another."""
    dotted = [value for value in sheet.values[column] if "." in value]
    return len(dotted) > 1 and all(value.rpartition(".")[0] in sheet.values[column] for value in dotted)


def _by_likeness_to_names(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    def likeness(column: int) -> tuple[bool, bool, bool, int]:
        is_called_name = sheet.meanings[column] == "name"
        return holds_names(sheet, column), is_called_name, not sheet.is_numeric[column], len(sheet.values[column])

    return sorted(columns, key=likeness, reverse=True)


# Paths.


def _paths(sheet: Sheet, cut: paths.Cut | None, *, insist: bool) -> Iterator[Layout]:
    """Propose paths. Slashes and dots also occur in names, so they count only if no other column could be a level."""
    columns = range(min(len(sheet.headings), MOST_COMPARED))
    if cut is not None:
        coded = [column for column in columns if holds_codes(sheet, column)]
        yield from (Layout(path=column, cutter=paths.Cutter(cut=cut)) for column in coded or [0])
        return
    named, found = [column for column in columns if holds_names(sheet, column)], []
    for column in columns:
        is_alone = len(columns) == 1 or (named in ([], [column]) and not sheet.is_numeric[column])
        is_sure = insist or is_alone or sheet.meanings[column] in ("path", "id") or _is_numbering(sheet, column)
        if cutter := paths.find_cutter(sheet.columns[column], paths.SEPARATORS if is_sure else (*paths.ARROWS, ";")):
            found.append(Layout(path=column, cutter=cutter))
    yield from sorted(found, key=lambda layout: layout.cutter.separator not in paths.ARROWS)
    if insist and not found:
        raise InputError(
            "No separator such as “>”, “/” or “.” was found in the paths. Codes can be cut at given lengths."
        )


# Pairs.


def _pairs(sheet: Sheet, *, insist: bool) -> Iterator[Layout]:
    """Propose pairs. A column of parents draws its values from a column of ids, which has more of them."""
    columns, meanings = range(min(len(sheet.headings), MOST_COMPARED)), sheet.meanings

    def overlap(pair: tuple[int, ...]) -> float:
        above, below = (sheet.columns[column] for column in pair)
        parents = {
            p.removesuffix(".0")
            for p, c in zip(above, below, strict=True)
            if p != c and p.lower() not in edges.NO_PARENT
        }
        return len(parents & sheet.values[pair[1]]) / max(len(parents), 1)

    pairs = [pair for pair in permutations(columns, 2) if not {"other"} & {meanings[column] for column in pair}]
    if "parent" in meanings:
        pairs = [(p, c) for p, c in permutations(columns, 2) if meanings[p] == "parent" != meanings[c]]
    else:
        pairs = [(p, c) for p, c in pairs if (len(sheet.values[p]), p) < (len(sheet.values[c]), c)]
    shares = {pair: overlap(pair) for pair in pairs}
    if not insist:
        shares = {pair: share for pair, share in shares.items() if share >= 0.5 or (share and len(columns) == 2)}

    def promise(pair: tuple[int, int]) -> tuple[float, bool, int, bool]:
        parent, child = pair
        are_alike = holds_names(sheet, parent) == holds_names(sheet, child)
        return shares[pair], are_alike, len(sheet.values[child]), meanings[child] == "id"

    ranked = sorted(shares, key=promise, reverse=True)
    if "parent" not in meanings:
        ranked = ranked[:1]
    for parent in dict.fromkeys(parent for parent, _ in ranked):  # a table may give a parent's id and its name
        child = next(child for above, child in ranked if above == parent)
        others = [column for column in columns if column not in (parent, child) and meanings[column] != "parent"]
        name = next((name for name in _by_likeness_to_names(sheet, others)[:1] if _names(sheet, name, child)), None)
        yield Layout(parent=parent, ids=(child,), name=name)
        if name is not None:
            yield Layout(parent=parent, ids=(child,), is_spare=True)


def _names(sheet: Sheet, column: int, ids: int) -> bool:
    has_enough = len(sheet.values[column]) > 0.7 * len(sheet.values[ids])
    is_called_name = sheet.meanings[column] == "name"
    return is_called_name or (has_enough and holds_names(sheet, column) and not holds_names(sheet, ids))


def _families(sheet: Sheet) -> Iterator[Layout]:
    """Propose families if each row has a parent of its own, and half of those are among the children."""
    parents, children = sheet.values[0], set[str]().union(*sheet.values[1:])
    is_bare = len(sheet.headings) > 2 and not any(sheet.headings)
    if is_bare and len(parents) == len(sheet.rows) and len(parents & children) >= len(parents) / 2:
        yield Layout(parent=0, ids=tuple(range(1, len(sheet.headings))))


# Levels.


def _levels(sheet: Sheet) -> Iterator[Layout]:
    everything = list(range(len(sheet.headings)))
    if len(everything) > MOST_COMPARED:
        yield Layout(tuple([column for column in everything if holds_names(sheet, column)] or everything))
        return
    levels = _likely_levels(sheet)
    found = orders(sheet, levels)
    for column in reversed(levels):
        others = [other for other in levels if other != column]
        if others and _is_needless(sheet, column, others) and _is_an_aside(sheet, column, others):
            found += orders(sheet, others)
    yield from map(Layout, dict.fromkeys(found))

    # The data's labels may name the classes by their IDs, or stop at a wider level.
    for order in orders(sheet, levels):
        twins = [column for column in everything if column != order[-1] and sheet.are_twins(column, order[-1])]
        for column in twins:
            yield Layout((*(level for level in order[:-1] if level != column), column), is_spare=True)
    yield from (Layout(tuple(levels[:depth]), is_spare=True) for depth in range(len(levels) - 1, 1, -1))


def _is_an_aside(sheet: Sheet, column: int, others: list[int]) -> bool:
    """Return whether it cuts across another level, or only says again what one with a more telling heading says."""
    rank = {"level": 2, "name": 1}
    telling = {c: rank.get(sheet.meanings[c] or "", 0) for c in (column, *others)}
    return any(
        telling[other] > telling[column] if sheet.are_twins(column, other) else not _are_nested(sheet, column, other)
        for other in others
    )


def _likely_levels(sheet: Sheet) -> list[int]:
    """Return the columns of names, and any other that groups them or tells their rows apart."""
    if numbered := _numbered_levels(sheet):
        return numbered
    columns = [column for column, meaning in enumerate(sheet.meanings) if meaning != "other"]
    levels = [column for column in columns if holds_names(sheet, column)]
    if not levels:  # the classes go by codes, or failing that by numbers
        levels = [column for column in columns if not sheet.is_numeric[column] and sheet.meanings[column] != "id"]
    if not levels:
        return columns or list(range(len(sheet.headings)))
    for column in sorted(set(columns) - set(levels), key=lambda column: sheet.is_numeric[column]):
        if _adds_a_level(sheet, column, levels):
            levels = sorted([*levels, column])
    return levels


def _numbered_levels(sheet: Sheet) -> list[int]:
    """Return the columns under “Level 1”, “Level 2” and so on, if no other column tells more rows apart."""
    stems = [re.sub(r"\d+", "#", heading) if meaning_of(heading) == "level" else "" for heading in sheet.headings]
    stem, n_uses = next(iter(Counter(stem for stem in stems if "#" in stem).most_common(1)), ("", 0))
    levels = [column for column, own in enumerate(stems) if own == stem]
    named = [column for column in range(len(stems)) if holds_names(sheet, column)]
    is_whole = n_uses > 1 and set(levels) <= set(named) and sheet.count(levels) == sheet.count(named)
    return levels if is_whole else []


def _adds_a_level(sheet: Sheet, column: int, levels: list[int]) -> bool:
    if any(sheet.are_twins(column, level) for level in levels):
        return False
    is_one_a_row, is_numeric = len(sheet.values[column]) == len(sheet.rows), sheet.is_numeric[column]
    if not _is_needless(sheet, column, levels):
        return is_one_a_row or not is_numeric
    is_flag = sheet.values[column] == {"0", "1"}
    stands_like_one = (column < max(levels) and not is_flag) or not is_numeric
    stands_like_one |= sheet.meanings[column] == "level"
    return stands_like_one and not is_one_a_row and all(_are_nested(sheet, column, level) for level in levels)


def _is_needless(sheet: Sheet, column: int, others: Sequence[int]) -> bool:
    return sheet.count([*others, column]) == sheet.count(others)


def _are_nested(sheet: Sheet, first: int, second: int) -> bool:
    """Return whether one determines the other where both are filled in, but for a few names such as "other"."""
    pairs = {pair for pair in zip(sheet.columns[first], sheet.columns[second], strict=True) if all(pair)}
    return max(len({a for a, _ in pairs}), len({b for _, b in pairs})) >= 0.8 * len(pairs)
