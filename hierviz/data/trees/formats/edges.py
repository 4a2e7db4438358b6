"""A hierarchy from its edges: the rows of a table, the entries of a map, or an ontology's links."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import networkx as nx

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.data.trees import graphs
from hierviz.data.trees.formats.builder import Builder, Row

NO_LINE = 0  # of an edge that does not stand on a line of its own
NO_PARENT = frozenset({"", "-1", "null", "none", "nan", "na", "n/a", "\\n", "-"})


class Edge(NamedTuple):
    line: int
    parent: str
    child: str


def build(edges: Iterable[Edge], names: Mapping[str, str], builder: Builder) -> dict[str, int]:
    """Add the edges. They hold ids, and `names` gives those that have one. A root has no parent, or is its own.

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
    keys, parents, links = graphs.draw(graph, names)
    nodes: list[int] = []
    for key, above in zip(keys, parents, strict=True):
        nodes.append(builder.add(names.get(key) or key, -1 if above < 0 else nodes[above]))
    builder.links += [(nodes[node], nodes[above]) for node, above in links]
    return dict(zip(keys, nodes, strict=True))


def build_families(rows: list[Row], builder: Builder) -> None:
    """Add rows of a parent and then its children. A class that no row expands may recur under several parents."""
    parents, edges, names = {cells[0] for _, cells in rows}, [], {}
    for line, (parent, *children) in rows:
        edges.append(Edge(line, "", parent))
        for child in filter(None, children):
            key = child if child in parents and child != parent else f"{parent}\n{child}"
            edges.append(Edge(line, parent, key))
            names[key] = child
    build(edges, names, builder)


def defined_parent(line: int, parent: str, ids: Mapping[str, str]) -> str:
    """Return the parent's id, which must be one of `ids`. pandas writes 1 as 1.0 in a column with an empty cell."""
    if parent in ids:
        return parent
    whole = parent.removesuffix(".0")
    if whole not in ids and whole.lower() not in {*NO_PARENT, "0"}:
        raise InputError(f"Line {line} names the parent {listing([parent])}, which no row defines.")
    return whole if whole in ids else ""
