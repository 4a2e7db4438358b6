"""How far a row lies from the nearest class that has rows.

This distance shrinks W more than predictions may. Otherwise a direction in which the training rows hardly vary, as
aligned landmarks and shares of a whole have, would make a stranger of every row that was rounded.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.lda.discriminant import Discriminant
from hierviz.models.lda.imputation import Imputer
from hierviz.models.lda.summary import Summary

LEAST_SHRINKAGE = 0.1
UNLIKE_SHARE = 0.02
"""At most this share of the rows of known classes is called unlike every class."""


class Novelty(NamedTuple):
    tolerant_stretches: Array
    """Those of the whitening at the larger shrinkage."""
    most_distance: float = math.inf
    """A row that lies further than this is unlike every class."""

    @classmethod
    def of(cls, summary: Summary, shrinkage: float, most_distance: float = math.inf) -> Novelty:
        return cls(summary.scatter.whitening(max(shrinkage, LEAST_SHRINKAGE)).stretches, most_distance)

    def distances(self, discriminant: Discriminant, branches: Array, features: Array, is_empty: Array | None) -> Array:
        """Return squared Mahalanobis distances to the classes below some branches, over the cells that are filled."""
        whitening = discriminant.whitening._replace(stretches=self.tolerant_stretches)
        means = discriminant.centre + discriminant.whitening.inverse(discriminant.means[branches] @ discriminant.axes.T)
        targets = whitening(means)
        nearest = (whitening(features) @ targets.T - np.square(targets).sum(axis=1) / 2).argmax(axis=1)
        residuals = features - means[nearest]
        if is_empty is not None:
            excess = np.square(whitening.stretches[-1] / whitening.stretches[:-1]) - 1
            within = Imputer(np.zeros(means.shape[1]), whitening.deviations, whitening.vectors * np.sqrt(excess))
            residuals = within(residuals, is_empty)
        return np.square(whitening(residuals)).sum(axis=1)


def conformal_ceiling(distances: Array) -> float:
    """Return a distance that a new one exceeds at most `UNLIKE_SHARE` of the time. Too few distances give none."""
    rank = math.floor(UNLIKE_SHARE * (len(distances) + 1))
    return float(np.sort(distances)[-rank]) if rank else math.inf
