"""A redraw of each τ given only what the likelihood can see: the differences between the classes' coefficients.

Add a shift to the branch into a group, take it from the branches that leave, and no class changes. At a top group the
shift is common to all the logits, which a softmax ignores. A redraw of τ given the weights takes these shifts for
evidence, and so barely moves. Here they are integrated out, by one pass of Gaussian messages up the tree and one down.
"""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.jit import kernel
from hierviz.base.loops import sum_of_squares
from hierviz.models.logit.mcmc.design import Design
from hierviz.models.logit.mcmc.scale_updates import branch_log_scale, draw_offset, log_prior_of_tau
from hierviz.models.logit.scales import ScalePrior

PROPOSALS = 6


class Messages(NamedTuple):
    """What the classes under each branch say of its slopes, in units of each feature's σ."""

    estimates: Array
    variances: Array
    """The variance of each estimate. That of a class's own branch is 0."""
    squares: Array
    """Each estimate's squared length."""


@kernel
def regroup(design: Design, prior: ScalePrior, noncentred: Array, log_scales: Array, rng: np.random.Generator) -> None:
    """Update `noncentred` and `log_scales` in place. Intercepts stay as they are."""
    families, n_branches, n_features = design.families, len(noncentred), noncentred.shape[1] - 1
    slopes, estimates = np.empty((n_branches, n_features)), np.empty((n_branches, n_features))
    for branch in range(n_branches):
        tau = np.exp(branch_log_scale(design, log_scales, branch))
        for j in range(n_features):
            slopes[branch, j] = estimates[branch, j] = tau * noncentred[branch, 1 + j]
    messages = Messages(estimates, np.zeros(n_branches), np.zeros(n_branches))
    no_potential, potential, shift = np.zeros(n_features), np.zeros(n_features), np.empty(n_features)

    for family in range(len(families) - 1, -1, -1):
        first, stop = families[family]
        arriving = design.above[first]
        if arriving >= 0:
            precision, _ = _marginalise_shift(messages, first, stop, log_scales[1 + family], 0.0, no_potential, shift)
            messages.variances[arriving] = 1 / precision
            for j in range(n_features):
                estimates[arriving, j] += shift[j]

    offset = draw_offset(prior, log_scales, rng)
    for family in range(len(families)):
        first, stop = families[family]
        arriving = design.above[first]
        arriving_precision = np.exp(-2 * branch_log_scale(design, log_scales, arriving)) if arriving >= 0 else 0.0
        for j in range(n_features):
            potential[j] = -arriving_precision * slopes[arriving, j]
        for branch in range(first, stop):
            messages.squares[branch] = sum_of_squares(estimates[branch])

        log_tau = _draw_log_tau(
            messages, first, stop, arriving_precision, potential, prior, family, log_scales[1 + family], offset, rng
        )
        log_scales[1 + family] = log_tau

        precision, _ = _marginalise_shift(messages, first, stop, log_tau, arriving_precision, potential, shift)
        for j in range(n_features):
            shift[j] += rng.standard_normal() / np.sqrt(precision)
        for branch in range(first, stop):
            for j in range(n_features):
                slopes[branch, j] -= shift[j]
        if arriving >= 0:
            for j in range(n_features):
                slopes[arriving, j] += shift[j]

    for branch in range(n_branches):
        inverse_tau = np.exp(-branch_log_scale(design, log_scales, branch))
        for j in range(n_features):
            noncentred[branch, 1 + j] = slopes[branch, j] * inverse_tau


@kernel
def _draw_log_tau(
    messages: Messages,
    first: int,
    stop: int,
    arriving_precision: float,
    potential: Array,
    prior: ScalePrior,
    family: int,
    log_tau: float,
    offset: float,
    rng: np.random.Generator,
) -> float:
    """Redraw a log τ by Metropolis steps, from as short as suits many classes to as long as suits an unseen group."""
    shortest, shift, current = 1 / np.sqrt(1 + len(potential) * (stop - first)), np.empty(len(potential)), 0.0
    for attempt in range(1 + PROPOSALS):  # the first only measures where τ stands
        proposal = log_tau + (shortest ** rng.random() * rng.standard_normal() if attempt else 0.0)
        _, evidence = _marginalise_shift(messages, first, stop, proposal, arriving_precision, potential, shift)
        density = evidence + log_prior_of_tau(prior, family, proposal, offset)
        if attempt == 0 or np.log(1 - rng.random()) < density - current:
            log_tau, current = proposal, density
    return log_tau


@kernel
def _marginalise_shift(
    messages: Messages, first: int, stop: int, log_tau: float, arriving_precision: float, potential: Array, mean: Array
) -> tuple[float, float]:
    """Write the mean of a group's shift. Return its precision, and the log evidence for τ up to a constant.

    The group's branches are `first:stop`. The branch into it lends `arriving_precision`, and `potential` is that times
    the shift's prior mean.
    """
    variance, precision, evidence = np.exp(2 * log_tau), arriving_precision, 0.0
    for j in range(len(mean)):
        mean[j] = potential[j]
    for branch in range(first, stop):
        own = 1 / (variance + messages.variances[branch])
        precision += own
        evidence += len(mean) * np.log(own) - own * messages.squares[branch]
        for j in range(len(mean)):
            mean[j] += own * messages.estimates[branch, j]
    inverse = 1 / precision
    for j in range(len(mean)):
        mean[j] *= inverse
    return precision, (evidence + precision * sum_of_squares(mean) - len(mean) * np.log(precision)) / 2
