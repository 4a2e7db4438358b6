"""MNL, treeMNL and corMNL (Shahbaba and Neal, 2005)."""

from __future__ import annotations

from typing import Any, ClassVar, Self

import numpy as np

from hierviz import limits
from hierviz.arrays import Array
from hierviz.data.preprocessing import Preprocessor
from hierviz.errors import InputError
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.base import TreeClassifier, check_choice, check_number, check_whole
from hierviz.models.branches import Branches
from hierviz.models.convergence import Convergence
from hierviz.models.logit.adaptation import principal_axes
from hierviz.models.logit.design import build_design
from hierviz.models.logit.predict import mean_probabilities
from hierviz.models.logit.priors import DEFAULT_PRIOR, Prior
from hierviz.models.logit.samplers import WINDOW_VALUES, AdaptiveHMC, PaperSampler, Sampler
from hierviz.models.logit.training import KEPT_DRAWS, KEPT_VALUES, MOST_DRAWS, LogitTraining, Plan, diagnose_chains

SAMPLERS = ("auto", "slice", "hmc")
MOST_FEATURES_TO_ROTATE = 1_000


class LogitModel(TreeClassifier):
    """A Bayesian multinomial logit model on a tree.

    Parameters
    ----------
    hierarchy : the tree of classes.
    prior : a `GammaPrior` or a `SharedPrior`. None is the default, which suits standardised features.
    standardize : whether to give each feature mean 0 and standard deviation 1, as learnt from the training rows.
    sampler : "auto" tunes itself. "slice" and "hmc" are the paper's own two samplers.
    chains, warmup : the number of chains, and the iterations that each one discards.
    draws : draws a chain. None goes on drawing until the chains converge, within a cap.
    step_size, leapfrog_steps : for sampler="hmc" alone. The defaults are the paper's.
    random_state : a seed fixes the result, whatever the number of threads.
    """

    _flat: ClassVar[bool] = False
    _nested: ClassVar[bool] = False

    def __init__(
        self,
        hierarchy: Hierarchy,
        *,
        prior: Prior | None = None,
        standardize: bool = True,
        sampler: str = "auto",
        chains: int = 4,
        draws: int | None = None,
        warmup: int = 250,
        step_size: float = 0.02,
        leapfrog_steps: int = 500,
        random_state: Any = None,
    ) -> None:
        self.hierarchy = hierarchy
        self.prior = prior
        self.standardize = standardize
        self.sampler = sampler
        self.chains = chains
        self.draws = draws
        self.warmup = warmup
        self.step_size = step_size
        self.leapfrog_steps = leapfrog_steps
        self.random_state = random_state

    @property
    def tau_(self) -> dict[str, Array]:
        """Draws of each inner node's τ, shaped (chains, draws)."""
        scales = self._scale_draws
        return {name: scales[..., 1 + group] for group, name in enumerate(self._branches.group_names)}

    @property
    def tau0_(self) -> Array:
        """Draws of the intercepts' scale, shaped (chains, draws)."""
        return self._scale_draws[..., 0]

    @property
    def sigma_(self) -> Array | None:
        """Draws of the ARD scales, shaped (chains, draws, features), or None without ARD."""
        return self._scale_draws[..., len(self._branches.starts) :] if self._prior.ard else None

    @property
    def _scale_draws(self) -> Array:
        return np.exp(self._results["log_scales"][:, int(self._results["warmup"]) :])

    @property
    def _weight_draws(self) -> Array:
        """Shaped (draws, branches, 1 + features), with the chains pooled."""
        weights = self._results["weights"]
        return weights.reshape(-1, *weights.shape[2:])

    @property
    def _prior(self) -> Prior:
        return DEFAULT_PRIOR if self.prior is None else self.prior

    @property
    def _branches(self) -> Branches:
        return Branches.of(self.hierarchy, flat=self._flat)

    def _draw_log_scales(self, n_features: int, n: int, rng: np.random.Generator) -> Array:
        """Draws from the prior, one a row."""
        tree = self._branches.tree
        return self._prior._draw(self._prior._pairs(self.hierarchy, tree, n_features), len(tree.inner_nodes), n, rng)

    def _convergence(self) -> Convergence | None:
        return diagnose_chains(self._results, int(self._results["warmup"]), self._branches.group_names)

    def _learn_preprocessing(self, X: Any) -> Preprocessor:
        return Preprocessor.learn(X, "standard" if self.standardize else "none")

    def _check_settings(self, n_rows: int, n_features: int) -> int:
        if not isinstance(self._prior, Prior):
            raise InputError(f"`prior` must be a GammaPrior, a SharedPrior or None, not {self.prior!r}.")
        check_choice("sampler", self.sampler, SAMPLERS)
        check_whole("chains", self.chains, 1, 64)
        check_whole("warmup", self.warmup, 0)
        check_whole("leapfrog_steps", self.leapfrog_steps, 1)
        check_number("step_size", self.step_size)
        iterations = self.warmup + (MOST_DRAWS if self.draws is None else check_whole("draws", self.draws, 1))
        branches = self._branches
        n_scales = len(self._prior._pairs(self.hierarchy, branches.tree, n_features))

        n_weights = len(branches) * (n_features + 1)
        node_copies = 4 * n_rows * (n_features + 1) * (branches.tree.height - 1) * self._nested
        window = 4 * min(100 * n_weights, max(WINDOW_VALUES, 20 * n_weights)) * (2 * self.chains + 20)
        traces = 16 * self.chains * iterations * (n_scales + 3)
        return node_copies + traces + max(window, 12 * n_weights * self.chains * self._capacity(n_weights))

    def _capacity(self, n_weights: int) -> int:
        affordable = limits.fit_bytes() // (24 * n_weights)
        return max(min(int(np.clip(KEPT_VALUES // n_weights, *KEPT_DRAWS)), affordable) // self.chains, 4)

    def _training(self, features: Array, nodes: Array) -> LogitTraining:
        branches, n_features = self._branches, features.shape[1]
        axes = None
        if self.sampler == "auto" and not self._prior.ard and n_features <= MOST_FEATURES_TO_ROTATE:
            # Without ARD the prior is the same in every direction, so uncorrelated features come free.
            axes = principal_axes(features)
            features = features @ axes.T
        design = build_design(features, self.hierarchy.spans[nodes], branches, nested=self._nested)
        pairs = self._prior._pairs(self.hierarchy, branches.tree, n_features)
        prior = self._prior._density(pairs, len(branches.group_names))
        origin = np.median(self._draw_log_scales(n_features, 101, np.random.default_rng(0)), axis=0).clip(-12, 1)
        plan = Plan(self.chains, self.warmup, self.draws, self._capacity(len(branches) * (n_features + 1)), self._seed)
        sampler: Sampler = AdaptiveHMC(design, prior, self.warmup, rotate_features=axes is None)
        if self.sampler != "auto":
            n_steps = self.leapfrog_steps if self.sampler == "hmc" else 0
            sampler = PaperSampler(design, prior, float(self.step_size), int(n_steps))
        return LogitTraining(design, prior, sampler, plan, origin, axes)

    def _probabilities(self, features: Array) -> Array:
        return mean_probabilities(features, self._weight_draws, self._branches, nested=self._nested)

    def _resolved_params(self) -> dict[str, Any]:
        params = super()._resolved_params() | {"prior": self._prior}
        if self.__sklearn_is_fitted__() and (draws := self.tau0_.shape[1]):
            params["draws"] = draws
        return params

    def _lightened(self, budget: int, fewest_draws: int = 8) -> Self:
        weights = self._weight_draws
        n_draws = int(
            np.clip(budget // (weights[0].size + 30 * len(weights[0])), min(fewest_draws, len(weights)), len(weights))
        )
        return self._with_draws(np.linspace(0, len(weights) - 1, n_draws).astype(int))

    def _single_draws(self, n: int) -> list[Self]:
        chosen = np.unique(np.linspace(0, len(self._weight_draws) - 1, n).astype(int))
        return [self._with_draws(draw) for draw in chosen[:, None]]

    def _with_draws(self, chosen: Array) -> Self:
        return self._with_results(self._results | {"weights": self._weight_draws[None, chosen]})

    def _results_fit(self) -> bool:
        branches, n_features = self._branches, len(self._preprocessor.fill)
        n_scales = len(self._prior._pairs(self.hierarchy, branches.tree, n_features))
        iterations = self._results["log_likelihood"].shape
        return (
            self._results["weights"].shape[2:] == (len(branches), n_features + 1)
            and self._results["log_scales"].shape == (*iterations, n_scales)
            and self._results["diverged"].shape == iterations
        )


class MNL(LogitModel):
    """The flat model: one vector of coefficients a class, and one τ. It reads only the hierarchy's leaves."""

    _flat = True


class TreeMNL(LogitModel):
    """Nested models: a softmax at every inner node, with probabilities multiplied down each path."""

    _nested = True


class CorMNL(LogitModel):
    """One softmax, whose coefficients for a class are summed down its path, so that relatives are alike a priori."""
