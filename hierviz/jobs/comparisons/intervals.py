"""Mean scores and paired differences over repeated splits, with intervals that allow for the splits' overlap.

Splits of one data set share rows, so the mean of J of them is less certain than s²/J suggests. What no number of splits
removes is the sampling of the data's N units themselves, as test rows and as training rows:

    variance = s²/J + σ²/N + v f² / (1 − f²).

A unit is a row, or rows that are not independent. σ² is the variance of a unit's lasting effect on the score. It is the
covariance between a unit's scores in two splits, which leaves out each fit's noise.

v is the part of s² that the choice of test rows does not explain, and f the share of the units that train. Near a best
fit, a score falls with the square of the parameters' error. The variance of such a square, between data sets and
between splits of one, is in the ratio f² to 1 − f². One arm's own score also has a linear part, which mostly cancels
between two arms on the same rows. So for that the ratio is the larger one of f to 1 − f.

`benchmarks/overlap.py` measures the coverage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from hierviz.base.arrays import Array
from hierviz.data.tables.dataset import Dataset
from hierviz.jobs.comparisons.study import Outcome

LEVEL = 0.95
FEWEST_UNITS = 4
"""The fewest scored units for an interval. With fewer, a unit's effect is confounded with the training rows'."""
FEWEST_PAIRS, MANY_UNITS = 200, 30
"""σ² needs so many pairs of splits that score one unit, and so many units. A cautious stand-in serves otherwise."""
MOST_OVERLAP = 0.9
"""The cap on f. Beyond it the training sets hardly differ, and v is mostly the noise of its own estimate."""
UNSEEN_ERRORS = 2
"""An error rate varies at least as if it had so many, so that none in n rows gives about the usual 3/n."""
OWN_SCORE_FACTOR = 1.5
"""The factor on σ² for one arm's own score, set by simulation. A row that is hard to predict also misleads training."""
ENOUGH_SPLITS, ENDLESS = 10, 1_000_000
"""The fewest splits that can show what endless ones would leave, and the number that stands for endless."""


@dataclass(frozen=True)
class Difference:
    """A difference in mean score between two arms, or between one and zero."""

    by_split: Array
    half_width: float
    """Half the width of the 95% interval, or infinity where none can be given."""
    floor: float
    """The half width that endless splits would leave, as far as these can tell."""
    of_training: float = 0.0
    """The variance v between splits that comes from their training rows."""
    obstacle: str = ""
    """Why no interval can be given, as the end of a sentence."""

    @property
    def mean(self) -> float:
        return float(self.by_split.mean())

    @property
    def low(self) -> float:
        return self.mean - self.half_width

    @property
    def high(self) -> float:
        return self.mean + self.half_width

    def prospects(self) -> list["Difference"]:
        """Return the differences that endless splits might give, as far as these leave their mean uncertain."""
        shift = np.sqrt(max(self.half_width**2 - self.floor**2, 0))
        means = (self.mean - shift, np.clip(0, self.mean - shift, self.mean + shift), self.mean + shift)
        return [Difference(np.array([mean]), self.floor, self.floor) for mean in means]


class _Scored(NamedTuple):
    """An entry for each unit in each split that scores it."""

    units: Array
    splits: Array
    sizes: Array
    """The unit's rows in that split, over those of a usual unit."""
    means: Array


def row_scores(outcome: Outcome, measure: str) -> Array:
    predictions = outcome.predictions
    if measure == "log_probability":
        return predictions.log_probability.astype(float)
    return (predictions.truth != predictions.predicted).astype(float)


def paired_difference(
    data: Dataset,
    pairs: Sequence[tuple[Outcome, Outcome | None]],
    measure: str,
    *,
    same_test_rows: bool = False,
    most_of_training: float = np.inf,
) -> Difference:
    """Estimate the first of each pair less the second, if it has one, in "log_probability" or "error".

    With `same_test_rows` in every split, N counts only those. `most_of_training` caps v, for arms that also vary at
    random from split to split, which is not due to the data.
    """
    by_row, outcomes = _differences(pairs, measure), [first for first, _ in pairs]
    by_split = np.array([values.mean() for values in by_row])
    if len(pairs) < 2 or not np.isfinite(by_split).all():
        return Difference(by_split, np.inf, 0.0, obstacle="there is only one split")
    units = np.arange(len(data)) if data.units is None else data.units
    scored = _by_unit([units[outcome.rows] for outcome in outcomes], by_row)
    n_scored, n_all = int(scored.units.max()) + 1, int(units.max()) + 1
    if n_scored < FEWEST_UNITS:
        noun = "rows" if data.groups is None else "groups"
        obstacle = f"that takes scores from at least {FEWEST_UNITS} {noun}, and here they come from {n_scored}"
        return Difference(by_split, np.inf, 0.0, obstacle=obstacle)

    n_units, n_a_split = n_scored if same_test_rows else n_all, len(scored.units) / len(pairs)
    whole, sigma_squared = _variances_of_units(scored, by_split)
    if sigma_squared is None:
        sigma_squared = _variance_between_units(scored)
        of_test_rows = max(whole, sigma_squared) / n_a_split
    else:
        of_test_rows = whole / n_a_split - sigma_squared / n_units
    of_training = float(np.clip(by_split.var(ddof=1) - of_test_rows, 0, most_of_training))
    n_training = min(np.mean([outcome.train_counts.sum() for outcome in outcomes]), n_all - n_a_split)
    overlap = min(n_training / max(n_all - n_scored if same_test_rows else n_all, 1), MOST_OVERLAP)
    if pairs[0][1] is None:
        as_test_rows, as_training_rows = OWN_SCORE_FACTOR * sigma_squared / n_units, of_training / (1 / overlap - 1)
    else:
        as_test_rows, as_training_rows = sigma_squared / n_units, of_training / (1 / overlap**2 - 1)
    as_test_rows = max(as_test_rows, _least_variance(measure, len(by_row[0]) if same_test_rows else len(data)))

    df = max(n_units / np.mean(np.square(scored.sizes)) - 1, 1)  # Kish's number, for units of unequal size
    of_splits = by_split.var(ddof=1) / len(pairs) + as_training_rows
    half_width = _half_width([of_splits, as_test_rows], [len(pairs) - 1, df])
    floor = _half_width([as_training_rows, as_test_rows], [ENDLESS, df]) if len(pairs) >= ENOUGH_SPLITS else 0.0
    return Difference(by_split, half_width, min(floor, half_width), of_training)


def independent_difference(pairs: Sequence[tuple[Outcome, Outcome | None]], measure: str) -> Difference:
    """Estimate a difference from repeats that each score other rows, where Student's interval holds."""
    by_row = _differences(pairs, measure)
    by_split = np.array([values.mean() for values in by_row])
    if len(pairs) < 2:
        return Difference(by_split, np.inf, 0.0, obstacle="there is only one repeat")
    variance = max(stats.sem(by_split) ** 2, _least_variance(measure, sum(map(len, by_row))))
    return Difference(by_split, _half_width([variance], [len(pairs) - 1]), 0.0)


def _least_variance(measure: str, n_rows: int) -> float:
    return UNSEEN_ERRORS / n_rows**2 if measure == "error" else 0.0


def _differences(pairs: Sequence[tuple[Outcome, Outcome | None]], measure: str) -> list[Array]:
    return [row_scores(first, measure) - (row_scores(second, measure) if second else 0) for first, second in pairs]


def _by_unit(units: Sequence[Array], by_row: Sequence[Array]) -> _Scored:
    n_splits = len(units)
    splits = np.repeat(np.arange(n_splits), list(map(len, units)))
    numbers = np.unique(np.concatenate(units), return_inverse=True)[1]
    entries, entry_of, sizes = np.unique(numbers * n_splits + splits, return_inverse=True, return_counts=True)
    means = np.bincount(entry_of, np.concatenate(by_row)) / sizes
    return _Scored(entries // n_splits, entries % n_splits, sizes / sizes.mean(), means)


def _variances_of_units(scored: _Scored, by_split: Array) -> tuple[float, float | None]:
    """Return the whole variance of a unit's score within a split, and σ² if enough units recur to show it."""
    totals, times = scored.sizes * (scored.means - by_split[scored.splits]), np.bincount(scored.units)
    kept = max(len(totals) - len(by_split), 1) / len(totals)  # of each total, once its split's mean is taken off
    squares, n_pairs = np.square(totals).sum(), times @ (times - 1)
    whole = float(squares / len(totals) / kept)
    if n_pairs < FEWEST_PAIRS or len(times) < MANY_UNITS:
        return whole, None
    products = np.square(np.bincount(scored.units, totals)).sum() - squares
    return whole, float(np.clip(products / n_pairs / kept**2, 0, whole))


def _variance_between_units(scored: _Scored) -> float:
    """Return the variance of the units' means over the splits. It exceeds σ² by what they keep of the fits' noise."""
    times = np.bincount(scored.units)
    sizes, means = (np.bincount(scored.units, values) / times for values in (scored.sizes, scored.means))
    shares = sizes / sizes.sum()
    return float(len(means) * np.sum(np.square(shares * (means - shares @ means)) / (1 - shares)))


def _half_width(variances: Sequence[float], dfs: Sequence[float] | Array) -> float:
    """Return Student's half width, with Satterthwaite's degrees of freedom for a sum of variances."""
    if not (total := sum(variances)) > 0:
        return 0.0
    df = 1 / np.sum(np.square(np.divide(variances, total)) / dfs)
    return float(stats.t.ppf((1 + LEVEL) / 2, df) * np.sqrt(total))
