"""Starting a comparison of each kind."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from hierviz.base.errors import InputError
from hierviz.data.tables.examples import EXAMPLES
from hierviz.jobs.comparisons.papers import EXPERIMENTS
from hierviz.models.catalogue import BASELINES, CATALOGUE
from hierviz.ui import controls
from hierviz.ui.shared.fit_inputs import data_are_ready, further_trees, one_tree_hint
from hierviz.ui.shared.settings import departures
from hierviz.ui.tab import Tab
from hierviz.ui.words import duration, hint, notice
from hierviz.workspace import changes, comparing, estimates
from hierviz.workspace.inputs import FLATTERING, Inputs

_DESIGNS = {"side": "Side by side", "curve": "Learning curves", "rare": "Rare classes"}
_THOROUGH = "Run the sampler until it converges. Quick fits take far less time, and usually give the same answer."
_HELD_OUT_ONLY = "A tree here has learnt from the training rows, so only the held-out rows are scored."


def verdict_launcher(tab: Tab) -> None:
    if not data_are_ready(tab):
        return
    now, settings, contest = tab.now, tab.now.setup.compare, comparing.verdict_contest(tab.now)
    models = {
        key: entry.title for key, entry in CATALOGUE.items() if entry.flat and entry.build(now.tree).gives_probabilities
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.select("Model", settings.model, models, _setter(tab, "model"), width=190)
        further_trees(tab, settings.model)
        if kept := {key: rival.title for key, rival in comparing.verdict_rivals(now).items()}:
            choose = _setter(tab, "against")
            controls.multiselect("Against", settings.against, kept, choose, placeholder="My other trees", width=220)
        _train_size(tab, contest)
        _settings(tab)
        _start_button(tab, "Does my tree help?", comparing.verdict_plan)
    splits = f"{settings.splits} splits of {now.data.name}"
    words = f"The verdict fits the flat model, your tree and shuffled trees to the same {splits}."
    with suppress(InputError):  # which the button will give
        if seconds := estimates.of_study(comparing.verdict_plan(now).study):
            words += f" That takes about {duration(seconds)}."
    if contest.also:
        words += " It also tries all the trees together, and asks what each adds to the others."
    if contest.scores_held_out_only:
        words += f" {_HELD_OUT_ONLY}"
    elif now.data.is_test is not None:
        words += " It makes its own, and does not follow the data's train/test marks."
    if any(tree.hierarchy and set(tree.hierarchy.leaves) != set(now.tree.leaves) for tree in now.setup.kept.values()):
        words += " A kept tree is a rival only if it has the same classes."
    hint(words)
    one_tree_hint(tab, settings.model)
    notice([FLATTERING] if contest.flatters else [], "warning")
    _departures(tab)


def what_if_launcher(tab: Tab) -> None:
    if not data_are_ready(tab):
        return
    settings, runs = tab.now.setup.compare, tab.space.runs
    contest = comparing.what_if_contest(tab.now, runs.cards())
    left, right = st.columns(2)
    with left:
        titles = {key: entry.title for key, entry in (CATALOGUE | BASELINES).items()}
        controls.multiselect("Models", settings.models, titles, _setter(tab, "models"))
    with right:
        controls.multiselect(
            "Trees, for the models that use one",
            settings.trees,
            {key: rival.title for key, rival in comparing.rival_trees(tab.now, runs.cards()).items()},
            _setter(tab, "trees"),
            placeholder="The current tree",
            help="Kept trees, and those of earlier runs, are listed if they have the same classes.",
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.select("Experiment", settings.design, _DESIGNS, _setter(tab, "design"), width=190)
        if settings.design != "rare":
            _train_size(tab, contest)
        _settings(tab)
        _start_button(tab, "Compare", lambda now: comparing.what_if_plan(now, runs.cards()))
    if contest.scores_held_out_only:
        hint(_HELD_OUT_ONLY)
    notice([FLATTERING] if contest.flatters else [], "warning")
    _departures(tab)


def paper_launcher(tab: Tab) -> None:
    settings = tab.now.setup.compare
    experiment = EXPERIMENTS[settings.paper]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {key: paper.title for key, paper in EXPERIMENTS.items()}
        controls.select("Experiment", settings.paper, titles, _setter(tab, "paper"), width=260)
        controls.select(
            "Size", settings.full_size, {False: "Quick", True: "Full"}, _setter(tab, "full_size"), width=120
        )
        if experiment.example:
            example = EXAMPLES[experiment.example]
            sources = {
                False: f"{example.title} (downloads)" if example.download else example.title,
                True: _my_data(tab),
            }
            controls.select("Data", settings.on_my_data, sources, _setter(tab, "on_my_data"), width=240)
        _start_button(tab, "Reproduce", comparing.paper_plan)
    hint(
        f"{experiment.summary} Results stand beside the published ones. A full size takes from minutes to half an hour."
    )


def _my_data(tab: Tab) -> str:
    try:
        return f"My data: {tab.now.source.name}"
    except InputError:
        return "My data"


def _setter(tab: Tab, name: str) -> controls.OnChange:
    return tab.setter(changes.choose_comparison, name)


def _start_button(tab: Tab, label: str, plan: Callable[[Inputs], comparing.PlannedStudy]) -> None:
    def start() -> None:
        tab.look("comparison", tab.space.start_comparison(tab.shown_inputs(), label, plan).id)

    controls.button(label, start, type="primary", icon=":material/play_arrow:")


def _train_size(tab: Tab, contest: comparing.Contest) -> None:
    size, bounds = contest.train_size, (2, contest.most_training_rows)
    controls.number("Training rows", size, bounds, _setter(tab, "train_size"), step=50, width=160)


def _settings(tab: Tab) -> None:
    settings = tab.now.setup.compare
    with st.popover("Settings", icon=":material/tune:", key="comparison settings"):
        controls.number("Splits", settings.splits, (2, 200), _setter(tab, "splits"))
        controls.number("Seed", settings.seed, controls.SEEDS, _setter(tab, "seed"))
        controls.toggle("Thorough fits", settings.thorough, _setter(tab, "thorough"), help=_THOROUGH)
        meaning, set_margin = "Of the verdict, in log-probability.", _setter(tab, "margin")
        controls.number("Negligible within ±", settings.margin, (0.0, 1.0), set_margin, step=0.01, help=meaning)


def _departures(tab: Tab) -> None:
    departures(comparing.departures(tab.now.setup.compare), partial(tab.change, changes.reset_comparison))
