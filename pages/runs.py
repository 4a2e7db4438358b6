"""Reopen, predict with and export a fit."""

import streamlit as st

from hierviz.ui.controls import view_tabs
from hierviz.ui.page import open_page
from hierviz.ui.runs import kept_runs, predicting, uses
from hierviz.ui.shared import jobs
from hierviz.ui.words import hint

TASKS = {"predict": predicting.predictor, "export": uses.downloads, "beside": uses.side_by_side}

tab = open_page("runs")
table, upload = st.columns([3, 1], gap="medium")
with table:
    kept_runs.listing(tab)
    kept_runs.deleted(tab)
with upload:
    kept_runs.importer(tab)

if key := jobs.chosen_key(tab, tab.space.runs):
    with st.container(horizontal=True, vertical_alignment="bottom"):
        jobs.picker(tab, tab.space.runs, width=320)
        kept_runs.management(tab, key)
        st.space("stretch")
        task = view_tabs("Task", {"predict": "Predict new rows", "export": "Take it away", "beside": "Side by side"})
    run = jobs.chosen(tab, tab.space.runs)
    if run is not None and run.is_active and (run.snapshot is None or run.plan.is_approximate):
        jobs.wait_for(run)
    elif run is None or run.snapshot is None:
        hint("This run has no results.")
    else:
        TASKS[task](tab, run)
