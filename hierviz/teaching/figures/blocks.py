"""What a Playground or a lesson shows, as plain values. The app draws them, and an exported page stores them.

Both use the same scripts, so neither the blocks nor those scripts may need Streamlit.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.common import Figure
from hierviz.results.figures.frames import Slider
from hierviz.results.figures.palette import Palette
from hierviz.results.figures.views.base import Marks

TREE, SCORES = "play-tree", "scores"
"""The names under which a slider's frames reach the tree and the bars."""


class Markup(NamedTuple):
    html: str


class Chart(NamedTuple):
    figure: Figure
    key: str
    file: str
    """The picture's name when it is saved."""
    view: object = None
    """The zoom is kept for as long as this stays the same."""
    can_pick: bool = False
    is_map: bool = False
    fills: bool = True
    """Whether it takes the height that its column has left."""
    caption: str = ""
    """What its marks mean, for print."""


class Tree(NamedTuple):
    tree: Hierarchy
    palette: Palette
    marks: Marks
    picked: str
    check: Mapping[str, Any] | None = None


class Box(NamedTuple):
    """Blocks one under another, unless `stage.css` has another layout for the key."""

    blocks: Sequence["Block"]
    key: str | None = None
    has_gaps: bool = True


Block = Markup | Chart | Tree | Slider | Box
