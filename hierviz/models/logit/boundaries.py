"""Straight or curved, and how tightly: chosen by quick fits on folds of the training rows."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.data.tables.splits import stratified_sample
from hierviz.models.folds import enough_folds, out_of_fold
from hierviz.models.logit.basis import STRAIGHT, Basis, DenseSpan, SparseSpan
from hierviz.models.logit.mode.method import suits_mode
from hierviz.models.logit.mode.training import ModeTraining
from hierviz.models.logit.model import Logit
from hierviz.models.logit.quick.training import Trial
from hierviz.models.logit.tempering import row_scores
from hierviz.models.plan import TrainingSet
from hierviz.models.training import exhaust

BOUNDARIES = ("straight", "curved", "auto")
USUAL_LENGTH = 1.0
LENGTHS = (STRAIGHT, 2.5, USUAL_LENGTH, 0.4)
"""The length scales that "auto" tries, relative to the median distance between rows."""
INVERSE_TEMPERATURES = (0.6, 0.7, 0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
MOST_ROWS = 2_000
LEAST_GAIN = 0.05

MakeBasis = Callable[[Any, float], Basis | None]
"""A function that makes a basis from encoded rows and a length scale."""


def mapped(basis: Basis | None, features: Any) -> Array:
    """Return encoded rows as the model sees them."""
    if basis is not None:
        return basis(features)
    return features.toarray() if sparse.issparse(features) else features


def mapped_rows(basis: Basis | None, rows: TrainingSet) -> TrainingSet:
    is_uncorrelated = isinstance(basis, DenseSpan | SparseSpan)
    return rows._replace(features=mapped(basis, rows.features), is_uncorrelated=is_uncorrelated)


def trial_scores(
    model: Logit, rows: TrainingSet, make_basis: MakeBasis, lengths: Sequence[float], seed: int, cancel: Array
) -> Array:
    """Return log-probabilities as scored rows × lengths, each length at its best temperature, and without ARD."""
    rng = np.random.default_rng([seed, 2])
    rows = rows.take(stratified_sample(rows.spans[:, 0], min(len(rows.spans), MOST_ROWS), rng))
    chosen, plain = enough_folds(rows, rng), replace(model.prior, ard=None)

    def score(length: float, fitted: TrainingSet, scored: TrainingSet) -> Generator[None, None, Array]:
        basis = make_basis(fitted.features, length)
        seen = mapped_rows(basis, fitted)
        trial = replace(model, prior=plain, n_features=seen.features.shape[1], own_centre=None)
        if suits_mode(len(seen.spans), len(model.structure.leaves), n_features=0):
            return _scores_at_mode(ModeTraining(trial, seen, seed), trial, mapped_rows(basis, scored), cancel)
        return _scores_each_way(Trial(trial, seen, seed), mapped_rows(basis, scored), cancel)

    found = [exhaust(out_of_fold(partial(score, length), rows, chosen)) for length in lengths]
    return np.column_stack([ways[:, ways.mean(axis=0).argmax()] for ways in found])


def _scores_each_way(trial: Trial, rows: TrainingSet, cancel: Array) -> Generator[None, None, Array]:
    """Score rows under the posterior's average, and then under its mean at each inverse temperature."""
    mean, draws = yield from trial.mean_and_draws(cancel)
    return row_scores(trial.model, rows, [draws, *(factor * mean[None] for factor in INVERSE_TEMPERATURES)])


def _scores_at_mode(
    training: ModeTraining, model: Logit, rows: TrainingSet, cancel: Array
) -> Generator[None, None, Array]:
    yield from training.steps(cancel)
    results = training.results()
    return row_scores(model, rows, [results["sharpness"] * results["mean_weights"][None]])


def clear_gain(gains: Array) -> float | None:
    """Return the mean of some gains, if it is worth having and well over two standard errors."""
    is_clear = len(gains) > 10 and gains.mean() > max(LEAST_GAIN, 2.5 * gains.std() / np.sqrt(len(gains)))
    return float(gains.mean()) if is_clear else None
