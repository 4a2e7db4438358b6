"""The figures' colours. A node keeps its look everywhere: hue by top branch, shade by leaf, shape as a second cue."""

import colorsys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hierviz.base.arrays import Array
from hierviz.data.trees.edits import members
from hierviz.data.trees.tree import Hierarchy

ACCENT = "#3b7dd8"
CONTRAST = "#e0661b"
MUTED = "#8a8f98"
FAINT = "rgba(138,143,152,0.22)"
INK = "currentColor"
"""A colour that the browser replaces by the theme's text colour."""
PAGE = "Canvas"
"""A colour that the browser replaces by the theme's background."""
_SERIES = ("#3b7dd8", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8f98", "#8661c5")

# Okabe and Ito's colours, then Paul Tol's: both were chosen for colour-blind readers.
_HUES = ("0072b2", "e69f00", "009e73", "cc79a7", "d55e00", "56b4e9", "999933", "7a5fd0", "aa3355", "44aa99", "888888")
_SYMBOLS = (
    *("circle", "square", "diamond", "triangle-up", "pentagon", "star"),
    *("triangle-down", "hourglass", "hexagram", "triangle-left", "bowtie", "triangle-right"),
)
"""The markers' shapes. There is no cross, which marks the truth. `ui/assets/tree_symbols.js` draws the same ones."""


@dataclass(frozen=True)
class Palette:
    rgb: Array
    symbols: list[str]

    @cached_property
    def colours(self) -> list[str]:
        return ["#" + bytes(colour.tolist()).hex() for colour in self.rgb]

    def marker(self, nodes: Collection[int]) -> dict[str, Any]:
        """Return the colours and symbols of these nodes, as part of a trace's marker."""
        return {"color": [self.colours[node] for node in nodes], "symbol": [self.symbols[node] for node in nodes]}


def series_colour(number: int) -> str:
    return _SERIES[number % len(_SERIES)]


@lru_cache(maxsize=32)
def palette_of(tree: Hierarchy, like: Hierarchy | None = None) -> Palette:
    """Colour a tree. Its classes keep their looks in `like`, if given. A group that `like` lacks blends its members."""
    if like is None or like == tree:
        return _own_palette(tree)
    theirs, twins = palette_of(like), {members(like, node): node for node in reversed(range(len(like)))}
    of_leaves = theirs.rgb[[like.index[leaf] for leaf in tree.leaves]]
    rgb, symbols = np.array([of_leaves[slice(*span)].mean(axis=0) for span in tree.spans], int), ["circle"] * len(tree)
    for node in range(len(tree)):
        twin = twins.get(members(tree, node)) if tree.children[node] else like.index[tree.names[node]]
        if twin is not None:
            rgb[node], symbols[node] = theirs.rgb[twin], theirs.symbols[twin]
    return Palette(rgb, symbols)


def _own_palette(tree: Hierarchy) -> Palette:
    top = 0
    while len(tree.children[top]) == 1:
        top += 1
    rgb, symbols = np.full((len(tree), 3), 138), ["circle"] * len(tree)
    branches = tree.children[top]
    for number, (branch, stop) in enumerate(zip(branches, (*branches[1:], len(tree)), strict=False)):
        channels = bytes.fromhex(_HUES[number % len(_HUES)])
        hue, light, saturation = colorsys.rgb_to_hls(*(byte / 255 for byte in channels))
        first, last = tree.spans[branch]
        middle = 0.41 if 0.13 < hue < 0.5 else 0.47 if hue < 0.13 else 0.56  # so that all look about as light
        for node in range(branch, stop):
            # From 0.5 down to -0.5 across the branch. Lists often end with their rare classes, which need strong marks.
            position = 0.5 - (tree.spans[node].mean() - first) / (last - first)
            turn = 0.09 if hue < 0.3 else -0.07  # lighter shades lean toward yellow, as they do in nature
            shade = (hue + turn * position) % 1, middle + 0.24 * position, min(saturation, 0.72)
            colour = colorsys.hls_to_rgb(*(shade if last - first > 1 else (hue, light, saturation)))
            rgb[node] = np.round(255 * np.array(colour))
            symbols[node] = _SYMBOLS[(tree.spans[node, 0] if not tree.children[node] else number) % len(_SYMBOLS)]
    return Palette(rgb, symbols)
