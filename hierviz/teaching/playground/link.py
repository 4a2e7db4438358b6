"""A scenario as the query of a link, and back. One table drives both ways.

Links are stored by users, so a version's names, meanings and defaults never change.
"""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlencode

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.data.trees.formats import newick
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.data.trees.tabular.choice import TreeOptions
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE, titles
from hierviz.models.catalogue.logit import PRESETS, SAMPLERS
from hierviz.teaching.playground import own_table
from hierviz.teaching.playground.scenario import (
    ALL_GROUPS,
    CONTROLS,
    MOST_MODELS,
    MOST_POINTS,
    TAU_STOPS,
    Point,
    Scenario,
    check_tree,
)
from hierviz.teaching.playground.worlds import WORLDS

VERSION = 3
_TWO_GROUPS = parse_hierarchy(
    "((linnet,twite,siskin,redpoll,serin)finches,(puffin,gannet,tern,skua,fulmar)seabirds)birds;"
).hierarchy
DEFAULTS = {
    "1": Scenario(_TWO_GROUPS, _TWO_GROUPS, world="mixed", rows=200, seed=5, prior="wide"),
    "2": Scenario(),
    "3": Scenario(),
}
"""For each version, what a link leaves unsaid."""
LONGEST_LINK = 4_000
"""The most characters. Proxies commonly refuse addresses of 8,000, and mail programs break shorter ones."""
LARGEST_FILE = limits.MB
RANGES: dict[str, tuple[Any, Any]] = {
    "rows": (10, 1_000),
    "features": (2, 20),
    "seed": (0, 999_999),
    "orthogonality": (0.0, 1.0),
}
FARTHEST_POINT = 100.0


class _Field(NamedTuple):
    read: Callable[[str], Any]
    write: Callable[[Any], str] = str


def _one_of(options: Iterable[str]) -> _Field:
    return _Field({option: option for option in options}.__getitem__)


def _some_of(options: Iterable[str]) -> _Field:
    read = _one_of(options).read
    return _Field(lambda text: tuple(dict.fromkeys(map(read, filter(None, text.split(","))))), ",".join)


def _tree(text: str) -> Hierarchy:
    tree = parse_hierarchy(text, TreeOptions("newick")).hierarchy
    check_tree(tree)
    return tree


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


_TREE = _Field(_tree, lambda tree: newick.write(tree).strip())
_FIELDS = {
    "tree": _TREE,
    "true_tree": _TREE,
    "source": _one_of(titles(simulating=True)),
    "world": _one_of(WORLDS),
    "rows": _Field(int),
    "features": _Field(int),
    "absent": _Field(str),
    "seed": _Field(int),
    "models": _some_of(CATALOGUE),
    "prior": _Field(({name: name for name in PRESETS} | {"default": "shared"}).__getitem__),
    "is_curved": _Field({"yes": True, "no": False}.__getitem__, lambda is_so: "yes" if is_so else "no"),
    "sampler": _one_of(SAMPLERS),
    "orthogonality": _Field(_number),
    "hidden": _some_of(CONTROLS),
    "table": _Field(own_table.checked),
}
NAMES = {"v", "held", "points", *_FIELDS}


def to_query(scenario: Scenario) -> dict[str, str]:
    """Write a link's query. Defaults are written too, so that a link keeps its meaning if they change."""
    query = {"v": str(VERSION)} | {name: field.write(getattr(scenario, name)) for name, field in _FIELDS.items()}
    if scenario.true_tree == scenario.tree:
        del query["true_tree"]
    query = {name: text for name, text in query.items() if text}
    if scenario.held:
        places = {ALL_GROUPS: "all"} | scenario.tree.index
        query["held"] = "~".join(f"{places[group]}_{tau:g}" for group, tau in scenario.held)
    if scenario.points is not None:
        points = (f"{x:g}_{y:g}_{scenario.tree.leaves.index(name)}" for x, y, name in scenario.points)
        query["points"] = "~".join(points) or "none"
    return query


def fits_in_link(query: Mapping[str, str]) -> bool:
    return len(urlencode(query)) <= LONGEST_LINK


def from_query(query: Mapping[str, str]) -> tuple[Scenario, list[str]]:
    """Return the scenario, and notices of values that were held to the limits."""
    version = query.get("v", "")
    if version not in DEFAULTS:
        is_newer = version.isdecimal() and version != "0"
        raise InputError("It comes from a newer hierviz." if is_newer else "It has no version.")
    values = {}
    for name in (name for name in _FIELDS if name in query):
        try:
            values[name] = _FIELDS[name].read(query[name])
        except InputError:
            raise
        except (KeyError, ValueError):
            raise InputError(f"Its “{name}” cannot be {listing([query[name]])}.") from None

    notices = []
    for name, (low, high) in RANGES.items():
        if name in values and not low <= values[name] <= high:
            values[name] = min(max(values[name], low), high)
            notices.append(f"The link's “{name}” was held to the Playground's limit of {values[name]:,}.")
    if "tree" in values:
        values.setdefault("true_tree", values["tree"])
    scenario = replace(DEFAULTS[version], **values)
    leaves = scenario.tree.leaves
    if set(leaves) != set(scenario.true_tree.leaves) or scenario.absent not in ("", *leaves):
        raise InputError("Its trees and classes do not belong together.")
    if not 1 <= len(scenario.models) <= MOST_MODELS:
        raise InputError(f"It must name from 1 to {MOST_MODELS} models.")
    if scenario.table:
        scenario = replace(scenario, features=own_table.read(scenario.table)[0].shape[1])
        if "points" in query and scenario.features > 2:
            raise InputError("Its painted points do not belong with its table.")
    if "points" in query:
        listed = [] if query["points"] == "none" else [point.split("_") for point in query["points"].split("~")]
        by_position = {str(position): leaf for position, leaf in enumerate(leaves)}
        scenario = replace(scenario, points=read_points(listed, by_position), features=2)
    if "held" in query:
        scenario = replace(scenario, held=_held(query["held"], scenario.tree))
    return scenario, notices


def _held(text: str, tree: Hierarchy) -> tuple[tuple[str, float], ...]:
    groups = {"all": ALL_GROUPS} | {str(node): tree.names[node] for node in tree.inner_nodes}
    try:
        held = {groups[place]: _number(tau) for place, tau in (item.split("_") for item in text.split("~"))}
    except (KeyError, ValueError):
        raise InputError(f"Its “held” cannot be {listing([text])}.") from None
    if not all(TAU_STOPS[0] <= tau <= TAU_STOPS[-1] for tau in held.values()):
        raise InputError(f"A τ can be held from {TAU_STOPS[0]:g} to {TAU_STOPS[-1]:g}.")
    return tuple(sorted(held.items()))


def read_points(listed: Any, names: Mapping[str, str]) -> tuple[Point, ...]:
    """Read points from triples of x, y and a key of `names`, which gives the class."""
    try:
        points = tuple((round(_number(x), 2), round(_number(y), 2), names[str(k)]) for x, y, k in listed)
    except (KeyError, ValueError, TypeError):
        raise InputError("Its painted points are damaged.") from None
    if len(points) > MOST_POINTS or any(max(abs(x), abs(y)) > FARTHEST_POINT for x, y, _ in points):
        raise InputError(f"The Playground takes up to {MOST_POINTS:,} points, within ±{FARTHEST_POINT:g}.")
    return points


def to_file(scenario: Scenario) -> str:
    return json.dumps(to_query(scenario), ensure_ascii=False, indent=1)


def from_file(raw: bytes) -> tuple[Scenario, list[str]]:
    try:
        query = json.loads(raw) if len(raw) <= LARGEST_FILE else None
    except (ValueError, RecursionError):
        query = None
    if not isinstance(query, dict):
        raise InputError("This is not a Playground set-up file.")
    return from_query({name: str(value) for name, value in query.items()})
