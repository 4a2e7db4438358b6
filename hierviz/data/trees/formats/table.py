"""A tree as a table of its edges, with all that is known of each node."""

from hierviz.data.trees.tree import Hierarchy

HEADINGS = ("node", "parent node", "node id", "title", "description", "branch length")


def rows_of(tree: Hierarchy) -> list[tuple[str | float | None, ...]]:
    """Return a row for each edge. A node with further parents has a row for each."""
    names, drawing = tree.all_names, tree.drawing
    edges = [*enumerate(drawing.parents), *drawing.links]
    return [(names[node], names[parent] if node else "", *drawing.details_of(node)) for node, parent in edges]
