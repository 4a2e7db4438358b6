"""What the data said about each node's τ, and how that shrinks its children's coefficients together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hierviz.analysis.evaluation.drivers import seen_changes, step_effects
from hierviz.base.arrays import Array
from hierviz.base.errors import listing
from hierviz.features.encoder import Steps
from hierviz.models.fitted import AnyFitted
from hierviz.models.logit.model import Logit
from hierviz.models.logit.posterior import Posterior

QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)
PRIOR_DRAWS = 4_000

UNMOVED = "hardly moved by the data"
POOLED = "children share strength"
DISTINCT = "children differ widely"


@dataclass(frozen=True)
class NodeScale:
    name: str
    prior: Array
    posterior: Array
    """The `QUANTILES` of τ under the posterior, as `prior` has them under the prior."""
    reading: str
    """What the data said of it: `UNMOVED`, `POOLED`, `DISTINCT`, or nothing."""

    @property
    def median(self) -> float:
        return float(self.posterior[2])


def summarise(draws: Array, *, has_intervals: bool = True) -> Array:
    """Return the `QUANTILES` of each column of draws, as rows. Without intervals, all but the median are NaN."""
    quantiles = np.quantile(draws, QUANTILES, axis=0).T
    return quantiles if has_intervals else np.where(np.equal(QUANTILES, 0.5), quantiles, np.nan)


def bracketed(low: float, high: float, form: str) -> str:
    """Write a 95% interval to follow a figure, if there is one."""
    return "" if np.isnan(low) else f" (95%: {low:{form}} to {high:{form}})"


def prior_log_taus(model: Logit | AnyFitted) -> Array:
    n_draws = int(np.clip(1_000_000 // (model.structure.n_taus + 1), 200, PRIOR_DRAWS))
    return model.draw_prior_log_taus(n_draws, np.random.default_rng(0))


def node_scales(model: AnyFitted, prior: Array, *, has_intervals: bool = True) -> list[NodeScale]:
    """Summarise each node's τ before and after the data. `prior` holds draws of every log τ.

    A node is unmoved if its τ is where the prior and the other nodes alone would put it. Otherwise it is compared
    with the other nodes, because a τ has meaning only beside the scale of the features and of any σ.
    """
    names, draws = model.structure.tau_names, model.log_taus
    centres, deviations = draws.mean(axis=0), draws.std(axis=0)
    expected, allowed = _without_own_data(prior, draws)
    unmoved = (deviations > 0.75 * allowed) & (np.abs(centres - expected) < allowed)
    typical = (centres.max() + centres.min()) / 2
    readings = np.select([unmoved, centres < typical - 0.25, centres > typical + 0.25], [UNMOVED, POOLED, DISTINCT], "")
    before, after = np.exp(summarise(prior)), np.exp(summarise(draws, has_intervals=has_intervals))
    return [NodeScale(*fields) for fields in zip(names, before, after, readings.tolist(), strict=True)]


def _without_own_data(prior: Array, draws: Array) -> tuple[Array, Array]:
    """Return each log τ's prior mean and standard deviation given the others' mean, by a regression on prior draws."""
    if prior.shape[1] == 1:
        return prior.mean(axis=0), prior.std(axis=0)
    others, others_now = ((values.sum(axis=1, keepdims=True) - values) for values in (prior, draws))
    centred = others - others.mean(axis=0)
    slope = (centred * prior).mean(axis=0) / centred.var(axis=0)
    variance = (prior - slope * others).var(axis=0) + slope**2 * others_now.var(axis=0)
    return prior.mean(axis=0) + slope * (others_now.mean(axis=0) - others.mean(axis=0)), np.sqrt(variance)


class Relevance(NamedTuple):
    """A share of the variance between classes, with its 95% interval."""

    tree: str
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{listing([self.tree])}: {self.mean:.0%}{bracketed(self.low, self.high, '.0%')}"


def relevances(model: AnyFitted, *, has_intervals: bool = True) -> list[Relevance]:
    """Return each tree's share of the variance, and last the classes' own, for a posterior with several trees."""
    names = model.structure.tree_names
    if len(names) < 2 or not isinstance(model, Posterior):
        return []
    return summarise_shares(names, model.relevance, has_intervals=has_intervals)


def summarise_shares(trees: Sequence[str], draws: Array, *, has_intervals: bool = True) -> list[Relevance]:
    names = [*trees, "each class's own"]
    figures = np.column_stack([draws.mean(axis=0), summarise(draws, has_intervals=has_intervals)[:, [0, -1]]]).tolist()
    return [Relevance(name, *own) for name, own in zip(names, figures, strict=True)]


@dataclass(frozen=True)
class FamilyCoefficients:
    """Posterior means for the features on which a node's children differ most."""

    features: list[str]
    children: list[str]
    parent: Array
    coefficients: Array
    """The children's coefficients, as children × features."""
    half_width: Array
    """Twice the prior standard deviation of a child about its parent."""


def family_coefficients(posterior: Posterior, steps: Steps, family: int, n_features: int = 8) -> FamilyCoefficients:
    model, structure = posterior.model, posterior.structure
    own = np.flatnonzero(structure.tau_index == family)
    weights = posterior.draws.mean_weights[:, 1:]
    above = weights[[] if model.nested else structure.ancestors(own[0])].sum(axis=0)
    parent, *children = step_effects(posterior, steps, np.vstack([above, above + weights[own]]))
    chosen = np.argsort(-np.std(children, axis=0))[:n_features]
    typical = posterior.draws.latest_log_scales.map(lambda draws: draws.mean(axis=0))
    return FamilyCoefficients(
        [steps.names[step] for step in chosen],
        [structure.branch_names[branch] for branch in own],
        parent[chosen],
        np.array(children)[:, chosen],
        2 * np.linalg.norm(seen_changes(posterior, steps, chosen) * model.deviations(typical)[own[0], 1:], axis=1),
    )


def ranked_features(
    posterior: Posterior, n_features: int = 15, *, has_intervals: bool = True
) -> tuple[list[str], Array]:
    """Return the features with the largest ARD scales, and those scales at `QUANTILES`."""
    draws = posterior.draws.latest_log_scales.sigma
    quantiles = np.exp(summarise(draws[:: max(len(draws) // 500, 1)], has_intervals=has_intervals))
    order, features = np.argsort(-quantiles[:, 2])[:n_features], posterior.plan.model_features
    return [features[feature] for feature in order], quantiles[order]
