"""The default sampler's transition. Four moves follow each other, and each is slow where another is quick.

1. A Hamiltonian trajectory of random length moves weights and scales together.
2. The scales and the weights grow by one factor, which crosses the flat ridge of separable classes (`growth`).
3. Each τ is redrawn given the differences between classes, which mixes well where the data are strong (`regrouping`).
4. Every scale is redrawn given the weights, and with ARD the τs trade a factor with the σs. Like the third
   move, this needs no likelihood.

`adaptation` learns the `Tuning`. A few dozen stiff directions, in which a scale and its weights move together, hold
the step size down. Higher-order integrators, friction and a start from the quick fit do not help.
"""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.intrinsics import borrowed, raveled
from hierviz.base.jit import NO, YES, kernel
from hierviz.base.loops import copy, sum_of_squares
from hierviz.models.logit.mcmc.coordinates import Centring, Point, fill_weights, log_posterior, place, read_noncentred
from hierviz.models.logit.mcmc.growth import PROPOSALS_APART, PROPOSALS_TOGETHER, grow_apart, grow_together
from hierviz.models.logit.mcmc.likelihood import Scratch, log_likelihood
from hierviz.models.logit.mcmc.regrouping import regroup
from hierviz.models.logit.mcmc.scale_updates import trade_scales, update_scales
from hierviz.models.logit.mcmc.state import DIVERGENT_ENERGY, ChainState, Output, Target

MAX_STEP_SIZE = 0.28
"""The cap on the step size. Small problems accept longer steps, but then diverge now and again in the tails."""
TARGET_ACCEPTANCE = 0.8


class Tuning(NamedTuple):
    """The metric and the path. x moves by Rᵀ (`inverse_mass_root` ∘ momentum) C; an empty rotation R or C is none."""

    inverse_typical: Array
    centredness: Array
    branch_rotation: Array
    feature_rotation: Array
    """The rotation C and its transpose, stacked, because products are quicker when neither side is transposed."""
    inverse_mass_root: Array
    scale_inverse_mass_root: Array
    duration: float
    """The mean length of a trajectory, in time."""
    growth_step: float
    """The standard deviation of a proposal in `grow_together`."""
    most_steps: int = 200
    """The most leapfrog steps of a trajectory, on average."""
    adapts_step_size: bool = False


class Momenta(NamedTuple):
    momentum: Array
    scale_momentum: Array
    first: Array
    second: Array
    """Like `first`, a working matrix of the weights' shape."""


class Buffers(NamedTuple):
    """Working space, whose contents mean nothing from one iteration to the next."""

    point: Point
    momenta: Momenta
    scratch: Scratch


@kernel
def run_hmc(
    target: Target,
    state: ChainState,
    tuning: Tuning,
    buffers: Buffers,
    output: Output,
    rng: np.random.Generator,
    cancel: Array,
) -> None:
    """Fill `output`, and leave the chain's last position in `state`."""
    design, prior, tuning = borrowed(target.design), borrowed(target.prior), borrowed(tuning)
    point, momenta, scratch = borrowed(buffers.point), borrowed(buffers.momenta), borrowed(buffers.scratch)
    target, buffers = Target(design, prior), Buffers(point, momenta, scratch)
    (noncentred, log_scales, step), (trace, kept) = state, output
    for i in range(len(kept.slots)):
        step_size = np.exp(step[0]) * (0.75 + 0.5 * rng.random())
        n_steps = int(min(tuning.duration / step_size, tuning.most_steps) * (0.5 + rng.random())) + 1
        log_acceptance, before, after = _trajectory(target, state, tuning, buffers, step_size, n_steps, rng, cancel)
        if cancel[0]:
            return
        acceptance = np.exp(min(log_acceptance, 0.0)) if abs(log_acceptance) < np.inf else 0.0
        if rng.random() < acceptance:
            read_noncentred(point, noncentred)
            copy(point.log_scales, log_scales)
            before = after
        if tuning.adapts_step_size:  # Robbins and Monro's rule
            step[1] += 1
            change = (acceptance - TARGET_ACCEPTANCE) * 3 / (step[1] + 3) ** 0.75
            step[0] = min(step[0] + change, np.log(MAX_STEP_SIZE))

        before = grow_together(design, prior, tuning.growth_step, before, noncentred, log_scales, point, scratch, rng)
        trace.evaluations[i] = n_steps + 1 + PROPOSALS_TOGETHER
        if design.is_nested:
            before = grow_apart(design, prior, noncentred, log_scales, point, scratch, rng)
            trace.evaluations[i] += 1 + PROPOSALS_APART
        trace.log_likelihood[i] = before
        regroup(design, prior, noncentred, log_scales, rng)
        update_scales(design, prior, noncentred, log_scales, rng, YES)
        trade_scales(prior, log_scales, rng)

        copy(log_scales, trace.log_scales[i])
        trace.diverged[i] = not abs(log_acceptance) < DIVERGENT_ENERGY  # NaN counts too
        slot = kept.slots[i]
        if slot >= 0:
            fill_weights(design, prior.n_taus, noncentred, log_scales, kept.weights[slot])
            if len(kept.gradients):
                log_likelihood(design, kept.weights[slot], kept.gradients[slot], scratch, NO)


@kernel
def _trajectory(
    target: Target,
    state: ChainState,
    tuning: Tuning,
    buffers: Buffers,
    step_size: float,
    n_steps: int,
    rng: np.random.Generator,
    cancel: Array,
) -> tuple[float, float, float]:
    """Leave the proposal in `point`. Return the log acceptance ratio, and the log-likelihood at start and end."""
    (design, prior), (point, momenta, scratch) = target, buffers
    momentum, scale_momentum = raveled(momenta.momentum), momenta.scale_momentum
    for i in range(len(momentum)):
        momentum[i] = rng.standard_normal()
    for i in range(len(scale_momentum)):
        scale_momentum[i] = rng.standard_normal()
    kinetic = (sum_of_squares(momentum) + sum_of_squares(scale_momentum)) / 2

    centring = Centring(tuning.inverse_typical, tuning.centredness)
    place(design, prior.n_taus, centring, state.noncentred, state.log_scales, point)
    start = end = (0.0, 0.0)
    for step in range(n_steps + 1):
        if cancel[0]:
            break
        at_an_end = step == 0 or step == n_steps
        end = log_posterior(design, prior, centring, point, scratch, at_an_end)
        if step == 0:
            start = end
        _kick(tuning, point, momenta, step_size / 2 if at_an_end else step_size)
        if step < n_steps:
            _drift(tuning, point, momenta, step_size)
    kinetic -= (sum_of_squares(momentum) + sum_of_squares(scale_momentum)) / 2
    return end[0] - start[0] + kinetic, start[1], end[1]


@kernel
def _kick(tuning: Tuning, point: Point, momenta: Momenta, time: float) -> None:
    force = point.x_gradient
    if len(tuning.branch_rotation):
        force = np.dot(tuning.branch_rotation, force, momenta.first)
    if len(tuning.feature_rotation):
        force = np.dot(force, tuning.feature_rotation[1], momenta.second)
    flat_force, momentum, inverse_mass_root = raveled(force), raveled(momenta.momentum), tuning.inverse_mass_root
    for i in range(len(inverse_mass_root)):
        momentum[i] += np.float32(time) * inverse_mass_root[i] * flat_force[i]
    scale_momentum = momenta.scale_momentum
    for i in range(len(scale_momentum)):
        scale_momentum[i] += time * tuning.scale_inverse_mass_root[i] * point.scale_gradient[i]


@kernel
def _drift(tuning: Tuning, point: Point, momenta: Momenta, time: float) -> None:
    move, spare = momenta.first, momenta.second
    flat_move, momentum, inverse_mass_root = raveled(move), raveled(momenta.momentum), tuning.inverse_mass_root
    for i in range(len(inverse_mass_root)):
        flat_move[i] = np.float32(time) * inverse_mass_root[i] * momentum[i]
    if len(tuning.feature_rotation):
        move, spare = np.dot(move, tuning.feature_rotation[0], spare), move
    if len(tuning.branch_rotation):
        move = np.dot(tuning.branch_rotation.T, move, spare)
    flat_move, x = raveled(move), raveled(point.x)
    for i in range(len(x)):
        x[i] += flat_move[i]
    log_scales = point.log_scales
    for i in range(len(log_scales)):
        log_scales[i] += time * tuning.scale_inverse_mass_root[i] * momenta.scale_momentum[i]
