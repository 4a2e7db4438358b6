"""A table with no labels: the offer to classify its text from the tree's titles."""

import streamlit as st

from hierviz.base.errors import InputError, count
from hierviz.ui import controls
from hierviz.ui.data import text
from hierviz.ui.page import page_file
from hierviz.ui.runs.predicting import hold_rows
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, hint, notice, plain


def offer(tab: Tab) -> None:
    now = tab.now
    heading(f"{now.upload.name} has no labels", count(len(now.table.lines), "row"))
    try:
        X = now.unlabelled_texts
    except InputError as error:
        notice(str(error), "error")
        return
    plain(
        "Each row can still get the class whose title its text is most like. Without labels, that answer is untested."
    )
    with st.container(gap="xsmall"):
        text.text_choice(tab, X)
        bar = st.empty()
    tree = now.drawing.hierarchy
    with st.container(gap="xsmall"):
        if tree is not None:
            hint(f"The tree in use has {count(len(tree.leaves), 'class', 'classes')}: {tree.mention(tree.leaves, 3)}.")
            controls.button("Classify the rows", lambda: _classify(tab), type="primary", icon=":material/play_arrow:")
        label = "Next: open a tree whose classes have titles" if tree is None else "Or open another tree"
        st.page_link(page_file("hierarchy"), label=label, icon=":material/account_tree:")
    text.read_ahead(tab, X, bar)


def _classify(tab: Tab) -> None:
    now = tab.shown_inputs()
    hold_rows(tab, now.upload.name, now.raw, now.upload.options)
    tab.look("run", tab.space.start_from_titles(now).id)
    tab.look("Task", "predict")
    tab.go_to("runs")
