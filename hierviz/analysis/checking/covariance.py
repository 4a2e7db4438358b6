"""A tree as a covariance between classes, and the evidence for it and for small changes to it.

With one variance for every group's branch and one for every class's own, and u_m the members of group m,

    Σ = τ_g² Σ_m u_m u_mᵀ + τ_c² I.

A class directly under the root counts as a group of its own, as in corMNL, where it shares the groups' τ.

Let FᵀΣF = V diag(λ) Vᵀ, and z_j = VᵀF⁺h_j. The log evidence, up to a constant, is

    L(Σ) = ½ Σ_jk  z_jk² λ_k / (1 + g_j λ_k) − log(1 + g_j λ_k).

Its slope is ½ Σ_j r_j r_jᵀ − P_j, where r_j = FV diag(1 / (1 + g_j λ)) z_j and P_j = FV diag(g_j / (1 + g_j λ)) VᵀFᵀ.
Woodbury's identity gives the exact gain from any change of low rank in terms of r and P.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar

from hierviz.analysis.checking.evidence import Evidence
from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy

RATIOS = (1 / 16, 64.0)
"""The bounds on τ_g² / τ_c². Groups always count for something, so a wrong tree scores below no tree."""
SCALES = (1e-3, 30.0)
"""The bounds on τ_c², as multiples of the flat fit's τ²."""
MANY_CLASSES = 100
"""With more classes than this, a few moves hardly change the best ratio of the variances."""
BATCH_CELLS = 1_000_000


class Covariance:
    def __init__(self, evidence: Evidence, groups: Array, group_variance: float, class_variance: float) -> None:
        """Factorise Σ. `groups` holds the vectors u_m, as classes × groups."""
        self.evidence, self.group_variance, self.class_variance = evidence, group_variance, class_variance
        shared, own = _parts(evidence, groups)
        eigenvalues, vectors = np.linalg.eigh(group_variance * shared + class_variance * own)
        eigenvalues, potentials = np.maximum(eigenvalues, 0), vectors.T @ evidence.potentials
        self.log_evidence = _log_evidence(evidence, eigenvalues, _squares(evidence, potentials))
        shrinkage = 1 / (1 + np.outer(evidence.scatters, eigenvalues))
        self.basis = evidence.root @ vectors
        self.precisions = evidence.scatters[:, None] * shrinkage
        """The values g / (1 + gλ) at each level, so that P is `basis` diag(these) `basis`ᵀ."""
        self.slopes = self.basis @ (potentials * shrinkage[evidence.level_of].T)
        """The vectors r_j, as classes × axes."""

    @classmethod
    def flat(cls, evidence: Evidence, share: float = 1.0) -> Covariance:
        """Build the covariance τ²I that the flat fit had, or a share of it."""
        return cls(evidence, np.zeros((len(evidence.classes), 0)), 0.0, share * evidence.variance)

    def near(self, vectors: Array) -> Neighbourhood:
        return Neighbourhood(self, vectors)


class Neighbourhood:
    """The covariances Σ + U D Uᵀ, for a few vectors U."""

    def __init__(self, covariance: Covariance, vectors: Array) -> None:
        self._evidence = covariance.evidence
        self._along, self._precisions = vectors.T @ covariance.basis, covariance.precisions
        self._slopes = vectors.T @ covariance.slopes

    def gain(self, change: Array) -> float:
        """Return the gain in log evidence when D is `change`."""
        evidence, along, slopes, total = self._evidence, self._along, self._slopes, 0.0
        n_levels = len(evidence.scatters)
        for levels in np.array_split(np.arange(n_levels), min(1 + n_levels * along.size // BATCH_CELLS, n_levels)):
            growth = np.eye(len(change)) + change @ (along * self._precisions[levels, None]) @ along.T
            squares = np.array([(own := slopes[:, evidence.levels[level]]) @ own.T for level in levels])
            total += np.trace(np.linalg.solve(growth, change @ squares), axis1=1, axis2=2).sum()
            total -= evidence.axes_a_level[levels] @ np.linalg.slogdet(growth)[1]
        return float(total) / 2

    @cached_property
    def pair_gradient(self) -> Array:
        """Return, for each pair, the slope of the log evidence as the two become correlated."""
        pair_gradient = (self._slopes @ self._slopes.T - self._information) / 2
        np.fill_diagonal(pair_gradient, 0)
        return pair_gradient

    @cached_property
    def similarity(self) -> Array:
        """Return the gradient for each pair as a correlation, from −1 to 1. It fades where the rows say little."""
        sizes = np.sqrt(np.maximum(np.square(self._slopes).sum(axis=1), np.diag(self._information)) + 1e-300)
        return (2 * self.pair_gradient / np.outer(sizes, sizes)).clip(-1, 1)

    @cached_property
    def _information(self) -> Array:
        return (self._along * (self._evidence.axes_a_level @ self._precisions)) @ self._along.T


class FittedTree:
    """A tree with the two variances that suit it best."""

    def __init__(self, evidence: Evidence, tree: Hierarchy, ratio: float | None = None) -> None:
        """Fit the variances. Their `ratio`, τ_g² / τ_c², may be given, which saves most of the time."""
        self.evidence, self.tree = evidence, tree
        self.members = evidence.members(tree)
        self.sizes = self.members.sum(axis=0).astype(int)
        """For each node, the number of its classes that have rows."""
        self._groups = self.members[:, [node for node in range(1, len(tree)) if self.has_wide_branch(node)]]
        shared, own = _parts(evidence, self._groups)
        found = {0.0: _best_scale(evidence, np.diag(own), evidence.potentials)}

        def at_ratio(ratio: float) -> float:
            eigenvalues, vectors = np.linalg.eigh(ratio * shared + own)
            found[ratio] = _best_scale(evidence, np.maximum(eigenvalues, 0), vectors.T @ evidence.potentials)
            return found[ratio][1]

        has_groups = any(0 < self.sizes[node] < len(evidence.classes) for node in tree.inner_nodes)
        if not has_groups:
            ratio = 0.0
        elif ratio is None:
            ratio = _maximise(at_ratio, RATIOS, 0.05)[0]
        else:
            at_ratio(ratio)
        self.class_variance, self.group_variance = found[ratio][0], ratio * found[ratio][0]
        self.score = found[ratio][1] - found[0.0][1]
        """The log of the evidence for this tree over that for no tree."""

    @cached_property
    def covariance(self) -> Covariance:
        return Covariance(self.evidence, self._groups, self.group_variance, self.class_variance)

    def changed_to(self, tree: Hierarchy) -> FittedTree:
        """Fit a tree that is a few moves from this one."""
        keeps_ratio = len(self.evidence.classes) > MANY_CLASSES and self.group_variance > 0
        return FittedTree(self.evidence, tree, self.group_variance / self.class_variance if keeps_ratio else None)

    def has_wide_branch(self, node: int) -> bool:
        """Return whether the branch into a node has the variance τ_g²."""
        return bool(self.tree.children[node]) or self.tree.parents[node] == 0

    def seen_children(self, node: int) -> list[int]:
        return [child for child in self.tree.children[node] if self.sizes[child]]

    def chain_above(self, node: int) -> list[int]:
        """Return the node, and those above it that hold no other class with rows."""
        chain = [node]
        while chain[-1] and self.sizes[parent := self.tree.parents[chain[-1]]] == self.sizes[node]:
            chain.append(parent)
        return chain


def _parts(evidence: Evidence, groups: Array) -> tuple[Array, Array]:
    """Return FᵀΣF for the groups' branches and for the classes' own, each at a variance of 1."""
    loadings = groups.T @ evidence.root
    return loadings.T @ loadings, np.diag(np.square(evidence.root).sum(axis=0))


def _squares(evidence: Evidence, potentials: Array) -> Array:
    """Return the sums of z² within each level, as levels × classes."""
    return np.add.reduceat(np.square(potentials), [axes.start for axes in evidence.levels], axis=1).T


def _log_evidence(evidence: Evidence, eigenvalues: Array, squares: Array) -> float:
    precision_ratios = 1 + np.outer(evidence.scatters, eigenvalues)
    fit = ((squares / precision_ratios) @ eigenvalues).sum()
    return float(fit - evidence.axes_a_level @ np.log(precision_ratios).sum(axis=1)) / 2


def _best_scale(evidence: Evidence, eigenvalues: Array, potentials: Array) -> tuple[float, float]:
    """Return the factor for a covariance that gives most evidence, and that evidence."""
    squares, (low, high) = _squares(evidence, potentials), SCALES
    bounds = (low * evidence.variance, high * evidence.variance)
    return _maximise(lambda scale: _log_evidence(evidence, scale * eigenvalues, squares), bounds, 0.003)


def _maximise(function: Callable[[float], float], bounds: tuple[float, float], tolerance: float) -> tuple[float, float]:
    """Return where a function of a positive number is highest, and its value there."""
    found = minimize_scalar(
        lambda log: -function(float(np.exp(log))), bounds=np.log(bounds), method="bounded", options={"xatol": tolerance}
    )
    return float(np.exp(found.x)), -float(found.fun)
