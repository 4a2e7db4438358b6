"""Match labels, as people spell them, to the nodes of a tree."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hierviz.data.dataset import Dataset, as_labels
from hierviz.data.labels import describe_missing
from hierviz.errors import InputError, count, listing
from hierviz.hierarchy import further
from hierviz.hierarchy.edits import with_only, with_renamed_classes
from hierviz.hierarchy.formats.paths import SEPARATORS, known_ranks
from hierviz.hierarchy.tree import Hierarchy
from hierviz.notices import Notice, Remedy

MOST_NAMED = 5
_ANY_SEPARATOR = re.compile("|".join(map(re.escape, SEPARATORS)))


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
        inner = {tree.labels[node] for node in tree.inner_nodes if _end_of_chain(tree, node) == node}
        if both := [a for a, b in self.matched.items() if a in inner and not tree.children[b] and a not in self.chosen]:
            words = f"{listing(both)} names both a class and a group. Its rows were given to the class."
            notices.append(Notice(words, "warning", both))
        if groups := [label for label, node in self.matched.items() if tree.children[node]]:
            n_rows = sum(self.counts[label] for label in groups)
            words = (
                f"Labelled with a group, not a class: {count(n_rows, 'row')} ({listing(groups)}). The logit models "
                "train on them. Other models and all scores leave them out, unless the group has only one class."
            )
            notices.append(Notice(words, "info", groups))
        if linked := [
            a for a, b in self.matched.items() if tree.links and len(tree.members[b]) > np.ptp(tree.spans[b])
        ]:
            words = (
                f"A row labelled {listing(linked)} counts as one of the classes drawn in it, and not the linked ones."
            )
            notices.append(Notice(words, "warning", linked))
        return notices


def count_labels(data: Dataset) -> dict[str, int]:
    return {str(label): int(n) for label, n in data.y.value_counts(sort=False).items()}


def match_labels(data: Dataset, tree: Hierarchy, chosen: Mapping[str, str | None] | None = None) -> Matching:
    """Where the labels are paths, a label's whole path counts first. Otherwise, or failing that, its spelling does.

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
    own, nodes = data.hierarchy, _Lookup(tree)
    are_paths = own.height > 1 or any(len(_steps(label)) > 1 and nodes.by_path(label) for label in counts)
    for label in [label for label, found in candidates.items() if not found]:
        node = own.index.get(label)
        if node is not None and own == tree:
            candidates[label] = [node]
            continue
        path = label if node is None else _path(own, node)
        if are_paths and len(found := nodes.by_path(path)) == 1:
            candidates[label] = found
            continue
        # A label from level columns also goes by its whole path, and by its last step.
        spellings = [label] if node is None else [label, path, own.labels[node]]
        is_group = node is not None and bool(own.children[node])
        candidates[label] = next(filter(None, (nodes.by_spelling(text, is_group) for text in spellings)), [])
    return Matching(tree, counts, candidates, chosen)


def spelt_as(data: Dataset, tree: Hierarchy) -> Hierarchy:
    """A tree whose classes have the names that the data give them."""
    spelling = {tree.names[node]: label for label, node in match_labels(data, tree).matched.items()}
    return with_renamed_classes(tree, spelling)


def label_fit(data: Dataset) -> Callable[[Hierarchy], float]:
    """For choosing among readings of a tree: the share of the labels that name one of its classes."""
    distinct = data.take(np.flatnonzero(~data.y.duplicated()))

    def fit(tree: Hierarchy) -> float:
        return sum(not tree.children[node] for node in match_labels(distinct, tree).matched.values()) / len(distinct)

    return fit


class _Lookup:
    """A tree's nodes by ever looser spellings. Each table is made when it is first needed."""

    def __init__(self, tree: Hierarchy) -> None:
        self._tree = tree

    def by_path(self, text: str) -> list[int]:
        return self._paths.get(_steps(text), [])

    def by_spelling(self, text: str, is_group: bool) -> list[int]:
        """Under the strictest spelling that fits any node. Classes beat groups, unless a group is meant."""
        tree = self._tree
        for found in (self._exact.get(text), self._loose.get(_loosely(text)), self.by_path(text)):
            if found:
                wanted = [node for node in found if bool(tree.children[node]) == is_group] or found
                return [node for node in wanted if tree.names[node] == text] or wanted
        return []

    @cached_property
    def _exact(self) -> dict[Hashable, list[int]]:
        return self._table(lambda node: [self._tree.labels[node], self._tree.names[node]])

    @cached_property
    def _loose(self) -> dict[Hashable, list[int]]:
        return self._table(lambda node: [_loosely(self._tree.labels[node]), _loosely(self._tree.names[node])])

    @cached_property
    def _paths(self) -> dict[Hashable, list[int]]:
        tree = self._tree
        return self._table(lambda node: [_steps(_path(tree, node)), _steps(f"{tree.labels[0]}/{_path(tree, node)}")])

    def _table(self, keys_of: Callable[[int], list[Hashable]]) -> dict[Hashable, list[int]]:
        table: dict[Hashable, set[int]] = {}
        for node in range(len(self._tree)):
            for key in filter(None, keys_of(node)):
                table.setdefault(key, set()).add(_end_of_chain(self._tree, node))
        return {key: sorted(nodes) for key, nodes in table.items()}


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
        data = data.take(kept)
    return replace(
        data,
        reading={**(data.reading or {}), "chosen": _choices_by_path(data.hierarchy, matching)},
        y=as_labels(data.y.map(names)),
        hierarchy=matching.hierarchy,
        also=on_classes(data.also, data.hierarchy, matching),
        notices=(*matching.unsettled(data.notices), *notices),
    )


def _choices_by_path(own: Hierarchy, matching: Matching) -> list[list[str | None]]:
    """A label's name depends on the other labels in its table, but its path does not."""
    return [[_path(own, own.index[label]), name] for label, name in matching.chosen.items() if label in own.index]


def recall_choices(data: Dataset, choices: Iterable[Sequence[Any]]) -> dict[str, str | None]:
    """For another table's labels, what `align` recorded. A label that is only the last step of a path counts too."""
    by_path = {_steps(path): name for path, name in choices}
    by_end: dict[tuple[str, ...], set[str | None]] = {}
    for steps, name in by_path.items():
        by_end.setdefault(steps[-1:], set()).add(name)
    by_path = {end: next(iter(names)) for end, names in by_end.items() if len(names) == 1} | by_path
    own = data.hierarchy
    steps_of = {
        label: _steps(_path(own, own.index[label]) if label in own.index else label) for label in count_labels(data)
    }
    return {label: by_path[steps] for label, steps in steps_of.items() if steps in by_path}


def on_classes(also: Iterable[Hierarchy], own: Hierarchy, matching: Matching) -> tuple[Hierarchy, ...]:
    """Further trees of the labels in `own`, as trees of the classes that those now are. Some may have no group left."""
    tree, trees = matching.hierarchy, []
    classes = {label: tree.names[node] for label, node in matching.matched.items() if not tree.children[node]}
    for other in also:
        names = zip(other.leaves, further.class_names(other, own), strict=True)
        if kept := {leaf: classes[label] for leaf, label in names if label in classes}:
            trees.append(with_only(other, kept))
    return tuple(other for other in trees if not further.fault(other, tree))


def _loosely(text: str) -> str:
    """Without case, spacing or underscores, and without the ".0" that a spreadsheet adds to a whole number."""
    return re.sub(r"^(\d+)\.0$", r"\1", re.sub(r"[\s_]+", "", text.casefold()))


def _steps(text: str) -> tuple[str, ...]:
    """Of a path with any separator, loosely spelt and without its empty ranks."""
    steps = [step.strip() for step in _ANY_SEPARATOR.split(text)]
    return tuple(map(_loosely, known_ranks([step for step in steps if step])))


def _path(tree: Hierarchy, node: int) -> str:
    return "/".join(tree.labels[step] for step in tree.path(node))


def _end_of_chain(tree: Hierarchy, node: int) -> int:
    """A group with one class in it means that class."""
    first, last = tree.spans[node]
    return tree.leaf_nodes[first] if last - first == 1 and not (tree.links and len(tree.members[node]) > 1) else node
