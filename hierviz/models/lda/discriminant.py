"""The classes' pooled means, along the axes in which they differ. `model.py` has the symbols."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.lda.conditioning import Conditioner
from hierviz.models.lda.model import log_densities
from hierviz.models.lda.summary import Summary
from hierviz.models.lda.whitening import NEGLIGIBLE, Whitening

LEAST_SPREAD = 0.02
"""No axis's spread is less than this share of the noise in a class's own mean."""


class Discriminant(NamedTuple):
    centre: Array
    whitening: Whitening
    axes: Array
    """Orthonormal columns that span the whitened means. Along all other directions the classes are alike."""
    spreads: Array
    means: Array
    variances: Array
    """These two are the posterior's, for the node below each drawn branch and last for the root."""

    @classmethod
    def of(cls, summary: Summary, shrinkage: float, conditioner: Conditioner) -> Discriminant:
        whitening = summary.scatter.whitening(shrinkage)
        own = whitening(summary.means)
        axes, squares = principal_axes(own[summary.counts > 0])
        spreads = _spreads(squares, summary)
        found = conditioner(own @ axes, spreads)
        return cls(summary.centre, whitening, axes, spreads, found.means, found.variances)

    def whitened(self, features: Array) -> Array:
        return self.whitening(features - self.centre)

    def log_densities(self, features: Array, branches: Array) -> Array:
        """Return the log density of each row in the class below each of some branches, up to a constant."""
        return log_densities(self.whitened(features) @ self.axes, self.means[branches], self.variances[branches])


def principal_axes(points: Array) -> tuple[Array, Array]:
    """Return at least one axis of some centred points, the longest first, and the sum of squares along each."""
    _, lengths, axes = np.linalg.svd(points if len(points) <= points.shape[1] else np.linalg.qr(points, "r"), False)
    n_real = max(int((lengths > NEGLIGIBLE**0.5 * lengths[0]).sum()), 1)
    return axes[:n_real].T, np.square(lengths[:n_real])


def _spreads(squares: Array, summary: Summary) -> Array:
    """Return each axis's variance less its noise, and then halfway to their mean, on a log scale.

    Axes that were chosen by the means exaggerate how unequal the spreads are. With more features than classes, they
    also gather the noise of all the features.
    """
    noise = np.mean(1 / summary.counts[summary.counts > 0])
    gathered = max(summary.means.shape[1] / summary.n_contrasts, 1)
    own = np.maximum(squares / summary.n_contrasts - gathered * noise, LEAST_SPREAD * noise)
    return np.sqrt(own * own.mean())
