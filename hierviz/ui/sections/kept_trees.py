"""Trees that a workspace keeps by name, to come back to and to compare."""

import itertools
from functools import partial

import streamlit as st

from hierviz.errors import count
from hierviz.ui import controls
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, plain
from hierviz.workspace import changes


def kept_trees(tab: Tab) -> None:
    now = tab.now
    if now.drawing.hierarchy is not None:
        fresh = next(name for number in itertools.count(1) if (name := f"Tree {number}") not in now.setup.kept)
        controls.text_form("Keep this tree as", fresh, "Keep", tab.changer(changes.keep_tree), "keep the tree")
    for name, kept in now.setup.kept.items():
        assert kept.hierarchy is not None
        is_in_use = kept.hierarchy == now.drawing.hierarchy
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            with st.container(gap=None):
                plain(name)
                hint(count(len(kept.hierarchy.leaves), "class", "classes") + (", in use" if is_in_use else ""))
            controls.button(
                "Open", partial(tab.change, changes.use_kept_tree, name), f"open {name}", disabled=is_in_use
            )
            controls.button(
                "Delete", partial(tab.change, changes.drop_kept_tree, name), f"drop {name}", type="tertiary"
            )
    hint("The Compare page sets kept trees against each other, and against flat.")
