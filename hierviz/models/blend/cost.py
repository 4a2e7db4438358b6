"""How long a blend takes: a quick corMNL and a corLDA, on all the rows and on each fold.

On numbers the corMNL first tries boundaries, and is taken to choose curved ones, which cost far more than straight.
"""

import math

from hierviz.base.threads import core_count
from hierviz.models.blend.estimator import Blend
from hierviz.models.blend.plan import ENOUGH_ROWS, N_FOLDS
from hierviz.models.cost import Size, Wait, seconds_a_multiplication
from hierviz.models.folds import count_enough_folds
from hierviz.models.logit.basis import CURVED_LANDMARKS
from hierviz.models.logit.boundaries import LENGTHS, MOST_ROWS
from hierviz.models.logit.cost import quick_seconds
from hierviz.models.logit.mode.cost import mode_seconds
from hierviz.models.logit.mode.method import suits_mode
from hierviz.models.logit.quick.particles import SMALLEST_BATCH

A_FIT, A_CLASS, DOUBLING_ROWS, BATCHED_ROWS = 2e10, 1.2e9, 3_000, 2 * SMALLEST_BATCH
"""Particles on curved features cost these multiplications, which grow with the rows until they come in batches."""
A_TRIAL = 0.4
"""A trial of boundaries costs this share of a fit."""
WITH_LDA = 1.5
"""On sentence vectors, corLDA adds half to corMNL's time."""


def blend_wait(_blend: Blend, size: Size) -> Wait:
    match size.text_features:
        case "words":  # corMNL is then the only member
            return Wait(quick_seconds(size))
        case "meaning":
            return Wait(WITH_LDA * mode_seconds(size) * _turns(size.n_rows))
    return Wait(_seconds_on_numbers(size))


def _seconds_on_numbers(size: Size) -> float:
    tried = size._replace(n_rows=min(size.n_rows, MOST_ROWS))
    n_trials = len(LENGTHS) * count_enough_folds(tried.n_rows)
    return n_trials * A_TRIAL * _curved_seconds(tried) + _curved_seconds(size) * _turns(size.n_rows)


def _curved_seconds(size: Size) -> float:
    n_features = min(size.n_rows, CURVED_LANDMARKS)
    if suits_mode(size.n_rows, size.n_classes, n_features=0):
        return mode_seconds(size._replace(n_features=n_features))
    growth = (1 + min(size.n_rows, BATCHED_ROWS) / DOUBLING_ROWS) * n_features / CURVED_LANDMARKS
    return (A_FIT + A_CLASS * size.n_classes) * growth * seconds_a_multiplication()


def _turns(n_rows: int) -> int:
    """Count the fits that one core takes in turn."""
    return math.ceil((1 + count_enough_folds(n_rows, N_FOLDS, ENOUGH_ROWS)) / core_count())
