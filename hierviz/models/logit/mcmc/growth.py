"""Metropolis moves in which scales and weights grow by one factor. They cross the flat ridge of separable classes.

Both update `log_scales` in place, use `point` as working space, and return the log-likelihood afterwards.
"""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.jit import YES, kernel
from hierviz.base.loops import copy
from hierviz.models.logit.mcmc.coordinates import Point, fill_weights
from hierviz.models.logit.mcmc.design import Design
from hierviz.models.logit.mcmc.likelihood import Scratch, log_likelihood
from hierviz.models.logit.mcmc.scale_updates import draw_offset, log_prior, log_prior_of_tau
from hierviz.models.logit.scales import ScalePrior

PROPOSALS_TOGETHER, PROPOSALS_APART = 2, 4
WIDEST_STEP = 1.5


@kernel
def grow_together(
    design: Design,
    prior: ScalePrior,
    step_size: float,
    likelihood: float,
    noncentred: Array,
    log_scales: Array,
    point: Point,
    scratch: Scratch,
    rng: np.random.Generator,
) -> float:
    """Add one number to log τ₀ and every log τ."""
    proposal = point.log_scales
    current = likelihood + log_prior(prior, log_scales, point.scale_gradient)
    for _ in range(PROPOSALS_TOGETHER):
        growth = step_size * rng.standard_normal()
        for i in range(len(log_scales)):
            proposal[i] = log_scales[i] + (growth if i <= prior.n_taus else 0.0)
        fill_weights(design, prior.n_taus, noncentred, proposal, point.weights)
        proposed = log_likelihood(design, point.weights, point.weight_gradient, scratch, YES)
        density = proposed + log_prior(prior, proposal, point.scale_gradient)
        if np.log(1 - rng.random()) < density - current:
            copy(proposal, log_scales)
            likelihood, current = proposed, density
    return likelihood


@kernel
def grow_apart(
    design: Design,
    prior: ScalePrior,
    noncentred: Array,
    log_scales: Array,
    point: Point,
    scratch: Scratch,
    rng: np.random.Generator,
) -> float:
    """Grow each τ of treeMNL. Each touches one softmax, so one pass over the rows judges a proposal for them all."""
    proposal, offset = point.log_scales, draw_offset(prior, log_scales, rng)
    likelihoods = np.zeros(prior.n_taus)
    copy(log_scales, proposal)
    for attempt in range(1 + PROPOSALS_APART):  # the first only measures where each group stands
        fill_weights(design, prior.n_taus, noncentred, proposal, point.weights)
        log_likelihood(design, point.weights, point.weight_gradient, scratch, YES)
        for family in range(prior.n_taus):
            old, new, before, after = log_scales[1 + family], proposal[1 + family], likelihoods[family], 0.0
            for value in scratch.by_block[design.softmaxes[family, 0] : design.softmaxes[family, 1]]:
                after += value
            forth = before + log_prior_of_tau(prior, family, old, offset) + _log_proposal_density(new - old, before)
            back = after + log_prior_of_tau(prior, family, new, offset) + _log_proposal_density(old - new, after)
            if attempt == 0 or np.log(1 - rng.random()) < back - forth:
                log_scales[1 + family], likelihoods[family] = new, after
            proposal[1 + family] = log_scales[1 + family] + _step_size(likelihoods[family]) * rng.standard_normal()
    total = 0.0
    for value in likelihoods:
        total += value
    return total


@kernel
def _step_size(likelihood: float) -> float:
    """Return a proposal's standard deviation. The better a softmax fits its rows, the less they mind if it grows."""
    return float(WIDEST_STEP / np.sqrt(1 + abs(likelihood)))


@kernel
def _log_proposal_density(step: float, likelihood: float) -> float:
    size = _step_size(likelihood)
    return float(-np.log(size) - (step / size) ** 2 / 2)
