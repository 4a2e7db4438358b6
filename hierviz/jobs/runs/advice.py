"""Would other settings, or another model, clearly score better than a run's? Folds of its training rows say."""

from dataclasses import replace

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.jobs.runs.refits import can_refit
from hierviz.jobs.runs.run import Run
from hierviz.models.blend.plan import LDA, LOGIT, BlendPlan, predict_fold
from hierviz.models.blend.pool import best_weights, logs_of, pooled
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.folds import scoring_weights
from hierviz.models.logit.boundaries import LEAST_GAIN, clear_gain
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.plan import Advice, Plan, TrainingSet

MOST_ROWS = 5_000
"""Other models are not tried on more rows. That would be slow, and a sample would favour those that need few."""
NO_ADVICE = Advice("", "", {})
NO_BETTER = "On folds of the training rows, no other model or boundary that was tried is clearly better."


def blend_to_try(run: Run) -> BlendPlan | None:
    """Draft a blend on a run's rows, if it could tell the run's user anything."""
    assert run.data is not None and run.split is not None
    if len(run.split.train) > MOST_ROWS or run.fitted.members or not can_refit(run):
        return None
    train = run.data.take(run.split.train)
    try:
        plan = BlendPlan.draft(run.as_another_model("blend"), train.X, train.y, groups=train.groups)
    except InputError:
        return None
    return None if LDA not in plan.members and isinstance(run.plan, LogitPlan) else plan


def advise(run: Run, blend: BlendPlan | None, cancel: Array) -> Advice:
    """Give the smallest change that is nearly as good as any: of settings, then to corLDA, then to the blend."""
    assert run.data is not None and run.split is not None
    train = run.data.take(run.split.train)
    of_settings = run.plan.advice(train.X, train.y, cancel) if run.plan.may_advise else NO_ADVICE
    if blend is None:
        return of_settings
    offers = [advice for advice in (of_settings, *_other_models(run, blend, train, cancel)) if advice.gain]
    most = max((advice.gain for advice in offers), default=0.0)
    return next((advice for advice in offers if advice.gain > most - LEAST_GAIN), Advice(NO_BETTER, "", {}))


def _other_models(run: Run, blend: BlendPlan, train: Dataset, cancel: Array) -> list[Advice]:
    """Try corLDA and the blend. To save time, a run of a logit model stands in for the blend's own corMNL."""
    own_plan = run.fitted.plan.preview(len(train)) or run.fitted.plan
    rows = own_plan.training_set(train.X, train.y, None)
    if not (folds := blend.folds(rows)):
        return []
    truth, weights = scoring_weights(rows, folds, len(blend.hierarchy.leaves))
    if not weights.any():
        return []

    def on_folds(plan: Plan, its_rows: TrainingSet) -> Array:
        return np.concatenate([predict_fold(plan, its_rows, fold, cancel) for fold in folds])

    def of_member(name: str, draft: Plan) -> Array:
        if name == LOGIT and isinstance(own_plan, LogitPlan):
            return own
        plan = replace(draft, groups=blend.groups).prepared(train.X, train.y, None, cancel)
        return on_folds(plan, plan.training_set(train.X, train.y, None))

    own = on_folds(own_plan, rows)
    logs = logs_of([of_member(name, draft) for name, draft in blend.members.items()])
    rivals = {"blend": logs[..., 0]}
    if LDA in blend.members:
        rivals = {"corlda": logs[..., 1], "blend": pooled(logs, best_weights(logs, truth, weights))}
    offers = []
    for key, theirs in rivals.items():
        gains = (theirs - logs_of([own])[..., 0])[np.arange(len(truth)), truth] * weights / weights[weights > 0].mean()
        if gain := clear_gain(gains[weights > 0]):
            title = CATALOGUE[key].title
            words = f"{title} would score better, by about {gain:.2f} on folds of the training rows."
            offers.append(Advice(words, f"Fit {title}", {}, gain, key))
    return offers
