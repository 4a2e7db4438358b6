"""Predicting new rows with a kept run."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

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
from hierviz.results.exports.predictions import CONFIDENCE, describe_scores, predict_table, score_rows
from hierviz.results.exports.tables import csv_bytes
from hierviz.ui import controls
from hierviz.ui.shared.table_reading import date_order_control, reading_controls
from hierviz.ui.tab import SERVER, Tab
from hierviz.ui.words import heading, notice, notices, refusals
from hierviz.workspace.workspace import UPLOAD_GROWTH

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
        if rows is not None:
            _predictions(file, rows, run, confidence, warnings)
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


def _predictions(file: _RowsFile, rows: NewRows, run: Run, confidence: float, warnings: list[Notice]) -> None:
    with st.spinner("Predicting"):
        predictions = file.memo.call(predict_table, rows, confidence, warnings)
    SERVER.count_as_held(file, UPLOAD_GROWTH * len(file.raw) + 16 * predictions.size)
    heading(file.name, f"{count(len(predictions), 'row')}. The download keeps your columns first.")
    with st.container():
        if (scores := file.memo.call(score_rows, rows)) is not None:
            notice(describe_scores(scores), "warning" if scores["seen"][0] else "good")
        notice([rows.of_novelty] if rows.of_novelty else [])
    n_own = len(rows.table.columns)
    added, own = range(n_own, predictions.shape[1]), range(n_own)
    n_first = 4 if rows.model.hierarchy.titles else 3
    first = [*added[:n_first], *(n for n in added if predictions.columns[n] in (UNLIKE, GROUP))]
    shown = list(dict.fromkeys([*first, *own[:10], *added, *own[10:]]))[:100]
    st.dataframe(predictions.iloc[:200, shown], hide_index=True, height=260)
    name = file_name(file.name, run.name, "predictions", suffix=".csv")
    controls.download("Download predictions", partial(csv_bytes, predictions), name, type="primary")
