"""A fitted model, as a value. Runs, files, figures and simulation use it, and an estimator wraps it."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array, Arrays
from hierviz.base.threads import single_threaded_blas
from hierviz.data.tables.frames import as_table, take_rows
from hierviz.data.trees.tree import Hierarchy
from hierviz.features.table import TableEncoder
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.plan import PREDICTION_CELLS, Plan
from hierviz.models.random_rows import draw_classes
from hierviz.models.structure import Structure

OwnPlan = TypeVar("OwnPlan", bound=Plan)
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Fitted(ABC, Generic[OwnPlan]):
    """A fitted model, with a subclass for each family. Probabilities come in the order of `hierarchy.leaves`."""

    has_draws: ClassVar[bool] = False
    """Whether it is a posterior, and not one set of parameters."""

    plan: OwnPlan
    arrays: Arrays
    """All that training gave, as it is stored. Only the family's own code reads them by name."""

    @staticmethod
    def of(plan: Plan, arrays: Arrays) -> Fitted[Any]:
        """Build the plan's own kind of model from a training's results, which may be those of a stored file."""
        return plan.estimator.fitted_type(plan, arrays)

    @classmethod
    def from_prior(cls, plan: OwnPlan, fixed_taus: Array, rng: np.random.Generator) -> Fitted[Any]:
        """Draw parameters from the prior, in a family that `simulates`. Each node's τ is given, or NaN."""
        raise NotImplementedError

    @abstractmethod
    def probabilities(self, features: Any) -> Array:
        """Return the probability of every leaf, for encoded rows."""

    def check_shapes(self) -> None:
        """Raise `ValueError` if stored arrays do not fit the tree and the features. Kernels do not check."""

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return Diagnostics()

    @property
    def settings(self) -> dict[str, Any]:
        """Return the estimator's arguments that repeat this fit."""
        return self.plan.settings

    def is_repeatable(self, as_asked: OwnPlan, n_rows: int) -> bool:
        """Return whether one unbroken fit with these `settings` repeats it. `as_asked` is the plan that it began by."""
        return True

    @property
    def settings_without_trees(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name != "also"}

    @property
    def remarks(self) -> list[str]:
        """Return the choices that were made for the user."""
        return []

    @property
    def predicts_by_mean(self) -> bool:
        """Return whether its probabilities come from its mean weights, which is bolder than its posterior's average."""
        return False

    @property
    def is_calibrated(self) -> bool:
        """Return whether folds have chosen its temperature, as they do in every fit of its kind."""
        return False

    @property
    def log_taus(self) -> Array:
        """Return draws × nodes of log τ, in a family whose charts include "shrinkage"."""
        raise NotImplementedError

    def draw_prior_log_taus(self, n: int, rng: np.random.Generator) -> Array:
        raise NotImplementedError

    @property
    def members(self) -> dict[str, Fitted[Any]]:
        """Return the models that it combines, by title."""
        return {}

    @property
    def can_tell_novelty(self) -> bool:
        return False

    def novelty(self, X: Any) -> pd.DataFrame:
        """Say of each raw row whether it is unlike every class, if the model `can_tell_novelty`."""
        raise NotImplementedError

    @property
    def found_average_underconfident(self) -> bool:
        """Return whether it tried its posterior's average on folds, and did better without."""
        return False

    def without_rows(self) -> Fitted[Any]:
        """Return the model to share: one from which no training row can be read. Refuse if there is none."""
        self.plan.check_shareable()
        return self

    @property
    def changes_without_rows(self) -> bool:
        """Return whether the model to share predicts differently, as only one from an earlier release does."""
        return False

    @property
    def is_approximate(self) -> bool:
        return self.plan.is_approximate

    @property
    def can_train_more(self) -> bool:
        """Return whether it can go on, or has ended for a reason that more steps would not change."""
        return True

    def thinned(self, budget: int, fewest_draws: int = 8) -> Self:
        """Return a model that predicts nearly as this one does, with about `budget` operations a row."""
        return self

    def single_draws(self, n: int) -> list[Self]:
        """Return models that each hold one draw from the posterior, if it `has_draws`."""
        return []

    def one_draw(self, rng: np.random.Generator) -> Self:
        """Return a model that can serve as the truth of a simulation."""
        return self

    def draw_rows(self, n: int, distribution: str, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return encoded features, and their classes as positions among the leaves."""
        features = self.plan.draw_features(n, distribution, rng)
        return features, draw_classes(np.log(np.maximum(self.probabilities(features), 1e-300)), rng)

    @property
    def hierarchy(self) -> Hierarchy:
        return self.plan.hierarchy

    @property
    def structure(self) -> Structure:
        return self.plan.estimator.structure

    @property
    def encoder(self) -> TableEncoder:
        return self.plan.encoder

    @property
    def gives_probabilities(self) -> bool:
        return self.plan.estimator.gives_probabilities

    def as_estimator(self) -> Any:
        """Wrap it in a copy of the scikit-learn estimator that its plan was made from."""
        estimator = copy.copy(self.plan.estimator)
        estimator.fitted_ = self
        return estimator

    def predict(self, X: Any) -> Array:
        """Return probabilities for raw rows."""
        return np.concatenate([probabilities for _, probabilities in self.predict_in_chunks(X)])

    def predict_in_chunks(self, X: Any) -> Iterator[tuple[slice, Array]]:
        return self._in_chunks(self.predict_chunk, X)

    def predict_chunk(self, X: Any) -> Array:
        return self.probabilities(self.plan.encode(X))

    def predict_novelty(self, X: Any) -> pd.DataFrame:
        return pd.concat([part for _, part in self._in_chunks(self.novelty, X)], ignore_index=True)

    def _in_chunks(self, function: Callable[[Any], Result], X: Any) -> Iterator[tuple[slice, Result]]:
        X = as_table(X)
        size = max(PREDICTION_CELLS // self.plan.numbers_a_row, 1)
        for start in range(0, max(X.shape[0], 1), size):
            rows = slice(start, start + size)
            with single_threaded_blas():
                result = function(take_rows(X, rows))
            yield rows, result


AnyFitted = Fitted[Any]
