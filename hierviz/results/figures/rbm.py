"""The RBMs' pictures: branches on the tree, accuracy by node, and tiles of images."""

from collections.abc import Mapping, Sequence

import numpy as np

from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.axes import axis, hidden_axis
from hierviz.results.figures.common import Figure, dots, figure, interval_bars, node_text, png, text
from hierviz.results.figures.palette import ACCENT, FAINT
from hierviz.results.figures.tree import Outline, marker_sizes

_NEGATIVE, _NEUTRAL, _POSITIVE = np.array([[224, 102, 27], [245, 245, 245], [25, 85, 170]])
_TILE_PIXELS = 56


def branch_figure(tree: Hierarchy, names: Sequence[str], norms: Array, cosines: Array) -> Figure:
    outline = Outline.of(tree, leaves=True)
    drawn = {tree.index[name]: branch for branch, name in enumerate(names) if tree.index[name] in outline.rows}
    rows, chosen = np.array([outline.rows[node] for node in drawn]), list(drawn.values())
    has_ancestors = not np.isnan(cosines).all()
    values, title = (cosines[chosen], "|cosine| with its ancestors") if has_ancestors else (norms[chosen], "length")
    hover = [f"{text(names[branch])}: {value:.3f}" for branch, value in zip(chosen, values, strict=True)]
    beside = [
        interval_bars(0 * values, values, rows, ACCENT, 2),
        dots(values, rows, hover, {"color": ACCENT, "size": 9}),
    ]
    lengths = {node: float(norms[branch]) for node, branch in drawn.items()}
    captions = {node: f"· length <b>{length:.1f}</b>" for node, length in lengths.items()}
    extent = {"range": [-0.03, 1]} if has_ancestors else {"rangemode": "tozero"}
    x = axis(title, domain=[0.53, 1], anchor="y") | extent
    return outline.figure(beside, captions, marker_sizes(lengths), xaxis2=x)


def node_accuracy_figure(tree: Hierarchy, tallies: Mapping[int, tuple[int, int]]) -> Figure:
    outline = Outline.of(tree)
    drawn = {node: tally for node, tally in tallies.items() if node in outline.rows}
    rows = np.array([outline.rows[node] for node in drawn])
    accuracy = np.array([100 * right / reached for reached, right in drawn.values()])
    hover = [
        f"{node_text(tree, tree.names[node])}: {right:,} of {reached:,}" for node, (reached, right) in drawn.items()
    ]
    mistakes = {node: reached - right for node, (reached, right) in drawn.items()}
    beside = [
        interval_bars(accuracy, np.full(len(rows), 100), rows, FAINT, 12),
        dots(accuracy, rows, hover, {"color": ACCENT, "size": 10}),
    ]
    captions = {node: f"<b>{n:,} wrong</b>" for node, n in mistakes.items()}
    x = axis("accuracy at the node, %", domain=[0.53, 1], anchor="y")
    return outline.figure(beside, captions, marker_sizes(mistakes), xaxis2=x)


def tile_figure(images: Array, shape: tuple[int, int], per_row: int, height: int, labels: Sequence[str] = ()) -> Figure:
    """Draw images as tiles. Blue is positive and orange negative, each tile on its own scale."""
    zoom = max(_TILE_PIXELS // max(shape), 1)
    (tall, wide), gap = (side * zoom for side in shape), 4
    step = tall + (18 if labels else gap)
    canvas = np.zeros((-(-len(images) // per_row) * step, per_row * (wide + gap), 4))
    captions = []
    for number, image in enumerate(images):
        top, left = number // per_row * step, number % per_row * (wide + gap)
        strength = np.kron(image.reshape(shape) / max(np.abs(image).max(), 1e-30), np.ones((zoom, zoom)))[..., None]
        tile = canvas[top : top + tall, left : left + wide]
        tile[..., :3] = _NEUTRAL + np.abs(strength) * (np.where(strength > 0, _POSITIVE, _NEGATIVE) - _NEUTRAL)
        tile[..., 3] = 255
        if labels:
            where = {"x": left + wide / 2, "y": top + tall, "yanchor": "top", "showarrow": False}
            captions.append(where | {"text": text(labels[number], 10), "font": {"size": 11}})
    trace = {"type": "image", "source": png(canvas), "hoverinfo": "skip"}
    return figure([trace], height, xaxis=hidden_axis(), yaxis=hidden_axis(), annotations=captions)
