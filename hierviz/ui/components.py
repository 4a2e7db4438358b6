"""The two browser components: a Plotly chart that updates in place, and the tree editor.

`st.plotly_chart` remounts whenever its figure changes, so it flickers and loses the zoom.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from hierviz.figures.common import Figure
from hierviz.figures.palette import palette_of
from hierviz.hierarchy.edits import to_lists
from hierviz.hierarchy.tree import Hierarchy
from hierviz.ui.serving import ASSETS


def _component(name: str, **options: Any) -> Callable[..., Any]:
    """Each is an ordinary module in `assets/`, with no build step. The server registers it when it is first used."""
    loader = f'const address = new URL("hierviz-assets/{name}.js", location.href);\n'
    loader += "export default (await import(address.href)).default;\n"
    return st.components.v2.component(f"hierviz_{name}", js=loader, **options)


_chart = _component("chart", isolate_styles=False)
_editor = _component("tree_editor", css=(ASSETS / "tree_editor.css").read_text(encoding="utf-8"))


def chart(
    figure: Figure,
    key: str,
    *,
    view: object = None,
    on_click: Callable[[str], None] | None = None,
    paint: Mapping[str, Any] | None = None,
    on_paint: Callable[[Any], None] | None = None,
) -> None:
    """The zoom is kept for as long as `view` stays the same. A click reports a point's `customdata`."""
    encoded = json.dumps(figure, separators=(",", ":"))
    stamp = hashlib.sha1(encoded.encode(), usedforsecurity=False).hexdigest()
    _chart(
        key=key,
        data={"figure": encoded, "stamp": stamp, "view": str(view), "name": key, "paint": paint},
        height=figure["layout"]["height"],
        on_clicked_change=lambda: (
            on_click and (state := st.session_state[key].get("clicked")) and on_click(state["name"])
        ),
        on_points_change=lambda: (
            on_paint and (state := st.session_state[key].get("points")) and on_paint(state["points"])
        ),
    )


def tree_editor(
    tree: Hierarchy,
    key: str,
    on_edit: Callable[[Any, str], None],
    *,
    epoch: int,
    author: str,
    height: int,
    notes: Mapping[int, str] | None = None,
    sizes: Mapping[int, float] | None = None,
    tray: Sequence[tuple[str, str]] = (),
    compact: bool = False,
    locked: bool = False,
) -> None:
    """The browser owns the working copy, and sends the whole tree after each edit, so that no edit can be lost.

    It takes this tree instead when `epoch` changes, unless it is the `author` of that change.
    """

    def edited() -> None:
        if state := st.session_state[key].get("edit"):
            on_edit(state.get("tree"), str(state.get("author")))

    _editor(
        key=key,
        data={
            "tree": to_lists(tree),
            "epoch": epoch,
            "author": author,
            "names": [name if not label else "" for name, label in zip(tree.names, tree.labels, strict=True)],
            "colours": palette_of(tree).colours,
            "notes": {str(node): note for node, note in (notes or {}).items()},
            "sizes": {str(node): round(size, 1) for node, size in (sizes or {}).items()},
            "tray": [list(item) for item in tray],
            "height": height,
            "compact": compact,
            "locked": locked,
        },
        height=height,
        on_edit_change=edited,
    )
