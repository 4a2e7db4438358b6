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
    structure, (plain, typical) = prior.structure, _simulated_scales(prior, n_features)
    log_taus = np.where(np.isnan(fixed_taus), rng.normal(typical, NODE_DEVIATION), np.log(fixed_taus))
    steps = np.sqrt(prior.scaled(plain, log_taus - typical))[:, None] * rng.standard_normal(
        (len(structure), n_features)
    )
    return with_means(prior, structure.path_sums(steps), log_taus)


def with_means(prior: MeanPrior, means: Array, log_taus: Array) -> Solution:
    """Build a model from its classes' means, with W the identity."""
    structure, n_features, means = prior.structure, means.shape[1], means - means.mean(axis=0)
    (plain, typical), axes = _simulated_scales(prior, n_features), principal_axes(means)[0]
    identity = Whitening(np.ones(n_features), np.zeros((n_features, 0)), np.ones(1))
    known = Discriminant(np.zeros(n_features), identity, axes, np.ones(axes.shape[1]), *_known(structure, means @ axes))
    weights, variances = np.ones(len(structure.tree_names)), prior.scaled(plain, log_taus - typical)
    scales = Scales(NO_PROFILE, weights, variances, log_taus, np.zeros(len(log_taus)), typical)
    return Solution(np.ones(len(means)), known, scales, Tail(), 1.0, Novelty(identity.stretches))


def _simulated_scales(prior: MeanPrior, n_features: int) -> tuple[Array, Array]:
    """Return each branch's variance, and each node's log τ, at δ = 0."""
    plain, groups = prior.variances(SIMULATED_PAGEL) * SIMULATED_VARIANCE / n_features, prior.structure.tau_index
    return plain, np.log(np.bincount(groups, plain) / np.bincount(groups)) / 2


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
