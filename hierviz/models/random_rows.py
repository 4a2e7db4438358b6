"""Random features, and random classes given their scores."""

import numpy as np

from hierviz.base.arrays import Array

UNIFORM_RANGES = {"uniform": (-np.sqrt(3), np.sqrt(3)), "wide": (-5, 5), "unit": (0, 1)}
DISTRIBUTIONS = {
    "normal": "Normal",
    "uniform": "Uniform, with variance 1",
    "wide": "Uniform on (−5, 5)",
    "unit": "Uniform on (0, 1)",
    "correlated": "Normal, correlated",
    "heavy": "Heavy-tailed",
}


def draw_features(shape: tuple[int, int], distribution: str, rng: np.random.Generator) -> Array:
    if distribution == "correlated":
        return np.sqrt(0.4) * rng.standard_normal(shape) + np.sqrt(0.6) * rng.standard_normal((shape[0], 1))
    if distribution == "heavy":
        return rng.standard_t(4, shape) / np.sqrt(2)
    if distribution in UNIFORM_RANGES:
        return rng.uniform(*UNIFORM_RANGES[distribution], shape)
    return rng.standard_normal(shape)


def draw_classes(scores: Array, rng: np.random.Generator) -> Array:
    """Draw a class for each row of `scores`, which are log-probabilities up to a constant, by the Gumbel-max trick."""
    return (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
