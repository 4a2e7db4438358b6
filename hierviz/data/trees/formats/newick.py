"""Newick, as programs write it and as people type it. Underscores are kept.

Phylogenetics libraries refuse spaces in names and a missing semicolon, and recurse once a level. Tokenising the text
to mend that for them is most of a parser, so this is a whole one. The tests check it against DendroPy.
"""

import re

from hierviz.base.errors import InputError, listing
from hierviz.base.text import tidy
from hierviz.data.trees.details import Details
from hierviz.data.trees.formats.builder import Builder, as_length
from hierviz.data.trees.tree import Hierarchy

SEVERAL_TREES = "The file holds several trees. The first was read."

_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_BEFORE_LENGTH = r":\s*+(?:\[[^\[\]]*+\]\s*+)*+"
_AFTER_LENGTH = r"(?=\s*+(?:[\[(),;]|\Z))"
_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<comment>\[[^\]]*+\])
      | (?P<mark>[(),;])
      | '(?P<single>(?:[^']|'')*+)' | "(?P<double>[^"]*+)" | [‘“](?P<curly>[^’”]*+)[’”]
      | {_BEFORE_LENGTH}(?P<length>{_NUMBER}){_AFTER_LENGTH}
      | (?P<bare>[^()\[\],;'"](?:(?!{_BEFORE_LENGTH}{_NUMBER}{_AFTER_LENGTH})[^()\[\],;])*+)
      | (?P<stray>.)
    )""",
    re.VERBOSE,
)
_SUPPORT = re.compile(rf"{_NUMBER}(?:/{_NUMBER})*")
_SUPPORT_AND_NAME = re.compile(rf"{_NUMBER}:(\D.*)")
"""A support value and a name, as GTDB writes a named clade."""
_UNCLOSED = {"'": "quotation mark", '"': "quotation mark", "[": "comment", "]": "square bracket"}


def looks_like(text: str) -> bool:
    opens = re.match(r"\s*+(?:\[[^\]]*+\]\s*+)*+\((?!\w{1,3}\) )", text)
    is_closed = text.rstrip().endswith(";") and "(" in text.partition(";")[0]
    return bool(opens) or (is_closed and bool(re.search(r"\(\s*+\(|\)\s*+[,)]|\);", text)))


def read(text: str, builder: Builder) -> None:
    node = builder.add("", -1)
    named = closed = False  # what the current node has had so far
    bare_groups: list[int] = []

    for token in _TOKEN.finditer(text):
        kind = str(token.lastgroup)
        value, parent = token[kind], builder.parents[node]
        if kind == "comment":
            continue
        if kind == "stray":
            raise _error(text, token, f"has a {_UNCLOSED[value]} with no partner")
        if kind == "length":
            builder.describe(node, Details(length=as_length(value)))
        elif kind != "mark":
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
                builder.notices.append(SEVERAL_TREES)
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
    has_lengths = any(details.length is not None for details in builder.details)
    _drop_support_values(builder, bare_groups, has_lengths=has_lengths)
    if has_lengths:
        builder.notices.append("Numbers after colons were taken as branch lengths. Quote a name that holds a colon.")


def _drop_support_values(builder: Builder, bare_groups: list[int], *, has_lengths: bool) -> None:
    """Drop numbers on groups as support values, unless the classes have numbered names too.

    In quotes they are names, except in a phylogeny, where they recur or come with a name.
    """
    labels, groups = builder.labels, set(builder.parents) - {-1}
    has_numbered_classes = any(label[:1].isdigit() for node, label in enumerate(labels) if node not in groups)
    numbered = [node for node in groups if _SUPPORT.fullmatch(labels[node])]
    named = {node: found[1] for node in groups if (found := _SUPPORT_AND_NAME.fullmatch(labels[node]))}
    do_recur = len({labels[node] for node in numbered}) < len(numbered)
    if has_lengths and (do_recur or named):
        new_labels = dict.fromkeys(numbered, "") | named
    elif has_lengths or do_recur or not has_numbered_classes:
        new_labels = dict.fromkeys(set(numbered).intersection(bare_groups), "")
    else:
        return
    for node, label in new_labels.items():
        labels[node] = label
    if new_labels:
        builder.notices.append("Numbers on groups were taken as support values, and ignored.")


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
        if (length := tree.lengths.get(tree.names[node])) is not None:
            label += f":{length!r}"
        written[node] = f"({','.join(written.pop(child) for child in children)}){label}" if children else label
    return written[0] + ";\n"
