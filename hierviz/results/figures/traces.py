"""Panels of lines over one shared axis: chains by iteration, or learning curves by epoch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.logit.posterior import Posterior
from hierviz.results.figures.axes import axis, log_axis, top_legend
from hierviz.results.figures.common import Figure, figure, line, node_text, shaded_band
from hierviz.results.figures.palette import FAINT, INK, MUTED, series_colour

MOST_POINTS = 400


@dataclass(frozen=True)
class Panel:
    title: str
    lines: Mapping[str, Array]
    log: bool = False
    truth: float | None = None


def trace_figure(
    posterior: Posterior, nodes: Sequence[str], truth: Mapping[str, float], height: int, *, with_intercept: bool = True
) -> Figure:
    path, names = posterior.path, posterior.structure.tau_names

    def chains(values: Array) -> dict[str, Array]:
        if posterior.is_approximate:
            return {"quick fit": values[0]}
        return {f"chain {chain + 1}": trace for chain, trace in enumerate(values)}

    def scale(title: str, logs: Array, true_value: float | None) -> Panel:
        return Panel(title, chains(np.exp(logs)), log=True, truth=true_value)

    taus = path.log_scales.tau
    panels = [
        scale(f"τ at {node_text(posterior.hierarchy, node, 30)}", taus[..., names.index(node)], truth.get(node))
        for node in nodes
    ]
    if with_intercept:
        panels.append(scale("τ₀, of the intercepts", path.log_scales.tau0, None))
    panels.append(Panel(path.objective_name, chains(path.objective)))
    step, shaded = ("round", "unused rounds are") if posterior.is_approximate else ("iteration", "warm-up is")
    return panel_figure(panels, step, height, warmup=path.warmup, shading=f"{shaded} shaded")


def panel_figure(
    panels: Sequence[Panel], x_title: str, height: int, *, warmup: int = 0, shading: str = "", legend: bool = False
) -> Figure:
    traces, shapes, titles = [], [], []
    lowest = f"y{len(panels)}" if len(panels) > 1 else "y"
    layout = {"xaxis": axis(x_title, anchor=lowest, showgrid=False, rangemode="tozero")}
    share, gap = 1 / len(panels), 20 / height
    for position, panel in enumerate(panels):
        suffix, top = str(position + 1) if position else "", 1 - position * share
        length = max(map(len, panel.lines.values()))
        stride = 1 << ((length - 1) // MOST_POINTS).bit_length()  # a power of two keeps old points in place
        for number, (name, values) in enumerate(panel.lines.items()):
            x = np.arange(len(values))[::stride] + 1
            trace = line(x, values[::stride], series_colour(number), 2 if legend else 1, yaxis=f"y{suffix}")
            labelled = {"name": name, "showlegend": legend and position == 0, "hoverinfo": "x+y+name"}
            traces.append(trace | labelled | {"opacity": 1 if legend else 0.8})

        # The first iterations can lie far from the rest, and would flatten it.
        settled = np.concatenate([values[min(warmup, len(values)) // 4 :] for values in panel.lines.values()])
        settled = np.append(settled[np.isfinite(settled)], [] if panel.truth is None else [panel.truth])
        low, high = (settled.min(), settled.max()) if len(settled) else (1.0, 1.0)
        options: dict[str, Any] = {"domain": [max(top - share, 0), top - gap], "tickfont": {"size": 10}, "nticks": 4}
        if warmup and high > low:
            ends = np.log10([low, high]) if panel.log else np.array([low, high])
            options["range"] = (ends + np.ptp(ends) * np.array([-0.05, 0.05])).tolist()
        layout[f"yaxis{suffix}"] = log_axis("", low, high, **options) if panel.log else axis(**options)
        corner = {"xref": "paper", "yref": "paper", "showarrow": False, "yanchor": "bottom", "y": top - gap}
        titles.append(corner | {"x": 0, "xanchor": "left", "text": panel.title, "font": {"size": 12}})
        if panel.truth is not None:
            traces.append(line([0, length], [panel.truth] * 2, INK, 1.5, "dash", yaxis=f"y{suffix}"))
        if warmup:
            shapes.append(shaded_band(FAINT, x0=0, x1=min(warmup, length), yref=f"y{suffix} domain", y0=0, y1=1))
    if warmup:
        note = {"xref": "paper", "yref": "paper", "x": 1, "y": 1 - gap, "xanchor": "right", "yanchor": "bottom"}
        titles.append(note | {"text": shading, "showarrow": False, "font": {"size": 11, "color": MUTED}})
    return figure(traces, height, shapes=shapes, annotations=titles, **layout, **(top_legend() if legend else {}))
