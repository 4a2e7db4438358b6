"""Shahbaba and Neal's own samplers. Both update the weights given the scales, and then the scales given the weights.

Section 3 slice-samples one weight at a time, and draws the scales by Gibbs sampling. Section 4 follows a Hamiltonian
trajectory of fixed step size and length, one softmax at a time, and slice-samples the scales.
"""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.jit import YES, kernel
from hierviz.base.loops import copy
from hierviz.models.logit.mcmc.coordinates import fill_weights
from hierviz.models.logit.mcmc.design import Design
from hierviz.models.logit.mcmc.likelihood import Scratch, add_centre, log_likelihood
from hierviz.models.logit.mcmc.scale_updates import SLICE_STEPS, fill_deviations, update_scales
from hierviz.models.logit.mcmc.state import DIVERGENT_ENERGY, ChainState, Output, Target
from hierviz.models.passes import sum_down


class PaperTuning(NamedTuple):
    slices: bool
    """Whether to slice-sample, in which case the other two are not read."""
    step_size: float = 0.0
    leapfrog_steps: int = 0


class _BranchOdds(NamedTuple):
    """The two sides of one branch, with an entry for each row."""

    odds: Array
    label_odds: Array
    shift: Array
    """What the branch's weights have added to both log odds since they were worked out."""
    row_weights: Array


@kernel
def run_paper_sampler(
    target: Target,
    state: ChainState,
    tuning: PaperTuning,
    scratch: Scratch,
    output: Output,
    rng: np.random.Generator,
    cancel: Array,
) -> None:
    """Fill `output`, and leave the chain's last position in `state`."""
    (design, prior), (noncentred, log_scales, _), (trace, kept) = target, state, output
    slices, step_size, leapfrog_steps = tuning
    weights, deviations, gradient = np.empty_like(noncentred), np.empty_like(noncentred), np.empty_like(noncentred)
    for i in range(len(kept.slots)):
        fill_deviations(design, prior.n_taus, log_scales, deviations)
        fill_weights(design, prior.n_taus, noncentred, log_scales, weights)
        for softmax in design.softmaxes:
            own = _with_blocks(design, design.blocks[softmax[0] : softmax[1]])
            if slices:
                trace.evaluations[i] += _slice_sweep(own, softmax[2], softmax[3], deviations, weights, rng, cancel)
            else:
                branches = (softmax[2], softmax[3])
                log_acceptance = _trajectory(
                    own, branches, step_size, leapfrog_steps, deviations, weights, scratch, rng, cancel
                )
                trace.diverged[i] |= not abs(log_acceptance) < DIVERGENT_ENERGY
                trace.evaluations[i] += leapfrog_steps + 1
        if cancel[0]:
            return
        for branch in range(len(noncentred)):
            for column in range(noncentred.shape[1]):
                if deviations[branch, column] > 0:
                    noncentred[branch, column] = weights[branch, column] / deviations[branch, column]
        update_scales(design, prior, noncentred, log_scales, rng, slices)  # section 3 pairs slices with Gibbs

        copy(log_scales, trace.log_scales[i])
        trace.log_likelihood[i] = log_likelihood(design, weights, gradient, scratch, YES)
        if kept.slots[i] >= 0:
            copy(weights, kept.weights[kept.slots[i]])


@kernel
def _with_blocks(d: Design, blocks: Array) -> Design:
    return Design(
        d.X,
        d.columns,
        d.above,
        d.links,
        d.outputs,
        blocks,
        d.targets,
        d.row_weights,
        d.tau_index,
        d.has_intercept,
        d.softmaxes,
        d.is_nested,
        d.logit_spans,
        d.centre,
        d.families,
    )


@kernel
def _trajectory(
    design: Design,
    branches: tuple[int, int],
    step_size: float,
    n_steps: int,
    deviations: Array,
    weights: Array,
    scratch: Scratch,
    rng: np.random.Generator,
    cancel: Array,
) -> float:
    """Move the weights of some branches with unit masses, if the move is accepted. Return its log acceptance ratio."""
    proposal, gradient = weights.copy(), np.empty_like(weights)
    first, last = branches
    position, force = proposal[first:last].ravel(), gradient[first:last].ravel()
    deviation = deviations[first:last].ravel()
    momentum, precision = np.zeros(len(deviation)), np.zeros(len(deviation))
    log_acceptance = 0.0
    for i in range(len(deviation)):
        if deviation[i] > 0:
            momentum[i], precision[i] = rng.standard_normal(), np.float64(deviation[i]) ** -2
        log_acceptance += (momentum[i] ** 2 + precision[i] * position[i] ** 2) / 2

    for step in range(n_steps + 1):
        if cancel[0]:
            break
        at_an_end = step == 0 or step == n_steps
        value = log_likelihood(design, proposal, gradient, scratch, at_an_end)
        log_acceptance += -value if step == 0 else value
        kick, drift = step_size / 2 if at_an_end else step_size, step_size if step < n_steps else 0.0
        for i in range(len(deviation)):
            if deviation[i] > 0:
                momentum[i] += kick * (force[i] - precision[i] * position[i])
                position[i] += drift * momentum[i]

    for i in range(len(deviation)):
        log_acceptance -= (momentum[i] ** 2 + precision[i] * position[i] ** 2) / 2
    if np.log(1 - rng.random()) < log_acceptance:
        copy(proposal, weights)
    return log_acceptance


@kernel
def _slice_sweep(
    design: Design, first: int, last: int, deviations: Array, weights: Array, rng: np.random.Generator, cancel: Array
) -> int:
    """Update each weight of one softmax's branches in turn. Return the number of likelihood evaluations.

    A branch splits the classes in two: those below it, and the rest. So the likelihood of its weights is a binary
    logistic one, and needs only each row's log odds between the two sides, and its label's share of the first.
    """
    start = stop = low = high = offset = 0
    if len(design.blocks):
        start, _, low, high, offset = design.blocks[0]
        stop = design.blocks[-1, 1]
    X, targets = design.X[start:stop], design.targets[offset : offset + stop - start]
    row_weights = design.row_weights[offset : offset + stop - start]
    sums = weights.copy()
    add_centre(design, sums)
    sum_down(design.above, design.links, sums)
    logits = np.zeros((len(X), high - low))
    for row in range(len(X)):
        for k in range(high - low):
            for column in range(X.shape[1]):
                logits[row, k] += X[row, column] * sums[design.outputs[low + k], column]

    evaluations = 0
    odds, label_odds, shift = np.empty(len(X)), np.empty(len(X)), np.empty(len(X))
    split = _BranchOdds(odds, label_odds, shift, row_weights)
    for branch in range(first, last):
        inside = _logits_under(design, branch, low, high)
        for row in range(len(X)):
            odds[row] = _log_odds(logits[row], 0, high - low, inside)
            label_odds[row] = _log_odds(logits[row], targets[row, 0], targets[row, 1], inside)
            shift[row] = 0.0
        for column in range(X.shape[1]):
            if deviations[branch, column] > 0 and not cancel[0]:
                x, weight, deviation = X[:, column], weights[branch, column], deviations[branch, column]
                change, used = _slice_weight(x, split, weight, deviation, rng)
                weights[branch, column] += change
                evaluations += used
                for row in range(len(X)):
                    shift[row] += change * x[row]
        for row in range(len(X)):
            for k in range(high - low):
                if inside[k]:
                    logits[row, k] += shift[row]
    return evaluations


@kernel
def _logits_under(design: Design, branch: int, low: int, high: int) -> Array:
    """Return whether a branch adds to each of the logits from `low` to `high`."""
    inside = np.zeros(high - low, dtype=np.bool_)
    for k in range(design.logit_spans[branch, 0], design.logit_spans[branch, 1]):
        inside[k - low] = True
    for link in range(len(design.links)):
        if design.links[link, 1] == branch:
            inside[design.logit_spans[design.links[link, 0], 0] - low] = True
    return inside


@kernel
def _log_odds(logits: Array, first: int, last: int, inside: Array) -> float:
    """Return the log odds of those `inside` against the others, among the classes from `first` to `last`."""
    peak = -np.inf
    for k in range(first, last):
        peak = max(peak, logits[k])
    within = without = 0.0
    for k in range(first, last):
        if inside[k]:
            within += np.exp(max(logits[k] - peak, -600.0))
        else:
            without += np.exp(max(logits[k] - peak, -600.0))
    return np.log(within) - np.log(without)


@kernel
def _slice_weight(
    x: Array, split: _BranchOdds, weight: float, deviation: float, rng: np.random.Generator
) -> tuple[float, int]:
    """Return a weight's change by stepping out and shrinkage (Neal 2003), from an interval as wide as the prior."""
    level = _log_density(0.0, x, split, weight, deviation) + np.log(1 - rng.random())
    left = -deviation * rng.random()
    right = left + deviation
    steps_left = int(SLICE_STEPS * rng.random())
    steps_right, used = SLICE_STEPS - 1 - steps_left, 3
    while steps_left > 0 and _log_density(left, x, split, weight, deviation) > level:
        left, steps_left, used = left - deviation, steps_left - 1, used + 1
    while steps_right > 0 and _log_density(right, x, split, weight, deviation) > level:
        right, steps_right, used = right + deviation, steps_right - 1, used + 1
    for _ in range(200):
        change, used = left + (right - left) * rng.random(), used + 1
        if _log_density(change, x, split, weight, deviation) >= level:
            return change, used
        left, right = (change, right) if change < 0 else (left, change)
    return 0.0, used


@kernel
def _log_density(change: float, x: Array, split: _BranchOdds, weight: float, deviation: float) -> float:
    """Return the log posterior of one weight, up to a constant."""
    odds, label_odds, shift, row_weights = split
    total, product = -0.5 * ((weight + change) / deviation) ** 2, 1.0
    for row in range(len(x)):
        moved = shift[row] + change * x[row]
        margin = odds[row] + moved
        own, factor = -max(margin, 0.0), 1 + np.exp(-abs(margin))
        if label_odds[row] == np.inf:
            own += moved
        elif label_odds[row] > -np.inf:
            own += np.logaddexp(0.0, label_odds[row] + moved)
        if len(row_weights):
            total += row_weights[row] * (own - np.log(factor))
        else:  # many rows share one logarithm
            total, product = total + own, product * factor
        if product > 1e200:
            total, product = total - np.log(product), 1.0
    return total - np.log(product)
