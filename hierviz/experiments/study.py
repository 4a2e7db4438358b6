"""A study: which models to fit on which rows. Any one of its fits can be made anywhere, from the study alone."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from hierviz.arrays import Array
from hierviz.catalogue import entry_named
from hierviz.data.dataset import Dataset
from hierviz.data.splits import Split
from hierviz.data.suggestion import suggest_hierarchy
from hierviz.evaluation.metrics import Predictions
from hierviz.experiments import protocols
from hierviz.hierarchy.edits import shuffled
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.estimator import TreeClassifier
from hierviz.models.simulation import simulate

SCORING_OPERATIONS = 500_000_000
FEWEST_SCORING_DRAWS = 400


@dataclass(frozen=True)
class Arm:
    name: str
    model: str
    """A key of the catalogue."""
    tree: Hierarchy
    settings: Mapping[str, Any] = field(default_factory=dict)
    suggest: bool = False
    """Learn the tree again from each split's training rows."""
    shuffle: bool = False
    """Deal the classes to the leaves afresh in each split."""
    most_features: int | None = None
    """Of a sparse matrix, keep this many of the columns that are most often set in training."""


class Cell(NamedTuple):
    """One fit: positions in `Study.arms` and `Study.levels`, and the number of the repeat."""

    arm: int
    level: int
    repeat: int


@dataclass(frozen=True)
class Outcome:
    predictions: Predictions
    """With classes as positions among the leaves of `Study.tree`."""
    rows: Array
    """Which rows of the data were scored."""
    train_counts: Array
    """Training rows in each class."""
    converged: bool


@dataclass(frozen=True, eq=False)
class Study:
    kind: str
    """Names the report."""
    title: str
    data: Dataset | None
    arms: tuple[Arm, ...]
    protocol: str
    """A key of `protocols.PROTOCOLS`, or "simulated"."""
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
        """Whole repeats come first, so that early results are paired."""
        sizes = (self.repeats, len(self.levels), len(self.arms))
        return [Cell(arm, level, repeat) for repeat, level, arm in product(*map(range, sizes))]

    def prepare(self, cell: Cell) -> tuple[TreeClassifier, Dataset, Dataset, Array]:
        """The estimator, its training and test rows, and where the test rows lie in the data."""
        arm, (data, split) = self.arms[cell.arm], self._rows(cell)
        train, test = data.take(split.train), data.take(split.test)
        if arm.most_features:
            common = np.sort(np.argsort(-np.ravel((train.X != 0).sum(axis=0)), kind="stable")[: arm.most_features])
            train, test = (replace(side, X=side.X[:, common]) for side in (train, test))
        rng = np.random.default_rng([self.seed, cell.level, cell.repeat, 1])
        seed = int(rng.integers(2**31))
        tree = suggest_hierarchy(train.X, train.y, arm.tree.leaves) if arm.suggest else arm.tree
        tree = shuffled(tree, rng) if arm.shuffle else tree
        # Every arm sees the same rows. A label on a group would mean something else in another tree.
        train = train.take(np.flatnonzero(train.y.isin(self.tree.leaves)))
        return entry_named(arm.model).build(tree, **arm.settings, random_state=seed), train, test, split.test

    def fit(self, cell: Cell, cancel: Array) -> Generator[None, None, Outcome]:
        """Yields between chunks of training."""
        estimator, train, test, rows = self.prepare(cell)
        plan = estimator.plan(train.X, train.y)
        training = plan.begin(train.X, train.y)
        yield from training.steps(cancel)
        model = plan.fitted(training.results())
        scored = np.flatnonzero(test.y.isin(self.tree.leaves))
        test = test.take(scored)
        own = Predictions.of(
            model.lightened(SCORING_OPERATIONS // max(len(test), 1), FEWEST_SCORING_DRAWS), test.X, test.y
        )
        position = np.array(
            [self.tree.spans[self.tree.index[leaf], 0] for leaf in model.hierarchy.leaves], dtype=np.int16
        )
        predictions = Predictions(
            position[own.truth],
            position[own.predicted],
            own.log_probability.astype(np.float32),
            own.confidence.astype(np.float32),
        )
        counts = train.y.value_counts().reindex(self.tree.leaves, fill_value=0).to_numpy()
        return Outcome(predictions, rows[scored].astype(np.int32), counts, model.diagnostics.predicts_well)

    def _rows(self, cell: Cell) -> tuple[Dataset, Split]:
        level = self.levels[cell.level]
        if self.data is not None:
            return self.data, protocols.PROTOCOLS[self.protocol](self.data, level, cell.repeat, self.seed, self.options)
        source, n_rows, distribution = self.arms[level[0]], level[1], level[2]
        model = entry_named(source.model).build(source.tree, **source.settings)
        rng = np.random.default_rng([self.seed, level[0], cell.repeat])
        while True:  # a classifier needs two classes
            data = simulate(
                model, n_rows, self.options["n_features"], rng, distribution=distribution, n_test=self.options["n_test"]
            )
            if data.y[:n_rows].nunique() > 1:
                return data, Split(np.arange(n_rows), np.arange(n_rows, len(data)))
