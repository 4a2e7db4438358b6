"""From the last rounds' particles to as many draws of the branches' weights as pictures and predictions need."""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.logit.model import Logit
from hierviz.models.logit.quick.gaussian import Gaussian
from hierviz.models.logit.quick.particles import count_batches
from hierviz.models.logit.scales import Scales
from hierviz.models.logit.softmaxes import Softmax

DRAWN_AT_ONCE = 1_000_000
HALF_TRUSTED = 100
"""With this many particles, half of a draw's variance comes from a particle, and half from the stand-in."""


class Part(NamedTuple):
    """One softmax's posterior."""

    softmax: Softmax
    gaussian: Gaussian
    mean: Array
    particles: Array


def draw_weights(
    model: Logit, parts: list[Part], mode: Scales, n: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return the mean and n draws. Particles have the posterior's shape but are few, so Gaussian noise fills the gaps.

    Branches that no row reaches are drawn from the prior.
    """
    mean = np.zeros(model.weights_shape)
    weights = rng.standard_normal((n, *mean.shape), dtype=np.float32)
    weights *= model.deviations(mode)
    at_once = max(DRAWN_AT_ONCE // mean.size, 1)
    for softmax, gaussian, coefficients, particles in parts:
        own = softmax.branches
        with_intercepts = np.arange(own.start, own.stop) if model.nested else model.structure.leaves
        deviations = np.outer(model.structure.branch_scales(mode.tau)[own], gaussian.axes.sigma)
        centre, offsets = gaussian.points_of(coefficients), gaussian.points_of(particles - particles.mean(axis=0))
        mean[with_intercepts, 0], mean[own, 1:] = centre[:, 0], gaussian.noncentred_of(centre) * deviations
        has_sampled = count_batches(len(softmax.rows), softmax.n_logits) == 1
        trust = len(particles) / (len(particles) + HALF_TRUSTED) if has_sampled else 0.0
        for start in range(0, n, at_once):
            some = weights[start : start + at_once]
            chosen = offsets[np.arange(start, start + len(some)) % len(offsets)]
            points = centre + np.sqrt(trust) * chosen + np.sqrt(1 - trust) * gaussian.noise(len(some), rng)
            some[:, with_intercepts, 0] = points[..., 0]
            some[:, own, 1:] = gaussian.draw_noncentred(points, rng) * deviations
    return mean, weights
