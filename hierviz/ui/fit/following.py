"""Following the chosen run: its buttons, its scores, its advice and its results."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from hierviz.base.errors import InputError, count
from hierviz.jobs.job import Status
from hierviz.jobs.runs.findings import description
from hierviz.jobs.runs.run import Run
from hierviz.models.catalogue import entry_of
from hierviz.models.plan import Advice
from hierviz.ui import controls
from hierviz.ui.fit import answer
from hierviz.ui.fit.launcher import start
from hierviz.ui.fit.results import SEEKERS, results
from hierviz.ui.fit.rows import is_of_upload
from hierviz.ui.shared import jobs
from hierviz.ui.shared.compiling import COMPILING, is_compiling
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, notice
from hierviz.workspace.inputs import Inputs


def seek(tab: Tab, run: Run) -> None:
    """Start the further fits that the answer and the part on show need. Advice waits for those."""
    follow_ups, part = tab.space.follow_ups, tab.view.get("Results")
    twins = follow_ups.seek_twins(run)
    with suppress(InputError):  # as when too many jobs are queued, which the part itself will say
        if part in SEEKERS:
            SEEKERS[part](tab, run)
    if part in SEEKERS or (twins and twins.is_active):
        follow_ups.put_off_advice(run)
    else:
        follow_ups.seek_advice(run)


def follow(tab: Tab, run: Run | None) -> None:
    with st.container(gap="xsmall"):
        with st.container():
            if is_compiling():
                notice(COMPILING)
            elif run is None:
                notice("Press Fit to start. The charts appear here, and update while it runs.")
        if run is None:
            return
        with st.container(gap="xsmall"):
            stopping = partial(_keep_quick_answer, tab, run) if run.shows_quick_answer else None
            jobs.job_controls(tab, run, tab.space.runs, description(run), partial(_going_on, tab, run), stopping)
            jobs.staleness(tab, run)
        if (snapshot := run.snapshot) is None:  # after the status, so that it is never of an earlier state
            return
        with st.container(gap="xsmall"):
            answer.show_answer(run, snapshot)
            answer.show_findings(run, snapshot)
        with st.container():
            _next_steps(tab, run)
        results(tab, run, snapshot)


def _next_steps(tab: Tab, run: Run) -> None:
    """Offer the rows that await a class, and a better fit: with the latest reviews, or else as the advice has it."""

    def offer(words: str, label: str, act: Callable[[], object], **more: Any) -> None:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
            with st.container(width="content"):
                hint(words)
            controls.button(label, act, f"{label} {run.id}", type="tertiary", icon=":material/play_arrow:", **more)

    def take(advice: Advice) -> None:
        tab.look("run", tab.space.start_afresh(run, model=advice.model, **advice.settings).id)

    now, part, is_current = tab.now, tab.view.get("Results"), is_of_upload(tab, run)
    with st.container(horizontal=True, vertical_alignment="center", key="next-steps"):
        if is_current and part != "rows" and (n_rows := _n_unreviewed(now)):
            words = f"{count(n_rows, 'row has', 'rows have')} no label."
            offer(words, "Classify them", partial(tab.look, "Results", "rows"))
        if is_current and now.stamp_of_reviews != run.provenance.get("reviews", ""):
            offer("This fit is from before your latest reviews.", "Fit with them", partial(start, tab))
        elif is_current and part == "rows":  # or the first review would move the table from under the pointer
            hint("Your reviews will train the next fit.")
        elif (advice := run.advice) and advice.button and part not in SEEKERS:
            offer(advice.words, advice.button, partial(take, advice), help="As a new run.")


def _n_unreviewed(now: Inputs) -> int:
    return int((~np.isin(now.table.lines[now.rows_without_class], list(now.reviews))).sum())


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
