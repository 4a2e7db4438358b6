"""A comparison on a page, filling in as its fits finish."""

from functools import partial

import streamlit as st

from hierviz.experiments.comparison import Comparison
from hierviz.experiments.report import Chart, Table
from hierviz.exports.report import comparison_report
from hierviz.exports.tables import csv_bytes
from hierviz.figures.comparison import chart_figure
from hierviz.ui.components import chart
from hierviz.ui.text import Tone, heading, hint, notice, table
from hierviz.ui.views.fit import STALE
from hierviz.ui.views.jobs import COMPILING, is_compiling, job_controls, live
from hierviz.workspace.workspace import Workspace

LONGEST_PLAIN_TABLE = 30
_TONES: dict[str | None, Tone] = {"helps": "good", "hurts": "error"}


def show(space: Workspace, comparison: Comparison) -> None:
    live(lambda: _follow(space, comparison), lambda: comparison.is_active, interval=1.0)


def _follow(space: Workspace, comparison: Comparison) -> None:
    report = comparison.report
    with st.container():
        job_controls(comparison, space.comparisons, None)
        if is_compiling():
            notice(COMPILING)
        if comparison.provenance.get("fingerprint") not in (None, space.fingerprint):
            notice(STALE, "warning")
        if report.headline:
            notice(report.headline, _TONES.get(report.verdict, "info") if comparison.progress == 1 else "info")
        notice(report.warnings, "warning")
        if report.notes:
            hint(" ".join(report.notes))

    if report.charts:
        left, right = st.columns(2, gap="medium")
        for number, item in enumerate(report.charts):
            with right if 0 < number == len(report.charts) - 1 else left:
                _chart(item, f"compare-{item.kind}-{number}", comparison.id)
    for number, found in enumerate(report.tables):
        with (
            st.expander(found.title.split(", with")[0].split(" from ")[0])
            if report.charts and number
            else st.container()
        ):
            _table(found, number, titled=not (report.charts and number))
    if report.tables:
        st.download_button(
            "Report", partial(comparison_report, comparison), "comparison.html", icon=":material/download:"
        )


def _chart(item: Chart, key: str, view: str) -> None:
    heading(item.title, item.how_to_read)
    chart(chart_figure(item), key, view=view)


def _table(found: Table, number: int, *, titled: bool) -> None:
    if titled:
        heading(found.title)
    if len(found.rows) <= LONGEST_PLAIN_TABLE:
        table(found.as_text())
    else:
        st.dataframe(found.frame(), hide_index=True)
    st.download_button(
        "CSV",
        lambda: csv_bytes(found.frame()),
        "table.csv",
        key=f"table {number}",
        icon=":material/download:",
        type="tertiary",
    )
