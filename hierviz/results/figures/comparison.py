"""Figures for the charts of a comparison's report."""

from typing import Any

import numpy as np

from hierviz.data.trees.lists import from_lists
from hierviz.jobs.comparisons.report import Chart
from hierviz.results.figures.axes import axis, named_axis, top_legend
from hierviz.results.figures.common import (
    Figure,
    Trace,
    dots,
    figure,
    interval_bars,
    line,
    node_text,
    packed,
    shaded_band,
    text,
)
from hierviz.results.figures.likeness import likeness_figure
from hierviz.results.figures.palette import ACCENT, CONTRAST, FAINT, MUTED, series_colour
from hierviz.results.figures.tree import Outline


def chart_figure(chart: Chart) -> Figure:
    return FIGURES[chart.kind](chart.values)


def _differences(values: dict[str, Any]) -> Figure:
    rows, margin = values["rows"], values["margin"]
    traces = []
    for position, row in enumerate(rows):
        splits, (low, high) = np.array(row["splits"]), np.array([row["low"], row["high"]], dtype=float)
        ends = "no interval" if np.isnan(low) else f"{low:+.3f} to {high:+.3f}"
        hover = [f"{split:+.3f}" for split in splits]
        traces += [
            dots(splits, np.full(len(splits), position + 0.22), hover, {"color": MUTED, "size": 5}),
            interval_bars([low], [high], [position], ACCENT, 3),
            dots([splits.mean()], [position], f"{splits.mean():+.3f} ({ends})", {"color": ACCENT, "size": 12}),
        ]
    band = shaded_band(FAINT, x0=-margin, x1=margin, yref="paper", y0=0, y1=1)
    names = named_axis([row["name"] for row in rows], range=[len(rows) - 0.4, -0.5])
    return figure(
        traces, 60 + 50 * len(rows), xaxis=axis(zeroline=True, rangemode="tozero"), yaxis=names, shapes=[band]
    )


def _gains(values: dict[str, Any]) -> Figure:
    outline = Outline.of(from_lists(values["tree"]), leaves=True)
    rows, nodes = np.array(list(outline.rows.values())), [values["nodes"][node] for node in outline.rows]
    seen, unseen = (np.array([node[key] for node in nodes], dtype=float) for key in ("gain", "gain when unseen"))
    beside = [
        interval_bars(0 * seen, np.maximum(seen, 0), rows, ACCENT, 9),
        interval_bars(0 * seen, np.minimum(seen, 0), rows, CONTRAST, 9),
    ]
    for gains, key, symbol in ((seen, "test rows", "line-ns"), (unseen, "unseen rows", "circle-open")):
        hover = [
            f"{node_text(outline.tree, node['node'])}: {gain:+.3f} on {node[key]:,} rows"
            for node, gain in zip(nodes, gains, strict=True)
        ]
        beside.append(dots(gains, rows, hover, {"symbol": symbol, "color": MUTED, "size": 8}))
    gain = axis("gain", domain=[0.45, 1], anchor="y", zeroline=True, side="top")  # the foot is often out of sight
    return outline.figure(beside, {}, {}, xaxis2=gain)


def _calibration(values: dict[str, Any]) -> Figure:
    traces = [line([0, 1], [0, 1], MUTED, 1, "dash")]
    for number, (name, bins) in enumerate(values.items()):
        traces.append(_series(number, name, bins["confidence"], bins["accuracy"]))
    x, y = axis("probability of the predicted class"), axis("share that were right")
    return figure(traces, 360, xaxis=x, yaxis=y, **top_legend())


def _series(number: int, name: str, x: Any, y: Any, **options: Any) -> Trace:
    return line(x, y, series_colour(number), 2, mode="lines+markers", name=text(name), hoverinfo="x+y", **options)


def _curves(values: dict[str, Any]) -> Figure:
    traces = [
        _series(number, name, values["x"], means, error_y={"array": packed(errors), "thickness": 1})
        for number, (name, (means, errors)) in enumerate(values["lines"].items())
    ]
    across = axis(values["across"], tickvals=values["x"], type="log" if min(values["x"]) > 0 else "linear")
    return figure(traces, 380, xaxis=across, yaxis=axis(values["up"]), **top_legend())


FIGURES = {
    "differences": _differences,
    "gains": _gains,
    "calibration": _calibration,
    "curves": _curves,
    "likeness": likeness_figure,
}
