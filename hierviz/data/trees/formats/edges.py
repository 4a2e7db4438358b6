"""A hierarchy from its edges: the rows of a table, the entries of a map, an ontology's links, or a graph."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import networkx as nx

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.data.trees.formats.builder import Builder, Row
from hierviz.data.trees.tree import Hierarchy

NO_PARENT = frozenset({"", "-1", "null", "none", "nan", "na", "n/a", "\\n", "-"})


class Edge(NamedTuple):
    line: int
    parent: str
    child: str


def build(edges: Iterable[Edge], names: Mapping[str, str], builder: Builder) -> dict[str, int]:
    """Edges hold ids, and `names` gives those that have one. A root has no parent, or is its own.

    Returns the node of each id.
    """
    edges = list(edges)
    children = {edge.child for edge in edges}
    graph: nx.DiGraph[str] = nx.DiGraph()
    for line, parent, child in edges:
        if not child:
            raise InputError(f"Line {line} gives {listing([names.get(parent, parent)])} a child with no name.")
        if parent == child or (parent.lower() in NO_PARENT and parent not in children):
            graph.add_node(child)
        else:
            graph.add_edge(parent, child)
        limits.check_count(len(graph), limits.HIERARCHY_NODES, "The hierarchy", "nodes")
    return _add_graph(graph, names, builder)


def _add_graph(graph: Any, names: Mapping[Any, str], builder: Builder) -> dict[Any, int]:
    """Each node is drawn under its first parent, and linked to the others."""
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [names.get(parent, parent) for parent, _ in nx.find_cycle(graph)]
        raise InputError(f"The hierarchy has a cycle through {listing(cycle)}.")
    first_parents = {key: next(iter(graph.pred[key]), None) for key in graph}
    numbers, stack = {}, [(root, -1) for root in reversed(list(graph)) if not graph.pred[root]]
    while stack:
        key, above = stack.pop()
        numbers[key] = builder.add(names.get(key) or key, above)
        stack.extend((child, numbers[key]) for child in reversed(list(graph.succ[key])) if first_parents[child] == key)
    builder.links += [(numbers[key], numbers[parent]) for key in graph for parent in list(graph.pred[key])[1:]]
    if builder.links and len(classes := [key for key in graph if not graph.succ[key]]) == 1:
        only = listing([names.get(classes[0], classes[0])])
        raise InputError(f"Every edge leads down to one class, {only}. Are parent and child the wrong way round?")
    return numbers


def from_networkx(graph: Any) -> Hierarchy:
    if not isinstance(graph, nx.DiGraph):
        raise InputError("The graph must be a networkx.DiGraph, with edges from parent to child.")
    limits.check_count(len(graph), limits.HIERARCHY_NODES, "The hierarchy", "nodes")
    _add_graph(graph, {node: str(node) for node in graph}, builder := Builder())
    return builder.finish()


def to_networkx(tree: Hierarchy) -> Any:
    names, (_, parents, links, _) = tree.all_names, tree.drawing
    return nx.DiGraph([(names[parent], names[node]) for node, parent in (*enumerate(parents), *links) if node])


def build_families(rows: list[Row], builder: Builder) -> None:
    """Each row is a parent and then its children. A class that no row expands may recur under several parents."""
    parents, edges, names = {cells[0] for _, cells in rows}, [], {}
    for line, (parent, *children) in rows:
        edges.append(Edge(line, "", parent))
        for child in filter(None, children):
            key = child if child in parents and child != parent else f"{parent}\n{child}"
            edges.append(Edge(line, parent, key))
            names[key] = child
    build(edges, names, builder)


def defined_parent(line: int, parent: str, ids: Mapping[str, str]) -> str:
    """Where ids have names, a parent must be one of them. pandas writes 1 as 1.0 in a column with an empty cell."""
    if parent in ids:
        return parent
    whole = parent.removesuffix(".0")
    if whole not in ids and whole.lower() not in {*NO_PARENT, "0"}:
        raise InputError(f"Line {line} names the parent {listing([parent])}, which no row defines.")
    return whole if whole in ids else ""
