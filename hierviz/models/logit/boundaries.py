"""Straight or curved, and how tightly: chosen by quick fits on folds of the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.data.tables.splits import stratified_sample
from hierviz.models.logit.basis import STRAIGHT, Basis, DenseSpan, SparseSpan
from hierviz.models.logit.model import Logit
from hierviz.models.logit.quick.sharpness import enough_folds
from hierviz.models.logit.quick.training import Trial
from hierviz.models.plan import TrainingSet

BOUNDARIES = ("straight", "curved", "auto")
USUAL_LENGTH = 1.0
LENGTHS = (STRAIGHT, 2.5, USUAL_LENGTH, 0.4)
"""What "auto" tries, relative to the median distance between rows."""
MOST_ROWS = 2_000
LEAST_GAIN = 0.05

MakeBasis = Callable[[Any, float], Basis | None]
"""From encoded rows and a length."""


def mapped(basis: Basis | None, features: Any) -> Array:
    """Encoded rows as the model sees them."""
    if basis is not None:
        return basis(features)
    return features.toarray() if sparse.issparse(features) else features


def mapped_rows(basis: Basis | None, rows: TrainingSet) -> TrainingSet:
    is_uncorrelated = isinstance(basis, DenseSpan | SparseSpan)
    return rows._replace(features=mapped(basis, rows.features), is_uncorrelated=is_uncorrelated)


def trial_scores(
    model: Logit, rows: TrainingSet, make_basis: MakeBasis, lengths: Sequence[float], seed: int, cancel: Array
) -> Array:
    """Scored rows × lengths: log-probabilities, each length at its own best sharpness. The trials do without ARD."""
    rng = np.random.default_rng([seed, 2])
    rows = rows.take(stratified_sample(rows.spans[:, 0], min(len(rows.spans), MOST_ROWS), rng))
    sides, plain = list(enough_folds(rows, rng)), replace(model.prior, ard=None)

    def score(length: float, fitted: Array, scored: Array) -> Array:
        basis = make_basis(rows.features[fitted], length)
        seen = mapped_rows(basis, rows)
        trial = replace(model, prior=plain, n_features=seen.features.shape[1])
        return Trial(trial, seen.take(fitted), seed).scores(seen.take(scored), cancel)

    found = [np.concatenate([score(length, *side) for side in sides]) for length in lengths]
    return np.column_stack([ways[:, ways.mean(axis=0).argmax()] for ways in found])


def clear_gain(gains: Array) -> float | None:
    """Their mean, if it is worth having and well over two standard errors."""
    is_clear = len(gains) > 10 and gains.mean() > max(LEAST_GAIN, 2.5 * gains.std() / np.sqrt(len(gains)))
    return float(gains.mean()) if is_clear else None
