"""The confusion matrix, in the tree's order."""

import numpy as np

from hierviz.analysis.evaluation.by_node import positions_among
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.axes import named_axis
from hierviz.results.figures.common import Figure, Trace, figure, node_text, packed
from hierviz.results.figures.palette import INK, palette_of

MOST_NODES = 150
MOST_LABELS = 30


def confusion_figure(predictions: Predictions, tree: Hierarchy, top: int, level: list[int], height: int) -> Figure:
    """Draw the confusion among the nodes of a cut under `top`. A click on a cell reports its two nodes.

    Below the root, a last column counts the rows that went to another part of the tree.
    """
    true, predicted = (positions_among(tree, level, own) for own in (predictions.truth, predictions.predicted))
    counts = np.zeros((len(level), len(level) + (np.ptp(tree.spans[level]) < len(tree.leaves))), dtype=int)
    np.add.at(counts, (true[true >= 0], predicted[true >= 0]), 1)
    names, palette = [tree.names[node] for node in level], palette_of(tree)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    words = [*(node_text(tree, name) for name in names), "a class elsewhere"]
    hover = [
        [f"{n:,} of {words[i]}<br>taken for {words[j]}" if n else "" for j, n in enumerate(row)]
        for i, row in enumerate(counts)
    ]
    cells = [
        [f"{level[i]} {level[j]}" if n and j < len(level) else "" for j, n in enumerate(row)]
        for i, row in enumerate(counts)
    ]
    colours = [[0, "rgba(59,125,216,0)"], [0.001, "rgba(59,125,216,0.15)"], [1, "rgba(59,125,216,0.8)"]]
    traces = [
        {"type": "heatmap", "z": shares.round(3).tolist(), "text": hover, "hoverinfo": "text", "showscale": False}
        | {"colorscale": colours, "zmin": 0, "zmax": 1, "customdata": cells}
    ]
    if len(level) <= 16:
        true, predicted = np.nonzero(counts)
        numbers: Trace = {"x": packed(predicted), "y": packed(true), "text": [str(n) for n in counts[true, predicted]]}
        traces.append({"type": "scatter", "mode": "text", "hoverinfo": "skip", "textfont": {"color": INK}} | numbers)

    branches = [] if set(level) <= set(tree.children[top]) else list(tree.children[top])
    edges = np.searchsorted(tree.spans[level, 0], tree.spans[branches]) - 0.5
    frames = [
        {"type": "rect", "x0": a, "x1": b, "y0": a, "y1": b, "line": {"color": palette.colours[branch], "width": 1.5}}
        for branch, (a, b) in zip(branches, edges.tolist(), strict=True)
        if b - a > 1
    ]
    ticks: dict[str, object] = {"tickfont": {"size": 11}}
    if len(level) > MOST_LABELS:  # name the top-level branches, at their middles; hovering names the classes
        widths = zip(branches, np.ptp(edges, axis=1), strict=True)
        names = [tree.names[branch] if width * MOST_LABELS >= len(level) else "" for branch, width in widths]
    x = named_axis(names, "predicted", tree, range=[-0.55, counts.shape[1] - 0.45], **ticks)
    y = named_axis(names, "true", tree, range=[len(level) - 0.45, -0.55], **ticks)
    if len(level) > MOST_LABELS:
        x["tickvals"] = y["tickvals"] = edges.mean(axis=1).tolist()
    if counts.shape[1] > len(level):
        x["tickvals"], x["ticktext"] = [*x["tickvals"], len(level)], [*x["ticktext"], "elsewhere"]
    is_crowded = len(names) * max((len(tree.caption(name)) for name in names), default=0) > 60
    x["tickangle"] = -35 if is_crowded else 0  # Plotly's own slant loses the last names
    margin = {"l": 8, "r": 8, "t": 30, "b": 8}  # so that the chart's buttons cover no cell
    return figure(traces, height, xaxis=x, yaxis=y, shapes=frames, margin=margin)
