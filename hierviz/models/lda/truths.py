"""A corLDA whose means are known, to simulate from: drawn from the prior, or from a fit's posterior."""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.lda.conditioning import Conditioner
from hierviz.models.lda.discriminant import Discriminant, principal_axes
from hierviz.models.lda.evidence import PAGELS, Scales
from hierviz.models.lda.model import NODE_DEVIATION, MeanPrior
from hierviz.models.lda.novelty import Novelty
from hierviz.models.lda.tail import Tail
from hierviz.models.lda.training import Solution
from hierviz.models.lda.whitening import Whitening
from hierviz.models.structure import Structure

SIMULATED_PAGEL = 0.8
SIMULATED_VARIANCE = 16.0
"""The classes' variance over all the features together, so that more features do not make the task trivial."""
NO_PROFILE = np.zeros(len(PAGELS))


def from_prior(prior: MeanPrior, n_features: int, fixed_taus: Array, rng: np.random.Generator) -> Solution:
    """Draw means for classes that are equally common, with W the identity. Each node's τ is given, or NaN."""
    structure = prior.structure
    plain = prior.variances(SIMULATED_PAGEL) * SIMULATED_VARIANCE / n_features
    typical = np.log(np.bincount(structure.tau_index, plain) / np.bincount(structure.tau_index)) / 2
    log_taus = np.where(np.isnan(fixed_taus), rng.normal(typical, NODE_DEVIATION), np.log(fixed_taus))
    variances = prior.scaled(plain, log_taus - typical)
    means = structure.path_sums(np.sqrt(variances)[:, None] * rng.standard_normal((len(structure), n_features)))
    means -= means.mean(axis=0)

    axes = principal_axes(means)[0]
    identity = Whitening(np.ones(n_features), np.zeros((n_features, 0)), np.ones(1))
    known = Discriminant(np.zeros(n_features), identity, axes, np.ones(axes.shape[1]), *_known(structure, means @ axes))
    weights = np.ones(len(structure.tree_names))
    scales = Scales(NO_PROFILE, weights, variances, log_taus, np.zeros(len(log_taus)), typical)
    return Solution(np.ones(len(means)), known, scales, Tail(), 1.0, Novelty(identity.stretches))


def from_posterior(solution: Solution, structure: Structure, rng: np.random.Generator) -> Solution:
    """Draw all the means together: the estimates, plus the error that the same estimate makes on a simulated world."""
    discriminant, counts, variances = solution.discriminant, solution.counts, solution.scales.branch_variances
    deviations = np.sqrt(np.outer(variances, discriminant.spreads))
    world = structure.path_sums(deviations * rng.standard_normal(deviations.shape))
    seen = world + rng.standard_normal(world.shape) / np.sqrt(np.where(counts > 0, counts, 1))[:, None]
    errors = world - Conditioner.of(structure, variances, counts)(seen, discriminant.spreads).means[structure.leaves]
    means, no_doubt = _known(structure, discriminant.means[structure.leaves] + errors)
    scales = solution.scales._replace(log_tau_errors=np.zeros(structure.n_taus))
    return solution._replace(
        discriminant=discriminant._replace(means=means, variances=no_doubt), scales=scales, tail=Tail()
    )


def _known(structure: Structure, means: Array) -> tuple[Array, Array]:
    """Return every node's mean and variance, where a group lies at the mean of its classes."""
    spans = [*structure.spans[: len(structure.nodes)], (0, len(means))]
    of_nodes = np.array([means[slice(*span)].mean(axis=0) for span in spans])
    return of_nodes, np.zeros_like(of_nodes)
