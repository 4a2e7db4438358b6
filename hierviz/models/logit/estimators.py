"""MNL, treeMNL and corMNL as scikit-learn estimators. `model.py` states them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, cast

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.estimator import TreeClassifier
from hierviz.models.logit.model import Logit
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.logit.posterior import Posterior
from hierviz.models.logit.priors import LevelPrior, Prior, SharedPrior


@dataclass(eq=False, repr=False)
class LogitEstimator(TreeClassifier):
    """A Bayesian multinomial logit model on a tree.

    Parameters
    ----------
    hierarchy : the tree of classes.
    prior : a `GammaPrior`, `SharedPrior` or `LevelPrior`. None is the default, which suits standardised features.
    standardize : whether to give each feature mean 0 and standard deviation 1, as learnt from the training rows.
    boundaries : "straight", "curved", or "auto", which lets folds of the training rows choose.
    sampler : "auto" tunes itself. "slice" and "hmc" are the paper's own two samplers. "quick" is approximate, about a
        hundred times faster, and reads none of the five settings below.
    chains, warmup : the number of chains, and the iterations that each one discards.
    draws : draws a chain. None goes on drawing until the chains converge, within a cap.
    step_size, leapfrog_steps : for sampler="hmc" alone. The defaults are the paper's.
    text : the columns of a data frame to read as words. None takes those that read as prose, or a lone one of words.
    random_state : a seed fixes the result, whatever the number of threads.
    """

    plan_type, fitted_type = LogitPlan, Posterior
    nested: ClassVar[bool] = False
    default_prior: ClassVar[Prior] = SharedPrior()

    hierarchy: Hierarchy
    _: KW_ONLY
    prior: Prior | None = None
    standardize: bool = True
    boundaries: str = "straight"
    sampler: str = "auto"
    chains: int = 4
    draws: int | None = None
    warmup: int = 250
    step_size: float = 0.02
    leapfrog_steps: int = 500
    text: Sequence[str] | None = None
    random_state: Any = None

    @property
    def tau_(self) -> dict[str, Array]:
        """Draws of each inner node's τ, shaped (chains, draws)."""
        return self._posterior.taus

    @property
    def tau0_(self) -> Array:
        """Draws of the intercepts' scale, shaped (chains, draws)."""
        return np.exp(self._posterior.draws.log_scales.tau0)

    @property
    def sigma_(self) -> Array | None:
        """Draws of the ARD scales, shaped (chains, draws, features), or None without ARD."""
        return np.exp(self._posterior.draws.log_scales.sigma) if self._posterior.model.has_ard else None

    @property
    def coef_(self) -> Array:
        """Posterior means, shaped (classes, features), in the units of the raw columns.

        Rows follow `classes_`, and columns `coef_names_`. For treeMNL they are sums down each class's path, so a
        softmax over them does not give its probabilities. With curved boundaries they are average slopes.
        """
        return self._posterior.class_coefficients()[self._class_order, 1:]

    @property
    def intercept_(self) -> Array:
        """Posterior means, one for each of `classes_`."""
        return self._posterior.class_coefficients()[self._class_order, 0]

    @property
    def coef_names_(self) -> Array:
        """The numeric columns, then indicators such as "island = Dream", then terms of text such as "title: rain"."""
        return np.array(self._posterior.encoder.features, dtype=object)

    @property
    def _posterior(self) -> Posterior:
        return cast(Posterior, self._fitted)

    def model(self, n_features: int) -> Logit:
        prior = self.default_prior if self.prior is None else self.prior
        if not isinstance(prior, Prior):
            raise InputError(f"`prior` must be a GammaPrior, a SharedPrior, a LevelPrior or None, not {prior!r}.")
        return Logit(self.hierarchy, self.structure, self.nested, prior, n_features)


class MNL(LogitEstimator):
    """The flat model: one vector of coefficients a class, and one τ. It reads only the hierarchy's leaves."""

    uses_tree = False


class TreeMNL(LogitEstimator):
    """Nested models: a softmax at every inner node, with probabilities multiplied down each path."""

    nested = True


@dataclass(eq=False, repr=False)
class CorMNL(LogitEstimator):
    """One softmax, whose coefficients for a class are summed down its path, so that relatives are alike a priori.

    `also` lists further trees of the same classes, which may leave some out. Each has its own τs, and its groups join
    the sum, as do a node's further parents. The other arguments are those of every logit model.
    """

    default_prior = LevelPrior()
    sums_groups = True

    _: KW_ONLY
    also: Sequence[Hierarchy] = ()

    @property
    def relevance_(self) -> Array:
        """Each tree's share of the variance between classes: `hierarchy`, then `also`. The rest is the classes' own."""
        return self._posterior.relevance.mean(axis=0)[:-1]
