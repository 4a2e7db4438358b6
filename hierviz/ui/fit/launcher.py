"""Choosing a model, and starting a fit."""

from functools import partial

import streamlit as st

from hierviz.base.errors import InputError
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
from hierviz.workspace.inputs import Inputs

_MODELS = "For the best predictions, choose Blend. For measurements with few rows a class, or λ, choose corLDA.\n\n"
_MODELS += "\n".join(f"- **{entry.title}**: {entry.summary}" for entry in CATALOGUE.values())


def start(tab: Tab) -> None:
    now = tab.shown_inputs()
    tab.look("run", (tab.space.start_from_titles if now.has_no_labels else tab.space.start_run)(now).id)


def launcher(tab: Tab) -> None:
    now, choose_model = tab.now, tab.setter(changes.choose_fit, "model")
    fit, entry = now.setup.fit, CATALOGUE[now.setup.fit.model]
    with st.container(gap="xsmall", key="launcher"):
        bar = st.container(horizontal=True, vertical_alignment="bottom")
        below = st.container(gap="xxsmall")
    with below:
        is_ready = not now.has_no_labels and data_are_ready(tab)
        if now.has_no_labels:
            hint("The table has no labels. Fit classifies its text from the tree's titles, and any reviews of yours.")
    can_fit = is_ready or now.has_no_labels
    with bar:
        controls.select("Model", fit.model, titles(), choose_model, width=175, help=_MODELS)
        further_trees(tab, fit.model)
        if entry.priors:
            prior_view.preset_controls(tab)
        with st.popover("Settings", icon=":material/tune:", key="fit settings"), st.container(width=520):
            model_settings(tab)
        controls.button("Fit", partial(start, tab), type="primary", icon=":material/play_arrow:", disabled=not can_fit)
        if entry.priors:
            prior_view.prior_switch(tab)
        st.space("stretch")
        jobs.picker(tab, tab.space.runs, width=230)
    with below, refusals():
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            if is_ready:
                with st.container(gap=None):
                    summary = "" if tab.space.runs.cards() else f"{entry.summary} "
                    reading = f" Text is read by {now.text_features}." if now.data.text_columns else ""
                    hint(f"{summary}The next fit gets {describe_split(*now.to_fit)}{reading} {_wait(now)}")
                    one_tree_hint(tab, fit.model)
            with st.container(width="content"):
                departures(fitting.departures(fit), partial(tab.change, changes.reset_fit))
        with st.container():
            if is_ready and entry.priors:
                prior_view.prior_panel(tab)


def _wait(now: Inputs) -> str:
    data, split = now.to_fit
    try:
        estimator = fitting.estimator(now.setup.fit, now.tree)
    except InputError:  # the prior's panel says what is wrong with it
        return ""
    answer, sampler = estimates.of_fit(estimator, data, len(split.train))
    if sampler and answer:
        return f"Its quick answer takes about {duration(answer)}. The sampler would take roughly {duration(sampler)}."
    if sampler:
        return f"A quick answer comes in seconds. The sampler would take roughly {duration(sampler)}."
    return f"It takes about {duration(answer)}." if answer else ""
