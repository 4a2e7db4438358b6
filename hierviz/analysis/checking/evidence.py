"""What the rows say of the classes, from one quick flat fit that knows nothing of any tree.

The fit's Gaussian stand-in turns the likelihood into a product over the features' axes j. With w the classes'
coefficients along one axis, its factor is

    exp(h_jᵀw − g_j wᵀSw / 2).

S is the curvature between classes, g_j the scatter of the rows along the axis, and h_j their potential vector. Any
prior covariance between classes then has its evidence in closed form, so no tree needs a fit of its own.
"""

from collections.abc import Collection, Generator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.analysis.checking.repeats import row_weights
from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.frames import as_frame, as_table, take_rows
from hierviz.data.tables.marks import text_columns
from hierviz.data.tables.splits import stratified_sample
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.logit.estimators import MNL
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.logit.quick.gaussian import Gaussian
from hierviz.models.logit.quick.training import QuickTraining
from hierviz.models.training import run_through

MOST_ROWS = 50_000
"""The most rows to check on. Beyond this it is the features that limit the check, so a sample serves as well."""
MOST_SPARSE_CELLS, FEWEST_ROWS_A_CLASS = 450_000, 20
"""Text has a feature for each row, so it is sampled sooner: at this many rows × classes."""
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


class _ParticlePlan(LogitPlan):
    """The evidence needs the whole curvature between classes, which only the particles measure."""

    def sized_for(self, X: Any) -> Self:
        return replace(super().sized_for(X), uses_mode=False)


class FlatFit:
    """The fit behind an `Evidence`. Bad input is refused when it is made."""

    def __init__(
        self,
        X: Any,
        labels: Any,
        classes: Collection[str],
        seed: int,
        units: Array | None = None,
        text_features: str = "words",
    ) -> None:
        """Plan the fit. `labels` name nodes, `classes` name the leaves, and `units` are as in a `Dataset`."""
        labels = pd.Series(np.asarray(labels, dtype=object))
        is_class = labels.isin(list(classes))
        self._labelled_groups = frozenset(labels[~is_class])
        codes, seen = pd.factorize(labels[is_class])
        limits.check_count(len(seen), limits.CHECKED_CLASSES, "For a check of the tree, the data set", "classes")
        if len(seen) < 2:
            raise InputError("A check of the tree needs training rows of at least two classes.")
        X, most = as_table(X), MOST_ROWS
        if sparse.issparse(X) or text_columns(as_frame(X)):
            most = min(most, max(MOST_SPARSE_CELLS // len(seen), FEWEST_ROWS_A_CLASS * len(seen)))
        chosen = stratified_sample(codes, min(len(codes), most), np.random.default_rng(seed))
        chosen = np.union1d(chosen, np.unique(codes, return_index=True)[1])
        self.classes: tuple[str, ...] = tuple(seen)
        rows = np.flatnonzero(is_class)[chosen]
        self._X, self._codes, self._units = take_rows(X, rows), codes[chosen], None if units is None else units[rows]
        numbered = Hierarchy.flat([str(code) for code in range(len(seen))])
        flat = MNL(numbered, sampler="quick", text_features=text_features, use_names=False, random_state=seed)
        self.plan = _ParticlePlan.draft(flat, self._X, self._codes)
        self.progress = 0.0

    @classmethod
    def of(cls, data: Dataset, seed: int) -> Self:
        return cls(data.X, data.y, data.hierarchy.leaves, seed, data.units, data.text_features)

    def steps(self, cancel: Array) -> Generator[None, None, Evidence]:
        """Fit, yielding between chunks of training, and return the evidence."""
        X, codes, units = self._X, self._codes, self._units
        weights = None if units is None else row_weights(self.plan.encode(X), codes, units)
        training = self.plan.prepared(X, codes, weights, cancel).begin(X, codes, weights)
        assert isinstance(training, QuickTraining)
        for _ in training.steps(cancel):
            self.progress = training.progress
            yield
        [part], log_scales = training.parts(), training.mode()
        return self._evidence(part.gaussian, part.mean[:, 1:], float(np.exp(2 * log_scales.tau[0])), weights)

    def finish(self) -> Evidence:
        return run_through(self.steps)

    def _evidence(self, gaussian: Gaussian, mean: Array, variance: float, weights: Array | None) -> Evidence:
        """Find the h that leads the flat prior to `mean`. Centring the features takes the intercepts out."""
        axes = gaussian.axes
        squares, rotation = np.linalg.eigh(np.diag(axes.squares) - np.outer(axes.sums, axes.sums) / axes.total)
        is_real = squares > NEGLIGIBLE * axes.squares.max(initial=0)
        if not is_real.any():
            raise InputError("No feature varies among the training rows, so they say nothing of the tree.")
        scatters, level_of = _levels(squares[is_real])
        curvatures, vectors = (array[..., 1:] for array in np.linalg.eigh(gaussian.class_curvature))
        curvatures = np.maximum(curvatures, NEGLIGIBLE * curvatures[-1])[:, None]
        means = axes.along(vectors.T @ mean) @ rotation[:, is_real]
        potentials = (1 / variance + curvatures * scatters[level_of]) * means / np.sqrt(curvatures)
        root = vectors * np.sqrt(curvatures.T)
        counts = np.bincount(self._codes), np.bincount(self._codes, weights)
        return Evidence(self.classes, *counts, self._labelled_groups, variance, root, potentials, scatters, level_of)


def _levels(squares: Array) -> tuple[Array, Array]:
    """Bin some rising sums of squares into levels. Return each level's value, and each axis's level."""
    if len(squares) <= MOST_LEVELS:
        return squares, np.arange(len(squares))
    logs = np.log(squares)
    edges = np.linspace(logs[0], logs[-1], MOST_LEVELS + 1)[1:-1]
    _, level_of = np.unique(np.digitize(logs, edges), return_inverse=True)
    return np.exp(np.bincount(level_of, logs) / np.bincount(level_of)), level_of
