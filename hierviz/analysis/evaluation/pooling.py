"""Pooling: each class's coefficients without the tree and with it, as points in a plane."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.focus import below, finest_cut
from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.fitted import AnyFitted
from hierviz.models.logit.posterior import Posterior

MOST_MARKS, MOST_CIRCLES = 26, 8


def has_one_softmax(model: AnyFitted) -> bool:
    """Return whether each class has one vector of coefficients, as in MNL and corMNL."""
    return isinstance(model, Posterior) and not model.model.nested


def coefficients(model: AnyFitted, names: Sequence[str], units: AnyFitted | None = None) -> Array:
    """Return the mean path sums of some nodes, without intercepts, for features that are scaled as in `units`.

    Adding one vector to every class changes no probability, so they are measured from the mean of the classes.
    """
    assert isinstance(model, Posterior)
    tree, structure = model.structure.tree, model.structure
    sums = np.zeros((len(tree), model.model.n_features))
    weights = model.draws.mean_weights[:, 1:]
    sums[structure.nodes] = weights[: len(structure.nodes)]
    for node in range(1, len(tree)):
        sums[node] += sums[tree.parents[node]]
    if len(structure.links):  # a group's centre moves by the mean of what other groups add to its classes
        added = structure.path_sums(weights) - sums[list(tree.leaf_nodes)]
        sums += [added[slice(*span)].mean(axis=0) for span in tree.spans]
    sums -= sums[list(tree.leaf_nodes)].mean(axis=0)
    own = sums[[tree.index[name] for name in names]]
    return own if model.plan.basis else own * (units or model).encoder.scale / model.encoder.scale


@dataclass(frozen=True, eq=False)
class Pooling:
    """Coefficients with the tree and without. Arrays have a row for each class or group, and a column a feature."""

    tree: Hierarchy
    """The tree as it was given to the model."""
    classes: Sequence[str]
    rows: Array
    alone: Array
    """The classes' coefficients without the tree."""
    pooled: Array
    truth: Array | None
    groups: Sequence[str]
    centres: Array
    prior_deviations: Array
    """The prior's standard deviation of a group's children about its centre: τ, or τσ with ARD."""
    features: Sequence[str]

    @classmethod
    def of(cls, model: AnyFitted, flat: AnyFitted, labels: pd.Series, truth: AnyFitted | None) -> Self:
        """Gather all the classes and groups. `labels` are the training rows'."""
        assert isinstance(model, Posterior)
        tree, log_scales = model.structure.tree, model.median_log_scales
        classes, groups = tree.leaves, model.structure.tau_names[: len(tree.inner_nodes)]
        is_alike = isinstance(truth, Posterior) and has_one_softmax(truth) and truth.plan.basis is model.plan.basis
        is_known = truth is not None and is_alike and set(truth.hierarchy.leaves) == set(tree.leaves)
        return cls(
            model.hierarchy,
            classes,
            labels.value_counts().reindex(classes, fill_value=0).to_numpy(),
            coefficients(flat, classes, model),
            coefficients(model, classes),
            coefficients(truth, classes, model) if truth and is_known else None,
            groups,
            coefficients(model, groups),
            model.model.deviations(log_scales)[model.structure.starts[:-1], 1:],
            model.plan.model_features,
        )

    def compact(self) -> "Pooling":
        """Keep only the pooled side, in single precision, so that many can be remembered."""
        own = {name: getattr(self, name).astype(np.float32) for name in ("pooled", "centres", "prior_deviations")}
        return replace(self, alone=own["pooled"], **own)

    def within(self, group: str) -> "Pooling":
        """Keep what lies under a group. If that is too many classes to tell apart, groups stand for theirs."""
        tree = self.tree.collapsed
        top = tree.index.get(group, 0)
        nodes = finest_cut(tree, top, MOST_MARKS)
        rows = np.array([self.rows[slice(*tree.spans[node])].sum() for node in nodes])
        largest = np.sort(np.argsort(-rows, kind="stable")[:MOST_MARKS])
        nodes = [nodes[position] for position in largest]

        def means(of_classes: Array) -> Array:
            return np.array([of_classes[slice(*tree.spans[node])].mean(axis=0) for node in nodes])

        above = {own for node in nodes for own in (0, *tree.path(node)[:-1]) if own in below(tree, top)}
        circled = {tree.names[own] for own in _upper_levels(tree, above)}
        inside = [family for family, name in enumerate(self.groups) if name in circled]
        return replace(
            self,
            classes=[tree.names[node] for node in nodes],
            rows=rows[largest],
            alone=means(self.alone),
            pooled=means(self.pooled),
            truth=None if self.truth is None else means(self.truth),
            groups=[self.groups[family] for family in inside],
            centres=self.centres[inside],
            prior_deviations=self.prior_deviations[inside],
        )

    @property
    def moves(self) -> Array:
        """Return the length of each class's arrow."""
        return np.linalg.norm(self.pooled - self.alone, axis=1)

    def miss(self, estimates: Array) -> float:
        """Return the mean distance of some estimates from the truth."""
        assert self.truth is not None
        return float(np.linalg.norm(estimates - self.truth, axis=-1).mean())

    @property
    def gain(self) -> float:
        """Return the share of the distance from the truth that the tree removes."""
        return 1 - self.miss(self.pooled) / self.miss(self.alone)

    def directions(self) -> Array:
        """Return two orthonormal columns: the features themselves, or else where the classes differ most."""
        if len(self.features) <= 2:
            return np.eye(2)[: len(self.features)]
        points = np.vstack([self.alone, self.pooled]) if self.truth is None else self.truth
        points = points - points.mean(axis=0)
        directions = np.linalg.svd(points, full_matrices=False)[2][:2].T
        return directions * np.where(points[0] @ directions < 0, -1, 1)


def _upper_levels(tree: Hierarchy, groups: set[int]) -> list[int]:
    """Keep the top group, its children, and as many more whole levels as can be told apart."""
    depths = sorted(tree.depths[group] for group in groups)
    too_deep = max(depths[MOST_CIRCLES + 1], depths[0] + 2) if len(depths) > MOST_CIRCLES + 1 else np.inf
    return [group for group in groups if tree.depths[group] < too_deep]
