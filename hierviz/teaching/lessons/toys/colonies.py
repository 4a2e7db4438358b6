"""Pooling at its simplest: the mean egg mass of some simulated colonies, in grams from the usual mass.

egg ~ N(θ of its colony, 1),    θ ~ N(0, τ²),    log τ ~ N(log 3, 1).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special, stats

from hierviz.base.arrays import Array
from hierviz.teaching.lessons.lesson import Toy

EGGS = np.array([1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5, 7, 10, 14, 20, 28, 40])
FEW, MANY = EGGS <= 2, EGGS >= 10
PRIOR_MEDIAN = 3.0
TAUS = np.geomspace(0.05, 30, 240)
"""The grid on which beliefs about τ are worked out."""


@dataclass(frozen=True)
class Colonies(Toy):
    seed: int = 0
    spread: float = 0.7
    """The true τ."""
    tau: float | None = None
    """The τ that is held. None leaves it to the data."""

    @cached_property
    def standard(self) -> Array:
        """Evenly spaced quantiles of N(0, 1), in a random order, so that the true spread is close to `spread`."""
        return np.random.default_rng(self.seed).permutation(special.ndtri((np.arange(len(EGGS)) + 0.5) / len(EGGS)))

    @property
    def truth(self) -> Array:
        return self.spread * self.standard

    @cached_property
    def eggs(self) -> list[Array]:
        rng = np.random.default_rng([self.seed, 1])
        return [rng.normal(mean, 1, n) for mean, n in zip(self.truth, EGGS, strict=True)]

    @cached_property
    def averages(self) -> Array:
        return np.array([own.mean() for own in self.eggs])

    @property
    def used_tau(self) -> float:
        return self.tau or self.learnt_tau

    @property
    def estimates(self) -> Array:
        """Each θ's posterior mean, given τ."""
        return self.averages * self.used_tau**2 / (self.used_tau**2 + 1 / EGGS)

    def miss(self, estimates: Array, among: Array | slice = slice(None)) -> float:
        return float(abs(estimates - self.truth)[among].mean())

    def move(self, among: Array) -> float:
        return float(abs(self.estimates - self.averages)[among].mean())

    def score(self, estimates: Array) -> float:
        """Return the expected log density of a new egg from each colony."""
        return float(-(np.log(2 * np.pi) + 1 + np.square(estimates - self.truth).mean()) / 2)

    @property
    def prior(self) -> Array:
        """The prior over `TAUS`, the grid of the posterior too. Each sums to 1."""
        return special.softmax(-np.square(np.log(TAUS / PRIOR_MEDIAN)) / 2)

    @cached_property
    def posterior(self) -> Array:
        """The posterior of τ. With each θ integrated out, a colony's average is N(0, τ² + 1/eggs)."""
        likelihood = stats.norm.logpdf(self.averages, scale=np.sqrt(TAUS[:, None] ** 2 + 1 / EGGS)).sum(axis=1)
        return special.softmax(np.log(self.prior) + likelihood)

    @property
    def learnt_tau(self) -> float:
        return quantile(self.posterior, 0.5)


def quantile(belief: Array, share: float) -> float:
    return float(np.exp(np.interp(share, belief.cumsum() - belief / 2, np.log(TAUS))))
