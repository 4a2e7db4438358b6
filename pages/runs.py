"""Reopen, predict with and export a fit."""

import streamlit as st

from hierviz.ui.session import open_page, tabs
from hierviz.ui.text import hint
from hierviz.ui.views import fit, runs

space = open_page()
table, upload = st.columns([3, 1], gap="medium")
with table:
    runs.listing(space)
with upload:
    runs.importer(space)

if space.runs.cards():
    with st.container(horizontal=True, vertical_alignment="bottom"):
        runs.management(space, fit.picker(space.runs, "Run", "run", width=320))
        st.space("stretch")
        task = tabs(
            "Task", "runs.task", {"predict": "Predict new rows", "export": "Take it away", "beside": "Side by side"}
        )
    run = fit.chosen(space, space.runs, "run")
    if run is None or run.snapshot is None:
        hint("This run has no results.")
    elif task == "predict":
        runs.predictor(run)
    elif task == "export":
        runs.downloads(run)
    else:
        runs.side_by_side(space, run)
