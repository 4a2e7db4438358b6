"""How well every class and subtree would fit in every group.

Let e mark the classes that move from group a to group b, and t_m be τ_g² times the number of branches that each
class shares with group m. With f = t_b − t_a, and c = τ_g² times the distance from a to b, the move adds

    e fᵀ + f eᵀ + c e eᵀ

to Σ. That has rank two, so its exact gain needs only 2 × 2 matrices, which are solved here for all moves at once.

A deeper place also widens a node's prior, and a shallower one narrows it. That says nothing of similarity, so a move
gets no credit for it.
"""

from typing import NamedTuple

import numpy as np

from hierviz.analysis.checking.covariance import FittedTree
from hierviz.base.arrays import Array


class Products(NamedTuple):
    """The forms eᵀMe, eᵀMf and fᵀMf for each node and target, where M is P or rrᵀ."""

    ee: Array
    ef: Array | float
    ff: Array | float


def move_gains(fitted: FittedTree) -> Array:
    """Return each move's gain in log evidence, as nodes × inner nodes: 0 where a node is, NaN where it cannot go."""
    tree, covariance = fitted.tree, fitted.covariance
    groups = np.array(tree.inner_nodes)
    paths = np.zeros((len(tree), len(groups)))  # the groups at or above each node, without the root
    for node in range(1, len(tree)):
        paths[node] = paths[tree.parents[node]] + (groups == node)
    home = np.searchsorted(groups, np.maximum(tree.parents, 0))
    depths, common = paths[groups].sum(axis=1), paths[groups] @ paths[groups].T
    is_class = np.array([not children for children in tree.children])
    alone = np.outer(is_class, groups == 0).astype(float)  # a class under the root has a wide branch of its own
    alone -= alone[np.arange(len(tree)), home, None]
    c = fitted.group_variance * (depths[home, None] + depths - 2 * common[home] + alone)
    deepening = fitted.group_variance * (depths - depths[home, None] + alone)
    wider, narrower = np.maximum(deepening, 0), np.maximum(-deepening, 0)

    e, t = fitted.members.T, fitted.group_variance * paths[groups] @ fitted.members[:, groups].T
    e_along, t_along = e @ covariance.basis, t @ covariance.basis
    e_slopes, t_slopes = e @ covariance.slopes, t @ covariance.slopes
    as_moved, at_old_width, from_width = np.zeros((3, *c.shape))
    for axes, precisions in zip(fitted.evidence.levels, covariance.precisions, strict=True):
        of_p = _products(e_along, t_along, precisions, home)
        of_r, n_axes = _products(e_slopes[:, axes], t_slopes[:, axes], 1.0, home), axes.stop - axes.start
        as_moved += _gain(of_p, of_r, c, n_axes)
        at_old_width += _gain(of_p, of_r, c + narrower, n_axes)
        from_width += _gain(Products(of_p.ee, 0.0, 0.0), Products(of_r.ee, 0.0, 0.0), wider, n_axes)
    gains = np.minimum(as_moved - np.maximum(from_width, 0), at_old_width)
    gains[~_is_possible(fitted, paths)] = np.nan
    gains[np.arange(1, len(tree)), home[1:]] = 0
    return gains


def _products(e: Array, t: Array, weights: Array | float, home: Array) -> Products:
    et, tt = (e * weights) @ t.T, (t * weights) @ t.T
    ee, ef = (e * e * weights).sum(axis=1, keepdims=True), et - et[np.arange(len(e)), home, None]
    return Products(ee, ef, np.diag(tt) + np.diag(tt)[home, None] - 2 * tt[home])


def _gain(of_p: Products, of_r: Products, c: Array, n_axes: int) -> Array:
    """Return the gain in log evidence along the axes of one level."""
    determinant = np.maximum((1 + of_p.ef) ** 2 - of_p.ee * (of_p.ff - c), 1e-300)
    fit = 2 * (1 + of_p.ef) * of_r.ef - (of_p.ff - c) * of_r.ee - of_p.ee * of_r.ff
    return (fit / determinant - n_axes * np.log(determinant)) / 2


def _is_possible(fitted: FittedTree, paths: Array) -> Array:
    """Mark where each node with rows can go: to a group with rows outside it, where it would have other company."""
    tree, sizes = fitted.tree, fitted.sizes
    groups = list(tree.inner_nodes)
    column = {group: number for number, group in enumerate(groups)}
    possible = np.outer((sizes > 0) & (sizes < sizes[0]), sizes[groups] > 0)
    possible[groups] &= paths[groups].T == 0
    for node in np.flatnonzero(possible.any(axis=1)):
        possible[node, [column[tree.parents[above]] for above in fitted.chain_above(node)]] = False
    return possible
