"""What a study found, as plain values that a page, a terminal, a file or JSON can each present."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hierviz.arrays import Array
from hierviz.errors import count
from hierviz.experiments.intervals import row_scores
from hierviz.experiments.study import BRIEF_RHAT_LIMIT, Cell, Outcome, Study

Outcomes = Mapping[Cell, Outcome]
MEASURES = {"log_probability": "log-probability", "error": "error, %"}
SCALE = {"log_probability": 1.0, "error": 100.0}


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[dict[str, Any]]
    note: str = ""

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows)

    def as_text(self) -> pd.DataFrame:
        """Percentages to one decimal, and other numbers to three."""

        def show(column: str, value: Any) -> str:
            if isinstance(value, float):
                return "" if not np.isfinite(value) else f"{value:.{1 if '%' in column else 3}f}".replace("-", "−")
            return "" if value is None else str(value)

        return pd.DataFrame(
            [{column: show(column, value) for column, value in row.items()} for row in self.rows]
        ).fillna("")


@dataclass(frozen=True)
class Chart:
    kind: str
    """Names the figure that draws `values`."""
    title: str
    how_to_read: str
    values: dict[str, Any]


@dataclass(frozen=True)
class Report:
    headline: str = ""
    verdict: str | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)


def whole_repeats(study: Study, outcomes: Outcomes, level: int = 0) -> list[list[Outcome]]:
    """For each repeat that every arm has finished and that scored any rows, the outcome of each arm."""
    repeats = [
        [outcomes.get(Cell(arm, level, repeat)) for arm in range(len(study.arms))] for repeat in range(study.repeats)
    ]
    return [[o for o in arms if o] for arms in repeats if all(o and len(o.rows) for o in arms)]


def scores(study: Study, outcomes: Outcomes, level: int, measure: str) -> Array:
    """Shaped (whole repeats, arms). Errors are in per cent."""
    means = [
        [row_scores(outcome, measure).mean() for outcome in arms] for arms in whole_repeats(study, outcomes, level)
    ]
    return SCALE[measure] * np.reshape(means, (-1, len(study.arms)))


def mean_and_error(values: Array) -> tuple[float, float]:
    """The mean and its standard error, or NaN where there are too few values."""
    mean = float(values.mean()) if len(values) else np.nan
    return mean, float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else np.nan


def convergence_warnings(study: Study, outcomes: Outcomes) -> list[str]:
    failed = pd.Series(
        [study.arms[cell.arm].name for cell, outcome in outcomes.items() if not outcome.converged], dtype=object
    )
    if failed.empty:
        return []
    where = ", ".join(f"{name}: {n}" for name, n in failed.value_counts().items())
    return [
        f"{len(failed)} of {count(len(outcomes), 'fit')} did not converge ({where}): R-hat was above "
        f"{BRIEF_RHAT_LIMIT}, or they diverged. Their scores are included. Thorough fits would settle it."
    ]
