"""Empty cells, filled in from the rest of their row.

A column's median would put a row far off the narrow directions of W, which are those that tell classes apart. So the
rows are taken as normal, with leading factors and noise as in probabilistic PCA, and a cell gets its conditional mean.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.lda.whitening import NEGLIGIBLE, Scatter

MOST_FACTORS, MOST_ROWS, ROUNDS = 100, 2_000, 4
LEAST_NOISE = 0.003
"""The least share of a feature's variance that is its own. Cells that were filled in would otherwise drive it to 0."""


class Imputer(NamedTuple):
    centre: Array
    deviations: Array
    loadings: Array
    """The factors, as features × factors, in deviations of the noise."""

    @classmethod
    def learn(cls, features: Array, is_empty: Array) -> Imputer:
        """Learn from rows whose empty cells hold a first guess."""
        some = slice(None, None, len(features) // MOST_ROWS + 1)
        features, is_empty = features[some], is_empty[some]
        imputer = cls._of_whole(features)
        for _ in range(ROUNDS if is_empty.any() else 0):
            imputer = cls._of_whole(imputer(features, is_empty))
        return imputer

    @classmethod
    def _of_whole(cls, features: Array) -> Imputer:
        centre, deviations = features.mean(axis=0), features.std(axis=0)
        deviations = np.where(deviations > NEGLIGIBLE, deviations, 1.0)
        scatter = Scatter.of(features - centre, len(features) - 1, deviations)
        leading, rest = scatter.eigenvalues[-MOST_FACTORS:], scatter.eigenvalues[:-MOST_FACTORS]
        noise = max(scatter.likeliest_shrinkage, rest.sum() / len(centre), LEAST_NOISE)
        return cls(centre, deviations, scatter.vectors[:, -MOST_FACTORS:] * np.sqrt(leading * max(1 / noise - 1, 0)))

    def __call__(self, features: Array, is_empty: Array) -> Array:
        if not is_empty.any():
            return features
        filled, loadings = features.copy(), self.loadings
        whole = np.eye(loadings.shape[1]) + loadings.T @ loadings
        alike: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(is_empty.any(axis=1)):
            alike.setdefault(is_empty[row].tobytes(), []).append(int(row))
        for rows in alike.values():
            empty = is_empty[rows[0]]
            seen = np.where(empty, 0, (features[rows] - self.centre) / self.deviations)
            factors = np.linalg.solve(whole - loadings[empty].T @ loadings[empty], (seen @ loadings).T)
            filled[np.ix_(rows, empty)] = self.centre[empty] + (loadings[empty] @ factors).T * self.deviations[empty]
        return filled
