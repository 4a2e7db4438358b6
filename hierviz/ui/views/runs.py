"""Kept runs: the list, and what can be done with one."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from hierviz import limits
from hierviz.data.table import parse_table
from hierviz.errors import count
from hierviz.exports.draws import arviz_json
from hierviz.exports.predictions import CONFIDENCE, predict_table
from hierviz.exports.report import run_report
from hierviz.exports.script import script_bundle
from hierviz.exports.tables import csv_bytes
from hierviz.models.catalogue import entry_of
from hierviz.runs.file import SUFFIX, read_run, run_bytes
from hierviz.runs.run import Run
from hierviz.ui.session import SERVER, choice, on_upload, page_file
from hierviz.ui.text import heading, hint, notice, refusals
from hierviz.ui.views import run as run_view
from hierviz.workspace.workspace import Workspace


def listing(space: Workspace) -> None:
    shelf = space.runs
    rows = [
        {
            "run": card.name,
            "data": card.data,
            "started": f"{datetime.fromisoformat(card.created):%d %b %H:%M}" if card.created else "",
            "status": str(shelf.status(key)),
            "log-probability": round(card.scores[0], 3) if card.scores else None,
            "error, %": round(100 * card.scores[1], 1) if card.scores else None,
            "MB": round(shelf.size(key) / limits.MB, 1),
        }
        for key, card in shelf.cards().items()
    ]
    if rows:
        st.dataframe(pd.DataFrame(rows), hide_index=True, height=min(35 * len(rows) + 38, 250), placeholder="")
    else:
        notice("There are no runs yet. Every fit from the Fit page is kept here.")
    hint(
        f"Saved work takes {space.store.size() / limits.MB:,.1f} of {limits.disk_bytes() // limits.MB:,} MB. Nothing "
        "is deleted unless you ask."
    )


def importer(space: Workspace) -> None:
    def accept(_name: str, raw: bytes) -> None:
        SERVER.check_room(len(raw) // 4)
        space.keep(read_run(raw))

    on_upload("Open a run file", "run", accept, limits.fit_bytes())


def management(space: Workspace, key: str) -> None:
    """These work on a run that cannot be opened, too."""
    shelf = space.runs
    with st.popover("Rename", icon=":material/edit:"), st.form("rename", border=False), refusals():
        name = st.text_input("New name", shelf.cards()[key].name, key=f"name {key}")
        if st.form_submit_button("Save the name"):
            shelf.rename(key, name)
            st.rerun()
    if st.button("Reopen", icon=":material/monitoring:"):
        st.switch_page(page_file("fit"))
    with st.popover("Delete", icon=":material/delete:", key=f"delete {key}"), refusals():
        if st.button("Delete it for good", type="primary"):
            shelf.delete(key)
            st.rerun()


def predictor(run: Run) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        on_upload("Rows to predict", "new rows", _keep_rows, limits.TABLE_BYTES, help="Columns are matched by name.")
    with right:
        meaning = "A row that is not this sure of a class gets the deepest group that it is this sure of."
        confidence = st.slider("Confidence", 0.5, 0.99, CONFIDENCE, 0.01, help=meaning)
    if "new rows" not in st.session_state:
        return
    name, table = st.session_state["new rows"]
    with refusals(), st.spinner("Predicting"):
        assert run.snapshot is not None
        predictions, notices = run.snapshot.cached(
            "predictions", (id(table), name, confidence), lambda: predict_table(run.model, table, confidence)
        )
        notice([*table.notices, *notices])
        heading(name, f"{count(len(predictions), 'row')}. The download keeps your columns first.")
        n_own = len(table.columns)
        st.dataframe(
            predictions.iloc[:200, [*range(n_own, predictions.shape[1]), *range(n_own)][:100]],
            hide_index=True,
            height=260,
        )
        st.download_button(
            "Download predictions",
            lambda: csv_bytes(predictions),
            "predictions.csv",
            type="primary",
            icon=":material/download:",
        )


def _keep_rows(name: str, raw: bytes) -> None:
    SERVER.check_room(len(raw))
    st.session_state["new rows"] = (name, parse_table(raw))


def downloads(run: Run) -> None:
    has_rows = run.data is not None
    with_rows = st.toggle("Put the training and test rows in the run file", disabled=not has_rows)
    model: Any = run.model
    offers: list[tuple[str, Callable[[], str | bytes], str, bool, str]] = [
        (
            "Run file",
            partial(run_bytes, run, with_rows=with_rows),
            "run" + SUFFIX,
            True,
            "For this app, load_run and hierviz predict.",
        ),
        (
            "Report",
            partial(run_report, run),
            "report.html",
            True,
            "One page that needs no network. Its map shows training rows.",
        ),
        (
            "Script",
            partial(script_bundle, run),
            "repeat.zip",
            has_rows,
            "Python that repeats the fit, with the tree and all the rows.",
        ),
        (
            "Draws for ArviZ",
            partial(arviz_json, model),
            "draws.json",
            entry_of(run.model).has_prior,
            "Open it with arviz.from_json.",
        ),
    ]
    for cell, (label, make, file_name, possible, meaning) in zip(st.columns(len(offers)), offers, strict=True):
        with cell:
            st.download_button(
                label, make, file_name, icon=":material/download:", disabled=not possible, width="stretch"
            )
            hint(meaning)
    hint("For a chart as PNG or SVG, point at it and use the buttons in its corner.")


def side_by_side(space: Workspace, run: Run) -> None:
    others = {key: f"{card.name} · {card.data}" for key, card in space.runs.cards().items() if key != run.id}
    if not others:
        hint("It takes a second run.")
        return
    with refusals():
        other = space.runs.open(choice("Beside", "runs.other", others, width=320))
        if run.provenance.get("fingerprint") != other.provenance.get("fingerprint"):
            notice("These runs differ in their data, tree or split. The Compare page gives a paired comparison.")
        for side, (cell, shown) in enumerate(zip(st.columns(2, gap="large"), (run, other), strict=True)):
            with cell:
                heading(shown.name)
                if (snapshot := shown.snapshot) is not None:
                    run_view.verdict(shown, snapshot)
                    run_view.scores(snapshot, columns=2)
                    run_view.charts(shown, snapshot, columns=1, key=f"side{side}")
