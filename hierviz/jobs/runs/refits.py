"""Further fits of a run's own model: on folds of its training rows, and without its tree."""

from collections.abc import Generator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hierviz.analysis.evaluation.acceptance import Acceptance, Scored
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.suspects import Suspects
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.trees.edits import flattened
from hierviz.features.sentences import SentenceModel
from hierviz.jobs import fitting
from hierviz.jobs.runs.derived import OutOfFold, Twins
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import FULL, Snapshot, scored_rows, units_of
from hierviz.models.catalogue import CATALOGUE, entry_of, key_of
from hierviz.models.estimator import TreeClassifier
from hierviz.models.fitted import AnyFitted
from hierviz.models.folds import Fold, folds
from hierviz.models.logit.plan import LogitPlan

N_FOLDS = 5
MOST_SECONDS = 60.0
"""A model with no quick fit is trained whole each time, so it must have run to its end within this time."""
MOST_SCORED = 50_000
"""So many out-of-fold predictions are enough to choose a threshold by."""
NO_REFITS = "This needs the run's labelled rows, any sentence model of it, and a quick fit or one of under a minute."


class FoldResult(NamedTuple):
    rows: Array
    predictions: Predictions
    suspects: Suspects


def can_refit(run: Run) -> bool:
    if run.data is None or run.snapshot is None or run.data.has_no_labels or not run.fitted.gives_probabilities:
        return False
    if run.plan.settings.get("text_features") == "meaning" and not SentenceModel.chosen().is_at_hand():
        return False  # opening a run is not asking for a download
    return isinstance(run.plan, LogitPlan) or (run.has_ended and run.seconds <= MOST_SECONDS)


def quick_estimator(run: Run) -> TreeClassifier:
    """Return the run's estimator, with the quick fit in place of a sampler."""
    estimator = run.estimator.unfitted()
    is_sampled = isinstance(run.plan, LogitPlan) and not run.plan.is_approximate
    return estimator.set_params(sampler="quick", draws=None) if is_sampled else estimator


def flat_estimator(estimator: TreeClassifier) -> TreeClassifier | None:
    """Return the same model without the tree, under that model's default prior. A flat model has none."""
    key, tree = entry_of(estimator).flat, estimator.hierarchy
    if key is None or (tree.collapsed.height == 1 and not estimator.also and not tree.links):
        return None
    entry, own = CATALOGUE[key], estimator.get_params(deep=False)
    settings = {name: own[name] for name in entry.defaults.keys() & own.keys() - {"hierarchy", "also", "prior"}}
    return entry.build(flattened(tree) if key == key_of(estimator) else tree, **settings)


def folds_of(run: Run, n_folds: int = N_FOLDS) -> list[Fold]:
    """Divide the training rows, as positions in the run's data."""
    assert run.data is not None and run.split is not None
    rows, units = run.split.train, run.data.units
    rng = np.random.default_rng([run.plan.seed, 8])
    found = folds(run.data.strata[rows], None if units is None else units[rows], n_folds, rng)
    return [Fold(rows[fold.fitted], rows[fold.scored]) for fold in found]


def score_fold(model: AnyFitted, data: Dataset, rows: Array) -> tuple[Array, Predictions]:
    """Score rows by the labels that the file gave them, since a reviewer's may be the model's own suggestions."""
    labels = data.given_labels.iloc[rows]
    is_scored = labels.isin(model.hierarchy.leaves).to_numpy()
    if not is_scored.any():
        raise InputError("Too few training rows came with a class to make folds of them.")
    return rows[is_scored], Predictions.of(model, data.take(rows[is_scored]).X, labels[is_scored])


def predict_fold(run: Run, fold: Fold, cancel: Array) -> Generator[None, None, FoldResult]:
    assert run.data is not None
    train = run.data.take(fold.fitted)
    plan = yield from fitting.prepare(quick_estimator(run), train, cancel)
    model = yield from fitting.fit(plan, train, cancel)
    rows, predictions = score_fold(model, run.data, fold.scored)
    return FoldResult(rows, predictions, Suspects.among(run.data, rows, predictions, model, fold.fitted))


def gathered(data: Dataset, results: list[FoldResult]) -> OutOfFold:
    rows = np.concatenate([result.rows for result in results])
    some = np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_SCORED])
    predictions = Predictions.joined([result.predictions for result in results]).take(some)
    scored = Scored(predictions, units_of(data, rows[some]))
    return OutOfFold(scored, Suspects.joined([result.suspects for result in results]))


def suspects_of(run: Run, snapshot: Snapshot) -> Suspects | None:
    """Return the doubtful labels among all the rows, once the folds have been fitted."""
    if run.data is None or run.split is None or run.out_of_fold is None or run.out_of_fold.suspects is None:
        return None
    parts, rows = [run.out_of_fold.suspects], scored_rows(run.data, run.split.test, FULL)
    if len(rows):
        test, model = run.data.take(rows), snapshot.fitted
        is_whole = snapshot.held_out is not None and len(snapshot.held_out) == len(rows)
        scored = snapshot.held_out if is_whole and snapshot.held_out else Predictions.of(model, test.X, test.y)
        parts.append(Suspects.among(run.data, rows, scored, model, run.split.train))
    return Suspects.joined(parts).worst(len(run.data))


def acceptance_of(run: Run, target: float) -> Acceptance:
    """Choose a threshold on the folds, and check it on the held-out rows. Without folds, those rows choose it."""
    snapshot = run.snapshot
    if snapshot is None or not snapshot.fitted.gives_probabilities:
        raise InputError("This model gives no probabilities, so it cannot tell which rows to accept.")
    held_out = Scored(snapshot.held_out, snapshot.units) if snapshot.held_out else None
    if run.out_of_fold is not None:
        return Acceptance.of(target, run.out_of_fold.scored, held_out, "out-of-fold predictions")
    if not held_out:
        raise InputError("This run was never tested on labelled rows, so it cannot assure any accuracy.")
    return Acceptance.of(target, held_out, None, "held-out rows")


def lacks_twins(run: Run) -> bool:
    """Return whether the run could still use a fit without its tree: for scores, or for the picture of pooling."""
    return run.twins is None or (run.flat is None and "pooling" in entry_of(run.estimator).views)


def fit_twins(run: Run, cancel: Array) -> Generator[None, None, None]:
    """Fit the model without its tree, and as quickly with it, so that the tree is all that differs."""
    assert run.data is not None and run.split is not None
    if (flat := flat_estimator(quick_estimator(run))) is None:
        return
    model, train = run.fitted, run.data.take(run.split.train)
    test = run.data.take(scored_rows(run.data, run.split.test, FULL))
    with suppress(InputError):  # the settings may not suit the flat model, which is no fault of the run
        if isinstance(plan := model.plan, LogitPlan):
            run.flat = without = yield from fitting.fit(plan.flattened(flat), train, cancel)
            if run.twins is None and not (model.is_approximate and (run.has_ended or run.has_whole_quick_answer)):
                model = yield from fitting.fit(plan.with_settings(sampler="quick", draws=None), train, cancel)
        else:
            without = yield from fitting.fit((yield from fitting.prepare(flat, train, cancel)), train, cancel)
        if len(test) and run.twins is None:
            run.twins = Twins(*(Predictions.of(own, test.X, test.y) for own in (model, without)))
            run.save(run)
