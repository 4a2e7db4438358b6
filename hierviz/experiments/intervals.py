"""Paired differences between two arms over repeated splits, with intervals that allow for the splits' overlap.

Splits of one data set share rows, so their mean is less certain than s²/J suggests. What no number of splits removes
is the luck of the N rows themselves:

    variance = s²/J + σ²/N.

σ² is the variance of a row's own lasting effect on the difference. It is the covariance between a row's differences
in two splits that both score it, which leaves out each fit's noise. With a group column, groups take the place of rows.

The rows' effect as training rows gets no term of its own. Nadeau and Bengio (2003) allow for it, but between two fits
of the same rows it mostly cancels, and in simulation such intervals covered over 99%. `benchmarks/verdict.py` measures
the coverage of these.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from hierviz.arrays import Array
from hierviz.data.dataset import Dataset
from hierviz.experiments.study import Outcome

LEVEL = 0.95
FEWEST_PAIRS = 200


@dataclass(frozen=True)
class Difference:
    by_split: Array
    half_width: float
    floor: float
    """The half width that endless splits would leave."""

    @property
    def mean(self) -> float:
        return float(self.by_split.mean())

    @property
    def low(self) -> float:
        return self.mean - self.half_width

    @property
    def high(self) -> float:
        return self.mean + self.half_width

    def at_best(self) -> "Difference":
        return Difference(self.by_split, self.floor, self.floor)


def row_scores(outcome: Outcome, measure: str) -> Array:
    predictions = outcome.predictions
    return (
        predictions.log_probability if measure == "log_probability" else predictions.truth != predictions.predicted
    ).astype(float)


def paired_difference(
    data: Dataset, pairs: Sequence[tuple[Outcome, Outcome]], measure: str, *, same_test_rows: bool = False
) -> Difference:
    """The first of each pair less the second, in "log_probability" or "error".

    With `same_test_rows` in every split, N counts only those.
    """
    by_row = [row_scores(first, measure) - row_scores(second, measure) for first, second in pairs]
    by_split = np.array([values.mean() for values in by_row])
    if len(pairs) < 2:
        return Difference(by_split, np.inf, 0.0)

    units = np.arange(len(data)) if data.groups is None else pd.factorize(data.groups)[0]
    tested = [units[first.rows] for first, _ in pairs]
    n_units = max(len(np.unique(tested[0])), 2) if same_test_rows else int(units.max()) + 1
    passing, lasting = by_split.var(ddof=1) / len(pairs), _unit_variance(tested, by_row) / n_units
    if not passing + lasting > 0:
        return Difference(by_split, passing, lasting)
    freedom = (passing + lasting) ** 2 / (passing**2 / (len(pairs) - 1) + lasting**2 / (n_units - 1))  # Satterthwaite's
    now, at_best = stats.t.ppf((1 + LEVEL) / 2, [freedom, n_units - 1])
    return Difference(by_split, float(now * np.sqrt(passing + lasting)), float(at_best * np.sqrt(lasting)))


def _unit_variance(units: Sequence[Array], by_row: Sequence[Array]) -> float:
    """σ², from each split's units and differences. If few units recur, their whole variance stands in for it."""
    totals = pd.concat(
        pd.Series(values - values.mean()).groupby(own).sum() for own, values in zip(units, by_row, strict=True)
    )
    totals /= sum(map(len, by_row)) / len(totals)  # a unit's rows, on average
    sums, times, squares = totals.groupby(level=0).sum(), totals.groupby(level=0).size(), (totals**2).sum()
    kept = max(len(totals) - len(by_row), 1) / len(totals)  # of each total, once its split's mean is taken off
    whole, n_pairs = squares / len(totals) / kept, (times * (times - 1)).sum()
    if n_pairs < FEWEST_PAIRS:
        return float(whole)
    return float(np.clip(((sums**2).sum() - squares) / n_pairs / kept**2, 0, whole))


def independent_difference(pairs: Sequence[tuple[Outcome, Outcome]], measure: str) -> Difference:
    """For repeats that each score other rows, where Student's interval holds."""
    by_split = np.array([(row_scores(first, measure) - row_scores(second, measure)).mean() for first, second in pairs])
    return Difference(by_split, float(stats.t.ppf((1 + LEVEL) / 2, len(pairs) - 1) * stats.sem(by_split)), 0.0)
