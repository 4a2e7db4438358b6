"""Each tree's share of the variance between classes."""

from collections.abc import Sequence

import numpy as np

from hierviz.analysis.evaluation.shrinkage import Relevance
from hierviz.results.figures.axes import axis, named_axis
from hierviz.results.figures.common import Figure, figure, interval_bars, packed, text
from hierviz.results.figures.palette import ACCENT, INK, MUTED


def shares_figure(found: Sequence[Relevance]) -> Figure:
    rows, (titles, *figures) = np.arange(len(found)), zip(*found, strict=True)
    (means, low, high), hover = np.array(figures), [text(share, 120) for share in found]
    shares = {"type": "bar", "orientation": "h", "x": packed(means), "y": packed(rows), "width": 0.6}
    looks = {"marker": {"color": [ACCENT] * (len(rows) - 1) + [MUTED]}, "hovertext": hover, "hoverinfo": "text"}
    names = named_axis(titles, range=[len(rows) - 0.5, -0.5])
    names["ticktext"] = [f"{name}  <b>{mean:.0%}</b>" for name, mean in zip(names["ticktext"], means, strict=True)]
    return figure(
        [shares | looks, interval_bars(low, high, rows, INK, 2)],
        max(70 + 46 * len(rows), 340),
        xaxis=axis("share of the variance between classes", tickformat=".0%", range=[0, 1.02], dtick=0.25),
        yaxis=names,
    )
