"""Upload a table, pick an example or simulate, and check how the data were read."""

import streamlit as st

from hierviz.ui.controls import view_tabs
from hierviz.ui.page import open_page
from hierviz.ui.sections import data, simulation, upload

SOURCES = {"upload": upload.upload_source, "example": data.example_source, "simulate": simulation.simulated_source}

tab = open_page("data")
source, result = st.columns(2, gap="large")

with source:
    SOURCES[view_tabs("Source", {"upload": "Upload a table", "example": "Examples", "simulate": "Simulate"})](tab)

with result:
    data.result(tab)
