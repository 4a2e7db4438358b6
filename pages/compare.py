"""Learn whether the tree helps, try other models and trees, and rerun the papers' experiments."""

import streamlit as st

from hierviz.ui.compare import launchers, report
from hierviz.ui.controls import view_tabs
from hierviz.ui.page import open_page
from hierviz.ui.shared import jobs

LAUNCHERS = {
    "verdict": launchers.verdict_launcher,
    "what if": launchers.what_if_launcher,
    "papers": launchers.paper_launcher,
}

tab = open_page("compare")
with st.container(horizontal=True, vertical_alignment="center"):
    kind = view_tabs("Question", {"verdict": "My tree", "what if": "What if", "papers": "The papers"})
    st.space("stretch")
    jobs.picker(tab, tab.space.comparisons, width=420, label_visibility="collapsed")
with st.container():
    LAUNCHERS[kind](tab)

jobs.follow_chosen(tab, tab.space.comparisons, report.follow, interval=1.0)
