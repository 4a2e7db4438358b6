"""One colour and marker for each node, everywhere: hue by top-level branch, shade by leaf, shape as a second cue."""

import colorsys
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hierviz.arrays import Array
from hierviz.hierarchy.tree import Hierarchy

# Okabe and Ito's colours, then Paul Tol's: both were chosen for colour-blind readers.
_HUES = ("0072b2", "e69f00", "009e73", "cc79a7", "d55e00", "56b4e9", "999933", "7a5fd0", "aa3355", "44aa99", "888888")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "triangle-down", "star", "pentagon")


@dataclass(frozen=True)
class Palette:
    rgb: Array
    colours: list[str]
    symbols: list[str]


@lru_cache(maxsize=32)
def palette_of(tree: Hierarchy) -> Palette:
    top = 0
    while len(tree.children[top]) == 1:
        top += 1
    rgb, symbols = np.full((len(tree), 3), 138), ["circle"] * len(tree)
    branches = tree.children[top]
    for number, (branch, stop) in enumerate(zip(branches, (*branches[1:], len(tree)), strict=False)):
        hue, light, saturation = colorsys.rgb_to_hls(
            *(byte / 255 for byte in bytes.fromhex(_HUES[number % len(_HUES)]))
        )
        first, last = tree.spans[branch]
        for node in range(branch, stop):
            position = (tree.spans[node].mean() - first) / (last - first) - 0.5  # from -0.5 to 0.5 across the branch
            turn = 0.12 if hue < 0.3 else -0.12  # lighter shades lean toward yellow, as they do in nature
            shade = (hue + turn * position) % 1, 0.55 + 0.54 * position, min(saturation, 0.78)
            rgb[node] = np.round(
                255 * np.array(colorsys.hls_to_rgb(*(shade if last - first > 1 else (hue, light, saturation))))
            )
            symbols[node] = _SYMBOLS[(tree.spans[node, 0] if not tree.children[node] else number) % len(_SYMBOLS)]
    return Palette(rgb, ["#" + bytes(colour.tolist()).hex() for colour in rgb], symbols)
