"""The picture of pooling: each class moves from its estimate without the tree to its estimate with it."""

from typing import Any

import numpy as np

from hierviz.analysis.evaluation.pooling import Pooling
from hierviz.base.arrays import Array
from hierviz.base.errors import count
from hierviz.results.figures.axes import axis
from hierviz.results.figures.common import Figure, Trace, dots_at, figure, node_text, packed, polyline, text
from hierviz.results.figures.palette import INK, PAGE, Palette

HOW_TO_READ = "Hollow: MNL, with no tree. Filled: corMNL, sized by rows. Circle: a group's τ."
OF_TRUTH = " Cross: truth."
MARGIN = {"l": 44, "r": 4, "t": 2, "b": 40}
SHORTEST_HEAD = 0.055
"""An arrow gets a head if it spans this share of the picture."""


def pooling_figure(
    pooling: Pooling,
    palette: Palette,
    height: int,
    *,
    frame: Pooling | None = None,
    picked: str = "",
    with_pooled: bool = True,
    with_truth: bool = True,
) -> Figure:
    """Draw the pooling, in its tree's `palette`. The view is laid around `frame`, so it seldom moves when τ does."""
    frame, index = frame or pooling, pooling.tree.index
    directions = frame.directions()
    alone, pooled, centres = (points @ directions for points in (pooling.alone, pooling.pooled, pooling.centres))
    looks = palette.marker([index[name] for name in pooling.classes])
    colours, symbols = looks["color"], looks["symbol"]
    sizes = mark_sizes(pooling.rows)
    bounds = _bounds([frame.alone, frame.pooled, frame.truth, pooling.pooled], directions)
    names = [text(pooling.tree.titles.get(name, name), 24) for name in pooling.classes]
    hover = [
        f"{node_text(pooling.tree, name)}: {count(rows, 'row')}"
        for name, rows in zip(pooling.classes, pooling.rows, strict=True)
    ]
    fading = [1 if picked not in pooling.classes or name == picked else 0.5 for name in pooling.classes]
    marks = {"symbol": symbols, "size": sizes, "opacity": fading}
    of_classes = {"customdata": list(pooling.classes)}

    traces, discs, inks = [], [], list(colours)
    labels = [
        (f"{name} ({rows:,})", *at)
        for name, rows, *at in zip(names, pooling.rows, pooled if with_pooled else alone, sizes, strict=True)
    ]
    if with_pooled:
        shortest = SHORTEST_HEAD * np.ptp(bounds, axis=1).max()
        traces += [
            arrow(start, end, colour, size, shortest) | {"opacity": opacity}
            for start, end, colour, size, opacity in zip(alone, pooled, colours, sizes, fading, strict=True)
        ]
        shown = range(1, len(pooling.groups)) or range(1)  # the top's circle would only frame the picture
        radii = np.sqrt(pooling.prior_deviations**2 @ directions**2)
        groups = [pooling.groups[group] for group in shown]
        of_groups = [palette.colours[index[name]] for name in groups]
        discs = [
            _disc(centres[group], radii[group], colour, is_picked=pooling.groups[group] == picked)
            for group, colour in zip(shown, of_groups, strict=True)
        ]
        inks += of_groups
        titles = [text(pooling.tree.titles.get(name, name), 24) for name in groups]
        traces.append(dots_at(centres[shown], titles, {"color": INK, "size": 5}, customdata=groups))
        labels += [(f"<b>{title}</b>", centre, 5) for title, centre in zip(titles, centres[shown], strict=True)]
    hollow_sizes = [10] * len(sizes) if with_pooled else sizes
    hollow = {"color": PAGE, "line": {"color": colours, "width": 1.6}, "size": hollow_sizes}
    traces.append(dots_at(alone, [f"{own}, without the tree" for own in hover], marks | hollow, **of_classes))
    if with_pooled:
        filled = {"color": colours}
        traces.append(_rarest_on_top(pooled, pooling.rows, hover, marks | filled, list(pooling.classes)))
    if with_truth and pooling.truth is not None:
        traces.append(crosses(pooling.truth @ directions, [f"{name}: the truth" for name in names], colours, fading))
    traces.append(label_trace(labels) | {"textfont": {"color": inks}})
    x, y = _axes(frame, bounds)
    return figure(traces, height, xaxis=x, yaxis=y, shapes=discs, margin=MARGIN)


def spread_figure(shown: Pooling, alone: Array, pooled: Array, palette: Palette, height: int) -> Figure:
    """Draw estimates from many samples, each shaped (samples, classes, features), side by side."""
    directions, nodes = shown.directions(), [shown.tree.index[name] for name in shown.classes]
    names, bounds = [text(name) for name in shown.classes], _bounds([*alone, *pooled, shown.truth], directions)
    marker = palette.marker(nodes * len(alone)) | {"size": 7, "opacity": 0.65}
    traces, layout, titles = [], {}, []
    for suffix, title, estimates, domain in (
        ("", "Without the tree", alone, [0, 0.49]),
        ("2", "With it", pooled, [0.51, 1]),
    ):
        on = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        traces.append(dots_at((estimates @ directions).reshape(-1, 2), names * len(alone), marker, **on))
        if shown.truth is not None:
            traces.append(crosses(shown.truth @ directions, names, INK) | on)
        x, y = (axis(range=ends.tolist(), showticklabels=False, constrain="domain") for ends in bounds)
        layout[f"xaxis{suffix}"] = x | {"domain": domain, "anchor": on["yaxis"]}
        layout[f"yaxis{suffix}"] = y | {"anchor": on["xaxis"], "scaleanchor": on["xaxis"]}
        above = {"xref": f"x{suffix} domain", "yref": f"y{suffix} domain", "x": 0.5, "y": 1, "yanchor": "bottom"}
        titles.append(above | {"text": f"<b>{title}</b>", "showarrow": False})
    return figure(traces, height, annotations=titles, margin={"l": 2, "r": 2, "t": 26, "b": 2}, **layout)


def mark_sizes(rows: Array) -> list[float]:
    return (13 + 11 * np.sqrt(rows / max(rows.max(), 1))).round(1).tolist()


def arrow(start: Array, end: Array, colour: str, mark_size: float, shortest_head: float) -> Trace:
    """Draw an arrow that stops at the edge of the mark at its end."""
    head = 10 if np.linalg.norm(end - start) > shortest_head else 0
    marker = {"symbol": "arrow", "angleref": "previous", "size": [0, head], "standoff": mark_size / 2, "color": colour}
    marker |= {"opacity": 1, "line": {"width": 0}}
    trace = polyline([start, end], colour, 2, mode="lines+markers", marker=marker)
    trace["line"]["backoff"] = 0
    return trace


def crosses(points: Array, hover: list[str], colours: list[str] | str, opacity: Any = 1) -> Trace:
    marker = {"symbol": "cross-thin", "size": 7, "line": {"color": colours, "width": 1.6}, "opacity": opacity}
    return dots_at(points, hover, marker)


def _rarest_on_top(points: Array, rows: Array, hover: list[str], marker: dict[str, Any], names: list[str]) -> Trace:
    order = np.argsort(-rows, kind="stable")
    ordered: dict[str, Any] = {name: [values[k] for k in order] for name, values in marker.items()}
    ordered["line"] = {"color": INK, "width": 0.7}
    return dots_at(points[order], [hover[k] for k in order], ordered, customdata=[names[k] for k in order])


def _disc(centre: Array, radii: Array, colour: str, *, is_picked: bool) -> dict[str, Any]:
    (x0, y0), (x1, y1) = (centre - radii).round(3).tolist(), (centre + radii).round(3).tolist()
    red, green, blue = bytes.fromhex(colour[1:])
    rim = {"color": colour, "width": 2.5 if is_picked else 1}
    looks = {"fillcolor": f"rgba({red},{green},{blue},0.13)", "line": rim}
    return {"type": "circle", "layer": "below", "x0": x0, "y0": y0, "x1": x1, "y1": y1} | looks


def label_trace(labels: list[tuple[Any, ...]]) -> Trace:
    """Draw labels, each a text, a point and its mark's size. In a browser, `labels.js` moves them apart."""
    texts, points, sizes = zip(*labels, strict=True)
    x, y = np.transpose(points)
    trace = {"type": "scatter", "mode": "text", "meta": "labels", "text": list(texts), "textposition": "top center"}
    return trace | {"x": packed(x), "y": packed(y), "marker": {"size": list(sizes)}, "hoverinfo": "skip"}


def _bounds(clouds: list[Array | None], directions: Array) -> Array:
    points = np.vstack([cloud for cloud in clouds if cloud is not None]) @ directions
    margin = 0.07 * max(np.ptp(points, axis=0).max(), 0.1)
    return np.column_stack([points.min(axis=0) - margin, points.max(axis=0) + margin]).round(3)


def _axes(pooling: Pooling, bounds: Array) -> tuple[dict[str, Any], dict[str, Any]]:
    titles = [*(f"coefficient of {text(name, 30)}" for name in pooling.features[:2]), ""]
    if len(pooling.features) > 2:
        titles = ["coefficients, projection 1", "projection 2"]
    x, y = (
        axis(title, range=ends.tolist(), automargin=False, zeroline=True, showgrid=False, nticks=7)
        for title, ends in zip(titles, bounds, strict=False)
    )
    return x, y | {"scaleanchor": "x"}
