"""Frames: what differs between figures of one form, so that a browser can show any of them without asking.

A chart follows the τ slider through these, so its figure must have the same traces at every τ.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from hierviz.results.figures.common import Figure

Path = tuple[str | int, ...]


class Frames(TypedDict):
    paths: list[Path]
    values: list[list[Any]]
    """For each figure, what it has at each path."""


@dataclass(frozen=True)
class Slider:
    """The τ slider. `scores` has an entry for each stop. So have `frames`, by key, with a last one for the data's τ."""

    title: str
    held: float | None
    stops: Sequence[float]
    group: str = ""
    learnt: float | None = None
    can_learn: bool = True
    is_mixed: bool = False
    """Whether the groups are not all held alike."""
    scores: Sequence[float] | None = None
    flat: float | None = None
    """The score without the tree."""
    frames: Mapping[str, Frames] | None = None
    curve: str = "The curve is the held-out score"
    past_flat: str = ""
    """Why a large τ takes classes beyond their estimates without the tree."""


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
