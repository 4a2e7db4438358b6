"""What all figures share. A figure is a plain dictionary, which is ten times cheaper than a `go.Figure`.

Text and grid colours are left to the browser, which knows the theme.
"""

import base64
import html
import io
from typing import Any

import numpy as np
from PIL import Image

from hierviz.base.arrays import Array
from hierviz.base.errors import shorten
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.palette import INK, MUTED, PAGE

Figure = dict[str, Any]
Trace = dict[str, Any]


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
    trace = {"type": "scatter", "mode": "lines", "x": packed(x), "y": packed(y), "line": style}
    return trace | {"hoverinfo": "skip"} | options


def polyline(points: Any, colour: str, width: float, **options: Any) -> Trace:
    """Draw a line through (x, y) points, with a gap at each NaN."""
    x, y = np.reshape(points, (-1, 2)).T
    return line(x, y, colour, width, **options)


def interval_bars(low: Any, high: Any, y: Any, colour: str, width: float, **options: Any) -> Trace:
    """Draw horizontal intervals, as one trace."""
    gaps = np.full(len(y), np.nan)
    return polyline(np.column_stack([low, y, high, y, gaps, gaps]), colour, width, **options)


def dots(x: Any, y: Any, hover: list[str] | str, marker: dict[str, Any], **options: Any) -> Trace:
    trace = {"type": "scatter", "mode": "markers", "x": packed(x), "y": packed(y), "marker": marker}
    return trace | {"hovertext": hover, "hoverinfo": "text"} | options


def dots_at(points: Array, hover: list[str] | str, marker: dict[str, Any], **options: Any) -> Trace:
    return dots(points[:, 0], points[:, 1], hover, marker, **options)


def shaded_band(colour: str, **extent: Any) -> dict[str, Any]:
    """Return a shape that shades a rectangle, behind the traces."""
    return {"type": "rect", "fillcolor": colour, "line": {"width": 0}, "layer": "below"} | extent


def png(pixels: Array) -> str:
    """Return a data address for an array of bytes shaped (rows, columns, 3 or 4)."""
    buffer = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(buffer, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
