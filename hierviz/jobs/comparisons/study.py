"""A study: which models to fit on which rows. Any one of its fits can be made anywhere, from the study alone."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from hierviz.analysis.checking.check import Check, ClassSummary
from hierviz.analysis.checking.covariance import FittedTree
from hierviz.analysis.checking.findings import Findings
from hierviz.analysis.checking.flat_fit import FlatFit
from hierviz.analysis.checking.moves import mend
from hierviz.analysis.checking.search import advise, suggest
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.splits import Split, hold_out
from hierviz.data.trees.edits import shuffled, with_renamed_classes
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs import fitting
from hierviz.jobs.comparisons import protocols
from hierviz.jobs.comparisons.calibration import calibrated
from hierviz.models.catalogue import entry_named
from hierviz.models.estimator import TreeClassifier
from hierviz.models.simulation import simulate

SCORING_OPERATIONS = 500_000_000
FEWEST_SCORING_DRAWS = 400


@dataclass(frozen=True)
class Arm:
    name: str
    model: str
    """The model's key in the catalogue."""
    tree: Hierarchy
    settings: Mapping[str, Any] = field(default_factory=dict)
    suggest: bool = False
    """Learn the tree again from each split's training rows."""
    shuffle: bool = False
    """Deal the classes to the leaves afresh in each split, in one way for all the trees."""
    most_features: int | None = None
    """How many of a sparse matrix's columns to keep: those that are most often set in training."""
    mend: bool = False
    """Follow the advice that each split's training rows give."""
    also: tuple[Hierarchy, ...] = ()
    calibrate: bool = False
    """Give each fit a temperature, from folds of its training rows."""
    without: tuple[str, ...] = ()
    """The columns that it leaves out."""

    def build(self, tree: Hierarchy, seed: int | None = None) -> TreeClassifier:
        entry = entry_named(self.model)
        return entry.build(tree, **self.settings, **entry.with_trees(self.also), random_state=seed)

    @property
    def learns_its_tree(self) -> bool:
        return self.suggest or self.mend

    def tree_for(self, train: Dataset, seed: int, cancel: Array) -> Generator[None, None, Hierarchy]:
        """Return the arm's tree before any shuffle, learning it from the training rows if need be."""
        if not self.learns_its_tree:
            return self.tree
        evidence = yield from FlatFit.of(train, seed).steps(cancel)
        if self.suggest:
            return suggest(evidence, self.tree.leaves)
        return mend(self.tree, advise(FittedTree(evidence, self.tree))).tree


class Cell(NamedTuple):
    """One fit: positions in `Study.arms` and `Study.levels`, and the number of the repeat."""

    arm: int
    level: int
    repeat: int


class CheckedRows(NamedTuple):
    """The split on whose training rows a study checks its tree."""

    share: float
    seed: int
    is_learnt: bool
    """Whether the tree has seen those rows, so that the check must read the held-out ones."""


CHECKED = Cell(arm=1, level=0, repeat=0)


@dataclass(frozen=True)
class Outcome:
    predictions: Predictions
    """The predictions, with classes as positions among the leaves of `Study.tree`."""
    rows: Array
    """Which rows of the data were scored."""
    train_counts: Array
    """Training rows in each class."""
    converged: bool
    check: Findings | None = None
    """The check's findings, in the one fit of a study that also checks its arm's tree."""


@dataclass(frozen=True, eq=False)
class Study:
    kind: str
    """The name of the report that presents it."""
    title: str
    data: Dataset | None
    arms: tuple[Arm, ...]
    protocol: str
    """How rows are chosen: a key of `protocols.PROTOCOLS`, or "simulated"."""
    levels: tuple[Any, ...]
    """What the protocol varies, such as the number of training rows."""
    repeats: int
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def tree(self) -> Hierarchy:
        return self.arms[0].tree if self.data is None else self.data.hierarchy

    @property
    def cells(self) -> list[Cell]:
        """List every fit. Whole repeats come first, so that early results are paired."""
        sizes = (self.repeats, len(self.levels), len(self.arms))
        return [Cell(arm, level, repeat) for repeat, level, arm in product(*map(range, sizes))]

    def rows_of(self, cell: Cell) -> tuple[Dataset, Dataset, Array]:
        """Return a fit's training and test rows, and where the test rows lie in the data."""
        arm, (data, split) = self.arms[cell.arm], self._split(cell)
        train, test = data.take(split.train), data.take(split.test)
        if arm.most_features:
            common = np.sort(np.argsort(-np.ravel((train.X != 0).sum(axis=0)), kind="stable")[: arm.most_features])
            train, test = (replace(side, X=side.X[:, common]) for side in (train, test))
        train, test = train.without_columns(arm.without), test.without_columns(arm.without)
        # Every arm sees the same rows. A label on a group would mean something else in another tree.
        return train.take(np.flatnonzero(train.y.isin(self.tree.leaves))), test, split.test

    def estimator_of(self, cell: Cell, train: Dataset, cancel: Array) -> Generator[None, None, TreeClassifier]:
        arm, rng = self.arms[cell.arm], np.random.default_rng([self.seed, cell.level, cell.repeat, 1])
        seed = int(rng.integers(2**31))
        tree = yield from arm.tree_for(train, seed, cancel)
        if not arm.shuffle:
            return arm.build(tree, seed).reading_text(train.text_features)
        dealt = shuffled(tree, rng)
        names = dict(zip(tree.leaves, dealt.leaves, strict=True))
        arm = replace(arm, also=tuple(with_renamed_classes(other, names) for other in arm.also))
        return arm.build(dealt, seed).reading_text(train.text_features)

    def memory_of(self, cell: Cell) -> int:
        """Return the bytes that a fit needs. Bad input is refused here, before anything is fitted."""
        arm, (train, *_) = self.arms[cell.arm], self.rows_of(cell)
        learning = FlatFit.of(train, 0).plan.memory if arm.learns_its_tree else 0
        estimator = arm.build(arm.tree).reading_text(train.text_features)
        return max(estimator.plan_type.draft(estimator, train.X, train.y).memory, learning)

    def fit(self, cell: Cell, cancel: Array) -> Generator[None, None, Outcome]:
        """Make and score one fit, yielding between chunks of training."""
        check = (yield from self._check(cancel)) if cell == CHECKED and "check" in self.options else None
        train, test, rows = self.rows_of(cell)
        scored = np.flatnonzero(test.y.isin(self.tree.leaves))
        test = test.take(scored)
        estimator = yield from self.estimator_of(cell, train, cancel)
        plan = yield from fitting.prepare(estimator, train, cancel)
        yield from fitting.read_ahead(plan, test)
        model = yield from fitting.fit(plan, train, cancel)
        if self.arms[cell.arm].calibrate:
            scorer = yield from calibrated(model, plan.training_set(train.X, train.y, None), plan.seed, cancel)
        else:
            scorer = model.thinned(SCORING_OPERATIONS // max(len(test), 1), FEWEST_SCORING_DRAWS)
        own = Predictions.of(scorer, test.X, test.y).renumbered(model.hierarchy, self.tree)
        log_probability, confidence = own.log_probability.astype(np.float32), own.confidence.astype(np.float32)
        predictions = Predictions(
            own.truth.astype(np.int16), own.predicted.astype(np.int16), log_probability, confidence
        )
        counts = train.y.value_counts().reindex(self.tree.leaves, fill_value=0).to_numpy()
        return Outcome(predictions, rows[scored].astype(np.int32), counts, model.diagnostics.predicts_well, check)

    def _check(self, cancel: Array) -> Generator[None, None, Findings | None]:
        """Check the tree as the option `check` says. Return None if the rows are too few, or the classes too many."""
        assert self.data is not None
        share, seed, is_learnt = CheckedRows(*self.options["check"])
        train, test = map(self.data.take, hold_out(self.data, share, seed))
        rows = test if is_learnt else train
        try:
            tree = yield from self.arms[CHECKED.arm].tree_for(train, seed, cancel)
            evidence = yield from FlatFit.of(rows, seed).steps(cancel)
        except InputError:
            return None
        return Findings.of(Check.of(ClassSummary(evidence), FittedTree(evidence, tree), with_advice=rows is train))

    def _split(self, cell: Cell) -> tuple[Dataset, Split]:
        level = self.levels[cell.level]
        if self.data is not None:
            return self.data, protocols.PROTOCOLS[self.protocol](self.data, level, cell.repeat, self.seed, self.options)
        source, n_rows, distribution = self.arms[level[0]], level[1], level[2]
        model = source.build(source.tree)
        rng = np.random.default_rng([self.seed, level[0], cell.repeat])
        while True:  # a classifier needs two classes
            data = simulate(
                model, n_rows, self.options["n_features"], rng, distribution=distribution, n_test=self.options["n_test"]
            )
            if data.y[:n_rows].nunique() > 1:
                return data, Split(np.arange(n_rows), np.arange(n_rows, len(data)))
