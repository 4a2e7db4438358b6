"""The tree in a list of codes, where a group's code is the start of its members' codes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

_CODE = re.compile(r"[A-Za-z]{0,5}[ .\-_]?\d[\w.\-–/]{0,30}|[A-Z]{1,5}")
_RANGE = re.compile(r"([A-Z]?\d[\dA-Z]*)[-–]([A-Z]?\d[\dA-Z]*)")
_NUMBERED = re.compile(r"(.*?)([1-9]\d*)?")
_CHECK_DIGIT = re.compile(r"(\d{6,})-\d")
RELATED_SHARE = 0.6
"""The share of the codes that must have a parent or a member for the list to be a tree."""
DENSE_SHARE = 0.6
"""Numbers in rising order that fill this much of their span count rows, so that 12 does not lie under 1."""
MOST_RANGES = 1_000


class CodeTree(NamedTuple):
    parents: dict[str, str]
    """The parent of each code, or "" at the top."""
    is_plain: bool
    """Whether cutting the codes would give the same groups: none is padded or a range."""
    is_sure: bool
    """Whether they are surely codes, and not whole numbers that may be mere IDs."""


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def counts_from(texts: set[str], starts: tuple[int, ...] = (0, 1)) -> bool:
    """Return whether the texts are the whole numbers from one of the starts on, with none left out."""
    return any(texts == {str(start + step) for step in range(len(texts))} for start in starts)


def is_range(text: str) -> bool:
    return bool(_RANGE.fullmatch(text))


def tree_of(listed: Sequence[str]) -> CodeTree | None:
    """Return the tree in the codes, or None if these are not such codes."""
    codes = list(dict.fromkeys(listed))
    lettered = [code for code in codes if code.isalpha()]
    if not all(map(is_code, codes)) or 2 * len(lettered) >= len(codes):
        return None
    ranges = _ranges(codes)
    stems = _stems([code for code in codes if code not in ranges])
    parents = dict.fromkeys(codes, "") | _by_prefix(stems)
    _put_in_ranges(parents, ranges)
    _put_in_sections(parents, codes)
    groups = set(parents.values())
    if sum(bool(parents[code]) or code in groups for code in codes) < RELATED_SHARE * len(codes):
        return None
    tops = [code for code in codes if not parents[code]]
    for code in tops:  # which grows, as by E11 where only E11.6 and E11.65 are listed
        if head := code.rpartition(".")[0]:
            if head not in parents:
                tops.append(head)
            parents[code] = head
            parents.setdefault(head, "")
    is_plain = not ranges and all(code == stem for code, stem in stems.items())
    return CodeTree(parents, is_plain, not _could_be_ids(codes, parents))


def _could_be_ids(codes: Sequence[str], parents: dict[str, str]) -> bool:
    """Detect whole numbers that are not in the tree's order, and whose classes or top groups differ in length."""
    groups = set(parents.values())
    ends = [{len(code) for code in codes if not parents[code]}, {len(code) for code in codes if code not in groups}]
    return all(map(str.isdecimal, codes)) and list(codes) != sorted(codes) and any(len(own) > 1 for own in ends)


def _ranges(codes: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Return the ends of ranges such as 31-33. Where every code has a dash, it is only a separator."""
    ends = {code: (found[1], found[2]) for code in codes if (found := _RANGE.fullmatch(code))}
    ranges = {code: (low, high) for code, (low, high) in ends.items() if len(low) == len(high) and low <= high}
    return ranges if len(ranges) == len(ends) <= min(len(codes) / 2, MOST_RANGES) else {}


def _stems(codes: Sequence[str]) -> dict[str, str]:
    """Return what each code's members begin with. Where all codes are as long, that leaves out the closing zeros."""
    if len({len(code) for code in codes if not code.isalpha()}) > 1:
        return {code: code for code in codes}
    has_check_digits = all(map(_CHECK_DIGIT.fullmatch, codes))
    stems = {}
    for code in codes:
        bare = code[:-2] if has_check_digits else code
        first = re.match(r"\w+(?=\W)|.", bare)  # the part before a separator is never padding
        stems[code] = max(re.sub(r"[0\W]+$", "", bare), first[0] if first else "", key=len)
    return stems


def _by_prefix(stems: dict[str, str]) -> dict[str, str]:
    by_stem, counted = {stem: code for code, stem in stems.items()}, _counted_heads(list(stems))
    heads = {code: _head_and_number(code)[0] for code in stems}
    if len(set(map(len, stems))) == 1 and not counted.issuperset(heads.values()):
        counted = set()  # padded codes count only if they all do
    parents = {}
    for code, stem in stems.items():
        starts = [by_stem[stem[:end]] for end in range(1, len(stem)) if stem[:end] in by_stem]
        if heads[code] in counted:
            starts = [start for start in starts if heads[start] != heads[code] or start == heads[code]]
        parents[code] = starts[-1] if starts else ""
    return parents


def _head_and_number(code: str) -> tuple[str, int | None]:
    parts = _NUMBERED.fullmatch(code)
    assert parts is not None  # both parts of the pattern may be empty
    return parts[1], int(parts[2]) if parts[2] else None


def _counted_heads(codes: Sequence[str]) -> set[str]:
    """Return the heads after which numbers only count, as in 1.9, 1.10, 1.11."""
    numbers = defaultdict(list)
    for head, number in map(_head_and_number, codes):
        if number is not None:
            numbers[head].append(number)
    filled = {head: len(own) / (max(own) - min(own) + 1) for head, own in numbers.items()}
    return {
        head
        for head, own in numbers.items()
        if filled[head] == 1 or (filled[head] > DENSE_SHARE and own != sorted(own, key=str))
    }


def _put_in_ranges(parents: dict[str, str], ranges: dict[str, tuple[str, str]]) -> None:
    """Put each code in the narrowest range that holds it, unless its parent is narrower still."""

    def holding(low: str, high: str) -> Iterator[str]:
        for code, (first, last) in ranges.items():
            if len(first) <= len(low) and first <= low[: len(first)] and high[: len(first)] <= last:
                yield code

    for code, parent in parents.items():
        low, high = ranges.get(code, (code, code))
        found = [other for other in holding(low, high) if ranges[other] != ranges.get(code)]
        found.sort(key=lambda other: ranges[other][1])
        if narrowest := max(found, key=lambda other: (len(ranges[other][0]), ranges[other][0]), default=""):
            parents[code] = narrowest if len(parent) < len(ranges[narrowest][0]) else parent
    for code, (low, high) in ranges.items():
        starts = (low[:end] for end in reversed(range(1, len(low))) if low[:end] == high[:end])
        parents[code] = parents[code] or next((start for start in starts if start in parents), "")


def _put_in_sections(parents: dict[str, str], codes: Sequence[str]) -> None:
    """Let letters that begin no other code head the numbered codes that follow them, as in NACE and ISIC."""
    groups, tops = set(parents.values()), [code for code in codes if not parents[code]]
    is_section = [code.isalpha() and code not in groups for code in tops]
    if sum(is_section) < 2 or not is_section[0] or any(map(all, pairwise(is_section))):
        return
    section = ""
    for code, starts_one in zip(tops, is_section, strict=True):
        section, parents[code] = (code, "") if starts_one else (section, section)
