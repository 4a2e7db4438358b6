"""A graph of classes, drawn as a tree: each node under its first parent, and linked to any others."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import networkx as nx

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.data.trees.drawing import Link


class DrawnGraph(NamedTuple):
    keys: list[Any]
    """The graph's nodes, in preorder."""
    parents: list[int]
    """Each node's parent, as a position among the keys, or -1 for a root."""
    links: list[Link]


def draw(graph: Any, names: Mapping[Any, str]) -> DrawnGraph:
    """Draw a graph whose edges lead from parent to child. `names` gives what to call a node in a refusal."""
    if not isinstance(graph, nx.DiGraph):
        raise InputError("The graph must be a networkx.DiGraph, with edges from parent to child.")
    limits.check_count(len(graph), limits.HIERARCHY_NODES, "The hierarchy", "nodes")
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [names.get(parent, str(parent)) for parent, _ in nx.find_cycle(graph)]
        raise InputError(f"The hierarchy has a cycle through {listing(cycle)}.")
    first_parents = {key: next(iter(graph.pred[key]), None) for key in graph}
    numbers: dict[Any, int] = {}
    stack = [root for root in reversed(list(graph)) if not graph.pred[root]]
    while stack:
        key = stack.pop()
        numbers[key] = len(numbers)
        stack.extend(child for child in reversed(list(graph.succ[key])) if first_parents[child] == key)
    links = [(numbers[key], numbers[parent]) for key in graph for parent in list(graph.pred[key])[1:]]
    if links and len(classes := [key for key in graph if not graph.succ[key]]) == 1:
        only = listing([names.get(classes[0], str(classes[0]))])
        raise InputError(f"Every edge leads down to one class, {only}. Are parent and child the wrong way round?")
    return DrawnGraph(list(numbers), [numbers.get(first_parents[key], -1) for key in numbers], links)
