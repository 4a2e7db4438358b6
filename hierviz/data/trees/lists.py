"""A tree as plain lists: the form in which it is stored, and in which it travels to the browser."""

import sys
from typing import Any

from hierviz.base.errors import InputError
from hierviz.base.text import tidy
from hierviz.data.trees.details import NO_DETAILS, Details
from hierviz.data.trees.tree import Hierarchy

_KEYS = ("ids", "titles", "descriptions", "lengths")
"""A key for each field of `Details`. A list that would hold nothing is left out."""


def to_lists(tree: Hierarchy) -> dict[str, list[Any]]:
    labels, parents, links, details = tree.drawing
    lists: dict[str, list[Any]] = {"labels": list(labels), "parents": list(parents)}
    if links:
        lists["links"] = [list(link) for link in links]
    for key, nothing, values in zip(_KEYS, NO_DETAILS, zip(*details, strict=True), strict=False):
        if any(value != nothing for value in values):
            lists[key] = list(values)
    return lists


def to_outline_lists(tree: Hierarchy) -> dict[str, list[Any]]:
    """Return only what a picture of the tree needs."""
    return {key: values for key, values in to_lists(tree).items() if key not in ("ids", "descriptions", "lengths")}


def from_lists(value: object) -> Hierarchy:
    match value:
        case {"labels": list(labels), "parents": list(parents), **more} if (
            len(labels) == len(parents)
            and all(isinstance(label, str) for label in labels)
            and all(type(parent) is int and -1 <= parent < node for node, parent in enumerate(parents))
            and isinstance(links := more.get("links", []), list)
            and all(isinstance(link, list) and list(map(type, link)) == [int, int] for link in links)
            and (details := _details(more, len(labels))) is not None
        ):
            return Hierarchy.from_parents(list(map(tidy, labels)), parents, list(map(tuple, links)), details)
    raise InputError("The stored tree is damaged.")


def _details(lists: dict[Any, Any], n_nodes: int) -> list[Details] | None:
    """Return the nodes' details, or None if they are damaged."""
    *texts, lengths = columns = [
        lists.get(key, [nothing] * n_nodes) for key, nothing in zip(_KEYS, NO_DETAILS, strict=True)
    ]
    is_sound = (
        all(isinstance(column, list) and len(column) == n_nodes for column in columns)
        and all(isinstance(text, str) for column in texts for text in column)
        and all(
            length is None or (type(length) in (int, float) and abs(length) <= sys.float_info.max) for length in lengths
        )
    )
    if not is_sound:
        return None
    return [
        Details(tidy(own_id), tidy(title), description, None if length is None else float(length))
        for own_id, title, description, length in zip(*columns, strict=True)
    ]
