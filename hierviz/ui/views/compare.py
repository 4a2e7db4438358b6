"""Starting a comparison of each kind."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hierviz.data.examples import EXAMPLES
from hierviz.experiments import verdict, what_if
from hierviz.experiments.papers import EXPERIMENTS
from hierviz.experiments.study import Arm, Study
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.catalogue import BASELINES, CATALOGUE, entry_named
from hierviz.ui.session import choice, kept
from hierviz.ui.text import hint, refusals
from hierviz.ui.views.fit import data_are_ready
from hierviz.workspace.workspace import Workspace

RARE_SIZES = (0, 2, 5, 20)
_DESIGNS = {"side": "Side by side", "curve": "Learning curves", "rare": "Rare classes"}
_THOROUGH = (
    "Run every sampler until it converges. Brief chains are several times quicker, and usually give the same answer."
)


def verdict_launcher(space: Workspace) -> None:
    if not data_are_ready(space):
        return
    models = {
        key: entry.title
        for key, entry in CATALOGUE.items()
        if entry.flat and entry.build(space.tree)._gives_probabilities()
    }
    with (bar := _bar()):
        model, size = choice("Model", "compare.model", models, width=190), _train_size(space)
        with st.popover("Settings", icon=":material/tune:"):
            splits, seed, thorough = _shared_settings()
            margin = kept(
                st.number_input,
                "Negligible within ±",
                "compare.margin",
                verdict.MARGIN,
                min_value=0.0,
                max_value=1.0,
                step=0.01,
            )
    hint(f"Fits the flat model, your tree and shuffled trees to the same {splits} splits of {space.source.name}.")
    settings = {"train_size": size, "splits": splits, "margin": margin, "seed": seed, "thorough": thorough}
    _start(
        space,
        bar,
        "Does my tree help?",
        lambda: verdict.plan(space.data, model, suggest=space.tree_origin == "suggested", **settings),
    )


def what_if_launcher(space: Workspace) -> None:
    if not data_are_ready(space):
        return
    titles = {key: entry.title for key, entry in (CATALOGUE | BASELINES).items()}
    trees = _other_trees(space)
    left, right = st.columns(2)
    with left:
        models = kept(
            st.multiselect,
            "Models",
            "compare.models",
            ["mnl", "cormnl", "tuned"],
            options=list(titles),
            format_func=titles.get,
        )
    with right:
        chosen = kept(
            st.multiselect,
            "Trees, for the models that use one",
            "compare.trees",
            ["current"],
            options=list(trees),
            format_func=lambda key: trees[key][0],
            help="The trees of earlier runs are listed too.",
        )
    with (bar := _bar()):
        design = choice("Experiment", "compare.design", _DESIGNS, width=190)
        size = _train_size(space) if design != "rare" else 0
        with st.popover("Settings", icon=":material/tune:"):
            splits, seed, thorough = _shared_settings()

    def plan() -> Study:
        arms = []
        for key in models:
            entry = entry_named(key)
            for way in (chosen or ["current"]) if entry.flat else ["current"]:
                name, tree = trees[way]
                suggest = bool(entry.flat) and (
                    way == "suggested" or (way in ("current", "shuffled") and space.tree_origin == "suggested")
                )
                title = entry.title if way == "current" else f"{entry.title}, {name[0].lower()}{name[1:]}"
                arms.append(Arm(title, key, tree, {} if thorough else entry.brief, suggest, way == "shuffled"))
        if design == "rare":
            return what_if.rare_classes(space.data, arms, RARE_SIZES, seed)
        return what_if.side_by_side(
            space.data, arms, what_if.curve_sizes(size) if design == "curve" else [size], splits, seed
        )

    _start(space, bar, "Compare", plan)


def paper_launcher(space: Workspace) -> None:
    with (bar := _bar()):
        experiment = EXPERIMENTS[
            choice("Experiment", "compare.paper", {key: e.title for key, e in EXPERIMENTS.items()}, width=260)
        ]
        full = choice("Size", "compare.size", {"quick": "Quick", "full": "Full"}, width=120) == "full"
        source = None
        if experiment.example:
            example = EXAMPLES[experiment.example]
            sources = {
                "example": example.title + " (downloads)" * bool(example.download),
                "workspace": f"My data: {space.source.name}",
            }
            source = choice("Data", "compare.source", sources, width=240)
    hint(
        f"{experiment.summary} Results stand beside the published ones. A full size takes from minutes to half an hour."
    )

    def plan() -> Study:
        data = (
            None
            if source is None
            else space.data
            if source == "workspace"
            else EXAMPLES[str(experiment.example)].load()
        )
        return experiment.plan(data, full, 0)

    _start(space, bar, "Reproduce", plan, on_workspace=source == "workspace")


def _bar() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def _start(
    space: Workspace, bar: DeltaGenerator, label: str, plan: Callable[[], Study], *, on_workspace: bool = True
) -> None:
    if bar.button(label, type="primary", icon=":material/play_arrow:"):
        with refusals(), st.spinner("Preparing"):
            space.start_comparison(plan(), on_workspace=on_workspace)
            st.rerun()


def _train_size(space: Workspace) -> int:
    data = space.data
    name, default = f"compare.rows.{space.source_id}", max(verdict.default_train_size(data), 2)
    return kept(
        st.number_input,
        "Training rows",
        name,
        default,
        min_value=2,
        max_value=max(len(data) - 1, 2),
        step=50,
        width=160,
    )


def _shared_settings() -> tuple[int, int, bool]:
    return (
        kept(st.number_input, "Splits", "compare.splits", verdict.SPLITS, min_value=2, max_value=200),
        kept(st.number_input, "Seed", "compare.seed", 0, min_value=0, max_value=2**31),
        kept(st.toggle, "Thorough fits", "compare.thorough", False, help=_THOROUGH),
    )


def _other_trees(space: Workspace) -> dict[str, tuple[str, Hierarchy]]:
    trees = {
        "current": ("The current tree", space.tree),
        "shuffled": ("Shuffled", space.tree),
        "suggested": ("Suggested", space.tree),
    }
    candidates = {"earlier": ("My last tree", space.earlier_tree)}
    candidates |= {key: (f"Tree of {card.name}", card.tree) for key, card in space.runs.cards().items()}
    for key, (name, tree) in candidates.items():
        if tree and set(tree.leaves) == set(space.tree.leaves) and all(tree != known for _, known in trees.values()):
            trees[key] = (name, tree)
    return trees
