"""Decision regions: a plane through feature space, and a model's probabilities over it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.models.fitted import AnyFitted

MOST_POINTS = 800
GRID_OPERATIONS = 150_000_000
"""Roughly what one map may cost, however long the run or wide the data."""
GRID_CELLS = 6_000_000
"""The most probabilities in one map, so the grid is coarser above about 1,000 classes. A chart can hold eight maps."""
RIDGES = (0.03, 0.3, 3.0, 30.0)
"""Penalties that a projection tries, relative to the features' mean variance."""


@dataclass(frozen=True)
class Plane:
    """The point (a, b) stands for the encoded row `origin + a·directions[0] + b·directions[1]`."""

    origin: Array
    directions: Array
    points: Array
    """The coordinates of the shown rows."""
    bounds: Array
    """The low and high ends of each axis, as 2 × 2."""
    titles: tuple[str, str]
    note: str
    n_classes: int = 1
    finest: int = 72

    @property
    def resolution(self) -> int:
        return min(self.finest if len(self.origin) <= 500 else 32, math.isqrt(GRID_CELLS // self.n_classes))

    def axes(self) -> Array:
        return np.linspace(self.bounds[:, 0], self.bounds[:, 1], self.resolution).T

    def seen_by(self, other: AnyFitted, own: AnyFitted) -> Plane:
        """Return the same plane for a model that scales the same features differently."""
        ours, theirs = own.encoder, other.encoder
        origin = (self.origin * ours.scale + ours.offset - theirs.offset) / theirs.scale
        return replace(self, origin=origin, directions=self.directions * ours.scale / theirs.scale)

    def probabilities(self, model: AnyFitted) -> Array:
        """Return a model's probabilities over the grid, shaped (down, across, leaves)."""
        grid = np.stack(np.meshgrid(*self.axes()), axis=-1).reshape(-1, 2)
        light = model.thinned(GRID_OPERATIONS // len(grid))
        return light.probabilities(self.origin + grid @ self.directions).reshape(*[self.resolution] * 2, -1)


def shown_rows(n_rows: int) -> Array:
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:MOST_POINTS])


def feature_plane(model: AnyFitted, X: Any, across: int, up: int) -> Plane:
    """Return the plane of two features in their own units, with the others at their training medians."""
    plane, pair = unmarked_plane(model, across, up), [across, up]
    points = _encoded(model, X)[:, pair] * np.array(model.encoder.scale)[pair] + np.array(model.encoder.offset)[pair]
    if across == up:  # a single feature: spread its points out, over a direction that means nothing
        points[:, 1] = np.random.default_rng(0).random(len(points))
    note = "The other features are held at their medians, so a point can lie off its colour."
    return replace(plane, points=points, bounds=bounds_around(points), note=note if len(plane.origin) > 2 else "")


def unmarked_plane(model: AnyFitted, across: int, up: int) -> Plane:
    """Return the plane of two features without rows, so that only the scaling can say where to look."""
    encoder, pair = model.encoder, [across, up]
    offset, scale = np.array(encoder.offset), np.array(encoder.scale)
    origin = (np.array(encoder.fill) - offset) / scale
    centre = origin[pair, None]
    ends = np.array([[0.0, 1.0]] * 2) if encoder.scaling == "unit" else centre + np.array([-3.0, 3.0])
    origin[pair] = -offset[pair] / scale[pair]
    directions = np.zeros((2, len(origin)))
    directions[[0, 1], pair] = 1 / scale[pair]
    titles = (encoder.features[across], encoder.features[up])
    if across == up:
        directions[1], titles = 0, (titles[0], "")
    bounds, note = ends * scale[pair, None] + offset[pair, None], "There are no rows to show, so the frame is a guess."
    return Plane(origin, directions, np.empty((0, 2)), bounds, titles, note, len(model.hierarchy.leaves))


def projected_plane(model: AnyFitted, X: Any, classes: Array) -> Plane:
    """Return the two directions that best separate the classes.

    A point of the plane stands for the row that a linear regression on its two coordinates expects.
    """
    features = _encoded(model, X)
    origin = features.mean(axis=0)
    points = _discriminant_scores(features - origin, classes)
    directions = np.linalg.lstsq(points, features - origin)[0]
    note = f"This is a projection of {len(origin):,} features, so a point can lie off its colour."
    titles = ("projection 1", "projection 2")
    return Plane(origin, directions, points, bounds_around(points), titles, note, len(model.hierarchy.leaves))


def _discriminant_scores(features: Array, classes: Array) -> Array:
    """Return two coordinates for each row, from a ridge regression of the classes on centred features.

    Each row is placed by a regression that left it out. With many features, one that had seen it would put it on its
    class's centre, whatever the data.
    """
    left, sizes, _ = np.linalg.svd(features, full_matrices=False)
    targets = (classes[:, None] == np.unique(classes)).astype(float)
    targets = (targets - targets.mean(axis=0)) / np.sqrt(targets.mean(axis=0))
    along = left.T @ targets

    def left_out(ridge: float) -> Array:
        kept = sizes**2 / (sizes**2 + ridge * np.mean(sizes**2) + 1e-300)
        leverage = (left**2 @ kept)[:, None]
        return (left @ (kept[:, None] * along) - leverage * targets) / (1 - leverage)

    predicted = min(map(left_out, RIDGES), key=lambda guess: np.square(guess - targets).sum())
    n_contrasts = min(targets.shape[1] - 1, 2)
    contrasts = np.linalg.svd(predicted, full_matrices=False)[2][:n_contrasts].T
    widest = np.pad(left, ((0, 0), (0, 1)))[:, :2]  # for the directions that fewer than three classes leave open
    points = np.column_stack([predicted @ contrasts, widest])[:, :2]
    points = (points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1e-300)
    return points * np.where(points[classes == classes.min()].mean(axis=0) < 0, -1, 1)


def boundaries(probabilities: Array, axes: Array) -> Array:
    """Return lines where the likeliest class changes, as (x, y) points with NaN between segments."""
    best, grid = probabilities.argmax(axis=-1), np.stack(np.meshgrid(*axes), axis=-1)
    low, high = slice(None, -1), slice(1, None)
    corners = [(low, low), (low, high), (high, high), (high, low)]
    crossings = []
    for a, b in zip(corners, [*corners[1:], corners[0]], strict=True):
        rivals = np.stack([best[a], best[b]], axis=-1)
        at_ends = (np.take_along_axis(probabilities[end], rivals, axis=-1) for end in (a, b))
        lead_a, lead_b = (np.diff(np.log(np.maximum(pair, 1e-300))) for pair in at_ends)
        share = np.divide(lead_a, lead_a - lead_b, out=np.full(lead_a.shape, np.nan), where=lead_a != lead_b)
        crossings.append((grid[a] + share * (grid[b] - grid[a])).reshape(-1, 2))
    edges = np.stack(crossings, axis=1)  # (cells, 4 edges, 2)
    edges = edges[~np.isnan(edges[..., 0]).all(axis=1)]
    centres = np.broadcast_to(np.nanmean(edges, axis=1, keepdims=True), edges.shape)
    crossed = ~np.isnan(edges[..., 0])
    return np.stack([edges[crossed], centres[crossed], np.full_like(edges[crossed], np.nan)], axis=1).reshape(-1, 2)


def _encoded(model: AnyFitted, X: Any) -> Array:
    features = model.plan.encode(X)
    return np.asarray(features.toarray() if sparse.issparse(features) else features, dtype=float)


def bounds_around(points: Array) -> Array:
    """Return bounds that leave room for all the points but far outliers."""
    low, high = np.quantile(points, [0.01, 0.99], axis=0)
    fence = 0.3 * (high - low)
    low, high = np.maximum(points.min(axis=0), low - fence), np.minimum(points.max(axis=0), high + fence)
    margin = np.where(high > low, 0.05 * (high - low), 1.0)
    return np.column_stack([low - margin, high + margin])
