"""Simulating a data set on the current tree."""

from functools import partial

import streamlit as st

from hierviz.base.errors import shorten
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE, titles
from hierviz.models.random_rows import DISTRIBUTIONS
from hierviz.ui import controls
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, plain, refusals
from hierviz.workspace import changes, simulating

_ORIGINS = {"prior": "From the prior", "tau": "From my τ values", "run": "From a fitted run"}
_TAUS = (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0)


def simulated_source(tab: Tab) -> None:
    settings, setter = tab.now.setup.simulation, partial(tab.setter, changes.choose_simulation)

    def simulate() -> None:
        tab.change(lambda now: changes.use_simulation(now, simulating.simulated(now, tab.space.runs)))

    controls.segments("Parameters", settings.origin, _ORIGINS, setter("origin"))
    with refusals():
        with st.container():
            _model_controls(tab)
            tree = simulating.generating_model(tab.now, tab.space.runs).hierarchy
            if settings.origin == "tau":
                _tau_controls(tab, tree)
        rows, test, features = st.columns(3)
        with rows:
            controls.number("Training rows", settings.rows, (4, 200_000), setter("rows"), step=50)
            meaning = "A single RBM draws its own."
            controls.select("Features are", settings.distribution, DISTRIBUTIONS, setter("distribution"), help=meaning)
        with test:
            controls.number("Test rows", settings.test_rows, (10, 50_000), setter("test_rows"), step=500)
            controls.number("Seed", settings.seed, controls.SEEDS, setter("seed"))
        with features:
            if settings.origin != "run":
                controls.number("Features", settings.features, (1, 1_000), setter("features"))
        left, right = st.columns(2)
        with left:
            meaning = "They keep a tenth of their rows."
            controls.multiselect("Rare in training", settings.rare, tree.leaves, setter("rare"), help=meaning)
        with right:
            controls.multiselect("Absent from training", settings.absent, tree.leaves, setter("absent"))
        controls.button("Simulate", simulate, type="primary")
    hint("The truth travels with the data: a fit shows the true τ, the true boundaries and the best attainable score.")


def _model_controls(tab: Tab) -> None:
    settings, setter = tab.now.setup.simulation, partial(tab.setter, changes.choose_simulation)
    if settings.origin == "run":
        cards = tab.space.runs.cards()
        runs = {key: card.title for key, card in cards.items()}
        controls.select("Run", simulating.chosen_run(settings, cards), runs, setter("run"))
        return
    with st.container(horizontal=True):
        controls.select("Generating model", settings.model, titles(simulating=True), setter("model"))
        entry = CATALOGUE[settings.model]
        if entry.priors:
            controls.select("Prior", settings.prior, entry.priors, setter("prior"))
        if entry.taken(visible=settings.visible):
            units = {"gaussian": "Gaussian", "binary": "Binary"}
            controls.select("Visible units", settings.visible, units, setter("visible"))


def _tau_controls(tab: Tab, tree: Hierarchy) -> None:
    settings = tab.now.setup.simulation
    groups, taus = simulating.groups(settings, tree), simulating.taus(settings, tree)
    if len(groups) > simulating.MOST_SLIDERS:
        choose = tab.setter(changes.choose_simulation, "nodes")
        controls.multiselect("Nodes to set; the prior draws the rest", taus, groups, choose)
    for name, tau in taus.items():
        label, slider = st.columns([1, 2], vertical_alignment="center")
        with label:
            plain(f"τ at {shorten(name, 30)}")
        with slider:
            set_tau = tab.changer(changes.set_simulated_tau, name)
            controls.stops("τ", tau, _TAUS, set_tau, f"τ at {name}", label_visibility="collapsed")
