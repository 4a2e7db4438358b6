"""What can be done with a kept run: taking it away, and setting it beside another."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from hierviz.jobs.runs.file import run_bytes
from hierviz.jobs.runs.findings import cautions, description, differences, what_it_holds
from hierviz.jobs.runs.run import Run
from hierviz.jobs.storage.archive import SUFFIX
from hierviz.results.exports import markup
from hierviz.results.exports.answer import headlines
from hierviz.results.exports.draws import arviz_netcdf, can_hold_coefficients
from hierviz.results.exports.report import run_report
from hierviz.results.exports.script import is_repeatable, script_bundle
from hierviz.ui import controls
from hierviz.ui.shared import run as run_view
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, hint, notices, refusals

_MANY = "There are too many, or the run came without their draws. The Fit page has the strongest, under Drivers."


def downloads(tab: Tab, run: Run) -> None:
    has_rows = run.data is not None
    with_rows = has_rows and tab.view.get("with rows", False)
    with st.container():
        notices(cautions(run))
    include = partial(tab.look, "with rows")
    controls.toggle("Put the training and test rows in the run file", with_rows, include, disabled=not has_rows)
    model: Any = run.fitted
    if model.has_draws:
        can_include, include = can_hold_coefficients(model), partial(tab.look, "with coefficients")
        is_included, meaning = can_include and tab.view.get("with coefficients", False), None if can_include else _MANY
        controls.toggle(
            "Put the coefficients in the draws", is_included, include, disabled=not can_include, help=meaning
        )

    def draws() -> bytes:
        is_included = can_hold_coefficients(model) and tab.view.get("with coefficients", False)
        return arviz_netcdf(model, cautions(run), with_coefficients=is_included)

    def run_file() -> bytes:
        return run_bytes(run, with_rows=tab.view.get("with rows", False))

    name = partial(run_view.download_name, run)
    of_file = " ".join(["For this app, load_run and hierviz predict.", *filter(None, [what_it_holds(run)])])
    can_save = with_rows or not run.plan.exposure
    if not can_save:
        of_file = f"It can be saved only with its rows, by the switch above. {run.plan.exposure}"
    of_draws = "Open it with arviz.from_netcdf." if model.has_draws else "This model makes no draws."
    of_report = "One page that needs no network. Its map and its list of mistakes show some rows."
    of_script = "This run has no rows."
    if has_rows:
        verb = "repeats" if is_repeatable(run) else "scores"
        of_script = f"Python that {verb} the fit, with the tree and all the rows."
    offers: list[tuple[str, Callable[[], str | bytes], str, bool, str]] = [
        ("Run file", run_file, name("run", SUFFIX), can_save, of_file),
        ("Report", partial(run_report, run), name("report", ".html"), True, of_report),
        ("Script", partial(script_bundle, run), name("script", ".zip"), has_rows, of_script),
        ("Draws for ArviZ", draws, name("draws", ".nc"), model.has_draws, of_draws),
    ]
    for cell, (label, make, file, is_possible, meaning) in zip(st.columns(len(offers)), offers, strict=True):
        with cell:
            controls.download(label, make, file, disabled=not is_possible, width="stretch")
            hint(meaning)
    hint("For a chart as PNG or SVG, point at it and use the buttons in its corner.")


def side_by_side(tab: Tab, run: Run) -> None:
    others = {key: card.title for key, card in tab.space.runs.cards().items() if key != run.id}
    if not others:
        hint("It takes a second run.")
        return
    key, look = controls.view_choice("other run", others)
    controls.select("Beside", key, others, look, width=320)
    with refusals():
        other = tab.space.runs.open(key)
        with st.container():
            notices(differences(run, other))
        for side, (cell, shown) in enumerate(zip(st.columns(2, gap="large"), (run, other), strict=True)):
            with cell:
                heading(shown.name, description(shown))
                if (snapshot := shown.snapshot) is not None:
                    with st.container():
                        run_view.verdict(shown)
                    st.html(markup.tiles(headlines(shown, snapshot)))
                    run_view.charts(tab, shown, snapshot, columns=1, key=f"side{side}")
