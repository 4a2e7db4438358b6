"""Views of corLDA and its flat form."""

from hierviz.analysis.evaluation.pooled_means import APART, FEW_CLASSES, PULLED, PooledMeans
from hierviz.base.threads import single_threaded_blas
from hierviz.jobs.runs.findings import NO_INTERVALS, pagel_of
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.lda.evidence import PAGELS
from hierviz.models.lda.fitted import FittedLDA
from hierviz.results.figures.pooled_means import pagel_figure, pooled_means_figure
from hierviz.results.figures.views.base import HEIGHT, Choices, Control, Picture, View
from hierviz.results.figures.views.shrinkage import node_control

_PLANES = {APART: "Where they differ most", PULLED: "Where they move most"}
_OF_PAGEL = (
    "One λ serves all the features, net of the variation within classes, and before each node gets its own τ. It "
    "describes the classes' means. Whether the tree or its lengths improve predictions is a question for Compare."
)


def _lda(snapshot: Snapshot) -> FittedLDA:
    assert isinstance(snapshot.fitted, FittedLDA)
    return snapshot.fitted


def _means_controls(run: Run, snapshot: Snapshot, choices: Choices) -> list[Control]:
    plane = Control("plane", "Plane" if snapshot.fitted.plan.n_features > 2 else "", _PLANES, APART)
    return [*node_control(run, snapshot, choices), plane]


def _means(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    assert run.data is not None and run.split is not None
    model, train = _lda(snapshot), run.data.take(run.split.train)
    top = model.structure.tree.index.get(choices["node"], 0)
    with single_threaded_blas():
        found = PooledMeans.of(model, train.X, train.y, top, choices["plane"])
    findings = ["Grey dots and lines are the tree. A class's label counts its rows."]
    if 0 in found.counts.values():
        findings.append("One with none lies where its relatives put it.")
    if not found.features:
        findings.append(f"This is a projection of {model.plan.n_features:,} features.")
    if len(found.counts) > FEW_CLASSES and run.estimator.uses_tree:
        findings.append("Click a grey dot to open that group.")
    return Picture(
        f"Pooling in {model.hierarchy.mention([found.tree.names[top]])}" if top else "Pooling",
        "Faint marks are rows. A class's mean is pulled from its own (hollow) toward "
        f"{'its relatives' if run.estimator.uses_tree else 'the middle'} (filled), most if it has few rows.",
        pooled_means_figure(found, model.hierarchy, HEIGHT + 40),
        " ".join(findings),
    )


def _pagel(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    model, found = _lda(snapshot), pagel_of(run, snapshot)
    assert found is not None
    interval = None if run.has_dependent_rows else (found.low, found.high)
    meaning = "How much of the difference between classes follows the tree"
    return Picture(
        str(found),
        f"{meaning}{'' if model.plan.prior.lengths is None else ', as Brownian motion along its branches'}.",
        pagel_figure(PAGELS, model.solution.scales.profile, interval, found.name, HEIGHT + 40),
        f"{'The grey band is the 95% interval.' if interval else NO_INTERVALS} {_OF_PAGEL}",
    )


VIEWS = {
    "means": View(_means, _means_controls, lambda run, snapshot: run.data is not None, "the training rows"),
    "lambda": View(_pagel, applies=lambda run, snapshot: _lda(snapshot).has_pagel, needs="a tree with groups"),
}
