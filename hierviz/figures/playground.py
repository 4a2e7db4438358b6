"""What the Playground draws of a run: marks for the tree, a map, and traces."""

from dataclasses import replace

import numpy as np

from hierviz.catalogue import entry_of
from hierviz.data.labels import locate
from hierviz.evaluation.regions import Plane, bounds_around, feature_plane, projected_plane
from hierviz.figures.common import Figure
from hierviz.figures.regions import region_figure
from hierviz.figures.views import VIEWS
from hierviz.figures.views.base import Drawing, Marks
from hierviz.figures.views.predictions import true_probabilities
from hierviz.playground.scenario import Scenario
from hierviz.runs.run import Run
from hierviz.runs.snapshot import Snapshot

MAP_DRAWS_BUDGET = 12_000
"""Operations for each point of the map, which comes to about 30 draws. An edit should feel immediate."""


def tree_marks(run: Run) -> Marks:
    """From the first of its views that has any."""
    snapshot = run.snapshot
    views = (VIEWS[name] for name in entry_of(run.estimator).views)
    return next((view.marks(snapshot) for view in views if view.marks and snapshot), Marks())


def map_figure(scenario: Scenario, run: Run | None, height: int, *, with_truth: bool) -> Figure:
    """Without results, just the points. The frame never moves while points are painted."""
    data, tree = scenario.data(), scenario.tree
    train = data.take(np.flatnonzero(~np.asarray(data.is_test)))
    nodes, frame = locate(train.y, tree), bounds_around(scenario.simulated().X.to_numpy()[-500:, :2])
    if run is None or run.snapshot is None:
        plane = Plane(np.zeros(2), np.eye(2), train.X.to_numpy()[:, :2], frame, ("", ""), "")
        return region_figure(plane, tree, tree.height, None, nodes, height, bare=True)
    model = run.snapshot.fitted

    def lay_plane() -> Plane:
        if scenario.features > 2:
            return projected_plane(model, train.X, nodes)
        return replace(feature_plane(model, train.X, 0, 1), bounds=frame)

    plane = run.cached("plane", None, lay_plane)
    truth = run.cached("truth", None, lambda: true_probabilities(data, model, plane)) if with_truth else None
    probabilities = plane.probabilities(model.lightened(MAP_DRAWS_BUDGET))
    return region_figure(plane, tree, tree.height, probabilities, nodes, height, truth=truth, bare=True)


def progress_drawing(run: Run, snapshot: Snapshot, height: int) -> Drawing | None:
    """From the first of its views that has a small version."""
    views = (VIEWS[name] for name in entry_of(run.estimator).views)
    return next((view.small(run, snapshot, height) for view in views if view.small), None)
