"""Judging a tree that has been read: what about it suggests that the file meant something else."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from hierviz.errors import listing
from hierviz.hierarchy.tree import Hierarchy

SLIGHT, NOTABLE, GRAVE, FATAL = 0.05, 0.3, 0.5, 1.0
"""Among readings of one file, that whose gravest doubt weighs least is taken. A fatal one is refused."""

_SYNTAX = re.compile(r"[{}]|->|→|»|::|\s[>|]\s|^<.*>$|[,;]\S|,\s*[\d.]+$|[:;]$")
_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?totals?:?")


class Doubt(NamedTuple):
    weight: float
    words: str


def doubts_about(tree: Hierarchy) -> list[Doubt]:
    groups = [node for node in tree.inner_nodes if node]
    names = [label for label in tree.labels[1:] if label]
    doubts, by_depth = [], defaultdict(list)
    for node, depth in enumerate(tree.depths):
        by_depth[depth].append(node)

    lone = [tree.names[node] for node in groups if len(tree.children[node]) == 1]
    if len(lone) > max(len(groups) / 2, 1):
        words = f"Most groups have a single member, such as {listing(lone, 2)}. A level may hold IDs or notes."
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

    if totals := [leaf for leaf in tree.leaves if _TOTAL.fullmatch(leaf)]:
        doubts.append(Doubt(0.0, f"{listing(totals)} was read as a class. If it sums other rows, remove it."))

    if marked := [name for name in names if _SYNTAX.search(name) or name.count("(") != name.count(")")]:
        words = f"Names such as {listing(marked, 2)} hold what looks like a file's syntax."
        doubts.append(Doubt(FATAL if 2 * len(marked) > len(tree.leaves) else SLIGHT, words))
    return doubts
