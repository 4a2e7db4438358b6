"""A few particles that explore one softmax's posterior, and what they have learnt of its curvature."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.logit.quick.gaussian import FeatureAxes, Gaussian, Tally
from hierviz.models.logit.quick.motion import BATCH_MOMENTUM, STEPS, Journey, Rows, descend, wander
from hierviz.models.logit.quick.softmaxes import Softmax

ROWS_VISITED = 1_900
"""By all the particles together in one step, if the rows are few."""
MOST_PARTICLES = 16
SMALLEST_BATCH, ROWS_A_CLASS, MOST_BATCHES = 4_096, 50, 32
FIRST_STEP = 0.25
FIRST_RATE, HASTY_ROUNDS = 0.1, 6
MEMORY = 0.5
"""How much of the curvature is kept from one round to the next."""


def count_batches(n_rows: int, n_logits: int) -> int:
    return int(np.clip(n_rows // max(SMALLEST_BATCH, ROWS_A_CLASS * n_logits), 1, MOST_BATCHES))


def count_particles(n_rows: int) -> int:
    return int(np.clip(ROWS_VISITED // n_rows, 1, MOST_PARTICLES))


class Swarm(NamedTuple):
    """The state between rounds. It holds coefficients, because points change their meaning with the scales."""

    particles: Array
    velocities: Array
    step_size: Array
    mean: Array
    """Over the last round."""
    class_curvature: Array
    """S times the sum of the rows' weights in G."""
    doubts: Array
    """For each row, the trace of its curvature when it was last measured."""

    @classmethod
    def first(cls, softmax: Softmax, n_features: int, most_particles: int = MOST_PARTICLES) -> Swarm:
        """At zero weights, where every class is as likely as any other."""
        n_rows, n_logits = len(softmax.rows), len(softmax.membership)
        zeros = np.zeros((min(count_particles(n_rows), most_particles), n_logits, 1 + n_features))
        curvature = (np.eye(n_logits) - 1 / n_logits) / n_logits * softmax.row_weights.sum()
        return cls(zeros, zeros, np.array(FIRST_STEP), zeros[0], curvature, np.ones(n_rows, dtype=np.float32))

    def axes(self, softmax: Softmax, features: Array, sigma: Array | None) -> FeatureAxes:
        """With no `sigma`, the features are not rotated."""
        doubts = self.doubts + 0.01 * self.doubts.mean() + 1e-6  # no row drops out, so the axes span them all
        if sigma is None:
            return FeatureAxes.unrotated(features[softmax.rows], softmax.row_weights * doubts)
        return FeatureAxes.of(features[softmax.rows], softmax.row_weights * doubts, sigma)


class Round(NamedTuple):
    swarm: Swarm
    tallies: tuple[Tally, Tally]
    feature_tally: Callable[[], Tally]
    """Only ARD needs it, and it is costly."""
    log_evidence: float
    """Roughly, given the scales."""


def take_round(
    swarm: Swarm,
    softmax: Softmax,
    features: Array,
    gaussian: Gaussian,
    number: int,
    rng: np.random.Generator,
    cancel: Array,
) -> Round:
    """The rows are in random order, so a batch is a slice of them."""
    n_rows = len(softmax.rows)
    n_batches = count_batches(n_rows, len(softmax.membership))
    turns = np.arange(number * STEPS, (number + 1) * STEPS) % n_batches
    slices = [slice(turn * n_rows // n_batches, (turn + 1) * n_rows // n_batches) for turn in turns]
    batches = (
        Rows(
            gaussian.rotated(features[softmax.rows[own]]),
            softmax.targets[own],
            softmax.row_weights[own] * n_batches,
            own,
        )
        for own in slices
    )
    points, velocities = gaussian.points_of(swarm.particles), gaussian.points_of(swarm.velocities)
    if n_batches == 1:
        journey = wander(points, velocities, float(swarm.step_size), gaussian, next(batches), rng, cancel)
    else:
        calm_rate = 2 * (1 - BATCH_MOMENTUM) / n_batches  # the batches' noise is then at most the posterior's spread
        rate = FIRST_RATE if number < HASTY_ROUNDS else min(calm_rate, FIRST_RATE)
        journey = descend(points, velocities, rate, gaussian, batches, cancel)

    visits = [visit for visit, _ in journey.samples]
    points = np.concatenate([visit.points for visit in visits])
    aims = points + np.concatenate([visit.moves for visit in visits])
    tallies = gaussian.tallies(points, aims)
    of_weights = sum(np.sum(tally.informed - tally.size) for tally in tallies) / 2
    log_likelihood = np.mean([visit.batch.log_likelihoods() for visit in visits])
    log_evidence = float(log_likelihood + of_weights - gaussian.log_narrowing)
    return Round(_after(swarm, journey, gaussian), tallies, partial(gaussian.feature_tally, points, aims), log_evidence)


def _after(swarm: Swarm, journey: Journey, gaussian: Gaussian) -> Swarm:
    curvature = np.mean([visit.batch.class_curvature() for visit, _ in journey.samples], axis=0)
    doubts = swarm.doubts.copy()
    for visit, rows in journey.samples:
        doubts[rows.own] = _blend(doubts[rows.own], visit.batch.doubts())
    return Swarm(
        gaussian.coefficients_of(journey.points),
        gaussian.coefficients_of(journey.velocities),
        np.array(journey.step_size),
        gaussian.coefficients_of(journey.mean),
        _blend(swarm.class_curvature, curvature),
        doubts,
    )


def _blend(old: Array, new: Array) -> Array:
    return MEMORY * old + (1 - MEMORY) * new
