"""Setting a prior, and seeing what it says."""

from functools import partial

import numpy as np
import streamlit as st

from hierviz.errors import listing
from hierviz.evaluation.prior import GALLERY_PLANE, class_correlation, gallery
from hierviz.evaluation.shrinkage import prior_log_taus
from hierviz.figures.common import Figure
from hierviz.figures.prior import correlation_figure, density_figure, gallery_figure
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.catalogue import Entry
from hierviz.models.logit.estimators import LogitModel
from hierviz.models.logit.presets import PRESETS, gamma_from_plain, gamma_quantiles, preset_prior, with_ard
from hierviz.models.logit.priors import GammaPrior, Pair, Prior
from hierviz.ui.components import chart
from hierviz.ui.session import bound, choice, kept, tabs
from hierviz.ui.text import heading, hint, plain
from hierviz.workspace.workspace import Workspace

OWN = "own"
FIRST_PAIR = (2.0, 1.0)
MOST_CLASSES_SHOWN = 150


def preset_controls(name: str = "fit") -> tuple[str, bool]:
    preset = choice("Prior", f"{name}.prior", PRESETS | {OWN: "My own"}, width=210)
    always = preset != OWN and bool(preset_prior(preset, flat=False).ard)
    ard = kept(
        st.toggle,
        "ARD",
        f"{name}.ard.{always}",
        always,
        help="Automatic relevance determination: a scale σ for each feature.",
    )
    return preset, ard


def prior_panel(space: Workspace, entry: Entry, preset: str, ard: bool) -> Prior:
    """Return the prior. Its pictures are drawn only while the panel is open."""
    title = "Set and see the prior" if preset == OWN else "See the prior"
    panel = st.expander(title, preset == OWN, key=title, type="compact", on_change="rerun")
    with panel:
        model = entry.build(space.tree)
        assert isinstance(model, LogitModel)
        chosen = (
            _own_prior(space, model._branches.tree) if preset == OWN else preset_prior(preset, flat=entry.flat is None)
        )
        prior = with_ard(chosen, ard)
        if panel.open:
            _pictures(space, model.set_params(prior=prior))
    return prior


def _own_prior(space: Workspace, tree: Hierarchy) -> GammaPrior:
    """Gamma priors on the precisions. Each is stored as shape and scale, whichever units it was typed in."""
    with st.container(horizontal=True):
        scope = tabs("Scope", "prior.scope", {"tree": "Whole tree", "depth": "By depth", "node": "Per node"})
        in_plain_units = (
            tabs("Units", "prior.units", {"plain": "Median and range", "gamma": "Shape and scale"}) == "plain"
        )

    def row(title: str, name: str, default: Pair = FIRST_PAIR) -> Pair:
        return _pair_row(space, title, f"prior.{name}", default, in_plain_units)

    depths = range(min(tree.height, 6))
    if scope == "depth":
        tau = [
            row(
                f"Depth {depth}" + " (the root)" * (depth == 0) + " and below" * (depth == depths[-1]), f"depth.{depth}"
            )
            for depth in depths
        ]
    else:
        tau = [row("Every node" if scope == "tree" else "Other nodes", "all")]
    nodes = {}
    if scope == "node":
        groups = [tree.names[node] for node in tree.inner_nodes]
        chosen = kept(st.multiselect, "Nodes with a prior of their own", "prior.nodes", groups[:1], options=groups)
        nodes = {name: row(name, f"node.{name}", tau[0]) for name in chosen}
    return GammaPrior(intercept=row("Intercepts (τ₀)", "intercept"), tau=tau, nodes=nodes)


def _pair_row(space: Workspace, title: str, name: str, default: Pair, in_plain_units: bool) -> Pair:
    first, second = space.settings.get(name, default)
    low, median, high = gamma_quantiles((first, second))
    shown = [float(f"{value:.3g}") for value in ((median, high) if in_plain_units else (first, second))]

    def change(position: int, value: float) -> None:
        if not in_plain_units:
            pair = (value, second) if position == 0 else (first, value)
        elif position == 0:  # the range moves with the median
            pair = (first, second * (median / value) ** 2)
        else:
            pair = gamma_from_plain(median, float(np.clip(value, 1.02 * median, 9e3 * median)))
        space.remember(**{name: list(pair)})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=200):
            plain(title)
        for position, label in enumerate(
            ("Median τ", "Top of its 95% range") if in_plain_units else ("Shape", "Scale")
        ):
            least = 0.05 if label == "Shape" else 1e-4
            bound(
                st.number_input,
                label,
                f"{name}.{label}",
                max(shown[position], least),
                partial(change, position),
                min_value=least,
                step=0.1,
                format="%g",
                width=170,
            )
        hint(
            f"τ⁻² ~ Gamma({first:.3g}, {second:.3g}). τ is about {median:.2g}, and 95% within {low:.2g} to {high:.2g}."
        )
    return first, second


def _pictures(space: Workspace, model: LogitModel) -> None:
    inputs = (type(model), model.hierarchy, model.prior)
    for column, (title, how, figure) in zip(
        st.columns(3), space.derive("prior pictures", inputs, lambda: _draw(model)), strict=False
    ):
        with column:
            heading(title, how)
            chart(figure, f"prior-{title.split()[0].lower()}")


def _draw(model: LogitModel) -> list[tuple[str, str, Figure]]:
    tree, draws = model.hierarchy, prior_log_taus(model)
    pairs = model._prior._pairs(tree, model._branches.tree, 0)[1:]
    firsts = np.sort(np.unique(pairs, axis=0, return_index=True)[1])[:8]
    groups = np.array(model._branches.group_names, dtype=object)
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
        correlation = class_correlation(model, draws[:100])
        pictures += [
            (
                "Correlation between classes",
                "Dark pairs are expected to have similar coefficients.",
                correlation_figure(tree, correlation),
            ),
            (
                "Boundaries drawn from it",
                "Six worlds that this prior finds plausible, on two features.",
                gallery_figure(tree, gallery(model, 6, 0), GALLERY_PLANE.axes()),
            ),
        ]
    return pictures
