"""Outlines: one node a line, set deeper by spaces, tabs, bullets, dashes, headings or section numbers.

A list that is pasted from Word loses its indents, and only its kinds of bullets and numbers tell its levels.
"""

import json
import re
from itertools import pairwise

from hierviz.base.errors import InputError, listing
from hierviz.data.trees.details import Details
from hierviz.data.trees.formats.builder import Builder
from hierviz.data.trees.tree import Hierarchy

_LINE = re.compile(
    r"""(?P<space>(?:[\s│]|\|(?=\s))*+)
        (?:
            (?P<run>[├└|`+][─-]{2,} | -{2,} | \*{2,}(?=\s) | \#+(?=\s) | (?:[-*]\s)++(?=[-*]\s)[-*])
          | (?P<bullet>[•◦▪‣·●○■–—\uf0a7\uf0b7] | [o§](?=\t|\s\s) | [-*+](?=\s|$) | -(?=[^\W\d])
              | (?:\d+|[a-z]|[ivx]+)[.)](?=\s) | (?:[A-Z]|[IVX]+)[.)](?=\t|\s\s))
        )?
        \s*+(?P<name>.*)""",
    re.VERBOSE,
)
_SECTION = re.compile(r"\s*(\d+(?:\.\d+)*)\.?\s+(\D.*)")
_PLAIN = re.compile(r"[^\W_](?!\d*[.)]\s)[^\t>;:#]*")
_TITLE = re.compile(r'(\s*+(?:"(?:[^"\\\n]|\\.)*+"|[^"\s](?:(?!  \#)[^\n])*+))  \# (.+)')
"""A name, and after two spaces and a hash its title."""
_SENTENCE = re.compile(r"(?:\S++\s++){4,}\S+[.!?]")
_UNDER_HEADINGS = 10
_STYLES_A_SPACE = 20


def looks_like(text: str) -> bool:
    lines = [_without_title(line)[0] for line in _with_tabs(text).split("\n", 2000)[:2000] if line.strip()]
    if _is_numbered(lines) and all(line.count("\t") != 1 for line in lines):
        return True
    if any("\t" in _parts(line)["name"] or re.fullmatch(r"\|.*\|", line.strip()) for line in lines):
        return False  # a table
    marked = [line for line in lines if _parts(line).start("name") > 0 and not line.startswith("# ")]
    is_paths = sum(">" in line and not line.strip().startswith('"') for line in lines) > len(lines) / 2
    has_separators = sum(bool(re.search(r"[,;/]|\w\.\w", line)) for line in lines) > len(lines) / 2
    if not is_paths and not has_separators and _has_headings(lines):
        return True
    return not is_paths and len(marked) > (len(lines) / 4 if has_separators else 0)


def _with_tabs(text: str) -> str:
    """Restore Word's tab after “o” and “A.”, but only in a list that begins as Word's lists do."""
    if re.match(r"\s*+[•·\uf0b7]", text):
        return re.sub(r"(?m)^([ \t]*+[o§]) ", "\\1\t", text)
    if re.match(r"\s*+I\. ", text) and re.search(r"(?m)^II\. ", text):
        return re.sub(r"(?m)^([ \t]*+(?:[A-Z]|[IVX]++)\.) ", "\\1\t", text)
    return text


def _has_headings(lines: list[str]) -> bool:
    """Return whether lines with a hash are headings, and not comments, which stand together at the top."""
    is_heading = [line.startswith("# ") for line in lines]
    return is_heading[0] and any(this and not last for last, this in pairwise(is_heading))


def read(text: str, builder: Builder) -> None:
    lines = _with_tabs(text).split("\n")
    numbered = _is_numbered([_without_title(line)[0] for line in lines[:2000] if line.strip()])
    if re.search(r"^ +\S", text, re.MULTILINE) and re.search(r"^\t+\S", text, re.MULTILINE):
        builder.notices.append("The outline mixes tabs and spaces. A tab was taken as four spaces.")
    has_headings, indents = bool(re.search(r"(?m)^#+ ", text)), _Indents()
    trail = [(-1, -1)]  # the indent and node of each line that is still open
    for number, (line, title) in enumerate(map(_without_title, lines), start=1):
        if not line.strip():
            continue
        section = _SECTION.fullmatch(line) if numbered else None
        indent, name = (section[1].count("."), section[2]) if section else indents.indent_and_name(line)
        if not name:
            raise InputError(f"Line {number} of the outline has no name.")
        if has_headings and builder.labels and name == line.strip() and _SENTENCE.fullmatch(name):
            builder.describe(trail[-1][1], Details(description=name))
            continue
        closed = None
        while trail[-1][0] >= indent:
            closed = trail.pop()[0]
        if closed is not None and closed != indent and indent >= _UNDER_HEADINGS:
            raise InputError(f"Line {number}, {listing([name])}, is indented to a depth that no line above it has.")
        label = _unquote(re.sub(r"^\*\*(.+)\*\*$", r"\1", name.removesuffix(":") or name))
        trail.append((indent, builder.add(label, trail[-1][1], number, Details(title=title))))


class _Indents:
    """A measure of depth. At one indent, each new style of bullet or number is a level below the last."""

    def __init__(self) -> None:
        self._styles: dict[int, list[str]] = {}
        self._last_letter = ""

    def indent_and_name(self, line: str) -> tuple[int, str]:
        parts = _parts(line)
        run, spaces = parts["run"] or "", len(parts["space"].expandtabs(4))
        if run.startswith("#"):
            self._styles.clear()
            return len(run), parts["name"]
        indent = _UNDER_HEADINGS + _STYLES_A_SPACE * (spaces + len(run.expandtabs(4)))
        if parts["bullet"]:
            style, styles = self._style_of(parts["bullet"]), self._styles.setdefault(spaces, [])
            styles[:] = styles[: styles.index(style) + 1] if style in styles else [*styles, style]
            indent += len(styles)
        return indent, parts["name"]

    def _style_of(self, bullet: str) -> str:
        mark = bullet[:-1]
        if not mark:
            return "-" if bullet in "-*+" else bullet
        if mark.isdecimal():
            return "1"
        is_next_letter = len(mark) == 1 and chr(ord(mark) - 1) == self._last_letter
        if set(mark.lower()) <= set("ivx") and not is_next_letter:
            return "i" if mark.islower() else "I"
        self._last_letter = mark
        return "a" if mark.islower() else "A"


def _parts(line: str) -> re.Match[str]:
    parts = _LINE.match(line.rstrip())
    assert parts is not None  # every part of the pattern is optional
    return parts


def _without_title(line: str) -> tuple[str, str]:
    found = _TITLE.fullmatch(line)
    return (found[1], found[2]) if found else (line, "")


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
    """Write an outline. A name that looks like a bullet or another format is quoted as in JSON. `""` is no name."""
    lines = []
    for name, label, depth in zip(tree.names, tree.labels, tree.depths, strict=True):
        is_plain = _PLAIN.fullmatch(label) and _parts(label)["name"] == label and not _SECTION.fullmatch(label)
        written = label if is_plain else json.dumps(label, ensure_ascii=False)
        lines.append("  " * depth + written + (f"  # {tree.titles[name]}" if name in tree.titles else ""))
    return "\n".join(lines) + "\n"
