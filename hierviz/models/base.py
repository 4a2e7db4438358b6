"""What every estimator shares: scikit-learn's protocol, raw columns in, and probabilities for every leaf out."""

from __future__ import annotations

import copy
import numbers
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from hierviz import limits
from hierviz.arrays import Array, Arrays
from hierviz.data.labels import leaf_classes, leaf_positions, locate
from hierviz.data.preprocessing import CELL_BYTES, Preprocessor, as_frame, take_rows
from hierviz.errors import InputError, listing
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.convergence import Convergence
from hierviz.models.training import Training, single_threaded_blas
from hierviz.notices import Notice, Remedy

PREDICTION_CELLS = 2_000_000
"""Rows are encoded and predicted in chunks of about this many numbers."""


class TreeClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Inside hierviz, probabilities come in the order of `hierarchy.leaves`. Only the public methods sort them."""

    _keeps_sparse: ClassVar[bool] = False

    hierarchy: Hierarchy
    random_state: Any

    _preprocessor: Preprocessor
    _leaf_classes: Array
    _results: Arrays
    _seed: int

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from raw columns `X`, and labels `y` that name nodes of the hierarchy."""
        training = self._begin(X, y)
        training.run()
        self._results = training.results()
        if trouble := self._trouble():
            warnings.warn(str(trouble.advising(Remedy.SETTINGS)), ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> Array:
        """One row a case, and one column for each of `classes_`."""
        return self._leaf_probabilities(X)[:, np.argsort(self._leaf_classes)]

    def predict(self, X: Any) -> Array:
        best = self._leaf_probabilities(X).argmax(axis=1)
        return self._leaf_classes[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy over the rows that are labelled with a class, not a group."""
        truth = leaf_positions(self._locate(X, y), self.hierarchy)
        weights = (truth >= 0) * (1.0 if sample_weight is None else np.asarray(sample_weight))
        return float(np.average(self._leaf_probabilities(X).argmax(axis=1) == truth, weights=weights))

    @property
    def classes_(self) -> Array:
        """Every leaf, seen in training or not, sorted."""
        return np.sort(self._leaf_classes)

    @property
    def n_features_in_(self) -> int:
        return len(self._preprocessor.columns)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_results")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.categorical = True
        return tags

    # What each family supplies.

    @abstractmethod
    def _learn_preprocessing(self, X: Any) -> Preprocessor: ...

    @abstractmethod
    def _check_settings(self, n_rows: int, n_features: int) -> int:
        """Refuse bad settings. Return the bytes that training needs, beyond a few copies of the features."""

    @abstractmethod
    def _training(self, features: Any, nodes: Array) -> Training: ...

    @abstractmethod
    def _probabilities(self, features: Any) -> Array:
        """Leaf probabilities of encoded rows."""

    def _resolved_params(self) -> dict[str, Any]:
        """The settings with every default and automatic choice spelled out, so that they repeat this fit."""
        return dict(self.get_params(deep=False), random_state=self._seed)

    def _gives_probabilities(self) -> bool:
        return True

    def _convergence(self) -> Convergence | None:
        return None

    def _single_draws(self, n: int) -> list[Self]:
        """Fitted models that each hold one draw from the posterior, if there is one."""
        return []

    def _trouble(self) -> Notice | None:
        """What went wrong in training, and what to change."""
        return None

    def _can_train_more(self) -> bool:
        """False once training has ended for a reason that more steps would not change."""
        return True

    def _remarks(self) -> list[str]:
        """The choices that were made for the user."""
        return []

    @abstractmethod
    def _results_fit(self) -> bool:
        """Whether the results have the shapes that the tree and the features call for. Kernels do not check."""

    def _numbers_a_row(self) -> int:
        """The width of the widest array that predicting makes."""
        return max(len(self._preprocessor.fill), len(self._leaf_classes))

    def _lightened(self, budget: int, fewest_draws: int = 8) -> Self:
        """A fitted model that predicts nearly as this one does, with about `budget` operations a row."""
        return self

    # What the rest of hierviz calls.

    def _prepare(self, X: Any, y: Any) -> int:
        """Check the input and learn the preprocessing. Return the memory that training needs, in bytes."""
        if not isinstance(self.hierarchy, Hierarchy):
            raise InputError("The first argument must be a hierarchy, as `read_hierarchy` returns it.")
        X = _as_table(X)
        if X.shape[0] == 0:
            raise InputError("The table has no rows to fit on.")
        nodes = self._locate(X, y)
        if len(np.unique(nodes)) < 2:
            only = listing([self.hierarchy.names[nodes[0]]])
            raise InputError(f"The training rows have a single class, {only}. A classifier needs at least two.")
        self.__dict__.pop("_results", None)
        self._preprocessor = self._learn_preprocessing(X)
        self._leaf_classes = leaf_classes(y, self.hierarchy)
        self._seed = resolve_seed(self.random_state)
        n_rows, n_features = X.shape[0], len(self._preprocessor.fill)
        stays_sparse = sparse.issparse(X) and self._keeps_sparse and self._preprocessor.scaling != "standard"
        needed = self._check_settings(n_rows, n_features) + CELL_BYTES * (
            X.nnz if stays_sparse else n_rows * n_features
        )
        limits.check_fit_memory(needed)
        return needed

    def _locate(self, X: Any, y: Any) -> Array:
        nodes, n_rows = locate(y, self.hierarchy), X.shape[0] if hasattr(X, "shape") else len(X)
        if n_rows != len(nodes):
            raise InputError(f"There are {n_rows:,} rows of features but {len(nodes):,} labels.")
        return nodes

    def _begin(self, X: Any, y: Any, *, prepared: bool = False) -> Training:
        if not prepared:
            self._prepare(X, y)
        with single_threaded_blas():  # threads change its rounding, and with that every draw
            return self._training(self._encode(X), locate(y, self.hierarchy))

    def _with_results(self, results: Arrays) -> Self:
        fitted = copy.copy(self)
        fitted._results = results
        return fitted

    def _encode(self, X: Any) -> Any:
        return self._preprocessor.transform(X, keep_sparse=self._keeps_sparse)

    def _leaf_probabilities(self, X: Any) -> Array:
        return np.concatenate([probabilities for _, probabilities in self._probability_chunks(X)])

    def _probability_chunks(self, X: Any) -> Iterator[tuple[slice, Array]]:
        check_is_fitted(self)
        X = _as_table(X)
        size = max(PREDICTION_CELLS // self._numbers_a_row(), 1)
        for start in range(0, max(X.shape[0], 1), size):
            rows = slice(start, start + size)
            yield rows, self._probabilities(self._encode(take_rows(X, rows)))


def _as_table(X: Any) -> Any:
    if sparse.issparse(X):
        return sparse.csr_array(X)
    return X if hasattr(X, "iloc") and X.ndim == 2 else as_frame(X).to_numpy()


def resolve_seed(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral):
        return check_whole("random_state", random_state, 0)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31))


def check_whole(name: str, value: Any, least: int, most: float = np.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        bounds = f"of at least {least}" if most == np.inf else f"from {least} to {most:,}"
        raise InputError(f"`{name}` must be a whole number {bounds}, not {value!r}.")
    return int(value)


def check_number(name: str, value: Any, *, zero: bool = False) -> float:
    if not isinstance(value, numbers.Real) or not (0 < float(value) < np.inf or (zero and value == 0)):
        raise InputError(f"`{name}` must be a number {'of 0 or more' if zero else 'above 0'}, not {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"`{name}` must be one of {listing(choices)}, not {value!r}.")
