"""Draw, paste, upload or pick a tree."""

import streamlit as st

from hierviz.ui.page import open_page
from hierviz.ui.sections import hierarchy, tree_file

tab = open_page("hierarchy")
drawing, side = st.columns([5, 2], gap="medium")

with drawing:
    hierarchy.editor(tab)

with side:
    start, text = st.tabs(["Open and save", "Outline"])
    with start:
        hierarchy.sample_picker(tab)
        with st.container():
            tree_file.file_reader(tab)
        hierarchy.from_the_data(tab)
        hierarchy.downloads(tab)
    with text:
        tree_file.outline_editor(tab)
