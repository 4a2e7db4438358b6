"""The Playground's row of controls."""

from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

import numpy as np
import streamlit as st

from hierviz.base.digests import digest
from hierviz.base.errors import InputError, count, listing
from hierviz.data.trees.edits import shuffled
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.models.catalogue import CATALOGUE, titles
from hierviz.models.catalogue.logit import PRESETS, SAMPLERS
from hierviz.results.exports.names import file_name
from hierviz.teaching.playground import link
from hierviz.teaching.playground.scenario import CONTROLS, MOST_MODELS, Scenario
from hierviz.teaching.playground.stage import Stage
from hierviz.teaching.playground.worlds import WORLDS
from hierviz.ui import controls
from hierviz.ui.playground.bench import Bench
from hierviz.ui.playground.state import Playground, playground_of
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, notice, plain

ROW_STOPS = (10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400, 600, 800, 1000)
BELIEFS = {
    "wide": ("Open-minded", "Each group may be tight or loose. Its own rows decide."),
    "shared": ("Groups are alike", "All are about equally tight, so a group with few rows borrows the others' τ."),
}
"""The priors in a student's words. The rest of `PRESETS` are the paper's."""
_OF_THE_PAPER = {
    "section 3": "Expects very tight groups.",
    "section 3, as printed": "The same, with looser groups.",
    "section 3, three levels": "Tighter at each of three levels.",
    "section 4": "Also learns which features matter.",
}
_MODELS = "MNL is the multinomial logit, and RBM the restricted Boltzmann machine.\n\n" + "\n".join(
    f"- **{entry.title}**: {entry.summary}" for entry in CATALOGUE.values()
)


def control_row(tab: Tab) -> None:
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
            looks: dict[str, Any] = {"max_selections": MOST_MODELS, "width": 320, "help": _MODELS}
            controls.multiselect("Models", scenario.models, titles(), choose_models, **looks)
        if "rows" in shown and scenario.points is not None:
            with st.container(width=140):
                plain(f"{count(len(scenario.points), 'row')}, as painted")
        elif "rows" in shown:
            rows_slider(play, width=140)
        if "prior" in shown:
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
                _share(tab, play)


def rows_slider(bench: Bench[Scenario], **more: Any) -> None:
    controls.stops("Training rows", bench.state.rows, ROW_STOPS, bench.setter("Training rows", "rows"), **more)


def _prior_menu(play: Playground) -> None:
    prior, choose = play.scenario.prior, play.setter("Prior", "prior")
    titles = PRESETS | {name: title for name, (title, _) in BELIEFS.items()}
    if (panel := st.popover(f"Prior: {titles[prior]}", key="play.prior", on_change="rerun")).open:
        with panel, st.container(width=380):
            own, captions = {name: titles[name] for name in BELIEFS}, [meaning for _, meaning in BELIEFS.values()]
            controls.radio("**What the model expects of τ, before any data**", prior, own, choose, captions=captions)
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
    is_painted = scenario.points is not None
    with left:
        has_own_source = is_painted or scenario.world == "rings"
        _select(play, "Generating model", "source", titles(simulating=True), disabled=has_own_source)
        _number(play, "Features", "features", disabled=is_painted, help="With more than two, the map is a projection.")
        classes = {"": "None"} | {leaf: leaf for leaf in scenario.tree.leaves}
        _select(play, "Class with no training rows", "absent", classes, disabled=is_painted)
    with right:
        _select(play, "Its classes are", "world", WORLDS, disabled=is_painted)
        _number(play, "Seed", "seed")
        st.space("small")
        controls.button(
            "Generate from the drawn tree",
            lambda: play.change("Generated from the drawn tree", true_tree=play.scenario.tree),
            disabled=scenario.has_true_tree or is_painted,
        )


def _share(tab: Tab, play: Playground) -> None:
    shared = play.scenario
    if not shared.hidden:
        shared = replace(shared, hidden=tab.view.get("hidden", ()))
        hide = partial(tab.look, "hidden")
        controls.multiselect("Hide from students", shared.hidden, CONTROLS, hide, placeholder="Nothing")
    query = link.to_query(shared)
    if link.fits_in_link(query):
        hint("This link reproduces the tree, the data and the fits.")
        st.code(f"{(st.context.url or '').partition('?')[0]}?{urlencode(query)}", language=None)
    else:
        notice("This set-up is too large for a link. Share it as a file.")
    with st.container(horizontal=True):
        name = file_name("Playground", shared.tree.names[0], digest(query)[:6], suffix=".json")
        controls.download("Set-up file", partial(link.to_file, shared), name)
        controls.button(
            "Keep these fits",
            partial(_keep, tab, play),
            icon=":material/bookmark:",
            disabled=not play.stage.runs,
            help="Copy them to the Runs page, with every τ left to the data.",
        )
    controls.uploader("Open a set-up file", lambda _name, raw: play.open(*link.from_file(raw)), 1_000_000)


def _keep(tab: Tab, play: Playground) -> None:
    """Copy the fits to the Runs page. One that has been kept, and has not moved on since, is not kept twice."""
    kept: dict[object, str] = tab.held.setdefault("kept fits", {})
    shelf, names = tab.space.runs, []
    for run in (run for key, run in play.stage.runs.items() if key in play.scenario.models):
        state = (run.id, run.steps_taken)
        if run.snapshot and kept.get(state) not in shelf.cards():
            copy = read_run(run_bytes(run, with_rows=True))
            copy.name = f"Playground {run.name}"
            shelf.add(copy)
            kept[state] = copy.id
        if state in kept:
            names.append(shelf.cards()[kept[state]].name)
    tab.tell(f"On the Runs page: {listing(names)}." if names else "There are no results to keep yet.")
