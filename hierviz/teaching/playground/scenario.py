"""A Playground set-up. Its data and its fits follow from it alone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.trees.edits import same_groups, with_classes_of, with_renamed_classes
from hierviz.data.trees.formats import newick
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.data.trees.tabular.choice import TreeOptions
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.estimator import TreeClassifier
from hierviz.models.simulation import simulate
from hierviz.teaching.playground import own_table, worlds

MOST_NODES = 60
MOST_POINTS = 1_000
MOST_MODELS = 3
TAU_STOPS = (0.05, 0.063, 0.08, 0.1, 0.13, 0.16, 0.2, 0.25, 0.32, 0.4, 0.5, 0.63, 0.8, 1, 1.3, 1.6, 2, 2.5, 3.2, 4)
ALL_GROUPS = ""
"""The name that stands for every group below the top, where a τ is held."""

CONTROLS = {
    "models": "Models",
    "rows": "Training rows",
    "prior": "Prior",
    "tau": "The τ slider",
    "data": "Data and sampler",
    "tree": "Editing the tree",
    "paint": "Painting",
}

BIRDS = parse_hierarchy(
    "((linnet,twite,siskin,redpoll)finches,(puffin,gannet,tern,skua)seabirds,(hobby,merlin,kestrel,saker)falcons)birds;"
).hierarchy

ROW_STOPS = (10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400, 600, 800, 1000)

Point = tuple[float, float, str]


@dataclass(frozen=True)
class Scenario:
    tree: Hierarchy = BIRDS
    """The tree that the models are given."""
    true_tree: Hierarchy = BIRDS
    """The tree that generates the data. It has the same classes."""
    source: str = "cormnl"
    world: str = "even"
    rows: int = 60
    features: int = 2
    absent: str = ""
    """A class with no training rows."""
    seed: int = 0
    table: str = ""
    """A lecturer's own rows, as `own_table` writes them. They replace the simulated ones."""
    points: tuple[Point, ...] | None = None
    """Painted rows, which replace either."""
    models: tuple[str, ...] = ("cormnl",)
    prior: str = "shared"
    is_curved: bool = False
    """Whether the logit models' boundaries are curved."""
    sampler: str = "auto"
    orthogonality: float = 0.1
    held: tuple[tuple[str, float], ...] = ()
    """Groups whose τ is not left to the data. A group's own entry counts before that of `ALL_GROUPS`."""
    hidden: tuple[str, ...] = ()
    """Keys of `CONTROLS` that a lecturer has hidden."""

    @property
    def has_true_tree(self) -> bool:
        return same_groups(self.tree, self.true_tree)

    @property
    def is_simulated(self) -> bool:
        return self.points is None and not self.table

    def with_table(self, data: Dataset) -> tuple[Self, list[str]]:
        """Start from a person's own rows and tree. Also say what was left out of them."""
        check_tree(data.hierarchy)
        tree = parse_hierarchy(newick.write(data.hierarchy), TreeOptions("newick")).hierarchy  # as a link holds it
        table, notices = own_table.of(data)
        n_features, rows = own_table.read(table)[0].shape[1], min(self.rows, own_table.most_training_rows(table))
        own = replace(self, tree=tree, true_tree=tree, table=table, features=n_features, rows=rows)
        return replace(own, points=None, absent="", held=()), notices

    @property
    def row_stops(self) -> list[int]:
        """The numbers of training rows that a slider offers."""
        most = own_table.most_training_rows(self.table) if self.table else ROW_STOPS[-1]
        return sorted({min(stop, most) for stop in ROW_STOPS})

    def held_taus(self) -> dict[str, float]:
        """Return the held τ by group. In a flat tree, the top is the only group to hold."""
        held, tree = dict(self.held), self.tree.collapsed
        top, *groups = (tree.names[node] for node in tree.inner_nodes)
        taus = dict.fromkeys(groups or [top], held[ALL_GROUPS]) if ALL_GROUPS in held else {}
        return taus | {name: held[name] for name in (top, *groups) if name in held}

    def holding(self, group: str, tau: float | None) -> Self:
        """Hold a group's τ. None leaves it to the data again."""
        others = {} if group == ALL_GROUPS else dict(self.held)
        if tau is None and ALL_GROUPS in others:
            others = self.held_taus()
        others.pop(group, None)
        return replace(self, held=tuple(sorted((others if tau is None else others | {group: tau}).items())))

    def with_tree(self, tree: Hierarchy, earlier: Iterable[Self] = ()) -> Self:
        """Change the tree. Moving classes about leaves the data alone. Other classes need other data and another truth.

        Classes that one of the `earlier` scenarios had, the latest first, get their truth and their points back.
        """
        check_tree(tree)
        names = dict(zip(self.tree.names, tree.names, strict=True)) if tree.parents == self.tree.parents else {}
        held = {group if group in tree.index else names.get(group, group): tau for group, tau in self.held}
        groups = {ALL_GROUPS, *(tree.names[node] for node in tree.inner_nodes)}
        kept = tuple(sorted(item for item in held.items() if item[0] in groups))
        return replace(self._with_classes(tree, earlier), held=kept)

    def _with_classes(self, tree: Hierarchy, earlier: Iterable[Self]) -> Self:
        old, new = set(self.tree.leaves), set(tree.leaves)
        if old == new:
            return replace(self, tree=tree)
        if names := _renamed_classes(self.tree, tree):
            points = self.points and tuple((x, y, names[name]) for x, y, name in self.points)
            true_tree = with_renamed_classes(self.true_tree, names)
            table, absent = self.table and own_table.renamed(self.table, names), names.get(self.absent, "")
            return replace(self, tree=tree, true_tree=true_tree, table=table, points=points, absent=absent)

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
        prior = self.prior if self.world == "prior" else "shared"
        return worlds.simulated(
            self.true_tree, self.source, self.world, prior, self.rows, self.features, self.absent, self.seed
        )

    def another_sample(self, number: int) -> Dataset:
        """Draw other training rows from the same true model."""
        truth = self.simulated().truth
        rare = {self.absent: 0.0} if self.absent else None
        return simulate(truth, self.rows, self.features, 1_000_000 * (number + 1) + self.seed, rare=rare)

    @property
    def pooling_model(self) -> str | None:
        """The one of its models whose τ can be held: corMNL, or else corLDA."""
        return self.model_with("pooling") or self.model_with("lambda")

    def model_with(self, view: str) -> str | None:
        """Return the one of its models that has a view. One that uses the tree comes first."""
        keys = [key for key in self.models if view in CATALOGUE[key].views]
        return max(keys, key=lambda key: CATALOGUE[key].estimator.uses_tree, default=None)

    @property
    def fitted_models(self) -> tuple[str, ...]:
        """Its models, and the one without the tree that pooling is measured against."""
        flat = self.pooling_model and CATALOGUE[self.pooling_model].flat
        return self.models if flat in (None, *self.models) else (*self.models, str(flat))

    @property
    def pictures(self) -> list[str]:
        """The pictures that its models have, beside the tree, the scores and the maps."""
        pools, has_priors = self.model_with("pooling"), all(CATALOGUE[key].priors for key in self.models)
        offered = {
            "pooling": pools,
            "means": self.model_with("means"),
            "prior": pools or has_priors,
            "samples": pools and self.is_simulated and not self.is_curved,  # each would have its own curved features
            "traces": any(map(has_steps, self.models)),
        }
        return [name for name, is_offered in offered.items() if is_offered]

    def has_slider_under(self, picture: str) -> bool:
        """Return whether one of its pictures follows the τ slider."""
        of_model = ("pooling", "prior", "samples") if self.model_with("pooling") else ("means",)
        return bool(self.pooling_model) and picture in of_model and "tau" not in self.hidden

    @property
    def can_do_without_kernels(self) -> bool:
        """Whether all its models have a quick fit, which needs no compiling."""
        return all(CATALOGUE[key].quick for key in self.models)

    def data(self) -> Dataset:
        if self.is_simulated:
            return replace(self.simulated(), hierarchy=self.tree, name="Playground")
        if self.points is None:
            return own_table.split(self.table, self.tree, self.rows, self.absent, self.seed)
        columns = own_table.read(self.table)[0].columns if self.table else ["x1", "x2"]
        X = pd.DataFrame([point[:2] for point in self.points], columns=columns, dtype=float)
        y = as_labels(name for *_, name in self.points)
        return Dataset(X, y, self.tree, is_test=np.zeros(len(X), bool), name="Painted")

    @property
    def world_alone(self) -> Self:
        """All that its rows depend on, so that what follows from those can be shared."""
        return replace(self, tree=self.true_tree, models=(), is_curved=False, held=(), hidden=())

    def seen_by(self, key: str) -> Self:
        """Keep all that one model's fit depends on. One that ignores the tree is not even told the classes' order."""
        tree = self.tree if CATALOGUE[key].estimator.uses_tree else self.true_tree
        return replace(self, tree=tree, models=(key,), held=(), hidden=())

    def estimator(self, key: str) -> TreeClassifier:
        entry = CATALOGUE[key]
        boundaries = "curved" if self.is_curved else "straight"
        chosen = entry.taken(sampler=self.sampler, orthogonality=self.orthogonality, boundaries=boundaries)
        chosen |= entry.named_prior(self.prior)
        return entry.build(
            self.seen_by(key).tree, random_state=self.seed, **entry.playground_settings(self.rows), **chosen
        )


def has_steps(key: str) -> bool:
    """Return whether a model's fit has traces or curves to follow."""
    return not {"traces", "curves"}.isdisjoint(CATALOGUE[key].views)


def _renamed_classes(old: Hierarchy, new: Hierarchy) -> dict[str, str]:
    """Return each class's new name, if the trees differ in names alone and no name has moved."""
    names = dict(zip(old.leaves, new.leaves, strict=True)) if old.parents == new.parents else {}
    return {} if any(was != now and now in names for was, now in names.items()) else names


def check_tree(tree: Hierarchy) -> None:
    if len(tree) > MOST_NODES:
        raise InputError(f"The Playground takes trees of up to {MOST_NODES} nodes. Use the Fit page for a larger one.")
    if len(tree.leaves) < 2:
        raise InputError("The tree needs at least two classes.")
