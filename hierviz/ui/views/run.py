"""A run on a page: its verdict, its scores, and the charts that its catalogue entry names."""

import math

import pandas as pd
import streamlit as st

from hierviz.figures.views import views_of
from hierviz.figures.views.base import Choices, View
from hierviz.models.catalogue import entry_of
from hierviz.runs.job import Status
from hierviz.runs.run import Run, Snapshot
from hierviz.ui.components import chart
from hierviz.ui.session import choice, kept, workspace
from hierviz.ui.text import heading, hint, notice


def verdict(run: Run, snapshot: Snapshot) -> None:
    found = snapshot.convergence
    if found is not None and run.status == Status.RUNNING:
        agreement = "" if math.isnan(found.rhat.max()) else f"R-hat {found.rhat.max():.3f} and "
        notice(f"Still drawing. So far, at worst: {agreement}{found.least_ess:,.0f} effective draws.")
    elif found is not None:
        notice(found.verdict, "good" if found.converged else "warning")
    elif entry_of(snapshot.model).has_prior:
        notice("Too few draws to judge convergence" + (" yet." if run.is_active else ". Resume to draw more."))
    else:
        trouble = snapshot.model._trouble()
        notice(trouble or snapshot.model._remarks(), "error" if trouble else "info")


def scores(snapshot: Snapshot, *, columns: int = 4) -> None:
    held_out, best = snapshot.held_out, snapshot.best
    if held_out is None:
        hint("No labelled rows were held out, so there are no scores.")
        return

    def show(value: float, form: str) -> str:
        return "–" if math.isnan(value) else format(value, form).replace("-", "−")

    metrics = [
        (
            "Held-out log-probability",
            show(held_out.mean_log_probability, ".3f"),
            best and show(best.mean_log_probability, ".3f"),
            "The mean for the true class. 0 is perfect; higher is better.",
        ),
        (
            "Error rate",
            show(held_out.error_rate, ".1%"),
            best and show(best.error_rate, ".1%"),
            "How often the likeliest class is wrong.",
        ),
        (
            "Tree distance of mistakes",
            show(held_out.mistake_distance(snapshot.model.hierarchy), ".2f"),
            None,
            "Mean branches from the true to the predicted class. Siblings are 2 apart.",
        ),
        (
            "Rows scored",
            f"{len(held_out):,}",
            None,
            "Held-out rows that are labelled with a class. During a run, a sample of them.",
        ),
    ]
    cells = st.columns(columns)
    for position, (label, value, attainable, meaning) in enumerate(metrics):
        delta = f"best attainable {attainable}" if attainable else None
        cells[position % columns].metric(label, value, delta, delta_color="off", delta_arrow="off", help=meaning)


def charts(run: Run, snapshot: Snapshot, *, columns: int = 2, key: str = "fit") -> None:
    """Two to a row. A view's controls come below it, and are read before anything is drawn."""
    views = views_of(run, snapshot)
    cells = [cell for _ in range(0, len(views), columns) for cell in st.columns(columns, gap="medium")]
    settings = workspace().settings
    choices: Choices = {
        name.removeprefix("view."): value for name, value in settings.items() if name.startswith("view.")
    }
    for cell, (name, view) in zip(cells, views.items(), strict=False):
        with cell:
            _chart(run, snapshot, name, view, choices, key)


def _chart(run: Run, snapshot: Snapshot, name: str, view: View, choices: Choices, key: str) -> None:
    controls = view.controls(run, snapshot, choices)
    own = {control.name: control.value(choices) for control in controls}
    drawing = snapshot.cached(name, own, lambda: view.draw(run, snapshot, own))
    heading(drawing.title, drawing.how_to_read)
    chart(
        drawing.figure,
        f"{key}-{name}",
        view=(run.id, own),
        on_click=lambda node: workspace().remember(**{"view.node": node}),
    )
    if drawing.finding:
        hint(drawing.finding)
    if key == "fit" and (shown := [control for control in controls if control.label]):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for control in shown:
                if control.options is None:
                    kept(st.toggle, control.label, f"view.{control.name}", control.default)
                else:
                    choice(control.label, f"view.{control.name}", control.options, control.default, width=190)


def diagnostics(snapshot: Snapshot) -> None:
    if (found := snapshot.convergence) is not None:
        with st.expander("Convergence, quantity by quantity"):
            numbers = {
                "R-hat": found.rhat.round(3),
                "bulk ESS": found.bulk_ess.round(),
                "tail ESS": found.tail_ess.round(),
            }
            st.dataframe(pd.DataFrame({"quantity": found.names, **numbers}), hide_index=True)
            hint("Rank-normalised R-hat should be at most 1.01, each ESS at least 400, and divergences under 0.5%.")
