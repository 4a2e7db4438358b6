"""From the Compare page's settings to a study."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.splits import TEST_SHARE
from hierviz.data.trees.edits import fingerprint
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.comparisons import of_what_if, verdict, what_if
from hierviz.jobs.comparisons.papers import EXPERIMENTS
from hierviz.jobs.comparisons.study import Arm, CheckedRows, Study
from hierviz.jobs.job import Job
from hierviz.jobs.runs.provenance import inputs_of
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.what_if import WhatIf, inherited
from hierviz.models.catalogue import entry_named
from hierviz.workspace import learning, named_trees
from hierviz.workspace.inputs import FLATTERING, Inputs
from hierviz.workspace.named_trees import FurtherTree
from hierviz.workspace.setup import CompareSettings, Tree
from hierviz.workspace.shelf import Card

RARE_SIZES = (0, 2, 5, 20)
CURRENT = "The current tree"


@dataclass(frozen=True)
class PlannedStudy:
    study: Study
    provenance: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Rival:
    """A tree that a model can be given in a comparison."""

    title: str
    tree: Hierarchy
    suggest: bool = False
    shuffle: bool = False
    learnt_from: str | None = None
    """The digest of the training rows, for a tree that has learnt from them in a way that no split can repeat."""
    also: tuple[FurtherTree, ...] = ()

    @classmethod
    def of(cls, title: str, tree: Tree) -> "Rival":
        assert tree.hierarchy is not None
        return cls(title, tree.hierarchy, learnt_from=tree.learnt_from if tree.is_learnt else None)


@dataclass(frozen=True)
class Contest:
    """The trees of one comparison, and the rows on which it is fair to them."""

    now: Inputs
    rivals: Mapping[str, Rival]

    @property
    def also(self) -> list[FurtherTree]:
        return [tree for rival in self.rivals.values() for tree in rival.also]

    @property
    def _learnt_from(self) -> set[str]:
        trees: list[Rival | FurtherTree] = [*self.rivals.values(), *self.also]
        return {tree.learnt_from for tree in trees if tree.learnt_from is not None}

    @property
    def scores_held_out_only(self) -> bool:
        return bool(self._learnt_from)

    @property
    def most_training_rows(self) -> int:
        """The largest training size. With the test rows fixed, each split omits some, or all would be one split."""
        if self.scores_held_out_only:
            return max(round(len(self.now.split.train) * (1 - TEST_SHARE)), 2)
        return max(len(self.now.data) - 1, 2)

    @property
    def train_size(self) -> int:
        wanted = self.now.setup.compare.train_size or verdict.default_train_size(self.now.data)
        return int(np.clip(wanted, 2, self.most_training_rows))

    @property
    def rows(self) -> tuple[Dataset, str]:
        """The data and their protocol."""
        data = self.now.data
        if not self.scores_held_out_only:
            return data, "repeated"
        return replace(data, is_test=np.isin(np.arange(len(data)), self.now.split.test)), "unseen"

    @property
    def flatters(self) -> bool:
        """Whether a tree has learnt from other rows than those that now train."""
        return any(rows != self.now.training_digest for rows in self._learnt_from)

    def plan(self, study: Study) -> PlannedStudy:
        study = replace(study, options={**study.options, "flatters": self.flatters})
        planned = _on_my_data(self.now, study, flatters=self.flatters)
        rivals = _fingerprints(self.now, self.rivals)
        provenance = {**planned.provenance, **named_trees.provenance_of(self.also), "rival_trees": rivals}
        return replace(planned, provenance=provenance)


def rivals_have_changed_since(now: Inputs, job: Job) -> bool:
    """Return whether any of the user's other trees that it was given has since been replaced or deleted."""
    theirs = job.provenance.get("rival_trees", {})
    return bool(theirs != _fingerprints(now, theirs))


def _fingerprints(now: Inputs, keys: Container[str]) -> dict[str, str]:
    """Return the fingerprints of those rivals that can change under their keys."""
    trees = named_trees.by_key(now) | {"earlier": now.setup.last_tree and now.setup.last_tree.hierarchy}
    return {key: fingerprint(tree) for key, tree in trees.items() if tree and key in keys}


def verdict_contest(now: Inputs) -> Contest:
    offered = verdict_rivals(now)
    chosen = {key: offered[key] for key in now.setup.compare.against if key in offered}
    current = replace(_current(now), also=tuple(named_trees.for_model(now, now.setup.compare.model)))
    return Contest(now, {"current": current} | chosen)


def verdict_rivals(now: Inputs) -> dict[str, Rival]:
    """Return the user's other trees."""
    of_present_tree = ("current", "together", "shuffled", "suggested")
    return {key: rival for key, rival in rival_trees(now, {}).items() if key not in of_present_tree}


def what_if_contest(now: Inputs, cards: Mapping[str, Card]) -> Contest:
    rivals = rival_trees(now, cards)
    chosen = [key for key in now.setup.compare.trees if key in rivals]
    return Contest(now, {key: rivals[key] for key in chosen or ["current"]})


def verdict_plan(now: Inputs) -> PlannedStudy:
    settings, held_out, contest = now.setup.compare, now.setup.hold_out, verdict_contest(now)
    (data, protocol), (current, *others), is_learnt = contest.rows, contest.rivals.values(), now.drawing.is_learnt
    study = verdict.plan(
        data,
        settings.model,
        train_size=contest.train_size,
        splits=settings.splits,
        margin=settings.margin,
        seed=settings.seed,
        suggest=current.suggest,
        against={rival.title: rival.tree for rival in others},
        also=[tree.hierarchy for tree in current.also],
        thorough=settings.thorough,
        protocol=protocol,
        tree_name=None if current.suggest else _kept_name(now),
        checked_rows=CheckedRows(held_out.share or (TEST_SHARE if is_learnt else 0.0), held_out.seed, is_learnt),
    )
    return contest.plan(study)


def what_if_plan(now: Inputs, cards: Mapping[str, Card]) -> PlannedStudy:
    settings, contest, arms = now.setup.compare, what_if_contest(now, cards), []
    for model in settings.models:
        entry = entry_named(model)
        options = entry.for_comparing(thorough=settings.thorough)
        if entry.flat is None:
            arms.append(Arm(entry.title, model, now.tree, options))
            continue
        for rival in contest.rivals.values():
            title = entry.title if rival.title == CURRENT else f"{entry.title}, {rival.title}"
            also = tuple(tree.hierarchy for tree in rival.also)
            if entry.estimator.sums_groups or not also:
                arms.append(Arm(title, model, rival.tree, options, rival.suggest, rival.shuffle, also=also))
    (data, protocol), size = contest.rows, contest.train_size
    if settings.design == "rare":
        return contest.plan(what_if.rare_classes(data, arms, RARE_SIZES, settings.seed))
    sizes = what_if.curve_sizes(size) if settings.design == "curve" else [size]
    return contest.plan(what_if.side_by_side(data, arms, sizes, settings.splits, settings.seed, protocol))


def plan_of_what_if(now: Inputs, run: Run, tried: WhatIf) -> PlannedStudy:
    study = of_what_if.plan(run, tried, now.setup.compare.splits, now.setup.compare.seed)
    return PlannedStudy(study, inherited(run) | {"cautions": run.provenance.get("cautions", [])})


def paper_plan(now: Inputs) -> PlannedStudy:
    settings = now.setup.compare
    experiment = EXPERIMENTS[settings.paper]
    if experiment.example and settings.on_my_data:
        return _on_my_data(now, experiment.plan(now.data, settings.full_size, 0), flatters=now.drawing.is_learnt)
    data = EXAMPLES[experiment.example].load() if experiment.example else None
    return PlannedStudy(experiment.plan(data, settings.full_size, 0))


def rival_trees(now: Inputs, cards: Mapping[str, Card]) -> dict[str, Rival]:
    """Return the present tree, those made from it, and every other that the workspace knows for the same classes."""
    current = _current(now)
    rivals = {
        "current": current,
        "shuffled": replace(current, title="Shuffled", shuffle=True),
        "suggested": Rival("Suggested", now.tree, suggest=True),
    }
    if also := tuple(named_trees.chosen(now).values()):
        rivals["together"] = replace(current, title=f"With {' and '.join(tree.title for tree in also)}", also=also)
    others = {key: Rival(named_trees.title_of(tree), tree) for key, tree in named_trees.of_data(now).items()}
    for name, tree in now.setup.kept.items():
        others[named_trees.kept_key(name)] = Rival.of(name, now.as_learnt_here(tree))
    if (last := now.setup.last_tree) and last.hierarchy:
        others["earlier"] = Rival.of("My last tree", now.as_learnt_here(last))
    for key, card in cards.items():
        if card.tree:
            known = learning.recognised(now.setup, card.tree)
            if card.has_learnt_tree and not known.is_learnt:
                known = Tree("reworked", card.tree)
            others[key] = Rival.of(f"Tree of {card.name}", now.as_learnt_here(known))
    for key, rival in others.items():
        is_new = all(rival.tree != known.tree or known.suggest for known in rivals.values())
        if is_new and set(rival.tree.leaves) == set(now.tree.leaves):
            rivals[key] = rival
    return rivals


def _current(now: Inputs) -> Rival:
    if now.drawing.origin == "suggested":
        return Rival(CURRENT, now.tree, suggest=True)
    return Rival.of(_kept_name(now) or CURRENT, replace(now.drawing, hierarchy=now.tree))


def _kept_name(now: Inputs) -> str | None:
    return next((name for name, kept in now.setup.kept.items() if kept.hierarchy == now.tree), None)


def departures(settings: CompareSettings) -> list[str]:
    """Return the settings that are not at their defaults, in words."""
    usual = CompareSettings()
    words = {
        "train_size": f"Training rows: {settings.train_size}",
        "splits": f"Splits: {settings.splits}",
        "seed": f"Seed: {settings.seed}",
        "thorough": "Thorough fits: on",
        "margin": f"Negligible within ±{settings.margin:g}",
    }
    return [said for name, said in words.items() if getattr(settings, name) != getattr(usual, name)]


def _on_my_data(now: Inputs, study: Study, *, flatters: bool) -> PlannedStudy:
    split = now.split if study.protocol == "unseen" else None
    provenance = {"inputs": inputs_of(now.data, split), "advice": list(now.drawing.advice)}
    return PlannedStudy(study, provenance | {"cautions": [FLATTERING] if flatters else []})
