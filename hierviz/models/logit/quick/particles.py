"""A few particles that explore one softmax's posterior, and what they have learnt of its curvature."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.logit.quick.dynamics import (
    BATCH_MOMENTUM,
    STEPS,
    RotatedRows,
    Trajectory,
    gradient_steps,
    langevin_steps,
)
from hierviz.models.logit.quick.gaussian import FeatureAxes, Gaussian, ScaleStatistics
from hierviz.models.logit.softmaxes import Softmax

ROWS_VISITED = 1_900
"""The rows that all the particles together visit in one step, if the rows are few."""
MOST_PARTICLES = 16
SMALLEST_BATCH, ROWS_A_CLASS, MOST_BATCHES = 4_096, 50, 32
FIRST_STEP = 0.25
FIRST_RATE, BURN_IN_ROUNDS = 0.1, 6
MEMORY = 0.5
"""How much of the curvature is kept from one round to the next."""


def count_batches(n_rows: int, n_logits: int) -> int:
    return int(np.clip(n_rows // max(SMALLEST_BATCH, ROWS_A_CLASS * n_logits), 1, MOST_BATCHES))


def count_particles(n_rows: int) -> int:
    return int(np.clip(ROWS_VISITED // n_rows, 1, MOST_PARTICLES))


class Ensemble(NamedTuple):
    """The state between rounds. It holds coefficients, because points change their meaning with the scales."""

    particles: Array
    velocities: Array
    step_size: Array
    mean: Array
    """The mean coefficients over the last round."""
    class_curvature: Array
    """The matrix S, times the sum of the rows' weights in G."""
    row_curvatures: Array
    """For each row, the trace of its curvature when it was last measured."""

    @classmethod
    def first(cls, softmax: Softmax, n_features: int, most_particles: int = MOST_PARTICLES) -> Self:
        """Start at zero weights, where every class is as likely as any other."""
        n_rows, n_logits = len(softmax.rows), softmax.n_logits
        zeros = np.zeros((min(count_particles(n_rows), most_particles), n_logits, 1 + n_features))
        curvature = (np.eye(n_logits) - 1 / n_logits) / n_logits * softmax.row_weights.sum()
        return cls(zeros, zeros, np.array(FIRST_STEP), zeros[0], curvature, np.ones(n_rows, dtype=np.float32))

    def axes(self, softmax: Softmax, features: Array, sigma: Array | None) -> FeatureAxes:
        """Return G at the rows' latest curvatures. With no `sigma`, the features are not rotated."""
        # No row drops out, so the axes span them all.
        weights = softmax.row_weights * (self.row_curvatures + 0.01 * self.row_curvatures.mean() + 1e-6)
        if sigma is None:
            return FeatureAxes.unrotated(features[softmax.rows], weights)
        return FeatureAxes.of(features[softmax.rows], weights, sigma)


class Round(NamedTuple):
    ensemble: Ensemble
    scale_statistics: tuple[ScaleStatistics, ScaleStatistics]
    feature_statistics: Callable[[], ScaleStatistics]
    """A function that gives the statistics for σ, which only ARD needs, and which are costly."""
    log_evidence: float
    """A rough log evidence, given the scales."""


def take_round(
    ensemble: Ensemble,
    softmax: Softmax,
    features: Array,
    gaussian: Gaussian,
    number: int,
    rng: np.random.Generator,
    cancel: Array,
) -> Round:
    """Move one softmax's particles for a round. The rows are in random order, so a batch is a slice of them."""
    n_rows = len(softmax.rows)
    n_batches = count_batches(n_rows, softmax.n_logits)
    turns = np.arange(number * STEPS, (number + 1) * STEPS) % n_batches
    slices = [slice(turn * n_rows // n_batches, (turn + 1) * n_rows // n_batches) for turn in turns]
    weights = softmax.row_weights * n_batches
    batches = (
        RotatedRows(gaussian.rotated(features[softmax.rows[own]]), softmax.targets[own], weights[own], own)
        for own in slices
    )
    points, velocities = gaussian.points_of(ensemble.particles), gaussian.points_of(ensemble.velocities)
    if n_batches == 1:
        trajectory = langevin_steps(points, velocities, float(ensemble.step_size), gaussian, next(batches), rng, cancel)
    else:
        stable_rate = 2 * (1 - BATCH_MOMENTUM) / n_batches  # the batches' noise is then at most the posterior's own

        rate = FIRST_RATE if number < BURN_IN_ROUNDS else min(stable_rate, FIRST_RATE)
        trajectory = gradient_steps(points, velocities, rate, gaussian, batches, cancel)

    evaluations = [evaluation for evaluation, _ in trajectory.samples]
    points = np.concatenate([evaluation.points for evaluation in evaluations])
    newton_targets = points + np.concatenate([evaluation.newton_steps for evaluation in evaluations])
    scale_statistics = gaussian.scale_statistics(points, newton_targets)
    of_weights = sum(np.sum(statistics.effective_parameters - statistics.size) for statistics in scale_statistics) / 2
    log_likelihood = np.mean([evaluation.batch.log_likelihoods() for evaluation in evaluations])
    log_evidence = float(log_likelihood + of_weights - gaussian.log_volume_ratio)
    feature_statistics = partial(gaussian.feature_statistics, points, newton_targets)
    return Round(_after(ensemble, trajectory, gaussian), scale_statistics, feature_statistics, log_evidence)


def _after(ensemble: Ensemble, trajectory: Trajectory, gaussian: Gaussian) -> Ensemble:
    curvature = np.mean([evaluation.batch.class_curvature() for evaluation, _ in trajectory.samples], axis=0)
    row_curvatures = ensemble.row_curvatures.copy()
    for evaluation, rows in trajectory.samples:
        row_curvatures[rows.own] = _blend(row_curvatures[rows.own], evaluation.batch.row_curvatures())
    return Ensemble(
        gaussian.coefficients_of(trajectory.points),
        gaussian.coefficients_of(trajectory.velocities),
        np.array(trajectory.step_size),
        gaussian.coefficients_of(trajectory.mean),
        _blend(ensemble.class_curvature, curvature),
        row_curvatures,
    )


def _blend(old: Array, new: Array) -> Array:
    return MEMORY * old + (1 - MEMORY) * new
