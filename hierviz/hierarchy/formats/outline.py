"""Outlines: one node a line, set deeper by spaces, tabs, bullets, dashes, headings or section numbers."""

import json
import re

from hierviz.errors import InputError, listing
from hierviz.hierarchy.formats.builder import Builder
from hierviz.hierarchy.tree import Hierarchy

_LINE = re.compile(
    r"""(?P<space>(?:[\s│]|\|(?=\s))*+)
        (?:
            (?P<run>[├└|`+][─-]{2,} | -{2,} | \*{2,}(?=\s) | \#+(?=\s) | (?:[-*]\s)++(?=[-*]\s)[-*])
          | (?P<bullet>[•◦▪‣·●○■–—] | [-*+](?=\s|$) | -(?=[^\W\d]) | (?:\d+|[a-z])[.)](?=\s))
        )?
        \s*+(?P<name>.*)""",
    re.VERBOSE,
)
_SECTION = re.compile(r"\s*(\d+(?:\.\d+)*)\.?\s+(\D.*)")
_PLAIN = re.compile(r"[^\W_](?!\d*[.)]\s)[^\t>;:]*")
_UNDER_HEADINGS = 10


def looks_like(text: str) -> bool:
    lines = [line for line in text.split("\n", 2000)[:2000] if line.strip()]
    if any("\t" in line.strip().lstrip("-*•\t ") or re.fullmatch(r"\|.*\|", line.strip()) for line in lines):
        return False  # a table
    marked = [line for line in lines if _parts(line).start("name") > 0 and not line.startswith("# ")]
    is_paths = sum(">" in line and not line.strip().startswith('"') for line in lines) > len(lines) / 2
    has_separators = sum(bool(re.search(r"[,;/]|\w\.\w", line)) for line in lines) > len(lines) / 2
    return _is_numbered(lines) or (not is_paths and len(marked) > (len(lines) / 4 if has_separators else 0))


def read(text: str, builder: Builder) -> None:
    lines = text.split("\n")
    numbered = _is_numbered([line for line in lines[:2000] if line.strip()])
    if re.search(r"^ +\S", text, re.MULTILINE) and re.search(r"^\t+\S", text, re.MULTILINE):
        builder.notices.append("The outline mixes tabs and spaces. A tab was taken as four spaces.")
    trail = [(-1, -1)]  # the indent and node of each line that is still open
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        section = _SECTION.fullmatch(line) if numbered else None
        indent, name = (section[1].count("."), section[2]) if section else _indent_and_name(line)
        if not name:
            raise InputError(f"Line {number} of the outline has no name.")
        closed = None
        while trail[-1][0] >= indent:
            closed = trail.pop()[0]
        if closed is not None and closed != indent and indent >= _UNDER_HEADINGS:
            raise InputError(f"Line {number}, {listing([name])}, is indented to a depth that no line above it has.")
        trail.append((indent, builder.add(_unquote(name.removesuffix(":") or name), trail[-1][1], number)))


def _parts(line: str) -> re.Match[str]:
    parts = _LINE.match(line.rstrip().expandtabs(4))
    assert parts is not None  # every part of the pattern is optional
    return parts


def _indent_and_name(line: str) -> tuple[int, str]:
    parts = _parts(line)
    run = parts["run"] or ""
    if run.startswith("#"):
        return len(run), parts["name"]
    return _UNDER_HEADINGS + 2 * len(parts["space"]) + (2 * len(run) or bool(parts["bullet"])), parts["name"]


def _is_numbered(lines: list[str]) -> bool:
    sections = [_SECTION.fullmatch(line) for line in lines]
    numbers = {section[1] for section in sections if section}
    return all(sections) and any(number.rpartition(".")[0] in numbers for number in numbers)


def _unquote(name: str) -> str:
    try:
        return str(json.loads(name)) if name.startswith('"') else name
    except ValueError:
        return name


def write(tree: Hierarchy) -> str:
    """A name that could be taken for a bullet or for another format is quoted as in JSON. `""` is an unnamed group."""
    names = [
        label if _PLAIN.fullmatch(label) and not _SECTION.fullmatch(label) else json.dumps(label, ensure_ascii=False)
        for label in tree.labels
    ]
    return "".join(f"{'  ' * depth}{name}\n" for depth, name in zip(tree.depths, names, strict=True))
