"""Upload a table, pick an example or simulate, and check how the data were read."""

import streamlit as st

from hierviz.ui.controls import view_tabs
from hierviz.ui.data import overview, simulation, upload
from hierviz.ui.page import open_page

SOURCES = {"upload": upload.upload_source, "example": overview.example_source, "simulate": simulation.simulated_source}

tab = open_page("data")
source, result = st.columns(2, gap="large")

with source:
    SOURCES[view_tabs("Source", {"upload": "Upload a table", "example": "Examples", "simulate": "Simulate"})](tab)

with result:
    overview.result(tab)
