"""The map of a run's tree, and beside and below it everything about the selected node."""

from functools import partial

import streamlit as st

from hierviz.analysis.evaluation.focus import group_of
from hierviz.base.errors import InputError
from hierviz.jobs.runs.held_out import HeldOut
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.results.exports import markup
from hierviz.results.exports.answer import standouts
from hierviz.results.exports.results import RESULTS
from hierviz.results.figures.views import VIEWS, tree_map
from hierviz.results.figures.views.base import Picture
from hierviz.ui import controls
from hierviz.ui.components import chart
from hierviz.ui.page import placeholder
from hierviz.ui.shared import run as run_view
from hierviz.ui.tab import Tab
from hierviz.ui.words import grid, heading, hint

SUPPORT = "support"
DRIVERS_A_CHILD = 3


def explore(tab: Tab, run: Run, snapshot: Snapshot) -> None:
    """Show the map first, but while a fit runs the charts that follow it."""
    with st.container(key="explore"):  # the style reorders, since a new place or key would remount every chart
        with st.container(key="explore-order"):
            st.html(f'<i class="{"charts-first" if run.is_active else "map-first"}"></i>')
        with st.container():
            _map_and_words(tab, run, snapshot)
        with st.container():
            run_view.charts(tab, run, snapshot)
    with st.container():
        if not run.is_active:
            _of_node(tab, run, snapshot)


def selected_node(tab: Tab, snapshot: Snapshot) -> str:
    return str(controls.viewed(tab, "node", _captions(snapshot)))


def node_choice(tab: Tab, snapshot: Snapshot) -> None:
    look, meaning = partial(tab.look, "node"), "Type to search. Every picture and table follows it."
    options = {"label_visibility": "collapsed", "help": meaning, "width": 300}
    controls.select("Selected node", selected_node(tab, snapshot), _captions(snapshot), look, "node", **options)


def show_map(tab: Tab, run: Run, picture: Picture, key: str, view: object) -> None:
    chart(picture.figure, key, run_view.download_name(run, "map"), view=view, on_click=partial(tab.look, "node"))


def _captions(snapshot: Snapshot) -> dict[str, str]:
    def caption() -> dict[str, str]:
        model, tree = snapshot.fitted, snapshot.fitted.hierarchy.collapsed
        captions = {name: tree.caption(name, 200) for name in (*tree.names, *model.structure.tau_names)}
        return captions | {tree.names[0]: "Whole tree"}

    return snapshot.cached("captions", None, caption)


def _map_and_words(tab: Tab, run: Run, snapshot: Snapshot) -> None:
    measures, node = tree_map.measures_of(run, snapshot), selected_node(tab, snapshot)
    if not measures:
        return
    if not run.is_active and run.data is not None and snapshot.fitted.hierarchy.collapsed.height > 1:
        measures[SUPPORT] = "Check"
    colour, look = controls.view_choice("colour", measures)
    left, right = st.columns([13, 7], gap="medium")
    with left, st.container(gap="xxsmall"):
        picture = _support_map(tab, run, snapshot, node) if colour == SUPPORT else _map(run, snapshot, colour, node)
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            controls.segments("Colour by", colour, measures, look)
            hint(picture.how_to_read if picture else "")
        if picture:
            show_map(tab, run, picture, "fit-map", (run.id, node))
    with right:
        group = group_of(snapshot.fitted.hierarchy, node)
        found = snapshot.cached("standouts", (group, id(run.twins)), partial(standouts, run, snapshot, group))
        st.html(markup.lists(found))


def _map(run: Run, snapshot: Snapshot, colour: str, node: str) -> Picture:
    choices = {"colour": colour, "node": node}
    return snapshot.cached("map", choices, partial(VIEWS["map"].draw, run, snapshot, choices))


def _support_map(tab: Tab, run: Run, snapshot: Snapshot, node: str) -> Picture | None:
    """Colour the map by the check of the training rows in use, once that has ended."""
    tree = snapshot.fitted.hierarchy
    try:
        if set(tab.now.changed_since(run)) - {"tree"}:
            raise InputError("The check is of the rows in use, and this run had others.")
        checker = tab.space.checker(tab.now)
    except InputError as error:
        hint(str(error))
        return None
    if (result := checker.result(tree)) is None:
        if checker.error:
            hint(f"No check. {checker.error}")
        else:
            placeholder(lambda: hint(f"{checker.describe()}…"), lambda: not (checker.error or checker.result(tree)))
        return None
    groups = {own["group"]: (own["evidence"], own["finding"]) for own in result[1].groups}
    colouring = tree_map.support_colouring(tree.collapsed, groups)
    return tree_map.map_picture(tree.collapsed, node, colouring, "Whether the training rows bear each group out.")


def _of_node(tab: Tab, run: Run, snapshot: Snapshot) -> None:
    """Show the drivers of a selected node's children, and its rows."""
    tree, node = snapshot.fitted.hierarchy, selected_node(tab, snapshot)
    if node not in tree.collapsed.names[1:]:
        return
    group = group_of(tree, node)
    if (drivers := RESULTS["drivers"].table(run, snapshot)) is not None:
        strongest = drivers[(drivers["node"] == group) & (drivers["rank"] <= DRIVERS_A_CHILD)]
        words = strongest["feature"] + strongest["effect"].map(lambda effect: f" ({effect:+.2g})".replace("-", "−"))
        by_child = words.groupby(strongest["child"], sort=False).agg(", ".join)
        heading(f"What sets the children of {tree.mention([group])} apart", "The Drivers tab has more, with intervals.")
        grid(by_child.rename(tree.caption).rename("strongest features (log-odds a step)").reset_index(), most_rows=8)
    if (rows := HeldOut.of(run, snapshot)) is not None:
        found = rows.under(tree.index[node])
        run_view.rows_table(run, "node", (f"Held-out rows of {tree.mention([node])}", found))
