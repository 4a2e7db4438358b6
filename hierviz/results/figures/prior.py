"""Pictures of a prior."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.axes import axis, hidden_axis, log_axis, named_axis, top_legend
from hierviz.results.figures.common import Figure, Trace, dots, figure, line, text
from hierviz.results.figures.palette import Palette, palette_of, series_colour
from hierviz.results.figures.regions import region_image

HEIGHT = 260
MAPS_A_ROW = 3


def density_figure(names: Sequence[str], log_taus: Array) -> Figure:
    """Draw one curve for each column of draws."""
    low, high = np.quantile(log_taus, [0.002, 0.995])
    edges = np.linspace(low - 0.3, high + 0.3, 121)
    middles, traces = np.exp((edges[1:] + edges[:-1]) / 2), []
    for number, (name, draws) in enumerate(zip(names, log_taus.T, strict=True)):
        density = gaussian_filter1d(np.histogram(draws, edges, density=True)[0], 4)
        traces.append(line(middles, density, series_colour(number), 2, name=text(name, 24), fill="tozeroy"))
    x, y = log_axis("τ", *np.exp(edges[[0, -1]])), axis(showticklabels=False, showgrid=False)
    return figure(traces, HEIGHT, xaxis=x, yaxis=y, **top_legend())


def correlation_figure(tree: Hierarchy, correlation: Array) -> Figure:
    trace = _heat_map(correlation)
    names = tree.leaves if len(tree.leaves) <= 16 else ()
    x, y = named_axis(names, showticklabels=False), named_axis(names, autorange="reversed", tickfont={"size": 11})
    return figure([trace | {"colorbar": {"thickness": 8, "outlinewidth": 0}}], HEIGHT, xaxis=x, yaxis=y)


def gallery_figure(tree: Hierarchy, maps: Sequence[Array], axes: Array) -> Figure:
    colours, pitch = palette_of(tree).rgb[list(tree.leaf_nodes)], 1.06 * np.ptp(axes[0])
    shifts = [pitch * np.array(divmod(number, MAPS_A_ROW)[::-1]) for number in range(len(maps))]
    traces = [
        region_image(probabilities, colours, axes + shift[:, None])
        for probabilities, shift in zip(maps, shifts, strict=True)
    ]
    return figure(traces, HEIGHT, xaxis=hidden_axis(), yaxis=hidden_axis(scaleanchor=False))


def before_and_after_figure(
    worlds: Sequence[Sequence[Array]], correlations: Sequence[Array], tree: Hierarchy, palette: Palette, height: int
) -> Figure:
    """Draw a row before the data and one after them. Each has some maps and a correlation, in squares of side 1."""
    nodes, traces, titles = list(tree.leaf_nodes), [], []
    marker = palette.marker(nodes)
    names, cell = [text(leaf) for leaf in tree.leaves], 1 / len(nodes)
    for title, maps, correlation, bottom in zip(
        ("Before the data", "After them"), worlds, correlations, (1.22, 0), strict=True
    ):
        for number, chances in enumerate(maps):
            side = np.linspace(0, 1, len(chances))
            traces.append(region_image(chances, palette.rgb[nodes], np.array([side + 1.06 * number, side + bottom])))
        left, rows = 1.06 * len(maps) + 0.1, bottom + 1 - cell * (np.arange(len(nodes)) + 0.5)
        traces.append(
            _heat_map(correlation) | {"x0": left + cell / 2, "dx": cell, "y": rows.tolist(), "showscale": False}
        )
        traces.append(dots(np.full(len(nodes), left - 0.05), rows, names, marker | {"size": min(110 * cell, 9)}))
        above = {"y": bottom + 1.01, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
        titles += [above | {"x": 0, "text": f"<b>{title}</b>"}, above | {"x": left, "text": "How alike"}]
    x, y = hidden_axis(range=[-0.02, left + 1.02]), hidden_axis(range=[-0.03, 2.4], scaleanchor="x")
    return figure(traces, height, xaxis=x, yaxis=y, annotations=titles, margin=dict.fromkeys("lrtb", 0))


def _heat_map(correlation: Array) -> Trace:
    colours = [[0, "rgba(59,125,216,0.03)"], [1, "rgba(59,125,216,1)"]]
    scale = {"zmin": 0, "zmax": 1, "colorscale": colours}
    return {"type": "heatmap", "z": correlation.round(2).tolist(), "hoverinfo": "z"} | scale
