"""The prior on the scales, and updates of the scales that leave the weights, and so the likelihood, alone.

Log scales lie in one vector, as `Scales.pack` lays them out: log τ₀, each log τ, then with ARD each log σ.
`noncentred` are the weights divided by their prior standard deviations.
"""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.jit import kernel
from hierviz.models.logit.mcmc.design import Design
from hierviz.models.logit.scales import ScalePrior

SLICE_WIDTH = 1.0
SLICE_STEPS = 50


@kernel
def log_prior(prior: ScalePrior, log_scales: Array, gradient: Array) -> float:
    """Return the log density, up to a constant, and write its gradient."""
    offset, variance = _shared_offset(prior, log_scales)
    value = -0.5 * (offset / prior.shared) ** 2 if variance > 0 else 0.0
    for i in range(len(log_scales)):
        distance = log_scales[i] - prior.centre[i] - (offset if 1 <= i <= prior.n_taus else 0.0)
        falling = prior.rate[i] * np.exp(-2 * log_scales[i]) if prior.rate[i] > 0 else 0.0
        rising = prior.ceiling[i] * np.exp(2 * log_scales[i]) if prior.ceiling[i] > 0 else 0.0
        value -= prior.slope[i] * log_scales[i] + falling + rising + 0.5 * prior.precision[i] * distance**2
        gradient[i] = 2 * (falling - rising) - prior.slope[i] - prior.precision[i] * distance
    return value


@kernel
def log_prior_of_tau(prior: ScalePrior, family: int, log_tau: float, offset: float) -> float:
    """Return one log τ's term of the log prior, given the shared offset."""
    i, variance = 1 + family, np.exp(2 * log_tau)
    own = prior.slope[i] * log_tau + prior.rate[i] / variance + prior.ceiling[i] * variance
    return float(-own - 0.5 * prior.precision[i] * (log_tau - prior.centre[i] - offset) ** 2)


@kernel
def draw_offset(prior: ScalePrior, log_scales: Array, rng: np.random.Generator) -> float:
    """Draw the shared offset, given which the τ are independent in the prior."""
    mean, variance = _shared_offset(prior, log_scales)
    return float(mean + np.sqrt(variance) * rng.standard_normal())


@kernel
def _shared_offset(prior: ScalePrior, log_scales: Array) -> tuple[float, float]:
    """Return the mean and variance of the shared offset, given every log τ."""
    if prior.shared == 0:
        return 0.0, 0.0
    precision, potential = prior.shared**-2.0, 0.0
    for i in range(1, prior.n_taus + 1):
        precision += prior.precision[i]
        potential += prior.precision[i] * (log_scales[i] - prior.centre[i])
    return potential / precision, 1 / precision


@kernel
def branch_log_scale(design: Design, log_scales: Array, branch: int) -> float:
    """Do in a kernel what `Structure.branch_log_scales` does."""
    return log_scales[1 + design.tau_index[branch]]


@kernel
def fill_deviations(design: Design, n_taus: int, log_scales: Array, deviations: Array) -> None:
    """Do in a kernel what `Logit.deviations` does."""
    n_branches, n_columns = deviations.shape
    sigma = np.ones(n_columns, dtype=np.float32)
    for column in range(1, len(log_scales) - n_taus):
        sigma[column] = np.exp(log_scales[n_taus + column])
    tau0 = np.exp(log_scales[0])
    for branch in range(n_branches):
        tau = np.float32(np.exp(branch_log_scale(design, log_scales, branch)))
        for column in range(n_columns):
            deviations[branch, column] = tau * sigma[column]
        deviations[branch, 0] = tau0 if design.has_intercept[branch] else 0.0


@kernel
def add_by_scale(design: Design, n_taus: int, values: Array, totals: Array) -> None:
    """Add each weight's entry of `values` to the totals of the scales that govern it."""
    n_branches, n_columns = values.shape
    by_column = np.zeros(n_columns, dtype=np.float32)
    for branch in range(n_branches):
        if design.has_intercept[branch]:
            totals[0] += values[branch, 0]
        by_row = np.float32(0.0)
        for feature in range(n_columns - 1):
            by_row += values[branch, feature + 1]
        for feature in range(n_columns - 1):
            by_column[feature] += values[branch, feature + 1]
        totals[1 + design.tau_index[branch]] += by_row
    for column in range(1, len(totals) - n_taus):
        totals[n_taus + column] += by_column[column - 1]


@kernel
def update_scales(
    design: Design, prior: ScalePrior, noncentred: Array, log_scales: Array, rng: np.random.Generator, gibbs: bool
) -> None:
    """Draw each scale given the weights: directly if `gibbs` and its prior is conjugate, else by slice sampling.

    A step x in one log scale has the log density −slope·x − rate·e⁻²ˣ − damping·e²ˣ − precision·(x − centre)² / 2. The
    terms are those of `ScalePrior`, with the weights' count added to the slope and half their squares to the rate.
    """
    n_taus, flat = prior.n_taus, noncentred.ravel()
    counts = np.zeros(len(log_scales))
    work = np.ones(noncentred.shape, dtype=np.float32)
    flat_work = work.ravel()
    add_by_scale(design, n_taus, work, counts)
    offset = draw_offset(prior, log_scales, rng)

    for start, stop in ((0, n_taus + 1), (n_taus + 1, len(log_scales))):  # every τ, then every σ
        if start == stop:
            continue
        for i in range(len(flat)):
            flat_work[i] = flat[i] * flat[i]
        squares, change = np.zeros(len(log_scales)), np.zeros(len(log_scales))
        add_by_scale(design, n_taus, work, squares)
        for i in range(start, stop):
            slope = prior.slope[i] + counts[i]
            rate = prior.rate[i] * np.exp(-2 * log_scales[i]) + squares[i] / 2
            centre = prior.centre[i] + (offset if 1 <= i <= n_taus else 0.0) - log_scales[i]
            if gibbs and prior.rate[i] > 0:
                step = -0.5 * np.log(rng.standard_gamma(slope / 2) / rate)
            else:
                rising = prior.ceiling[i] * np.exp(2 * log_scales[i])
                step = _slice_step(slope, rate, rising, prior.precision[i], centre, rng)
            log_scales[i] += step
            change[i] = -step
        fill_deviations(design, n_taus, change, work)
        for branch in range(len(work)):
            if not design.has_intercept[branch]:
                work[branch, 0] = 1.0
        for i in range(len(flat)):
            flat[i] *= flat_work[i]


@kernel
def trade_scales(prior: ScalePrior, log_scales: Array, rng: np.random.Generator) -> None:
    """Multiply every τ and divide every σ by one factor, if there is ARD. Only the prior sees this direction."""
    n_taus = prior.n_taus
    if len(log_scales) == n_taus + 1:
        return
    slope = falling = rising = precision = potential = 0.0
    if prior.shared > 0:  # the shared offset moves too, so only its own prior resists
        precision = prior.shared**-2.0
        potential = -precision * draw_offset(prior, log_scales, rng)
    for i in range(1, len(log_scales)):
        sign = 1.0 if i <= n_taus else -1.0
        slope += sign * prior.slope[i]
        down, up = prior.rate[i] * np.exp(-2 * log_scales[i]), prior.ceiling[i] * np.exp(2 * log_scales[i])
        falling += down if sign > 0 else up
        rising += up if sign > 0 else down
        if sign < 0 or prior.shared == 0:
            precision += prior.precision[i]
            potential += sign * prior.precision[i] * (prior.centre[i] - log_scales[i])
    step = _slice_step(slope, falling, rising, precision, potential / precision if precision else 0.0, rng)
    for i in range(1, len(log_scales)):
        log_scales[i] += step if i <= n_taus else -step


@kernel
def _slice_step(
    slope: float, falling: float, rising: float, precision: float, centre: float, rng: np.random.Generator
) -> float:
    """Take one slice-sampling move from 0 (Neal 2003: stepping out, then shrinkage) under the density below."""

    def density(x: float) -> float:
        growth = np.exp(2 * x)
        return float(-slope * x - falling / growth - rising * growth - 0.5 * precision * (x - centre) ** 2)

    level = density(0.0) + np.log(1 - rng.random())
    left = -SLICE_WIDTH * rng.random()
    right = left + SLICE_WIDTH
    steps_left = int(SLICE_STEPS * rng.random())
    steps_right = SLICE_STEPS - 1 - steps_left
    while steps_left > 0 and density(left) > level:
        left, steps_left = left - SLICE_WIDTH, steps_left - 1
    while steps_right > 0 and density(right) > level:
        right, steps_right = right + SLICE_WIDTH, steps_right - 1
    while right - left > 1e-12:
        x = left + (right - left) * rng.random()
        if density(x) >= level:
            return x
        left, right = (x, right) if x < 0 else (left, x)
    return 0.0
