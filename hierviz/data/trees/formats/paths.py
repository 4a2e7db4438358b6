"""Paths from the top of the tree: written with a separator, as a code, or as one column a level."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Notice, Remedy
from hierviz.data.trees.formats.builder import Row

ARROWS = ("->", "→", ">", "»", "::")
SEPARATORS = (*ARROWS, ";", "/", "\\", "|", " - ", " – ", ".", ":")
NO_RANK = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "-"})
"""The marks that stand, at the end of a path, for ranks that are not known."""

Cut = str | Sequence[int]
"""Where codes are cut: before any of these characters, or at these lengths."""

_BARE_PREFIX = re.compile(r"(?:[a-z]{1,2}|D_\d+)?__")
_CODE = re.compile(r"[A-Za-z]{0,3}\d[\w.\-]*")
_NOT_A_CUT = re.compile(r"\. |(?<!:):[ \d]")
"""A stop or a colon that is part of a name, as in "E. coli" and "GO:0008150"."""
_CONFIDENCE = re.compile(r"\(\d{1,3}\)$")
_FILLER = re.compile(r"\d_(\D.*)")
_SAMPLE = 5_000


@dataclass(frozen=True)
class Cutter:
    """A way to cut a text into the steps of its path. Each step of a code is the whole code up to there."""

    separator: str | None = None
    cut: Cut | None = None

    def steps(self, text: str, line: int) -> list[str]:
        if self.cut is not None:
            return _code_steps(text, self.cut)
        if self.separator is None:
            return [text]
        steps = [step.strip() for step in text.removeprefix(self.separator).split(self.separator)]
        while len(steps) > 1 and not steps[-1] and self.separator not in ARROWS:
            steps.pop()  # a folder's closing slash
        if not all(steps):
            raise InputError(f"The path {listing([text])} on line {line} has a step with no name.")
        return steps


def find_cutter(texts: Sequence[str], among: Sequence[str] = SEPARATORS) -> Cutter | None:
    """Cut at the first separator that splits half of the texts, or any of them if it is an arrow between spaces."""
    texts = [text for text in texts[:_SAMPLE] if text]
    for separator in among:
        n_split = sum(separator in _NOT_A_CUT.sub(" ", text).strip(separator) for text in texts)
        if n_split >= max(len(texts) / 2, 1) or (separator in ARROWS and any(f" {separator} " in t for t in texts)):
            return Cutter(cut=".") if separator == "." and are_codes(texts) else Cutter(separator)
    return None


def are_codes(texts: Iterable[str]) -> bool:
    return all(_CODE.fullmatch(text) for text in texts if text)


def parse_cut(cut: object) -> Cut:
    """Read a cut as a person gives it: characters, lengths, or lengths as text such as "2,4"."""
    if isinstance(cut, str) and re.fullmatch(r"[\d, ]*\d[\d, ]*", cut):
        cut = [int(length) for length in re.findall(r"\d+", cut)]
    if isinstance(cut, str) and cut and not any(character.isalnum() for character in cut):
        return cut
    if isinstance(cut, list | tuple) and cut and all(isinstance(length, int) and length > 0 for length in cut):
        return tuple(sorted(set(cut)))
    raise InputError(
        f"Codes are cut at separators, such as “.”, or at lengths, such as “2,4”, not at {listing([cut])}."
    )


def _code_steps(code: str, cut: Cut) -> list[str]:
    code = re.sub(r"(?:\.-)++$", "", code)  # an enzyme number's unknown ranks
    ends = [end for end, character in enumerate(code) if character in cut] if isinstance(cut, str) else cut
    heads = (re.sub(r"[\W_]++$", "", code[:end]) for end in ends if end < len(code))
    return list(dict.fromkeys([*filter(None, heads), code]))


def known_ranks(steps: Sequence[str], *, keep_na: bool = False) -> tuple[str, ...]:
    """Drop `NA`s at the end, and a taxonomy string's bare prefixes (`s__`) and confidences (`Bacilli(99)`)."""
    if len(steps) > 1 and all(map(_CONFIDENCE.search, steps)):
        steps = [_CONFIDENCE.sub("", step) for step in steps]
    known = [step for step in steps if not _BARE_PREFIX.fullmatch(step)]
    while not keep_na and len(steps) > 1 and known and known[-1] in NO_RANK:
        known.pop()
    return tuple(known)


def empty_rank_notices(paths: Iterable[Sequence[str]]) -> list[Notice]:
    """Warn that `NA` was left out of a path, since it can also be a name, as of Namibia."""
    marks = {steps[-1] for steps in paths if len(steps) > 1 and steps[-1] in NO_RANK}
    words = f"{listing(sorted(marks))} at the end of a path was read as an empty rank, and not as a name."
    return [Notice(words, "warning", marks, {Remedy.KEEP_NA: "If it is a name, keep it."})] if marks else []


def from_levels(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    """Return one path a row. Blank cells after the first name are levels that the row skips.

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
    return _without_fillers(paths)


def _without_fillers(paths: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Drop the fillers, as in `3_AT2`, that a cell atlas puts in the ranks below a class. It stays a class."""
    short = {}
    for path in set(paths):
        steps = path
        while steps and (filler := _FILLER.fullmatch(steps[-1])) and filler[1] in steps:
            steps = steps[:-1]
        short[path] = steps
    groups = {steps[:end] for steps in short.values() for end in range(len(steps))}
    short = {path: (*steps, steps[-1]) if steps != path and steps in groups else steps for path, steps in short.items()}
    return [short[path] for path in paths]
