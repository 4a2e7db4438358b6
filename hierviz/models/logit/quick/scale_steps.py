"""Newton's method for the log scales, on the stand-in's evidence times their prior."""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.logit.quick.gaussian import ScaleStatistics
from hierviz.models.logit.scales import ScalePrior, Scales

MOMENTUM = 0.8
"""Where classes are nearly separable the weights grow with the scales, and the evidence is flatter than it seems."""
LONGEST_STEP = 0.3
WIDEST_DEVIATION = 3.0


def next_step(log_scales: Scales, last_step: Array, statistics: ScaleStatistics, prior: ScalePrior) -> Array:
    """Return the particles' next step in the packed log scales, which has momentum."""
    return (MOMENTUM * last_step + newton_step(log_scales, statistics, prior)).clip(-LONGEST_STEP, LONGEST_STEP)


def newton_step(log_scales: Scales, statistics: ScaleStatistics, prior: ScalePrior) -> Array:
    """Return Newton's step, packed as `statistics` is. Size plus effective parameters bounds the curvature."""
    gradient = statistics.size - statistics.effective_parameters + prior.gradient(log_scales).pack()
    curvature = np.maximum(statistics.size, 0) + np.maximum(statistics.effective_parameters, 0)
    curvature += prior.curvature(log_scales).pack()
    rank_one = _rank_one_term(curvature, prior)
    step = gradient / curvature + rank_one * (rank_one @ gradient)
    damping = 0.7 if log_scales.sigma.size else 1.0  # τ and σ both answer the same error
    return damping * step


def draw_log_scales(mode: Scales, precision: Array, prior: ScalePrior, n: int, rng: np.random.Generator) -> Array:
    """Draw packed log scales from a normal about the mode, in antithetic pairs."""
    curvature = np.maximum(precision + prior.curvature(mode).pack(), WIDEST_DEVIATION**-2)
    noise = rng.standard_normal((n // 2, len(curvature))) / np.sqrt(curvature)
    noise += rng.standard_normal((n // 2, 1)) * _rank_one_term(curvature, prior)
    return mode.pack() + np.concatenate([noise, -noise])


def draw_shared_errors(deviation: float, n: int, rng: np.random.Generator) -> Array:
    """Draw errors that every log τ shares, in antithetic pairs. Quick fits misjudge scales on separable rows."""
    errors = deviation * rng.standard_normal((n // 2, 1))
    return np.concatenate([errors, -errors])


def _rank_one_term(curvature: Array, prior: ScalePrior) -> Array:
    """Return u such that the inverse of diag(curvature) − vvᵀ is diag(1 / curvature) + uuᵀ."""
    coupling = prior.coupling().pack()
    return coupling / curvature / np.sqrt(1 - coupling @ (coupling / curvature))
