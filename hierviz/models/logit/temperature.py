"""The temperature at which one set of weights predicts, from the rows that folds held back.

It is constant, or adaptive (see `adapted`). Scores are total log-probabilities, shaped (constant or adaptive, grid).
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from hierviz.base.arrays import Array, Arrays
from hierviz.models.folds import Fold
from hierviz.models.logit.likelihood import Likelihood
from hierviz.models.plan import TrainingSet

LOG_INVERSE_TEMPERATURES = np.linspace(-4, 2, 13)
CLEAR = 3.0
"""The gain in total log-probability by which folds overturn a default."""
MOST_SCORED = 1_000


class Temperature(NamedTuple):
    score: float
    """The rows' total log-probability, with the log of the temperature's prior."""
    inverse: float
    is_adaptive: bool

    def stored(self) -> Arrays:
        return {"sharpness": np.array(round(self.inverse, 3)), "is_adaptive": np.array(self.is_adaptive)}


def scored_rows(rows: TrainingSet, fold: Fold, n_classes: int, seed: int) -> TrainingSet:
    """Weigh a fold's scored rows so that they stand for new ones.

    A class's only row is scored as a row of a class that was never seen. That is apt only as far as there are such
    classes. In a design of one row for every class, it is not apt at all.
    """
    chosen = np.random.default_rng([seed, 5]).permutation(fold.scored)[:MOST_SCORED]
    scored, classes = rows.take(chosen), rows.spans[:, 0]
    if rows.as_if_new is not None:
        scored = scored._replace(features=rows.as_if_new(chosen))
    counts = np.bincount(classes, minlength=n_classes)
    share = min(np.sum(counts == 0) / max(np.sum(counts == 1), 1), 1.0)
    weights = np.where(counts[classes[chosen]] == 1, share, 1.0) * (np.ptp(scored.spans, axis=1) < n_classes)
    return scored._replace(row_weights=weights if scored.row_weights is None else weights * scored.row_weights)


def temperature_scores(of_scored: Likelihood, weights: Array, *, may_adapt: bool) -> Array:
    """Score some weights at every temperature. Unless it `may_adapt`, both lines are for a constant one."""
    grid = np.exp(LOG_INVERSE_TEMPERATURES)
    constant = of_scored.tempered_values(weights, grid)
    return np.array([constant, of_scored.tempered_values(weights, grid, is_adaptive=True) if may_adapt else constant])


def best_temperature(scores: Array) -> Temperature:
    """Return the posterior mode of the temperature, whose log has a standard normal prior."""
    grid = LOG_INVERSE_TEMPERATURES
    between = np.linspace(grid[0], grid[-1], 601)
    curves = CubicSpline(grid, scores, axis=1)(between) - between**2 / 2
    is_adaptive = bool(curves[1].max() > curves[0].max() + CLEAR)
    curve = curves[int(is_adaptive)]
    return Temperature(float(curve.max()), float(np.exp(between[curve.argmax()])), is_adaptive)
