"""Edges: parent and child in either order, a parent followed by all its children, or an OBO ontology's `is_a`."""

import re
from collections.abc import Iterable, Sequence

import networkx as nx

from hierviz import limits
from hierviz.errors import InputError, listing
from hierviz.hierarchy.formats.builder import Builder, Row

_PARENT = re.compile(r"(?i)parent[\w ]*|super\w*|broader|hypernym")
_CHILD = re.compile(r"(?i)child\w*|(?:node|class|category)?[_ ]?id|code")
_NO_PARENT = {"", "-1", "null", "none", "nan", "-"}


def parent_column(header: Sequence[str]) -> int | None:
    return next((column for column, word in enumerate(header) if _PARENT.fullmatch(word)), None)


def looks_like(rows: list[Row]) -> bool:
    """Whether names from the first column recur in another column of another row, as they never do in levels."""
    firsts = {cells[0] for _, cells in rows} - {""}
    others = {cell for _, cells in rows for cell in cells[1:] if cell != cells[0]}
    if len(rows[0][1]) == 2:
        return bool(firsts & others)
    return len(firsts) == len(rows) and len(firsts & others) >= max(len(rows) / 2, 1)


def has_header(rows: list[Row]) -> bool:
    """A first row that touches nothing else, above what is a single tree without it."""
    graph = nx.Graph((cells[0], cell) for _, cells in rows[1:] for cell in cells[1:] if cell and cells[0])
    return len(graph) > 2 and not any(cell in graph for cell in rows[0][1]) and nx.is_connected(graph)


def read(rows: list[Row], builder: Builder, *, header: bool, child_first: bool | None = None) -> None:
    words, rows = (rows[0][1], rows[1:]) if header else ([], rows)
    parent, names = parent_column(words), {}
    if parent is None and any(len(cells) > 2 for _, cells in rows):
        read_families(rows, builder)
        return
    if child_first is None and parent is None:
        distinct = [len({cells[column] for _, cells in rows}) for column in (0, 1)]
        child_first = distinct[0] > distinct[1]
    if child_first is not None:
        parent, child = (1, 0) if child_first else (0, 1)
    else:
        assert parent is not None
        parents = {cells[parent] for _, cells in rows}
        others = [column for column in range(len(words)) if column != parent]
        child = max(
            others, key=lambda c: (len(parents & {cells[c] for _, cells in rows}), bool(_CHILD.match(words[c])))
        )
        if name := [column for column in others if column != child and words[column].lower() in ("name", "label")]:
            names = {cells[child]: cells[name[0]] for _, cells in rows}
    edges = ((line, _defined_parent(line, cells[parent], names), cells[child]) for line, cells in rows)
    _build(edges, names, builder)


def read_families(rows: list[Row], builder: Builder) -> None:
    """Each row is a parent and then its children. A class that no row expands may recur under several parents."""
    parents = {cells[0] for _, cells in rows}
    edges = [(line, cells[0], child) for line, cells in rows for child in cells[1:] if child]
    keys = {edge: edge[2] if edge[2] in parents else f"{edge[1]}\n{edge[2]}" for edge in edges}
    _build(((*edge[:2], key) for edge, key in keys.items()), {key: edge[2] for edge, key in keys.items()}, builder)


def _defined_parent(line: int, parent: str, names: dict[str, str]) -> str:
    """Where ids have names, a parent must be one of them. pandas writes 1 as 1.0 in a column with an empty cell."""
    if not names or parent in names:
        return parent
    whole = parent.removesuffix(".0")
    if whole not in names and whole.lower() not in {*_NO_PARENT, "0", "na"}:
        raise InputError(f"Line {line} names the parent {listing([parent])}, which no row defines.")
    return whole if whole in names else ""


def read_obo(text: str, builder: Builder) -> None:
    edges, names = [], {}
    term, in_term = "", False
    for number, line in enumerate(text.split("\n"), start=1):
        tag, _, value = line.partition(": ")
        if line.startswith("["):
            in_term = line.strip() == "[Term]"
        elif in_term and tag == "id":
            term = value.strip()
        elif in_term and tag == "name":
            names[term] = value
        elif in_term and tag == "is_a" and value.strip():
            edges.append((number, value.split()[0], term))
    _build(edges, names, builder)


def _build(edges: Iterable[tuple[int, str, str]], names: dict[str, str], builder: Builder) -> None:
    def show(*nodes: str) -> str:
        return listing(names.get(node, node) for node in nodes)

    edges = list(edges)
    children = {child for *_, child in edges}
    graph: nx.DiGraph[str] = nx.DiGraph()
    for line, parent, child in edges:
        if not child:
            raise InputError(f"Line {line} gives {show(parent)} a child with no name.")
        if parent.lower() in _NO_PARENT and parent not in children - {""}:
            graph.add_node(child)
            continue
        graph.add_edge(parent, child)
        limits.check_count(len(graph), limits.HIERARCHY_NODES, "The hierarchy", "nodes")
        if graph.in_degree(child) > 1:
            raise InputError(
                f"{show(child)} has several parents, {show(*graph.pred[child])} (line {line}). A tree allows only one."
            )
    if not nx.is_directed_acyclic_graph(graph):
        raise InputError(f"The hierarchy has a cycle through {show(*next(nx.simple_cycles(graph)))}.")
    stack = [(root, -1) for root in reversed(list(graph)) if not graph.pred[root]]
    while stack:
        key, above = stack.pop()
        node = builder.add(names.get(key) or key, above)
        stack.extend((child, node) for child in reversed(list(graph.succ[key])))
