"""The temperature of a quick fit's probabilities.

Where the training rows can be separated, the posterior stays wide in every direction that they leave open, and its
average is far less confident than its record warrants. The posterior mean alone, times an inverse temperature, then
does better.
"""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.logit.inference import UNTEMPERED
from hierviz.models.logit.model import Logit
from hierviz.models.logit.predict import mean_probabilities
from hierviz.models.plan import TrainingSet

INVERSE_TEMPERATURES = (0.6, 0.7, 0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
UNDERCONFIDENCE = (0.03, 0.25)
"""Tempering is tried if averaging adds the mean's own loss on training rows again, held within these bounds."""
PROBED_ROWS = 300


def may_be_underconfident(model: Logit, rows: TrainingSet, mean_weights: Array, weights: Array) -> bool:
    some = rows.take(np.arange(min(len(rows.spans), PROBED_ROWS)))
    of_mean, of_average = (-_log_probabilities(model, some, way).mean() for way in (mean_weights[None], weights))
    return bool(of_average - of_mean >= np.clip(of_mean, *UNDERCONFIDENCE))


def score_each_way(model: Logit, rows: TrainingSet, mean_weights: Array, weights: Array) -> Array:
    """Return each row's log-probability under the average, and then under the mean at each inverse temperature."""
    ways = [weights, *(factor * mean_weights[None] for factor in INVERSE_TEMPERATURES)]
    return row_scores(model, rows, ways)


def row_scores(model: Logit, rows: TrainingSet, ways: list[Array]) -> Array:
    """Return each row's weighted log-probability under each of some sets of draws."""
    scores = np.column_stack([_log_probabilities(model, rows, way) for way in ways])
    return scores if rows.row_weights is None else scores * rows.row_weights[:, None]


def best_inverse_temperature(scores: Array) -> float:
    """Return the best inverse temperature, if it beats the average by a standard error."""
    best = int(scores.mean(axis=0).argmax())
    gains = scores[:, best] - scores[:, 0]
    return INVERSE_TEMPERATURES[best - 1] if gains.mean() > gains.std() / np.sqrt(len(gains)) else UNTEMPERED


def _log_probabilities(model: Logit, rows: TrainingSet, weights: Array) -> Array:
    probabilities = mean_probabilities(model, rows.features, model.coefficients(weights))
    leaf = np.arange(probabilities.shape[1])
    return np.log((probabilities * ((rows.spans[:, :1] <= leaf) & (leaf < rows.spans[:, 1:]))).sum(axis=1) + 1e-300)
