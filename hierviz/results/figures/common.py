"""What all figures share. A figure is a plain dictionary, which is ten times cheaper than a `go.Figure`.

Text and grid colours are left to the browser, which knows the theme.
"""

import base64
import html
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image

from hierviz.base.arrays import Array
from hierviz.base.errors import shorten
from hierviz.data.trees.tree import Hierarchy

Figure = dict[str, Any]
Trace = dict[str, Any]

ACCENT = "#3b7dd8"
CONTRAST = "#e0661b"
MUTED = "#8a8f98"
FAINT = "rgba(138,143,152,0.22)"
INK = "currentColor"
"""A colour that the browser replaces by the theme's text colour."""
PAGE = "Canvas"
"""A colour that the browser replaces by the theme's background."""
SERIES = ("#3b7dd8", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8f98", "#8661c5")


def figure(traces: list[Trace], height: int, **layout: Any) -> Figure:
    base = {"height": height, "margin": {"l": 8, "r": 8, "t": 8, "b": 8}, "showlegend": False, "hovermode": "closest"}
    return {"data": traces, "layout": base | layout}


def in_ink(part: Any, colour: str) -> Any:
    """Set a figure, or a part of one, in an ink on a white page. In a browser, `theme.js` does this."""
    if isinstance(part, dict):
        return {
            key: {INK: colour, PAGE: "white"}[item] if key == "color" and item in (INK, PAGE) else in_ink(item, colour)
            for key, item in part.items()
        }
    return [in_ink(item, colour) for item in part] if isinstance(part, list) else part


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 6, "font": {"size": 12.5}},
        "automargin": True,
        "ticks": "",
        "zeroline": False,
    } | options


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
    return {
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 11}},
    }


def text(name: object, most: int = 80) -> str:
    """Make a user's words safe from Plotly's own HTML. Pass them through `text`, never through `hovertemplate`."""
    return html.escape(shorten(str(name), most), quote=False)


def node_text(tree: Hierarchy, name: str, most: int = 80) -> str:
    """Return a node's title, with its code beside it in a quieter style; or its name."""
    if name not in tree.titles:
        return text(name, most)
    return f'{text(tree.titles[name], most)} <span style="color:{MUTED};font-size:0.85em">{text(name, 12)}</span>'


def packed(values: Any) -> dict[str, str]:
    """Return numbers as one of Plotly's typed arrays, which also carries NaN."""
    return {"dtype": "f4", "bdata": base64.b64encode(np.asarray(values, dtype="<f4").tobytes()).decode()}


def line(x: Any, y: Any, colour: str, width: float = 1.5, dash: str = "solid", **options: Any) -> Trace:
    style = {"color": colour, "width": width, "dash": dash}
    return {
        "type": "scatter",
        "mode": "lines",
        "x": packed(x),
        "y": packed(y),
        "line": style,
        "hoverinfo": "skip",
    } | options


def polyline(points: Any, colour: str, width: float, **options: Any) -> Trace:
    """Draw a line through (x, y) points, with a gap at each NaN."""
    x, y = np.reshape(points, (-1, 2)).T
    return line(x, y, colour, width, **options)


def bars(low: Any, high: Any, y: Any, colour: str, width: float, **options: Any) -> Trace:
    """Draw horizontal intervals, as one trace."""
    gaps = np.full(len(y), np.nan)
    return line(
        np.column_stack([low, high, gaps]).ravel(), np.column_stack([y, y, gaps]).ravel(), colour, width, **options
    )


def dots(x: Any, y: Any, hover: list[str] | str, marker: dict[str, Any], **options: Any) -> Trace:
    trace = {"type": "scatter", "mode": "markers", "x": packed(x), "y": packed(y), "marker": marker}
    return trace | {"hovertext": hover, "hoverinfo": "text"} | options


def dots_at(points: Array, hover: list[str] | str, marker: dict[str, Any], **options: Any) -> Trace:
    return dots(points[:, 0], points[:, 1], hover, marker, **options)


def png(pixels: Array) -> str:
    """Return a data address for an array of bytes shaped (rows, columns, 3 or 4)."""
    buffer = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(buffer, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
