"""A finished run's tables, its baselines and its paragraph of method."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from hierviz.analysis.evaluation.focus import group_of
from hierviz.jobs.job import Status
from hierviz.jobs.runs.follow_ups import RIVALS
from hierviz.jobs.runs.held_out import HeldOut
from hierviz.jobs.runs.members import member_run
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.results.exports.method import method_paragraphs
from hierviz.results.exports.results import RESULTS
from hierviz.results.exports.tables import csv_bytes
from hierviz.ui import controls
from hierviz.ui.fit import exploring, rows, what_if
from hierviz.ui.page import page_file
from hierviz.ui.shared import run as run_view
from hierviz.ui.tab import Tab
from hierviz.ui.words import grid, heading, hint, notice, plain, refusals

PARTS = {
    "charts": "Explore",
    "what if": "What if",
    "rows": "Rows",
    "classes": "By class",
    "drivers": "Drivers",
    "mistakes": "Mistakes",
    "confidence": "Confidence",
    "baselines": "Baselines",
    "method": "Method",
}
SEEKERS: dict[str, Callable[[Tab, Run], object]] = {"what if": what_if.seek, "rows": rows.seek}
"""The parts that need further fits, each with what starts those."""
_OF_WHOLE_RUN = ("what if", "rows", "baselines", "method")
_OF_ONE_NODE = ("charts", "what if", "drivers", "mistakes")


def results(tab: Tab, run: Run, snapshot: Snapshot) -> None:
    """Show the chosen part of the results. The charts follow a fit as it goes, but the rest would slow it down."""
    shown = _member_choice(run, snapshot)
    with st.container(horizontal=True, vertical_alignment="center"):
        part = controls.view_tabs("Results", PARTS)
        st.space("stretch")
        if part in _OF_ONE_NODE:
            exploring.node_choice(tab, snapshot)
        st.page_link(page_file("runs"), label="Report and files", icon=":material/arrow_forward:")
    with st.container(key=f"results-{part}"):
        if part == "charts":
            exploring.explore(tab, *shown)
            run_view.diagnostics(snapshot)
        elif run.is_active:
            hint("This comes once the fit has ended, or has been paused or stopped.")
        else:
            with refusals():
                _at_rest(tab, *((run, snapshot) if part in _OF_WHOLE_RUN else shown), part)


def _member_choice(run: Run, snapshot: Snapshot) -> tuple[Run, Snapshot]:
    """Show a blend's members. Return the run whose results are wanted: the blend's own, or a member's."""
    with st.container():
        if not snapshot.fitted.members or run.is_active:
            return run, snapshot
        if (table := RESULTS["members"].table(run, snapshot)) is not None:
            hint(RESULTS["members"].how_to_read)
            grid(table)
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(width="content"):
                plain("Show the results of")
            options = {"blend": "The blend"} | {name: name for name in snapshot.fitted.members}
            name, look = controls.view_choice("member", options)
            controls.segments("Member", name, options, look)
    member = run if name == "blend" else member_run(run, snapshot, name)
    return member, member.snapshot or snapshot


def _at_rest(tab: Tab, run: Run, snapshot: Snapshot, part: str) -> None:
    tree, selected = snapshot.fitted.hierarchy.collapsed, exploring.selected_node(tab, snapshot)
    match part:
        case "what if":
            what_if.what_ifs(tab, run, snapshot)
        case "rows":
            rows.rows(tab, run, snapshot)
        case "classes":
            for cell, name in zip(st.columns([2, 3], gap="medium"), ("scores", "classes"), strict=True):
                with cell:
                    _table(run, snapshot, name)
        case "drivers":
            node = None if selected == tree.names[0] else group_of(tree, selected)
            _table(run, snapshot, "drivers", node)
            if snapshot.fitted.encoder.reads_text:
                _table(run, snapshot, "typical", node)
        case "mistakes" if tree.index.get(selected) and (held_out := HeldOut.of(run, snapshot)):
            found = held_out.mistakes(snapshot.fitted.hierarchy.index[selected])
            run_view.rows_table(run, "mistakes", (f"Mistakes among the rows of {tree.mention([selected])}", found))
        case "mistakes":
            _table(run, snapshot, "mistakes")
            if snapshot.fitted.can_tell_novelty:
                _table(run, snapshot, "novel")
        case "confidence":
            run_view.charts(tab, run, snapshot, at_rest=True)
            _table(run, snapshot, "coverage")
        case "baselines":
            _baselines(tab, run, snapshot)
        case "method":
            heading("Method", "Ready to paste. Point at it, and copy it with the button in its corner.")
            st.code("\n\n".join(method_paragraphs(run)), language=None, wrap_lines=True)
            notice(snapshot.fitted.remarks)


def _table(run: Run, snapshot: Snapshot, name: str, node: str | None = None) -> None:
    """Show a result. With a `node`, only its lines show. The download is always whole."""
    result = RESULTS[name]
    heading(result.title, result.how_to_read)
    if (table := result.table(run, snapshot)) is None:
        return hint(f"This needs {result.needs}.")
    grid(table if node is None else table[table["node"] == node])
    if note := result.note(run, snapshot, table):
        hint(note)
    file = run_view.download_name(run, name, ".csv")
    return controls.download(f"{result.title}, as CSV", partial(csv_bytes, table), file, type="tertiary")


def _baselines(tab: Tab, run: Run, snapshot: Snapshot) -> None:
    follow_up = run.follow_ups.get("baselines")
    if run.rivals:
        _table(run, snapshot, "baselines")
    else:
        about = "Tuned logistic regression, a forest, boosting and shrunk LDA, on the same rows and features."
        heading(RESULTS["baselines"].title, about)
    if follow_up and follow_up.is_active:
        st.progress(follow_up.progress, f"Fitting: {follow_up.describe()}")
    elif run.data is None or snapshot.held_out is None:
        hint("" if run.rivals else "This needs the run's training and held-out rows.")
    elif len(run.rivals) < len(RIVALS):
        notice([follow_up.error] if follow_up and follow_up.status == Status.FAILED else [], "error")
        controls.button(
            "Fit the baselines", partial(tab.space.follow_ups.fit_baselines, run), f"rivals {run.id}", type="primary"
        )
