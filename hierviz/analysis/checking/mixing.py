"""Do a group's classes stand apart from its parent's others, or might they all have been mixed at random?

In a deep tree, the branches above and below can all but take over from any one. So one branch's evidence stays small
however many the rows, even for a plainly real clade. This test sets the rest of the tree aside.

Each of the parent's n classes is a direction from their mean, so that no outlier counts for much. Let R² be the share
of the group's indicator that the first q principal components explain. Under mixing, R² is nearly
Beta(q/2, (n − 1 − q)/2), as in Hotelling's test. The best of a few q is taken, with Bonferroni's correction.
−log p is the evidence, which counts unless that for the group's own branch is more than slightly against it.
"""

import math

import numpy as np
from scipy.special import betaincc

from hierviz.analysis.checking.covariance import Covariance, FittedTree
from hierviz.base.arrays import Array

COMPONENTS = np.array([1, 2, 4, 8, 16])
FEWEST_CLASSES = 5


class Mixing:
    def __init__(self, fitted: FittedTree) -> None:
        self._fitted = fitted
        self._components: dict[int, Array] = {}
        self._vectors = Covariance.flat(fitted.evidence).slopes

    def evidence_against(self, group: int) -> float:
        """Return the log of one over the p-value, which is at least one in the number of ways to choose the group."""
        fitted = self._fitted
        parent = fitted.tree.parents[fitted.chain_above(group)[-1]]
        n, n_inside = int(fitted.sizes[parent]), int(fitted.sizes[group])
        if n < FEWEST_CLASSES:
            return 0.0
        indicator = fitted.members[fitted.members[:, parent] > 0, group] - n_inside / n
        explained = np.cumsum(np.square(indicator @ self._components_under(parent))) / (indicator @ indicator)
        sizes = COMPONENTS[min(len(explained), n // 2) >= COMPONENTS]
        if not len(sizes):
            return 0.0
        p_value = len(sizes) * betaincc(sizes / 2, (n - 1 - sizes) / 2, np.minimum(explained[sizes - 1], 1)).min()
        return min(-math.log(max(p_value, 1e-300)), math.log(math.comb(n, n_inside)))

    def _components_under(self, parent: int) -> Array:
        """Return the leading principal components of a node's classes, as orthonormal columns."""
        if parent not in self._components:
            vectors = self._vectors[self._fitted.members[:, parent] > 0]
            vectors = vectors - vectors.mean(axis=0)
            directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
            components, lengths, _ = np.linalg.svd(directions - directions.mean(axis=0), full_matrices=False)
            self._components[parent] = components[:, lengths > 1e-6][:, : COMPONENTS[-1]]
        return self._components[parent]
