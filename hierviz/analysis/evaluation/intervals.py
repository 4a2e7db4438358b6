"""95% intervals for the sampling of the held-out rows, by the Bayesian bootstrap over their independent units.

Resampling alone sees only the variation that the units show, which is none if they all agree, and far too little if
they are few. So one more unit is imagined: as bad as a unit could be for the lower end, and as good for the upper. For
a share of single rows that is exactly Clopper and Pearson's interval, and for any bounded mean it is Gaffke's.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from hierviz.base.arrays import Array

RESAMPLES = 2_000
TAIL = 0.025
MOST_BLOCKS = 1_000
"""More units than this are resampled in blocks, which are just as independent."""
FEWEST_UNITS_A_CLASS = 5
"""The least harmonic mean of units in a class. With fewer, F1 is biased by more than any interval allows."""
AT_ONCE = 1_000_000


class Interval(NamedTuple):
    low: float
    high: float


NO_INTERVAL = Interval(np.nan, np.nan)


@lru_cache(maxsize=2)
def _resamples(n_units: int) -> tuple[Array, Array, Array]:
    """Draw each unit's block, and in each resample the weights of the blocks and of the imagined unit."""
    rng = np.random.default_rng(0)
    blocks = rng.permutation(n_units) % MOST_BLOCKS
    return blocks, rng.exponential(size=(RESAMPLES, min(n_units, MOST_BLOCKS))), rng.exponential(size=RESAMPLES)


class Resampling:
    """The same resamples of some rows, for any score of them."""

    def __init__(self, n_rows: int, units: Array | None) -> None:
        self._units = np.arange(n_rows) if units is None else pd.factorize(units)[0]
        self.n_units = int(self._units.max()) + 1
        blocks, self._weights, of_imagined = _resamples(self.n_units)
        self._blocks = blocks[self._units]
        self._unit_sizes = np.bincount(self._units)
        self._imagined = of_imagined * np.average(self._unit_sizes, weights=self._unit_sizes)
        """The imagined unit's weight, in rows. It is as large as the unit of a typical row."""

    def of_mean(self, values: Array, least: float, most: float, sizes: Array | None = None) -> Interval:
        """Bound a mean over rows, which `sizes` may weigh. The imagined unit scores from `least` to `most`."""
        if self.n_units < 2:
            return NO_INTERVAL
        sizes = np.ones(len(values)) if sizes is None else sizes
        totals, counts = (self._weights @ np.bincount(self._blocks, own) for own in (values * sizes, sizes))
        imagined = self._imagined * sizes.mean()
        lows, highs = ((totals + imagined * end) / (counts + imagined) for end in (least, most))
        return _holding(float(np.average(values, weights=sizes)), lows, highs)

    def of_share(self, is_counted: Array) -> Interval:
        if self.n_units == len(is_counted) > 1:
            return Interval(*stats.binomtest(int(is_counted.sum()), self.n_units).proportion_ci())
        return self.of_mean(is_counted.astype(float), 0.0, 1.0)

    def extremes(self, values: Array) -> Interval:
        """Return how far another unit's mean might lie below these and above them, for a score without bounds."""
        if self.n_units < 2:
            return NO_INTERVAL
        means = np.bincount(self._units, values) / self._unit_sizes
        of_student = stats.t.ppf(1 - TAIL, self.n_units - 1) * means.std(ddof=1)
        half_width = max(of_student, np.abs(means - values.mean()).max())
        return Interval(values.mean() - half_width, values.mean() + half_width)

    def of_macro_f1(self, true: Array, predicted: Array) -> Interval:
        """Bound the mean F1 of the classes that have rows or predictions.

        The imagined unit is spread over them as the rows are, or is all of the rarest, whichever counts for more.
        """
        codes, classes = pd.factorize(np.concatenate([true, predicted]))
        true, predicted = np.split(codes, 2)
        n_units = np.bincount(np.unique(true * self.n_units + self._units) // self.n_units, minlength=len(classes))
        if stats.hmean(np.maximum(n_units, 1)) < FEWEST_UNITS_A_CLASS:
            return NO_INTERVAL
        shape = (self._weights.shape[1], len(classes))
        twice_right = sparse.csr_array((2.0 * (true == predicted), (self._blocks, true)), shape)
        named = sparse.csr_array((np.ones(len(codes)), (np.tile(self._blocks, 2), codes)), shape)
        shares = named.sum(axis=0) / len(codes)
        placings, found = [shares, np.arange(len(classes)) == shares.argmin()], []
        for some in np.array_split(np.arange(RESAMPLES), RESAMPLES * len(classes) // AT_ONCE + 1):
            right, both = self._weights[some] @ twice_right, self._weights[some] @ named
            imagined = [2 * np.outer(self._imagined[some], placing) for placing in placings]
            worst = np.min([(right / (both + own)).mean(axis=1) for own in imagined], axis=0)
            best = np.max([((right + own) / (both + own)).mean(axis=1) for own in imagined], axis=0)
            found.append([(right / both).mean(axis=1), worst, best])
        plain, lows, highs = np.hstack(found)
        value = float((twice_right.sum(axis=0) / named.sum(axis=0)).mean())
        bias = plain.mean() - value  # resampling biases a ratio once more, as sampling did
        low, high = _holding(value, lows - bias - max(bias, 0), highs - bias - min(bias, 0))
        return Interval(max(low, 0.0), min(high, 1.0))


def _holding(value: float, lows: Array, highs: Array) -> Interval:
    return Interval(min(float(np.quantile(lows, TAIL)), value), max(float(np.quantile(highs, 1 - TAIL)), value))
