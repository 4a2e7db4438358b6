"""Newick, as programs write it and as people type it. Underscores are kept, and branch lengths are ignored.

Phylogenetics libraries refuse spaces in names and a missing semicolon, and recurse once a level. Tokenising the text
to mend that for them is most of a parser, so this is a whole one. The tests check it against DendroPy.
"""

import re

from hierviz.errors import InputError, listing
from hierviz.hierarchy.formats.builder import Builder
from hierviz.hierarchy.tree import Hierarchy
from hierviz.text import tidy

_TOKEN = re.compile(
    r"""\s*+(?:
        (?P<comment>\[[^\]]*+\])
      | (?P<mark>[(),;])
      | '(?P<single>(?:[^']|'')*+)' | "(?P<double>[^"]*+)" | [‘“](?P<curly>[^’”]*+)[’”]
      | (?P<bare>[^()\[\],;'"][^()\[\],;]*+)
      | (?P<stray>.)
    )""",
    re.VERBOSE,
)
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_LENGTH = re.compile(rf":\s*+{_NUMBER}\s*+\Z")
_SUPPORT = re.compile(rf"{_NUMBER}(?:/{_NUMBER})*")
_UNCLOSED = {"'": "quotation mark", '"': "quotation mark", "[": "comment", "]": "square bracket"}


def looks_like(text: str) -> bool:
    opens = re.match(r"\s*+(?:\[[^\]]*+\]\s*+)*+\((?!\w{1,3}\) )", text)
    return bool(opens) or (text.rstrip().endswith(";") and bool(re.search(r"\(\s*+\(|\)\s*+[,)]|\);", text)))


def read(text: str, builder: Builder) -> None:
    node = builder.add("", -1)
    named = closed = False  # what the current node has had so far
    bare_groups: list[int] = []
    lengths = 0

    for token in _TOKEN.finditer(text):
        kind = str(token.lastgroup)
        value, parent = token[kind], builder.parents[node]
        if kind == "comment":
            continue
        if kind == "stray":
            raise _error(text, token, f"has a {_UNCLOSED[value]} with no partner")
        if kind != "mark":
            if kind == "bare" and (length := _LENGTH.search(value)):
                value, lengths = value[: length.start()], lengths + 1
            if kind == "bare" and "\n" in value.strip():
                raise _error(
                    text, token, f"has a line break inside the name {listing([tidy(value)])}, or lacks a comma"
                )
            if value.strip() and named:
                raise _error(text, token, f"lacks a comma before {listing([tidy(value)])}")
            if value.strip():
                builder.labels[node], named = tidy(value.replace("''", "'") if kind == "single" else value), True
                if kind == "bare" and closed:
                    bare_groups.append(node)
        elif value == "(":
            if named and parent < 0 and not closed:
                raise _error(text, token, f"has stray text before the tree, {listing([builder.labels[node]])}")
            if named or closed:
                raise _error(text, token, "lacks a comma before “(”. A name that holds brackets needs quotes")
            node = builder.add("", node)
        elif value == ";":
            if "(" in text[token.end() :] and parent < 0:
                builder.notices.append("The file holds several trees. The first was read.")
            break
        elif parent < 0:
            problem = "closes a bracket that was never opened" if value == ")" else "has a comma outside all brackets"
            raise _error(text, token, problem)
        elif not named and not closed:
            raise _error(text, token, "has a leaf with no name")
        else:
            node, named, closed = (builder.add("", parent) if value == "," else parent), False, value == ")"
    if builder.parents[node] >= 0:
        raise InputError("The Newick text ends with a bracket still open: a “)” is missing.")
    _drop_support_values(builder, bare_groups, has_lengths=lengths > 0)
    if lengths:
        builder.notices.append(
            "Numbers after colons were taken as branch lengths, and ignored. Quote a name to keep one."
        )


def _drop_support_values(builder: Builder, groups: list[int], *, has_lengths: bool) -> None:
    """Numbers on groups are support values, unless the classes have numbered names too."""
    numbered = [node for node in groups if _SUPPORT.fullmatch(builder.labels[node])]
    if not numbered:
        return
    inner = set(builder.parents)
    numbered_classes = any(label[:1].isdigit() for node, label in enumerate(builder.labels) if node not in inner)
    repeated = len({builder.labels[node] for node in numbered}) < len(numbered)
    if has_lengths or repeated or not numbered_classes:
        for node in numbered:
            builder.labels[node] = ""
        builder.notices.append(
            "Numbers on groups were taken as support values, and ignored. Quote one to make it a name."
        )


def _error(text: str, token: re.Match[str], problem: str) -> InputError:
    position = token.start(str(token.lastgroup))
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return InputError(f"The Newick text {problem} (line {line}, character {column}).")


def write(tree: Hierarchy) -> str:
    written: dict[int, str] = {}
    for node in reversed(range(len(tree))):
        label, children = tree.labels[node], tree.children[node]
        if re.search(r"""[\s()\[\],;:'"‘“]""", label) or (children and _SUPPORT.fullmatch(label)):
            label = "'" + label.replace("'", "''") + "'"
        written[node] = f"({','.join(written.pop(child) for child in children)}){label}" if children else label
    return written[0] + ";\n"
