"""Which features drive each split: how much each one favours a child over its siblings."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.analysis.evaluation.titles import with_titles
from hierviz.base.arrays import Array
from hierviz.features.encoder import Steps
from hierviz.models.logit.posterior import Posterior
from hierviz.models.structure import Structure

MOST_LINES, FEWEST_A_CHILD, MOST_ONE_SIDED_A_CHILD = 20_000, 5, 25
MOST_DRAWS, MOST_CELLS = 400, 20_000_000
QUICK_WIDENING = 2.0
"""The factor on a quick fit's intervals, whose draws leave out its own error. See `benchmarks.posterior_intervals`."""


def step_effects(posterior: Posterior, steps: Steps, weights: Array) -> Array:
    """Return the effect of every step on some logits, given as rows of weights without their intercepts."""
    return (steps.changes @ posterior.slopes(weights).T).T


def seen_changes(posterior: Posterior, steps: Steps, chosen: Array) -> Array:
    """Return what some steps change in the features that the model sees."""
    basis = posterior.plan.basis
    return steps.changes[chosen].toarray() if basis is None else basis.changes(steps.changes[chosen])


def driver_table(posterior: Posterior, *, has_intervals: bool = True) -> pd.DataFrame:
    """Return each child's strongest features, with 95% intervals from the standard deviations of the draws."""
    steps, draws, (splits, children, contrasts) = posterior.encoder.steps(), posterior.draws, child_contrasts(posterior)
    one_sided = steps.is_one_sided
    most = max(MOST_LINES // len(children), FEWEST_A_CHILD)
    n_draws = int(np.clip(MOST_CELLS // draws.mean_weights.size, 20, MOST_DRAWS))
    some = np.empty((0, *draws.mean_weights[:, 1:].shape))
    if has_intervals and posterior.plan.method.knows_size_of_weights(posterior.arrays):
        some = draws.weights[:: max(-(-len(draws.weights) // n_draws), 1), :, 1:]
    multiplier = 1.96 * (QUICK_WIDENING if posterior.is_approximate else 1)
    by_branch = np.moveaxis(some, 1, 0).reshape(some.shape[1], len(some) * some.shape[2])
    by_child = (contrasts @ by_branch).reshape(len(children), len(some), some.shape[2])
    effects, tables = step_effects(posterior, steps, contrasts @ draws.mean_weights[:, 1:]), []
    for child, own, drawn in zip(children, effects, by_child, strict=True):
        ranked = np.argsort(-np.where(one_sided, own, abs(own)), kind="stable")
        chosen = ranked[~one_sided[ranked] | (one_sided[ranked].cumsum() <= MOST_ONE_SIDED_A_CHILD)][:most]
        margin = multiplier * (seen_changes(posterior, steps, chosen) @ drawn.T).std(axis=1) if len(drawn) else np.nan
        table = {"node": splits.families[splits.tau_index[child]].name, "child": splits.branch_names[child]}
        features = {"feature": [steps.names[j] for j in chosen], "per": [steps.units[j] for j in chosen]}
        sizes = {"effect": own[chosen], "low": own[chosen] - margin, "high": own[chosen] + margin}
        ranks = {"rank": 1 + np.arange(len(chosen)), "excludes 0": abs(own[chosen]) > margin if len(drawn) else None}
        tables.append(pd.DataFrame(table | features | sizes | ranks))
    whole = pd.concat(tables)
    whole = whole.iloc[np.lexsort((whole["rank"], pd.factorize(whole["node"])[0]))].reset_index(drop=True)
    return with_titles(whole, posterior.hierarchy, {"node": "node's title", "child": "child's title"})


def child_contrasts(posterior: Posterior) -> tuple[Structure, Array, Any]:
    """Return the tree's splits, those of their branches that have siblings, and each one's contrast with its family."""
    splits = posterior.structure if posterior.plan.estimator.uses_tree else Structure.of(posterior.hierarchy)
    children = np.flatnonzero(np.bincount(splits.tau_index)[splits.tau_index] > 1)
    return splits, children, _contrasts(posterior, splits)[children]


def _contrasts(posterior: Posterior, splits: Structure) -> Any:
    """Return the contrasts, as children × branches, that give a child's coefficients less its family's mean.

    In one softmax, a group's are the mean of its classes'. In treeMNL, they are its own branch's.
    """
    structure, sizes = posterior.structure, np.bincount(splits.tau_index)
    if posterior.model.nested:
        of_children = sparse.eye_array(len(structure))
    else:
        under = splits.membership.T
        of_children = sparse.diags_array(1 / under.sum(axis=1)) @ under @ structure.membership
    families = sparse.csr_array((np.ones(len(splits)), (splits.tau_index, np.arange(len(splits)))))
    return sparse.csr_array(of_children - families.T @ (sparse.diags_array(1 / sizes) @ families @ of_children))
