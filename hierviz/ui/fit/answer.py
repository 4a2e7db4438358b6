"""The top of a run's results: its answer, and then what must be known beside it."""

import streamlit as st

from hierviz.base.notices import Notice, Remedy
from hierviz.jobs.runs.findings import findings
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.results.exports import answer, markup
from hierviz.ui.words import duration, notices, quiet_line


def show_answer(run: Run, snapshot: Snapshot) -> None:
    st.html(markup.opening(answer.sentence(run, snapshot), answer.headlines(run, snapshot)))


def show_findings(run: Run, snapshot: Snapshot) -> None:
    """Give a box only to what changes the answer. How the probabilities were made is left to Method."""
    offered = [Remedy.SETTINGS, *([Remedy.CONTINUE] if run.can_continue else [])]
    found = [own.advising(*offered) for own in findings(run) if own not in snapshot.fitted.remarks]
    if run.preview and run.preview.expected_seconds:
        wait = duration(run.preview.expected_seconds)
        found.insert(0, Notice(f"The sampler would take about {wait}, so this run has stopped at its quick answer."))
    notices([own for own in found if own.kind in ("error", "warning")])
    quiet = [str(own) for own in found if own.kind in ("good", "info")]
    quiet_line([*quiet, run.advice.words] if run.advice and run.advice.words and not run.advice.button else quiet)
