"""Looking inside an RBM: its branch vectors, its filters, and what it dreams."""

import numpy as np
from scipy.special import expit

from hierviz.base.arrays import Array
from hierviz.models.rbm.fitted import FittedRBM
from hierviz.models.rbm.kernels import label_weights
from hierviz.models.rbm.sampling import dream

DREAM_SWEEPS = 200


def branch_geometry(model: FittedRBM) -> tuple[Array, Array]:
    """Return each branch's length, and its mean |cosine| with the branches above it (NaN at the top)."""
    [machine], above = model.machines, model.structure.above
    norms = np.linalg.norm(machine.branch_weights, axis=1)
    directions = machine.branch_weights / np.maximum(norms, 1e-30)[:, None]
    total, count, ancestors = np.zeros(len(above)), np.zeros(len(above)), above
    while (has := ancestors >= 0).any():
        total += has * np.abs((directions * directions[ancestors]).sum(axis=1))
        count += has
        ancestors = np.where(has, above[ancestors], -1)
    return norms, total / np.where(count, count, np.nan)


def strongest_filters(model: FittedRBM, n: int) -> Array:
    """Return the first RBM's weights for the hidden units whose label weights vary most, one a row."""
    machine, wiring = model.machines[0], model.network.sites[0].wiring
    return machine.weights.T[np.argsort(-label_weights(machine, wiring).std(axis=0))[:n]]


def branch_images(model: FittedRBM) -> Array:
    """Return each branch's share of the filters: their sum, weighted by its vector."""
    [machine] = model.machines
    return machine.branch_weights @ machine.weights.T


def dreams(model: FittedRBM, leaf: int, n: int) -> Array:
    """Sample rows of one class, by Gibbs chains that start from noise at each pixel's usual level."""
    [machine], [site], rng = model.machines, model.network.sites, np.random.default_rng(0)
    shape = (n, site.n_visible)
    start = rng.standard_normal(shape) if site.wiring.gaussian else rng.random(shape) < expit(machine.visible_bias)
    encoded = dream(machine, site.wiring, leaf, start.astype(np.float32), DREAM_SWEEPS, rng)
    return encoded * model.encoder.scale + model.encoder.offset
