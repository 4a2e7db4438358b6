"""Match labels, as people spell them, to the nodes of a tree."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hierviz.data.dataset import Dataset, as_labels
from hierviz.data.labels import describe_missing
from hierviz.errors import InputError, count, listing
from hierviz.hierarchy.tree import Hierarchy


@dataclass(frozen=True)
class Matching:
    hierarchy: Hierarchy
    counts: dict[str, int]
    """Rows for each label."""
    candidates: dict[str, list[int]]
    """The nodes that each label could mean. A match is exactly one."""

    @cached_property
    def matched(self) -> dict[str, int]:
        return {label: nodes[0] for label, nodes in self.candidates.items() if len(nodes) == 1}

    @property
    def unmatched(self) -> list[str]:
        return [label for label in self.candidates if label not in self.matched]

    @property
    def problem(self) -> str | None:
        for label, nodes in self.candidates.items():
            if len(nodes) > 1:
                options = listing(self.hierarchy.names[node] for node in nodes)
                return f"The label {listing([label])} could mean any of {options}. Write it as one of those."
        return describe_missing(self.unmatched, self.hierarchy) if self.unmatched else None

    @property
    def notices(self) -> list[str]:
        tree, notices = self.hierarchy, []
        respelled = {a: b for a, b in self.matched.items() if a not in (tree.names[b], tree.labels[b])}
        if respelled:
            label, node = next(iter(respelled.items()))
            others = f", and {count(len(respelled) - 1, 'other label')} likewise" if len(respelled) > 1 else ""
            notices.append(f"The label {listing([label])} was matched to {listing([tree.names[node]])}{others}.")
        if groups := [label for label, node in self.matched.items() if tree.children[node]]:
            n_rows = sum(self.counts[label] for label in groups)
            notices.append(
                f"Labelled with a group, not a class: {count(n_rows, 'row')} ({listing(groups)}). The logit models "
                "train on them. Other models and all scores leave them out."
            )
        return notices


def match_labels(data: Dataset, tree: Hierarchy, rename: Mapping[str, str] | None = None) -> Matching:
    """Try ever looser spellings, and take the first under which a label fits any node. Classes beat groups."""
    counts = {str(label): int(n) for label, n in data.y.value_counts(sort=False).items()}
    candidates: dict[str, list[int]] = {label: [] for label in counts}
    own = data.hierarchy

    def spellings(label: str) -> list[str]:
        """A label from level columns also goes by its whole path, and by its last step."""
        if rename and label in rename:
            return [rename[label]]
        node = own.index.get(label)
        return [label] if node is None else [label, _path(own, node), own.labels[node]]

    attempts: list[tuple[Callable[[str], str], Callable[[int], list[str]]]] = [
        (str, lambda node: [tree.labels[node]] if not tree.children[node] else []),
        (str, lambda node: [tree.names[node]]),
        (_loosely, lambda node: [tree.labels[node], tree.names[node]]),
        (_as_path, lambda node: [_path(tree, node), f"{tree.labels[0]}/{_path(tree, node)}"]),
    ]
    for way in range(3):
        for simplify, texts in attempts:
            waiting = [label for label, nodes in candidates.items() if not nodes and way < len(spellings(label))]
            lookup: dict[str, set[int]] = {}
            for node in range(len(tree) if waiting else 0):
                for text in filter(None, texts(node)):
                    lookup.setdefault(simplify(text), set()).add(_end_of_chain(tree, node))
            for label in waiting:
                spelling = spellings(label)[way]
                nodes = sorted(lookup.get(simplify(spelling), ()))
                leaves = [node for node in nodes if not tree.children[node]]
                exact = [node for node in leaves if tree.names[node] == spelling]
                candidates[label] = exact or leaves or nodes
    return Matching(tree, counts, candidates)


def align(data: Dataset, matching: Matching, *, drop_unmatched: bool = False) -> Dataset:
    """The data set on the matching's tree, with every label a node's name."""
    notices = matching.notices
    if matching.problem and not (drop_unmatched and matching.matched):
        raise InputError(matching.problem)
    names = {label: matching.hierarchy.names[node] for label, node in matching.matched.items()}
    if matching.unmatched:
        kept = np.flatnonzero(data.y.isin(list(names)))
        notices.append(f"Set aside, with labels that are not in the tree: {count(len(data) - len(kept), 'row')}.")
        data = data._take(kept)
    return replace(
        data, y=as_labels(data.y.map(names)), hierarchy=matching.hierarchy, notices=(*data.notices, *notices)
    )


def _loosely(text: str) -> str:
    """Without case, spacing or underscores, and without the ".0" that a spreadsheet adds to a whole number."""
    return re.sub(r"^(\d+)\.0$", r"\1", re.sub(r"[\s_]+", "", text.casefold()))


def _as_path(text: str) -> str:
    return re.sub(r"->|::|[>→»/\\|.]", "/", _loosely(text))


def _path(tree: Hierarchy, node: int) -> str:
    return "/".join(tree.labels[step] for step in tree.path(node))


def _end_of_chain(tree: Hierarchy, node: int) -> int:
    """A group with one class in it means that class."""
    first, last = tree.spans[node]
    return tree.leaf_nodes[first] if last - first == 1 else node
