"""Two ways to move the weights of one softmax for a few steps, while the scales are held.

Both measure distance by the Gaussian stand-in of `gaussian.py`, in whose units the posterior is nearly round.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.errors import CancelledError
from hierviz.models.logit.quick.gaussian import Gaussian
from hierviz.models.logit.softmaxes import Batch

STEPS = 6
MOMENTUM, BATCH_MOMENTUM = 0.9, 0.8
"""How much of the velocity outlasts a step on all the rows, and one on a batch."""
LONGEST_STEP = 0.6
TOLERATED_ENERGY_ERROR = 0.04
"""The energy that the steps' errors may add in one round, for each weight that the rows inform."""
MOST_TRIES = 20
MOST_STIFFNESS = 0.5
"""A step on a batch goes at most this far towards the top of the true density's parabola."""


class RotatedRows(NamedTuple):
    rotated: Array
    targets: Array
    weights: Array
    own: slice
    """The slice of the softmax's rows that these are."""


class Evaluation(NamedTuple):
    """The log posterior at some points."""

    points: Array
    batch: Batch
    log_densities: Array
    gradients: Array
    newton_steps: Array
    """Newton's step from each point, by the stand-in's curvature."""

    @classmethod
    def of(cls, points: Array, gaussian: Gaussian, rows: RotatedRows, cancel: Array) -> Self:
        if cancel[0]:
            raise CancelledError
        batch = Batch(gaussian.logits(points, rows.rotated), rows.targets, rows.weights)
        of_prior = gaussian.prior_precision_times(points)
        gradients = gaussian.gradient(batch.residuals(), rows.rotated) - of_prior
        log_densities = batch.log_likelihoods() - _dot(points, of_prior) / 2
        return cls(points, batch, log_densities, gradients, gaussian.solve(gradients))


class Trajectory(NamedTuple):
    points: Array
    velocities: Array
    step_size: float
    mean: Array
    """The mean of the points on the way, each moved by its Newton step, which cancels most of their noise."""
    samples: list[tuple[Evaluation, RotatedRows]]
    """The visits from which the curvature and the scales' slopes are measured."""


def langevin_steps(
    points: Array,
    velocities: Array,
    step_size: float,
    gaussian: Gaussian,
    rows: RotatedRows,
    rng: np.random.Generator,
    cancel: Array,
) -> Trajectory:
    """Follow Langevin dynamics with momentum (Leimkuhler and Matthews, 2013), to draw roughly from the posterior.

    No step is ever rejected alone. The guard is the energy that the steps gain: too much, and they are all taken again,
    shorter.
    """
    first = Evaluation.of(points, gaussian, rows, cancel)
    allowance = TOLERATED_ENERGY_ERROR * gaussian.effective_parameters + 1
    for _ in range(MOST_TRIES):
        here, current_velocities, energy_error, total, samples = first, velocities, 0.0, np.zeros(points.shape[1:]), []
        for step in range(1, STEPS + 1):
            leaving = current_velocities + step_size / 2 * here.newton_steps
            arriving = MOMENTUM * leaving + np.sqrt(1 - MOMENTUM**2) * gaussian.noise(len(points), rng)
            there = Evaluation.of(here.points + step_size / 2 * (leaving + arriving), gaussian, rows, cancel)
            current_velocities = arriving + step_size / 2 * there.newton_steps
            energy_error += _energy_error(here, leaving, there, arriving, step_size)
            here, total = there, total + (there.points + there.newton_steps).mean(axis=0)
            if step % (STEPS // 2) == 0:
                samples.append((here, rows))
        if energy_error <= 4 * allowance:
            step_size = min(step_size * (1.15 if energy_error <= allowance else 0.85), LONGEST_STEP)
            return Trajectory(here.points, current_velocities, step_size, total / STEPS, samples)
        step_size, velocities = 0.6 * step_size, np.zeros_like(velocities)
    return Trajectory(points, velocities, step_size, points.mean(axis=0), [(first, rows)])


def gradient_steps(
    points: Array, velocities: Array, rate: float, gaussian: Gaussian, batches: Iterator[RotatedRows], cancel: Array
) -> Trajectory:
    """Take stochastic gradient steps with momentum. They find the mode, which is near the mean with so many rows."""
    total, samples = np.zeros(points.shape[1:]), []
    for step, rows in enumerate(batches, 1):
        here = Evaluation.of(points, gaussian, rows, cancel)
        slope = _dot(here.newton_steps, here.gradients).sum()
        curvature = here.batch.curvature_along(gaussian.logits(here.newton_steps, rows.rotated))
        curvature += _dot(here.newton_steps, gaussian.prior_precision_times(here.newton_steps)).sum()
        safe_rate = min(rate, MOST_STIFFNESS * slope / curvature) if curvature > 0 else rate
        velocities = BATCH_MOMENTUM * velocities + safe_rate * here.newton_steps
        total, points = total + points.mean(axis=0), points + velocities
        if step % (STEPS // 2) == 0:
            samples.append((here, rows))
    return Trajectory(points, velocities, rate, total / STEPS, samples)


def _energy_error(here: Evaluation, leaving: Array, there: Evaluation, arriving: Array, step_size: float) -> float:
    """Return one step's mean energy error, without what the noise brought. Exact dynamics would have none."""
    work = step_size / 2 * (_dot(here.gradients, leaving) + _dot(there.gradients, arriving))
    kicks = step_size**2 / 8 * (_dot(there.gradients, there.newton_steps) - _dot(here.gradients, here.newton_steps))
    return float((here.log_densities - there.log_densities + work + kicks).mean())


def _dot(first: Array, second: Array) -> Array:
    """Return the inner product of two arrays, for each particle."""
    return np.einsum("pkj,pkj->p", first, second)
