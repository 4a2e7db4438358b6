"""The map of a tree: an icicle that runs from the selected group on the left to its classes on the right."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hierviz.analysis.evaluation.focus import below
from hierviz.base.arrays import Array
from hierviz.base.errors import count
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.axes import hidden_axis
from hierviz.results.figures.common import Figure, Trace, figure, node_text, packed, text
from hierviz.results.figures.palette import FAINT, INK, PAGE

SEQUENTIAL = ((0, "#f1f5fb"), (1, "#4f97e8"))
DIVERGING = ((0, "#f0924a"), (0.5, "#f3f1ee"), (1, "#5b9fea"))
"""Both are pale enough for dark labels, in either theme."""
LABEL_COLOUR = "#15181e"
LINES = 21
"""So many labels fit one above another."""
MOST_WIDE_COLUMNS, NARROW = 3, 0.12
MOST_CELLS = 1_500
"""The deepest levels are left out beyond this, as each of their cells would be a fraction of a pixel."""
MOST_ACROSS, MOST_CRUMBS = 4, 4
CRUMB_HEIGHT = 0.07


class Colouring(NamedTuple):
    values: Array
    """A number for each node, or NaN."""
    notes: Sequence[str]
    """Each node's number in words."""
    ticks: dict[float, str]
    """The labels of the scale, whose first and last are its ends."""
    colours: Sequence[tuple[float, str]] = SEQUENTIAL


class _Cell(NamedTuple):
    """A node's rectangle, as shares of the map from its top left corner."""

    node: int
    left: float
    right: float
    top: float
    bottom: float


def map_figure(tree: Hierarchy, top: int, colouring: Colouring, height: int, selected: str = "") -> Figure:
    """Draw the nodes under `top`, below a trail of those above it. A click on any reports its name."""
    has_only_classes = not any(tree.children[child] for child in tree.children[top])
    cells = _grid(tree.children[top]) if has_only_classes else _icicle(tree, top)
    known, unknown = ([c for c in cells if np.isnan(colouring.values[c.node]) == blank] for blank in (False, True))
    ends = list(colouring.ticks)
    scale = {"orientation": "h", "thickness": 8, "len": 0.6, "x": 1, "xanchor": "right", "y": 0, "yanchor": "top"}
    scale |= {"tickvals": ends, "ticktext": list(colouring.ticks.values()), "outlinewidth": 0, "ypad": 4, "xpad": 44}
    colours: dict[str, Any] = {
        "color": packed(colouring.values[[cell.node for cell in known]]),
        "colorscale": list(colouring.colours),
    }
    colours |= {
        "cmin": ends[0],
        "cmax": ends[-1],
        "showscale": True,
        "colorbar": scale | {"tickangle": 0, "ticklabeloverflow": "allow"},
    }
    trail = _trail(tree, top)
    traces = [
        _bars(tree, known, colouring, colours, LABEL_COLOUR, selected),
        _bars(tree, unknown, colouring, {"color": FAINT}, INK, selected),
        _bars(tree, trail, colouring, {"color": FAINT}, INK, ""),
    ]
    x, y = hidden_axis(range=[0, 1]), hidden_axis(range=[1, -CRUMB_HEIGHT - 0.01], fixedrange=False)
    margin, fonts = {"l": 0, "r": 0, "t": 2, "b": 36}, {"mode": "hide", "minsize": 11}
    return figure(traces, height, xaxis=x, yaxis=y, margin=margin, barmode="overlay", uniformtext=fonts)


def _icicle(tree: Hierarchy, top: int) -> list[_Cell]:
    """Give each level a column, which is wide if many of its cells have room for a label."""
    nodes = np.array(below(tree, top)[1:])
    levels = np.array(tree.depths)[nodes] - tree.depths[top] - 1
    n_levels = max(int(np.searchsorted(np.bincount(levels).cumsum(), MOST_CELLS, "right")), 1)
    nodes, levels = nodes[levels < n_levels], levels[levels < n_levels]
    spans = (tree.spans[nodes] - tree.spans[top, 0]) / np.ptp(tree.spans[top])
    heights = np.ptp(spans, axis=1)
    is_wide = np.bincount(levels, heights * (heights * LINES >= 1)) >= 0.2
    is_wide[0], is_small = True, heights.min() * LINES >= 1
    is_wide &= (is_wide.cumsum() <= MOST_WIDE_COLUMNS) | is_small
    edges = np.append(0, np.where(is_wide, 1, NARROW).cumsum())
    edges = (edges / edges[-1]).tolist()
    return [
        _Cell(node, edges[level], edges[level + 1] if tree.children[node] else 1.0, *span)
        for node, level, span in zip(nodes.tolist(), levels.tolist(), spans.tolist(), strict=True)
    ]


def _grid(classes: Sequence[int]) -> list[_Cell]:
    """Lay a group's classes out in as many columns as their labels need."""
    across = min(-(-len(classes) // LINES), MOST_ACROSS)
    down = -(-len(classes) // across)
    places = (divmod(position, down) for position in range(len(classes)))
    return [
        _Cell(node, column / across, (column + 1) / across, row / down, (row + 1) / down)
        for node, (column, row) in zip(classes, places, strict=True)
    ]


def _trail(tree: Hierarchy, top: int) -> list[_Cell]:
    nodes = [0, *tree.path(top)[1 - MOST_CRUMBS :]]
    edges = np.append(0, np.cumsum([0.5, *[1] * (len(nodes) - 1)]))
    edges = (edges / edges[-1]).tolist()
    return [_Cell(node, edges[n], edges[n + 1], -CRUMB_HEIGHT - 0.01, -0.01) for n, node in enumerate(nodes)]


def _bars(
    tree: Hierarchy, cells: list[_Cell], colouring: Colouring, marker: dict[str, Any], ink: str, selected: str
) -> Trace:
    """Draw cells. In a browser, `labels.js` shortens their labels to fit."""
    nodes = [cell.node for cell in cells]
    left, right, top, bottom = np.reshape([cell[1:] for cell in cells], (-1, 4)).T
    names, sizes = [tree.names[node] for node in nodes], np.ptp(tree.spans[nodes], axis=1)
    hover = [
        "<br>".join(filter(None, [node_text(tree, name), _size(size), colouring.notes[node]]))
        for node, name, size in zip(nodes, names, sizes.tolist(), strict=True)
    ]
    labels = [
        text(tree.titles.get(name, name)) if node else "Whole tree" for node, name in zip(nodes, names, strict=True)
    ]
    is_selected, is_thin = [name == selected for name in names], (bottom - top) * LINES * 4 < 1
    rims = {"color": PAGE, "width": np.where(is_thin, 0, 1).tolist()}
    return {
        "type": "bar",
        "orientation": "h",
        "meta": "cells",
        "base": left.round(5).tolist(),
        "x": packed(right - left),
        "y": packed((top + bottom) / 2),
        "width": packed(bottom - top),
        "marker": marker | {"line": rims},
        "text": [f"▶ {label}" if own else label for label, own in zip(labels, is_selected, strict=True)],
        "textposition": "inside",
        "insidetextanchor": "start",
        "textangle": 0,
        "textfont": {"color": ink, "size": 12},
        "hovertext": hover,
        "hoverinfo": "text",
        "customdata": names,
    }


def _size(n_classes: int) -> str:
    return count(n_classes, "class", "classes") if n_classes > 1 else ""
