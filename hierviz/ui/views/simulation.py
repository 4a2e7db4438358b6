"""Simulating a data set on the current tree."""

from typing import Any

import streamlit as st

from hierviz.errors import InputError, shorten
from hierviz.models.base import TreeClassifier
from hierviz.models.catalogue import CATALOGUE, Entry
from hierviz.models.logit.presets import PRESETS, preset_prior
from hierviz.models.simulation import DISTRIBUTIONS, simulate
from hierviz.ui.session import choice, kept, tabs
from hierviz.ui.text import hint, plain, refusals
from hierviz.ui.views.settings import MODEL_TITLES
from hierviz.workspace.workspace import Workspace

RARE_SHARE = 0.1
MOST_SLIDERS = 12
_ORIGINS = {"prior": "From the prior", "tau": "From my τ values", "run": "From a fitted run"}


def simulated_source(space: Workspace) -> None:
    origin = tabs("Parameters", "simulate.origin", _ORIGINS)
    with refusals():
        model, tau, described = _from_run(space) if origin == "run" else _from_scratch(space, with_tau=origin == "tau")
        rows, test, features = st.columns(3)
        with rows:
            n_rows = kept(
                st.number_input, "Training rows", "simulate.rows", 100, min_value=4, max_value=200_000, step=50
            )
            distribution = choice(
                "Features are", "simulate.distribution", DISTRIBUTIONS, help="A single RBM draws its own."
            )
        with test:
            n_test = kept(st.number_input, "Test rows", "simulate.test", 1000, min_value=10, max_value=50_000, step=500)
            seed = kept(st.number_input, "Seed", "simulate.seed", 0, min_value=0, max_value=2**31)
        with features:
            n_features = kept(
                st.number_input,
                "Features",
                "simulate.features",
                2,
                min_value=1,
                max_value=1000,
                disabled=origin == "run",
            )
        leaves, (left, right) = list(model.hierarchy.leaves), st.columns(2)
        with left:
            scarce = kept(
                st.multiselect,
                "Rare in training",
                "simulate.rare",
                [],
                options=leaves,
                help="They keep a tenth of their rows.",
            )
        with right:
            empty = kept(st.multiselect, "Absent from training", "simulate.empty", [], options=leaves)

        if st.button("Simulate", type="primary"):
            rare = dict.fromkeys(scarce, RARE_SHARE) | dict.fromkeys(empty, 0.0)
            options: dict[str, Any] = {"tau": tau, "distribution": distribution, "rare": rare, "n_test": n_test}
            with st.spinner("Simulating"):
                data = simulate(model, n_rows, n_features, seed, **options)
            recipe = [described, repr(model.hierarchy.names), n_rows, n_features, seed, options]
            space.set_data(data, {"simulation": recipe}, with_tree=model.hierarchy != space.tree)
            st.rerun()
    hint("The truth travels with the data: a fit shows the true τ, the true boundaries and the best attainable score.")


def _from_scratch(space: Workspace, *, with_tau: bool) -> tuple[TreeClassifier, dict[str, float], str]:
    with st.container(horizontal=True):
        key = choice("Generating model", "simulate.model", MODEL_TITLES)
        entry, settings = CATALOGUE[key], {}
        if entry.has_prior:
            preset = choice("Prior", "simulate.prior", PRESETS)
            settings = {"prior": None if preset == "default" else preset_prior(preset, flat=entry.flat is None)}
        else:
            preset = choice("Visible units", "simulate.visible", {"gaussian": "Gaussian", "binary": "Binary"})
            settings = {"visible": preset}
    model = entry.build(space.tree, **settings)
    return model, _taus(model, entry) if with_tau else {}, f"{key} {preset}"


def _taus(model: Any, entry: Entry) -> dict[str, float]:
    groups = model._branches.group_names
    if len(groups) > MOST_SLIDERS:
        groups = kept(
            st.multiselect, "Nodes to set; the prior draws the rest", "simulate.nodes", groups[:3], options=groups
        )
    taus = {}
    for name in groups:
        label, slider = st.columns([1, 2], vertical_alignment="center")
        with label:
            plain(f"τ at {shorten(name, 30)}")
        with slider:
            steps = [0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0]
            default = 1.0 if entry.has_prior else 5.0
            taus[name] = kept(
                st.select_slider, "τ", f"simulate.tau.{name}", default, options=steps, label_visibility="collapsed"
            )
    return taus


def _from_run(space: Workspace) -> tuple[TreeClassifier, dict[str, float], str]:
    cards = space.runs.cards()
    if not cards:
        raise InputError("There are no runs yet. Fit a model first.")
    key = choice("Run", "simulate.run", {key: f"{card.name} · {card.data}" for key, card in cards.items()})
    return space.runs.open(key).model, {}, key
