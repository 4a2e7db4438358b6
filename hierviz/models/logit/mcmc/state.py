"""What every sampler's kernel takes and gives: the model, the state of a chain, and room for its draws."""

from typing import NamedTuple

from hierviz.base.arrays import Array
from hierviz.models.logit.mcmc.design import Design
from hierviz.models.logit.scales import ScalePrior

DIVERGENT_ENERGY = 1000.0


class Target(NamedTuple):
    """The posterior to sample."""

    design: Design
    prior: ScalePrior


class ChainState(NamedTuple):
    """A chain's position and step size, which a kernel updates in place."""

    noncentred: Array
    """The weights, each divided by its prior standard deviation."""
    log_scales: Array
    step_size: Array
    """The log of the step size, and the number of times that it has been adapted. The paper's samplers have none."""


class Trace(NamedTuple):
    """What the samplers record, one entry an iteration."""

    log_scales: Array
    log_likelihood: Array
    diverged: Array
    evaluations: Array
    """The number of evaluations of the likelihood."""


class KeptDraws(NamedTuple):
    """Whole draws, which are large. Iteration i goes to entry `slots[i]`, or nowhere if that is -1."""

    slots: Array
    weights: Array
    gradients: Array
    """The log-likelihood's gradient at each kept draw, or nothing when they are not wanted."""


class Output(NamedTuple):
    trace: Trace
    kept: KeptDraws
