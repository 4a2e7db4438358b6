"""The heat map of the classes' likeness, in the tree's order and with its groups outlined."""

from typing import Any

import numpy as np

from hierviz.data.trees.lists import from_lists
from hierviz.results.figures.axes import named_axis
from hierviz.results.figures.common import Figure, figure, node_text, packed
from hierviz.results.figures.palette import ACCENT, CONTRAST, INK

MOST_LABELS = 32
_CLEAR = "rgba(138,143,152,0.08)"


def likeness_figure(values: dict[str, Any]) -> Figure:
    tree, cells, names = from_lists(values["tree"]), np.array(values["cells"], dtype=float), values["names"]
    edges, n = np.array(values["spans"]) - 0.5, len(names)
    reach = max(float(np.nanquantile(np.abs(cells), 0.98)), 0.05)
    titles = [node_text(tree, name) + (" and its neighbours" if values["are_pooled"] else "") for name in names]
    heat = {"type": "heatmap", "z": packed(cells) | {"shape": f"{n},{n}"}, "zmin": -reach, "zmax": reach}
    heat |= {"colorscale": [[0, CONTRAST], [0.5, _CLEAR], [1, ACCENT]], "hoverongaps": False}
    heat |= {"colorbar": {"thickness": 10, "len": 0.6, "outlinewidth": 0}}
    heat |= {"text": [[f"{row}<br>{column}" for column in titles] for row in titles]}
    frames = [
        {"type": "rect", "x0": a, "x1": b, "y0": a, "y1": b, "line": {"color": INK, "width": 1.6 / tree.depths[node]}}
        for node in tree.inner_nodes[1:]
        for a, b in [edges[node].tolist()]
        if 1 < b - a < n
    ]
    ticks: dict[str, Any] = {"tickfont": {"size": 11}, "constrain": "domain"}
    places = list(range(n))
    if n > MOST_LABELS:  # name the top-level branches, at their middles; hovering names the classes
        wide = [branch for branch in tree.children[0] if np.ptp(edges[branch]) * MOST_LABELS >= n]
        names, places = [tree.names[branch] for branch in wide], edges[wide].mean(axis=1).tolist()
    x = named_axis(names, range=[-0.55, n - 0.45], **ticks)
    y = named_axis(names, tree=tree, range=[n - 0.45, -0.55], scaleanchor="x", constraintoward="top", **ticks)
    x["tickvals"] = y["tickvals"] = places
    heat["hovertemplate"] = "%{text}<br>likeness %{z:+.2f}<extra></extra>"
    return figure([heat], int(np.clip(180 + 18 * n, 280, 500)), xaxis=x, yaxis=y, shapes=frames)
