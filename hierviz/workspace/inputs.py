"""What follows from a set-up: the table, the data, the tree and the split that a fit receives.

Each step is a pure function, cached on all of its arguments. A step that cannot be taken raises `InputError`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hierviz.analysis.checking.search import suggest_from_rows
from hierviz.base.arrays import Array
from hierviz.base.digests import digest
from hierviz.base.errors import InputError
from hierviz.base.memo import Memo
from hierviz.base.notices import Notice
from hierviz.data.cells import sheet_names
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.matching import Matching, align, count_labels, match_labels
from hierviz.data.tables.reading import Roles, build_dataset
from hierviz.data.tables.reviews import rows_without_class, with_reviews
from hierviz.data.tables.splits import Split, hold_out
from hierviz.data.tables.table import Table, parse_table
from hierviz.data.tables.unlabelled import read_texts, unlabelled_dataset
from hierviz.data.tables.versions import with_held_out
from hierviz.data.trees.edits import with_titles_of
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.job import Job
from hierviz.jobs.runs.provenance import inputs_of
from hierviz.workspace.columns import ColumnRoles, column_roles
from hierviz.workspace.setup import KeptRows, Labels, Setup, Tree, Upload
from hierviz.workspace.sources import Sources

_SAMPLED_LABELS = 20
FLATTERING = Notice(
    "This tree learnt from data before the rows or their split last changed. If it saw rows that are now scored, the "
    "scores flatter it.",
    "warning",
)


@dataclass(frozen=True, eq=False)
class Inputs:
    setup: Setup
    sources: Sources
    memo: Memo
    revision: int = 0

    # The upload.

    @property
    def upload(self) -> Upload:
        if self.setup.upload is None:
            raise InputError("No table has been uploaded.")
        return self.setup.upload

    @property
    def raw(self) -> bytes:
        return self.sources.raw(self.upload.file)

    @property
    def sheets(self) -> tuple[str, ...]:
        return self.memo.call(sheet_names, self.raw)

    @property
    def table(self) -> Table:
        return self.memo.call(parse_table, self.raw, self.upload.options)

    @property
    def columns(self) -> ColumnRoles:
        return self.memo.call(column_roles, self.table, self.upload.columns)

    @property
    def has_no_labels(self) -> bool:
        try:
            return self.setup.ready is None and self.columns.has_no_labels
        except InputError:
            return False

    @property
    def unlabelled_texts(self) -> pd.DataFrame:
        return self.memo.call(read_texts, self.table, self.columns.roles)

    @property
    def unlabelled(self) -> Dataset:
        """What a fit receives of a table that `has_no_labels`."""
        upload = self.upload
        data = self.memo.call(
            unlabelled_dataset, self.table, self.columns.roles, self.tree, upload.name, upload.options
        )
        return self.memo.call(_reading_text, data, self.setup.text_features)

    # The data.

    @property
    def source(self) -> Dataset:
        """The data with the labels as written, on the tree that came with them."""
        if self.setup.ready is not None:
            return self.sources.dataset(self.setup.ready)
        if self.has_no_labels:
            raise InputError("The table has no labels. On the Data page, the tree's titles can classify its text.")
        return self.memo.call(build_dataset, self.table, self.columns.roles, self.upload.name, self.upload.options)

    @property
    def label_counts(self) -> dict[str, int]:
        return self.memo.call(count_labels, self.source)

    @property
    def some_labels(self) -> tuple[str, ...]:
        return tuple(self.label_counts)[:_SAMPLED_LABELS]

    @property
    def labels(self) -> Labels:
        return self.memo.call(_labels_for, self.setup.labels, self.label_counts)

    @property
    def matching(self) -> Matching:
        return self.memo.call(match_labels, self.source, self.tree, self.labels.classes, self.drawing.tied_names)

    @property
    def source_notices(self) -> list[Notice]:
        """What the reader said, as far as it still holds."""
        try:
            return self.matching.unsettled(self.source.notices)
        except InputError:
            return list(self.source.notices)

    @property
    def data(self) -> Dataset:
        """The data on the tree, with every label a node's name."""
        aligned = self.memo.call(_aligned, self.source, self.matching, self.labels, self.labels.set_aside_unmatched)
        return self.memo.call(_reading_text, self.memo.call(_keeping, aligned, self.kept_rows), self.text_features)

    @property
    def text_features(self) -> str:
        return self.setup.text_features if self.source.text_columns else "words"

    @property
    def split(self) -> Split:
        return self.memo.call(hold_out, self.data, self.setup.hold_out.share, self.setup.hold_out.seed)

    @property
    def basis_of_held_out(self) -> str:
        columns, held_out = self.upload.columns, self.setup.hold_out
        return digest(held_out.share, held_out.seed, self.upload.options.sheet, columns.group, columns.split)

    @property
    def kept_rows(self) -> KeptRows | None:
        """The rows that stay held out from an earlier version of the table."""
        is_kept = self.setup.ready is None and self.upload.held_out.made_for == self.basis_of_held_out
        return self.upload.held_out if is_kept else None

    # Reviews. They bear on fits alone. The check and comparisons go by the file's own labels.

    @property
    def basis_of_reviews(self) -> str:
        return digest(self.upload.options.sheet, self.columns.roles.of_classes[-1:])

    @property
    def reviews(self) -> Mapping[int, str]:
        if self.setup.ready is not None or self.setup.upload is None or not self.upload.reviews.labels:
            return {}
        return self.upload.reviews.labels if self.upload.reviews.made_for == self.basis_of_reviews else {}

    @property
    def stamp_of_reviews(self) -> str:
        return digest(sorted(self.reviews.items())) if self.reviews else ""

    @property
    def as_given(self) -> tuple[Dataset, Split]:
        """The rows and their split, with the file's own labels or with none."""
        if self.has_no_labels:
            return self.unlabelled, self.memo("no split", self.unlabelled, lambda: hold_out(self.unlabelled, 0, 0))
        return self.data, self.split

    @property
    def to_fit(self) -> tuple[Dataset, Split]:
        """What the next fit receives."""
        data, split = self.as_given
        if not self.reviews:
            return data, split
        names = data.text_columns
        roles = Roles(features=names, text=names) if self.has_no_labels else self.columns.roles
        inputs = (data, self.setup.hold_out, self.reviews)
        return self.memo("reviewed", inputs, lambda: with_reviews(data, split, self.table, roles, self.reviews))

    @property
    def rows_without_class(self) -> Array:
        """The upload's rows that are there to be classified, as positions in its table."""
        if self.setup.ready is not None:
            return np.zeros(0, dtype=int)
        if self.has_no_labels:
            return np.arange(len(self.table.lines))
        return self.memo.call(rows_without_class, self.table, self.columns.roles, self.source, self.data)

    # The tree.

    @property
    def drawing(self) -> Tree:
        """The tree as it stands. It never raises: data that cannot be read leave the tree as it last was."""
        tree = self.setup.tree
        try:
            if tree.origin == "data":
                return replace(tree, hierarchy=self.memo.call(_fitting_tree, self.source, self.labels, tree.hierarchy))
            return self.as_learnt_here(tree)
        except InputError:
            return tree

    def as_learnt_here(self, tree: Tree) -> Tree:
        is_of_other_data = tree.learnt_labels and self.label_counts.keys().isdisjoint(tree.learnt_labels)
        return Tree("user", tree.hierarchy) if is_of_other_data else tree

    @property
    def tree(self) -> Hierarchy:
        if (tree := self.drawing.hierarchy) is None:
            raise InputError("The tree has no classes yet.")
        return tree

    @property
    def flat_tree(self) -> Hierarchy:
        return self.memo.call(_flat_tree, self.source, self.labels)

    def suggest(self) -> Tree:
        """Suggest a tree. Any tree of these classes gets the flat one's split, so no held-out row is looked at."""
        flat, held_out = self.flat_tree, self.setup.hold_out
        data = _aligned(self.source, match_labels(self.source, flat, self.labels.classes), self.labels, True)
        split = hold_out(_keeping(data, self.kept_rows), held_out.share, held_out.seed)
        train = data.take(split.train)
        tree = suggest_from_rows(train.X, train.y, flat.leaves, held_out.seed, train.units, self.text_features)
        tree = with_titles_of(tree, self.drawing.hierarchy)
        return Tree("suggested", tree, _training_digest(data, split), learnt_labels=self.some_labels)

    @property
    def training_digest(self) -> str:
        return _training_digest(self.data, self.split)

    @property
    def basis_of_check(self) -> object:
        """All that decides the training rows and their classes. Regrouping the tree leaves it the same."""
        tree = self.tree
        nodes = {label: (tree.names[node], bool(tree.children[node])) for label, node in self.matching.matched.items()}
        return self.source, nodes, self.labels, self.setup.hold_out, self.kept_rows, self.text_features

    @property
    def has_seen_held_out_rows(self) -> bool:
        """Whether the tree was learnt from other rows than those that now train."""
        tree = self.drawing
        return tree.is_learnt and tree.learnt_from != self.training_digest

    # Results.

    def changed_since(self, job: Job) -> list[str]:
        """Return which of "data", "tree" and "split" differ from those that the job was given."""
        theirs = job.provenance.get("made_from") or job.provenance.get("inputs", {})
        try:
            ours = inputs_of(*self.as_given)
        except InputError:
            return ["set-up"] if theirs else []
        changed = [name for name in theirs if theirs[name] != ours[name]]
        return [name for name in changed if name != "split" or "data" not in changed]


def _labels_for(labels: Labels, counts: Mapping[str, int]) -> Labels:
    """Fit the choices to a table. A corrected one keeps those that apply, and no new label is set aside unseen."""
    present = sorted(counts)
    own, sample = digest(present), tuple(present[:: math.ceil(len(present) / _SAMPLED_LABELS)])
    if labels.made_for == own:
        return replace(labels, sample=sample)
    if not labels.sample or 2 * sum(label in counts for label in labels.sample) < len(labels.sample):
        return Labels(own, sample=sample)
    classes = {label: name for label, name in labels.classes.items() if label in counts}
    return Labels(own, classes, first_names=labels.first_names, sample=sample)


def _aligned(source: Dataset, matching: Matching, labels: Labels, set_aside_unmatched: bool) -> Dataset:
    return replace(align(source, matching, drop_unmatched=set_aside_unmatched), first_names=labels.first_names)


def _keeping(data: Dataset, kept: KeptRows | None) -> Dataset:
    return data if kept is None else with_held_out(data, kept.lines)


def _reading_text(data: Dataset, text_features: str) -> Dataset:
    return data if data.text_features == text_features else replace(data, text_features=text_features)


def _fitting_tree(source: Dataset, labels: Labels, earlier: Hierarchy | None) -> Hierarchy:
    """Return the data's tree. One that came with earlier data stays for as long as the labels match it."""
    if earlier is not None and not match_labels(source, earlier, labels.classes).problem:
        return earlier
    return _flat_tree(source, labels) if labels.classes and source.hierarchy.height == 1 else source.hierarchy


def _flat_tree(source: Dataset, labels: Labels) -> Hierarchy:
    present = set(source.y)
    classes = (labels.classes.get(name, name) for name in source.hierarchy.leaves if name in present)
    return Hierarchy.flat([name for name in dict.fromkeys(classes) if name is not None])


def _training_digest(data: Dataset, split: Split) -> str:
    """Name the training rows by their positions, which a change of features or of spelling leaves alone."""
    return digest(data.name, len(data), np.asarray(split.train, dtype=np.int64))
