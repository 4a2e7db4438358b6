"""Upload a table, pick an example or simulate, and check how the data were read."""

import streamlit as st

from hierviz.ui.session import open_page, tabs
from hierviz.ui.views import data, simulation, upload

SOURCES = {"upload": upload.upload_source, "example": data.example_source, "simulate": simulation.simulated_source}

space = open_page()
source, result = st.columns(2, gap="large")

with source:
    SOURCES[tabs("Source", "source", {"upload": "Upload a table", "example": "Examples", "simulate": "Simulate"})](
        space
    )

with result:
    data.summary(space)
    upload.giveaway_button(space)
    data.label_matching(space)
    data.held_out_share(space)
    data.preview(space)
