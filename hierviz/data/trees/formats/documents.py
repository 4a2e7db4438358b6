"""JSON and YAML text as lists, objects and texts. `nested` finds the tree in those."""

import json
import re
from typing import Any

import yaml

from hierviz.base import limits
from hierviz.base.errors import InputError
from hierviz.data.cells.records import without_repeats
from hierviz.data.trees.formats.builder import NUMBER

_YAML_LINE = re.compile(r"\s*+(?:#|-(?:\s|$|--)|[^:]++:(?:\s|$))")
_YAML_OPENING = re.compile(r"(?m)^(?:[^#:\n]++: *+(?:[\[{&]|$)| *+- (?:name|id|code|label|title): )")
_YAML_BLOCK = re.compile(r"[:-] [|>][-+]?$")
_WRAPPED_AT = 60
"""A line's length in characters. Programs that write YAML break only longer lines."""


class Number(str):
    """A number as it was spelled, so that 1.10 is not 1.1."""

    __slots__ = ()


def looks_like_json(text: str) -> bool:
    is_newick_comment = re.match(r'\s*+(?:\[[^\]"]*+\]\s*+)++\(', text)
    return bool(re.match(r"\s*+(?://[^\n]*+\s*+)*+[{\[](?!Term\])", text)) and not is_newick_comment


def looks_like_yaml(text: str) -> bool:
    """Require lines to be keys, items, or the rest of long ones. YAML would join an outline's names into one."""
    lines = [line.rstrip() for line in text.split("\n", 2_000)[:2_000] if line.strip()]
    open_indent = None
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if open_indent is not None and indent > open_indent:
            continue
        if not _YAML_LINE.match(line):
            return False
        goes_on = (len(line) > _WRAPPED_AT and not line.endswith(":")) or _YAML_BLOCK.search(line)
        open_indent = indent if goes_on else None
    return "\t" not in text and bool(_YAML_OPENING.search("\n".join(lines)))


def load_json(text: str) -> Any:
    try:
        return json.loads(text, parse_int=Number, parse_float=Number, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        hint = " JSON allows no comments, no single quotes and no comma after a last item."
        raise InputError(f"The JSON is broken at line {error.lineno}, character {error.colno}.{hint}") from error
    except RecursionError:
        raise limits.too_deep() from None


def load_yaml(text: str) -> Any:
    """Load YAML from the parser's own nodes, so that `no` and `01` stay names, and no tag builds an object."""
    limits.check_size(len(text), limits.YAML_BYTES, "A YAML file")
    known: dict[int, Any] = {}  # an alias is converted once, however often it is used

    def value_of(node: Any) -> Any:
        if isinstance(node, yaml.ScalarNode):
            if node.style is None and node.value in ("", "~", "null"):
                return None
            return Number(node.value) if node.style is None and NUMBER.fullmatch(node.value) else node.value
        if id(node) not in known and isinstance(node, yaml.SequenceNode):
            known[id(node)] = [value_of(item) for item in node.value]
        elif id(node) not in known:
            if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
                raise InputError(f"The YAML has a key that is not a name, near line {node.start_mark.line + 1}.")
            known[id(node)] = without_repeats([(key.value, value_of(item)) for key, item in node.value])
        return known[id(node)]

    try:
        root = yaml.compose(text, yaml.BaseLoader)
        return [] if root is None else value_of(root)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"The YAML is broken{f' at line {mark.line + 1}' if mark else ''}.") from error
    except RecursionError:
        raise limits.too_deep() from None


def text_of(scalar: Any) -> str:
    return "" if scalar is None else str(scalar) if isinstance(scalar, str) else json.dumps(scalar)


def is_scalar(value: Any) -> bool:
    return not isinstance(value, list | dict)


def is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and all(map(is_scalar, value))


def are_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)
