"""Trees that are nested in JSON or YAML: as nodes with a name and children, or as plain objects and lists."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from hierviz.base.errors import InputError, listing
from hierviz.base.text import fresh, tidy
from hierviz.data.trees.details import NO_DETAILS, Details
from hierviz.data.trees.formats.builder import Builder, as_length
from hierviz.data.trees.formats.documents import Number, are_objects, is_scalar, text_of
from hierviz.data.trees.headings import meaning_of
from hierviz.data.trees.tree import Hierarchy

_NAME_KEYS = ("name", "label", "title", "text", "id", "code")
_DETAIL_KEYS = (("id", "code"), ("title",), ("description", "definition"), ("length", "branch_length"))
"""The keys that may hold each field of `Details`."""
_CHILDREN, _ALSO_IN, _ANCHOR = "children", "also_in", "anchor"
_MEMBERS = re.compile(r"(?i).*(?:items|members|classes|leaves|labels|species|values|child.*)|sub.*")
_ATTRIBUTE = re.compile(r"(?i).*(?:synonym|alias|tag|keyword|example|colou?r|parent|path|url|link|note)(?:e?s)?")


class _Entry(NamedTuple):
    """A key of a plain object, with its value."""

    key: str
    value: Any


def is_node(item: dict[str, Any]) -> bool:
    """Return whether an object has a name, or children that are objects like itself."""
    if any(key.casefold() in _NAME_KEYS and isinstance(value, str) for key, value in item.items()):
        return True
    texts = {key for key, value in item.items() if isinstance(value, str)}
    return any(
        key.casefold() == _CHILDREN or not texts.isdisjoint(child)
        for key, value in item.items()
        for child in _objects_in(value)
    )


def could_be_children(key: str, value: Any) -> bool:
    """Return whether a value could be children, and not an attribute, such as a colour or a list of synonyms."""
    if key.casefold() == _CHILDREN:
        return True
    if not isinstance(value, list) or not value or key == _ALSO_IN or _ATTRIBUTE.fullmatch(key):
        return False
    return bool(_MEMBERS.fullmatch(key)) or not all(isinstance(item, Number) for item in value)


def read(value: Any, builder: Builder) -> None:
    _Reader(_children_key(value), builder).read(value)


class _Reader:
    def __init__(self, children_key: str | None, builder: Builder) -> None:
        self._children_key, self._builder = children_key, builder
        self._records: dict[int, dict[str, Any]] = {}
        self._unused: dict[str, bool] = {}
        """The unused keys, and whether each holds more than numbers, which cannot have been meant as classes."""
        self._valued: dict[str, None] = {}

    def read(self, value: Any) -> None:
        tops = value if isinstance(value, list) else [value]
        if len(tops) > 1 and are_objects(tops) and set(tops[0]).intersection(*tops):
            self._records[-1] = {}  # objects that share keys are nodes, whatever those are
        stack = [(item, -1) for item in reversed(tops)]
        while stack:
            item, parent = stack.pop()
            if isinstance(item, dict) and not self._is_node(item, parent):
                below: list[tuple[Any, int]] = [(_Entry(*entry), parent) for entry in item.items()]
            else:
                node, children = self._add(item, parent)
                below = [(child, node) for child in children]
            stack.extend(reversed(below))
        self._link()
        self._builder.report_unused(self._unused, "warning" if any(self._unused.values()) else "info")
        if self._valued:
            self._builder.warn(f"{listing(self._valued)} was read as a class, and its value was not used.")

    def _is_node(self, item: dict[str, Any], parent: int) -> bool:
        """Among nodes, count even a nameless object as one, unless it only holds others by their names."""
        is_among_nodes = parent in self._records and any(text_of(v) for v in item.values() if is_scalar(v))
        return is_among_nodes or self._children_key in item or is_node(item)

    def _add(self, item: Any, parent: int) -> tuple[int, list[Any]]:
        match item:
            case _Entry(key, dict(body)) if _is_body(body):
                return self._add_node(body, parent, key)
            case _Entry(key, value):
                if isinstance(value, Number | bool | float):
                    self._valued[key] = None
                return self._builder.add(key, parent), _as_list(value)
            case dict():
                return self._add_node(item, parent, None)
            case list():
                return self._builder.add("", parent), item
        return self._builder.add(text_of(item), parent), []

    def _add_node(self, item: dict[str, Any], parent: int, name: str | None) -> tuple[int, list[Any]]:
        rest = {key: value for key, value in item.items() if key not in (_ALSO_IN, _ANCHOR)}
        if name is None:
            name = text_of(rest.pop(_name_key(rest), None))
        lists = [key for key, value in rest.items() if self._holds_children(key, value)]
        if self._children_key in lists:
            lists = [str(self._children_key)]
        if len(lists) > 1:
            raise InputError(f"{listing([name])} holds several lists. Call the one with its children “children”.")
        children = rest.pop(lists[0]) if lists else None
        own_id, title, description, length = (_taken(rest, keys) for keys in _DETAIL_KEYS)
        node = self._builder.add(name, parent, details=Details(own_id, title, description, as_length(length)))
        self._records[node] = item
        for key in (key for key, value in rest.items() if value):
            self._unused[key] = self._unused.get(key, False) or not isinstance(rest[key], Number | bool)
        if isinstance(children, dict) and not is_node(children):
            return node, [_Entry(*entry) for entry in children.items()]
        return node, _as_list(children)

    def _holds_children(self, key: str, value: Any) -> bool:
        if self._children_key in (None, key):
            return key == self._children_key or could_be_children(key, value)
        return could_be_children(key, value) and bool(_MEMBERS.fullmatch(key))

    def _link(self) -> None:
        """Link nodes to the further parents that they list, by their anchors, their IDs or their names."""
        builder, keyed, named = self._builder, defaultdict(list), defaultdict(list)
        for node, label in enumerate(builder.labels):
            named[label].append(node)
            keyed[str(self._records.get(node, {}).get(_ANCHOR, builder.details[node].id))].append(node)
        for node, record in self._records.items():
            for parent in map(text_of, _as_list(record.get(_ALSO_IN))):
                if len(found := keyed.get(parent) or named.get(tidy(parent), [])) != 1:
                    problem = "names several nodes. Give the right one an “id”" if found else "names no node"
                    own = listing([builder.labels[node]])
                    raise InputError(f"{own} is also in {listing([parent])}, which {problem}.")
                builder.links.append((node, found[0]))


def _children_key(value: Any) -> str | None:
    """Return “children” if any object has it, or else the key that most often holds objects which have it too."""
    uses, seen, stack = Counter[str](), set[int](), [value]
    while stack:
        item = stack.pop()
        if is_scalar(item) or id(item) in seen:
            continue
        seen.add(id(item))
        stack.extend(item.values() if isinstance(item, dict) else item)
        for key, held in item.items() if isinstance(item, dict) else ():
            if key.casefold() == _CHILDREN:
                return key
            uses[key] += sum(key in child for child in _objects_in(held))
    return next((key for key, n in uses.most_common(1) if n), None)


def _name_key(item: dict[str, Any]) -> str:
    """Return one of the usual keys, one that ends in such a word, or the first that holds words."""
    texts = {key.casefold(): key for key, value in item.items() if isinstance(value, str)}
    words = [key for key in texts.values() if not isinstance(item[key], Number)]
    usual = [texts[key] for key in _NAME_KEYS if key in texts]
    return next(iter([*usual, *(key for key in words if meaning_of(key) == "name"), *words]), "")


def _is_body(item: dict[str, Any]) -> bool:
    """Return whether it is what a node holds, where the name is the key above it, as treelib writes."""
    has_name = any(isinstance(item.get(key), str) for key in _NAME_KEYS)
    is_all_details = item.keys() <= {"data", "description", "definition"} and any(item.values())
    return not has_name and (is_all_details or not is_scalar(item.get(_CHILDREN)) or item == {"data": None})


def _taken(item: dict[str, Any], keys: tuple[str, ...]) -> str:
    key = next((key for key, value in item.items() if key.casefold() in keys and isinstance(value, str)), None)
    return "" if key is None else str(item.pop(key))


def _objects_in(value: Any) -> Iterator[dict[str, Any]]:
    return (item for item in (value if isinstance(value, list) else ()) if isinstance(item, dict))


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value and not isinstance(value, Number | bool | float) else []


def write(tree: Hierarchy) -> str:
    labels, parents, links, _ = drawing = tree.drawing
    nodes: list[dict[str, Any]] = [{"name": label} for label in labels]
    for node, record in enumerate(nodes):
        fields = zip(Details._fields, drawing.details_of(node), NO_DETAILS, strict=True)
        record.update((key, value) for key, value, nothing in fields if value != nothing)
    uses = Counter([*labels, *tree.ids.values()])
    for node, parent in links:
        if not labels[parent] or uses[labels[parent]] > 1:
            nodes[parent][_ANCHOR] = fresh(f"group {parent}", uses)
        nodes[node].setdefault(_ALSO_IN, []).append(nodes[parent].get(_ANCHOR, labels[parent]))
    for node in range(1, len(nodes)):
        nodes[parents[node]].setdefault(_CHILDREN, []).append(nodes[node])
    return json.dumps(nodes[0], ensure_ascii=False, indent=1) + "\n"
