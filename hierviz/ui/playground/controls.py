"""The Playground's row of controls."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from hierviz.base.errors import InputError, count
from hierviz.data.trees.edits import shuffled
from hierviz.models.catalogue import CATALOGUE, titles
from hierviz.models.catalogue.logit import PRESETS, SAMPLERS
from hierviz.teaching.lessons.controls import BELIEFS
from hierviz.teaching.playground import link
from hierviz.teaching.playground.scenario import CONTROLS, MOST_MODELS
from hierviz.teaching.playground.stage import Stage
from hierviz.teaching.playground.worlds import OF_THEIR_OWN, WORLDS
from hierviz.ui import controls
from hierviz.ui.page import page_file
from hierviz.ui.playground.sharing import sharing
from hierviz.ui.playground.state import Playground, playground_of
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, plain

_MEANINGS = {
    "wide": "Each group may be tight or loose. Its own rows decide.",
    "shared": "All are about equally tight, so a group with few rows borrows the others' τ.",
}
_OF_THE_PAPER = {
    "section 3": "Expects very tight groups.",
    "section 3, as printed": "The same, with looser groups.",
    "section 3, three levels": "Tighter at each of three levels.",
    "section 4": "Also learns which features matter.",
}
_MODELS = "MNL is the multinomial logit, and RBM the restricted Boltzmann machine.\n\n" + "\n".join(
    f"- **{entry.title}**: {entry.summary}" for entry in CATALOGUE.values()
)


def control_row(tab: Tab, into_a_lesson: Callable[[Tab, Playground], None]) -> None:
    play = playground_of(tab)
    scenario, shown = play.scenario, set(CONTROLS) - set(play.scenario.hidden)

    def choose_models(keys: tuple[str, ...]) -> None:
        if not keys:
            raise InputError("The Playground needs a model. Add another before you remove this one.")
        play.change("Changed the models", models=keys)

    def shuffle() -> None:
        play.change("Shuffled the tree", tree=shuffled(play.scenario.tree, np.random.default_rng()))

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="control-row"):
        if "models" in shown:
            looks: dict[str, Any] = {"max_selections": MOST_MODELS, "help": _MODELS}
            controls.multiselect("Models", scenario.models, titles(), choose_models, **looks)
        if "rows" in shown and scenario.points is not None:
            with st.container(width=140):
                plain(f"{count(len(scenario.points), 'row')}, as painted")
        elif "rows" in shown:
            set_rows = play.setter("Training rows", "rows")
            controls.stops("Training rows", scenario.rows, scenario.row_stops, set_rows, width=130)
        if "prior" in shown and any(CATALOGUE[key].priors for key in scenario.models):
            _prior_menu(play)
        if "models" in shown and any(CATALOGUE[key].taken(boundaries=True) for key in scenario.models):
            controls.toggle("Curved", scenario.is_curved, play.setter("Curved", "is_curved"))
        st.space("stretch")
        if "tree" in shown:
            controls.button(
                "Shuffle", shuffle, icon=":material/shuffle:", help="Deal the classes to the leaves at random."
            )
        if "data" in shown and (panel := st.popover("Data", key="play.data", on_change="rerun")).open:
            with panel, st.container(width=520):
                _data_controls(play)
        if (panel := st.popover("Share", key="play.share", on_change="rerun")).open:
            with panel, st.container(width=440):
                sharing(tab, play)
        if not scenario.hidden and (panel := st.popover("Lesson", key="play.lesson", on_change="rerun")).open:
            with panel, st.container(width=380):
                into_a_lesson(tab, play)


def _prior_menu(play: Playground) -> None:
    prior, choose = play.scenario.prior, play.setter("Prior", "prior")
    titles = PRESETS | BELIEFS
    if (panel := st.popover(f"Prior: {titles[prior]}", key="play.prior", on_change="rerun")).open:
        with panel, st.container(width=380):
            captions = [_MEANINGS[name] for name in BELIEFS]
            controls.radio(
                "**What the model expects of τ, before any data**", prior, BELIEFS, choose, captions=captions
            )
            papers = {name: PRESETS[name] for name in _OF_THE_PAPER}
            controls.radio(
                "**From Shahbaba and Neal's paper**", prior, papers, choose, captions=list(_OF_THE_PAPER.values())
            )


def fitting_controls(play: Playground) -> None:
    """Show the fitting controls that the scenario's models have."""
    names = {setting.name for key in play.scenario.models for setting in CATALOGUE[key].settings}
    with st.container(horizontal=True):
        if "sampler" in names and "data" not in play.scenario.hidden:
            _select(play, "Sampler", "sampler", SAMPLERS)
        if "orthogonality" in names and "data" not in play.scenario.hidden:
            _number(play, "Orthogonality", "orthogonality", step=0.05)


def transport(stage: Stage) -> None:
    buttons = [
        ("Pause", "pause", stage.pause) if stage.is_playing else ("Play", "play_arrow", stage.play),
        ("Step", "skip_next", stage.step),
        ("Reset", "replay", stage.reset),
    ]
    with st.container(horizontal=True, gap="xxsmall", width="content", wrap=False):
        for number, (name, icon, act) in enumerate(buttons):
            looks = {"icon": f":material/{icon}:", "help": name, "type": "secondary" if number else "primary"}
            is_possible = bool(stage.runs) if name == "Reset" else stage.can_go_on
            controls.button(name, act, f"play-{name.lower()}", disabled=not is_possible, **looks)


def _select(play: Playground, label: str, name: str, options: controls.Options, **more: Any) -> None:
    controls.select(label, getattr(play.scenario, name), options, play.setter(label, name), **more)


def _number(play: Playground, label: str, name: str, **more: Any) -> None:
    controls.number(label, getattr(play.scenario, name), link.RANGES[name], play.setter(label, name), **more)


def _data_controls(play: Playground) -> None:
    scenario, (left, right) = play.scenario, st.columns(2)
    is_fixed = not scenario.is_simulated
    with left:
        has_own_source = is_fixed or scenario.world in OF_THEIR_OWN
        _select(play, "Generating model", "source", titles(simulating=True), disabled=has_own_source)
        _number(play, "Features", "features", disabled=is_fixed, help="With more than two, the map is a projection.")
        classes = {"": "None"} | {leaf: leaf for leaf in scenario.tree.leaves}
        _select(play, "Class with no training rows", "absent", classes, disabled=scenario.points is not None)
    with right:
        _select(play, "Its classes are", "world", WORLDS, disabled=is_fixed)
        _number(play, "Seed", "seed")
        st.space("small")
        controls.button(
            "Generate from the drawn tree",
            lambda: play.change("Generated from the drawn tree", true_tree=play.scenario.tree),
            disabled=scenario.has_true_tree or is_fixed,
        )
    _own_table(play)


def _own_table(play: Playground) -> None:
    hint("Or teach with a small table of your own. Upload it on the Data page, with its tree, and then take it here.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        controls.button("Use the Data page's table", play.start_from_table, icon=":material/table:")
        if play.scenario.table:
            controls.button("Simulate again", partial(play.change, "Went back to simulating", table="", points=None))
        else:
            st.page_link(page_file("data"), label="Open the Data page")
