"""Pooling in the plane of the data: a group's rows, each class's own mean, and the mean that corLDA gives it."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from hierviz.analysis.evaluation.regions import shown_rows
from hierviz.base.arrays import Array
from hierviz.data.tables.frames import take_rows
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.fitted import AnyFitted
from hierviz.models.lda.fitted import FittedLDA
from hierviz.models.lda.training import dense

FEW_CLASSES = 14
"""So many classes can each have a label and an arrow."""
FIRST_CLASSES = 8
"""The group that is shown first has no more classes than this."""
APART, PULLED, STEADY = "apart", "pulled", "steady"
"""The planes in which the classes differ most, in which pooling moves them most, and of their own means alone."""


@dataclass(frozen=True, eq=False)
class PooledMeans:
    """Points in one plane. Nodes are numbered as in `tree`, which is the model's own."""

    tree: Hierarchy
    top: int
    positions: dict[int, Array]
    """The posterior mean of each node from `top` down."""
    own_means: dict[int, Array]
    """The mean of the rows, for each class that has any."""
    counts: dict[int, int]
    rows: Array
    nodes_of_rows: Array
    features: list[str]
    """The features along the axes, or none for a projection."""
    true_means: dict[int, Array] = field(default_factory=dict)
    """Each class's true mean, if the rows were simulated from such means."""

    @classmethod
    def of(cls, model: FittedLDA, X: Any, labels: Any, top: int, plane: str, truth: AnyFitted | None = None) -> Self:
        """Gather the classes under the node `top`, from the model's training rows."""
        tree, discriminant = model.structure.tree, model.solution.discriminant
        inside = [node for node in range(top, len(tree)) if top in (0, *tree.path(node))]
        classes = {tree.names[node]: node for node in inside if not tree.children[node]}
        wanted = np.flatnonzero(labels.isin(list(classes)))
        nodes = labels.iloc[wanted].map(classes).to_numpy(dtype=int)
        rows = discriminant.whitened(dense(model.plan.encode(take_rows(X, wanted))))
        seen, place, counts = np.unique(nodes, return_inverse=True, return_counts=True)
        own = np.zeros((len(seen), rows.shape[1]))
        np.add.at(own, place, rows / counts[place, None])
        by_node = np.argsort(np.append(model.structure.nodes, 0))
        pooled = discriminant.means[by_node[inside]] @ discriminant.axes.T
        shown, true = shown_rows(len(rows)), _true_means(model, truth, list(classes))

        if rows.shape[1] <= 2:
            rows, own, pooled, true = (_in_features(model, points) for points in (rows[shown], own, pooled, true))
        else:
            arrows = pooled[np.searchsorted(inside, seen)] - own
            origin, spread = pooled[0], np.vstack([own, pooled]) - pooled.mean(axis=0)
            if plane == STEADY:
                origin, spread = own.mean(axis=0), own - own.mean(axis=0)
            directions = _leading_pair(arrows if plane == PULLED and len(arrows) else spread)
            rows, own, pooled, true = ((points - origin) @ directions for points in (rows[shown], own, pooled, true))
        return cls(
            tree,
            top,
            dict(zip(inside, pooled, strict=True)),
            dict(zip(seen.tolist(), own, strict=True)),
            dict.fromkeys(classes.values(), 0) | dict(zip(seen.tolist(), counts.tolist(), strict=True)),
            rows,
            nodes[shown],
            model.encoder.features if model.plan.n_features <= 2 else [],
            dict(zip(classes.values(), true, strict=False)),
        )

    @property
    def moves(self) -> dict[int, float]:
        """Return how far pooling moves each class that has rows."""
        return {node: float(np.linalg.norm(self.positions[node] - own)) for node, own in self.own_means.items()}

    def miss(self, means: dict[int, Array]) -> float:
        """Return the mean distance of some means from the truth, over the classes that have rows."""
        return float(np.mean([np.linalg.norm(means[node] - self.true_means[node]) for node in self.own_means]))


def most_pooled_group(model: FittedLDA) -> int:
    """Return the small group whose classes owe most to the tree. A small tree, or one with none, gives its root."""
    tree, solution = model.structure.tree, model.solution
    own_shares = solution.counts * solution.discriminant.variances[model.structure.leaves].mean(axis=1)
    owed = np.append(0, np.cumsum(np.where(solution.counts > 0, 1 - own_shares, 0) + 1e-6))
    if len(tree.leaves) <= FEW_CLASSES:
        return 0
    small = [node for node in tree.inner_nodes if np.ptp(tree.spans[node]) <= FIRST_CLASSES]
    return max(small, key=lambda node: np.ptp(owed[tree.spans[node]]), default=0)


def _true_means(model: FittedLDA, truth: AnyFitted | None, classes: list[str]) -> Array:
    """Return the classes' true means in the model's whitened coordinates, or none if the truth has no means."""
    if not isinstance(truth, FittedLDA):
        return np.zeros((0, model.plan.n_features))
    known, ours = truth.solution.discriminant, model.encoder
    branches = truth.structure.leaves[[truth.hierarchy.leaves.index(name) for name in classes]]
    values = (known.centre + known.whitening.inverse(known.means[branches] @ known.axes.T)) * truth.encoder.scale
    return model.solution.discriminant.whitened((values + truth.encoder.offset - ours.offset) / ours.scale)


def _in_features(model: FittedLDA, whitened: Array) -> Array:
    """Return points in the units of one or two features. With one, they lie along a line."""
    discriminant, encoder = model.solution.discriminant, model.encoder
    values = (discriminant.centre + discriminant.whitening.inverse(whitened)) * encoder.scale + encoder.offset
    return np.pad(values, ((0, 0), (0, 2 - values.shape[1])))


def _leading_pair(points: Array) -> Array:
    """Return two orthonormal columns, along which some points lie furthest from 0."""
    at_least_two = np.vstack([points, np.zeros((2, points.shape[1]))])
    return np.linalg.svd(at_least_two, full_matrices=False)[2][:2].T
