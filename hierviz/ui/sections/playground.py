"""The Playground's picture: the tree, a map for each model, and traces."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from hierviz.catalogue import entry_of, key_of
from hierviz.errors import listing
from hierviz.exports.names import file_name
from hierviz.figures.palette import palette_of
from hierviz.figures.playground import map_figure, progress_drawing, tree_marks
from hierviz.figures.views.base import Marks
from hierviz.playground.link import read_points
from hierviz.playground.scenario import MOST_POINTS, Scenario
from hierviz.runs.job import Status
from hierviz.runs.run import Run
from hierviz.runs.snapshot import Snapshot
from hierviz.ui import controls
from hierviz.ui.components import chart, tree_editor
from hierviz.ui.sections.playground_state import Playground, playground_of
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, hint, notice, plain, refusals

HEIGHT = 440
_TOOLS = {"look": "Look", "paint": "Paint", "move": "Move", "erase": "Erase"}
_WIDTHS = {1: [10, 13, 9], 2: [9, 17, 7], 3: [8, 20, 6]}


def picture(tab: Tab) -> None:
    play = playground_of(tab)
    scenario, stage = play.scenario, play.stage
    stage.watch()
    with st.container():
        failures = [f"{run.name} failed. {run.error}" for run in stage.runs if run.status == Status.FAILED]
        notice([*play.notices, *filter(None, [stage.problem]), *failures], "warning")
    tree, maps, traces = st.columns(_WIDTHS[len(scenario.models)])
    with_results = [run for run in stage.runs if run.snapshot]
    # The tree and the traces follow the generating model if it is here, and otherwise one that uses the tree.
    lead = max(
        with_results,
        key=lambda run: (bool(entry_of(run.estimator).flat), key_of(run.estimator) == scenario.source),
        default=None,
    )
    with tree:
        _tree(play, lead)
    with maps, refusals():
        _maps(tab, play)
    with traces:
        if lead is not None and lead.snapshot is not None:
            _progress(lead, lead.snapshot)


def _progress(run: Run, snapshot: Snapshot) -> None:
    if drawing := snapshot.cached("progress", None, lambda: progress_drawing(run, snapshot, HEIGHT)):
        heading(f"{drawing.title} of {run.name}", drawing.how_to_read)
        chart(drawing.figure, "play-traces", file_name("Playground", run.name, drawing.title), view=run.id)
    found = snapshot.diagnostics
    has_numbers = found.quantities is not None
    hint(run.describe() + (f" · R-hat {found.max_rhat:.2f} · ESS {found.min_ess:,.0f}" if has_numbers else ""))


def _tree(play: Playground, lead: Run | None) -> None:
    scenario, is_locked = play.scenario, "tree" in play.scenario.hidden
    marks = tree_marks(lead) if lead else Marks()
    heading("The tree", marks.meaning or "Classes are its leaves.")
    looks: dict[str, Any] = {
        "height": HEIGHT,
        "notes": marks.notes,
        "sizes": marks.sizes,
        "compact": True,
        "locked": is_locked,
    }
    tree_editor("play-tree", lambda: play.scenario.tree, play.edit_tree, **looks)
    if not scenario.has_true_tree and scenario.points is None:
        controls.button(
            "Back to the true tree",
            lambda: play.change("Went back to the true tree", tree=play.scenario.true_tree),
            type="tertiary",
            icon=":material/undo:",
            disabled=is_locked,
        )
    elif not is_locked:
        hint("Drag a class to another group.")


def _maps(tab: Tab, play: Playground) -> None:
    def painted(listed: Any) -> None:
        """A class may have gone while the stroke was on its way."""
        names = {leaf: leaf for leaf in play.scenario.tree.leaves}
        play.change("Painted", points=read_points([point for point in listed if point[2] in names], names))

    scenario, n = play.scenario, len(play.scenario.models)
    runs: list[Run | None] = list(play.stage.runs) or [None] * n
    with_truth, paint = tab.view.get("true boundaries", False), _paint_settings(tab, scenario)
    for number, (cell, run) in enumerate(zip(st.columns(n, gap="xsmall"), runs, strict=True)):
        with cell:
            snapshot, height = run.snapshot if run else None, HEIGHT if n == 1 else HEIGHT - 85
            name = run.name if run else "No fit"
            is_approximate = run is not None and run.plan.is_approximate
            heading(f"{name} (approximate)" if is_approximate else name, _score(run) if n == 1 else "")
            draw = partial(map_figure, scenario, run, height, with_truth=with_truth)
            chart(
                snapshot.cached("map", with_truth, draw) if snapshot else draw(),
                f"play-map-{number}",
                file_name("Playground", name, "map"),
                view=(scenario.seed, scenario.source, scenario.features),
                paint=paint,
                on_paint=painted,
            )
            if n > 1:
                plain(_score(run, scenario.absent, brief=True))
    if n > 1:
        scored = next((run.snapshot for run in runs if run and run.snapshot and run.snapshot.held_out), None)
        unscored = "\u00a0" if scenario.points is None else "Painted rows are not scored."
        hint("Held-out log-probability: {}. Error: {}.".format(*_marks(scored)) if scored else unscored)
    _map_tools(tab, play)


def _score(run: Run | None, absent: str = "", *, brief: bool = False) -> str:
    snapshot = run.snapshot if run else None
    if snapshot is None or snapshot.held_out is None:
        return "Colour is the likeliest class. Painted rows are not scored." if snapshot and not brief else "\u00a0"
    scores, words = snapshot.held_out, []
    log_marks, error_marks = ("", "") if brief else (f" ({marks})" for marks in _marks(snapshot))
    if not np.isnan(scores.mean_log_probability):
        words.append(f"log-prob. {_signed(scores.mean_log_probability)}{log_marks}")
        if absent and (own := scores.truth == snapshot.fitted.hierarchy.leaves.index(absent)).any():
            words.append(f"on {listing([absent])} {_signed(scores.log_probability[own].mean())}")
    return ("" if brief else "Held out: ") + " · ".join([*words, f"error {scores.error_rate:.0%}{error_marks}"])


def _marks(snapshot: Snapshot) -> tuple[str, str]:
    """What to judge the log-probability by, and the error."""
    marks = {name: mark for name, mark in (("guessing", snapshot.guess), ("best", snapshot.best)) if mark}
    logs = ", ".join(f"{name} {_signed(mark.mean_log_probability)}" for name, mark in marks.items())
    return logs, f"guessing {marks['guessing'].error_rate:.0%}"


def _signed(log_probability: float) -> str:
    return "–" if np.isnan(log_probability) else f"{log_probability:.2f}".replace("-", "−")


def _tool(tab: Tab, scenario: Scenario) -> str | None:
    """None where there is no painting."""
    can_paint = "paint" not in scenario.hidden and scenario.features == 2
    return controls.viewed(tab, "tool", _TOOLS) if can_paint else None


def _paint_settings(tab: Tab, scenario: Scenario) -> dict[str, Any] | None:
    tool, tree = _tool(tab, scenario), scenario.tree
    if tool in (None, "look"):
        return None
    data, brush = scenario.data(), controls.viewed(tab, "brush", tree.leaves)
    train = data.take(np.flatnonzero(~np.asarray(data.is_test)))
    points = [[x, y, name] for (x, y), name in zip(train.X.round(2).to_numpy().tolist(), train.y, strict=True)]
    colour = palette_of(tree).colours[tree.index[brush]]
    return {"tool": tool, "brush": brush, "colour": colour, "points": points, "most": MOST_POINTS}


def _map_tools(tab: Tab, play: Playground) -> None:
    scenario, tool = play.scenario, _tool(tab, play.scenario)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if tool is not None:
            controls.segments("Tool", tool, _TOOLS, partial(tab.look, "tool"))
        elif scenario.features > 2:
            hint(f"A projection of {scenario.features} features.")
        if tool == "paint":
            brush, look = controls.view_choice("brush", scenario.tree.leaves)
            controls.select(
                "Class to paint", brush, scenario.tree.leaves, look, label_visibility="collapsed", width=125
            )
        elif tool == "erase":
            controls.button("Erase all", partial(play.change, "Erased all points", points=()))
        elif scenario.points is None:
            show = partial(tab.look, "true boundaries")
            controls.toggle("True boundaries", tab.view.get("true boundaries", False), show)
        if scenario.points is not None and "paint" not in scenario.hidden:
            unpaint = partial(play.change, "Went back to the simulated rows", points=None)
            controls.button("Unpaint", unpaint, type="tertiary", help="Go back to the simulated rows.")
