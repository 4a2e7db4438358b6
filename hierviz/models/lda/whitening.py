"""A covariance that is shrunk toward its diagonal, and the map that turns it into the identity.

With D the deviations and V diag(e) Vᵀ the sample correlation, it is D (αI + (1 − α) V diag(e) Vᵀ) D. Only V is stored,
so a table with more features than rows needs no matrix of features × features.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array

SHRINKAGES = np.geomspace(1e-4, 1, 25)
NEGLIGIBLE = 1e-9


class Whitening(NamedTuple):
    deviations: Array
    vectors: Array
    """V, as features × directions."""
    stretches: Array
    """The factor along each of V, and last along every other direction."""

    def __call__(self, rows: Array) -> Array:
        return _stretched(rows / self.deviations, self.vectors, self.stretches)

    def inverse(self, points: Array) -> Array:
        return _stretched(points, self.vectors, 1 / self.stretches) * self.deviations


class Scatter(NamedTuple):
    """A sample covariance, from which a whitening for any α follows at once."""

    deviations: Array
    vectors: Array
    eigenvalues: Array
    freedom: float
    """The degrees of freedom behind it."""

    @classmethod
    def of(cls, residuals: Array, freedom: float, deviations: Array) -> Scatter:
        scaled = residuals / (deviations * np.sqrt(max(freedom, NEGLIGIBLE)))
        is_wide = scaled.shape[1] > len(scaled)
        eigenvalues, vectors = np.linalg.eigh(scaled @ scaled.T if is_wide else scaled.T @ scaled)
        is_real = eigenvalues > NEGLIGIBLE
        eigenvalues, vectors = eigenvalues[is_real], vectors[:, is_real]
        return cls(deviations, scaled.T @ vectors / np.sqrt(eigenvalues) if is_wide else vectors, eigenvalues, freedom)

    def whitening(self, shrinkage: float) -> Whitening:
        """Whiten so that the residual of a new row, and not of those that were seen, has a mean square of 1."""
        variances = shrinkage + (1 - shrinkage) * np.append(self.eigenvalues, 0)
        return Whitening(self.deviations, self.vectors, (self._new_variance(shrinkage) * variances) ** -0.5)

    @property
    def likeliest_shrinkage(self) -> float:
        """Return the α under which a new residual is likeliest. Only features that vary are counted."""
        if not len(self.eigenvalues):
            return 1.0
        n_features, losses = self.eigenvalues.sum(), []
        for shrinkage in SHRINKAGES:
            log_determinant = np.log1p(self.eigenvalues * (1 - shrinkage) / shrinkage).sum()
            losses.append(log_determinant / n_features + np.log(shrinkage * self._new_variance(shrinkage)))
        return float(SHRINKAGES[np.argmin(losses)])

    def _new_variance(self, shrinkage: float) -> float:
        """Estimate a new residual's mean square under the shrunk covariance, by generalised cross-validation."""
        if not len(self.eigenvalues):
            return 1.0
        seen = (self.eigenvalues / (shrinkage + (1 - shrinkage) * self.eigenvalues)).sum()
        leverage = min((1 - shrinkage) * seen / self.freedom, 1 - NEGLIGIBLE)
        return float(seen / (1 - leverage) / self.eigenvalues.sum())


def _stretched(rows: Array, vectors: Array, stretches: Array) -> Array:
    return stretches[-1] * rows + (rows @ vectors * (stretches[:-1] - stretches[-1])) @ vectors.T
