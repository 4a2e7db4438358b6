"""Match labels, as people spell them, to the nodes of a tree."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hierviz.base.errors import InputError, count, listing
from hierviz.base.notices import Notice, Remedy
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.labels import describe_missing
from hierviz.data.trees import further
from hierviz.data.trees.edits import with_only, with_renamed_classes
from hierviz.data.trees.formats.paths import SEPARATORS, known_ranks
from hierviz.data.trees.tree import Hierarchy

MOST_NAMED = 5
_BY_OTHER_MEANS = 0.9
"""What a label that matches an ID or a title counts for, beside one that matches a name."""
_ANY_SEPARATOR = re.compile("|".join(map(re.escape, SEPARATORS)))


@dataclass(frozen=True, eq=False)
class Matching:
    hierarchy: Hierarchy
    counts: dict[str, int]
    """The number of rows for each label."""
    candidates: dict[str, list[int]]
    """The nodes that each label could mean. A match is exactly one. Labels that were set aside have no entry."""
    chosen: Mapping[str, str | None]
    """The labels that were given a class by hand, or set aside."""
    tied: frozenset[str] = frozenset()
    """The labels that an edit of the tree has left with a node which their spelling would not find."""

    @cached_property
    def matched(self) -> dict[str, int]:
        return {label: nodes[0] for label, nodes in self.candidates.items() if len(nodes) == 1}

    @property
    def classes(self) -> dict[str, str]:
        """The class of each label that matches one, and not a group."""
        tree = self.hierarchy
        return {label: tree.names[node] for label, node in self.matched.items() if not tree.children[node]}

    @property
    def unmatched(self) -> list[str]:
        return [label for label in self.candidates if label not in self.matched]

    @cached_property
    def classes_without_rows(self) -> list[int]:
        """The empty classes. Those of a group with rows of its own count only if another of its classes has rows."""
        tree, nodes = self.hierarchy, set(self.matched.values())
        has_rows = np.isin(tree.leaf_nodes, list(nodes))
        for first, last in tree.spans[sorted(nodes, reverse=True)]:
            has_rows[first:last] |= not has_rows[first:last].any()
        return [node for node, is_used in zip(tree.leaf_nodes, has_rows, strict=True) if not is_used]

    @property
    def problem(self) -> str | None:
        for label, nodes in self.candidates.items():
            if len(nodes) > 1:
                options = self.hierarchy.mention([self.hierarchy.names[node] for node in nodes])
                return f"The label {listing([label])} could mean any of {options}."
        if not self.candidates:
            return "Every label is set aside."
        if orphans := [label for label in self.unmatched if label in self.tied]:
            return f"The rows labelled {listing(orphans)} have no class, since theirs was deleted from the tree."
        return describe_missing(self.unmatched, self.hierarchy) if self.unmatched else None

    def unsettled(self, notices: Iterable[Notice]) -> list[Notice]:
        """Drop the notices that ask to merge labels which now have one class."""

        def is_merged(labels: Sequence[str]) -> bool:
            return set(labels) <= set(self.matched) and len({self.matched[label] for label in labels}) == 1

        return [found for found in notices if not (Remedy.MERGE in found.remedies and is_merged(found.subject))]

    @property
    def notices(self) -> list[Notice]:
        tree, notices = self.hierarchy, []
        respelled = {a: b for a, b in self.matched.items() if a not in (tree.names[b], tree.labels[b])}
        if by_spelling := [label for label in respelled if label not in self.chosen and label not in self.tied]:
            label, rest = by_spelling[0], len(by_spelling) - 1
            others = f", and {count(rest, 'other label')} likewise" if rest else ""
            target = tree.mention([tree.names[respelled[label]]])
            words = f"The label {listing([label])} was matched to {target}{others}."
            notices.append(Notice(words, "info", by_spelling))
        for label in [label for label in respelled if label in self.chosen][:MOST_NAMED]:
            words = f"As you chose, {listing([label])} is read as {tree.mention([tree.names[respelled[label]]])}"
            if label in tree.leaves:
                notices.append(Notice(f"{words}, though the tree has a class of its own name.", "warning", [label]))
            else:
                notices.append(Notice(f"{words}.", "info", [label]))
        inner = {tree.labels[node] for node in tree.inner_nodes if end_of_chain(tree, node) == node}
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


def match_labels(
    data: Dataset,
    tree: Hierarchy,
    chosen: Mapping[str, str | None] | None = None,
    ties: Mapping[str, str | None] | None = None,
) -> Matching:
    """Match labels to nodes. Where they are paths, a label's whole path counts first. Failing that, its spelling does:
    as a node's name, its ID or its title.

    `chosen` names a label's node by hand, or sets the label aside with None. A node that the tree lacks is passed over.
    `ties` come next. They go by `path_of_label`, and None leaves a label without a node.
    """
    counts = count_labels(data)
    chosen = {label: name for label, name in (chosen or {}).items() if name is None or name in tree.index}
    candidates: dict[str, list[int]] = {label: [] for label in counts}
    for label, name in chosen.items():
        if name is None:
            candidates.pop(label, None)
        elif label in candidates:
            candidates[label] = [end_of_chain(tree, tree.index[name])]
    own, nodes = data.hierarchy, _Lookup(tree)
    are_paths = own.height > 1 or any(len(_steps(label)) > 1 and nodes.by_path(label) for label in counts)
    labelled = [own.index[label] for label in counts if label in own.index]
    tied, namesakes = set(), Counter((own.labels[node], bool(own.children[node])) for node in labelled)
    for label in [label for label, found in candidates.items() if not found]:
        node, path = own.index.get(label), path_of_label(data, label)
        if ties and path in ties:
            name = ties[path]
            candidates[label] = [] if name is None else [end_of_chain(tree, tree.index[name])]
            tied.add(label)
            continue
        if node is not None and own == tree:
            candidates[label] = [node]
            continue
        if are_paths and len(found := nodes.by_path(path)) == 1:
            candidates[label] = found
            continue
        # A label from level columns also goes by its whole path, and by its last step unless another has that too.
        spellings = [label] if node is None else [label, path]
        is_group = node is not None and bool(own.children[node])
        if node is not None and namesakes[own.labels[node], is_group] == 1:
            spellings.append(own.labels[node])
        candidates[label] = next(filter(None, (nodes.by_spelling(text, is_group) for text in spellings)), [])
    return Matching(tree, counts, candidates, chosen, frozenset(tied))


def path_of_label(data: Dataset, label: str) -> str:
    """Return a label's path. Unlike its name, that does not depend on the other labels in its table."""
    own = data.hierarchy
    return _path(own, own.index[label]) if label in own.index else label


def place_for(data: Dataset, label: str, tree: Hierarchy) -> tuple[str, int]:
    """Return the name and parent of a new class for a label: in its own group if the tree has that, or at the top."""
    own, node = data.hierarchy, data.hierarchy.index.get(label, 0)
    group = tree.index.get(own.names[own.parents[node]], 0) if node else 0
    siblings = [tree.labels[child] for child in tree.children[group]]
    if group and siblings and own.labels[node] not in siblings and _path(tree, group) == _path(own, own.parents[node]):
        return own.labels[node], group
    return label, 0


def spelt_as(data: Dataset, tree: Hierarchy) -> Hierarchy:
    """Return a tree whose classes have the names that the data give them."""
    spelling = {tree.names[node]: label for label, node in match_labels(data, tree).matched.items()}
    return with_renamed_classes(tree, spelling)


def label_fit(data: Dataset) -> Callable[[Hierarchy], float]:
    """Return a score for choosing among readings of a tree: the share of the labels that name one of its classes."""
    distinct = data.take(np.flatnonzero(~data.y.duplicated()))

    def fit(tree: Hierarchy) -> float:
        matched = match_labels(distinct, tree).classes
        others = {*tree.ids.values(), *tree.titles.values()} - set(tree.labels)
        return sum(_BY_OTHER_MEANS if label in others else 1 for label in matched) / len(distinct)

    return fit


class _Lookup:
    """A tree's nodes by ever looser spellings. Each table is made when it is first needed."""

    def __init__(self, tree: Hierarchy) -> None:
        self._tree = tree

    def by_path(self, text: str) -> list[int]:
        return self._paths.get(_steps(text), [])

    def by_spelling(self, text: str, is_group: bool) -> list[int]:
        """Find nodes by the strictest spelling that fits any. Classes beat groups, unless a group is meant."""
        tree = self._tree
        for found in self._spelt(text):
            if found:
                wanted = [node for node in found if bool(tree.children[node]) == is_group] or found
                return [node for node in wanted if tree.names[node] == text] or wanted
        return []

    def _spelt(self, text: str) -> Iterator[list[int] | None]:
        yield self._exact.get(text)
        yield self._loose.get(_loosely(text))
        yield self._ids.get(_loosely(text))
        yield self._titles.get(_loosely(text))
        yield self.by_path(text)

    @cached_property
    def _ids(self) -> dict[Hashable, list[int]]:
        """The nodes by their IDs. An address also goes by its last part."""
        ids = [self._tree.ids.get(name, "") for name in self._tree.names]
        ends = [re.split(r"[/#]", own)[-1] if "://" in own else "" for own in ids]
        return self._table(lambda node: [_loosely(ids[node]), _loosely(ends[node])])

    @cached_property
    def _titles(self) -> dict[Hashable, list[int]]:
        """The nodes by their titles: alone, or after the code."""

        def spellings(node: int) -> list[Hashable]:
            code, title = self._tree.labels[node], self._tree.titles.get(self._tree.names[node])
            starts = ("", *(code + mark for mark in ("", "-", "–", ":")))
            return [] if title is None else [_loosely(start + title) for start in starts]

        return self._table(spellings)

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
                table.setdefault(key, set()).add(end_of_chain(self._tree, node))
        return {key: sorted(nodes) for key, nodes in table.items()}


def align(data: Dataset, matching: Matching, *, drop_unmatched: bool = False) -> Dataset:
    """Return the data set on the matching's tree, with every label a node's name."""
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
        reading={**(data.reading or {}), "chosen": _choices_by_path(data, matching)},
        y=as_labels(data.y.map(names)),
        hierarchy=matching.hierarchy,
        also=on_classes(data.also, data.hierarchy, matching),
        notices=(*matching.unsettled(data.notices), *notices),
    )


def _choices_by_path(data: Dataset, matching: Matching) -> list[list[str | None]]:
    """Return all that the labels' spelling would not give."""
    names, nodes = matching.hierarchy.names, matching.matched
    tied = {label: names[nodes[label]] if label in nodes else None for label in sorted(matching.tied)}
    choices = {**tied, **matching.chosen}
    return [[path_of_label(data, label), name] for label, name in choices.items() if label in data.hierarchy.index]


def recall_choices(data: Dataset, choices: Iterable[Sequence[Any]]) -> dict[str, str | None]:
    """Return what `align` recorded, for another table's labels. The last step of a path counts as a label too."""
    by_path = {_steps(path): name for path, name in choices}
    by_end: dict[tuple[str, ...], set[str | None]] = {}
    for steps, name in by_path.items():
        by_end.setdefault(steps[-1:], set()).add(name)
    by_path = {end: next(iter(names)) for end, names in by_end.items() if len(names) == 1} | by_path
    steps_of = {label: _steps(path_of_label(data, label)) for label in count_labels(data)}
    return {label: by_path[steps] for label, steps in steps_of.items() if steps in by_path}


def on_classes(also: Iterable[Hierarchy], own: Hierarchy, matching: Matching) -> tuple[Hierarchy, ...]:
    """Turn further trees of the labels in `own` into trees of their classes. Drop any with no group left."""
    classes, trees = matching.classes, []
    for other in also:
        names = zip(other.leaves, further.class_names(other, own), strict=True)
        if kept := {leaf: classes[label] for leaf, label in names if label in classes}:
            trees.append(with_only(other, kept))
    return tuple(other for other in trees if not further.fault(other, matching.hierarchy))


def _loosely(text: str) -> str:
    """Strip a text of case, spacing and underscores, and of the ".0" that a spreadsheet adds to a whole number."""
    return re.sub(r"^(\d+)\.0$", r"\1", re.sub(r"[\s_]+", "", text.casefold()))


def _steps(text: str) -> tuple[str, ...]:
    """Return the steps of a path with any separator, loosely spelt and without its empty ranks."""
    steps = [step.strip() for step in _ANY_SEPARATOR.split(text)]
    return tuple(map(_loosely, known_ranks([step for step in steps if step])))


def _path(tree: Hierarchy, node: int) -> str:
    return "/".join(tree.labels[step] for step in tree.path(node))


def end_of_chain(tree: Hierarchy, node: int) -> int:
    """Return the class of a group that holds only one, or else the node itself."""
    first, last = tree.spans[node]
    return tree.leaf_nodes[first] if last - first == 1 and not (tree.links and len(tree.members[node]) > 1) else node
