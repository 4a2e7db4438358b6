"""Warm-up for the default sampler: learn its coordinates and metric from the draws and gradients of a window.

Under the posterior, the covariance of the gradients is the mean curvature. Its eigenvectors across branches and
across features give two rotations that undo most correlations at the cost of two small products. In that basis each
entry of the diagonal inverse mass is the geometric mean of what the draws and the gradients suggest.
"""

import numpy as np
from scipy.linalg import block_diag

from hierviz.base.arrays import Array
from hierviz.base.jit import kernel
from hierviz.base.loops import copy
from hierviz.models.logit.mcmc.coordinates import Centring, Point, carry_gradient, make_point, place
from hierviz.models.logit.mcmc.design import Design
from hierviz.models.logit.mcmc.hmc import Tuning
from hierviz.models.logit.mcmc.scale_updates import fill_deviations
from hierviz.models.logit.rotation import principal_axes
from hierviz.models.logit.scales import ScalePrior, Scales

WINDOWS = ((0.06, 0.12), (0.16, 0.26), (0.28, 0.46), (0.46, 0.82))
"""Start and end of each window, as shares of warm-up. The rest settles the step size."""

LARGEST_ROTATION = 160
"""Beyond this many branches or features, a rotation costs more than it saves. So it does with few rows."""

CENTRING_RATE, NESTED_CENTRING_RATE = 0.3, 0.03
"""A weight is half centred when the data give it 1 / 0.3 times its prior precision.

A normal likelihood would call for a rate of 1. The logistic one flattens as weights grow, and mixes far better when
only the well-determined weights are centred. treeMNL's small softmaxes are often separable, and so flatten most.
"""

DURATION = (2.5, 6.0)
"""A trajectory lasts the first figure times the width of the widest log τ, as the metric sees it, up to the second."""
WARMUP_PATH, NESTED_WARMUP_PATH = (1.5, 30), (3.0, 100)
"""A warm-up trajectory's duration and most steps. Learning a metric needs no independent draws, so it can be short.

treeMNL gets longer ones, since a separable group's τ has far to climb.
"""
MOST_SCALE_BOOST = 1.4
"""Where many weights set a small step size, there is room for the few scales to move up to this much faster."""

FIRST_STEP_SIZE = 0.15

_NO_BRANCH_ROTATION = np.zeros((0, 0), dtype=np.float32)
_NO_FEATURE_ROTATION = np.zeros((0, 0, 0), dtype=np.float32)


def warmup_path(design: Design) -> tuple[float, int]:
    return NESTED_WARMUP_PATH if design.is_nested else WARMUP_PATH


def first_tuning(design: Design, prior: ScalePrior, log_scales: Array) -> Tuning:
    """Return a cautious guess from the size of the features, good enough to reach the bulk of the posterior."""
    [typical] = deviations(design, prior, log_scales[None])
    squares = np.einsum("ij,ij->j", design.X, design.X, dtype=np.float64)
    if len(design.row_weights):
        squares *= design.row_weights.mean()
    information = typical.astype(float) ** 2 * squares / (4 * len(design.outputs))
    return Tuning(
        *_centring(design, typical, information),
        _NO_BRANCH_ROTATION,
        _NO_FEATURE_ROTATION,
        inverse_mass_root=_flat(1 / np.sqrt(1 + information)),
        scale_inverse_mass_root=np.full(len(log_scales), 0.1),
        duration=DURATION[0],
        growth_step=0.1,
    )


def learn_tuning(
    design: Design, prior: ScalePrior, weights: Array, gradients: Array, log_scales: Array, *, rotate_features: bool
) -> Tuning:
    """Learn the tuning from a window's `weights` and likelihood `gradients`, shaped (draws, branches, 1 + features)."""
    [typical] = deviations(design, prior, log_scales.mean(axis=0, keepdims=True))
    inverse_typical, centredness = _centring(design, typical, (typical * gradients).var(axis=0, dtype=float))

    s = deviations(design, prior, log_scales)
    noncentred = np.divide(weights, s, out=np.zeros_like(s), where=s > 0)
    noncentred[:, ~design.has_intercept, 0] = (-1) ** np.arange(len(s))[:, None]  # unused, so as wide as their prior
    centring = Centring(inverse_typical, centredness)
    point = make_point(weights.shape[1:], log_scales.shape[1])
    x, x_gradient, scale_gradient = _in_coordinates(design, prior, centring, noncentred, log_scales, gradients, point)

    _, n_branches, n_columns = x.shape
    branch_rotation, feature_rotation = _NO_BRANCH_ROTATION, _NO_FEATURE_ROTATION
    if n_branches <= min(LARGEST_ROTATION, len(design.X)):
        samples = x_gradient.transpose(0, 2, 1).reshape(-1, n_branches)  # uncorrelated between treeMNL's softmaxes
        branch_rotation = block_diag(*(principal_axes(samples[:, first:stop]) for *_, first, stop in design.softmaxes))
        x, x_gradient = branch_rotation @ x, branch_rotation @ x_gradient
    if rotate_features and n_columns <= min(LARGEST_ROTATION, len(design.X) // 20):
        axes = principal_axes(x_gradient.reshape(-1, n_columns))
        feature_rotation = np.array([axes, axes.T])
        x, x_gradient = x @ axes.T, x_gradient @ axes.T

    scale_inverse_mass_root = _inverse_mass_root(log_scales, scale_gradient)
    widths = Scales.unpack(log_scales.std(axis=0) / scale_inverse_mass_root, prior.n_taus)
    widest = max(float(widths.tau0), widths.tau.max())
    growth_information = (gradients * weights).sum(axis=(1, 2), dtype=float).var() + 4 * prior.n_taus
    return Tuning(
        inverse_typical,
        centredness,
        branch_rotation,
        feature_rotation,
        inverse_mass_root=_flat(_inverse_mass_root(x, x_gradient)),
        scale_inverse_mass_root=np.clip((x[0].size / 20) ** 0.125, 1, MOST_SCALE_BOOST) * scale_inverse_mass_root,
        duration=float(np.clip(DURATION[0] * widest, *DURATION)),
        growth_step=float(2.4 / np.sqrt(growth_information)),
    )


@kernel
def deviations(design: Design, prior: ScalePrior, log_scales: Array) -> Array:
    """Return the weights' prior standard deviations, for each row of log scales."""
    result = np.empty((len(log_scales), len(design.above), design.X.shape[1]), dtype=np.float32)
    for draw in range(len(log_scales)):
        fill_deviations(design, prior.n_taus, log_scales[draw], result[draw])
    return result


@kernel
def _in_coordinates(
    design: Design,
    prior: ScalePrior,
    centring: Centring,
    noncentred: Array,
    log_scales: Array,
    gradients: Array,
    point: Point,
) -> tuple[Array, Array, Array]:
    """Return each draw's x under a new centring, and the posterior's gradients for x and for the log scales.

    `point` is scratch. As a loop in Python, this would wait for the lock twice a draw, behind every page of a class.
    """
    x, x_gradient, scale_gradient = np.empty_like(noncentred), np.empty_like(noncentred), np.empty_like(log_scales)
    for draw in range(len(noncentred)):
        place(design, prior.n_taus, centring, noncentred[draw], log_scales[draw], point)
        copy(gradients[draw], point.weight_gradient)
        carry_gradient(design, prior, centring, point)
        copy(point.x, x[draw])
        copy(point.x_gradient, x_gradient[draw])
        copy(point.scale_gradient, scale_gradient[draw])
    return x, x_gradient, scale_gradient


def _centring(design: Design, typical: Array, information: Array) -> tuple[Array, Array]:
    odds = (NESTED_CENTRING_RATE if design.is_nested else CENTRING_RATE) * information
    inverse = np.divide(1, typical, out=np.zeros_like(typical), where=typical > 0)
    return _flat(inverse), _flat(np.minimum(odds / (1 + odds), 0.9999))


def _inverse_mass_root(draws: Array, gradients: Array) -> Array:
    """Estimate the root of the diagonal inverse mass. A chain that stood still falls back on its gradients' size."""
    width, slope = draws.std(axis=0, dtype=float), gradients.std(axis=0, dtype=float)
    fallback = 1 / np.sqrt(1 + np.square(gradients, dtype=float).mean(axis=0))
    moved = width * slope > 1e-3
    return np.where(moved, np.sqrt(width / np.where(moved, slope, 1)), fallback)


def _flat(values: Array) -> Array:
    return values.astype(np.float32).ravel()
