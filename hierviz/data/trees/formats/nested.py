"""The shapes that a tree takes in JSON or YAML: rows, a map, records that name their children, or `nodes`."""

import re
from collections import Counter
from typing import Any

from hierviz.base import limits
from hierviz.data.trees.details import Details
from hierviz.data.trees.formats import codes, edges, nodes, paths
from hierviz.data.trees.formats.builder import Builder, Grid
from hierviz.data.trees.formats.codes import counts_from
from hierviz.data.trees.formats.documents import Number, are_objects, is_flat_list, is_scalar, text_of
from hierviz.data.trees.headings import meaning_of

_WRAPPER = re.compile(
    r"(?i)data|items|categories|classes|labels|codes|concepts|nodes|records|results?|tree|taxonomy|hierarchy"
)
_METADATA = re.compile(r"(?i).*(?:version|description|comment|source|licen[cs]e|date|count|total|status|info|meta).*")


def unwrapped(value: Any, builder: Builder) -> Any:
    """Return what lies inside an object that only adds metadata to it."""
    while isinstance(value, dict) and (key := _wrapped_key(value)) is not None:
        builder.report_unused(other for other in value if other != key)
        value = value[key]
    return value


def _wrapped_key(value: dict[str, Any]) -> str | None:
    containers = [key for key, item in value.items() if not is_scalar(item) and not _METADATA.fullmatch(key)]
    tables = [key for key in containers if _are_records(value[key]) and len(value[key][0]) > 1]
    if nodes.is_node(value):
        tables = [key for key in tables if any(map(_is_about_groups, value[key][-1]))]
    if named := [key for key in tables if _WRAPPER.fullmatch(key)]:
        return max(named, key=lambda key: any(map(_is_about_groups, value[key][-1])))
    if len(containers) != 1:
        return None
    [key], others = containers, value.keys() - containers
    has_only_metadata = bool(others) and all(value[other] and _METADATA.fullmatch(other) for other in others)
    return key if tables or (has_only_metadata and not nodes.is_node(value)) else None


def _is_about_groups(key: str) -> bool:
    return meaning_of(key) in ("parent", "level", "path")


def as_grid(value: Any, builder: Builder) -> Grid | None:
    """Return the value as rows, if it holds records, codes with titles, lists that share names, or texts."""
    if isinstance(value, dict):
        value = _keyed_records(value)
    if _are_records(value):
        return _grid_of_records(value, builder)
    if not isinstance(value, list) or not value:
        return None
    if all(map(is_scalar, value)):
        return Grid([(number, [text_of(item)]) for number, item in enumerate(value, start=1)], False)
    if all(map(is_flat_list, value)) and max(Counter(name for item in value for name in item).values(), default=0) > 1:
        return Grid([(number, [*map(text_of, item)]) for number, item in enumerate(value, start=1)])
    return None


def _keyed_records(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Return an object whose keys each have a title or a record, as records."""
    items = list(value.values())
    if len(items) < 2:
        return None
    if all(type(item) is str and item not in value for item in items):
        has_titles = codes.tree_of(list(value)) or (paths.are_codes(value) and len(set(items)) == len(items))
        return [{"code": key, "title": title} for key, title in value.items()] if has_titles else None
    if not _are_records(items):
        return None
    shared = {
        meaning_of(key) for key in items[0] if all(key in own for own in items) and any(own[key] for own in items)
    }
    if shared.isdisjoint(("name", "parent", "level", "id")):
        return None
    return [{"key" if "name" in shared else "name": key} | item for key, item in value.items()]


def _are_records(value: Any) -> bool:
    """Return whether the value lists objects that all share a key, and hold no children."""
    if not are_objects(value):
        return False
    shared = set(value[0]).intersection(*value)
    has_children = any(field and nodes.could_be_children(key, field) for item in value for key, field in item.items())
    return not has_children and any(all(is_scalar(item[key]) for item in value) for key in shared - {"children"})


def _grid_of_records(records: list[dict[str, Any]], builder: Builder) -> Grid:
    """Lay records out as rows. A record with a list of parents gives a row for each."""
    keys = list(dict.fromkeys(key for item in records for key in item))
    limits.check_count(len(keys) * len(records), limits.HIERARCHY_BYTES, "The hierarchy file", "cells")
    if plural := next((key for key in keys if meaning_of(key) == "parent" or key == "also_in"), None):
        records = [
            item | {plural: parent}
            for item in records
            for parent in (item[plural] or [None] if is_flat_list(item.get(plural)) else [item.get(plural)])
        ]
    columns = [key for key in keys if all(is_scalar(item.get(key)) for item in records)]
    builder.report_unused(key for key in keys if key not in columns and any(item.get(key) for item in records))
    return Grid(list(enumerate([columns, *([text_of(item.get(key)) for key in columns] for item in records)])), True)


def read(value: Any, builder: Builder) -> None:
    if isinstance(value, dict) and not nodes.is_node(value) and _read_map(value, builder):
        return
    if not (isinstance(value, list) and _read_linked_records(value, builder)):
        nodes.read(value, builder)


def _read_map(value: dict[str, Any], builder: Builder) -> bool:
    """Read a map of children, of parents or of numbers, or a class index. Return False if it is none of those."""
    entries, items = list(enumerate(value.items(), start=1)), list(value.values())
    if _is_class_index(value):
        for key, (name, title) in value.items():
            builder.add(name, -1, details=Details(id=key, title=title))
        return True
    if all(item is None or is_flat_list(item) for item in items):
        if not any(name in value and name != key for key, item in value.items() for name in item or ()):
            return False
        builder.notices.append("Each key was taken as a parent, also where it is listed as a child.")
        edges.build_families([(number, [key, *map(text_of, item or ())]) for number, (key, item) in entries], builder)
        return True
    if all(isinstance(item, Number) for item in items) and len(set(items)) > 1 and counts_from(set(items)):
        are_ids = len(set(items)) == len(items)
        for key, number in value.items():
            if are_ids:
                builder.describe(builder.add_path([key]), Details(id=str(number)))
            else:
                builder.add_path([number, key])
        return True
    parents = [item for item in items if item]
    if all(type(name) is str for name in parents) and (len(set(parents)) < len(parents) or value.keys() & parents):
        builder.notices.append("Each key was taken as a class, and its value as that class's group.")
        edges.build((edges.Edge(number, item or "", key) for number, (key, item) in entries), {}, builder)
        return True
    return False


def _is_class_index(value: dict[str, Any]) -> bool:
    """Detect a class index such as ImageNet's: each class's number leads to its code and its title."""
    pairs = [item for item in value.values() if is_flat_list(item) and list(map(type, item)) == [str, str]]
    if len(pairs) < max(len(value), 2) or not counts_from(set(value)):
        return False
    return paths.are_codes(code for code, _ in pairs) and not paths.are_codes(title for _, title in pairs)


def _read_linked_records(records: list[Any], builder: Builder) -> bool:
    """Read records that list their children by id. Return False if they do not."""
    if not all(isinstance(item, dict) and isinstance(item.get("id"), str) for item in records):
        return False

    def field(item: dict[str, Any], key: str) -> str:
        return text_of(item.get(key)) if is_scalar(item.get(key)) else ""

    names = {item["id"]: field(item, "name") for item in records}
    for key in dict.fromkeys(key for item in records for key in item if "child" in key.lower()):
        lists = [item.get(key) or [] for item in records]
        if all(map(is_flat_list, lists)) and any(lists) and all(child in names for own in lists for child in own):
            found = [edges.Edge(line, "", item["id"]) for line, item in enumerate(records, start=1)]
            found += [
                edges.Edge(line, parent, child)
                for (line, _, parent), own in zip(found, lists, strict=True)
                for child in own
            ]
            numbers = edges.build(found, names, builder)
            for item in records:
                builder.describe(numbers[item["id"]], Details(item["id"], description=field(item, "description")))
            return True
    return False
