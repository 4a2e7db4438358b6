"""Setting a prior, and seeing what it says."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from hierviz.analysis.evaluation.prior import GALLERY_PLANE, class_correlation, gallery
from hierviz.analysis.evaluation.shrinkage import prior_log_taus
from hierviz.base.errors import listing
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.logit.model import Logit
from hierviz.models.logit.presets import gamma_from_plain, gamma_quantiles
from hierviz.models.logit.priors import Prior
from hierviz.results.exports.names import file_name
from hierviz.results.figures.common import Figure
from hierviz.results.figures.prior import correlation_figure, density_figure, gallery_figure
from hierviz.ui import controls
from hierviz.ui.components import chart
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, hint, plain
from hierviz.workspace import changes, fitting, named_trees
from hierviz.workspace.inputs import Inputs

MOST_CLASSES_SHOWN = 150
_SCOPES = {"tree": "Whole tree", "depth": "By depth", "node": "Per node"}


def preset_controls(tab: Tab) -> None:
    def choose(prior: str) -> None:
        setter("prior")(prior)
        if prior == fitting.OWN:
            tab.look("prior", True)

    fit, setter = tab.now.setup.fit, partial(tab.setter, changes.choose_fit)
    controls.select("Prior", fit.prior, {**CATALOGUE[fit.model].priors} | {fitting.OWN: "My own"}, choose, width=190)
    meaning = "Automatic relevance determination: a scale σ for each feature."
    controls.toggle("ARD", fitting.has_ard(fit), setter("ard"), help=meaning)


def prior_switch(tab: Tab) -> None:
    controls.toggle("See the prior", _is_on_show(tab), partial(tab.look, "prior"), "see the prior")


def _is_on_show(tab: Tab) -> bool:
    return bool(tab.view.get("prior", tab.now.setup.fit.prior == fitting.OWN))


def prior_panel(tab: Tab) -> None:
    """Show the prior's pictures, under the fields of a user's own, while they are asked for."""
    if not _is_on_show(tab):
        return
    now = tab.now
    fit = now.setup.fit
    if fit.prior == fitting.OWN:
        _own_prior(tab)
    also = [tree.hierarchy for tree in named_trees.for_model(now, fit.model)]
    pictures = now.memo.call(_draw, fit.model, now.tree, also, fitting.prior(fit, now.tree))
    for column, (name, how, figure) in zip(st.columns(3), pictures, strict=False):
        with column:
            heading(name, how)
            chart(figure, f"prior-{name.split()[0].lower()}", file_name("prior", fit.prior, name))


def _own_prior(tab: Tab) -> None:
    """Edit gamma priors on the precisions. Each is stored as shape and scale, whichever units it was typed in."""
    fit, tree, setter = tab.now.setup.fit, tab.now.tree, partial(tab.setter, changes.choose_own_prior)
    with st.container(horizontal=True):
        controls.segments("Scope", fit.own_prior.scope, _SCOPES, setter("scope"))
        units = controls.view_tabs("Units", {"plain": "Median and range", "gamma": "Shape and scale"})
    if fit.own_prior.scope == "node":
        nodes, groups = fitting.own_nodes(fit, tree), fitting.prior_groups(fit, tree)
        controls.multiselect("Nodes with a prior of their own", nodes, groups, setter("nodes"))
    for row in fitting.prior_rows(fit, tree):
        _pair_row(tab, row, in_plain_units=units == "plain")


def _pair_row(tab: Tab, row: fitting.PriorRow, *, in_plain_units: bool) -> None:
    def change(now: Inputs, label: str, value: float) -> changes.Change:
        shape, scale = next((r for r in fitting.prior_rows(now.setup.fit, now.tree) if r.key == row.key), row).pair
        _, median, _ = gamma_quantiles((shape, scale))
        if label == "Median τ":  # the range moves with it
            pair = (shape, scale * (median / value) ** 2)
        elif label == "Top of its 95% range":
            pair = gamma_from_plain(median, float(np.clip(value, 1.02 * median, 9e3 * median)))
        else:
            pair = (value, scale) if label == "Shape" else (shape, value)
        return changes.set_prior_pair(now, row.key, pair)

    (shape, scale), (low, median, high) = row.pair, gamma_quantiles(row.pair)
    fields = {"Median τ": median, "Top of its 95% range": high} if in_plain_units else {"Shape": shape, "Scale": scale}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=200):
            plain(row.title)
        for label, value in fields.items():
            bounds, shown = (0.05 if label == "Shape" else 1e-4, None), float(f"{value:.3g}")
            looks: dict[str, Any] = {"step": 0.1, "format": "%g", "width": 170}
            controls.number(label, shown, bounds, tab.changer(change, label), f"{row.key} {label}", **looks)
        hint(f"τ⁻² ~ Gamma({shape:.3g}, {scale:.3g}). τ is about {median:.2g}, and 95% within {low:.2g} to {high:.2g}.")


def _draw(key: str, tree: Hierarchy, also: list[Hierarchy], prior: Prior) -> list[tuple[str, str, Figure]]:
    estimator = CATALOGUE[key].build(tree, prior=prior, **CATALOGUE[key].with_trees(also))
    model = Logit(tree, estimator.structure, False, prior, 0)  # the scales do not depend on nesting or features
    draws, pairs = prior_log_taus(model), model.pairs.tau.T
    firsts = np.sort(np.unique(pairs, axis=0, return_index=True)[1])[:8]
    groups = np.array(model.structure.tau_names, dtype=object)
    names = [
        "every node" if len(firsts) == 1 else listing(groups[(pairs == pairs[first]).all(axis=1)], 1)
        for first in firsts
    ]
    low, median, high = np.exp(np.quantile(draws[:, 0], [0.025, 0.5, 0.975]))
    pictures = [
        (
            "Density of τ",
            f"At the root, τ is about {median:.2g}, and 95% within {low:.2g} to {high:.2g}.",
            density_figure(names, draws[:, firsts]),
        )
    ]
    if len(tree.leaves) <= MOST_CLASSES_SHOWN:
        correlation = class_correlation(model.structure, draws[:100])
        pictures += [
            (
                "Correlation between classes",
                "Dark pairs are expected to have similar coefficients.",
                correlation_figure(tree, correlation),
            ),
            (
                "Boundaries drawn from it",
                "Six worlds that this prior finds plausible, on two features.",
                gallery_figure(tree, gallery(estimator, 6, 0), GALLERY_PLANE.axes()),
            ),
        ]
    return pictures
