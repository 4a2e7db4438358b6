"""Views of the Bayesian logit models."""

from hierviz.analysis.evaluation import shrinkage
from hierviz.jobs.runs.findings import NO_INTERVALS
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.logit.posterior import Posterior
from hierviz.results.figures.relevance import shares_figure
from hierviz.results.figures.shrinkage import family_figure, relevance_figure
from hierviz.results.figures.traces import trace_figure
from hierviz.results.figures.views.base import HEIGHT, Choices, Picture, View
from hierviz.results.figures.views.shrinkage import node_control, true_taus

MOST_TRACES = 4


def _posterior(snapshot: Snapshot) -> Posterior:
    assert isinstance(snapshot.fitted, Posterior)
    return snapshot.fitted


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
    "traces": View(_traces, node_control, small=_small_traces),
    "coefficients": View(_coefficients, node_control),
    "relevance": View(
        _relevance, applies=lambda run, snapshot: _posterior(snapshot).model.has_ard, needs="a prior with ARD"
    ),
}
