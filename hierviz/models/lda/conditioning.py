"""The posterior of the classes' means, given every variance. `model.py` has the symbols.

One tree needs a pass up and a pass down, as in Felsenstein's pruning, so its time is linear in the classes. Further
trees or parents make loops, and then a matrix of classes × classes is factorised, once for all the axes.
"""

from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import null_space

from hierviz.base.arrays import Array
from hierviz.base.jit import kernel
from hierviz.models.lda.model import Conditional
from hierviz.models.structure import Structure


class Conditioner:
    """The posterior at given branch variances v, for any spreads s."""

    def __init__(self, structure: Structure, variances: Array, counts: Array) -> None:
        self.structure, self.variances, self.counts = structure, variances, counts

    @staticmethod
    def of(structure: Structure, variances: Array, counts: Array) -> "Conditioner":
        return (_Factorised if len(structure.links) else Conditioner)(structure, variances, counts)

    def __call__(self, means: Array, spreads: Array) -> Conditional:
        """Condition on each class's own mean, as classes × axes, in coordinates where W is the identity."""
        structure = self.structure
        precisions, potentials = np.zeros((2, len(structure) + 1, len(spreads)))
        precisions[structure.leaves] = self.counts[:, None]
        potentials[structure.leaves] = self.counts[:, None] * means
        found = Conditional(np.zeros(len(spreads)), *np.empty((4, *precisions.shape)))
        _pass_up(structure.above, self.variances, spreads, precisions, potentials, found.log_evidence)
        _pass_down(structure.above, self.variances, spreads, precisions, potentials, *found[1:])
        return found._replace(slopes=found.slopes[:-1], precisions=found.precisions[:-1])


@kernel
def _pass_up(
    above: Array, variances: Array, spreads: Array, precisions: Array, potentials: Array, log_evidence: Array
) -> None:
    """Give each node the precision and potential that the rows below it have for its position. Row −1 is the root."""
    for branch in range(len(above) - 1, -1, -1):
        parent = above[branch]
        for axis in range(len(spreads)):
            variance, potential = variances[branch] * spreads[axis], potentials[branch, axis]
            kept = 1 / (1 + variance * precisions[branch, axis])
            precisions[parent, axis] += kept * precisions[branch, axis]
            potentials[parent, axis] += kept * potential
            log_evidence[axis] += (kept * variance * potential**2 + np.log(kept)) / 2
    for axis in range(len(spreads)):
        log_evidence[axis] += (potentials[-1, axis] ** 2 / precisions[-1, axis] - np.log(precisions[-1, axis])) / 2


@kernel
def _pass_down(
    above: Array,
    variances: Array,
    spreads: Array,
    precisions: Array,
    potentials: Array,
    node_means: Array,
    node_variances: Array,
    slopes: Array,
    step_precisions: Array,
) -> None:
    """Combine what lies below each node with its parent's posterior."""
    for axis in range(len(spreads)):
        node_means[-1, axis] = potentials[-1, axis] / precisions[-1, axis]
        node_variances[-1, axis] = 1 / precisions[-1, axis]
    for branch in range(len(above)):
        parent = above[branch]
        for axis in range(len(spreads)):
            variance = variances[branch] * spreads[axis]
            kept = 1 / (1 + variance * precisions[branch, axis])
            precision, potential = kept * precisions[branch, axis], kept * potentials[branch, axis]
            node_means[branch, axis] = kept * node_means[parent, axis] + variance * potential
            node_variances[branch, axis] = kept * (kept * node_variances[parent, axis] + variance)
            slopes[branch, axis] = potential - precision * node_means[parent, axis]
            step_precisions[branch, axis] = precision * (1 - precision * node_variances[parent, axis])


class _Factorised(Conditioner):
    """The same by contrasts between the classes. They are free of the origin, and independent of the rows' mean."""

    def __call__(self, means: Array, spreads: Array) -> Conditional:
        total = self.counts.sum()
        eigenvalues, contrasts, loadings = self._factors
        centre, observed = self.counts @ means / total, contrasts.T @ means[self.counts > 0]
        ratios = 1 + np.outer(eigenvalues, spreads)
        of_centre = total * np.square(centre) - np.log(total)
        log_evidence = (of_centre + (np.square(observed) * (1 - 1 / ratios) - np.log(ratios)).sum(axis=0)) / 2

        prior_variances, covariances = self._of_nodes
        explained = np.square(spreads) * (np.square(covariances) @ (1 / ratios))
        return Conditional(
            log_evidence,
            centre + spreads * (covariances @ (observed / ratios)),
            1 / total + np.outer(prior_variances, spreads) - explained,
            loadings @ (observed / ratios),
            np.square(loadings) @ (1 / ratios),
        )

    @cached_property
    def _factors(self) -> tuple[Array, Array, Array]:
        """Return independent contrasts: their prior variances, and their weights on the classes and the branches."""
        seen = np.flatnonzero(self.counts)
        roots = np.sqrt(self.counts[seen])
        contrasts = roots[:, None] * null_space(roots[None])
        loadings = self.structure.membership[seen].T @ contrasts
        eigenvalues, rotation = np.linalg.eigh((loadings.T * self.variances) @ loadings)
        return np.maximum(eigenvalues, 0), contrasts @ rotation, loadings @ rotation

    @cached_property
    def _of_nodes(self) -> tuple[Array, Array]:
        """Return each node's prior variance about the rows' mean, and its covariance with each contrast."""
        paths = _paths(self.structure) - self.counts @ self.structure.membership / self.counts.sum()
        return np.square(paths) @ self.variances, (paths * self.variances) @ self._factors[2]


@lru_cache(maxsize=2)
def _paths(structure: Structure) -> Array:
    """Return the weight of every branch in each drawn node. A group gets the mean of what links add to its classes."""
    n_drawn = len(structure.nodes)
    paths = np.zeros((n_drawn + 1, len(structure)))
    for branch in range(n_drawn):
        paths[branch] = paths[structure.above[branch]]
        paths[branch, branch] = 1
    added = structure.membership.toarray() - paths[structure.leaves]
    spans = [*structure.spans[:n_drawn], (0, len(added))]
    return paths + np.array([added[slice(*span)].mean(axis=0) for span in spans])
