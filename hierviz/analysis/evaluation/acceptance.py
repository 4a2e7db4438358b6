"""Which predictions can be accepted unseen, so that a stated share of them is right.

Rows are accepted from the surest down. The threshold is the lowest confidence at which a lower bound on the accepted
rows' accuracy, and not only that accuracy itself, reaches the target.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import stats

from hierviz.analysis.evaluation.intervals import Interval, Resampling
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, count

RISK = 0.01
"""The one-sided level of the bound. It is strict, because the lowest of many thresholds that pass is taken."""
LEAST_SHARE = 0.02
"""A threshold that accepts fewer of the rows is more likely luck than of use."""


class Scored(NamedTuple):
    """Predictions for rows that the model had not seen."""

    predictions: Predictions
    units: Array | None
    """A number for each row, shared by those that are not independent."""

    @property
    def is_right(self) -> Array:
        return self.predictions.truth == self.predictions.predicted


class Check(NamedTuple):
    """How a threshold did on other rows than those that chose it."""

    n_accepted: int
    accuracy: float
    interval: Interval

    @classmethod
    def of(cls, threshold: float, rows: Scored) -> "Check | None":
        if not (is_accepted := rows.predictions.confidence >= threshold).any():
            return None
        is_right, units = rows.is_right[is_accepted], None if rows.units is None else rows.units[is_accepted]
        return cls(len(is_right), float(is_right.mean()), Resampling(len(is_right), units).of_share(is_right))


@dataclass(frozen=True)
class Acceptance:
    target: float
    threshold: float | None
    """The confidence that reaches the target on the rows that chose it, if any does."""
    most_assured: float
    """The highest target that some threshold would reach."""
    n_rows: int
    check: Check | None
    source: str
    """Which rows chose it, in words."""

    @classmethod
    def of(cls, target: float, choosing: Scored, checking: Scored | None, source: str) -> Self:
        check_target(target)
        confidences, bounds = accuracy_bounds(choosing)
        threshold = float(confidences[bounds >= target].min()) if (bounds >= target).any() else None
        check = Check.of(threshold, checking) if threshold is not None and checking is not None else None
        return cls(target, threshold, float(bounds.max()), len(choosing.predictions), check, source)

    @property
    def is_met(self) -> bool:
        """Return whether there is a threshold, which the check did not clearly refute."""
        return self.threshold is not None and not (self.check and self.check.interval.high < self.target)

    def accepts(self, confidence: Array) -> Array:
        return confidence >= self.threshold if self.is_met else np.zeros(len(confidence), dtype=bool)

    @property
    def grounds(self) -> str:
        """Say how the threshold came about, or why there is none."""
        target, rows = percent(self.target), f"{self.n_rows:,} {self.source}"
        if self.threshold is None:
            most = np.floor(100 * self.most_assured)
            return f"{target} right cannot be had, so no row is accepted. The most that {rows} can assure is {most:g}%."
        if self.check is None:
            return f"A row is accepted from a probability of {self.threshold:.3f}, chosen on {rows}, and unchecked."
        n_accepted, accuracy, (low, high) = self.check
        interval = "" if np.isnan(low) else f" (95%: {low:.0%} to {high:.0%})"
        checked = f"accepts {count(n_accepted, 'held-out row')}, of which {accuracy:.1%} are right{interval}"
        if not self.is_met:
            return f"{target} right cannot be had, so no row is accepted. The threshold from {rows} {checked}."
        return f"A row is accepted from a probability of {self.threshold:.3f}, chosen on {rows}. That {checked}."

    def outcome(self, n_accepted: int, n_rows: int) -> str:
        accepted, rest = n_accepted / max(n_rows, 1), 1 - n_accepted / max(n_rows, 1)
        return (
            f"At {percent(self.target)} right, {n_accepted:,} of {count(n_rows, 'row')} ({accepted:.0%}) can be "
            f"accepted, and {n_rows - n_accepted:,} ({rest:.0%}) need review."
        )


def accuracy_bounds(rows: Scored) -> tuple[Array, Array]:
    """Return thresholds, and for each Clopper and Pearson's lower bound on the accuracy of the rows that it accepts.

    The rows of one unit may all be right or wrong together, so they count as Kish's effective number of rows.
    """
    order = np.argsort(-rows.predictions.confidence, kind="stable")
    confidence, n_accepted = rows.predictions.confidence[order], np.arange(1, len(order) + 1)
    n_effective = n_accepted.astype(float)
    if rows.units is not None:
        n_earlier = pd.Series(order).groupby(rows.units[order]).cumcount().to_numpy()
        n_effective = n_accepted**2 / np.cumsum(2 * n_earlier + 1)
    n_right = n_effective * np.cumsum(rows.is_right[order]) / n_accepted
    is_cut = np.append(confidence[1:] < confidence[:-1], True) & (n_accepted >= LEAST_SHARE * len(order))
    bounds = stats.beta.ppf(RISK, n_right[is_cut], (n_effective - n_right)[is_cut] + 1)
    return confidence[is_cut], np.nan_to_num(bounds)


def check_target(target: float) -> None:
    if not 0 < target < 1:
        raise InputError(f"The accuracy must be a share between 0 and 1, such as 0.95, and not {target:g}.")


def percent(share: float) -> str:
    return f"{100 * share:g}%"
