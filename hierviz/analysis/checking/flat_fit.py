"""The one quick fit behind a check, of a flat model on the classes that have rows."""

from collections.abc import Collection, Generator
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.analysis.checking.evidence import Evidence, evidence_from
from hierviz.analysis.checking.repeats import row_weights
from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.digests import digest
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.frames import as_frame, as_table, take_rows
from hierviz.data.tables.marks import text_columns
from hierviz.data.tables.splits import stratified_sample
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.logit.estimators import MNL
from hierviz.models.logit.mode.training import ROUNDS, ModeTraining
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.logit.quick.training import QuickTraining
from hierviz.models.training import run_through

MOST_ROWS = 50_000
"""The most rows to check on. Beyond this it is the features that limit the check, so a sample serves as well."""
MOST_SPARSE_CELLS, FEWEST_ROWS_A_CLASS = 450_000, 20
"""Text has a feature for each row, so it is sampled sooner: at this many rows × classes."""


class FlatFit:
    """The fit behind an `Evidence`. Bad input is refused when it is made."""

    def __init__(
        self,
        X: Any,
        labels: Any,
        classes: Collection[str],
        seed: int,
        units: Array | None = None,
        text_features: str = "words",
    ) -> None:
        """Plan the fit. `labels` name nodes, `classes` name the leaves, and `units` are as in a `Dataset`."""
        labels = pd.Series(np.asarray(labels, dtype=object))
        is_class = labels.isin(list(classes))
        self._labelled_groups = frozenset(labels[~is_class])
        codes, seen = pd.factorize(labels[is_class])
        limits.check_count(len(seen), limits.CHECKED_CLASSES, "For a check of the tree, the data set", "classes")
        if len(seen) < 2:
            raise InputError("A check of the tree needs training rows of at least two classes.")
        X, most = as_table(X), MOST_ROWS
        if sparse.issparse(X) or text_columns(as_frame(X)):
            most = min(most, max(MOST_SPARSE_CELLS // len(seen), FEWEST_ROWS_A_CLASS * len(seen)))
        chosen = stratified_sample(codes, min(len(codes), most), np.random.default_rng(seed))
        chosen = np.union1d(chosen, np.unique(codes, return_index=True)[1])
        self.classes: tuple[str, ...] = tuple(seen)
        rows = np.flatnonzero(is_class)[chosen]
        self._X, self._codes, self._units = take_rows(X, rows), codes[chosen], None if units is None else units[rows]
        numbered = Hierarchy.flat([str(code) for code in range(len(seen))])
        flat = MNL(numbered, sampler="quick", text_features=text_features, use_names=False, random_state=seed)
        self.plan = LogitPlan.draft(flat, self._X, self._codes)
        self.progress = 0.0

    @classmethod
    def of(cls, data: Dataset, seed: int) -> Self:
        return cls(data.X, data.y, data.hierarchy.leaves, seed, data.units, data.text_features)

    @property
    def digest(self) -> str:
        """Hash all that decides the evidence, but for the features' values."""
        reading = self.plan.encoder.describe()
        return digest(self.classes, sorted(self._labelled_groups), self._codes, self._units, self.plan.seed, reading)

    def steps(self, cancel: Array) -> Generator[None, None, Evidence]:
        """Fit, yielding between chunks of training, and return the evidence."""
        X, codes, units = self._X, self._codes, self._units
        for _ in self.plan.encoder.read_ahead(X):
            yield
        weights = None if units is None else row_weights(self.plan.encode(X), codes, units)
        training = self.plan.prepared(X, codes, weights, cancel).begin(X, codes, weights)
        assert isinstance(training, QuickTraining | ModeTraining)
        if isinstance(training, ModeTraining):
            training.n_steps = ROUNDS  # folds would raise τ until the rows left no curvature, and so no evidence
        for _ in training.steps(cancel):
            self.progress = training.progress
            yield
        return evidence_from(training.stand_in(cancel), self.classes, codes, weights, self._labelled_groups)

    def finish(self) -> Evidence:
        return run_through(self.steps)
