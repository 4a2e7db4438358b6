"""Whether a posterior's average is clearly underconfident, and how to predict if it is.

Where the training rows can be separated, the posterior stays wide in every direction that they leave open, and its
average is far less confident than its record warrants. The rival is the posterior mean, at the one temperature that
folds choose, as they do for the mode.

With a prior that is centred on titles, the posterior also keeps every τ small, so that the rows count for too little.
Folds therefore choose an emphasis too: a factor on the mean's distance from the centre. The draws are never changed.
"""

from collections.abc import Callable

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.base.threads import new_cancel_flag
from hierviz.models.folds import enough_folds
from hierviz.models.logit.likelihood import Likelihood
from hierviz.models.logit.model import Logit
from hierviz.models.logit.predict import mean_probabilities
from hierviz.models.logit.temperature import CLEAR, best_temperature, scored_rows, temperature_scores
from hierviz.models.plan import TrainingSet

EMPHASES = (1.0, 2.0, 3.0, 5.0)
UNDERCONFIDENCE = (0.03, 0.25)
"""Tempering is worth a try if averaging adds the mean's own loss on training rows again, held within these bounds."""
PROBED_ROWS = 300
CLEAR_ERRORS = 2.0

BriefFit = Callable[[TrainingSet], tuple[Array, Array]]
"""A function that fits some rows roughly, and returns the mean of the weights and their draws."""


def may_be_underconfident(model: Logit, rows: TrainingSet, mean_weights: Array, weights: Array) -> bool:
    some = rows.take(np.arange(min(len(rows.spans), PROBED_ROWS)))
    of_mean, of_average = (-_log_probabilities(model, some, way).mean() for way in (mean_weights[None], weights))
    return bool(of_average - of_mean >= np.clip(of_mean, *UNDERCONFIDENCE))


def choose_tempering(model: Logit, rows: TrainingSet, fit: BriefFit, seed: int, *, may_adapt: bool) -> Arrays:
    """Fit on folds, and return what to add to the results. That is nothing if the average holds."""
    emphases = EMPHASES[:1] if model.own_centre is None else EMPHASES
    of_average, of_means, claims = 0.0, list[list[Array]](), list[Array]()
    for fold in enough_folds(rows, np.random.default_rng([seed, 2])):
        mean_weights, weights = fit(rows.take(fold.fitted))
        scored = scored_rows(rows, fold, len(model.structure.leaves), seed)
        of_average += row_scores(model, scored, [weights]).sum()
        claims.append(_claims(model, scored, weights))
        likelihood = Likelihood(model, scored, new_cancel_flag())
        means = (model.emphasised(mean_weights, emphasis).astype(np.float32) for emphasis in emphases)
        of_means.append([temperature_scores(likelihood, mean, may_adapt=may_adapt) for mean in means])
    best, emphasis = max(zip(map(best_temperature, np.sum(of_means, axis=0)), emphases, strict=True))
    is_better = best.score > of_average + CLEAR and _are_too_modest(*np.hstack(claims))
    return best.stored() | {"emphasis": np.array(emphasis)} if is_better else {}


def _claims(model: Logit, rows: TrainingSet, weights: Array) -> Array:
    """Return the likeliest class's probability, whether it is right, and the weight, of each row with a class."""
    probabilities = mean_probabilities(model, rows.features, model.coefficients(weights))
    row_weights = np.ones(len(probabilities)) if rows.row_weights is None else rows.row_weights
    found = np.array([probabilities.max(axis=1), probabilities.argmax(axis=1) == rows.spans[:, 0], row_weights])
    return found[:, np.ptp(rows.spans, axis=1) == 1]


def _are_too_modest(claimed: Array, is_right: Array, row_weights: Array) -> bool:
    """Return whether rows are right clearly more often than claimed. A rough average can lose for other reasons."""
    return bool(row_weights @ (is_right - claimed) > CLEAR_ERRORS * np.sqrt(row_weights @ (claimed * (1 - claimed))))


def row_scores(model: Logit, rows: TrainingSet, ways: list[Array]) -> Array:
    """Return each row's weighted log-probability under each of some sets of draws."""
    scores = np.column_stack([_log_probabilities(model, rows, way) for way in ways])
    return scores if rows.row_weights is None else scores * rows.row_weights[:, None]


def _log_probabilities(model: Logit, rows: TrainingSet, weights: Array) -> Array:
    probabilities = mean_probabilities(model, rows.features, model.coefficients(weights))
    leaf = np.arange(probabilities.shape[1])
    return np.log((probabilities * ((rows.spans[:, :1] <= leaf) & (leaf < rows.spans[:, 1:]))).sum(axis=1) + 1e-300)
