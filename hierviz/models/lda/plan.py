"""From a corLDA estimator's settings to its prior, and to rows without empty cells."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.base.errors import InputError, listing
from hierviz.base.threads import single_threaded_blas
from hierviz.data.tables.frames import as_frame, with_types
from hierviz.data.tables.labels import locate_rows
from hierviz.data.tables.marks import text_columns
from hierviz.features.table import TableEncoder
from hierviz.models.folds import MOST_SCORED_CELLS
from hierviz.models.lda.exposure import exposure
from hierviz.models.lda.imputation import Imputer
from hierviz.models.lda.model import MeanPrior, branch_lengths
from hierviz.models.lda.training import SHRINKAGES, solve
from hierviz.models.plan import Plan, TrainingSet
from hierviz.models.specification import Specification
from hierviz.models.training import InPieces, Training

NUMBER_BYTES = 8


@dataclass(frozen=True, eq=False)
class LDAPlan(Plan):
    simulates = True

    imputer: Imputer | None = field(default=None, kw_only=True)

    @classmethod
    def draft(
        cls, estimator: Specification, X: Any, y: Any, row_weights: Array | None = None, groups: Array | None = None
    ) -> Self:
        return super().draft(estimator, X, y, row_weights, groups).with_exposure(X, y, row_weights)

    def with_exposure(self, X: Any, y: Any, row_weights: Array | None) -> Self:
        X, tree = with_types(X, self.estimator.text), self.hierarchy
        is_wide = self.encoder.is_sparse and X.shape[0] - len(tree.leaves) < self.n_features
        return replace(
            self, exposure=exposure(X, locate_rows(X, y, tree), row_weights, tree, is_sparse_and_wide=is_wide)
        )

    @classmethod
    def learn_encoder(cls, estimator: Specification, X: Any, row_weights: Array | None) -> TableEncoder:
        encoder = TableEncoder.learn(X, "standard", row_weights, text_features=estimator.text_features)
        if encoder.reads_text and estimator.text_features == "words":
            raise InputError(
                f"Discriminant analysis needs measurements, and {listing(text_columns(as_frame(X)))} is read as words. "
                "Read the text by its meaning, leave it out, or choose corMNL."
            )
        return encoder

    def prepared(self, X: Any, y: Any, row_weights: Array | None, cancel: Array) -> Self:
        if self.imputer is not None or not self.encoder.can_have_empty_cells:
            return self
        X = with_types(X, self.estimator.text)
        with single_threaded_blas():
            return replace(self, imputer=Imputer.learn(self.encoder.transform(X), self.encoder.empty_cells(X)))

    def encode(self, X: Any) -> Any:
        features = self.encoder.transform(X)
        return features if self.imputer is None else self.imputer(features, self.encoder.empty_cells(X))

    def empty_cells(self, X: Any) -> Array | None:
        return None if self.imputer is None else self.encoder.empty_cells(X)

    @cached_property
    def prior(self) -> MeanPrior:
        structure = self.estimator.structure
        return MeanPrior(structure, branch_lengths(structure) if self.estimator.use_lengths else None)

    @property
    def traits(self) -> list[str]:
        return super().traits if self.prior.lengths is None else ["branch lengths", *super().traits]

    @property
    def numbers_a_row(self) -> int:
        return max(super().numbers_a_row, self.n_features)

    @property
    def learnt(self) -> dict[str, Any]:
        return {"imputer": self.imputer and self.imputer._asdict(), "exposure": self.exposure}

    def with_learnt(self, learnt: dict[str, Any]) -> Self:
        imputer = Imputer(**learnt["imputer"]) if learnt["imputer"] else None
        if imputer and {len(array) for array in imputer} != {self.n_features}:
            raise ValueError("the factors do not fit the features")
        return replace(self, imputer=imputer, exposure=str(learnt["exposure"]))

    def working_bytes(self, n_rows: int) -> int:
        structure, width = self.prior.structure, self.n_features
        of_rows = 6 * n_rows * width + 6 * min(n_rows, width) ** 2
        of_classes = 16 * len(structure) * width + 4 * len(structure) * min(width, 400)
        of_folds = (3 * len(SHRINKAGES) + 8) * min(n_rows * len(structure.leaves), 2 * MOST_SCORED_CELLS)
        of_links = 8 * len(structure) ** 2 if len(structure.links) else 0
        return NUMBER_BYTES * (of_rows + of_classes + of_folds + of_links)

    def training(self, rows: TrainingSet) -> Training:
        def train(cancel: Array) -> Arrays:
            n_left_out = np.sum(np.ptp(rows.spans, axis=1) > 1)
            return solve(self.prior, rows, self.seed, cancel).arrays() | {"n_left_out": n_left_out}

        return InPieces([train])
