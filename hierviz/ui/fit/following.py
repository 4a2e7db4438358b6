"""Following the chosen run: its buttons, its scores, its advice and its results."""

from functools import partial

import streamlit as st

from hierviz.base.notices import Remedy
from hierviz.jobs.job import Status
from hierviz.jobs.runs.findings import description
from hierviz.jobs.runs.run import Run
from hierviz.models.catalogue import entry_of
from hierviz.models.plan import Advice
from hierviz.ui import controls
from hierviz.ui.fit.results import results
from hierviz.ui.shared import jobs
from hierviz.ui.shared import run as run_view
from hierviz.ui.shared.compiling import COMPILING, is_compiling
from hierviz.ui.tab import Tab
from hierviz.ui.words import duration, hint, notice


def follow(tab: Tab, run: Run | None) -> None:
    with st.container():
        if is_compiling():
            notice(COMPILING)
        elif run is None:
            notice("Press Fit to start. The charts appear here, and update while it runs.")
    if run is None:
        return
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
    def take(advice: Advice) -> None:
        tab.look("run", tab.space.start_afresh(run, model=advice.model, **advice.settings).id)

    if (advice := run.advice) is None or not advice.words:
        return None
    if not advice.button:
        return hint(advice.words)
    with st.container(horizontal=True, vertical_alignment="center"):
        notice(advice.words)
        return controls.button(advice.button, partial(take, advice), f"advice {run.id}", help="As a new run.")


def _keep_quick_answer(tab: Tab, run: Run) -> None:
    """Offer to stop at the quick answer, once its score has stopped moving."""

    def keep() -> None:
        current = tab.space.runs.open(run.id)
        if current.preview:
            current.preview.is_kept = True
        tab.space.runs.halt(current, Status.STOPPED)

    if run.has_whole_quick_answer:
        controls.button("Keep this answer", keep, f"keep {run.id}", icon=":material/stop:", help="Skip the sampler.")


def _going_on(tab: Tab, run: Run) -> None:
    """Show the button that takes a run at rest further, if anything would come of it."""

    def afresh(exact: bool = False) -> None:
        tab.look("run", tab.space.start_afresh(run, exact=exact).id)

    go_on = partial(jobs.resume, tab.space.runs, run.id)
    if not run.can_continue:
        if run.data is not None:
            meaning = "This run came without the state of its training. It stays as it is, and a new one starts."
            controls.button("Fit it again", afresh, f"again {run.id}", icon=":material/replay:", help=meaning)
    elif run.has_whole_quick_answer:
        controls.button("Run the sampler", go_on, f"sample {run.id}", icon=":material/play_arrow:")
    elif run.status != Status.DONE:
        controls.button("Resume", go_on, f"resume {run.id}", icon=":material/play_arrow:")
    elif run.plan.is_approximate and not run.provenance.get("lacked_memory"):
        sample, meaning = partial(afresh, exact=True), "As a new run."
        controls.button("Run the sampler", sample, f"sample {run.id}", icon=":material/play_arrow:", help=meaning)
    elif run.snapshot and run.fitted.can_train_more:
        controls.button(entry_of(run.estimator).more, go_on, f"more {run.id}", icon=":material/add:")
