"""What the rows say of the classes, from one quick flat fit that knows nothing of any tree.

The fit's Gaussian stand-in turns the likelihood into a product over the features' axes j. With w the classes'
coefficients along one axis, its factor is

    exp(h_jᵀw − g_j wᵀSw / 2).

S is the curvature between classes, g_j the scatter of the rows along the axis, and h_j their potential vector. Any
prior covariance between classes then has its evidence in closed form, so no tree needs a fit of its own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.logit.quick.gaussian import StandIn

MOST_LEVELS = 24
"""The most distinct values of g. Axes of nearly equal variance share one, so many features cost little more."""
NEGLIGIBLE = 1e-6
"""The share of the largest eigenvalue below which another counts as zero."""


@dataclass(frozen=True, eq=False)
class Evidence:
    classes: tuple[str, ...]
    """The classes that have rows. Arrays follow this order."""
    counts: Array
    """The number of rows in each class."""
    effective_counts: Array
    """Each class's effective sample size: the number of independent rows that would say as much."""
    labelled_groups: frozenset[str]
    """Labels that name a group. Their rows say nothing here, but advice must not remove such a group."""
    variance: float
    """The flat fit's prior variance, τ²."""
    root: Array
    """The matrix F, where S = FFᵀ. It has one column fewer than rows, as a softmax ignores what all classes share."""
    potentials: Array
    """The potential vectors (precision times mean) F⁺h_j, with a column for each axis."""
    scatters: Array
    """The rows' scatter g, their sum of squares along an axis, for each level."""
    level_of: Array
    """The level of each axis, in rising order."""

    @cached_property
    def axes_a_level(self) -> Array:
        return np.bincount(self.level_of)

    @cached_property
    def levels(self) -> list[slice]:
        stops = np.cumsum(self.axes_a_level).tolist()
        return list(map(slice, [0, *stops], stops))

    def members(self, tree: Hierarchy) -> Array:
        """Return the indicators, as classes × nodes, of which class lies under which node."""
        position = {name: number for number, name in enumerate(tree.leaves)}
        leaves = np.array([position[name] for name in self.classes])[:, None]
        return ((tree.spans[:, 0] <= leaves) & (leaves < tree.spans[:, 1])).astype(float)


def evidence_from(
    stand_in: StandIn, classes: tuple[str, ...], codes: Array, weights: Array | None, labelled_groups: frozenset[str]
) -> Evidence:
    """Find the h that leads the flat prior to the fit's slopes. Centring the features takes the intercepts out."""
    axes, variance = stand_in.axes, stand_in.variance
    squares, rotation = np.linalg.eigh(np.diag(axes.squares) - np.outer(axes.sums, axes.sums) / axes.total)
    is_real = squares > NEGLIGIBLE * axes.squares.max(initial=0)
    if not is_real.any():
        raise InputError("No feature varies among the training rows, so they say nothing of the tree.")
    scatters, level_of = _levels(squares[is_real])
    curvatures, vectors = (array[..., 1:] for array in np.linalg.eigh(stand_in.class_curvature))
    curvatures = np.maximum(curvatures, NEGLIGIBLE * curvatures[-1])[:, None]
    means = axes.along(vectors.T @ stand_in.slopes) @ rotation[:, is_real]
    potentials = (1 / variance + curvatures * scatters[level_of]) * means / np.sqrt(curvatures)
    root = vectors * np.sqrt(curvatures.T)
    counts = np.bincount(codes), np.bincount(codes, weights)
    return Evidence(classes, *counts, labelled_groups, variance, root, potentials, scatters, level_of)


def _levels(squares: Array) -> tuple[Array, Array]:
    """Bin some rising sums of squares into levels. Return each level's value, and each axis's level."""
    if len(squares) <= MOST_LEVELS:
        return squares, np.arange(len(squares))
    logs = np.log(squares)
    edges = np.linspace(logs[0], logs[-1], MOST_LEVELS + 1)[1:-1]
    _, level_of = np.unique(np.digitize(logs, edges), return_inverse=True)
    return np.exp(np.bincount(level_of, logs) / np.bincount(level_of)), level_of
