"""What a study found, as plain values that a page, a terminal, a file or JSON can each present."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.errors import count
from hierviz.jobs.comparisons.intervals import Difference, independent_difference, paired_difference, row_scores
from hierviz.jobs.comparisons.protocols import fixed
from hierviz.jobs.comparisons.study import Arm, Cell, Outcome, Study
from hierviz.models.catalogue import entry_named
from hierviz.models.logit.mcmc.convergence import PREDICTIVE_RHAT_LIMIT

Outcomes = Mapping[Cell, Outcome]
MEASURES = {"log_probability": "log-probability", "error": "error, %"}
SCALE = {"log_probability": 1.0, "error": 100.0}
GUESSING = "Guessing the commonest class"


@dataclass(frozen=True)
class ScoreTable:
    title: str
    rows: list[dict[str, Any]]
    note: str = ""

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows)

    def as_text(self) -> pd.DataFrame:
        """Write percentages to one decimal, and other numbers to three."""

        def show(column: str, value: Any) -> str:
            if isinstance(value, float):
                return "" if not np.isfinite(value) else f"{value:.{1 if '%' in column else 3}f}".replace("-", "−")
            return "" if value is None else str(value)

        rows = [{column: show(column, value) for column, value in row.items()} for row in self.rows]
        return pd.DataFrame(rows).fillna("")


@dataclass(frozen=True)
class Chart:
    kind: str
    """The name of the figure that draws `values`."""
    title: str
    how_to_read: str
    values: dict[str, Any]


@dataclass(frozen=True)
class Report:
    headline: str = ""
    """The answers, one a line."""
    verdict: str | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    tables: list[ScoreTable] = field(default_factory=list)


def whole_repeats(study: Study, outcomes: Outcomes, level: int = 0) -> list[list[Outcome]]:
    """Return the arms' outcomes in each repeat that every arm has finished, and that scored any rows."""
    numbers = range(len(study.arms))
    repeats = [[outcomes.get(Cell(arm, level, repeat)) for arm in numbers] for repeat in range(study.repeats)]
    return [[o for o in arms if o] for arms in repeats if all(o and len(o.rows) for o in arms)]


def scores(study: Study, outcomes: Outcomes, level: int, measure: str) -> Array:
    """Return the mean scores, shaped (whole repeats, arms). Errors are in per cent."""
    repeats = whole_repeats(study, outcomes, level)
    means = [[row_scores(outcome, measure).mean() for outcome in arms] for arms in repeats]
    return SCALE[measure] * np.reshape(means, (-1, len(study.arms)))


def guessed(outcome: Outcome) -> Outcome:
    """Return what the class frequencies alone would have predicted."""
    return replace(outcome, predictions=Predictions.by_guessing(outcome.train_counts, outcome.predictions.truth))


def guessing(study: Study, outcomes: Outcomes, level: int, measure: str) -> Array:
    """Return what the class frequencies alone score in each whole repeat, as `scores` gives it."""
    guesses = [guessed(arms[0]) for arms in whole_repeats(study, outcomes, level)]
    return SCALE[measure] * np.array([row_scores(guess, measure).mean() for guess in guesses])


def difference(
    study: Study,
    first: Sequence[Outcome],
    second: Sequence[Outcome] | None,
    measure: str,
    most_of_training: float = np.inf,
) -> Difference:
    """Estimate the difference between two arms, or without `second` the first arm's own score."""
    assert study.data is not None
    pairs = list(zip_longest(first, second or ()))
    if study.protocol == "rare":
        return independent_difference(pairs, measure)
    is_same = study.protocol in ("unseen", "balanced")
    return paired_difference(study.data, pairs, measure, same_test_rows=is_same, most_of_training=most_of_training)


def ends(found: Difference, scale: float) -> dict[str, float | None]:
    return {"low": None, "high": None} if found.obstacle else {"low": scale * found.low, "high": scale * found.high}


def interval_warnings(found: Iterable[Difference]) -> list[str]:
    obstacles = dict.fromkeys(own.obstacle for own in found if own.obstacle)
    return [f"No interval can be given, because {obstacle}." for obstacle in obstacles]


def describe_splits(study: Study, outcomes: Sequence[Outcome]) -> str:
    """Describe the rows that one arm's fits really had."""
    data = study.data
    assert data is not None
    n_train, n_test = np.mean([(outcome.train_counts.sum(), len(outcome.rows)) for outcome in outcomes], axis=0)
    how = "at random" if study.protocol == "disjoint" else "stratified by class"
    if data.groups is not None:
        how = "by group"
    elif data.units is not None:
        how += ", with the copies of a row kept together"
    words = (
        f"{count(len(outcomes), 'split')} of {data.name}, {how}: of {len(data):,} rows, {n_train:,.0f} trained and "
        f"{n_test:,.0f} were scored in each, on average."
    )
    if round(n_train + n_test) < len(data):
        words += " The rest went unused."
    if study.protocol == "unseen":
        words += " A tree had learnt from the training rows, so every split scored the same held-out rows"
        words += "." if study.options.get("flatters") else ", which it never saw."
        words += " Other comparisons scored other rows, so set trees against each other within one."
    if study.protocol == "unseen" and study.levels[-1] == len(fixed(data, None, 0, study.seed, {}).train):
        words += " All the other rows trained, so these are one split, fitted again and again."
    if any(arm.suggest for arm in study.arms):
        words += " The suggested tree was learnt again from each split's training rows."
    if any(arm.mend for arm in study.arms):
        words += " The tree was mended again from each split's training rows."
    if any(arm.settings == entry_named(arm.model).quick for arm in study.arms):
        words += " The logit models had quick, approximate fits."
    if any(arm.calibrate for arm in study.arms):
        words += " Each fit's confidence was calibrated on folds of its own training rows."
    return words


def so_far(study: Study, n_repeats: int, words: str) -> str:
    return f"After {n_repeats} of {study.repeats} splits: {words}" if words and n_repeats < study.repeats else words


def mean_and_error(values: Array) -> tuple[float, float]:
    """Return the mean and its standard error, or NaN where there are too few values."""
    mean = float(values.mean()) if len(values) else np.nan
    return mean, float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else np.nan


def convergence_warnings(study: Study, outcomes: Outcomes) -> list[str]:
    failed = [study.arms[cell.arm] for cell, outcome in outcomes.items() if not outcome.converged]
    if not failed:
        return []
    where = ", ".join(f"{name}: {n}" for name, n in sorted(Counter(arm.name for arm in failed).items()))
    flaw = f"did not converge ({where}): R-hat was above {PREDICTIVE_RHAT_LIMIT}, or they diverged"
    if all(arm.settings.get("sampler") == "quick" for arm in failed):
        flaw = f"had not settled ({where}): τ was still moving"
    words = f"{len(failed)} of {count(len(outcomes), 'fit')} {flaw}. Their scores are included."
    return [f"{words} Thorough fits would settle it." if any(map(_is_brief, failed)) else words]


def _is_brief(arm: Arm) -> bool:
    """Return whether an arm has a brief or quick fit. Wherever those can be asked for, so can thorough ones."""
    entry = entry_named(arm.model)
    return bool(arm.settings) and arm.settings in (entry.brief, entry.quick)
