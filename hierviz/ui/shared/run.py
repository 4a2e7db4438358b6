"""A run on a page: its verdict, its scores, and the charts that its catalogue entry names."""

import math
from functools import partial

import pandas as pd
import streamlit as st

from hierviz.base.notices import Remedy
from hierviz.jobs.runs.findings import findings
from hierviz.jobs.runs.held_out import MOST_ROWS
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.results.exports.names import file_name
from hierviz.results.exports.tables import csv_bytes
from hierviz.results.figures.views import views_of
from hierviz.results.figures.views.base import Choices, View
from hierviz.ui import controls
from hierviz.ui.components import chart
from hierviz.ui.tab import Tab
from hierviz.ui.words import grid, heading, hint, notices


def download_name(run: Run, what: str, suffix: str = "") -> str:
    return file_name(run.name, run.provenance["data"], what, suffix=suffix)


def verdict(run: Run, *offered: Remedy) -> None:
    notices([found.advising(*offered) for found in findings(run)])


def scores(snapshot: Snapshot, *, columns: int = 4) -> None:
    """Show each score beside guessing the commonest class and, for simulated data, the best attainable."""
    held_out, tree = snapshot.held_out, snapshot.fitted.hierarchy
    if held_out is None:
        hint("No labelled rows were held out, so there are no scores.")
        return
    measures = [
        (
            "Held-out log-probability",
            lambda scored: _figure(scored.mean_log_probability, ".3f"),
            "The mean for the true class. 0 is perfect; higher is better. Guessing goes by the class frequencies.",
        ),
        (
            "Error rate",
            lambda scored: _figure(scored.error_rate, ".1%"),
            "How often the likeliest class is wrong. Guessing always names the commonest training class.",
        ),
        (
            "Tree distance of mistakes",
            lambda scored: _figure(scored.mistake_distance(tree), ".2f"),
            "Mean branches from the true to the predicted class. Siblings are 2 apart.",
        ),
    ]
    cells = st.columns(columns)
    for position, (label, measure, meaning) in enumerate(measures):
        marks = {"guessing": snapshot.guess, "best attainable": snapshot.best if position < 2 else None}
        beside = " · ".join(f"{name} {measure(scored)}" for name, scored in marks.items() if scored)
        cell = cells[position % columns]
        cell.metric(label, measure(held_out), beside, delta_color="off", delta_arrow="off", help=meaning)
    meaning = "Held-out rows that are labelled with a class. During a run, a sample of them."
    cells[-1].metric("Rows scored", f"{len(held_out):,}", help=meaning)


def _figure(value: float, form: str) -> str:
    return "–" if math.isnan(value) else format(value, form).replace("-", "−")


def charts(
    tab: Tab, run: Run, snapshot: Snapshot, *, columns: int = 2, key: str = "fit", at_rest: bool = False
) -> None:
    """Draw the charts that follow a fit, or those that wait for it: two to a row, each over its controls."""
    views = {name: view for name, view in views_of(run, snapshot).items() if view.waits_for_rest == at_rest}
    cells = [cell for _ in range(0, len(views), columns) for cell in st.columns(columns, gap="medium")]
    for cell, (name, view) in zip(cells, views.items(), strict=False):
        with cell:
            _chart(tab, run, snapshot, name, view, key)


def _chart(tab: Tab, run: Run, snapshot: Snapshot, name: str, view: View, key: str) -> None:
    choices: Choices = tab.view
    offered = view.controls(run, snapshot, choices)
    own = {control.name: control.value(choices) for control in offered}
    drawing = snapshot.cached(name, own, lambda: view.drawing(run, snapshot, own))
    heading(drawing.title, drawing.how_to_read)
    file = download_name(run, name)

    def clicked(point: str) -> None:
        if view.rows_at:
            tab.look(f"{key}-{name} point", (run.id, own, point))
        elif point in snapshot.fitted.structure.tau_names:
            tab.look("node", point)

    chart(drawing.figure, f"{key}-{name}", file, view=(run.id, own), on_click=clicked)
    *of_chart, point = tab.view.get(f"{key}-{name} point", [None])
    with st.container():
        if view.rows_at and of_chart == [run.id, own]:
            _rows(run, key, view.rows_at(run, snapshot, point))
    if drawing.finding:
        hint(drawing.finding)
    if key == "fit" and (shown := [control for control in offered if control.label]):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for control in shown:
                value, look = own[control.name], partial(tab.look, control.name)
                if control.options is None:
                    controls.toggle(control.label, value, look, control.name)
                else:
                    controls.select(control.label, value, control.options, look, control.name, width=190)


def _rows(run: Run, key: str, found: tuple[str, pd.DataFrame] | None) -> None:
    if found is None:
        return hint("This run was saved without its rows." if run.data is None else "The rows come when the fit ends.")
    heading(found[0], f"The surest first, up to {MOST_ROWS}.")
    grid(found[1], most_rows=6)
    file = download_name(run, found[0], ".csv")
    return controls.download("These rows, as CSV", partial(csv_bytes, found[1]), file, f"rows {key}", type="tertiary")


def diagnostics(snapshot: Snapshot) -> None:
    if (quantities := snapshot.diagnostics.quantities) is not None:
        with st.expander("Convergence, quantity by quantity"):
            st.dataframe(quantities.round({"R-hat": 3, "bulk ESS": 0, "tail ESS": 0}), hide_index=True)
            hint("Rank-normalised R-hat should be at most 1.01, each ESS at least 400, and divergences under 0.5%.")
