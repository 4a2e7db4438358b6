"""A comparison on a page, filling in as its fits finish."""

from functools import partial

import streamlit as st

from hierviz.base.notices import Kind
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.comparisons.report import ScoreTable
from hierviz.jobs.job import Status
from hierviz.results.exports.names import file_name
from hierviz.results.exports.report import comparison_report
from hierviz.results.exports.tables import csv_bytes
from hierviz.results.figures.comparison import chart_figure
from hierviz.ui import controls
from hierviz.ui.components import chart
from hierviz.ui.shared import jobs
from hierviz.ui.shared.compiling import COMPILING, is_compiling
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, hint, notice, table

LONGEST_PLAIN_TABLE = 30
_KINDS: dict[str | None, Kind] = {"helps": "good", "hurts": "error"}


def follow(tab: Tab, comparison: Comparison | None) -> None:
    if comparison is None:
        return
    report, shelf = comparison.report, tab.space.comparisons
    name = partial(file_name, comparison.name, comparison.provenance["data"])

    def going_on() -> None:
        if comparison.status != Status.DONE:
            resume = partial(jobs.resume, shelf, comparison.id)
            controls.button("Resume", resume, f"resume {comparison.id}", icon=":material/play_arrow:")

    with st.container():
        jobs.job_controls(tab, comparison, shelf, comparison.provenance["data"], going_on)
        if is_compiling():
            notice(COMPILING)
        jobs.staleness(tab, comparison)
        if report.headline:
            kind = _KINDS.get(report.verdict, "info") if comparison.progress == 1 else "info"
            notice(report.headline.split("\n"), kind)
        notice(report.warnings, "warning")
        if report.notes:
            hint(report.notes[0])

    if report.charts:
        left, right = st.columns(2, gap="medium")
        for number, item in enumerate(report.charts):
            with right if 0 < number == len(report.charts) - 1 else left:
                heading(item.title, item.how_to_read)
                chart(chart_figure(item), f"compare-{item.kind}-{number}", name(item.title), view=comparison.id)
    if report.notes[1:]:
        hint(" ".join(report.notes[1:]))
    for number, found in enumerate(report.tables):
        is_folded = bool(report.charts and number)  # such a table has a title in the app's own words
        with st.expander(found.title) if is_folded else st.container():
            if not is_folded:
                heading(found.title)
            _table(found, name(found.title, suffix=".csv"), number)
    if report.tables:
        controls.download("Report", partial(comparison_report, comparison), name("report", suffix=".html"))


def _table(found: ScoreTable, file: str, number: int) -> None:
    if len(found.rows) <= LONGEST_PLAIN_TABLE:
        table(found.as_text())
    else:
        st.dataframe(found.frame(), hide_index=True)
    controls.download("CSV", lambda: csv_bytes(found.frame()), file, f"table {number}", type="tertiary")
