"""corLDA and its flat form as scikit-learn estimators. `model.py` states them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.estimator import TreeClassifier
from hierviz.models.lda.fitted import FittedLDA
from hierviz.models.lda.plan import LDAPlan
from hierviz.models.specification import documented


@dataclass(eq=False, repr=False)
class LDAEstimator(TreeClassifier):
    """The models of linear discriminant analysis share these arguments and attributes.

    Parameters
    ----------
    text_features : {"words", "meaning"}, default="words"
        A column of text needs "meaning", which reads it by a pretrained sentence model that is downloaded once.
    """

    plan_type, fitted_type = LDAPlan, FittedLDA

    hierarchy: Hierarchy
    _: KW_ONLY
    text: Sequence[str] | None = None
    text_features: str = "words"
    random_state: Any = None

    @property
    def tau_(self) -> dict[str, Array]:
        """Evenly spaced quantiles of each inner node's τ, by its name, shaped (1, quantiles) to serve as draws.

        τ is the typical step from a node to a child along one direction, in standard deviations within classes.
        """
        quantiles = np.exp(self._lda.log_taus.T[:, None])
        return dict(zip(self._lda.structure.tau_names, quantiles, strict=True))

    def novelty(self, X: Any) -> pd.DataFrame:
        """Say of each row whether it may be of a class that the tree lacks, and where that class would belong.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns)
            The columns of `fit`.

        Returns
        -------
        DataFrame
            "unlike every class" is true for about 2% of the rows of known classes, and for none if fewer than 49
            training rows shared their class. "group if new" is the smallest group that more likely than not holds a
            new class, and "probability of that group" says how likely.
        """
        return self._lda.predict_novelty(X)

    @property
    def _lda(self) -> FittedLDA:
        return cast(FittedLDA, self._fitted)


@documented
class LDA(LDAEstimator):
    """Flat linear discriminant analysis pulls each class's mean toward that of all. It reads only the leaves."""

    uses_tree = False
    use_lengths: ClassVar[bool] = False


@documented
@dataclass(eq=False, repr=False)
class CorLDA(LDAEstimator):
    """Linear discriminant analysis that sums a class's mean down its path, so that relatives are alike a priori.

    Parameters
    ----------
    also : list of Hierarchy, default=()
        Further trees of the same classes, which may leave some out. Their groups join the sum, as do a node's further
        parents. The time then grows with the cube of the classes.
    use_lengths : bool, default=True
        Whether a branch's variance follows its length, as in Brownian motion, if every branch has one.
    """

    sums_groups = True

    _: KW_ONLY
    also: Sequence[Hierarchy] = ()
    use_lengths: bool = True

    @property
    def lambda_(self) -> float:
        """The tree's share of the variance between classes, which with lengths is Pagel's λ. A flat tree's is 0."""
        return self._lda.solution.scales.pagel if self._lda.has_pagel else 0.0

    @property
    def lambda_interval_(self) -> tuple[float, float]:
        """The 95% interval for `lambda_`, which takes the rows to be independent. It is NaN for a flat tree."""
        return self._lda.solution.scales.pagel_interval if self._lda.has_pagel else (math.nan, math.nan)

    @property
    def relevance_(self) -> Array:
        """Each tree's part of `lambda_`: `hierarchy`, then `also`."""
        return self._lda.tree_shares
