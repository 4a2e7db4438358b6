"""One temperature for a fit, from folds of its training rows.

A prior can raise a score merely by making probabilities bolder or more cautious. With every arm calibrated alike, a
difference is left to tell what the arms know.
"""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.logit.boundaries import mapped_rows
from hierviz.models.logit.posterior import Posterior
from hierviz.models.logit.predict import mean_probabilities
from hierviz.models.logit.quick.draws import draw_weights
from hierviz.models.logit.quick.sharpness import enough_folds
from hierviz.models.logit.quick.training import Trial
from hierviz.models.plan import TrainingSet
from hierviz.models.temperature import Tempered, best_temperature

MOST_DRAWS = 400
CLEAR = 3.0
"""The log odds that the mean weights need. A choice that flipped by chance would add noise to every difference."""


def calibrated(model: AnyFitted, rows: TrainingSet, seed: int, cancel: Array) -> Generator[None, None, AnyFitted]:
    """`rows` are those that it was fitted on, each labelled with a class. Yields between chunks of training.

    A posterior predicts by its average, unless the folds clearly favour its mean weights, each at its own temperature.
    """
    ways: Sequence[AnyFitted] = [model]
    if isinstance(model, Posterior):
        ways, rows = _average_and_mean(model), mapped_rows(model.plan.basis, rows)
    by_fold, classes = [], []
    for fitted, scored in enough_folds(rows, np.random.default_rng(seed)):
        by_fold.append((yield from _out_of_fold(model, rows.take(fitted), rows.take(scored), cancel)))
        classes.append(rows.spans[scored, 0])
    found = [best_temperature(np.concatenate(own), np.concatenate(classes)) for own in zip(*by_fold, strict=True)]
    best = -1 if found[-1].score > found[0].score + CLEAR else 0
    return Tempered(model.plan, model.arrays, ways[best], found[best].temperature)


def _average_and_mean(model: Posterior) -> list[Posterior]:
    """Without any sharpening of its own, which some arms would get and others not."""
    n_draws = len(model.draws.weights)
    average = replace(model, chosen=np.linspace(0, n_draws - 1, min(n_draws, MOST_DRAWS)).astype(int))
    return [average, *Posterior.known(model.plan, model.draws.mean_weights, model.median_log_scales).single_draws(1)]


def _out_of_fold(
    model: AnyFitted, fitted: TrainingSet, scored: TrainingSet, cancel: Array
) -> Generator[None, None, list[Array]]:
    """Each way's probabilities. A short quick fit at a logit model's own scales stands in for it."""
    if not isinstance(model, Posterior):
        training = model.plan.training(fitted)
        yield from training.steps(cancel)
        return [Fitted.of(model.plan, training.results()).probabilities(scored.features)]
    logit, seed = model.model, model.plan.seed
    n_draws = max(min(len(model.draws.weights), MOST_DRAWS) // 2 * 2, 2)  # an average of fewer is bolder
    trial = Trial(logit, fitted, seed, model.median_log_scales, n_draws)
    while trial.remaining(0):
        trial.step(0, cancel)
        yield
    mean, draws = draw_weights(logit, trial.parts(), trial.mode(), n_draws, np.random.default_rng([seed, 1]))
    return [mean_probabilities(logit, scored.features, logit.coefficients(weights)) for weights in (draws, mean[None])]
