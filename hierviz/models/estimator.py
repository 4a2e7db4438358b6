"""scikit-learn's protocol, as a thin wrapper: settings in, and a fitted model out."""

from __future__ import annotations

import warnings
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning
from sklearn.utils.validation import check_is_fitted

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.base.notices import Remedy
from hierviz.data.tables.frames import as_table, with_types
from hierviz.data.tables.labels import leaf_positions, locate_rows
from hierviz.data.tables.marks import text_columns
from hierviz.data.tables.weights import weighted_rows
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.fitted import Fitted
from hierviz.models.plan import Plan
from hierviz.models.specification import Specification


class TreeClassifier(ClassifierMixin, Specification):
    """A subclass declares its settings as arguments, and names its family in `plan_type` and `fitted_type`.

    Parameters
    ----------
    hierarchy : Hierarchy
        The tree whose leaves are the classes, as `read_hierarchy` gives it.
    text : list of str, default=None
        The columns of a data frame to read as words. None takes those that `read_dataset` read as text, those that read
        as prose, or a lone column of words.
    random_state : int, Generator or RandomState, default=None
        An integer fixes the result on one machine, whatever the number of threads.
    """

    plan_type: ClassVar[type[Plan]]
    fitted_type: ClassVar[type[Fitted[Any]]]

    fitted_: Any
    """The fitted model, as a `Fitted` of the estimator's family."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the encoding and the model, and return the estimator. A failed fit gives a `ConvergenceWarning`.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_rows, n_columns)
            The raw columns, from pandas, Polars or Arrow. Imputing, encoding and scaling are learnt here.
        y : array-like of shape (n_rows,)
            Each row's class, by its exact name in the tree. A logit model also learns from a group's name. With
            None and a column of text, it predicts from the tree's titles alone, which is untested.
        sample_weight : array-like of shape (n_rows,), default=None
            How many rows each one counts as. A row of weight 0 is left out.
        groups : array-like of shape (n_rows,), default=None
            Each row's unit, such as a patient. A unit's rows stay together in the fit's own folds and validation rows.
        """
        if getattr(y, "shape", ())[1:] == (1,):
            words = "A column-vector y was passed when a 1d array was expected. Its one column is taken as the labels."
            warnings.warn(words, DataConversionWarning, stacklevel=2)
        X = as_table(X)
        if y is None and isinstance(X, pd.DataFrame) and text_columns(with_types(X, self.text)):
            y = [self.hierarchy.names[0]] * len(X)
        X, y, row_weights, groups = weighted_rows(X, y, sample_weight, groups)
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
        """Give each row's probability of every class.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_rows, n_columns)
            The columns of `fit`, matched by name if both tables have names, and else by position.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns follow `classes_`.
        """
        return self._fitted.predict(X)[:, self._class_order]

    def predict(self, X: Any) -> Array:
        """Give each row's likeliest class, as an array of values from `classes_`.

        Parameters
        ----------
        X : data frame, array or sparse matrix of shape (n_rows, n_columns)
            The columns of `fit`, matched by name if both tables have names, and else by position.
        """
        return self._fitted.plan.classes[self._fitted.predict(X).argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy over the rows that are labelled with a class, not a group.

        Parameters
        ----------
        X, y : array-like
            The rows and their true labels, as `fit` takes them.
        sample_weight : array-like of shape (n_rows,), default=None
            How many rows each one counts as.
        """
        tree = self._fitted.hierarchy
        X, y, row_weights, _ = weighted_rows(as_table(X), y, sample_weight, None)
        truth = leaf_positions(locate_rows(X, y, tree), tree)
        if not (truth >= 0).any():
            raise InputError("No row is labelled with a class, so there is nothing to score.")
        weights = (truth >= 0) * (1.0 if row_weights is None else row_weights)
        return float(np.average(self._fitted.predict(X).argmax(axis=1) == truth, weights=weights))

    @property
    def classes_(self) -> Array:
        """Every leaf of the tree, sorted, even if it had no rows. Integer and boolean labels keep their type."""
        return np.sort(self._fitted.plan.classes)

    @property
    def n_features_in_(self) -> int:
        """The number of columns that `fit` was given, before encoding."""
        return len(self._fitted.encoder.columns)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns that `fit` was given. The attribute is missing if they had none."""
        if not self._fitted.encoder.named:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(self._fitted.encoder.columns, dtype=object)

    @property
    def diagnostics_(self) -> Diagnostics:
        """The chains' `converged`, `max_rhat`, `min_ess` and `divergent_share`: None and NaN if there are no chains."""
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
        """Check the settings against these rows, and give a plan to train by. This is for hierviz's own use."""
        return self.plan_type.learn(self, X, y, groups=groups)
