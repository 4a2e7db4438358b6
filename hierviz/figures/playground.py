"""What the Playground draws of a run: marks for the tree, a map, and traces."""

from dataclasses import replace

import numpy as np

from hierviz.data.labels import locate
from hierviz.evaluation.rbm import branch_geometry
from hierviz.evaluation.regions import Plane, bounds_around, feature_plane, projected_plane
from hierviz.evaluation.shrinkage import log_scale_draws
from hierviz.figures.common import Figure
from hierviz.figures.regions import region_figure
from hierviz.figures.traces import panel_figure, trace_figure
from hierviz.figures.views.logit import true_taus
from hierviz.figures.views.predictions import true_probabilities
from hierviz.figures.views.rbm import curve_panels
from hierviz.models.base import TreeClassifier
from hierviz.models.logit.estimators import LogitModel
from hierviz.models.rbm.estimators import HierarchicalRBM, RBMModel
from hierviz.playground.scenario import Scenario
from hierviz.runs.run import Run

MAP_DRAWS_BUDGET = 12_000
"""Operations for each point of the map, which comes to about 30 draws. An edit should feel immediate."""


def tree_marks(model: TreeClassifier) -> tuple[dict[int, str], dict[int, float], str]:
    """A note and a dot size for each node that has a number, and what the numbers mean."""
    index = model.hierarchy.index
    if isinstance(model, LogitModel):
        names = model._branches.group_names
        taus = dict(zip(names, np.exp(np.median(log_scale_draws(model)[:, 1 : len(names) + 1], axis=0)), strict=True))
        sizes = {index[name]: float(np.clip(12 * tau**0.4, 4, 18)) for name, tau in taus.items()}
        return (
            {index[name]: f"τ {tau:.2f}" for name, tau in taus.items()},
            sizes,
            "A small τ pulls a group's children together.",
        )
    if isinstance(model, HierarchicalRBM):
        branches = model._branches
        cosines = zip(branches.nodes, branch_geometry(model)[1], strict=True)
        notes = {index[branches.tree.names[node]]: f"{cosine:.2f}" for node, cosine in cosines if not np.isnan(cosine)}
        return notes, {}, "Numbers are each branch's |cosine| with those above."
    return {}, {}, ""


def map_figure(scenario: Scenario, run: Run | None, height: int, *, with_truth: bool) -> Figure:
    """Without results, just the points. The frame never moves while points are painted."""
    data, tree = scenario.data(), scenario.tree
    train = data._take(np.flatnonzero(~np.asarray(data.is_test)))
    nodes, frame = locate(train.y, tree), bounds_around(scenario.simulated().X.to_numpy()[-500:, :2])
    if run is None or run.snapshot is None:
        plane = Plane(np.zeros(2), np.eye(2), train.X.to_numpy()[:, :2], frame, ("", ""), "")
        return region_figure(plane, tree, tree.height, None, nodes, height, bare=True)
    model = run.snapshot.model

    def lay_plane() -> Plane:
        if scenario.features > 2:
            return projected_plane(model, train.X, nodes)
        return replace(feature_plane(model, train.X, 0, 1), bounds=frame)

    plane = run.cached("plane", None, lay_plane)
    truth = run.cached("truth", None, lambda: true_probabilities(data.truth, model, plane)) if with_truth else None
    probabilities = plane.probabilities(model._lightened(MAP_DRAWS_BUDGET))
    return region_figure(plane, tree, tree.height, probabilities, nodes, height, truth=truth, bare=True)


def progress_figure(run: Run, height: int) -> tuple[str, str, Figure]:
    """A title, how to read it, and the figure."""
    model = run.model
    if isinstance(model, RBMModel):
        return (
            "Learning curves",
            "Validation rows show overfitting.",
            panel_figure(curve_panels(model)[:3], "epoch", height, legend=True),
        )
    assert isinstance(model, LogitModel)
    truth = true_taus(run, model)
    figure = trace_figure(model, model._branches.group_names[:4], truth, height, with_intercept=False)
    return "Traces", "One colour a chain." + " Dashes are the truth." * bool(truth), figure
