"""Views that any model can show: decision regions, and where held-out rows went."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.focus import cuts, finest_cut
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.regions import Plane, feature_plane, projected_plane, shown_rows, unmarked_plane
from hierviz.base.arrays import Array
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.labels import locate
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.held_out import HeldOut
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.fitted import AnyFitted
from hierviz.results.figures.confusion import MOST_LABELS, MOST_NODES, confusion_figure
from hierviz.results.figures.regions import region_figure
from hierviz.results.figures.views.base import HEIGHT, Choices, Control, Picture, View

PROJECTION = -1
MOST_AXES = 1_000
SINGLE_DRAWS = 6
FEWEST_ROWS = 5


def true_probabilities(data: Dataset, model: AnyFitted, plane: Plane) -> Array | None:
    """Return the generating model over the same plane, with its classes in the order of this model's leaves."""
    if data.truth is None or set(data.truth.hierarchy.leaves) != set(model.hierarchy.leaves):
        return None
    truth = data.truth.fitted_
    order = [truth.hierarchy.leaves.index(leaf) for leaf in model.hierarchy.leaves]
    return plane.seen_by(truth, model).probabilities(truth)[..., order]


def _group_control(tree: Hierarchy) -> Control:
    names = [tree.collapsed.names[node] for node in tree.collapsed.inner_nodes]
    return Control("node", "", dict(zip(names, names, strict=True)), names[0])


def _level_control(name: str, tree: Hierarchy, top: int, most: int, usual: int) -> Control:
    """Offer the levels under a group that have at most `most` nodes. The finest within `usual` is the default."""
    found = dict(reversed(cuts(tree, top, most).items()))
    titles = {
        depth: f"Level {depth} ({len(nodes)} groups)" if any(tree.children[node] for node in nodes) else "Classes"
        for depth, nodes in found.items()
    }
    return Control(name, "Level" if len(titles) > 1 else "", titles, max(cuts(tree, top, usual)))


def _region_controls(run: Run, snapshot: Snapshot, choices: Choices) -> list[Control]:
    model = snapshot.fitted
    features = dict(enumerate(model.encoder.features[:MOST_AXES]))
    tree, group = model.hierarchy, _group_control(model.hierarchy)
    controls = [group, _level_control("region_level", tree, tree.index[group.value(choices)], len(tree), len(tree))]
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

    tree = model.hierarchy
    first, last = tree.spans[tree.index[choices["node"]]]

    def lay_plane() -> tuple[Plane, Array, Array | None]:
        if data is None or split is None:
            return unmarked_plane(model, *pair), np.zeros(0, dtype=int), None
        spans = tree.spans[locate(data.y.iloc[split.train], tree)]
        own = split.train[(first <= spans[:, 0]) & (spans[:, 1] <= last)]
        own = own if len(own) >= FEWEST_ROWS else split.train
        shown = data.take(own[shown_rows(len(own))])
        nodes = locate(shown.y, model.hierarchy)
        is_projected = pair[0] == PROJECTION
        plane = projected_plane(model, shown.X, nodes) if is_projected else feature_plane(model, shown.X, *pair)
        return plane, nodes, true_probabilities(data, model, plane)

    plane, nodes, truth = run.cached("plane", (pair, choices["node"]), lay_plane)

    def within(probabilities: Array) -> Array:
        """Condition on the class being one of the selected group's."""
        if last - first == len(tree.leaves):
            return probabilities
        own = np.zeros_like(probabilities)
        own[..., first:last] = np.maximum(probabilities[..., first:last], 1e-300)
        return own / own.sum(axis=-1, keepdims=True)

    draws = model.single_draws(SINGLE_DRAWS) if choices.get("single_draws") else []
    figure = region_figure(
        plane,
        model.hierarchy,
        choices["region_level"],
        within(plane.probabilities(model)),
        nodes,
        HEIGHT,
        draws=[within(plane.probabilities(draw)) for draw in draws],
        truth=None if truth is None else within(truth),
    )
    lines = " Marks are training rows." if len(nodes) else ""
    if draws:
        lines += " Faint lines are single draws."
    if truth is not None:
        lines += " Solid lines are the true boundaries."
    how = f"Colour is the likeliest class, and fades with doubt.{lines}"
    return Picture(_titled("Decision regions", tree, choices["node"]), how, figure, plane.note)


def _titled(title: str, tree: Hierarchy, group: str) -> str:
    return title if group == tree.collapsed.names[0] else f"{title} in {tree.mention([group])}"


def _confusion_controls(run: Run, snapshot: Snapshot, choices: Choices) -> list[Control]:
    tree, group = snapshot.fitted.hierarchy, _group_control(snapshot.fitted.hierarchy)
    return [group, _level_control("confusion_level", tree, tree.index[group.value(choices)], MOST_NODES, MOST_LABELS)]


def confusion_picture(
    title: str, scored: Predictions, tree: Hierarchy, group: str, depth: int | None = None
) -> Picture:
    """Draw the confusion under a group: at some depth, or at the finest whose nodes can all be named."""
    group = group if group in tree.index else tree.collapsed.names[0]
    top = tree.index[group]
    level = cuts(tree, top, MOST_NODES).get(depth or 0) or finest_cut(tree, top, MOST_LABELS)
    finding = f"Only the first {MOST_NODES} are drawn." if len(level) > MOST_NODES else ""
    figure = confusion_figure(scored, tree, top, level[:MOST_NODES], HEIGHT)
    return Picture(_titled(title, tree, group), "Each row shows where one class or group went.", figure, finding)


def _confusion(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    assert snapshot.held_out is not None
    tree, group, depth = snapshot.fitted.hierarchy, choices["node"], choices["confusion_level"]
    picture = confusion_picture("Held-out confusion", snapshot.held_out, tree, group, depth)
    return replace(picture, how_to_read=f"{picture.how_to_read} Click a cell for its rows.")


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
        _confusion_controls,
        lambda run, snapshot: snapshot.held_out is not None and len(snapshot.fitted.hierarchy.level(1)) <= MOST_NODES,
        needs=f"rows to score, and up to {MOST_NODES} groups at the top of the tree",
        rows_at=_confused_rows,
    ),
}
