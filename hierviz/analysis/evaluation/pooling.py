"""Pooling: each class's coefficients without the tree and with it, as points in a plane."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.fitted import AnyFitted
from hierviz.models.logit.posterior import Posterior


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
    def of(cls, model: AnyFitted, flat: AnyFitted, labels: pd.Series, truth: AnyFitted | None, top: int = 0) -> Self:
        """Gather the classes under the node `top` of the model's collapsed tree. `labels` are the training rows'."""
        assert isinstance(model, Posterior)
        tree, log_scales = model.structure.tree, model.median_log_scales
        classes = tree.leaves[slice(*tree.spans[top])]
        inside = [family for family, node in enumerate(tree.inner_nodes) if top in (0, *tree.path(node))]
        groups = [model.structure.tau_names[family] for family in inside]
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
            model.model.deviations(log_scales)[model.structure.starts[inside], 1:],
            model.plan.model_features,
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
