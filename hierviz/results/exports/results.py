"""A run's results as tables. The page, the report and the CSV files all take them from here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation import by_class
from hierviz.analysis.evaluation.drivers import driver_table
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.typical import typical_rows
from hierviz.base.arrays import Array
from hierviz.base.threads import single_threaded_blas
from hierviz.jobs.runs.findings import NO_INTERVALS
from hierviz.jobs.runs.held_out import HeldOut
from hierviz.jobs.runs.members import member_table
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.catalogue import BASELINES, entry_of
from hierviz.models.logit.posterior import Posterior
from hierviz.results.figures.views.confidence import coverage_note, coverage_table


@dataclass(frozen=True)
class Result:
    title: str
    how_to_read: str
    make: Callable[[Run, Snapshot], pd.DataFrame | None]
    needs: str = "held-out rows"
    """What it lacks where it gives None."""
    note: Callable[[Run, Snapshot, pd.DataFrame], str] = lambda run, snapshot, table: ""
    """What this table leaves out, and why."""

    def table(self, run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
        with single_threaded_blas():
            return snapshot.cached(self.title, list(run.rivals), lambda: self.make(run, snapshot))


def _headlines(run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
    if snapshot.held_out is None:
        return None
    return by_class.headline_table(snapshot.held_out, snapshot.fitted.hierarchy, snapshot.units)


def _missing_intervals(run: Run, snapshot: Snapshot, table: pd.DataFrame) -> str:
    if run.provenance.get("has_lost_groups"):
        return "There are no intervals, because an earlier release saved this run without the groups of its rows."
    assert snapshot.held_out is not None
    lacks_macro_f1 = "score" in table and bool(table["low"].isna().any())
    return by_class.about_intervals(len(snapshot.held_out), snapshot.units, lacks_macro_f1=lacks_macro_f1)


def _of_drivers(run: Run, snapshot: Snapshot, table: pd.DataFrame) -> str:
    if run.has_dependent_rows:
        return NO_INTERVALS
    fitted = snapshot.fitted
    assert isinstance(fitted, Posterior)
    if fitted.has_weight_draws and not fitted.plan.method.knows_size_of_weights(fitted.arrays):
        return "There are no intervals: with so many features, a quick fit finds the effects' order but not their size."
    if table["low"].isna().all():
        return "There are no intervals, because a run on text or counts is shared without its draws of the weights."
    return "These intervals allow for a quick fit's own error." if snapshot.fitted.is_approximate else ""


def _classes(run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
    return None if snapshot.held_out is None else by_class.class_table(snapshot.held_out, snapshot.fitted.hierarchy)


def _mistakes(run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
    rows = HeldOut.of(run, snapshot)
    return rows and rows.mistakes()


def _drivers(run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
    if not isinstance(snapshot.fitted, Posterior):
        return None
    return driver_table(snapshot.fitted, has_intervals=not run.has_dependent_rows)


def _typical(run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
    if run.data is None or run.split is None or not run.data.text_columns or not isinstance(snapshot.fitted, Posterior):
        return None
    return typical_rows(snapshot.fitted, run.data.take(run.split.train))


def _standing(run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
    own = snapshot.held_out
    rivals = {BASELINES[kind].title: theirs for kind, theirs in run.rivals.items() if own and len(theirs) == len(own)}
    if own is None or not rivals:
        return None
    rivals |= {"Guessing": snapshot.guess} if snapshot.guess else {}
    lines = [{"model": entry_of(run.estimator).title + snapshot.fitted.plan.variant} | _scores(own)]
    lines += [{"model": name} | _scores(other) | _lead(own, other, snapshot.units) for name, other in rivals.items()]
    return pd.DataFrame(lines).fillna({"verdict": ""})


def _scores(scored: Predictions) -> dict[str, object]:
    return {"log-probability": scored.mean_log_probability, "error rate": scored.error_rate}


def _lead(own: Predictions, other: Predictions, units: Array | None) -> dict[str, object]:
    gain, (low, high) = by_class.lead(own, other, units)
    verdict = "this run is better" if low > 0 else "this run is worse" if high < 0 else "no clear difference"
    if np.isnan(low):
        verdict = "cannot be told"
    return {"this run's lead": gain, "low": low, "high": high, "verdict": verdict}


def _novel(run: Run, snapshot: Snapshot) -> pd.DataFrame | None:
    rows = HeldOut.of(run, snapshot)
    return rows.unlike_every_class(snapshot.fitted) if rows and snapshot.fitted.can_tell_novelty else None


RESULTS = {
    "members": Result(
        "The blend's members",
        "The blend adds their log-probabilities, by weights from folds of the training rows, which need not sum to 1.",
        member_table,
        needs="a blend",
    ),
    "scores": Result(
        "Scores",
        "On the held-out rows, with 95% intervals. Hierarchical F1 also gives credit for the right groups.",
        _headlines,
        note=_missing_intervals,
    ),
    "classes": Result(
        "By class and group",
        "Precision: how often a prediction is right. Recall: how many of its rows are found.",
        _classes,
    ),
    "drivers": Result(
        "What drives each split",
        "How much one step in a feature raises a child's log-odds against the mean of its family, with 95% intervals. "
        "A word's step is a text of that word alone. With curved boundaries, it is the average effect.",
        _drivers,
        needs="a logit model, such as a blend's corMNL",
        note=_of_drivers,
    ),
    "typical": Result(
        "The most typical rows",
        "For each child of a group, the training rows that most set it apart from its siblings.",
        _typical,
        needs="a logit model, and the training rows' text",
    ),
    "mistakes": Result(
        "The most confident mistakes",
        "Among the held-out rows, surest first. Where the model is very sure, check the label: it may be wrong.",
        _mistakes,
        needs="the held-out rows themselves",
    ),
    "novel": Result(
        "Rows unlike every class",
        "Held-out rows that may be faulty, or of a class that the tree lacks. Up to 2% of usual rows are listed too.",
        _novel,
        needs="corLDA, and the held-out rows themselves",
    ),
    "coverage": Result(
        "Answers at each confidence",
        "The share of held-out rows that get an answer, and how often it is right. Take the lowest confidence that is "
        "right often enough for you.",
        coverage_table,
        needs="probabilities, and the held-out rows themselves",
        note=lambda run, snapshot, table: coverage_note(snapshot, table),
    ),
    "baselines": Result(
        "Against the baselines",
        "On the same training and held-out rows. The lead is in log-probability, with a 95% interval. For a model that "
        "gives only labels, it is in accuracy.",
        _standing,
        needs="the baselines to be fitted",
        note=_missing_intervals,
    ),
}
