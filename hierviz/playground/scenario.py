"""A Playground set-up. Its data and its fits follow from it alone."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from hierviz.catalogue import CATALOGUE
from hierviz.data.dataset import Dataset, as_labels
from hierviz.errors import InputError
from hierviz.hierarchy.edits import same_groups, with_classes_of, with_renamed_classes
from hierviz.hierarchy.reading import parse_hierarchy
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.estimator import TreeClassifier
from hierviz.models.simulation import simulate

MOST_NODES = 60
MOST_POINTS = 1_000
MOST_MODELS = 3
TEST_ROWS = 1_000

WORLDS = {
    "mixed": "First group alike, others distinct",
    "alike": "Alike within every group",
    "distinct": "Distinct within every group",
    "prior": "Drawn from the prior",
}
ALIKE, DISTINCT = 0.1, 2.0
CONTROLS = {
    "models": "Models",
    "rows": "Training rows",
    "prior": "Prior",
    "data": "Data and sampler",
    "tree": "Editing the tree",
    "paint": "Painting",
}

BIRDS = parse_hierarchy(
    "((linnet,twite,siskin,redpoll,serin)finches,(puffin,gannet,tern,skua,fulmar)seabirds)birds;"
).hierarchy

Point = tuple[float, float, str]


@dataclass(frozen=True)
class Scenario:
    tree: Hierarchy = BIRDS
    """The tree that the models are given."""
    true_tree: Hierarchy = BIRDS
    """The tree that generates the data. It has the same classes."""
    source: str = "cormnl"
    world: str = "mixed"
    rows: int = 200
    features: int = 2
    absent: str = ""
    """A class with no training rows."""
    seed: int = 5
    """The default is one whose map shows both groups."""
    points: tuple[Point, ...] | None = None
    """Painted rows, which replace the simulated ones."""
    models: tuple[str, ...] = ("cormnl",)
    prior: str = "wide"
    sampler: str = "auto"
    orthogonality: float = 0.1
    hidden: tuple[str, ...] = ()
    """Keys of `CONTROLS` that a lecturer has hidden."""

    @property
    def has_true_tree(self) -> bool:
        return same_groups(self.tree, self.true_tree)

    def with_tree(self, tree: Hierarchy, earlier: Iterable[Scenario] = ()) -> Scenario:
        """Moving classes about leaves the data alone. Other classes need other data, so the truth follows.

        Classes that one of the `earlier` scenarios had, the latest first, get their truth and their points back.
        """
        check_tree(tree)
        old, new = set(self.tree.leaves), set(tree.leaves)
        if old == new:
            return replace(self, tree=tree)
        if names := _renamed_classes(self.tree, tree):
            points = self.points and tuple((x, y, names[name]) for x, y, name in self.points)
            true_tree = with_renamed_classes(self.true_tree, names)
            return replace(self, tree=tree, true_tree=true_tree, points=points, absent=names.get(self.absent, ""))

        points = self.points and tuple(point for point in self.points if point[2] in new)
        absent = self.absent if self.absent in new else ""
        if (before := next((other for other in earlier if set(other.tree.leaves) == new), None)) is None:
            true_tree = tree if self.has_true_tree else with_classes_of(self.true_tree, tree)
            return replace(self, tree=tree, true_tree=true_tree, points=points, absent=absent)
        if points is not None and before.points is not None:
            is_untouched = points == tuple(point for point in before.points if point[2] in old)
            returning = tuple(point for point in before.points if point[2] not in old)
            points = before.points if is_untouched else (points + returning)[:MOST_POINTS]
        if before.absent not in old:
            absent = absent or before.absent
        return replace(self, tree=tree, true_tree=before.true_tree, points=points, absent=absent)

    def simulated(self) -> Dataset:
        prior = self.prior if self.world == "prior" else "default"
        return _simulate(
            self.true_tree, self.source, self.world, prior, self.rows, self.features, self.absent, self.seed
        )

    def data(self) -> Dataset:
        if self.points is None:
            return replace(self.simulated(), hierarchy=self.tree, name="Playground")
        X = pd.DataFrame([point[:2] for point in self.points], columns=["x1", "x2"], dtype=float)
        return Dataset(
            X, as_labels(name for *_, name in self.points), self.tree, is_test=np.zeros(len(X), bool), name="Painted"
        )

    def estimator(self, key: str) -> TreeClassifier:
        entry = CATALOGUE[key]
        chosen = entry.taken(sampler=self.sampler, orthogonality=self.orthogonality) | entry.named_prior(self.prior)
        return entry.build(self.tree, random_state=self.seed, **entry.playful(self.rows), **chosen)


def _renamed_classes(old: Hierarchy, new: Hierarchy) -> dict[str, str]:
    """Each class's new name, if the trees differ in names alone and no name has moved."""
    names = dict(zip(old.leaves, new.leaves, strict=True)) if old.parents == new.parents else {}
    return {} if any(was != now and now in names for was, now in names.items()) else names


def check_tree(tree: Hierarchy) -> None:
    if len(tree) > MOST_NODES:
        raise InputError(f"The Playground takes trees of up to {MOST_NODES} nodes. Use the Fit page for a larger one.")
    if len(tree.leaves) < 2:
        raise InputError("The tree needs at least two classes.")


@lru_cache(maxsize=64)
def _simulate(
    tree: Hierarchy, source: str, world: str, prior: str, rows: int, features: int, absent: str, seed: int
) -> Dataset:
    entry = CATALOGUE[source]
    model = entry.build(tree, **entry.named_prior(prior))
    root, *groups = model.structure.group_names
    alike = {"mixed": groups[:1], "alike": groups}.get(world, [])
    scale = entry.playground_tau
    tau = {} if world == "prior" else {name: scale * (ALIKE if name in alike else DISTINCT) for name in (root, *groups)}
    return simulate(model, rows, features, seed, tau=tau, rare={absent: 0.0} if absent else None, n_test=TEST_ROWS)
