"""Samplers on the funnel of one weight and its log τ, with every point that they try kept for drawing.

    log τ ~ N(0, 1.5²),    weight ~ N(0, τ²).

A point is (weight, log τ).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.teaching.lessons.lesson import Toy

SPREAD = 1.5
MOST_MOVES = 400
NECK, MOUTH = -1.0, 1.0
"""Values of log τ. A quarter of the probability lies beyond each."""
START = (0.5, 0.0)
SLICE_WIDTH = 1.5
STEP_SIZE, LEAPFROG_STEPS = 0.45, 8
DIVERGENT_ERROR = 10.0


class Transition(NamedTuple):
    end: Array
    tried: Array
    """The points that were tried, as rows: a slice's two ends and then its refused points, or a trajectory."""
    has_diverged: bool = False


def log_density(weight: Array, log_tau: Array) -> Array:
    return -((log_tau / SPREAD) ** 2) / 2 - log_tau - (weight * np.exp(-log_tau)) ** 2 / 2


def slice_move(point: Array, number: int, rng: np.random.Generator) -> Transition:
    """Move along one axis, by stepping out and shrinking (Neal, 2003)."""

    def at(distance: float) -> Array:
        return point + distance * np.eye(2)[number % 2]

    level, low = log_density(*point) - rng.exponential(), -SLICE_WIDTH * rng.random()
    high = low + SLICE_WIDTH
    while log_density(*at(low)) > level:
        low -= SLICE_WIDTH
    while log_density(*at(high)) > level:
        high += SLICE_WIDTH
    tried = [at(low), at(high)]
    while log_density(*at(distance := rng.uniform(low, high))) < level:
        tried.append(at(distance))
        low, high = (distance, high) if distance < 0 else (low, distance)
    return Transition(at(distance), np.array(tried))


def hmc_move(point: Array, _number: int, rng: np.random.Generator, *, centred: bool) -> Transition:
    """Make one HMC move. If not `centred`, move weight ÷ τ in place of the weight."""

    def height(position: Array) -> tuple[float, Array]:
        """Return the log density in its own coordinates, and the gradient."""
        if not centred:
            return -(np.square(position / [1, SPREAD]).sum()) / 2, -position / [1, SPREAD**2]
        weight, log_tau = position
        pull = weight * np.exp(-2 * log_tau)
        return float(log_density(weight, log_tau)), np.array([-pull, weight * pull - 1 - log_tau / SPREAD**2])

    def scale(position: Array) -> Array:
        return np.array([1.0 if centred else np.exp(position[1]), 1.0])

    position, momentum, size = point / scale(point), rng.normal(size=2), STEP_SIZE * rng.uniform(0.8, 1.2)
    (level, gradient), path = height(position), [point]
    energy = momentum @ momentum / 2 - level
    for _ in range(LEAPFROG_STEPS):
        momentum = momentum + size / 2 * gradient
        position = position + size * momentum
        level, gradient = height(position)
        momentum = momentum + size / 2 * gradient
        path.append(position * scale(position))
        if (error := momentum @ momentum / 2 - level - energy) > DIVERGENT_ERROR:
            return Transition(point, np.array(path), has_diverged=True)
    return Transition(path[-1] if rng.exponential() > error else point, np.array(path))


SAMPLERS: dict[str, Callable[[Array, int, np.random.Generator], Transition]] = {
    "slice": slice_move,
    "hmc": partial(hmc_move, centred=True),
    "rescaled": partial(hmc_move, centred=False),
}


@lru_cache(maxsize=8)
def walk(sampler: str, seed: int, n_moves: int = MOST_MOVES) -> list[Transition]:
    rng, moves = np.random.default_rng(seed), [Transition(np.array(START), np.empty((0, 2)))]
    for number in range(n_moves):
        moves.append(SAMPLERS[sampler](moves[-1].end, number, rng))
    return moves


@dataclass(frozen=True)
class Funnel(Toy):
    sampler: str = "slice"
    moves: int = 0
    seed: int = 0

    @property
    def walked(self) -> list[Transition]:
        """The moves so far. The first stands for the start."""
        return walk(self.sampler, self.seed)[: self.moves + 1]

    @property
    def points(self) -> Array:
        return np.array([move.end for move in self.walked])

    def stride(self, low: float, high: float) -> float:
        """Return the median change of the weight, of those made while log τ lay in a range."""
        changes, log_taus = abs(np.diff(self.points[:, 0])), self.points[1:, 1]
        chosen = changes[(changes > 0) & (low < log_taus) & (log_taus < high)]
        return float(np.median(chosen)) if len(chosen) else np.nan

    @property
    def divergences(self) -> Array:
        """For each trajectory that diverged, its lowest point before it flew off."""
        paths = [move.tried[:-1] for move in self.walked if move.has_diverged]
        return np.array([path[path[:, 1].argmin()] for path in paths]).reshape(-1, 2)

    @property
    def neck_share(self) -> float:
        return float(np.mean(self.points[:, 1] < NECK))
