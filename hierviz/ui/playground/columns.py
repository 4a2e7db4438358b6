"""The Playground's three columns: the tree, the picture of pooling, and the scores over the maps."""

from functools import partial
from typing import Any

import streamlit as st

from hierviz.models.catalogue import CATALOGUE
from hierviz.teaching.playground.link import read_points
from hierviz.teaching.playground.repeats import SAMPLES
from hierviz.teaching.playground.scenario import MOST_POINTS, Scenario
from hierviz.ui import controls
from hierviz.ui.playground.controls import fitting_controls, transport
from hierviz.ui.playground.panels import Panels
from hierviz.ui.playground.score_bars import score_bars
from hierviz.ui.playground.state import Playground, playground_of
from hierviz.ui.tab import Tab
from hierviz.ui.words import notice, refusals

_TOOLS = {"look": "Look", "paint": "Paint", "move": "Move", "erase": "Erase"}
_LEVELS = {"classes": "Classes", "groups": "Groups"}


def pictures_of(scenario: Scenario) -> dict[str, str]:
    """Return what the middle column can show."""
    has_prior = all(CATALOGUE[key].priors for key in scenario.models) or scenario.pooling_model
    has_samples = scenario.pooling_model and not scenario.is_curved  # each sample would have its own curved features
    offered = {"pooling": scenario.pooling_model, "prior": has_prior, "samples": has_samples, "traces": True}
    titles = {"pooling": "Pooling", "prior": "Prior and posterior", "samples": f"{SAMPLES} samples", "traces": "Traces"}
    return {name: title for name, title in titles.items() if offered[name]}


def set_stage(tab: Tab) -> None:
    play = playground_of(tab)
    shown = controls.viewed(tab, "Picture", pictures_of(play.scenario))
    play.stage.is_watched = shown == "traces"
    play.stage.show(play.scenario, with_repeats=shown == "samples")


def picture(tab: Tab) -> None:
    """Draw the three columns. The slider comes last, because its frames take a moment."""
    play = playground_of(tab)
    by_group, with_truth = tab.view.get("Map") == "groups", tab.view.get("true boundaries", False)
    panels = Panels(play, play.stage.results(), by_group, with_truth)
    with st.container(key="stage-notices"):
        notice([*play.notices, *play.stage.problems], "warning")
    with st.container(key="stage" if len(play.scenario.models) == 1 else "stage-wide"):
        left, middle, right = (st.container(gap="xsmall") for _ in range(3))
    with middle, refusals():
        has_slider = _middle(tab, play, panels)
    with right, refusals():
        score_bars(panels.results)
        panels.maps(**_painting(tab, play, panels))
        _map_tools(tab, play)
    with left:
        _left(play, panels)
    if has_slider and play.scenario.pooling_model and "tau" not in play.scenario.hidden:
        with middle, refusals():
            panels.slider()


def _left(play: Playground, panels: Panels) -> None:
    scenario, is_locked = play.scenario, "tree" in play.scenario.hidden
    panels.tree(None if is_locked else play.edit_tree)
    with st.container(key="under-tree", gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            transport(play.stage)
            with st.container(key="strip"):
                panels.traces(as_strip=True)
        panels.status()
    if not scenario.has_true_tree and scenario.points is None and not is_locked:
        go_back = partial(play.edit_tree, scenario.true_tree)
        controls.button("Back to the true tree", go_back, "true-tree", type="tertiary")


def _middle(tab: Tab, play: Playground, panels: Panels) -> bool:
    """Draw the middle column, and return whether the τ slider belongs under it."""
    offered = pictures_of(play.scenario)
    shown, look = controls.view_choice("Picture", offered)
    controls.segments("Picture", shown, offered, look)
    match shown:
        case "pooling":
            panels.pooling()
        case "samples":
            panels.spread()
        case "prior":
            seed = tab.view.get("worlds", 0)
            panels.prior(seed)
            controls.button(
                "Draw other worlds", partial(tab.look, "worlds", seed + 1), icon=":material/casino:", type="tertiary"
            )
        case _:
            panels.traces()
            fitting_controls(play)
    return shown != "traces"


def _tool(tab: Tab, scenario: Scenario) -> str | None:
    """Return the tool in use, or None where there is no painting."""
    can_paint = "paint" not in scenario.hidden and scenario.features == 2
    return controls.viewed(tab, "tool", _TOOLS) if can_paint else None


def _painting(tab: Tab, play: Playground, panels: Panels) -> dict[str, Any]:
    def painted(listed: Any) -> None:
        """Take the painted points. A class may have gone while the stroke was on its way."""
        names = {leaf: leaf for leaf in play.scenario.tree.leaves}
        play.change("Painted", points=read_points([point for point in listed if point[2] in names], names))

    tool, tree, train = _tool(tab, play.scenario), play.scenario.tree, panels.results.train
    if tool in (None, "look"):
        return {}
    points = [[x, y, name] for (x, y), name in zip(train.X.round(2).to_numpy().tolist(), train.y, strict=True)]
    brush = controls.viewed(tab, "brush", tree.leaves)
    settings = {"tool": tool, "brush": brush, "colour": panels.palette.colours[tree.index[brush]]}
    return {"paint": settings | {"points": points, "most": MOST_POINTS}, "on_paint": painted}


def _map_tools(tab: Tab, play: Playground) -> None:
    scenario, tool = play.scenario, _tool(tab, play.scenario)
    row = partial(st.container, horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False)
    with row(key="map-views"):
        controls.view_tabs("Map", _LEVELS)
        if scenario.points is None:
            show = partial(tab.look, "true boundaries")
            controls.toggle("True boundaries", tab.view.get("true boundaries", False), show)
        elif "paint" not in scenario.hidden:
            unpaint = partial(play.change, "Went back to the simulated rows", points=None)
            controls.button("Unpaint", unpaint, help="Go back to the simulated rows.")
    if tool is not None:
        with row(key="map-tools"):
            controls.segments("Tool", tool, _TOOLS, play.take_tool)
            if tool == "erase":
                controls.button("Erase all", partial(play.change, "Erased all points", points=()), type="tertiary")
            elif tool != "look":
                brush, look = controls.view_choice("brush", scenario.tree.leaves)
                controls.select("Class to paint", brush, scenario.tree.leaves, look, label_visibility="collapsed")
