"""JSON: nodes with `name` and `children`, records with a `parent`, or plain objects and lists."""

import json
import re
from typing import Any

from hierviz import limits
from hierviz.errors import InputError, listing
from hierviz.hierarchy.formats import pairs
from hierviz.hierarchy.formats.builder import Builder
from hierviz.hierarchy.tree import Hierarchy

_NAME_KEYS = ("name", "label", "title", "id")


class _Number(str):
    """A number as it was spelled, so that 1.10 is not 1.1."""

    __slots__ = ()


def looks_like(text: str) -> bool:
    is_newick_comment = re.match(r'\s*+(?:\[[^\]"]*+\]\s*+)++\(', text)
    return bool(re.match(r"\s*+(?://[^\n]*+\s*+)*+[{\[](?!Term\])", text)) and not is_newick_comment


def read(text: str, builder: Builder) -> None:
    try:
        value = json.loads(text, parse_int=_Number, parse_float=_Number, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        hint = " JSON allows no comments, no single quotes and no comma after a last item."
        raise InputError(f"The JSON is broken at line {error.lineno}, character {error.colno}.{hint}") from error
    except RecursionError:
        raise InputError(f"The hierarchy has more than {limits.HIERARCHY_DEPTH} levels, which is the limit.") from None

    if isinstance(value, list) and all(isinstance(item, dict) and "children" not in item for item in value):
        keys = list(dict.fromkeys(key for item in value for key in item))
        if pairs.parent_column(keys) is not None and all(map(_is_record, value)):
            records = [[item.get(key) or "" for key in keys] for item in value]
            pairs.read(list(enumerate([keys, *records])), builder, header=True)
            return

    if _maps_classes_to_groups(value):
        builder.notices.append("Each key was taken as a class, and its value as that class's group.")
        pairs.read([(0, list(entry)) for entry in value.items()], builder, header=False, child_first=True)
        return

    stack: list[tuple[Any, int]] = [(item, -1) for item in reversed(value if isinstance(value, list) else [value])]
    while stack:
        item, parent = stack.pop()
        if isinstance(item, dict) and not _is_node(item):
            below = [(entry, parent) for entry in item.items()]
        else:
            label, children = _label_and_children(item)
            node = builder.add(label, parent)
            if isinstance(item, dict):  # among nodes, an object is a node, even if it lacks a name
                children = [{"name": None} | child if _lacks_name(child) else child for child in children]
            below = [(child, node) for child in children]
        stack.extend(reversed(below))


def _maps_classes_to_groups(value: Any) -> bool:
    names = list(value.values()) if isinstance(value, dict) else []
    return all(type(name) is str and name for name in names) and len(set(names)) < len(names)


def _is_record(item: dict[str, Any]) -> bool:
    return not any(isinstance(value, list | dict) for value in item.values())


def _lacks_name(item: Any) -> bool:
    return isinstance(item, dict) and not item.keys() & set(_NAME_KEYS)


def _is_node(item: dict[str, Any]) -> bool:
    children = item.get("children")
    has_nodes = isinstance(children, list) and any(isinstance(child, dict) for child in children)
    return has_nodes or any(isinstance(item.get(key, ()), str | None) for key in _NAME_KEYS)


def _label_and_children(item: Any) -> tuple[str, list[Any]]:
    if isinstance(item, dict):
        label = next((item[key] for key in _NAME_KEYS if isinstance(item.get(key), str)), "")
        nested = [key for key, value in item.items() if isinstance(value, list) and value]
        if "children" not in item and len(nested) > 1:
            raise InputError(f"{listing([label])} holds several lists. Call the one with its children “children”.")
        return label, _as_children(item.get("children" if "children" in item or not nested else nested[0]))
    if isinstance(item, tuple):  # a key of a plain object, with its value
        return item[0], _as_children(item[1])
    if isinstance(item, list):
        return "", item
    return ("" if item is None else item if isinstance(item, str) else json.dumps(item)), []


def _as_children(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value and not isinstance(value, _Number | bool | float) else []


def _without_repeats(entries: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in entries:
        if key in result:
            raise InputError(f"{listing([key])} appears twice in one JSON object. Rename or remove one.")
        result[key] = value
    return result


def write(tree: Hierarchy) -> str:
    nodes: list[dict[str, Any]] = [{"name": label} for label in tree.labels]
    for node in tree.inner_nodes:
        nodes[node]["children"] = [nodes[child] for child in tree.children[node]]
    return json.dumps(nodes[0], ensure_ascii=False, indent=1) + "\n"
