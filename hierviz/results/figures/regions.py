"""Decision regions, with the data points and any boundaries over them."""

from collections.abc import Sequence

import numpy as np

from hierviz.analysis.evaluation.metrics import fold
from hierviz.analysis.evaluation.regions import Plane, boundaries
from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.axes import axis
from hierviz.results.figures.common import Figure, Trace, dots_at, figure, node_text, png, polyline, text
from hierviz.results.figures.palette import INK, MUTED, Palette, palette_of

MOST_IN_LEGEND = 12
_WHOLE_PLOT = {"xref": "paper", "yref": "paper", "x0": 0, "x1": 1, "y0": 0, "y1": 1}
_FRAME = {"type": "rect", "line": {"color": MUTED, "width": 1}} | _WHOLE_PLOT


def region_figure(
    plane: Plane,
    tree: Hierarchy,
    depth: int,
    probabilities: Array | None,
    nodes: Array,
    height: int,
    *,
    draws: Sequence[Array] = (),
    truth: Array | None = None,
    bare: bool = False,
    can_pick: bool = False,
    palette: Palette | None = None,
) -> Figure:
    """Draw the regions. Probabilities are over the plane's grid and the leaves. `nodes` labels the plane's points.

    A `bare` figure hides its axes and its legend, which come back in print.
    """
    level, axes, palette = tree.level(depth), plane.axes(), palette or palette_of(tree)
    traces = [] if probabilities is None else [region_image(fold(probabilities, tree, depth), palette.rgb[level], axes)]
    for draw in draws:
        traces.append(polyline(boundaries(fold(draw, tree, depth), axes), INK, 1, opacity=0.35))
    if truth is not None:
        traces.append(polyline(boundaries(fold(truth, tree, depth), axes), INK, 1.5, opacity=0.8))
    traces += _points(plane.points, nodes, tree, level, palette, can_pick=can_pick)
    x, y = (
        axis(text(title, 50), range=bounds.tolist(), showgrid=False, visible=not bare, scaleanchor=False)
        for title, bounds in zip(plane.titles, plane.bounds, strict=True)
    )
    legend = {"font": {"size": 11}, "itemsizing": "constant"}
    return figure(traces, height, xaxis=x, yaxis=y, showlegend=not bare, legend=legend, shapes=[_FRAME] * bare)


def region_image(probabilities: Array, colours: Array, axes: Array) -> Trace:
    """Colour each point by its likeliest class, as strongly as that leads a blind guess."""
    best, chance = probabilities.max(axis=-1, keepdims=True), 1 / max(probabilities.shape[-1], 2)
    weights = probabilities / best
    weights **= 12  # blends only at the boundary, which smooths it
    opacity = 45 + 190 * np.clip((best - chance) / (1 - chance), 0, 1) ** 0.6
    return _image(np.concatenate([weights @ colours / weights.sum(axis=-1, keepdims=True), opacity], axis=-1), axes)


def chance_image(shares: Array, colour: Array, axes: Array) -> Trace:
    """Draw one colour, as strong as `shares`, which run from 0 to 1."""
    opacity = 235 * np.clip(shares, 0, 1)[..., None]
    return _image(np.concatenate([np.broadcast_to(colour, (*shares.shape, 3)), opacity], axis=-1), axes)


def _image(pixels: Array, axes: Array) -> Trace:
    (x0, y0), (dx, dy) = axes[:, 0].tolist(), (axes[:, 1] - axes[:, 0]).tolist()
    placed = {"x0": x0, "y0": y0, "dx": dx, "dy": dy}
    return {"type": "image", "source": png(pixels), "zsmooth": "fast", "hoverinfo": "skip"} | placed


def _points(
    points: Array, nodes: Array, tree: Hierarchy, level: list[int], palette: Palette, *, can_pick: bool
) -> list[Trace]:
    """Draw a trace for each legend entry: a node of the level, or its widest branch if the level has too many."""
    if not len(nodes):
        return []
    in_level = np.array(level)[np.searchsorted(tree.spans[level, 0], tree.spans[nodes, 0], side="right") - 1]
    shown = np.minimum(nodes, in_level)
    size = 9 if len(points) <= 120 else 7 if len(points) <= 300 else 5
    if len(level) <= MOST_IN_LEGEND:  # a class without rows still has a region, so a point that is nowhere names it
        unseen = np.setdiff1d(level, shown)
        points = np.concatenate([points, np.full((len(unseen), 2), np.nan)])
        nodes, shown = np.concatenate([nodes, unseen]), np.concatenate([shown, unseen])
    entries = shown
    if len(np.unique(shown)) > MOST_IN_LEGEND:
        paths = {node: tree.path(node) or [0] for node in np.unique(shown)}
        n_shared = sum(len(set(steps)) == 1 for steps in zip(*paths.values(), strict=False))
        entries = np.array([paths[node][min(n_shared, len(paths[node]) - 1)] for node in shown])
    traces = []
    for entry in np.unique(entries):
        own = entries == entry
        marker = palette.marker(shown[own]) | {"size": size, "opacity": 1, "line": {"width": 0.7, "color": INK}}
        hover = [node_text(tree, tree.names[node]) for node in nodes[own]]
        clicks = {"customdata": [tree.names[node] for node in nodes[own]]} if can_pick else {}
        traces.append(dots_at(points[own], hover, marker, name=node_text(tree, tree.names[entry], 18), **clicks))
    return traces
