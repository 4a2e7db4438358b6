"""Draw, paste, upload or pick a tree, and see how the data regard it."""

import streamlit as st

from hierviz.ui.hierarchy import checking, editor, tree_file
from hierviz.ui.hierarchy.kept_trees import kept_trees
from hierviz.ui.page import open_page

tab = open_page("hierarchy")
drawing, side = st.columns([5, 2], gap="medium")

with drawing:
    shown = checking.score_line(tab)
    editor.editor(tab, shown)
    checking.legend(shown)
    checking.reasons(tab, shown)

with side:
    with st.container():
        checking.advice_list(tab, shown)
    start, text, kept = st.tabs(["Open and save", "Outline", "My trees"])
    with start:
        editor.sample_picker(tab)
        with st.container():
            tree_file.file_reader(tab)
        editor.from_the_data(tab)
        editor.downloads(tab)
    with text:
        tree_file.outline_editor(tab, is_scored=shown.has_score)
    with kept:
        kept_trees(tab)
