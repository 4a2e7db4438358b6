"""Starting a fit, and following the chosen one."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from hierviz.base.errors import InputError
from hierviz.base.notices import Remedy
from hierviz.data.tables.splits import describe_split
from hierviz.jobs.job import Status
from hierviz.jobs.runs.findings import description
from hierviz.jobs.runs.run import Run
from hierviz.models.catalogue import CATALOGUE, entry_of, titles
from hierviz.ui import controls
from hierviz.ui.page import page_file
from hierviz.ui.sections import jobs
from hierviz.ui.sections import prior as prior_view
from hierviz.ui.sections import run as run_view
from hierviz.ui.sections.compiling import COMPILING, is_compiling
from hierviz.ui.sections.results import results
from hierviz.ui.sections.settings import departures, model_settings
from hierviz.ui.tab import Tab
from hierviz.ui.words import duration, hint, notice, refusals
from hierviz.workspace import changes, fitting, named_trees


def data_are_ready(tab: Tab) -> bool:
    """Say what stands in the way of a fit, if anything does."""
    try:
        return bool(tab.now.data.hierarchy.collapsed and tab.now.split)
    except InputError as error:
        notice(str(error), "error")
        st.page_link(page_file("data"), label="Mend it on the Data page", icon=":material/table:")
        return False


def further_trees(tab: Tab, model: str) -> None:
    """The one choice of them, for fits and for the verdict."""
    if CATALOGUE[model].estimator.sums_groups and (offered := named_trees.offered(tab.now)):
        controls.multiselect(
            "Further trees",
            named_trees.chosen(tab.now),
            {key: tree.title for key, tree in offered.items()},
            tab.setter(changes.choose_fit, "also"),
            help="Other groupings of the classes, used together with the tree. Add more under Hierarchy, My trees.",
            placeholder="None",
            width=250,
        )


def one_tree_hint(tab: Tab, model: str) -> None:
    kind = CATALOGUE[model].estimator
    if kind.uses_tree and not kind.sums_groups and (tab.now.tree.links or named_trees.chosen(tab.now)):
        hint(f"{CATALOGUE[model].title} needs one tree, so it uses the drawn one, without further trees or parents.")


def launcher(tab: Tab) -> None:
    def start() -> None:
        tab.look("run", tab.space.start_run(tab.shown_inputs()).id)

    now = tab.now
    fit, entry = now.setup.fit, CATALOGUE[now.setup.fit.model]
    bar, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container(gap="xsmall")
    with below:
        is_ready = data_are_ready(tab)
    with bar:
        controls.select("Model", fit.model, titles(), tab.setter(changes.choose_fit, "model"), width=175)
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
                hint(f"{entry.summary} The next fit gets {describe_split(now.data, now.split)}")
                one_tree_hint(tab, fit.model)
            departures(fitting.departures(fit), partial(tab.change, changes.reset_fit))
        if is_ready and entry.priors:
            prior_view.prior_panel(tab)


def seek_advice(tab: Tab) -> None:
    """Before the page decides whether anything on it is still under way."""
    if key := jobs.chosen_key(tab, tab.space.runs):
        with suppress(InputError):  # `follow` says why a run cannot be opened
            tab.space.seek_advice(tab.space.runs.open(key))


def follow(tab: Tab, run: Run | None) -> None:
    with st.container():
        if is_compiling():
            notice(COMPILING)
        elif run is None:
            notice("Press Fit to start. The charts appear here, and update while it runs.")
    if run is None:
        return
    tab.space.seek_advice(run)  # only this part is drawn while the advice is under way, and asking keeps it going
    with st.container():
        stopping = partial(_keep_quick_answer, tab, run) if run.shows_quick_answer else None
        jobs.job_controls(tab, run, tab.space.runs, description(run), partial(_going_on, tab, run), stopping)
        if run.preview and run.preview.expected_seconds:
            wait = duration(run.preview.expected_seconds)
            notice(f"The sampler would take about {wait}, so this run has stopped at its quick answer.", "warning")
        jobs.staleness(tab, run)
    if (snapshot := run.snapshot) is not None:
        with st.container():
            run_view.verdict(run, Remedy.SETTINGS, *([Remedy.CONTINUE] if run.can_continue else []))
            run_view.scores(snapshot)
        with st.container():
            _advice(tab, run)
        results(tab, run, snapshot)


def _advice(tab: Tab, run: Run) -> None:
    def take(settings: dict[str, Any]) -> None:
        tab.look("run", tab.space.start_afresh(run, **settings).id)

    if (advice := run.advice) is None:
        return None
    if not advice.settings:
        return hint(advice.words)
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(advice.words)
        return controls.button(advice.button, partial(take, advice.settings), f"advice {run.id}", help="As a new run.")


def _keep_quick_answer(tab: Tab, run: Run) -> None:
    def keep() -> None:
        current = tab.space.runs.open(run.id)
        if current.preview:
            current.preview.is_kept = True
        tab.space.runs.halt(current, Status.STOPPED)

    controls.button("Keep this answer", keep, f"keep {run.id}", icon=":material/stop:", help="Skip the sampler.")


def _going_on(tab: Tab, run: Run) -> None:
    """The button that takes a run at rest further, if anything would come of it."""

    def afresh(exact: bool = False) -> None:
        tab.look("run", tab.space.start_afresh(run, exact=exact).id)

    go_on = partial(jobs.resume, tab.space.runs, run.id)
    if not run.can_continue:
        if run.data is not None:
            meaning = "This run came without the state of its training. It stays as it is, and a new one starts."
            controls.button("Fit it again", afresh, f"again {run.id}", icon=":material/replay:", help=meaning)
    elif run.shows_quick_answer:
        controls.button("Run the sampler", go_on, f"sample {run.id}", icon=":material/play_arrow:")
    elif run.status != Status.DONE:
        controls.button("Resume", go_on, f"resume {run.id}", icon=":material/play_arrow:")
    elif run.plan.is_approximate:
        sample, meaning = partial(afresh, exact=True), "As a new run."
        controls.button("Run the sampler", sample, f"sample {run.id}", icon=":material/play_arrow:", help=meaning)
    elif run.snapshot and run.fitted.can_train_more:
        controls.button(entry_of(run.estimator).more, go_on, f"more {run.id}", icon=":material/add:")
