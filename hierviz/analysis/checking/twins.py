"""Pairs of classes that the rows cannot tell apart, though there are enough of them to show a usual difference."""

import math

import numpy as np
from scipy.stats import chi2

from hierviz.analysis.checking.covariance import Covariance
from hierviz.analysis.checking.groups import ODDS
from hierviz.base.arrays import Array

LEVEL = 0.05
FEWEST_ROWS = 10
"""The fewest rows that each class of a pair needs. The stand-in overrates what fewer can show."""


def twins(flat: Covariance) -> list[tuple[str, str]]:
    """Return indistinguishable pairs, the likest first, by the Savage–Dickey odds that their coefficients are equal.

    Odds can favour equality over a usual difference while a small one is plain, so a test must also find none.
    """
    evidence, variance = flat.evidence, flat.class_variance
    first, second = np.triu_indices(len(evidence.classes), 1)

    def of_differences(products: Array) -> Array:
        return products[first, first] + products[second, second] - 2 * products[first, second]

    log_odds, statistic, mean, half_variance = np.zeros((4, len(first)))
    for axes, precisions in zip(evidence.levels, flat.precisions, strict=True):
        n_axes, slopes = axes.stop - axes.start, flat.slopes[:, axes]
        contraction = (variance * of_differences((flat.basis * precisions) @ flat.basis.T) / 2).clip(1e-12, 1 - 1e-12)
        squares = variance * of_differences(slopes @ slopes.T) / 2 / (1 - contraction)
        log_odds -= (n_axes * np.log1p(-contraction) + squares) / 2
        statistic += squares
        mean += n_axes * contraction
        half_variance += n_axes * contraction**2
    has_rows = np.minimum(evidence.effective_counts[first], evidence.effective_counts[second]) >= FEWEST_ROWS
    likely = np.flatnonzero(has_rows & (log_odds > math.log(ODDS * len(first))))
    scale = half_variance[likely] / mean[likely]  # were they equal, the statistic would be about this times a χ²
    likely = likely[chi2.sf(statistic[likely] / scale, mean[likely] / scale) > LEVEL]
    return [(evidence.classes[first[n]], evidence.classes[second[n]]) for n in likely[np.argsort(-log_odds[likely])]]
