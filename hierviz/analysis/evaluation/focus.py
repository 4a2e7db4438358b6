"""The part of a tree that a picture shows, when one node is selected."""

from hierviz.data.trees.tree import Hierarchy


def below(tree: Hierarchy, top: int) -> range:
    """Return a node and all that lies under it."""
    return range(top, tree.leaf_nodes[tree.spans[top, 1] - 1] + 1)


def cuts(tree: Hierarchy, top: int, most: int) -> dict[int, list[int]]:
    """Return the cuts under a group by their depths: that of its children, and each deeper one of at most `most`."""
    found = {tree.depths[top] + 1: list(tree.children[top])}
    while True:
        last = found[max(found)]
        deeper = [child for node in last for child in tree.children[node] or (node,)]
        if deeper == last or len(deeper) > most:
            return found
        found[max(found) + 1] = deeper


def finest_cut(tree: Hierarchy, top: int, most: int) -> list[int]:
    return list(cuts(tree, top, most).values())[-1]


def group_of(tree: Hierarchy, name: str) -> str:
    """Return the group whose children to show for a node: the group itself, or the one that a class competes in."""
    collapsed = tree.collapsed
    if name not in collapsed.index:
        return name
    node = collapsed.index[name]
    return name if collapsed.children[node] else collapsed.names[collapsed.parents[node]]
