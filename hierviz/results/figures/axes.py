"""The axes of a figure, and its legend."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.common import node_text, text


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    heading = {"text": title, "standoff": 6, "font": {"size": 12.5}}
    return {"title": heading, "automargin": True, "ticks": "", "zeroline": False} | options


def log_axis(title: str, low: float, high: float, **options: Any) -> dict[str, Any]:
    """Make an axis for positive values, with round ticks that suit the range that they cover."""
    decades = np.log10(high / low)
    powers = np.arange(np.floor(np.log10(low)) - 1, np.ceil(np.log10(high)) + 1, max(int(decades // 4), 1))
    steps: list[float] = (
        [1] if decades > 2.2 else [1, 3] if decades > 1.2 else [1, 2, 5] if decades > 0.6 else [1, 1.5, 2, 3, 5, 7]
    )
    if decades < 0.35:
        steps = [1, 1.1, 1.2, 1.4, 1.6, 1.8, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9]
    ticks = np.outer(10.0**powers, steps).ravel()
    return axis(title, type="log", tickvals=ticks.tolist(), ticktext=[f"{tick:g}" for tick in ticks], **options)


def named_axis(names: Iterable[str], title: str = "", tree: Hierarchy | None = None, **options: Any) -> dict[str, Any]:
    """Put names at 0, 1, 2 … On a category axis, Plotly would merge `1` and `01`, and read some names as dates.

    With a `tree`, they are those of its nodes.
    """
    texts = [text(name, 26) if tree is None else node_text(tree, name, 26) for name in names]
    return axis(title, tickvals=list(range(len(texts))), ticktext=texts, showgrid=False, ticklabelstandoff=4, **options)


def hidden_axis(**options: Any) -> dict[str, Any]:
    return {"visible": False, "fixedrange": True} | options


def top_legend() -> dict[str, Any]:
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 11}}
    return {"showlegend": True, "legend": legend}
