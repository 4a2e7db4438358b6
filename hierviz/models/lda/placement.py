"""Where in the tree a new class would belong, given one row of it.

A new class hangs from a node as often as known ones do, by a step like theirs. So each such node gives the row a normal
density, which is wider than a known class's.
"""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.models.lda.model import log_densities
from hierviz.models.lda.training import Solution
from hierviz.models.structure import Structure


def likeliest_groups(solution: Solution, structure: Structure, features: Array, doubts: Array) -> tuple[Array, Array]:
    """Return the name of the smallest group that more likely than not holds each row's class, and that probability.

    Each row's log densities are divided by its doubt, which is at least 1.
    """
    discriminant, tree = solution.discriminant, structure.tree
    parents, place, n_classes = np.unique(structure.above[structure.leaves], return_inverse=True, return_counts=True)
    steps = np.bincount(place, solution.scales.branch_variances[structure.leaves]) / n_classes
    variances = discriminant.variances[parents] + np.outer(steps, discriminant.spreads)
    points = discriminant.whitened(features) @ discriminant.axes
    densities = log_densities(points, discriminant.means[parents], variances) / doubts[:, None]

    nodes = np.append(structure.nodes, 0)
    held = np.zeros((len(tree), len(points)))
    held[nodes[parents]] = np.exp(solution.tail.log_probabilities(densities, np.log(n_classes))).T
    for node in reversed(tree.inner_nodes[1:]):
        held[tree.parents[node]] += held[node]
    smallest = len(tree) - 1 - (held[::-1] > 0.5).argmax(axis=0)  # such nodes lie on one path, and the last is lowest
    return np.array(tree.names, dtype=object)[smallest], np.minimum(held[smallest, np.arange(len(points))], 1)
