"""Match labels, as people spell them, to the nodes of a tree."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hierviz.data.dataset import Dataset, as_labels
from hierviz.data.labels import describe_missing
from hierviz.errors import InputError, count, listing
from hierviz.hierarchy.tree import Hierarchy
from hierviz.notices import Notice, Remedy

MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Matching:
    hierarchy: Hierarchy
    counts: dict[str, int]
    """Rows for each label."""
    candidates: dict[str, list[int]]
    """The nodes that each label could mean. A match is exactly one. Labels that were set aside have no entry."""
    chosen: Mapping[str, str | None]
    """The labels that were given a class by hand, or set aside."""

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
                return f"The label {listing([label])} could mean any of {options}."
        if not self.candidates:
            return "Every label is set aside."
        return describe_missing(self.unmatched, self.hierarchy) if self.unmatched else None

    def unsettled(self, notices: Iterable[Notice]) -> list[Notice]:
        """Without those that ask to merge labels which now have one class."""

        def is_merged(labels: Sequence[str]) -> bool:
            return set(labels) <= set(self.matched) and len({self.matched[label] for label in labels}) == 1

        return [found for found in notices if not (Remedy.MERGE in found.remedies and is_merged(found.subject))]

    @property
    def notices(self) -> list[Notice]:
        tree, notices = self.hierarchy, []
        respelled = {a: b for a, b in self.matched.items() if a not in (tree.names[b], tree.labels[b])}
        if by_spelling := [label for label in respelled if label not in self.chosen]:
            label, rest = by_spelling[0], len(by_spelling) - 1
            others = f", and {count(rest, 'other label')} likewise" if rest else ""
            target = listing([tree.names[respelled[label]]])
            notices.append(
                Notice(f"The label {listing([label])} was matched to {target}{others}.", "info", by_spelling)
            )
        for label in [label for label in respelled if label in self.chosen][:MOST_NAMED]:
            words = f"As you chose, {listing([label])} is read as {listing([tree.names[respelled[label]]])}"
            if label in tree.leaves:
                notices.append(Notice(f"{words}, though the tree has a class of its own name.", "warning", [label]))
            else:
                notices.append(Notice(f"{words}.", "info", [label]))
        if groups := [label for label, node in self.matched.items() if tree.children[node]]:
            n_rows = sum(self.counts[label] for label in groups)
            words = (
                f"Labelled with a group, not a class: {count(n_rows, 'row')} ({listing(groups)}). The logit models "
                "train on them. Other models and all scores leave them out."
            )
            notices.append(Notice(words, "info", groups))
        return notices


def count_labels(data: Dataset) -> dict[str, int]:
    return {str(label): int(n) for label, n in data.y.value_counts(sort=False).items()}


def match_labels(data: Dataset, tree: Hierarchy, chosen: Mapping[str, str | None] | None = None) -> Matching:
    """Try ever looser spellings, and take the first under which a label fits any node. Classes beat groups.

    `chosen` names a label's node by hand, or sets the label aside with None. A node that the tree lacks is passed over.
    """
    counts = count_labels(data)
    chosen = {label: name for label, name in (chosen or {}).items() if name is None or name in tree.index}
    candidates: dict[str, list[int]] = {label: [] for label in counts}
    for label, name in chosen.items():
        if name is None:
            candidates.pop(label, None)
        elif label in candidates:
            candidates[label] = [_end_of_chain(tree, tree.index[name])]
    own = data.hierarchy

    def spellings(label: str) -> list[str]:
        """A label from level columns also goes by its whole path, and by its last step."""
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
    return Matching(tree, counts, candidates, chosen)


def align(data: Dataset, matching: Matching, *, drop_unmatched: bool = False) -> Dataset:
    """The data set on the matching's tree, with every label a node's name."""
    notices = matching.notices
    if matching.problem and not (drop_unmatched and matching.matched):
        raise InputError(matching.problem)
    names = {label: matching.hierarchy.names[node] for label, node in matching.matched.items()}
    if aside := [label for label in matching.counts if label not in names]:
        kept = np.flatnonzero(data.y.isin(list(names)))
        words = f"Set aside: {count(len(data) - len(kept), 'row')}, labelled {listing(aside)}."
        notices.append(Notice(words, "info", aside))
        data = data._take(kept)
    return replace(
        data,
        y=as_labels(data.y.map(names)),
        hierarchy=matching.hierarchy,
        notices=(*matching.unsettled(data.notices), *notices),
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
