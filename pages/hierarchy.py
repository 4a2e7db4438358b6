"""Draw, paste, upload or pick a tree."""

import streamlit as st

from hierviz.ui.session import open_page
from hierviz.ui.text import heading
from hierviz.ui.views import hierarchy

space = open_page()
drawing, side = st.columns([5, 2], gap="medium")

with drawing:
    hierarchy.editor(space)

with side:
    start, text = st.tabs(["Open and save", "Outline"])
    with start:
        hierarchy.sample_picker(space)
        hierarchy.file_reader(space)
        heading("From the data", space.source.name)
        hierarchy.starters(space)
        heading("Download")
        hierarchy.downloads(space)
    with text:
        hierarchy.outline_editor(space)
