"""Pictures of a prior."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from hierviz.arrays import Array
from hierviz.figures.common import (
    SERIES,
    Figure,
    axis,
    figure,
    hidden_axis,
    line,
    log_axis,
    named_axis,
    text,
    top_legend,
)
from hierviz.figures.palette import palette_of
from hierviz.figures.regions import region_image
from hierviz.hierarchy.tree import Hierarchy

HEIGHT = 260


def density_figure(names: Sequence[str], log_taus: Array) -> Figure:
    """One curve for each column of draws."""
    low, high = np.quantile(log_taus, [0.002, 0.995])
    edges = np.linspace(low - 0.3, high + 0.3, 121)
    traces = []
    for number, (name, draws) in enumerate(zip(names, log_taus.T, strict=True)):
        density = gaussian_filter1d(np.histogram(draws, edges, density=True)[0], 4)
        traces.append(
            line(
                np.exp((edges[1:] + edges[:-1]) / 2),
                density,
                SERIES[number % len(SERIES)],
                2,
                name=text(name, 24),
                fill="tozeroy",
            )
        )
    return figure(
        traces,
        HEIGHT,
        xaxis=log_axis("τ", *np.exp(edges[[0, -1]])),
        yaxis=axis(showticklabels=False, showgrid=False),
        **top_legend(),
    )


def correlation_figure(tree: Hierarchy, correlation: Array) -> Figure:
    colours = [[0, "rgba(59,125,216,0.03)"], [1, "rgba(59,125,216,1)"]]
    trace = {
        "type": "heatmap",
        "z": correlation.round(2).tolist(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": colours,
        "hoverinfo": "z",
    }
    names = tree.leaves if len(tree.leaves) <= 16 else ()
    x, y = named_axis(names, showticklabels=False), named_axis(names, autorange="reversed", tickfont={"size": 11})
    return figure([trace | {"colorbar": {"thickness": 8, "outlinewidth": 0}}], HEIGHT, xaxis=x, yaxis=y)


def gallery_figure(tree: Hierarchy, maps: Sequence[Array], axes: Array, per_row: int = 3) -> Figure:
    colours, pitch = palette_of(tree).rgb[list(tree.leaf_nodes)], 1.06 * np.ptp(axes[0])
    shifts = [pitch * np.array(divmod(number, per_row)[::-1]) for number in range(len(maps))]
    traces = [
        region_image(probabilities, colours, axes + shift[:, None])
        for probabilities, shift in zip(maps, shifts, strict=True)
    ]
    layout: dict[str, Any] = {"xaxis": hidden_axis(), "yaxis": hidden_axis(scaleanchor=False)}
    return figure(traces, HEIGHT, **layout)
