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
from hierviz.models.specification import documented


@dataclass(eq=False, repr=False)
class LogitEstimator(TreeClassifier):
    """The Bayesian multinomial logit models share these arguments and attributes.

    Parameters
    ----------
    prior : GammaPrior, SharedPrior or LevelPrior, default=None
        The prior on the scales. None is `LevelPrior()` for corMNL, and else `SharedPrior()`. Both suit standardised
        features.
    standardize : bool, default=True
        Whether to centre and scale the features, as learnt from the training rows.
    boundaries : {"straight", "curved", "auto"}, default="straight"
        "curved" fits on a kernel map of the features, and "auto" lets folds of the training rows choose.
    sampler : {"auto", "quick", "slice", "hmc"}, default="auto"
        "auto" is Hamiltonian Monte Carlo that tunes itself, and "slice" and "hmc" are the paper's two samplers. "quick"
        is approximate and far faster, and does not use `chains` or `warmup`.
    chains : int, default=4
        The number of Markov chains. Convergence can be judged only with two or more.
    draws : int, default=None
        The draws of each chain. None takes 500, and more until the chains converge or pass 6,000. The quick fit gives
        at most 400 draws of the weights in all, and no more than `draws`.
    warmup : int, default=250
        The iterations that each chain discards first, in which "auto" tunes itself.
    step_size : float, default=0.02
        The size of a leapfrog step, for `sampler="hmc"` alone.
    leapfrog_steps : int, default=500
        The steps in a trajectory, for `sampler="hmc"` alone.
    text_features : {"words", "meaning"}, default="words"
        How text is read: as TF-IDF weights of its words, or by a pretrained sentence model, which is downloaded once.
    use_names : bool, default=True
        Whether, with a column of text, to centre each branch's prior on its node's title and description, or else on
        its name if that is made of words.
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
    text_features: str = "words"
    use_names: bool = True
    random_state: Any = None

    @property
    def tau_(self) -> dict[str, Array]:
        """Draws of each inner node's τ by its name, shaped (chains, draws). A quick fit counts as one chain."""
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
        """The coefficients' posterior means, shaped (classes, features), in the units of the raw columns.

        Rows follow `classes_`, and columns `coef_names_`. For treeMNL they are sums down each class's path, so a
        softmax over them does not give its probabilities. With curved boundaries they are average slopes.
        """
        return self._posterior.class_coefficients()[self._class_order, 1:]

    @property
    def intercept_(self) -> Array:
        """The intercepts' posterior means, one for each of `classes_`."""
        return self._posterior.class_coefficients()[self._class_order, 0]

    @property
    def coef_names_(self) -> Array:
        """The features' names: numbers, indicators such as "island = Dream", then terms such as "title: rain"."""
        return np.array(self._posterior.encoder.features, dtype=object)

    @property
    def _posterior(self) -> Posterior:
        return cast(Posterior, self._fitted)

    def model(self, n_features: int) -> Logit:
        prior = self.default_prior if self.prior is None else self.prior
        if not isinstance(prior, Prior):
            raise InputError(f"`prior` must be a GammaPrior, a SharedPrior, a LevelPrior or None, not {prior!r}.")
        return Logit(self.hierarchy, self.structure, self.nested, prior, n_features)


@documented
class MNL(LogitEstimator):
    """The flat Bayesian logit model has one vector of coefficients a class, and one τ. It reads only the leaves."""

    uses_tree = False


@documented
class TreeMNL(LogitEstimator):
    """The nested Bayesian logit model has a softmax at every inner node, and multiplies probabilities down a path."""

    nested = True


@documented
@dataclass(eq=False, repr=False)
class CorMNL(LogitEstimator):
    """This Bayesian logit model sums a class's coefficients down its path, so that relatives are alike a priori.

    Parameters
    ----------
    also : list of Hierarchy, default=()
        Further trees of the same classes, which may leave some out. Each has its own τs, and its groups join the sum,
        as do a node's further parents.
    """

    default_prior = LevelPrior()
    sums_groups = True

    _: KW_ONLY
    also: Sequence[Hierarchy] = ()

    @property
    def relevance_(self) -> Array:
        """Each tree's share of the variance between classes: `hierarchy`, then `also`. The rest is the classes' own."""
        return self._posterior.relevance.mean(axis=0)[:-1]
