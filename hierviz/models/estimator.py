"""scikit-learn's protocol, as a thin wrapper: settings in, and a fitted model out."""

from __future__ import annotations

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning
from sklearn.utils.validation import check_is_fitted

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.base.notices import Remedy
from hierviz.data.tables.frames import as_table
from hierviz.data.tables.labels import leaf_positions, locate_rows
from hierviz.data.tables.weights import weighted_rows
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.fitted import Fitted
from hierviz.models.plan import Plan
from hierviz.models.specification import Specification


class TreeClassifier(ClassifierMixin, Specification):
    """A subclass names its settings in its constructor, and its family in `plan_type` and `fitted_type`."""

    plan_type: ClassVar[type[Plan]]
    fitted_type: ClassVar[type[Fitted[Any]]]

    fitted_: Any
    """A `Fitted`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from raw columns `X`, and labels `y` that name nodes of the hierarchy.

        A row with `sample_weight` 2 counts as two rows. Rows of one of the `groups`, such as a patient's, stay together
        in any folds that the fit makes for its own choices. A fit that fails gives a `ConvergenceWarning`.
        """
        if getattr(y, "shape", ())[1:] == (1,):
            words = "A column-vector y was passed when a 1d array was expected. Its one column is taken as the labels."
            warnings.warn(words, DataConversionWarning, stacklevel=2)
        X, y, row_weights, groups = weighted_rows(as_table(X), y, sample_weight, groups)
        plan = self.plan_type.learn(self, X, y, row_weights, groups)
        if self.unused_links:
            warnings.warn(self.unused_links, stacklevel=2)
        training = plan.begin(X, y, row_weights)
        training.run()
        self.fitted_ = self.fitted_type(plan, training.results())
        found = self.diagnostics_
        if found.has_failed and found.verdict:
            warnings.warn(str(found.verdict.advising(*Remedy)), ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> Array:
        """One row a case, and one column for each of `classes_`."""
        return self._fitted.predict(X)[:, self._class_order]

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        return self._fitted.plan.classes[self._fitted.predict(X).argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy over the rows that are labelled with a class, not a group."""
        tree = self._fitted.hierarchy
        X, y, row_weights, _ = weighted_rows(as_table(X), y, sample_weight, None)
        truth = leaf_positions(locate_rows(X, y, tree), tree)
        if not (truth >= 0).any():
            raise InputError("No row is labelled with a class, so there is nothing to score.")
        weights = (truth >= 0) * (1.0 if row_weights is None else row_weights)
        return float(np.average(self._fitted.predict(X).argmax(axis=1) == truth, weights=weights))

    @property
    def classes_(self) -> Array:
        """Every leaf, seen in training or not, sorted."""
        return np.sort(self._fitted.plan.classes)

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted.encoder.columns)

    @property
    def feature_names_in_(self) -> Array:
        """The columns that it was fitted on, if they had names."""
        if not self._fitted.encoder.named:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(self._fitted.encoder.columns, dtype=object)

    @property
    def diagnostics_(self) -> Diagnostics:
        """`converged`, `max_rhat`, `min_ess` and `divergent_share`. Without Markov chains they are None and NaN."""
        return self._fitted.diagnostics

    @property
    def _fitted(self) -> Fitted[Any]:
        check_is_fitted(self)
        return self.fitted_

    @property
    def _class_order(self) -> Array:
        return np.argsort(self._fitted.plan.classes)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def plan(self, X: Any, y: Any, groups: Array | None = None) -> Plan:
        """For hierviz itself: the checked settings, ready to train on these rows."""
        return self.plan_type.learn(self, X, y, groups=groups)
