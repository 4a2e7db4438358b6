"""A run on a page: its verdict, its scores, and the charts that its catalogue entry names."""

from functools import partial

import pandas as pd
import streamlit as st

from hierviz.analysis.evaluation.focus import group_of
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
    tree = snapshot.fitted.hierarchy
    choices: Choices = tab.view | {"node": group_of(tree, tab.view.get("node", ""))}
    offered = view.controls(run, snapshot, choices)
    own = {control.name: control.value(choices) for control in offered}
    drawing = snapshot.cached(name, own, lambda: view.drawing(run, snapshot, own))
    heading(drawing.title, drawing.how_to_read)
    file = download_name(run, name)

    def clicked(point: str) -> None:
        if view.rows_at:
            tab.look(f"{key}-{name} point", (run.id, own, point))
        elif point in tree.collapsed.index or point in snapshot.fitted.structure.tau_names:
            tab.look("node", point)

    chart(drawing.figure, f"{key}-{name}", file, view=(run.id, own), on_click=clicked)
    *of_chart, point = tab.view.get(f"{key}-{name} point", [None])
    with st.container():
        if view.rows_at and of_chart == [run.id, own]:
            rows_table(run, key, view.rows_at(run, snapshot, point))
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


def rows_table(run: Run, key: str, found: tuple[str, pd.DataFrame] | None) -> None:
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
