"""A plan: a model whose settings have been checked against a table, and which is ready to train on it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
from scipy import sparse

from hierviz import limits
from hierviz.arguments import resolve_seed
from hierviz.arrays import Array, Arrays
from hierviz.data.labels import LabelType, label_type, leaf_classes, locate_rows
from hierviz.data.preprocessing import CELL_BYTES, Preprocessor, as_table
from hierviz.errors import InputError, listing
from hierviz.hierarchy.tree import Hierarchy
from hierviz.machinery.threads import single_threaded_blas
from hierviz.machinery.training import Training
from hierviz.models.random_rows import draw_features

if TYPE_CHECKING:
    from hierviz.models.estimator import TreeClassifier
    from hierviz.models.fitted import Fitted

Estimator = TypeVar("Estimator", bound="TreeClassifier")


class TrainingSet(NamedTuple):
    features: Any
    """Encoded, one row a case."""
    spans: Array
    """Each row's label as a slice of the leaves, which is wider than one for a label on a group."""
    row_weights: Array | None = None
    """How many rows each one counts as, above 0. None counts each once."""


@dataclass(frozen=True, eq=False)
class Plan(ABC, Generic[Estimator]):
    """Each family of models has a subclass."""

    keeps_sparse: ClassVar[bool] = False
    simulates: ClassVar[bool] = False

    estimator: Estimator
    """Not fitted. It holds the settings as they were asked for, and a whole number as its seed."""
    encoder: Preprocessor
    label_type: LabelType = "text"
    memory: int = field(default=0, kw_only=True)
    """The bytes that training needs."""

    @classmethod
    def learn(cls, estimator: Estimator, X: Any, y: Any, row_weights: Array | None = None) -> Self:
        """Check the input and learn the encoding, so that bad input is refused before anything trains."""
        tree = estimator.hierarchy
        if not isinstance(tree, Hierarchy):
            raise InputError("The first argument must be a hierarchy, as `read_hierarchy` returns it.")
        X = as_table(X)
        if X.shape[0] == 0:
            raise InputError("The table has no rows to fit on.")
        nodes = locate_rows(X, y, tree)
        if len(np.unique(nodes)) < 2:
            only = listing([tree.names[nodes[0]]])
            raise InputError(f"The training rows have a single class, {only}. A classifier needs at least two.")
        own = estimator.unfitted().set_params(random_state=resolve_seed(estimator.random_state))
        plan = cls(own, cls.learn_encoder(own, X, row_weights), label_type(y))
        stays_sparse = sparse.issparse(X) and cls.keeps_sparse and plan.encoder.scaling != "standard"
        memory = plan.working_bytes(X.shape[0]) + CELL_BYTES * (X.nnz if stays_sparse else X.shape[0] * plan.n_features)
        limits.check_fit_memory(memory)
        return replace(plan, memory=memory)

    @classmethod
    def learn_encoder(cls, estimator: Estimator, X: Any, row_weights: Array | None) -> Preprocessor:
        return Preprocessor.learn(X, "standard", row_weights)

    @abstractmethod
    def working_bytes(self, n_rows: int) -> int:
        """Refuse bad settings. Return what training needs, beyond a few copies of the features."""

    @abstractmethod
    def training(self, rows: TrainingSet) -> Training: ...

    @abstractmethod
    def fitted(self, arrays: Arrays) -> Fitted[Any]:
        """From a training's results, which may be those of a stored file."""

    def preview(self, n_rows: int) -> Self | None:
        """A much quicker, approximate way to the same answer, if there is one within the limit on memory."""
        return None

    @classmethod
    def for_simulation(cls, estimator: Estimator, n_features: int) -> Self:
        """With features that need no encoding."""
        return cls(estimator, Preprocessor.identity(n_features))

    def draw_truth(self, fixed_taus: Array, rng: np.random.Generator) -> Fitted[Any]:
        """For a family that `simulates`: parameters from its prior. Each group's τ is given, or NaN."""
        raise NotImplementedError

    def draw_features(self, n: int, distribution: str, rng: np.random.Generator) -> Array:
        return draw_features((n, self.n_features), distribution, rng)

    @property
    def is_approximate(self) -> bool:
        """Whether its results only stand in for the model's own. Whatever shows them must say so."""
        return False

    @property
    def exact_estimator(self) -> Estimator:
        """The one whose results an approximate plan's stand in for."""
        return self.estimator

    @property
    def variant(self) -> str:
        """What to add to the model's title."""
        return ""

    @property
    def numbers_a_row(self) -> int:
        """The width of the widest array that predicting makes."""
        return max(self.n_features, len(self.hierarchy.leaves))

    @property
    def settings(self) -> dict[str, Any]:
        """The estimator's arguments but for the tree, with every automatic choice spelled out."""
        return {name: value for name, value in self.estimator.get_params(deep=False).items() if name != "hierarchy"}

    @property
    def hierarchy(self) -> Hierarchy:
        return self.estimator.hierarchy

    @property
    def seed(self) -> int:
        return int(self.estimator.random_state)

    @property
    def n_features(self) -> int:
        """After encoding."""
        return len(self.encoder.fill)

    @cached_property
    def classes(self) -> Array:
        """Every leaf, in the tree's order, as the kind of value that the labels were."""
        return leaf_classes(self.label_type, self.hierarchy)

    def encode(self, X: Any) -> Any:
        return self.encoder.transform(X, keep_sparse=self.keeps_sparse)

    def begin(self, X: Any, y: Any, row_weights: Array | None = None) -> Training:
        """On the rows that it was learnt from."""
        X, tree = as_table(X), self.hierarchy
        with single_threaded_blas():
            return self.training(TrainingSet(self.encode(X), tree.spans[locate_rows(X, y, tree)], row_weights))
