"""Views of the Bayesian logit models."""

from collections.abc import Callable

from hierviz.errors import listing
from hierviz.evaluation import shrinkage
from hierviz.figures.shrinkage import family_figure, relevance_figure, shrinkage_figure
from hierviz.figures.traces import trace_figure
from hierviz.figures.tree import MOST_ROWS
from hierviz.figures.views.base import HEIGHT, Choices, Control, Drawing, View
from hierviz.hierarchy.edits import members, same_groups
from hierviz.models.logit.estimators import LogitModel
from hierviz.runs.run import Run, Snapshot

MOST_TRACES = 4


def node_scales(run: Run, snapshot: Snapshot) -> list[shrinkage.NodeScale]:
    model = _model(snapshot)
    prior = run.cached("prior", None, lambda: shrinkage.prior_log_taus(model))
    return snapshot.cached("scales", None, lambda: shrinkage.node_scales(model, prior))


def true_taus(run: Run, model: LogitModel) -> dict[str, float]:
    """The generating model's τ, where it means the same thing in this model."""
    truth = run.data.truth if run.data else None
    if type(truth) is not type(model) or model._prior.ard:
        return {}
    true_tree, tree = truth._branches.tree, model._branches.tree
    if not same_groups(true_tree, tree):
        return {}
    taus = {members(true_tree, true_tree.index[name]): float(draws.mean()) for name, draws in truth.tau_.items()}
    return {tree.names[node]: taus[members(tree, node)] for node in tree.inner_nodes}


def _model(snapshot: Snapshot) -> LogitModel:
    assert isinstance(snapshot.model, LogitModel)
    return snapshot.model


def _node_control(label: str) -> Callable[[Run, Snapshot, Choices], list[Control]]:
    def controls(run: Run, snapshot: Snapshot, choices: Choices) -> list[Control]:
        names = _model(snapshot)._branches.group_names
        return [Control("node", label if len(names) > 1 else "", {name: name for name in names}, names[0])]

    return controls


def _shrinkage(run: Run, snapshot: Snapshot, choices: Choices) -> Drawing:
    model, scales = _model(snapshot), node_scales(run, snapshot)
    tree = model._branches.tree if model._flat else model.hierarchy
    wording = {
        shrinkage.POOLED: "Sharing strength most: the children of {}.",
        shrinkage.DISTINCT: "Furthest apart: the children of {}.",
        shrinkage.UNMOVED: "The data have hardly moved the prior at {} (hollow dots).",
    }
    if model._nested:
        wording[shrinkage.POOLED] = "Hardest to tell apart: the children of {}."
    named = {reading: [scale.name for scale in scales if scale.reading == reading] for reading in wording}
    findings = [wording[reading].format(listing(names, 4)) for reading, names in named.items() if names]
    if len(tree.inner_nodes) > MOST_ROWS:
        findings.append(f"Only the top {MOST_ROWS} groups are drawn.")
    return Drawing(
        "Shrinkage at each node",
        "A small τ pulls a group's children together; a large one lets them differ. Click a node to select it.",
        shrinkage_figure(tree, scales, true_taus(run, model), choices["node"]),
        " ".join(findings),
    )


def _traces(run: Run, snapshot: Snapshot, choices: Choices) -> Drawing:
    model = _model(snapshot)
    names = model._branches.group_names
    nodes = list(dict.fromkeys([choices["node"], *names]))[: MOST_TRACES if len(names) <= MOST_TRACES else 3]
    truth = true_taus(run, model)
    return Drawing(
        "Traces",
        "One colour a chain. Converged chains overlap in a level band." + (" Dashes mark the true τ." if truth else ""),
        trace_figure(model, nodes, truth, HEIGHT + 20 * len(nodes)),
    )


def _coefficients(run: Run, snapshot: Snapshot, choices: Choices) -> Drawing:
    model, node = _model(snapshot), choices["node"]
    family = shrinkage.family_coefficients(model, model._branches.group_names.index(node))
    anchor = "zero (the tick)" if model._nested or not family.parent.any() else "their parent's coefficient (the tick)"
    return Drawing(
        f"The children of {listing([node])}",
        f"The prior pulls them toward {anchor}, mostly to within the grey band. Shown: where they differ most.",
        family_figure(family, model.hierarchy),
    )


def _relevance(run: Run, snapshot: Snapshot, choices: Choices) -> Drawing:
    return Drawing(
        "Features by relevance",
        "A large σ lets a feature's coefficients grow. Medians and 95% intervals, largest first.",
        relevance_figure(*shrinkage.ranked_features(_model(snapshot))),
    )


VIEWS = {
    "shrinkage": View(_shrinkage, _node_control("Selected node")),
    "traces": View(_traces, _node_control("")),
    "coefficients": View(_coefficients, _node_control("")),
    "relevance": View(_relevance, applies=lambda run, snapshot: bool(_model(snapshot)._prior.ard)),
}
