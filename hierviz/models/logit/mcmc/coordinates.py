"""The joint posterior of weights and log scales, in the coordinates that the default sampler moves in.

A weight is s·u, where s is its prior standard deviation and u is standard normal. Sampling u (non-centring) suits a
weight that the data barely touch, and sampling s·u (centring) suits one that they pin down. Most fits have both
kinds, so we sample x, where

    u = x / √(1 − λ + λρ²),    ρ = s / (its typical value).

That is non-centred while s is small and centred once it is large, and a weight's centredness λ says where it turns.
Warm-up learns λ. Any value gives the right posterior; a good one gives it sooner, and without divergences.
"""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.intrinsics import raveled
from hierviz.base.jit import kernel
from hierviz.base.loops import sum_of_logs
from hierviz.models.logit.mcmc.design import Design
from hierviz.models.logit.mcmc.likelihood import Scratch, log_likelihood
from hierviz.models.logit.mcmc.scale_updates import add_by_scale, fill_deviations, log_prior
from hierviz.models.logit.scales import ScalePrior

ONE = np.float32(1)


class Centring(NamedTuple):
    """The inverse of each weight's typical s, and its centredness λ, both flattened."""

    inverse_typical: Array
    centredness: Array


class Point(NamedTuple):
    """A position (x and the log scales), and all that `log_posterior` works out about it."""

    x: Array
    log_scales: Array
    deviations: Array
    """Each weight's prior standard deviation, s."""
    contraction: Array
    """Each weight's ratio u / x."""
    weights: Array
    weight_gradient: Array
    """The gradient of the log-likelihood alone, for the weights."""
    x_gradient: Array
    scale_gradient: Array
    scale_terms: Array


def make_point(shape: tuple[int, ...], n_scales: int) -> Point:
    vectors = ("log_scales", "scale_gradient")
    return Point(*(np.zeros(n_scales) if name in vectors else np.zeros(shape, np.float32) for name in Point._fields))


@kernel
def fill_weights(design: Design, n_taus: int, noncentred: Array, log_scales: Array, weights: Array) -> None:
    fill_deviations(design, n_taus, log_scales, weights)
    flat_weights, flat_noncentred = raveled(weights), raveled(noncentred)
    for i in range(len(flat_noncentred)):
        flat_weights[i] *= flat_noncentred[i]


@kernel
def place(design: Design, n_taus: int, centring: Centring, noncentred: Array, log_scales: Array, point: Point) -> None:
    """Move `point` to the given non-centred weights and log scales."""
    for i in range(len(log_scales)):
        point.log_scales[i] = log_scales[i]
    _follow_scales(design, n_taus, centring, point)
    u, x, contraction = raveled(noncentred), raveled(point.x), raveled(point.contraction)
    for i in range(len(u)):
        x[i] = u[i] / contraction[i]


@kernel
def read_noncentred(point: Point, noncentred: Array) -> None:
    u, x, contraction = raveled(noncentred), raveled(point.x), raveled(point.contraction)
    for i in range(len(u)):
        u[i] = x[i] * contraction[i]


@kernel
def log_posterior(
    design: Design, prior: ScalePrior, centring: Centring, point: Point, scratch: Scratch, with_value: bool
) -> tuple[float, float]:
    """Fill in `point` from its position. If asked, return the log posterior and the log-likelihood."""
    _follow_scales(design, prior.n_taus, centring, point)
    s, x, contraction = raveled(point.deviations), raveled(point.x), raveled(point.contraction)
    w = raveled(point.weights)
    for i in range(len(x)):
        w[i] = s[i] * contraction[i] * x[i]

    likelihood = log_likelihood(design, point.weights, point.weight_gradient, scratch, with_value)

    value = likelihood + carry_gradient(design, prior, centring, point)
    if not with_value:
        return 0.0, 0.0
    for i in range(len(x)):
        value -= 0.5 * np.float64(contraction[i] * x[i]) ** 2
    return value + sum_of_logs(contraction), likelihood  # with the Jacobian of u


@kernel
def carry_gradient(design: Design, prior: ScalePrior, centring: Centring, point: Point) -> float:
    """Fill in the posterior's gradients from the log-likelihood's for the weights. Return the scales' log prior."""
    s, x, contraction = raveled(point.deviations), raveled(point.x), raveled(point.contraction)
    dw, dx, terms = raveled(point.weight_gradient), raveled(point.x_gradient), raveled(point.scale_terms)
    centredness = centring.centredness
    for i in range(len(x)):
        u = contraction[i] * x[i]
        elasticity = (ONE - centredness[i]) * contraction[i] * contraction[i]  # ∂ log weight / ∂ log s
        dx[i] = (s[i] * dw[i] - u) * contraction[i]
        terms[i] = elasticity * dw[i] * s[i] * u + (ONE - elasticity) * (u * u - ONE)
    value = log_prior(prior, point.log_scales, point.scale_gradient)
    add_by_scale(design, prior.n_taus, point.scale_terms, point.scale_gradient)
    return value


@kernel
def _follow_scales(design: Design, n_taus: int, centring: Centring, point: Point) -> None:
    fill_deviations(design, n_taus, point.log_scales, point.deviations)
    inverse_typical, centredness = centring
    s, contraction = raveled(point.deviations), raveled(point.contraction)
    for i in range(len(s)):
        rho = s[i] * inverse_typical[i]
        contraction[i] = ONE / np.sqrt((ONE - centredness[i]) + centredness[i] * rho * rho)
