"""Judging a tree that has been read: what about it suggests that the file meant something else."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from hierviz.base.errors import listing
from hierviz.data.trees.tree import Hierarchy

SLIGHT, NOTABLE, GRAVE, FATAL = 0.05, 0.3, 0.5, 1.0
"""The weights of doubts. The reading whose gravest doubt weighs least is taken, and a fatal one is refused."""

_SYNTAX = re.compile(r"[{}]|->|→|»|::|\s[>|]\s|^<.*>$|[,;]\S|[:;]$")
_NO_CLASS = re.compile(
    r"(?i)(?:.* |sub-?)?totals?:?|version|description|comments?|metadata|\d+ director(?:y|ies)(?:, \d+ files?)?"
)


class Doubt(NamedTuple):
    weight: float
    words: str


def doubts_about_tree(tree: Hierarchy, *, from_codes: bool) -> list[Doubt]:
    """Judge a tree that was read from columns: its shape, its names and its links."""
    doubts = [*doubts_about_shape(tree, from_codes=from_codes), *doubts_about_names(tree)]
    if tree.links:  # in a table, several parents may also come of one name for two things
        doubts.append(Doubt(NOTABLE, f"{describe_links(tree)} If one name stands for two things, rename one."))
    return doubts


def doubts_about_shape(tree: Hierarchy, *, from_codes: bool = False) -> list[Doubt]:
    """Judge a tree's shape. Cutting codes leaves many groups with one member, and that means nothing."""
    groups = [node for node in tree.inner_nodes if node]
    doubts, by_depth = [], defaultdict(list)
    for node, depth in enumerate(tree.depths):
        by_depth[depth].append(node)

    below = tree.drawing.below()
    lone = [tree.names[node] for node in groups if len(below[node]) == 1]
    if len(lone) > max(len(groups) / 2, 1) and not from_codes:
        words = f"Most groups have a single member, such as {listing(lone, 2)}. Is a level out of order, or an ID?"
        doubts.append(Doubt(0.8 * len(lone) / len(groups), words))

    classes = {tree.labels[leaf] for leaf in tree.leaf_nodes if tree.labels[leaf] != tree.labels[tree.parents[leaf]]}
    if both := [tree.labels[node] for node in tree.inner_nodes if tree.labels[node] in classes]:
        words = f"{listing(both)} is both a class and a group. They were kept apart."
        doubts.append(Doubt(GRAVE + 0.45 * len(both) / len(tree.inner_nodes), words))

    for depth in range(2, tree.height + 1):
        uses = Counter(tree.labels[node] for node in by_depth[depth])
        repeated = [name for name, n in uses.items() if name and n > 1]
        if (share := sum(uses[name] for name in repeated) / uses.total()) > 0.5:
            words = f"Most names of one level recur under several groups, such as {listing(repeated, 2)}."
            doubts.append(Doubt(0.8 * share, words))
            break

    if extras := [tree.labels[leaf] for leaf in tree.leaf_nodes if _NO_CLASS.fullmatch(tree.labels[leaf])]:
        doubts.append(Doubt(0.0, f"{listing(extras)} was read as a class. If it sums or describes others, remove it."))

    return doubts


def describe_links(tree: Hierarchy) -> str:
    linked = listing(dict.fromkeys(tree.all_names[node] for node, _ in tree.links), 3)
    return f"With several parents: {linked}. Such a node is drawn under its first, and linked to the others."


def doubts_about_names(tree: Hierarchy) -> list[Doubt]:
    """Doubt names that hold syntax, in a format in which nothing marks where a name ends."""
    marked = [name for name in tree.labels[1:] if _SYNTAX.search(name) or name.count("(") != name.count(")")]
    words = f"Names such as {listing(marked, 2)} hold what looks like a file's syntax."
    return [Doubt(FATAL if 2 * len(marked) > len(tree.leaves) else SLIGHT, words)] if marked else []
