"""Predicting new rows with a kept run."""

import codecs
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from hierviz.analysis.evaluation.shortlist import TOP
from hierviz.base import limits
from hierviz.base.errors import InputError, count
from hierviz.base.memo import Memo
from hierviz.base.notices import Notice
from hierviz.data.cells import sheet_names
from hierviz.data.tables.table import ReadOptions, holds_text
from hierviz.jobs.runs.findings import cautions
from hierviz.jobs.runs.run import Run
from hierviz.models.lda.fitted import GROUP, UNLIKE
from hierviz.results.exports.names import file_name
from hierviz.results.exports.new_rows import MissingColumnsError, NewRows, RowChoices, read_new_rows
from hierviz.results.exports.predictions import CONFIDENCE, Layout, predict_table, predictions_csv
from hierviz.results.exports.tables import csv_bytes
from hierviz.results.exports.tally import Tally, describe_scores
from hierviz.ui import controls
from hierviz.ui.page import placeholder
from hierviz.ui.shared import accuracy
from hierviz.ui.shared.table_reading import date_order_control, reading_controls
from hierviz.ui.tab import SERVER, Tab
from hierviz.ui.words import heading, notice, notices, refusals
from hierviz.workspace.workspace import UPLOAD_GROWTH

FEW_NODES, PREVIEW_ROWS, TALLY_BYTES = 40, 200, 60
_STRAYS = {None: "As in the fit", "refuse": "Refuse them", "empty": "Read as empty cells"}


@dataclass(eq=False)
class _RowsFile:
    name: str
    raw: bytes
    choices: RowChoices = field(default_factory=RowChoices)
    memo: Memo = field(default_factory=Memo)

    def choose(self, **choices: Any) -> None:
        self.choices = replace(self.choices, **choices)

    def setter(self, option: str) -> controls.OnChange:
        return lambda value: self.choose(options=replace(self.choices.options, **{option: value}))


def hold_rows(tab: Tab, name: str, raw: bytes, options: ReadOptions = ReadOptions()) -> None:
    """Keep a file for this tab to predict."""
    SERVER.check_room(len(raw))
    tab.held["new rows"] = file = _RowsFile(name, raw, RowChoices(options))
    SERVER.count_as_held(file, UPLOAD_GROWTH * len(raw))


def predictor(tab: Tab, run: Run) -> None:
    confidence = tab.view.get("confidence", CONFIDENCE)
    warnings = cautions(run)  # before the model is taken, so that they are never of a later state than it
    with st.container():
        notices(warnings)
    left, right = st.columns(2, gap="large")
    with left:
        keep = partial(hold_rows, tab)
        controls.uploader("Rows to predict", keep, limits.TABLE_BYTES, help="Columns are matched by name.")
    with right:
        meaning = "A row that is not this sure of a class gets the deepest group that it is this sure of. "
        meaning += "On the Fit page, Confidence shows what each value costs."
        scale = {"min_value": 0.5, "max_value": 0.99, "step": 0.01}
        controls.slider("Confidence", confidence, partial(tab.look, "confidence"), help=meaning, **scale)
    if "new rows" not in tab.held and tab.now.has_no_labels:  # they are what was to be classified, as after a reload
        with refusals():
            hold_rows(tab, tab.now.upload.name, tab.now.raw, tab.now.upload.options)
    if (file := tab.held.get("new rows")) is None:
        return
    with st.container():
        rows = _read(file, run)
    with st.container(), refusals():
        if rows is not None and (layout := _layout(tab, run, confidence, warnings)):
            _predictions(file, rows, run, layout)
    with st.expander("How the file was read"):
        is_text, sheets = file.memo.call(holds_text, file.raw), file.memo.call(sheet_names, file.raw)
        reading_controls(
            file.choices.options, rows.table if rows else None, file.setter, is_text=is_text, sheets=sheets
        )
        if any(notation.date_order for notation in run.fitted.encoder.notations.values()):
            date_order_control(file.choices.options, file.setter("date_order"))
        words = file.choices.stray_words
        controls.select("Words in numeric columns", words, _STRAYS, lambda new: file.choose(stray_words=new))


def _read(file: _RowsFile, run: Run) -> NewRows | None:
    rows, lacks_columns = None, file.choices.allow_missing
    with st.container():
        try:
            with st.spinner("Reading the table"):
                inputs = (run, run.snapshot, file.choices)  # a run goes on, and its snapshot names its state
                rows = file.memo("rows", inputs, lambda: read_new_rows(file.raw, run, file.choices))
            notices(rows.notices)
        except InputError as error:
            notice(f"{file.name}: {error}", "error")
            lacks_columns = lacks_columns or isinstance(error, MissingColumnsError)
    if lacks_columns:
        allow = file.choices.allow_missing
        controls.toggle("Go on without missing columns", allow, lambda new: file.choose(allow_missing=new))
    return rows


def _layout(tab: Tab, run: Run, confidence: float, warnings: list[Notice]) -> Layout | None:
    """Show the choices of what to give for each row. Return None while a threshold is being worked out."""
    if not run.fitted.gives_probabilities:
        return Layout(confidence, cautions=warnings)
    has_every_node = tab.view.get("every node", len(run.fitted.hierarchy) <= FEW_NODES)
    is_accepting = tab.view.get("accepting", False)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        meaning = "Otherwise each row gets its five likeliest classes."
        controls.toggle("Every node's probability", has_every_node, partial(tab.look, "every node"), help=meaning)
        controls.toggle("Mark the rows to accept", is_accepting, partial(tab.look, "accepting"))
        if is_accepting:
            accuracy.accuracy_control(tab)
    layout = Layout(confidence, None if has_every_node else TOP, cautions=warnings)
    if not is_accepting:
        return layout
    if (folds := tab.space.follow_ups.seek_folds(run)) is not None and folds.is_active:
        placeholder(partial(accuracy.folds_progress, folds), lambda: folds.is_active)
        return None
    return replace(layout, acceptance=accuracy.acceptance(tab, run))


def _tally(rows: NewRows) -> Tally:
    tally, bar = Tally(rows), st.empty()
    for chunk in rows.chunks():
        tally.add(chunk)
        if tally.n_done < len(rows):
            bar.progress(tally.n_done / len(rows), f"Predicting: {tally.n_done:,} of {len(rows):,} rows")
    bar.empty()
    return tally


def _predictions(file: _RowsFile, rows: NewRows, run: Run, layout: Layout) -> None:
    with st.container():
        tally = file.memo.call(_tally, rows)
    SERVER.count_as_held(file, UPLOAD_GROWTH * len(file.raw) + TALLY_BYTES * len(rows))
    heading(file.name, f"{count(len(rows), 'row')}. The download keeps your columns first.")
    with st.container():
        if (scores := file.memo("scores", tally, tally.scores)) is not None:
            notice(describe_scores(scores), "warning" if scores["seen"][0] else "good")
        notice([tally.of_novelty] if tally.of_novelty else [])
        if (found := layout.acceptance) is not None:
            notice([*filter(None, [tally.of_acceptance(found)]), found.grounds], "good" if found.is_met else "warning")
    preview = file.memo("preview", (rows, layout), lambda: predict_table(rows.head(PREVIEW_ROWS), layout))
    n_own = len(rows.table.columns)
    added, own = range(n_own, preview.shape[1]), range(n_own)
    n_first = 3 + bool(rows.model.hierarchy.titles) + (layout.acceptance is not None)
    first = [*added[:n_first], *(n for n in added if preview.columns[n] in (UNLIKE, GROUP))]
    shown = list(dict.fromkeys([*first, *own[:10], *added, *own[10:]]))[:100]
    st.dataframe(preview.iloc[:, shown], hide_index=True, height=260)
    n_bytes = file.memo("size", (rows, layout), lambda: len(csv_bytes(preview)) * len(rows) // len(preview))
    if n_bytes > limits.DOWNLOAD_BYTES:
        raise InputError(
            f"The download would be about {n_bytes // limits.MB:,} MB, and the limit is "
            f"{limits.DOWNLOAD_BYTES // limits.MB:,} MB. Ask for fewer columns, or use “hierviz predict”."
        )

    def whole() -> bytes:
        return b"".join([codecs.BOM_UTF8, *(lines.encode() for _, lines in predictions_csv(rows, layout))])

    controls.download(
        "Download predictions", whole, file_name(file.name, run.name, "predictions", suffix=".csv"), type="primary"
    )
