"""A plan: a model whose settings have been checked against a table, and which is ready to train on it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hierviz.base import limits
from hierviz.base.arguments import resolve_seed
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.base.threads import new_cancel_flag, single_threaded_blas
from hierviz.data.tables.copies import find_units
from hierviz.data.tables.frames import with_types
from hierviz.data.tables.labels import LabelType, label_type, leaf_classes, locate_rows
from hierviz.data.trees.tree import Hierarchy
from hierviz.features.encoder import CELL_BYTES
from hierviz.features.table import TableEncoder
from hierviz.models.random_rows import draw_features
from hierviz.models.specification import Specification
from hierviz.models.training import Training

PREDICTION_CELLS = 2_000_000
"""Rows are encoded and predicted in chunks of about this many numbers."""
SPARSE_ROW = 1_000
"""A row of text or counts is budgeted as this many numbers."""
NO_LABELS = (
    "No row has a class. Only a logit model can do without: it needs a column of text, and a tree whose classes have "
    "titles, or names made of words."
)


class TrainingSet(NamedTuple):
    features: Any
    """The features are encoded, with one row a case."""
    spans: Array
    """Each row's label is a slice of the leaves, which is wider than one for a label on a group."""
    row_weights: Array | None = None
    """Each row counts as this many, which is above 0. None counts each once."""
    is_uncorrelated: bool = False
    """Whether the features lie along their own principal axes, near enough for a method to rely on it."""
    units: Array | None = None
    """Rows that share a number here must stay together in folds."""
    as_if_new: Callable[[Array], Array] | None = None
    """Gives some rows' features as a new row's would be, where those differ. A subset of the rows has none."""

    def take(self, rows: Array) -> TrainingSet:
        weights = None if self.row_weights is None else self.row_weights[rows]
        units = None if self.units is None else self.units[rows]
        return TrainingSet(self.features[rows], self.spans[rows], weights, self.is_uncorrelated, units)


class Advice(NamedTuple):
    words: str
    button: str
    settings: dict[str, Any]
    """Following the advice changes these arguments of the estimator, if any."""
    gain: float = 0.0
    """The gain in score on folds. It is 0 if nothing is advised."""
    model: str | None = None
    """The key in the catalogue of another model to fit."""


@dataclass(frozen=True, eq=False)
class Plan(ABC):
    """A plan holds checked settings and a learnt encoding. Each family of models has a subclass."""

    simulates: ClassVar[bool] = False

    estimator: Specification
    """The estimator is not fitted. It holds the settings as they were asked for, and a whole number as its seed."""
    encoder: TableEncoder
    label_type: LabelType = "text"
    memory: int = field(default=0, kw_only=True)
    """Training needs this many bytes."""
    groups: Array | None = field(default=None, kw_only=True)
    """Folds keep each of these groups of training rows together. They are stored with the rows, not the plan."""
    exposure: str = field(default="", kw_only=True)
    """How the fitted model would give training rows away, if it would."""

    @classmethod
    def learn(
        cls, estimator: Specification, X: Any, y: Any, row_weights: Array | None = None, groups: Array | None = None
    ) -> Self:
        return cls.draft(estimator, X, y, row_weights, groups).prepared(X, y, row_weights, new_cancel_flag())

    @classmethod
    def draft(
        cls, estimator: Specification, X: Any, y: Any, row_weights: Array | None = None, groups: Array | None = None
    ) -> Self:
        """Check the input and learn the encoding, so that bad input is refused before anything slow begins."""
        tree = estimator.hierarchy
        if not isinstance(tree, Hierarchy):
            raise InputError("The first argument must be a hierarchy, as `read_hierarchy` returns it.")
        X = with_types(X, estimator.text)
        if X.shape[0] == 0:
            raise InputError("The table has no rows to fit on.")
        nodes = locate_rows(X, y, tree)
        if len(np.unique(nodes)) < 2 and nodes[0] != 0:
            only = listing([tree.names[nodes[0]]])
            raise InputError(f"The training rows have a single class, {only}. A fit needs more than one class.")
        own = estimator.unfitted().set_params(random_state=resolve_seed(estimator.random_state))
        plan = cls(own, cls.learn_encoder(own, X, row_weights), label_type(y)).sized_for(X)
        if not nodes.any() and not plan.titles:
            raise InputError(NO_LABELS)
        memory = plan.working_bytes(X.shape[0]) + CELL_BYTES * plan.encoder.count_cells(X)
        limits.check_fit_memory(memory)
        return replace(plan, memory=memory, groups=groups)

    @classmethod
    def learn_encoder(cls, estimator: Specification, X: Any, row_weights: Array | None) -> TableEncoder:
        return TableEncoder.learn(X, "standard", row_weights)

    @cached_property
    def titles(self) -> list[str]:
        """Return the titles on which the prior is to be centred."""
        return []

    def check_shareable(self) -> None:
        if self.exposure:
            raise InputError(f"This run can be saved only with its rows. {self.exposure}")

    def sized_for(self, X: Any) -> Self:
        """Set memory aside for whatever `prepared` will learn."""
        return self

    def prepared(self, X: Any, y: Any, row_weights: Array | None, cancel: Array) -> Self:
        """Learn whatever is slow, so that a draft can begin. A plan that is ready stays as it is."""
        return self

    @property
    def learnt(self) -> dict[str, Any]:
        """Give what the plan knows beyond its encoder, as JSON values and arrays, to be stored."""
        return {}

    def with_learnt(self, learnt: dict[str, Any]) -> Self:
        return self

    @abstractmethod
    def working_bytes(self, n_rows: int) -> int:
        """Refuse bad settings. Return what training needs, beyond a few copies of the features."""

    @abstractmethod
    def training(self, rows: TrainingSet) -> Training: ...

    def preview(self, n_rows: int) -> Self | None:
        """Plan a much quicker, approximate way to the same answer, if there is one within the limit on memory."""
        return None

    @property
    def may_advise(self) -> bool:
        return False

    def advice(self, X: Any, y: Any, cancel: Array) -> Advice:
        """Find whether other settings would score better on folds of the training rows, if the plan `may_advise`."""
        raise NotImplementedError

    @classmethod
    def for_simulation(cls, estimator: Specification, n_features: int) -> Self:
        """Make a plan for simulated features, which need no encoding."""
        return cls(estimator, TableEncoder.identity(n_features))

    def draw_features(self, n: int, distribution: str, rng: np.random.Generator) -> Array:
        return draw_features((n, self.n_features), distribution, rng)

    @property
    def is_approximate(self) -> bool:
        """Tell whether the results only stand in for the model's own. Whatever shows them must say so."""
        return False

    @property
    def exact_estimator(self) -> Specification:
        """Give the estimator whose results an approximate plan's stand in for."""
        return self.estimator

    @property
    def traits(self) -> list[str]:
        _, *names = self.estimator.structure.tree_names
        traits = [self.hierarchy.links_in_words] if self.hierarchy.links and self.estimator.sums_groups else []
        return [*traits, f"the further tree{'s' if len(names) > 1 else ''} {listing(names)}"] if names else traits

    @property
    def variant(self) -> str:
        """Give the words to add to the model's title, such as " with ARD"."""
        return f" with {' and '.join(self.traits)}" if self.traits else ""

    @property
    def numbers_a_row(self) -> int:
        """Give the width of the widest array that predicting makes."""
        return max(SPARSE_ROW if self.encoder.is_sparse else self.n_features, len(self.hierarchy.leaves))

    @property
    def settings(self) -> dict[str, Any]:
        """Give the estimator's arguments but for the tree, with every automatic choice spelled out."""
        arguments, also = self.estimator.get_params(deep=False), list(self.estimator.also)
        settings = {name: value for name, value in arguments.items() if name not in ("hierarchy", "also", "text")}
        if self.estimator.text is not None:
            settings["text"] = list(self.estimator.text)
        return settings | {"also": also} if also else settings

    @property
    def hierarchy(self) -> Hierarchy:
        return self.estimator.hierarchy

    @property
    def seed(self) -> int:
        return int(self.estimator.random_state)

    @property
    def n_features(self) -> int:
        """Count the features after encoding."""
        return len(self.encoder.fill)

    @cached_property
    def classes(self) -> Array:
        """List every leaf, in the tree's order, as the kind of value that the labels were."""
        return leaf_classes(self.label_type, self.hierarchy)

    def encode(self, X: Any) -> Any:
        return self.encoder.transform(X)

    def training_set(self, X: Any, y: Any, row_weights: Array | None) -> TrainingSet:
        X, tree = with_types(X, self.estimator.text), self.hierarchy
        nodes = locate_rows(X, y, tree)
        return TrainingSet(self.encode(X), tree.spans[nodes], row_weights, units=find_units(X, nodes, self.groups))

    def begin(self, X: Any, y: Any, row_weights: Array | None = None) -> Training:
        """Start training, on the rows that the plan was learnt from."""
        with single_threaded_blas():
            return self.training(self.training_set(X, y, row_weights))
