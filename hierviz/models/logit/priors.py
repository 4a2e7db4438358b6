"""Priors on the scales: τ₀ for the intercepts, a τ for each inner node, and with ARD a σ for each feature."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from hierviz.base.arguments import check_number
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.logit.scales import ScalePrior, Scales
from hierviz.models.specification import documented
from hierviz.models.structure import Family, Structure

Pair = tuple[float, float]
Pairs = Scales
"""These hold each scale's pair, along a first axis of length 2."""
HELD = 0.01
"""A scale whose logarithm has a standard deviation this small is as good as fixed."""


@dataclass(frozen=True)
class Prior(ABC):
    """A prior gives each scale a pair of positive numbers, whose meaning is the subclass's.

    Parameters
    ----------
    ard : pair of float, default=None
        The pair for each feature's own scale σ (automatic relevance determination). None fixes every σ at 1.
    nodes : dict of str to pair of float, optional
        Pairs for the τs of single inner nodes, by name, in place of those that they would get.
    """

    intercept: Pair
    tau: Sequence[Pair]
    ard: Pair | None = None
    nodes: Mapping[str, Pair] = field(default_factory=dict)

    def __post_init__(self) -> None:
        is_by_depth = isinstance(self.tau, Sequence | np.ndarray) and len(self.tau) and np.ndim(self.tau[0])
        tidy = {
            "intercept": _pair("intercept", self.intercept),
            "tau": tuple(_pair("tau", pair) for pair in (self.tau if is_by_depth else [self.tau])),
            "ard": None if self.ard is None else _pair("ard", self.ard),
            "nodes": {str(name): _pair(f"node {name}", pair) for name, pair in (self.nodes or {}).items()},
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    @abstractmethod
    def density(self, pairs: Pairs) -> ScalePrior: ...

    @abstractmethod
    def draw(self, pairs: Pairs, n: int, rng: np.random.Generator) -> Scales:
        """Draw the log scales n times, independently."""

    @property
    def holds_scales(self) -> bool:
        """Return whether τ₀ and every τ are as good as fixed, and there is no σ to learn."""
        return False

    def pairs(self, hierarchy: Hierarchy, structure: Structure, n_features: int) -> Pairs:
        """Give each scale its pair, in a model that sees `hierarchy` as `structure`."""
        groups = {hierarchy.names[node] for node in hierarchy.inner_nodes}
        if unknown := set(self.nodes) - groups - set(structure.tau_names):
            raise InputError(
                f"The prior names {listing(sorted(unknown))}, which is not an inner node of the hierarchy."
            )
        overrides, further = dict(self.nodes), set(structure.tau_names[len(structure.tree.inner_nodes) :])
        for name in sorted(set(self.nodes) - further, key=hierarchy.index.__getitem__):
            node = hierarchy.index[name]
            while len(hierarchy.children[node]) == 1:  # a chain goes by its lowest node
                node += 1
            overrides[hierarchy.names[node]] = self.nodes[name]
        taus = [overrides.get(family.name) or self._default_pair(structure, family) for family in structure.families]
        sigmas = np.reshape([self.ard] * n_features if self.ard else [], (-1, 2))
        return Scales(np.array(self.intercept), np.transpose(taus), sigmas.T)

    def _default_pair(self, structure: Structure, family: Family) -> Pair:
        return self.tau[min(family.depth, len(self.tau) - 1)]


@documented
@dataclass(frozen=True)
class GammaPrior(Prior):
    """In Shahbaba and Neal's prior, each pair is the shape and the scale of a Gamma distribution on a precision, τ⁻².

    The defaults are those of their section 3, where MNL has `tau=(1, 1)` and Figure 3 a middle level of (1, 20). Their
    section 4 has `intercept=(0.5, 1)`, `tau=(0.5, 100)`, or (0.5, 20) for MNL, and `ard=(1, 10)`.

    Parameters
    ----------
    intercept : pair of float, default=(1.0, 10.0)
        The pair for τ₀, the scale of the intercepts.
    tau : pair or list of pairs, default=((1.0, 5.0), (1.0, 100.0))
        The pairs for the inner nodes' τs by depth, from the root. The last one repeats.
    """

    intercept: Pair = (1.0, 10.0)
    tau: Sequence[Pair] = ((1.0, 5.0), (1.0, 100.0))

    def density(self, pairs: Pairs) -> ScalePrior:
        shape, scale = pairs.pack()
        zeros = np.zeros(len(shape))
        return ScalePrior(2 * shape, 1 / scale, zeros, zeros, zeros, 0.0, pairs.tau.shape[1])

    def draw(self, pairs: Pairs, n: int, rng: np.random.Generator) -> Scales:
        shape, scale = pairs.pack()
        precisions = np.maximum(rng.gamma(shape, scale, (n, len(shape))), 1e-60)
        return Scales.unpack(-0.5 * np.log(precisions), pairs.tau.shape[1])


@documented
@dataclass(frozen=True)
class SharedPrior(Prior):
    """In the default prior of MNL and treeMNL, a pair is a scale's median and the standard deviation of its logarithm.

    The app's ARD is `ard=(1, 0.7)`. Its "Wide and independent" prior is `tau=(0.7, 1.2), shared=0, ceiling=3`.

    Parameters
    ----------
    intercept : pair of float, default=(1.0, 0.7)
        The pair for τ₀, the scale of the intercepts.
    tau : pair or list of pairs, default=((1.0, 0.5),)
        The pairs for the inner nodes' τs by depth, from the root. The last one repeats.
    shared : float, default=0.7
        The standard deviation of the logarithm of a factor that multiplies every τ, so that a node with few rows
        borrows its scale from the rest of the tree. With 0 the τs are independent.
    ceiling : float or None, default=2.0
        Each τ's density is damped by exp(−τ² / 2·ceiling²). With None, separable classes drive τ up until sampling
        crawls.
    """

    intercept: Pair = (1.0, 0.7)
    tau: Sequence[Pair] = ((1.0, 0.5),)
    shared: float = 0.7
    ceiling: float | None = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("shared", self.shared, zero=True)
        if self.ceiling is not None:
            check_number("ceiling", self.ceiling)

    def density(self, pairs: Pairs) -> ScalePrior:
        (median, log_deviation), n_taus = pairs.pack(), pairs.tau.shape[1]
        zeros = np.zeros(len(median))
        ceiling = Scales.unpack(zeros, n_taus)._replace(tau=np.full(n_taus, self._damping)).pack()
        return ScalePrior(zeros, zeros, ceiling, log_deviation**-2, np.log(median), float(self.shared), n_taus)

    def draw(self, pairs: Pairs, n: int, rng: np.random.Generator) -> Scales:
        """Draw the log scales by inverse transform sampling on a grid, because the damping has no closed form."""
        median, log_deviation = pairs.pack()
        draws = Scales.unpack(rng.normal(np.log(median), log_deviation, (n, len(median))), pairs.tau.shape[1])
        kinds, kind_of_node = np.unique(pairs.tau.T, axis=0, return_inverse=True)
        offsets, normal = np.linspace(-6, 6, 241 if self.shared else 1), np.linspace(-30, 6, 721)

        def log_tau(kind: Array, offset: Array | float, deviation: Array) -> Array:
            return np.log(kind[0]) + self.shared * offset + kind[1] * deviation

        def log_weights(kind: Array, offset: Array | float) -> Array:
            return -(normal**2) / 2 - self._damping * np.exp(2 * np.minimum(log_tau(kind, offset, normal), 100))

        log_mass = -(offsets**2) / 2
        for index, kind in enumerate(kinds):
            log_mass += np.sum(kind_of_node == index) * logsumexp(log_weights(kind, offsets[:, None]), axis=1)
        chosen = rng.choice(offsets, n, p=softmax(log_mass))
        for offset in np.unique(chosen):
            rows = np.flatnonzero(chosen == offset)
            for index, kind in enumerate(kinds):
                columns = np.flatnonzero(kind_of_node == index)
                mass = softmax(log_weights(kind, offset))
                deviations = np.interp(rng.random((len(rows), len(columns))), mass.cumsum() - mass / 2, normal)
                draws.tau[np.ix_(rows, columns)] = log_tau(kind, offset, deviations)
        return draws

    @property
    def holds_scales(self) -> bool:
        is_narrow = all(deviation <= HELD for _, deviation in (self.intercept, *self.tau, *self.nodes.values()))
        return type(self) is SharedPrior and is_narrow and not (self.shared or self.ceiling or self.ard)

    @property
    def _damping(self) -> float:
        return 0.0 if self.ceiling is None else 0.5 / self.ceiling**2


@documented
@dataclass(frozen=True)
class LevelPrior(SharedPrior):
    """The default prior of corMNL is a `SharedPrior` in which the levels above the classes can be switched off.

    Each pair is a scale's median and the standard deviation of its logarithm. `tau` is for a node with two or more
    classes among its children, as nothing else can tell those apart. On a flat tree this is `SharedPrior`.

    Parameters
    ----------
    upper : pair of float, default=(1.0, 1.0)
        The pair for the other nodes, and all those of further trees. Its median is shared out over a tree's levels, so
        that a deep tree adds no more variance than a shallow one, and its wide spread lets a τ fall near zero.
    """

    upper: Pair = (1.0, 1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "upper", _pair("upper", self.upper))

    def _default_pair(self, structure: Structure, family: Family) -> Pair:
        if family.n_classes >= 2:
            return super()._default_pair(structure, family)
        return self.upper[0] / max(structure.heights[family.tree], 1) ** 0.5, self.upper[1]


def _pair(name: str, value: Any) -> Pair:
    try:
        first, second = map(float, value)
    except (TypeError, ValueError):
        first = second = np.nan
    if not (0 < first < np.inf and 0 < second < np.inf):
        raise InputError(f"The prior's {name} must be a pair of positive numbers, not {value!r}.")
    return first, second
