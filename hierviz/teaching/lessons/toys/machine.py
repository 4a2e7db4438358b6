"""Contrastive divergence in a tiny RBM, on eight digits, with each update's four phases kept for drawing."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from hierviz.base.arrays import Array
from hierviz.data.tables.examples import EXAMPLES
from hierviz.teaching.lessons.lesson import Toy

SIDE, N_IMAGES, N_HIDDEN = 8, 8, 8
DATA, HIDDEN, RECONSTRUCTION, CHANGE = PHASES = range(4)
MOST_UPDATES = 400
LAST_MOVE = len(PHASES) * MOST_UPDATES + CHANGE
LEARNING_RATE = 0.3


class Update(NamedTuple):
    weights: Array
    """The weights before the update, as hidden units × pixels."""
    hidden: Array
    """Which hidden units came on, as images × hidden units."""
    reconstruction: Array
    change: Array


@cache
def images() -> Array:
    """Return the first of each digit, in black and white."""
    pixels = np.asarray(EXAMPLES["digits"].load().X)[:N_IMAGES]
    return (pixels >= pixels.max() / 2).astype(float)


def update(weights: Array, data: Array, rng: np.random.Generator) -> Update:
    """Make a step of CD-1. The machine has no biases, so that its weights are all that there is to see."""
    chances = expit(data @ weights.T)
    hidden = (rng.random(chances.shape) < chances).astype(float)
    reconstruction = expit(hidden @ weights)
    sample = (rng.random(data.shape) < reconstruction).astype(float)
    change = (chances.T @ data - expit(sample @ weights.T).T @ sample) / len(data)
    return Update(weights, hidden, reconstruction, change)


@lru_cache(maxsize=2)
def _training(seed: int) -> list[Update]:
    rng = np.random.default_rng(seed)
    updates = [update(rng.normal(0, 0.1, (N_HIDDEN, SIDE**2)), images(), rng)]
    for _ in range(MOST_UPDATES):
        updates.append(update(updates[-1].weights + LEARNING_RATE * updates[-1].change, images(), rng))
    return updates


@dataclass(frozen=True)
class ToyRBM(Toy):
    moves: int = 0
    """The number of phases so far."""
    seed: int = 0

    @property
    def updates(self) -> int:
        return self.moves // len(PHASES)

    @property
    def phase(self) -> int:
        return self.moves % len(PHASES)

    @property
    def update(self) -> Update:
        return _training(self.seed)[self.updates]

    @property
    def error(self) -> float:
        """The share of pixels that a sample of the reconstruction would get wrong."""
        return float(abs(self.update.reconstruction - images()).mean())

    def mean_change(self, *, inked: bool) -> float:
        """Return the mean change of the weights of pixels that most of the images ink, or that none does."""
        ink = images().mean(axis=0)
        return float(self.update.change[:, ink > 0.6 if inked else ink == 0].mean())
