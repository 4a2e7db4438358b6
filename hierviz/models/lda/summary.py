"""The sufficient statistics: each class's count and mean, and the rows' scatter about those means."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.models.lda.whitening import NEGLIGIBLE, Scatter
from hierviz.models.plan import TrainingSet

PRIOR_ROWS = 2.0
"""A feature's variance within classes is pulled, as by so many rows, toward the usual share of its whole variance."""
SHARE_WITHIN = 0.5
"""That share, where no class has two different rows to measure it by."""


class Summary(NamedTuple):
    counts: Array
    centre: Array
    """The mean of the classes' means."""
    means: Array
    """Each class's own mean less the centre, or 0 if it has no rows."""
    scatter: Scatter

    @classmethod
    def of(cls, rows: TrainingSet, n_classes: int) -> Summary:
        """Summarise dense rows that are each labelled with a class."""
        features, classes = rows.features, rows.spans[:, 0]
        weights = np.ones(len(classes)) if rows.row_weights is None else rows.row_weights
        counts = np.bincount(classes, weights, n_classes)
        shares = weights / counts[classes]
        averaging = sparse.csr_array((shares, (classes, np.arange(len(classes)))), (n_classes, len(classes)))
        means = averaging @ features
        residuals = features - means[classes]
        residuals *= np.sqrt(weights)[:, None]
        # A mean uses up one row, or a typical row's weight where that is less.
        freedom = counts.sum() - np.minimum(np.bincount(classes, weights * shares), 1).sum()
        within = np.einsum("ij,ij->j", residuals, residuals)
        whole = (within + counts @ np.square(means - counts @ means / counts.sum())) / counts.sum()
        centre = means[counts > 0].mean(axis=0)
        scatter = Scatter.of(residuals, freedom, _deviations(within, whole, freedom))
        return cls(counts, centre, np.where(counts[:, None] > 0, means - centre, 0), scatter)

    @property
    def n_contrasts(self) -> int:
        return max(int(np.count_nonzero(self.counts)) - 1, 1)


def _deviations(within: Array, whole: Array, freedom: float) -> Array:
    """Return each feature's deviation within classes, from its sum of squares there and its whole variance."""
    varies = whole > NEGLIGIBLE**2
    of_features = within[varies] / whole[varies]
    if of_features.sum() < NEGLIGIBLE:
        return np.sqrt(np.where(varies, SHARE_WITHIN * whole, 1.0))
    usual = of_features.mean() / freedom * whole
    return np.sqrt(np.where(varies, (within + PRIOR_ROWS * usual) / (freedom + PRIOR_ROWS), 1.0))
