"""scikit-learn's protocol, as a thin wrapper: settings in, and a fitted model out."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from hierviz.base.arrays import Array
from hierviz.base.notices import Remedy
from hierviz.data.tables.labels import leaf_positions, locate_rows
from hierviz.data.tables.preprocessing import as_table
from hierviz.data.tables.weights import weighed
from hierviz.data.trees import further
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.fitted import Fitted
from hierviz.models.plan import Plan
from hierviz.models.structure import Structure


class TreeClassifier(ClassifierMixin, BaseEstimator):
    """A subclass names its settings in its constructor, and its family in `plan_type`."""

    plan_type: ClassVar[type[Plan[Any]]]
    uses_tree: ClassVar[bool] = True
    """False for a model that reads only the hierarchy's leaves."""
    sums_groups: ClassVar[bool] = False
    """Whether it takes further trees and further parents. The others that use a tree take the drawn one alone."""

    hierarchy: Hierarchy
    also: Sequence[Hierarchy] = ()
    text: Sequence[str] | None = None
    random_state: Any
    fitted_: Any
    """A `Fitted`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from raw columns `X`, and labels `y` that name nodes of the hierarchy.

        A row with `sample_weight` 2 counts as two rows. Rows of one of the `groups`, such as a patient's, stay together
        in any folds that the fit makes for its own choices. A fit that fails gives a `ConvergenceWarning`.
        """
        X, y, row_weights, groups = weighed(as_table(X), y, sample_weight, groups)
        plan = self.plan_type.learn(self, X, y, row_weights, groups)
        if self.unused_links:
            warnings.warn(self.unused_links, stacklevel=2)
        training = plan.begin(X, y, row_weights)
        training.run()
        self.fitted_ = plan.fitted(training.results())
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
        X = as_table(X)
        truth = leaf_positions(locate_rows(X, y, self.hierarchy), self.hierarchy)
        weights = (truth >= 0) * (1.0 if sample_weight is None else np.asarray(sample_weight))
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

    def _keep_arguments(self, arguments: dict[str, Any]) -> None:
        """scikit-learn reads each constructor's own signature, and wants every argument kept as it came."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.categorical = True
        return tags

    # The rest is for hierviz itself, and is not part of the public interface.

    @property
    def structure(self) -> Structure:
        if self.sums_groups:
            return Structure.of(self.hierarchy, further.as_trees(self.also))
        return Structure.of(self.hierarchy.drawn) if self.uses_tree else Structure.flat(self.hierarchy)

    @property
    def unused_links(self) -> str:
        """What to say if the hierarchy has links that this model cannot use."""
        if self.sums_groups or not self.uses_tree or not self.hierarchy.links:
            return ""
        return f"This model needs one tree, so it uses the drawn one, without its {self.hierarchy.links_in_words}."

    @property
    def gives_probabilities(self) -> bool:
        return True

    def plan(self, X: Any, y: Any, groups: Array | None = None) -> Plan[Any]:
        return self.plan_type.learn(self, X, y, groups=groups)

    def unfitted(self) -> Self:
        return type(self)(**self.get_params(deep=False))

    def wrapping(self, fitted: Fitted[Any]) -> Self:
        wrapper = copy.copy(self)
        wrapper.fitted_ = fitted
        return wrapper
