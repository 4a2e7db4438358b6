"""One temperature for a fit, from folds of its training rows.

A prior can raise a score merely by making probabilities bolder or more cautious. With every arm calibrated alike, a
difference is left to tell what the arms know.
"""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeGuard

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.folds import enough_folds, out_of_fold
from hierviz.models.logit.boundaries import mapped_rows
from hierviz.models.logit.posterior import Posterior
from hierviz.models.logit.predict import mean_probabilities
from hierviz.models.logit.quick.training import Trial
from hierviz.models.plan import TrainingSet
from hierviz.models.temperature import Tempered, best_temperature

MOST_DRAWS = 400
CLEAR = 3.0
"""The log odds that the mean weights need. A choice that flipped by chance would add noise to every difference."""


def calibrated(model: AnyFitted, rows: TrainingSet, seed: int, cancel: Array) -> Generator[None, None, AnyFitted]:
    """Temper a model on folds of its training `rows`, each labelled with a class. Yield between chunks of training.

    A posterior predicts by its average, unless the folds clearly favour its mean weights, each at its own temperature.
    """
    if model.is_calibrated:
        return model
    ways: Sequence[AnyFitted] = [model]
    if _has_stand_in(model):
        ways, rows = _average_and_mean(model), mapped_rows(model.plan.basis, rows)
    chosen = enough_folds(rows, np.random.default_rng(seed))
    probabilities = yield from out_of_fold(partial(_predict_each_way, model, cancel), rows, chosen)
    classes = np.concatenate([rows.spans[fold.scored, 0] for fold in chosen])
    found = [best_temperature(probabilities[:, way], classes) for way in range(len(ways))]
    best = -1 if found[-1].score > found[0].score + CLEAR else 0
    return Tempered(model.plan, model.arrays, ways[best], found[best].temperature)


def _has_stand_in(model: AnyFitted) -> TypeGuard[Posterior]:
    """Whether particles can stand in for it on folds. They know of no centre but 0."""
    return isinstance(model, Posterior) and model.plan.centre is None


def _average_and_mean(model: Posterior) -> list[Posterior]:
    """Return a posterior's average and its mean, without any tempering of its own, which only some arms would get."""
    n_draws = len(model.draws.weights)
    average = replace(model, chosen=np.linspace(0, n_draws - 1, min(n_draws, MOST_DRAWS)).astype(int))
    return [average, *Posterior.known(model.plan, model.draws.mean_weights, model.median_log_scales).single_draws(1)]


def _predict_each_way(
    model: AnyFitted, cancel: Array, fitted: TrainingSet, scored: TrainingSet
) -> Generator[None, None, Array]:
    """Return rows × ways × classes. A short quick fit at a logit model's own scales stands in for it."""
    if not _has_stand_in(model):
        training = model.plan.training(fitted)
        yield from training.steps(cancel)
        return Fitted.of(model.plan, training.results()).probabilities(scored.features)[:, None]
    logit = model.model
    n_draws = max(min(len(model.draws.weights), MOST_DRAWS) // 2 * 2, 2)  # an average of fewer is bolder
    trial = Trial(logit, fitted, model.plan.seed, model.median_log_scales, n_draws)
    mean, draws = yield from trial.mean_and_draws(cancel)
    ways = [mean_probabilities(logit, scored.features, logit.coefficients(weights)) for weights in (draws, mean[None])]
    return np.stack(ways, axis=1)
