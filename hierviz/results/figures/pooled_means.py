"""corLDA's pictures: the pull on each class's mean in the plane of the data, and the evidence for λ."""

from typing import Any

import numpy as np

from hierviz.analysis.evaluation.pooled_means import FEW_CLASSES, PooledMeans
from hierviz.base.arrays import Array
from hierviz.base.errors import count
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.axes import axis
from hierviz.results.figures.common import (
    Figure,
    Trace,
    dots,
    dots_at,
    figure,
    line,
    node_text,
    polyline,
    shaded_band,
    text,
)
from hierviz.results.figures.palette import ACCENT, FAINT, INK, MUTED, PAGE, Palette, palette_of, series_colour
from hierviz.results.figures.pooling import MARGIN, SHORTEST_HEAD, arrow, crosses, label_trace

LEAST_CONTRAST = 60
"""Close relatives in a large tree have nearly one colour. Below this range in RGB, they keep only their shapes."""
VISIBLE_DROP, NARROW = 6.0, 0.04
"""A profile that falls by this much within so narrow a half-width is shown close up."""
_GAP = (np.nan, np.nan)


def pooled_means_figure(
    found: PooledMeans,
    drawn: Hierarchy,
    height: int,
    palette: Palette | None = None,
    *,
    picked: str | None = None,
    with_pooled: bool = True,
    with_truth: bool = True,
) -> Figure:
    """Draw the rows, the means and the tree, by default in the colours of the tree as it is `drawn`.

    Given `picked`, which may be empty, a click on a class picks it.
    """
    tree, palette, classes, seen = found.tree, palette or palette_of(drawn), list(found.counts), list(found.own_means)
    is_few = len(classes) <= FEW_CLASSES
    size = 14 if is_few else 8
    in_drawn = {node: drawn.index[tree.names[node]] for node in classes}
    colours = {node: palette.colours[in_drawn[node]] for node in classes}
    if is_few and np.ptp(palette.rgb[list(in_drawn.values())], axis=0).max() < LEAST_CONTRAST:
        colours = {node: series_colour(number) for number, node in enumerate(classes)}
    hover = {node: f"{node_text(drawn, tree.names[node])}: {count(n, 'row')}" for node, n in found.counts.items()}

    def marks(points: Any, nodes: Any, words: str, **looks: Any) -> Trace:
        marker = palette.marker([in_drawn[n] for n in nodes]) | {"color": [colours[n] for n in nodes]} | looks
        names = [tree.names[node] for node in nodes]
        if picked in drawn.leaves:
            marker["opacity"] = [looks.get("opacity", 1) * (1 if name == picked else 0.5) for name in names]
        clicks = {} if picked is None else {"customdata": names}
        return dots_at(np.reshape(points, (-1, 2)), [hover[node] + words for node in nodes], marker, **clicks)

    pooled, own = [found.positions[node] for node in classes], list(found.own_means.values())
    bounds = _bounds(np.vstack([found.rows, *found.positions.values(), *own, *found.true_means.values()]))
    traces = _branches(found, drawn) if with_pooled else []
    rows = marks(found.rows, found.nodes_of_rows, "", size=7 if is_few else 4, opacity=0.4, line={"width": 0})
    traces.append(rows | {"meta": "ground"})
    if with_pooled and is_few:
        shortest = SHORTEST_HEAD * np.ptp(bounds, axis=1).min()
        traces += [arrow(found.own_means[node], found.positions[node], colours[node], size, shortest) for node in seen]
    elif with_pooled:
        traces.append(polyline([end for n in seen for end in (found.own_means[n], found.positions[n], _GAP)], MUTED, 1))
    rim = {"color": [colours[node] for node in seen], "width": 1.6}
    traces.append(marks(own, seen, ", their own mean", size=0.75 * size if with_pooled else size, color=PAGE, line=rim))
    if with_pooled:
        traces.append(marks(pooled, classes, ", pooled", size=size, opacity=1, line={"color": INK, "width": 0.7}))
    if with_truth and found.true_means:
        truth = np.array([found.true_means[node] for node in classes])
        traces.append(crosses(truth, [f"{hover[node]}, the truth" for node in classes], list(colours.values())))
    if is_few:
        places = {node: found.positions[node] for node in classes} if with_pooled else found.own_means
        names = {node: text(drawn.titles.get(tree.names[node], tree.names[node]), 24) for node in places}
        labels = [(f"{names[node]} ({found.counts[node]:,})", place, size) for node, place in places.items()]
        traces.append(label_trace(labels) | {"textfont": {"color": [colours[node] for node in places]}})

    titles = [text(name, 40) for name in found.features] or ["standard deviations within a class"]
    x, y = (
        axis(title, range=ends.tolist(), automargin=False, showgrid=False, nticks=7)
        for title, ends in zip([*titles, ""], bounds, strict=False)
    )
    return figure(traces, height, xaxis=x, yaxis=y if found.features else y | {"scaleanchor": "x"}, margin=MARGIN)


def _branches(found: PooledMeans, drawn: Hierarchy) -> list[Trace]:
    tree, positions = found.tree, found.positions
    ends = [end for n in positions if n != found.top for end in (positions[tree.parents[n]], positions[n], _GAP)]
    groups = [node for node in positions if tree.children[node]]
    names = [tree.names[node] for node in groups]
    points, hover = np.array([positions[node] for node in groups]), [node_text(drawn, name) for name in names]
    return [
        polyline(ends, MUTED, 1, opacity=0.4),
        dots_at(points, hover, {"color": MUTED, "size": 6}, customdata=names),
    ]


def _bounds(points: Array) -> Array:
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.where(high > low, 0.07 * (high - low), 1.0)
    return np.column_stack([low - margin, high + margin])


def pagel_figure(pagels: Array, profile: Array, interval: tuple[float, float] | None, name: str, height: int) -> Figure:
    """Draw how well each λ explains the classes' means, beside the best."""
    best, heights = pagels[profile.argmax()], np.exp(profile)
    curve = line(pagels, heights, ACCENT, 2.5, fill="tozeroy", fillcolor="rgba(59,125,216,0.15)")
    peak = dots([best], [1], f"{name} = {best:.2f}", {"color": ACCENT, "size": 10})
    band = [shaded_band(FAINT, x0=interval[0], x1=interval[1], yref="paper", y0=0, y1=1)] if interval else []
    low, high = pagels[profile > -VISIBLE_DROP][[0, -1]]
    half = (high - low) / 2 + 0.002
    ends = [max(low - half, 0) - half / 20, min(high + half, 1) + half / 20] if half < NARROW else [-0.02, 1.02]
    x = axis(f"← relatives are no more alike     {name}     they are alike as the tree says →", range=ends)
    return figure([curve, peak], height, xaxis=x, yaxis=axis("relative likelihood", range=[0, 1.06]), shapes=band)
