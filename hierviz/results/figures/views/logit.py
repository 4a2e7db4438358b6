"""Views of the Bayesian logit models."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hierviz.analysis.evaluation import shrinkage
from hierviz.data.trees.edits import members, same_groups
from hierviz.jobs.runs.findings import NO_INTERVALS
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.logit.posterior import Posterior
from hierviz.results.figures.relevance import shares_figure
from hierviz.results.figures.shrinkage import family_figure, relevance_figure, shrinkage_figure
from hierviz.results.figures.traces import trace_figure
from hierviz.results.figures.tree import MOST_ROWS
from hierviz.results.figures.views.base import HEIGHT, Choices, Control, Marks, Picture, View

MOST_TRACES = 4


def node_scales(run: Run, snapshot: Snapshot) -> list[shrinkage.NodeScale]:
    posterior = _posterior(snapshot)
    prior = run.cached("prior", None, lambda: shrinkage.prior_log_taus(posterior.model))
    scales = partial(shrinkage.node_scales, posterior, prior, has_intervals=not run.has_dependent_rows)
    return snapshot.cached("scales", None, scales)


def true_taus(run: Run, posterior: Posterior) -> dict[str, float]:
    """Return the generating model's τ, where it means the same thing in this model."""
    truth = run.data.truth if run.data else None
    if type(truth) is not type(run.estimator) or posterior.model.has_ard:
        return {}
    if posterior.plan.is_curved or truth.fitted_.plan.is_curved:
        return {}
    true_tree, tree = truth.structure.tree, posterior.structure.tree
    by_name = {name: float(draws.mean()) for name, draws in truth.tau_.items()}
    if len(truth.structure.links) or len(posterior.structure.links):
        same_trees = np.array_equal(truth.structure.links, posterior.structure.links) and true_tree == tree
        return dict(zip(posterior.structure.tau_names, by_name.values(), strict=False)) if same_trees else {}
    if not same_groups(true_tree, tree):
        return {}
    taus = {members(true_tree, true_tree.index[name]): tau for name, tau in by_name.items()}
    return {tree.names[node]: taus[members(tree, node)] for node in tree.inner_nodes}


def _posterior(snapshot: Snapshot) -> Posterior:
    assert isinstance(snapshot.fitted, Posterior)
    return snapshot.fitted


def node_control(label: str) -> Callable[[Run, Snapshot, Choices], list[Control]]:
    def controls(run: Run, snapshot: Snapshot, choices: Choices) -> list[Control]:
        names = _posterior(snapshot).structure.tau_names
        captions = {name: snapshot.fitted.hierarchy.caption(name, 200) for name in names}
        return [Control("node", label if len(names) > 1 else "", captions, names[0])]

    return controls


def _shrinkage(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    posterior, scales = _posterior(snapshot), node_scales(run, snapshot)
    tree = posterior.hierarchy if run.estimator.uses_tree else posterior.structure.tree
    wording = {
        shrinkage.POOLED: "Sharing strength most: the children of {}.",
        shrinkage.DISTINCT: "Furthest apart: the children of {}.",
        shrinkage.UNMOVED: "The data have hardly moved the prior at {} (hollow dots).",
    }
    if posterior.model.nested:
        wording[shrinkage.POOLED] = "Hardest to tell apart: the children of {}."
    roots = {family.name for family in posterior.structure.families if not family.depth and run.estimator.also}
    ranked = [scale for scale in scales if scale.name not in roots]  # whole trees are ranked by their relevance
    named = {reading: [scale.name for scale in ranked if scale.reading == reading] for reading in wording}
    findings = [
        wording[reading].format(tree.mention(names, 2 if tree.titles else 4))
        for reading, names in named.items()
        if names
    ]
    if len(tree.inner_nodes) > MOST_ROWS:
        findings.append(f"Only the top {MOST_ROWS} groups are drawn.")
    if run.has_dependent_rows:
        findings.append(NO_INTERVALS)
    return Picture(
        "Shrinkage at each node",
        "A small τ pulls a group's children together; a large one lets them differ. Click a node to select it.",
        shrinkage_figure(tree, posterior.structure, scales, true_taus(run, posterior), choices["node"]),
        " ".join(findings),
    )


def _tau_marks(snapshot: Snapshot) -> Marks:
    posterior = _posterior(snapshot)
    nodes = [posterior.hierarchy.index[name] for name in posterior.structure.tau_names]
    taus = dict(zip(nodes, np.exp(np.median(posterior.draws.latest_log_scales.tau, axis=0)), strict=True))
    return Marks(
        {node: f"τ {'≈ ' if posterior.is_approximate else ''}{tau:.2f}" for node, tau in taus.items()},
        {node: float(np.clip(12 * tau**0.4, 4, 18)) for node, tau in taus.items()},
        "τ, how far a group's children spread.",
    )


def _small_traces(run: Run, snapshot: Snapshot, height: int) -> Picture:
    posterior = _posterior(snapshot)
    truth = true_taus(run, posterior)
    figure = trace_figure(posterior, posterior.structure.tau_names[:MOST_TRACES], truth, height, with_intercept=False)
    meaning = "The quick fit's best τ so far." if posterior.is_approximate else "One colour a chain."
    return Picture("Traces", meaning + (" Dashes are the truth." if truth else ""), figure)


def _traces(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    posterior = _posterior(snapshot)
    names = posterior.structure.tau_names
    nodes = list(dict.fromkeys([choices["node"], *names]))[: MOST_TRACES if len(names) <= MOST_TRACES else 3]
    truth = true_taus(run, posterior)
    meaning = "One colour a chain. Converged chains overlap in a level band."
    if posterior.is_approximate:
        meaning = "The answer is each scale's mean over the unshaded rounds. Where rows are separable, τ creeps up."
    return Picture(
        "Traces",
        meaning + (" Dashes mark the true τ." if truth else ""),
        trace_figure(posterior, nodes, truth, HEIGHT + 20 * len(nodes)),
    )


def _coefficients(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    posterior, node = _posterior(snapshot), choices["node"]
    steps = run.cached("steps", None, posterior.encoder.steps)
    family = shrinkage.family_coefficients(posterior, steps, posterior.structure.tau_names.index(node))
    is_about_zero = posterior.model.nested or not family.parent.any()
    anchor = "zero (the tick)" if is_about_zero else "their parent's coefficient (the tick)"
    return Picture(
        f"The children of {posterior.hierarchy.mention([node])}",
        f"The prior pulls them toward {anchor}, mostly to within the grey band. Shown: where they differ most.",
        family_figure(family, posterior.hierarchy),
        "What further groups add to these children is left out." if len(posterior.structure.links) else "",
    )


def _relevance(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    return Picture(
        "Features by relevance",
        "A large σ lets a feature's coefficients grow. Medians and 95% intervals, largest first.",
        relevance_figure(*shrinkage.ranked_features(_posterior(snapshot), has_intervals=not run.has_dependent_rows)),
        NO_INTERVALS if run.has_dependent_rows else "",
    )


def _trees(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    found = shrinkage.relevances(snapshot.fitted, has_intervals=not run.has_dependent_rows)
    finding = f"{'; '.join(map(str, found[:-1]))}. The Compare page tests whether each one improves predictions."
    return Picture(
        "Relevance of each tree",
        "How much of the difference between classes each tree explains, with 95% intervals. A useless one is near 0.",
        shares_figure(found),
        f"{finding} {NO_INTERVALS}" if run.has_dependent_rows else finding,
    )


VIEWS = {
    "trees": View(_trees, applies=lambda run, snapshot: bool(run.estimator.also), needs="further trees"),
    "shrinkage": View(_shrinkage, node_control("Selected node"), marks=_tau_marks),
    "traces": View(_traces, node_control(""), small=_small_traces),
    "coefficients": View(_coefficients, node_control("")),
    "relevance": View(
        _relevance, applies=lambda run, snapshot: _posterior(snapshot).model.has_ard, needs="a prior with ARD"
    ),
}
