"""Paths from the top of the tree, written with a separator or as one column a level."""

import re
from collections.abc import Sequence

from hierviz.errors import InputError, listing
from hierviz.hierarchy.formats.builder import Row

ARROWS = ("->", "→", ">", "»", "::")
SEPARATORS = (*ARROWS, "/", "\\", "|", ".")


def find_separator(texts: Sequence[str], among: Sequence[str] = SEPARATORS) -> str | None:
    """The first separator that splits at least half of the texts, or any of them if it is an arrow between spaces."""
    texts = [text for text in texts[:5000] if text]
    for separator in among:
        n_split = sum(separator in text.replace(". ", " ").strip(separator) for text in texts)
        if n_split >= max(len(texts) / 2, 1) or (separator in ARROWS and any(f" {separator} " in t for t in texts)):
            is_decimal = separator == "." and all(re.fullmatch(r"-?\d*\.?\d+", text) for text in texts)
            return None if is_decimal else separator
    return None


def split(text: str, separator: str | None, line: int) -> list[str]:
    steps = [step.strip() for step in text.removeprefix(separator).split(separator)] if separator else [text]
    if len(steps) > 1 and not steps[-1] and separator not in ARROWS:
        steps.pop()  # a folder's closing slash
    if not all(steps):
        raise InputError(f"The path {listing([text])} on line {line} has a step with no name.")
    return steps


def from_levels(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    """One path a row. Blank cells after the first name are levels that the row skips.

    Blank cells before it repeat the row above, if the sheet writes each parent once. If it writes them on every row,
    they are just missing, and another row must tell where this one belongs.
    """
    tops = [cells[0] for _, cells in rows if cells[0]]
    written_once = len(set(tops)) == len(tops)
    complete: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    if not written_once:
        for whole in {tuple(cells) for _, cells in rows if cells[0]}:
            for start in range(1, len(whole)):
                complete.setdefault(whole[start:], set()).add(whole)

    paths = []
    previous: tuple[str, ...] = ()
    for line, cells in rows:
        row = tuple(cells)
        first = next((column for column, cell in enumerate(row) if cell), 0)
        if first and written_once:
            row = (previous or row)[:first] + row[first:]
        elif first:
            if len(candidates := complete.get(row[first:], set())) != 1:
                raise InputError(f"Line {line} leaves the parent of {listing([row[first]])} blank. Fill it in.")
            [row] = candidates
        paths.append(tuple(cell for cell in row if cell))
        previous = row if any(row) else previous
    return paths
