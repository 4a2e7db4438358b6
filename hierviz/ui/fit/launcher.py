"""Choosing a model, and starting a fit."""

from functools import partial

import streamlit as st

from hierviz.data.tables.splits import describe_split
from hierviz.models.catalogue import CATALOGUE, titles
from hierviz.ui import controls
from hierviz.ui.fit import prior as prior_view
from hierviz.ui.shared import jobs
from hierviz.ui.shared.fit_inputs import data_are_ready, further_trees, one_tree_hint
from hierviz.ui.shared.settings import departures, model_settings
from hierviz.ui.tab import Tab
from hierviz.ui.words import duration, hint, refusals
from hierviz.workspace import changes, estimates, fitting

_MODELS = "For the best predictions, choose Blend. For measurements with few rows a class, or λ, choose corLDA.\n\n"
_MODELS += "\n".join(f"- **{entry.title}**: {entry.summary}" for entry in CATALOGUE.values())


def launcher(tab: Tab) -> None:
    def start() -> None:
        tab.look("run", tab.space.start_run(tab.shown_inputs()).id)

    now, choose_model = tab.now, tab.setter(changes.choose_fit, "model")
    fit, entry = now.setup.fit, CATALOGUE[now.setup.fit.model]
    bar, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container(gap="xsmall")
    with below:
        is_ready = data_are_ready(tab)
    with bar:
        controls.select("Model", fit.model, titles(), choose_model, width=175, help=_MODELS)
        further_trees(tab, fit.model)
        if entry.priors:
            prior_view.preset_controls(tab)
        with st.popover("Settings", icon=":material/tune:", key="fit settings"), st.container(width=520):
            model_settings(tab)
        controls.button("Fit", start, type="primary", icon=":material/play_arrow:", disabled=not is_ready)
        st.space("stretch")
        jobs.picker(tab, tab.space.runs, width=230)
    with below, refusals():
        with st.container(gap=None):
            if is_ready:
                seconds = estimates.of_fit(now)
                wait = f" Its quick answer takes about {duration(seconds)}." if seconds else ""
                hint(f"{entry.summary} The next fit gets {describe_split(now.data, now.split)}{wait}")
                one_tree_hint(tab, fit.model)
            departures(fitting.departures(fit), partial(tab.change, changes.reset_fit))
        if is_ready and entry.priors:
            prior_view.prior_panel(tab)
