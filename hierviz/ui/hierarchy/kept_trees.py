"""A workspace's named trees: to come back to, to check, and to compare or fit together."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from hierviz.base import limits
from hierviz.base.errors import count
from hierviz.base.notices import Notice
from hierviz.data.trees.tree import Hierarchy
from hierviz.ui import controls
from hierviz.ui.hierarchy.tree_file import parse_for_data
from hierviz.ui.tab import Message, Tab
from hierviz.ui.words import hint, plain
from hierviz.workspace import changes, named_trees


def kept_trees(tab: Tab) -> None:
    now = tab.now
    if now.drawing.hierarchy is not None:
        fresh = next(name for number in itertools.count(1) if (name := f"Tree {number}") not in now.setup.kept)
        controls.text_form("Keep this tree as", fresh, "Keep", tab.changer(changes.keep_tree), "keep the tree")
    for key, tree in named_trees.of_data(now).items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            _row(tab, named_trees.title_of(tree), tree, partial(tab.change, changes.use_data_tree, key), key)
    for name, kept in now.setup.kept.items():
        assert kept.hierarchy is not None
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            _row(tab, name, kept.hierarchy, partial(tab.change, changes.use_kept_tree, name), name)
            controls.button(
                "Delete", partial(tab.change, changes.drop_kept_tree, name), f"drop {name}", type="tertiary"
            )
    hint("A fit can take any of these beside the tree in use, and Compare tests them. Open one to check it.")
    controls.uploader("Keep a tree from a file", partial(_keep_file, tab), limits.HIERARCHY_BYTES)


def _row(tab: Tab, title: str, tree: Hierarchy, use: Callable[[], object], key: str) -> None:
    is_in_use = tree == tab.now.drawing.hierarchy
    with st.container(gap=None):
        plain(title)
        hint(count(len(tree.leaves), "class", "classes") + (", in use" if is_in_use else ""))
    controls.button("Open", use, f"open {key}", disabled=is_in_use)


def _keep_file(tab: Tab, name: str, raw: bytes) -> None:
    reading = parse_for_data(tab, raw)
    tab.change(changes.keep_tree_file, reading.hierarchy, Path(name).stem)
    if doubts := [found for found in reading.notices if found.kind == "warning"]:
        tab.message = Message(Notice(f"{name}: {' '.join(doubts)}", "warning"), "Undo", tab.undo)
