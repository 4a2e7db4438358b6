"""The control for the accuracy that a person needs of the rows that they accept."""

from functools import partial
from typing import Any

import streamlit as st

from hierviz.analysis.evaluation.acceptance import Acceptance
from hierviz.jobs.job import Job
from hierviz.jobs.runs.refits import acceptance_of
from hierviz.jobs.runs.run import Run
from hierviz.ui import controls
from hierviz.ui.tab import Tab
from hierviz.ui.words import plain

USUAL_PERCENT = 90.0


def accuracy_control(tab: Tab) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content", wrap=False):
        with st.container(width="content"):
            plain("I need")
        looks: dict[str, Any] = {"step": 1.0, "format": "%g", "label_visibility": "collapsed", "width": 130}
        controls.number("Accuracy needed", _percent(tab), (1.0, 99.9), partial(tab.look, "accuracy"), **looks)
        with st.container(width="content"):
            plain("% right")


def acceptance(tab: Tab, run: Run) -> Acceptance:
    target = round(_percent(tab) / 100, 6)
    return run.cached("acceptance", (target, run.snapshot, run.out_of_fold), partial(acceptance_of, run, target))


def folds_progress(job: Job) -> None:
    st.progress(
        job.progress, f"Fitting on folds of the training rows, to see how far it can be trusted: {job.describe()}"
    )


def _percent(tab: Tab) -> float:
    return float(tab.view.get("accuracy", USUAL_PERCENT))
