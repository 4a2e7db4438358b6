"""Views that any model can show: decision regions, and where held-out rows went."""

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.regions import Plane, feature_plane, projected_plane, shown_rows, unmarked_plane
from hierviz.base.arrays import Array
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.labels import locate
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.held_out import HeldOut
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.fitted import AnyFitted
from hierviz.results.figures.confusion import MOST_NODES, confusion_figure
from hierviz.results.figures.regions import region_figure
from hierviz.results.figures.views.base import HEIGHT, Choices, Control, Picture, View

PROJECTION = -1
MOST_AXES = 1_000
SINGLE_DRAWS = 6


def true_probabilities(data: Dataset, model: AnyFitted, plane: Plane) -> Array | None:
    """Return the generating model over the same plane, with its classes in the order of this model's leaves."""
    if data.truth is None or set(data.truth.hierarchy.leaves) != set(model.hierarchy.leaves):
        return None
    truth = data.truth.fitted_
    order = [truth.hierarchy.leaves.index(leaf) for leaf in model.hierarchy.leaves]
    return plane.seen_by(truth, model).probabilities(truth)[..., order]


def _level_control(name: str, tree: Hierarchy, most: float = np.inf) -> Control:
    sizes = {depth: len(tree.level(depth)) for depth in range(tree.height, 0, -1)}
    titles = {
        depth: "Classes" if depth == tree.height else f"Level {depth} ({n} groups)"
        for depth, n in sizes.items()
        if n <= most
    }
    return Control(name, "Level" if len(titles) > 1 else "", titles, next(iter(titles)))


def _region_controls(run: Run, snapshot: Snapshot, choices: Choices) -> list[Control]:
    model = snapshot.fitted
    features = dict(enumerate(model.encoder.features[:MOST_AXES]))
    controls = [_level_control("region_level", model.hierarchy)]
    if len(features) > 2:
        planes = dict(features) if run.data is None else {PROJECTION: "Projection"} | features
        controls.append(Control("across", "Across", planes, next(iter(planes))))
        if (across := controls[-1].value(choices)) != PROJECTION:
            del features[across]
            controls.append(Control("up", "Up", features, next(iter(features))))
    if model.has_draws:
        controls.append(Control("single_draws", "Single draws", None, False))
    return controls


def _regions(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    model, data, split = snapshot.fitted, run.data, run.split
    pair = (choices.get("across", 0), choices.get("up", min(1, len(model.encoder.fill) - 1)))

    def lay_plane() -> tuple[Plane, Array, Array | None]:
        if data is None or split is None:
            return unmarked_plane(model, *pair), np.zeros(0, dtype=int), None
        shown = data.take(split.train[shown_rows(len(split.train))])
        nodes = locate(shown.y, model.hierarchy)
        is_projected = pair[0] == PROJECTION
        plane = projected_plane(model, shown.X, nodes) if is_projected else feature_plane(model, shown.X, *pair)
        return plane, nodes, true_probabilities(data, model, plane)

    plane, nodes, truth = run.cached("plane", pair, lay_plane)
    draws = model.single_draws(SINGLE_DRAWS) if choices.get("single_draws") else []
    figure = region_figure(
        plane,
        model.hierarchy,
        choices["region_level"],
        plane.probabilities(model),
        nodes,
        HEIGHT,
        draws=[plane.probabilities(draw) for draw in draws],
        truth=truth,
    )
    lines = " Marks are training rows." if len(nodes) else ""
    if draws:
        lines += " Faint lines are single draws."
    if truth is not None:
        lines += " Solid lines are the true boundaries."
    how = f"Colour is the likeliest class, and fades with doubt.{lines}"
    return Picture("Decision regions", how, figure, plane.note)


def _confusion(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    assert snapshot.held_out is not None
    return Picture(
        "Held-out confusion",
        "Each row shows where one class went. Frames are the top-level groups. Click a cell for its rows.",
        confusion_figure(snapshot.held_out, snapshot.fitted.hierarchy, choices["confusion_level"], HEIGHT),
    )


def _confused_rows(run: Run, snapshot: Snapshot, cell: str) -> tuple[str, pd.DataFrame] | None:
    if (rows := HeldOut.of(run, snapshot)) is None:
        return None
    nodes, tree = list(map(int, cell.split())), snapshot.fitted.hierarchy
    true, predicted = (tree.mention([tree.names[node]]) for node in nodes)
    return f"Rows of {true} that were taken for {predicted}", rows.between(*nodes)


VIEWS = {
    "regions": View(
        _regions, _region_controls, lambda run, snapshot: snapshot.fitted.encoder.is_tabular, "rows without text"
    ),
    "confusion": View(
        _confusion,
        lambda run, snapshot, choices: [_level_control("confusion_level", snapshot.fitted.hierarchy, MOST_NODES)],
        lambda run, snapshot: snapshot.held_out is not None and len(snapshot.fitted.hierarchy.level(1)) <= MOST_NODES,
        needs=f"rows to score, and up to {MOST_NODES} groups at the top of the tree",
        rows_at=_confused_rows,
    ),
}
