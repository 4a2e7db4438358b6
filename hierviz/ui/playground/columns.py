"""The Playground's three columns: the tree, the picture of pooling, and the scores over the maps."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from hierviz.teaching.figures.panels import Panels
from hierviz.teaching.playground.link import read_points
from hierviz.teaching.playground.repeats import SAMPLES
from hierviz.teaching.playground.scenario import MOST_POINTS
from hierviz.ui import controls
from hierviz.ui.playground.controls import fitting_controls, transport
from hierviz.ui.playground.drawing import Easel
from hierviz.ui.playground.state import Playground, playground_of
from hierviz.ui.tab import SERVER, Tab
from hierviz.ui.words import notice, refusals

_TOOLS = {"look": "Look", "paint": "Paint", "move": "Move", "erase": "Erase"}
_PICTURES = {
    "pooling": "Pooling",
    "means": "Means",
    "prior": "Prior and posterior",
    "samples": f"{SAMPLES} samples",
    "traces": "Traces",
}
_LEVELS = {"classes": "Classes", "groups": "Groups"}


def set_stage(tab: Tab) -> None:
    play = playground_of(tab)
    play.stage.is_watched = play.picture == "traces"
    play.stage.show(play.scenario, with_repeats=play.picture == "samples")


def picture(tab: Tab) -> None:
    """Draw the three columns. The slider comes last, because its frames take a moment."""
    play = playground_of(tab)
    scenario, panels = play.scenario, Panels(play.stage.results(), viewing=play.viewing)
    easel = Easel(play, None if "tree" in scenario.hidden else play.edit_tree, has_tools=True)
    with st.container(key="stage-notices", horizontal=True, vertical_alignment="center", wrap=False):
        if play.notices:
            notice(play.notices, "warning")
            controls.button("Close", play.close_notices, "close the notices", type="tertiary")
    with st.container(key="stage" if len(scenario.models) == 1 else "stage-wide"):
        left, middle, right = (st.container(gap="xsmall") for _ in range(3))
    with middle, refusals():
        _middle(tab, play, panels, easel)
    with right, refusals():
        replace(easel, painting=_painting(tab, play, panels)).draw([*panels.scores(), *panels.maps()])
        _map_tools(tab, play)
    with left:
        _left(play, panels, easel)
    if scenario.has_slider_under(play.picture):
        with middle, refusals():
            easel.draw(panels.slider(with_frames=play.wants_frames or SERVER.runner.crowding == 1))


def _left(play: Playground, panels: Panels, easel: Easel) -> None:
    scenario = play.scenario
    easel.draw(panels.tree())
    with st.container(key="under-tree", gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            transport(play.stage)
            with st.container(key="strip"):
                easel.draw(panels.traces(as_strip=True))
        easel.draw(panels.status())
    if not scenario.has_true_tree and scenario.points is None and easel.on_edit:
        go_back = partial(play.edit_tree, scenario.true_tree)
        controls.button(
            f"Back to the {'first' if scenario.table else 'true'} tree", go_back, "true-tree", type="tertiary"
        )


def _middle(tab: Tab, play: Playground, panels: Panels, easel: Easel) -> None:
    shown, seed = play.picture, tab.view.get("worlds", 0)
    if shown:
        offered = {name: _PICTURES[name] for name in play.scenario.pictures}
        controls.segments("Picture", shown, offered, partial(tab.look, "Picture"))
    easel.draw(panels.middle(shown, seed))
    if shown == "prior":
        draw_again = partial(tab.look, "worlds", seed + 1)
        controls.button("Draw other worlds", draw_again, icon=":material/casino:", type="tertiary")
    elif shown == "traces":
        fitting_controls(play)


def _tool(play: Playground) -> str | None:
    """Return the tool in use, or None where there is no painting."""
    return play.tool if "paint" not in play.scenario.hidden and play.scenario.features == 2 else None


def _painting(tab: Tab, play: Playground, panels: Panels) -> dict[str, Any]:
    def painted(listed: Any) -> None:
        """Take the painted points. A class may have gone while the stroke was on its way."""
        names = {leaf: leaf for leaf in play.scenario.tree.leaves}
        play.change("Painted", points=read_points([point for point in listed if point[2] in names], names))

    tool, tree, train = _tool(play), play.scenario.tree, panels.results.train
    if tool in (None, "look"):
        return {}
    points = [[x, y, name] for (x, y), name in zip(train.X.round(2).to_numpy().tolist(), train.y, strict=True)]
    brush = controls.viewed(tab, "brush", tree.leaves)
    settings = {"tool": tool, "brush": brush, "colour": panels.palette.colours[tree.index[brush]]}
    return {"paint": settings | {"points": points, "most": MOST_POINTS}, "on_paint": painted}


def _map_tools(tab: Tab, play: Playground) -> None:
    scenario, tool = play.scenario, _tool(play)
    row = partial(st.container, horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False)
    with row(key="map-views"):
        controls.view_tabs("Map", _LEVELS)
        if scenario.is_simulated:
            show = partial(tab.look, "true boundaries")
            controls.toggle("True boundaries", tab.view.get("true boundaries", False), show)
        elif scenario.points is not None and "paint" not in scenario.hidden:
            unpaint = partial(play.change, "Went back to the unpainted rows", points=None)
            controls.button("Unpaint", unpaint, help="Go back to the rows as they were before painting.")
    if tool is not None:
        with row(key="map-tools"):
            controls.segments("Tool", tool, _TOOLS, play.take_tool)
            if tool == "erase":
                controls.button("Erase all", play.erase_all, type="tertiary")
            elif tool != "look":
                brush, look = controls.view_choice("brush", scenario.tree.leaves)
                controls.select("Class to paint", brush, scenario.tree.leaves, look, label_visibility="collapsed")
