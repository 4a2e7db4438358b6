"""The Playground's row of controls."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import numpy as np
import streamlit as st

from hierviz.hierarchy.edits import shuffled
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.logit.presets import PRESETS
from hierviz.playground import link
from hierviz.playground.scenario import CONTROLS, MOST_MODELS, WORLDS, Scenario
from hierviz.playground.stage import Stage
from hierviz.runs.file import read_run, run_bytes
from hierviz.ui.session import bound, on_upload
from hierviz.ui.text import hint, notice, refusals
from hierviz.ui.views.playground_state import adopt, change, current
from hierviz.ui.views.settings import MODEL_TITLES
from hierviz.workspace.workspace import Workspace

ROW_STOPS = (10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400, 600, 800, 1000)


def controls(space: Workspace, scenario: Scenario, stage: Stage) -> None:
    shown = set(CONTROLS) - set(scenario.hidden)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        _transport(stage)
        if "models" in shown:
            bound(
                st.multiselect,
                "Models",
                "play.models",
                list(scenario.models),
                lambda keys: change(models=tuple(keys)) if keys else None,
                options=list(MODEL_TITLES),
                format_func=MODEL_TITLES.get,
                max_selections=MOST_MODELS,
                width=335,
            )
        if "rows" in shown:
            stops = sorted({*ROW_STOPS, scenario.rows})
            _field(
                st.select_slider,
                "Training rows",
                "rows",
                options=stops,
                width=170,
                disabled=scenario.points is not None,
            )
        if "prior" in shown:
            _choice("Prior", "prior", PRESETS, width=200)
        st.space("stretch")
        if "tree" in shown:
            st.button(
                "Shuffle",
                icon=":material/shuffle:",
                help="Deal the classes to the leaves at random.",
                on_click=_shuffle,
            )
        if "data" in shown and (panel := st.popover("Data", key="play.data", on_change="rerun")).open:
            with panel, st.container(width=520):
                _data_controls(scenario)
        if (panel := st.popover("Share", key="play.share", on_change="rerun")).open:
            with panel, st.container(width=440):
                _share(space, scenario, stage)


def _transport(stage: Stage) -> None:
    playing = stage.is_active
    buttons = [
        ("Pause", "pause", stage.pause) if playing else ("Play", "play_arrow", stage.play),
        ("Step", "skip_next", stage.step),
        ("Reset", "replay", stage.reset),
    ]
    with st.container(horizontal=True, gap="xxsmall", width="content"):
        for number, (name, icon, act) in enumerate(buttons):
            kind: Any = "secondary" if number else "primary"
            st.button(
                "",
                key=f"play-{name.lower()}",
                icon=f":material/{icon}:",
                help=name,
                type=kind,
                on_click=act,
                disabled=not stage.runs,
            )


def _field(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
    bound(widget, label, f"play.{name}", getattr(current(), name), lambda value: change(**{name: value}), **options)


def _choice(label: str, name: str, titles: Mapping[str, str], **options: Any) -> None:
    _field(st.selectbox, label, name, options=list(titles), format_func=titles.get, **options)


def _shuffle() -> None:
    change(tree=shuffled(current().tree, np.random.default_rng()))


def _data_controls(scenario: Scenario) -> None:
    painted, (left, right) = scenario.points is not None, st.columns(2)

    def number(label: str, name: str, **options: Any) -> None:
        _field(st.number_input, label, name, min_value=link.RANGES[name][0], max_value=link.RANGES[name][1], **options)

    with left:
        _choice("Generating model", "source", MODEL_TITLES, disabled=painted)
        number("Features", "features", disabled=painted, help="With more than two, the map is a projection.")
        _choice(
            "Class with no training rows",
            "absent",
            {"": "None"} | {leaf: leaf for leaf in scenario.tree.leaves},
            disabled=painted,
        )
        _choice("Sampler", "sampler", CATALOGUE["cormnl"].settings[0].options)
    with right:
        _choice("Its classes are", "world", WORLDS, disabled=painted)
        number("Seed", "seed")
        number("Orthogonality", "orthogonality", step=0.05, help="Of the hierarchical RBM.")
        st.space("small")
        same = scenario.tree == scenario.true_tree
        st.button(
            "Generate from the drawn tree", on_click=lambda: change(true_tree=current().tree), disabled=same or painted
        )


def _share(space: Workspace, scenario: Scenario, stage: Stage) -> None:
    shared = scenario
    if not scenario.hidden:
        hidden = st.multiselect("Hide from students", CONTROLS, format_func=CONTROLS.__getitem__, placeholder="Nothing")
        shared = replace(scenario, hidden=tuple(hidden))
    query = link.to_query(shared)
    if link.fits_in_link(query):
        hint("This link reproduces the tree, the data and the fits.")
        st.code(f"{(st.context.url or '').partition('?')[0]}?{urlencode(query)}", language=None)
    else:
        notice("This set-up is too large for a link. Share it as a file.")
    with st.container(horizontal=True), refusals():
        st.download_button("Set-up file", link.to_file(shared), "playground.json", icon=":material/download:")
        finished = [run for run in stage.runs if run.snapshot]
        if st.button(
            "Keep these fits", icon=":material/bookmark:", disabled=not finished, help="Copy them to the Runs page."
        ):
            for run in finished:
                space.keep(read_run(run_bytes(run, with_rows=True)), f"Playground {run.name}")
            st.toast("They are on the Runs page.")
    on_upload("Open a set-up file", "scenario", lambda _name, raw: adopt(*link.from_file(raw)), 1_000_000)
