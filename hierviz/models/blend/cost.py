"""How long a blend takes: a quick corMNL and a corLDA, on all the rows and on each fold.

On numbers the corMNL first tries boundaries, and is taken to choose curved ones, which cost far more than straight.
"""

import math

from hierviz.base.threads import core_count
from hierviz.models import folds
from hierviz.models.blend.plan import ENOUGH_ROWS, N_FOLDS
from hierviz.models.cost import Size, seconds_a_multiplication
from hierviz.models.logit.basis import CURVED_LANDMARKS
from hierviz.models.logit.boundaries import LENGTHS, MOST_ROWS
from hierviz.models.logit.mode.cost import mode_seconds
from hierviz.models.logit.mode.method import suits_mode

A_FIT, A_CLASS, DOUBLING_ROWS, BATCHED_ROWS = 2e10, 1.2e9, 3_000, 8_000
"""Particles on curved features cost these multiplications, which grow with the rows until they come in batches."""
A_TRIAL = 0.4
"""A trial of boundaries costs this share of a fit."""
WITH_LDA = 1.5
"""On sentence vectors, corLDA adds half to corMNL's time."""


def seconds_on_meaning(size: Size) -> float:
    return WITH_LDA * mode_seconds(size) * _turns(size.n_rows)


def seconds_on_numbers(size: Size) -> float:
    tried = size._replace(n_rows=min(size.n_rows, MOST_ROWS))
    n_trials = len(LENGTHS) * _count_folds(tried.n_rows, folds.QUICK_FOLDS, folds.ENOUGH_ROWS)
    return n_trials * A_TRIAL * _curved_seconds(tried) + _curved_seconds(size) * _turns(size.n_rows)


def _curved_seconds(size: Size) -> float:
    n_features = min(size.n_rows, CURVED_LANDMARKS)
    if suits_mode(size.n_rows, size.n_classes, n_features=0):
        return mode_seconds(size._replace(n_features=n_features))
    growth = (1 + min(size.n_rows, BATCHED_ROWS) / DOUBLING_ROWS) * n_features / CURVED_LANDMARKS
    return (A_FIT + A_CLASS * size.n_classes) * growth * seconds_a_multiplication()


def _turns(n_rows: int) -> int:
    """Count the fits that one core takes in turn."""
    return math.ceil((1 + _count_folds(n_rows, N_FOLDS, ENOUGH_ROWS)) / core_count())


def _count_folds(n_rows: int, n_folds: int, enough: int) -> int:
    return min(math.ceil(enough * n_folds / n_rows), n_folds)
