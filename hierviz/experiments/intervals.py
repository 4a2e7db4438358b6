"""Paired differences between two arms over repeated splits, with intervals that allow for the splits' overlap.

Splits of one data set share rows, so their mean is less certain than s²/J suggests. Nadeau and Bengio (2003) add
s²·n_test/n_train, on the assumption that all of the spread s² comes from the choice of test rows. That is far too
cautious with a small training set and a large test set, so we measure the two sources apart:

    variance = s²/J  +  σ²/N  +  min(r, 1/r)·max(s² − σ²·(1/n_test − 1/N), 0),    r = n_train / (N − n_train).

σ² is the variance of the difference between rows, and N their number. The last term is the spread that is left for
the choice of training rows. With a training set of half the rows or more, this is at least their correction. With a
group column, groups take the place of rows.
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
    rows = pd.Series(np.concatenate(by_row)).groupby(np.concatenate([first.rows for first, _ in pairs])).mean()
    totals = (rows - rows.mean()).groupby(units[rows.index]).sum()
    n_units = max(len(totals), 2) if same_test_rows else int(units.max()) + 1
    unit_variance = float((totals**2).sum() / max(len(totals) - 1, 1) / (len(rows) / len(totals)) ** 2)
    n_test = np.mean([len(np.unique(units[first.rows])) for first, _ in pairs])
    n_train = np.mean([first.train_counts.sum() for first, _ in pairs])

    spread, ratio = by_split.var(ddof=1), n_train / (len(data) - n_train)
    from_training = max(spread - unit_variance * (1 / n_test - 1 / n_units), 0.0)
    lasting = unit_variance / n_units + min(ratio, 1 / ratio) * from_training
    quantile = stats.t.ppf((1 + LEVEL) / 2, [min(len(pairs), n_units) - 1, n_units - 1])
    return Difference(
        by_split, float(quantile[0] * np.sqrt(spread / len(pairs) + lasting)), float(quantile[1] * np.sqrt(lasting))
    )


def independent_difference(pairs: Sequence[tuple[Outcome, Outcome]], measure: str) -> Difference:
    """For repeats that each score other rows, where Student's interval holds."""
    by_split = np.array([(row_scores(first, measure) - row_scores(second, measure)).mean() for first, second in pairs])
    return Difference(by_split, float(stats.t.ppf((1 + LEVEL) / 2, len(pairs) - 1) * stats.sem(by_split)), 0.0)
