"""The Playground's picture: the tree, a map for each model, and traces."""

from typing import Any

import numpy as np
import streamlit as st

from hierviz.errors import InputError, listing
from hierviz.figures.palette import palette_of
from hierviz.figures.playground import map_figure, progress_figure, tree_marks
from hierviz.hierarchy.edits import from_lists
from hierviz.models.catalogue import entry_of, key_of
from hierviz.playground.link import read_points
from hierviz.playground.scenario import MOST_POINTS, Scenario
from hierviz.playground.stage import Stage
from hierviz.runs.job import Status
from hierviz.runs.run import Run
from hierviz.ui.components import chart, tree_editor
from hierviz.ui.text import heading, hint, notice, plain, refusals
from hierviz.ui.views.playground_state import adopt, change, current, epoch

HEIGHT = 440
_TOOLS = {"look": "Look", "paint": "Paint", "move": "Move", "erase": "Erase"}
_WIDTHS = {1: [10, 13, 9], 2: [9, 17, 7], 3: [8, 20, 6]}


def picture(scenario: Scenario, stage: Stage) -> None:
    stage.watch()
    with st.container():
        failures = [f"{run.name} failed. {run.error}" for run in stage.runs if run.status == Status.FAILED]
        notice([*st.session_state.get("scenario notices", []), *filter(None, [stage.problem]), *failures], "warning")
    tree, maps, traces = st.columns(_WIDTHS[len(scenario.models)])
    with_results = [run for run in stage.runs if run.snapshot]
    # The tree and the traces follow the generating model if it is here, and otherwise one that uses the tree.
    lead = max(
        with_results,
        key=lambda run: (bool(entry_of(run.model).flat), key_of(run.model) == scenario.source),
        default=None,
    )
    with tree:
        _tree(scenario, lead)
    with maps, refusals():
        _maps(scenario, stage)
    with traces:
        if lead is not None and lead.snapshot is not None:
            title, how, figure = lead.snapshot.cached("progress", None, lambda: progress_figure(lead, HEIGHT))
            heading(f"{title} of {lead.name}", how)
            chart(figure, "play-traces", view=lead.id)
            found = lead.snapshot.convergence
            hint(lead.describe() + (f" · R-hat {found.rhat.max():.2f} · ESS {found.least_ess:,.0f}" if found else ""))


def _tree(scenario: Scenario, lead: Run | None) -> None:
    def edited(lists: Any, author: str) -> None:
        try:
            adopt(current().with_tree(from_lists(lists)), author=author)
        except InputError as error:
            adopt(current(), [str(error)])

    notes, sizes, meaning = tree_marks(lead.model) if lead else ({}, {}, "")
    locked, (changes, author) = "tree" in scenario.hidden, epoch()
    heading("The tree", meaning or "Classes are its leaves.")
    tree_editor(
        scenario.tree,
        "play-tree",
        edited,
        epoch=changes,
        author=author,
        height=HEIGHT,
        notes=notes,
        sizes=sizes,
        compact=True,
        locked=locked,
    )
    if scenario.tree != scenario.true_tree and scenario.points is None:
        st.button(
            "Back to the true tree",
            type="tertiary",
            icon=":material/undo:",
            on_click=lambda: change(tree=current().true_tree),
            disabled=locked,
        )
    elif not locked:
        hint("Drag a class to another group.")


def _maps(scenario: Scenario, stage: Stage) -> None:
    n = len(scenario.models)
    runs: list[Run | None] = list(stage.runs) or [None] * n
    with_truth, paint = bool(st.session_state.get("play.truth")), _paint_settings(scenario)
    for number, (cell, run) in enumerate(zip(st.columns(n, gap="xsmall"), runs, strict=True)):
        with cell:
            snapshot, height = run.snapshot if run else None, HEIGHT - 60 * (n > 1)
            heading(run.name if run else "No fit", _score(run) if n == 1 else "")

            def draw(run: Run | None = run, height: int = height) -> Any:
                return map_figure(scenario, run, height, with_truth=with_truth)

            figure = snapshot.cached("map", with_truth, draw) if snapshot else draw()
            chart(
                figure,
                f"play-map-{number}",
                view=(scenario.seed, scenario.source, scenario.features),
                paint=paint,
                on_paint=_painted,
            )
            if n > 1:
                plain(_score(run, scenario.absent, brief=True))
    _map_tools(scenario)


def _score(run: Run | None, absent: str = "", *, brief: bool = False) -> str:
    snapshot = run.snapshot if run else None
    if snapshot is None or snapshot.held_out is None:
        return "Colour is the likeliest class. Painted rows are not scored." if snapshot and not brief else "\u00a0"
    scores, words = snapshot.held_out, []
    if not np.isnan(scores.mean_log_probability):
        best = (
            ""
            if brief or not snapshot.best or np.isnan(snapshot.best.mean_log_probability)
            else f" (best {snapshot.best.mean_log_probability:.2f})"
        )
        words.append(
            f"{'log-prob.' if brief else 'log-probability'} {scores.mean_log_probability:.2f}{best}".replace(" -", " −")
        )
        if absent and (own := scores.truth == snapshot.model.hierarchy.leaves.index(absent)).any():
            words.append(f"on {listing([absent])} −{-scores.log_probability[own].mean():.2f}")
    return ("" if brief else "Held out: ") + " · ".join([*words, f"error {scores.error_rate:.0%}"])


def _can_paint(scenario: Scenario) -> bool:
    return "paint" not in scenario.hidden and scenario.features == 2


def _paint_settings(scenario: Scenario) -> dict[str, Any] | None:
    tool, tree = st.session_state.get("play.tool") or "look", scenario.tree
    if tool == "look" or not _can_paint(scenario):
        return None
    data, brush = scenario.data(), st.session_state.get("play.brush")
    train = data._take(np.flatnonzero(~np.asarray(data.is_test)))
    position = tree.leaves.index(brush) if brush in tree.leaves else 0
    points = [
        [x, y, tree.leaves.index(name)]
        for (x, y), name in zip(train.X.round(2).to_numpy().tolist(), train.y, strict=True)
    ]
    return {
        "tool": tool,
        "brush": position,
        "colour": palette_of(tree).colours[tree.leaf_nodes[position]],
        "points": points,
        "most": MOST_POINTS,
    }


def _painted(listed: Any) -> None:
    try:
        change(points=read_points(listed, current().tree.leaves))
    except InputError as error:
        adopt(current(), [str(error)])


def _map_tools(scenario: Scenario) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        tool = "look"
        if _can_paint(scenario):
            tool = st.segmented_control(
                "Tool",
                _TOOLS,
                default="look",
                required=True,
                format_func=_TOOLS.__getitem__,
                key="play.tool",
                label_visibility="collapsed",
            )
        elif scenario.features > 2:
            hint(f"A projection of {scenario.features} features.")
        if tool == "paint":
            st.selectbox(
                "Class to paint", scenario.tree.leaves, key="play.brush", label_visibility="collapsed", width=125
            )
        elif tool == "erase":
            st.button("Erase all", on_click=lambda: change(points=()))
        elif scenario.points is None:
            st.toggle("True boundaries", key="play.truth")
        if scenario.points is not None and "paint" not in scenario.hidden:
            st.button(
                "Unpaint", type="tertiary", help="Go back to the simulated rows.", on_click=lambda: change(points=None)
            )
