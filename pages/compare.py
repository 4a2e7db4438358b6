"""Learn whether the tree helps, try other models and trees, and rerun the papers' experiments."""

import streamlit as st

from hierviz.ui.session import open_page, tabs
from hierviz.ui.views import compare, comparison, fit

LAUNCHERS = {"verdict": compare.verdict_launcher, "what if": compare.what_if_launcher, "papers": compare.paper_launcher}

space = open_page()
with st.container(horizontal=True, vertical_alignment="center"):
    kind = tabs("Question", "compare.kind", {"verdict": "My tree", "what if": "What if", "papers": "The papers"})
    st.space("stretch")
    fit.picker(space.comparisons, "Comparison", "comparison", width=420, label_visibility="collapsed")
with st.container():
    LAUNCHERS[kind](space)

if chosen := fit.chosen(space, space.comparisons, "comparison"):
    comparison.show(space, chosen)
