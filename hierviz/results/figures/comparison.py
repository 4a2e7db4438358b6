"""Figures for the charts of a comparison's report."""

from typing import Any

import numpy as np

from hierviz.data.trees.lists import from_lists
from hierviz.jobs.comparisons.report import Chart
from hierviz.results.figures.common import (
    ACCENT,
    CONTRAST,
    FAINT,
    MUTED,
    SERIES,
    Figure,
    axis,
    bars,
    dots,
    figure,
    line,
    named_axis,
    node_text,
    packed,
    text,
    top_legend,
)
from hierviz.results.figures.likeness import likeness_figure
from hierviz.results.figures.tree import Outline


def chart_figure(chart: Chart) -> Figure:
    return FIGURES[chart.kind](chart.values)


def _differences(values: dict[str, Any]) -> Figure:
    rows, margin = values["rows"], values["margin"]
    traces = []
    for position, row in enumerate(rows):
        splits, (low, high) = np.array(row["splits"]), np.array([row["low"], row["high"]], dtype=float)
        ends = "no interval" if np.isnan(low) else f"{low:+.3f} to {high:+.3f}"
        traces += [
            dots(
                splits,
                np.full(len(splits), position + 0.22),
                [f"{split:+.3f}" for split in splits],
                {"color": MUTED, "size": 5},
            ),
            bars([low], [high], [position], ACCENT, 3),
            dots([splits.mean()], [position], f"{splits.mean():+.3f} ({ends})", {"color": ACCENT, "size": 12}),
        ]
    band = {
        "type": "rect",
        "x0": -margin,
        "x1": margin,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": FAINT,
        "line": {"width": 0},
    }
    names = named_axis([row["name"] for row in rows], range=[len(rows) - 0.4, -0.5])
    return figure(
        traces,
        60 + 50 * len(rows),
        xaxis=axis(zeroline=True, rangemode="tozero"),
        yaxis=names,
        shapes=[band | {"layer": "below"}],
    )


def _gains(values: dict[str, Any]) -> Figure:
    outline = Outline.of(from_lists(values["tree"]), leaves=True)
    rows, nodes = np.array(list(outline.rows.values())), [values["nodes"][node] for node in outline.rows]
    seen, unseen = (np.array([node[key] for node in nodes], dtype=float) for key in ("gain", "gain when unseen"))
    beside = [
        bars(0 * seen, np.maximum(seen, 0), rows, ACCENT, 9),
        bars(0 * seen, np.minimum(seen, 0), rows, CONTRAST, 9),
    ]
    for gains, key, symbol in ((seen, "test rows", "line-ns"), (unseen, "unseen rows", "circle-open")):
        hover = [
            f"{node_text(outline.tree, node['node'])}: {gain:+.3f} on {node[key]:,} rows"
            for node, gain in zip(nodes, gains, strict=True)
        ]
        beside.append(dots(gains, rows, hover, {"symbol": symbol, "color": MUTED, "size": 8}))
    return outline.figure(
        [trace | {"xaxis": "x2"} for trace in beside],
        {},
        {},
        xaxis2=axis("gain", domain=[0.45, 1], anchor="y", zeroline=True),
    )


def _calibration(values: dict[str, Any]) -> Figure:
    traces = [line([0, 1], [0, 1], MUTED, 1, "dash")]
    for number, (name, bins) in enumerate(values.items()):
        traces.append(
            line(
                bins["confidence"],
                bins["accuracy"],
                SERIES[number % len(SERIES)],
                2,
                mode="lines+markers",
                name=text(name),
                hoverinfo="x+y",
            )
        )
    return figure(
        traces,
        360,
        xaxis=axis("probability of the predicted class"),
        yaxis=axis("share that were right"),
        **top_legend(),
    )


def _curves(values: dict[str, Any]) -> Figure:
    traces = []
    for number, (name, (means, errors)) in enumerate(values["lines"].items()):
        options: dict[str, Any] = {
            "mode": "lines+markers",
            "name": text(name),
            "hoverinfo": "x+y",
            "error_y": {"array": packed(errors), "thickness": 1},
        }
        traces.append(line(values["x"], means, SERIES[number % len(SERIES)], 2, **options))
    across = axis(values["across"], tickvals=values["x"], type="log" if min(values["x"]) > 0 else "linear")
    return figure(traces, 380, xaxis=across, yaxis=axis(values["up"]), **top_legend())


FIGURES = {
    "differences": _differences,
    "gains": _gains,
    "calibration": _calibration,
    "curves": _curves,
    "likeness": likeness_figure,
}
