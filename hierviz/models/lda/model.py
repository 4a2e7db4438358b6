"""corLDA, whole. A row of class k is normal about that class's mean, with a covariance W that all classes share:

    x | k ~ N(μ_k, W).

In coordinates where W is the identity, a mean is the sum of steps down its path. Along axis j,

    μ_kj = m_j + Σ_b A_kb φ_bj,    φ_bj ~ N(0, s_j v_b),

where A says which classes lie under which branch, the origin m_j has a flat prior, and s_j is the axis's spread.

Without branch lengths, every group's branch has the same v, such that a class inherits λ on average, and a class's own
has 1 − λ. With them, v is proportional to length, which is Brownian motion. Pagel's (1999) λ then multiplies the
covariance between any two classes, and leaves each one's variance as it is.

Last, the branches that leave node m are scaled by exp(δ_m), with δ_m ~ N(0, NODE_DEVIATION²). That gives each node a τ.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.structure import Structure

NODE_DEVIATION = 0.3
SHORTEST = 1e-6
"""No branch is shorter than this share of the mean, so that two classes can always differ."""


class Conditional(NamedTuple):
    """The posterior given the variances, with a column for each axis."""

    log_evidence: Array
    """The log density of the class means along each axis, up to a term that no variance changes."""
    means: Array
    variances: Array
    """These two are of the node at the lower end of each drawn branch, and last of the root."""
    slopes: Array
    precisions: Array
    """For a branch of variance s v, the mean of φ is s v × slope, and its effective parameters are s v × precision."""


def branch_lengths(structure: Structure) -> Array | None:
    """Return the drawn branches' lengths, or None unless every one has a length and some are above 0."""
    known = structure.tree.lengths
    lengths = np.array([known.get(name, np.nan) for name in structure.branch_names[: len(structure.nodes)]])
    if not (np.isfinite(lengths).all() and (lengths > 0).any()):
        return None
    return np.maximum(lengths, SHORTEST * lengths[lengths > 0].mean())


@dataclass(frozen=True, eq=False)
class MeanPrior:
    """The variance v of each branch."""

    structure: Structure
    lengths: Array | None = None

    def variances(self, pagel: float, tree_weights: Array | None = None) -> Array:
        """Return v at δ = 0, given λ and a weight for each tree's groups."""
        structure, inherited = self.structure, self._inherited
        if not self.has_groups and self.lengths is None:
            return np.ones(len(structure))
        if tree_weights is not None:
            inherited = inherited * tree_weights[self.owners]
        depths = structure.membership @ inherited
        variances = pagel * inherited / depths.mean()
        variances[structure.leaves] += (1 - pagel) * (1 if self.lengths is None else depths / depths.mean())
        return variances

    def scaled(self, variances: Array, deviations: Array) -> Array:
        """Return v, given each node's δ."""
        return variances * self.structure.branch_scales(2 * deviations)

    def tree_shares(self, pagel: float, tree_weights: Array) -> Array:
        """Divide λ among the trees."""
        inherited = self._inherited * tree_weights[self.owners] * self.structure.membership.sum(axis=0)
        return pagel * np.bincount(self.owners, inherited, len(tree_weights)) / max(inherited.sum(), 1e-300)

    @cached_property
    def is_group(self) -> Array:
        return ~np.isin(np.arange(len(self.structure)), self.structure.leaves)

    @property
    def has_groups(self) -> bool:
        return bool(self.is_group.any())

    @cached_property
    def owners(self) -> Array:
        """Return the tree that each branch belongs to."""
        return np.array([family.tree for family in self.structure.families])[self.structure.tau_index]

    @cached_property
    def _inherited(self) -> Array:
        """Return v at λ = 1, up to a factor. Beside a tree with lengths, a further group gets their mean."""
        if self.lengths is None:
            return self.is_group.astype(float)
        return np.append(self.lengths, np.full(len(self.structure) - len(self.lengths), self.lengths.mean()))


def log_densities(points: Array, means: Array, variances: Array) -> Array:
    """Return log p(x | k) as rows × classes, up to a constant. Doubt about a mean adds to the rows' own variance."""
    precisions = 1 / (1 + variances)
    constants = (np.log(precisions) - precisions * np.square(means)).sum(axis=1)
    return points @ (precisions * means).T + (constants - np.square(points) @ precisions.T) / 2


def log_shares(counts: Array) -> Array:
    """Return log p(k), under Jeffreys's prior on the classes' frequencies."""
    return np.log((counts + 0.5) / (counts + 0.5).sum())
