"""From the Compare page's settings to a study."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hierviz.catalogue import entry_named
from hierviz.data.dataset import Dataset
from hierviz.data.examples import EXAMPLES
from hierviz.experiments import verdict, what_if
from hierviz.experiments.papers import EXPERIMENTS
from hierviz.experiments.study import Arm, Study
from hierviz.hierarchy.edits import stamp
from hierviz.hierarchy.tree import Hierarchy
from hierviz.runs.provenance import inputs_of
from hierviz.workspace.inputs import FLATTERING, Inputs
from hierviz.workspace.setup import CompareSettings
from hierviz.workspace.shelf import Card

RARE_SIZES = (0, 2, 5, 20)


@dataclass(frozen=True)
class Plan:
    study: Study
    provenance: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Rival:
    """A tree that a model can be given in a what-if."""

    title: str
    tree: Hierarchy
    suggest: bool = False
    shuffle: bool = False
    is_learnt: bool = False
    """From rows that a split of its own might score."""


def verdict_plan(now: Inputs) -> Plan:
    settings, (data, protocol) = now.setup.compare, _rows(now)
    study = verdict.plan(
        data,
        settings.model,
        train_size=train_size(now),
        splits=settings.splits,
        margin=settings.margin,
        seed=settings.seed,
        suggest=now.drawing.origin == "suggested",
        thorough=settings.thorough,
        protocol=protocol,
    )
    return _on_my_data(now, study, flatters=now.has_seen_held_out_rows)


def what_if_plan(now: Inputs, cards: Mapping[str, Card]) -> Plan:
    settings, (data, protocol), rivals = now.setup.compare, _rows(now), rival_trees(now, cards)
    chosen = [key for key in settings.trees if key in rivals] or ["current"]
    arms = []
    for model in settings.models:
        entry = entry_named(model)
        brief = {} if settings.thorough else entry.brief
        if entry.flat is None:
            arms.append(Arm(entry.title, model, now.tree, brief))
            continue
        for key in chosen:
            rival = rivals[key]
            title = entry.title if key == "current" else f"{entry.title}, {rival.title[0].lower()}{rival.title[1:]}"
            arms.append(Arm(title, model, rival.tree, brief, rival.suggest, rival.shuffle))
    if settings.design == "rare":
        study = what_if.rare_classes(data, arms, RARE_SIZES, settings.seed)
    else:
        sizes = what_if.curve_sizes(train_size(now)) if settings.design == "curve" else [train_size(now)]
        study = what_if.side_by_side(data, arms, sizes, settings.splits, settings.seed, protocol)
    return _on_my_data(now, study, flatters=now.has_seen_held_out_rows or any(rivals[k].is_learnt for k in chosen))


def paper_plan(now: Inputs) -> Plan:
    settings = now.setup.compare
    experiment = EXPERIMENTS[settings.paper]
    if experiment.example and settings.on_my_data:
        return _on_my_data(now, experiment.plan(now.data, settings.full_size, 0), flatters=now.drawing.is_learnt)
    data = EXAMPLES[experiment.example].load() if experiment.example else None
    return Plan(experiment.plan(data, settings.full_size, 0))


def rival_trees(now: Inputs, cards: Mapping[str, Card]) -> dict[str, Rival]:
    """The present tree, two made from it, and every other that the workspace knows for the same classes."""
    tree, is_suggested = now.tree, now.drawing.origin == "suggested"
    rivals = {
        "current": Rival("The current tree", tree, suggest=is_suggested),
        "shuffled": Rival("Shuffled", tree, suggest=is_suggested, shuffle=True),
        "suggested": Rival("Suggested", tree, suggest=True),
    }
    others = {}
    if (last := now.setup.last_tree) and last.hierarchy:
        others["earlier"] = Rival("My last tree", last.hierarchy, is_learnt=last.is_learnt)
    for key, card in cards.items():
        if card.tree:
            is_learnt = card.has_learnt_tree or stamp(card.tree) in now.setup.learnt
            others[key] = Rival(f"Tree of {card.name}", card.tree, is_learnt=is_learnt)
    for key, rival in others.items():
        if set(rival.tree.leaves) == set(tree.leaves) and all(rival.tree != known.tree for known in rivals.values()):
            rivals[key] = rival
    return rivals


def most_training_rows(now: Inputs) -> int:
    return max(len(now.split.train) if now.drawing.origin == "reworked" else len(now.data) - 1, 2)


def train_size(now: Inputs) -> int:
    wanted = now.setup.compare.train_size or verdict.default_train_size(now.data)
    return int(np.clip(wanted, 2, most_training_rows(now)))


def departures(settings: CompareSettings) -> list[str]:
    """The settings that are not at their defaults, in words."""
    usual = CompareSettings()
    words = {
        "train_size": f"Training rows: {settings.train_size}",
        "splits": f"Splits: {settings.splits}",
        "seed": f"Seed: {settings.seed}",
        "thorough": "Thorough fits: on",
        "margin": f"Negligible within ±{settings.margin:g}",
    }
    return [said for name, said in words.items() if getattr(settings, name) != getattr(usual, name)]


def _rows(now: Inputs) -> tuple[Dataset, str]:
    """The data and their protocol. No split can learn a reworked tree again, so it is scored on rows it never saw."""
    if now.drawing.origin != "reworked":
        return now.data, "repeated"
    return replace(now.data, is_test=np.isin(np.arange(len(now.data)), now.split.test)), "unseen"


def _on_my_data(now: Inputs, study: Study, *, flatters: bool) -> Plan:
    split = now.split if study.protocol == "unseen" else None
    return Plan(study, {"inputs": inputs_of(now.data, split), "cautions": [FLATTERING] if flatters else []})
