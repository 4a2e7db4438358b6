"""JSON and YAML: nodes with `name` and `children`, plain objects and lists, maps of edges, or rows."""

import json
import re
from collections import Counter, defaultdict
from typing import Any

import yaml

from hierviz import limits
from hierviz.errors import InputError, listing
from hierviz.hierarchy.formats import edges
from hierviz.hierarchy.formats.builder import Builder
from hierviz.hierarchy.tabular.headings import meaning_of
from hierviz.hierarchy.tabular.sheet import NUMBER, Grid
from hierviz.hierarchy.tree import Hierarchy
from hierviz.text import fresh, tidy

_NAME_KEYS = ("name", "label", "title", "id")
_ALSO_IN = "also_in"
_YAML_LINE = re.compile(r"\s*+(?:#|-(?:\s|$|--)|[^:]++:(?:\s|$))")
_YAML_OPENING = re.compile(r"(?m)^(?:[^#:\n]++: *+(?:[\[{&]|$)| *+- name: )")
_TOO_DEEP = f"The hierarchy has more than {limits.HIERARCHY_DEPTH} levels, which is the limit."


class _Number(str):
    """A number as it was spelled, so that 1.10 is not 1.1."""

    __slots__ = ()


def looks_like_json(text: str) -> bool:
    is_newick_comment = re.match(r'\s*+(?:\[[^\]"]*+\]\s*+)++\(', text)
    return bool(re.match(r"\s*+(?://[^\n]*+\s*+)*+[{\[](?!Term\])", text)) and not is_newick_comment


def looks_like_yaml(text: str) -> bool:
    """Every line must be a key or an item. YAML would join the bare names of an outline into one."""
    lines = [line for line in text.split("\n", 2_000)[:2_000] if line.strip()]
    return "\t" not in text and all(map(_YAML_LINE.match, lines)) and bool(_YAML_OPENING.search("\n".join(lines)))


def load_json(text: str) -> Any:
    try:
        return json.loads(text, parse_int=_Number, parse_float=_Number, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        hint = " JSON allows no comments, no single quotes and no comma after a last item."
        raise InputError(f"The JSON is broken at line {error.lineno}, character {error.colno}.{hint}") from error
    except RecursionError:
        raise InputError(_TOO_DEEP) from None


def load_yaml(text: str) -> Any:
    """From the parser's own nodes, so that `no` and `01` stay names, and no tag builds an object."""
    limits.check_size(len(text), limits.YAML_BYTES, "A YAML file")
    known: dict[int, Any] = {}  # an alias is converted once, however often it is used

    def value_of(node: Any) -> Any:
        if isinstance(node, yaml.ScalarNode):
            if node.style is None and node.value in ("", "~", "null"):
                return None
            return _Number(node.value) if node.style is None and NUMBER.fullmatch(node.value) else node.value
        if id(node) not in known and isinstance(node, yaml.SequenceNode):
            known[id(node)] = [value_of(item) for item in node.value]
        elif id(node) not in known:
            if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
                raise InputError(f"The YAML has a key that is not a name, near line {node.start_mark.line + 1}.")
            known[id(node)] = _without_repeats([(key.value, value_of(item)) for key, item in node.value])
        return known[id(node)]

    try:
        root = yaml.compose(text, yaml.BaseLoader)
        return [] if root is None else value_of(root)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"The YAML is broken{f' at line {mark.line + 1}' if mark else ''}.") from error
    except RecursionError:
        raise InputError(_TOO_DEEP) from None


def as_grid(value: Any) -> Grid | None:
    """The value as rows, if that is what it holds: records, lists that share names, or plain texts."""
    if isinstance(value, dict) and len(value) == 1 and _are_records(inner := next(iter(value.values()))):
        is_wrapper = "parent" in map(meaning_of, inner[-1]) or _lacks_name(inner[0])
        value = inner if is_wrapper else value
    if _are_records(value):
        keys = list(dict.fromkeys(key for item in value for key in item))
        limits.check_count(len(keys) * len(value), limits.HIERARCHY_BYTES, "The hierarchy file", "cells")
        return Grid(list(enumerate([keys, *([_text(item.get(key)) for key in keys] for item in value)])), True)
    if not isinstance(value, list) or not value:
        return None
    if all(map(_is_scalar, value)):
        return Grid([(number, [_text(item)]) for number, item in enumerate(value, start=1)], False)
    if all(map(_is_flat_list, value)) and max(Counter(name for item in value for name in item).values(), default=0) > 1:
        return Grid([(number, [*map(_text, item)]) for number, item in enumerate(value, start=1)])
    return None


def read(value: Any, builder: Builder) -> None:
    if isinstance(value, dict) and not _is_node(value) and _read_map(value, builder):
        return
    if isinstance(value, list) and _read_linked_records(value, builder):
        return
    is_treelib = isinstance(value, dict) and all(map(_is_treelib_body, value.values()))
    stack: list[tuple[Any, int]] = [(item, -1) for item in reversed(value if isinstance(value, list) else [value])]
    records: dict[int, dict[str, Any]] = {}
    while stack:
        item, parent = stack.pop()
        if isinstance(item, dict) and is_treelib and all(map(_is_treelib_body, item.values())):
            below: list[tuple[Any, int]] = [((name, body.get("children")), parent) for name, body in item.items()]
        elif isinstance(item, dict) and not _is_node(item):
            below = [(entry, parent) for entry in item.items()]
        else:
            label, children = _label_and_children(item)
            node = builder.add(label, parent)
            if isinstance(item, dict):  # among nodes, an object is a node, even if it lacks a name
                records[node] = item
                children = [{"name": None} | child if _lacks_name(child) else child for child in children]
            below = [(child, node) for child in children]
        stack.extend(reversed(below))
    _link(records, builder)


def _link(records: dict[int, dict[str, Any]], builder: Builder) -> None:
    """A node lists its further parents by their ids, or by their names."""
    ids, labels = defaultdict(list), defaultdict(list)
    for node, label in enumerate(builder.labels):
        labels[label].append(node)
        ids[_text(records.get(node, {}).get("id"))].append(node)
    for node, record in records.items():
        for parent in map(_text, _as_children(record.get(_ALSO_IN))):
            if len(found := ids.get(parent) or labels.get(tidy(parent), [])) != 1:
                problem = "names several nodes. Give the right one an “id”" if found else "names no node"
                raise InputError(f"{listing([builder.labels[node]])} is also in {listing([parent])}, which {problem}.")
            builder.links.append((node, found[0]))


def _read_map(value: dict[str, Any], builder: Builder) -> bool:
    """A map from each parent to its children, or from each child to its parent. False if it is neither."""
    entries = list(enumerate(value.items(), start=1))
    if all(item is None or _is_flat_list(item) for item in value.values()):
        if not any(name in value and name != key for key, item in value.items() for name in item or ()):
            return False
        builder.notices.append("Each key was taken as a parent, also where it is listed as a child.")
        edges.build_families([(number, [key, *map(_text, item or ())]) for number, (key, item) in entries], builder)
        return True
    parents = [item for item in value.values() if item]
    if all(type(name) is str for name in parents) and (len(set(parents)) < len(parents) or value.keys() & parents):
        builder.notices.append("Each key was taken as a class, and its value as that class's group.")
        edges.build((edges.Edge(number, item or "", key) for number, (key, item) in entries), {}, builder)
        return True
    return False


def _read_linked_records(records: list[Any], builder: Builder) -> bool:
    """Records that list their children by id. False if they do not."""
    if not all(isinstance(item, dict) and isinstance(item.get("id"), str) for item in records):
        return False
    names = {item["id"]: _text(item.get("name")) if _is_scalar(item.get("name")) else "" for item in records}
    for key in dict.fromkeys(key for item in records for key in item if "child" in key.lower()):
        lists = [item.get(key) or [] for item in records]
        if all(map(_is_flat_list, lists)) and any(lists) and all(child in names for own in lists for child in own):
            found = [edges.Edge(line, "", item["id"]) for line, item in enumerate(records, start=1)]
            found += [
                edges.Edge(line, parent, child)
                for (line, _, parent), own in zip(found, lists, strict=True)
                for child in own
            ]
            edges.build(found, names, builder)
            return True
    return False


def _text(scalar: Any) -> str:
    return "" if scalar is None else scalar if isinstance(scalar, str) else json.dumps(scalar)


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_scalar, value))


def _are_records(value: Any) -> bool:
    """Flat objects that all share a key."""
    if not isinstance(value, list) or not value or not all(isinstance(item, dict) for item in value):
        return False
    is_flat = all(_is_scalar(field) for item in value for field in item.values())
    return is_flat and any(all(key in item for item in value) for key in value[0] if key != "children")


def _is_treelib_body(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and value.keys() <= {"children", "data"}


def _lacks_name(item: Any) -> bool:
    return isinstance(item, dict) and not item.keys() & set(_NAME_KEYS)


def _is_node(item: dict[str, Any]) -> bool:
    children = item.get("children")
    has_nodes = isinstance(children, list) and any(isinstance(child, dict) for child in children)
    return has_nodes or any(isinstance(item.get(key, ()), str | None) for key in _NAME_KEYS)


def _label_and_children(item: Any) -> tuple[str, list[Any]]:
    if isinstance(item, dict):
        label = next((item[key] for key in _NAME_KEYS if isinstance(item.get(key), str)), "")
        nested = [key for key, value in item.items() if isinstance(value, list) and value and key != _ALSO_IN]
        if "children" not in item and len(nested) > 1:
            raise InputError(f"{listing([label])} holds several lists. Call the one with its children “children”.")
        return label, _as_children(item.get("children" if "children" in item or not nested else nested[0]))
    if isinstance(item, tuple):  # a key of a plain object, with its value
        return item[0], _as_children(item[1])
    if isinstance(item, list):
        return "", item
    return _text(item), []


def _as_children(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value and not isinstance(value, _Number | bool | float) else []


def _without_repeats(entries: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in entries:
        if key in result:
            raise InputError(f"{listing([key])} appears twice in one object. Rename or remove one.")
        result[key] = value
    return result


def write(tree: Hierarchy) -> str:
    labels, parents, links = tree.drawing
    nodes: list[dict[str, Any]] = [{"name": label} for label in labels]
    uses = Counter(labels)
    for node, parent in links:
        if not labels[parent] or uses[labels[parent]] > 1:
            nodes[parent]["id"] = fresh(f"group {parent}", uses)
        nodes[node].setdefault(_ALSO_IN, []).append(nodes[parent].get("id", labels[parent]))
    for node in range(1, len(nodes)):
        nodes[parents[node]].setdefault("children", []).append(nodes[node])
    return json.dumps(nodes[0], ensure_ascii=False, indent=1) + "\n"
