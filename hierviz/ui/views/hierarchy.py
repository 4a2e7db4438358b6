"""Where a tree comes from, the editor, and the outline beside it."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from hierviz import limits
from hierviz.errors import InputError, count
from hierviz.hierarchy.edits import from_lists
from hierviz.hierarchy.formats import outline
from hierviz.hierarchy.reading import FORMATS, WRITERS, parse_hierarchy
from hierviz.hierarchy.samples import SAMPLES, sample_tree
from hierviz.hierarchy.tree import Hierarchy
from hierviz.ui.components import tree_editor
from hierviz.ui.session import on_upload
from hierviz.ui.text import hint, notice, refusals
from hierviz.workspace.workspace import Workspace

MOST_IN_TRAY = 200
_HEADERS = {None: "Decide by content", True: "Names the columns", False: "Holds classes"}


def sample_picker(space: Workspace) -> None:
    def pick() -> None:
        if name := st.session_state["sample tree"]:
            space.set_tree(sample_tree(name), "sample")
        st.session_state["sample tree"] = st.session_state["tree file"] = None

    st.selectbox(
        "Sample tree", SAMPLES, None, SAMPLES.__getitem__, key="sample tree", on_change=pick, placeholder="Choose one"
    )


def file_reader(space: Workspace) -> None:
    """A file that cannot be read leaves the tree as it was, and stays at hand so that its format can be corrected."""

    def read(name: str, raw: bytes, form: str | None = None, header: bool | None = None) -> None:
        file: dict[str, Any] = {"name": name, "raw": raw, "format": form, "header": header, "problem": None}
        try:
            reading = parse_hierarchy(raw, form, header)
            space.set_tree(reading.hierarchy)
            file |= {"format": reading.format, "notices": reading.notices}
        except InputError as error:
            file["problem"] = f"{name}: {error}"
        st.session_state["tree file"] = file

    on_upload(
        "Hierarchy file", "tree", read, limits.HIERARCHY_BYTES, help="Newick, an outline, paths, pairs, levels or JSON."
    )
    if not (file := st.session_state.get("tree file")):
        return
    if file["problem"]:
        notice(file["problem"], "error")
    else:
        notice([f"{file['name']} was read as: {FORMATS[file['format']]}.", *file["notices"]], "good")
    formats = {None: "Decide by content"} | FORMATS
    form = st.selectbox("Format", formats, list(formats).index(file["format"]), formats.__getitem__)
    header = file["header"]
    if form not in ("newick", "json", "outline", "obo"):
        header = st.selectbox("First row", _HEADERS, list(_HEADERS).index(header), _HEADERS.__getitem__)
    if (form, header) != (file["format"], file["header"]):
        read(file["name"], file["raw"], form, header)
        st.rerun()


def starters(space: Workspace) -> None:
    """Trees made from the data, and the way back to one's own."""
    with st.container(horizontal=True), refusals():
        if st.button("Flat tree", help="Every label of the data, directly under the root."):
            labels = space.matching.counts
            space.set_tree(Hierarchy.flat([name for name in space.source.hierarchy.leaves if name in labels]), "data")
            st.rerun()
        if st.button("Suggest a tree", help="Group the classes whose training rows look alike."):
            space.suggest_tree()
            st.rerun()
        if space.earlier_tree and st.button("Restore my last tree"):
            space.set_tree(space.earlier_tree)
            st.rerun()


def editor(space: Workspace) -> None:
    def edited(lists: Any, author: str) -> None:
        try:
            space.set_tree(from_lists(lists), author=author)
        except InputError as error:
            st.session_state["edit problem"] = f"That edit was not saved. {error}"

    tree, matching = space.tree, space.matching
    rows = np.zeros(len(tree), dtype=int)
    for label, node in matching.matched.items():
        rows[[0, *tree.path(node)]] += matching.counts[label]
    tree_editor(
        tree,
        "editor",
        edited,
        epoch=space.tree_epoch,
        author=space.tree_author,
        height=540,
        notes={node: f"{n:,}" for node, n in enumerate(rows)} if matching.matched else None,
        tray=[(label, count(matching.counts[label], "row")) for label in matching.unmatched[:MOST_IN_TRAY]],
    )
    counted = f" Numbers count the rows of {space.source.name}." if matching.matched else ""
    hint(
        f"{count(len(tree.leaves), 'class', 'classes')} in {count(tree.height, 'level')}.{counted} Drag a node onto "
        "its new parent, double-click to rename, and Shift-click to select several. “?” lists the keys."
    )
    if problem := st.session_state.pop("edit problem", None):
        notice(problem, "error")


def outline_editor(space: Workspace) -> None:
    with st.form("outline", border=False):
        key = f"outline {space.tree_epoch}"
        text = st.text_area(
            "One node a line, indented. Any other format can be pasted too.", outline.write(space.tree), 430, key=key
        )
        if st.form_submit_button("Use this tree"):
            with refusals():
                space.set_tree(parse_hierarchy(text).hierarchy)
                st.rerun()


def downloads(space: Workspace) -> None:
    with st.container(horizontal=True):
        for form, (write, suffix) in WRITERS.items():
            st.download_button(FORMATS[form], partial(write, space.tree), f"tree{suffix}", icon=":material/download:")
