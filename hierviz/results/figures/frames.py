"""Frames: what differs between figures of one form, so that a browser can show any of them without asking."""

from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from hierviz.results.figures.common import Figure

Path = tuple[str | int, ...]


class Frames(TypedDict):
    paths: list[Path]
    values: list[list[Any]]
    """For each figure, what it has at each path."""


def frames_of(figures: Sequence[Figure], always: Sequence[Path] = ()) -> Frames:
    """Collect what differs. `always` are paths at which the figure on show may differ from all of these."""
    paths, columns = list(always), [[_at(own, path) for own in figures] for path in always]
    for path, values in _differences(figures, ()):
        paths.append(path)
        columns.append(list(values))
    return {"paths": paths, "values": [[column[number] for column in columns] for number in range(len(figures))]}


def _at(part: Any, path: Path) -> Any:
    return _at(part[path[0]], path[1:]) if path else part


def _differences(parts: Sequence[Any], path: Path) -> Iterator[tuple[Path, Sequence[Any]]]:
    first = parts[0]
    if all(part == first for part in parts):
        return
    if isinstance(first, dict) or (isinstance(first, list) and first and isinstance(first[0], dict)):
        keys: list[Any] = list(first if isinstance(first, dict) else range(len(first)))
        for key in keys:
            yield from _differences([part[key] for part in parts], (*path, key))
    else:
        yield path, parts
