"""The Playground's simulated worlds: how the true classes lie, and rows drawn from them."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import stats

from hierviz.base.arrays import Array
from hierviz.data.tables.dataset import Dataset
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.estimator import TreeClassifier
from hierviz.models.lda import truths
from hierviz.models.lda.estimators import LDAEstimator
from hierviz.models.lda.fitted import FittedLDA
from hierviz.models.lda.plan import LDAPlan
from hierviz.models.logit.boundaries import mapped
from hierviz.models.logit.estimators import CorMNL, LogitEstimator
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.logit.posterior import Posterior
from hierviz.models.rbm.estimators import RBMEstimator
from hierviz.models.rbm.fitted import FittedRBM
from hierviz.models.rbm.plan import RBMPlan
from hierviz.models.simulation import simulate

WORLDS = {
    "even": "In clear groups, some of them rare",
    "tight": "In tight groups, some of them rare",
    "mixed": "First group alike, others distinct",
    "alike": "Alike within every group",
    "distinct": "Distinct within every group",
    "outlying": "In clear groups, with some rows far out",
    "rings": "In rings within each group",
    "prior": "Drawn from the prior",
}
OF_THEIR_OWN = ("outlying", "rings")
"""The worlds that come with a generating model."""
TEST_ROWS = 1_000
ALIKE, DISTINCT = 0.1, 2.0
EVEN_TAUS = {"even": (1.5, 0.4), "tight": (1.5, 0.22)}
"""For each evenly spaced world, the τ at the top of the tree, and below it."""
RARITY = 2.0
"""The log of how much commoner a group's first class is than its last."""
RBM_TAU, RBM_CONTRAST = 25.0, 2.5
SECTOR_SLOPE, RING_WIDTH = 3.0, 0.3


@lru_cache(maxsize=64)
def simulated(
    tree: Hierarchy, source: str, world: str, prior: str, rows: int, features: int, absent: str, seed: int
) -> Dataset:
    more: dict[str, Any] = {"rare": {absent: 0.0} if absent else None, "n_test": TEST_ROWS}
    if world == "rings":
        return simulate(_in_rings(tree, features, seed), rows, features, seed, **more)
    if world == "outlying":
        source, world, more = "cormnl", "even", more | {"distribution": "heavy"}
    entry = CATALOGUE[source]
    model = entry.build(tree, **entry.named_prior(prior))
    root, *groups = model.structure.tau_names
    if world in EVEN_TAUS:
        top, lower = EVEN_TAUS[world]
        taus = {root: top} | dict.fromkeys(groups, lower)
    else:
        alike = {"mixed": groups[:1], "alike": groups}.get(world, [])
        taus = {name: ALIKE if name in alike else DISTINCT for name in (root, *groups)}
    taus = {} if world == "prior" else {name: entry.playground_tau * tau for name, tau in taus.items()}
    if world in EVEN_TAUS and isinstance(model, LogitEstimator | LDAEstimator):
        model = _evenly_spaced(model, np.array(list(taus.values())), features, seed)
    if isinstance(model, RBMEstimator):
        model = _clear_machine(model, np.array([taus.get(name, np.nan) for name in (root, *groups)]), features, seed)
    return simulate(model, rows, features, seed, tau=taus, **more)


def _clear_machine(model: RBMEstimator, taus: Array, n_features: int, seed: int) -> TreeClassifier:
    """Draw an RBM whose hidden units tell strongly on the features. With so few features, the usual ones hardly do."""
    plan, rng = RBMPlan.for_simulation(model.set_params(random_state=0), n_features), np.random.default_rng([seed, 1])
    fixed = np.where(np.isnan(taus), RBM_TAU * rng.lognormal(0, 0.5, len(taus)), taus)
    return FittedRBM.from_prior(plan, fixed, rng, contrast=RBM_CONTRAST * (2 / n_features) ** 0.15).as_estimator()


def _evenly_spaced(model: LogitEstimator | LDAEstimator, taus: Array, n_features: int, seed: int) -> TreeClassifier:
    """Stand each group's children in a ring about it, with a spread of exactly τ.

    A few groups that are drawn at random often fall on each other, and then there is nothing for a tree to show.
    """
    structure, tree, rng = model.structure, model.hierarchy.collapsed, np.random.default_rng([seed, 1])
    weights = np.zeros((len(structure), 1 + n_features))
    for group, tau in enumerate(taus):
        branches = structure.leaving(group)
        n = branches.stop - branches.start
        places, plane = rng.permutation(n) + rng.random(), np.linalg.qr(rng.normal(size=(n_features, 2)))[0].T
        if group == 0 and len(taus) > 1 and n_features == 2:  # so that the groups keep their corners of the map
            places, plane = np.arange(n) + n / 4, np.eye(2)
        angles = 2 * np.pi * places / n
        weights[branches, 1:] = tau * np.sqrt(n_features) * np.column_stack([np.cos(angles), np.sin(angles)]) @ plane
    for branch, leaf in zip(structure.leaves, tree.leaf_nodes, strict=True):
        siblings = tree.children[tree.parents[leaf]]
        weights[branch, 0] = RARITY * (0.5 - siblings.index(leaf) / (len(siblings) - 1))
    model.set_params(random_state=0)
    if isinstance(model, LDAEstimator):
        sums, of_means = structure.path_sums(weights), LDAPlan.for_simulation(model, n_features)
        solution = truths.with_means(of_means.prior, sums[:, 1:], np.log(taus))
        return FittedLDA(of_means, solution._replace(counts=1_000 * np.exp(sums[:, 0])).arrays()).as_estimator()
    plan = LogitPlan.for_simulation(model, n_features)
    log_scales = plan.model.draw_log_scales(1, rng).map(lambda draws: draws[0])._replace(tau=np.log(taus))
    return Posterior.known(plan, weights, log_scales).as_estimator()


def _in_rings(tree: Hierarchy, n_features: int, seed: int) -> TreeClassifier:
    """Give each family a sector of the plane, and lay its classes in rings within it. No straight line parts those.

    The truth is the curved corMNL whose logits come nearest to that design.
    """
    plan = LogitPlan.for_simulation(CorMNL(tree, boundaries="curved", random_state=0), n_features)
    rng, tree, structure = np.random.default_rng([seed, 1]), tree.collapsed, plan.estimator.structure
    X, families = 1.3 * rng.normal(size=(2_000, n_features)), sorted({tree.parents[leaf] for leaf in tree.leaf_nodes})
    radii, logits = np.linalg.norm(X, axis=1), []
    for leaf in tree.leaf_nodes:
        siblings = [node for node in tree.children[tree.parents[leaf]] if not tree.children[node]]
        angle = 2 * np.pi * (families.index(tree.parents[leaf]) / len(families) + 1 / 4)
        ring = stats.chi.ppf((siblings.index(leaf) + 0.5) / len(siblings), n_features)
        closeness = (ring * radii - ring**2 / 2) / RING_WIDTH**2  # a normal's log density, less what all rings share
        logits.append(SECTOR_SLOPE * X[:, :2] @ [np.cos(angle), np.sin(angle)] + closeness)
    weights, seen = np.zeros(plan.model.weights_shape), np.column_stack([np.ones(len(X)), mapped(plan.basis, X)])
    weights[structure.leaves] = np.linalg.lstsq(seen, np.transpose(logits))[0].T
    return Posterior.known(plan, weights, plan.model.draw_log_scales(1, rng).map(lambda draws: draws[0])).as_estimator()
