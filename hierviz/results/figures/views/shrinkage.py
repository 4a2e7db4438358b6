"""The view of each node's τ, for every family that learns one."""

from functools import partial

import numpy as np

from hierviz.analysis.evaluation import shrinkage
from hierviz.analysis.evaluation.pooled_means import most_pooled_group
from hierviz.data.trees.edits import members, same_groups
from hierviz.jobs.runs.findings import NO_INTERVALS
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.fitted import AnyFitted
from hierviz.models.lda.fitted import FittedLDA
from hierviz.models.logit.posterior import Posterior
from hierviz.results.figures.shrinkage import MOST_GROUPS, shrinkage_figure
from hierviz.results.figures.views.base import Choices, Control, Marks, Picture, View


def node_scales(run: Run, snapshot: Snapshot) -> list[shrinkage.NodeScale]:
    prior = run.cached("prior", None, lambda: shrinkage.prior_log_taus(snapshot.fitted))
    scales = partial(shrinkage.node_scales, snapshot.fitted, prior, has_intervals=not run.has_dependent_rows)
    return snapshot.cached("scales", None, scales)


def true_taus(run: Run, model: AnyFitted) -> dict[str, float]:
    """Return the generating model's τ, where it means the same thing in this model."""
    truth = run.data.truth if run.data else None
    if type(truth) is not type(run.estimator):
        return {}
    if isinstance(model, Posterior) and (model.model.has_ard or model.plan.is_curved or truth.fitted_.plan.is_curved):
        return {}
    true_tree, tree = truth.structure.tree, model.structure.tree
    by_name = {name: float(draws.mean()) for name, draws in truth.tau_.items()}
    if len(truth.structure.links) or len(model.structure.links):
        same_trees = np.array_equal(truth.structure.links, model.structure.links) and true_tree == tree
        return dict(zip(model.structure.tau_names, by_name.values(), strict=False)) if same_trees else {}
    if not same_groups(true_tree, tree):
        return {}
    taus = {members(true_tree, true_tree.index[name]): tau for name, tau in by_name.items()}
    return {tree.names[node]: taus[members(tree, node)] for node in tree.inner_nodes}


def node_control(run: Run, snapshot: Snapshot, choices: Choices) -> list[Control]:
    model, names = snapshot.fitted, snapshot.fitted.structure.tau_names
    first = model.structure.tree.names[most_pooled_group(model)] if isinstance(model, FittedLDA) else names[0]
    return [Control("node", "", dict(zip(names, names, strict=True)), first)]


def _shrinkage(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    model, scales = snapshot.fitted, node_scales(run, snapshot)
    tree = model.hierarchy if run.estimator.uses_tree else model.structure.tree
    wording = {
        shrinkage.POOLED: "Sharing strength most: the children of {}.",
        shrinkage.DISTINCT: "Furthest apart: the children of {}.",
        shrinkage.UNMOVED: "The data have hardly moved the prior at {} (hollow dots).",
    }
    if isinstance(model, Posterior) and model.model.nested:
        wording[shrinkage.POOLED] = "Hardest to tell apart: the children of {}."
    roots = {family.name for family in model.structure.families if not family.depth and run.estimator.also}
    ranked = [scale for scale in scales if scale.name not in roots]  # whole trees are ranked by their relevance
    named = {reading: [scale.name for scale in ranked if scale.reading == reading] for reading in wording}
    findings = [
        wording[reading].format(tree.mention(names, 2 if tree.titles else 4))
        for reading, names in named.items()
        if names
    ]
    if len(tree.inner_nodes) > MOST_GROUPS:
        findings.append("Only the groups near the selected node are drawn. The map has every τ.")
    if run.has_dependent_rows:
        findings.append(NO_INTERVALS)
    return Picture(
        "Shrinkage at each node",
        "A small τ pulls a group's children together; a large one lets them differ. Click a node to select it.",
        shrinkage_figure(tree, model.structure, scales, true_taus(run, model), choices["node"]),
        " ".join(findings),
    )


def _tau_marks(snapshot: Snapshot) -> Marks:
    model = snapshot.fitted
    nodes = [model.hierarchy.index[name] for name in model.structure.tau_names]
    taus = dict(zip(nodes, np.exp(np.median(model.log_taus, axis=0)), strict=True))
    return Marks(
        {node: f"τ {'≈ ' if model.is_approximate else ''}{tau:.2f}" for node, tau in taus.items()},
        {node: float(np.clip(12 * tau**0.4, 4, 18)) for node, tau in taus.items()},
        "τ, how far a group's children spread.",
    )


VIEWS = {"shrinkage": View(_shrinkage, node_control, marks=_tau_marks)}
