"""What a prior says before any data: how large τ is, how alike classes are, and what boundaries look like."""

import numpy as np

from hierviz.analysis.evaluation.regions import Plane
from hierviz.base.arrays import Array
from hierviz.models.estimator import TreeClassifier
from hierviz.models.simulation import draw_truth
from hierviz.models.structure import Structure

GALLERY_PLANE = Plane(np.zeros(2), np.eye(2), np.empty((0, 2)), np.array([[-3.0, 3.0]] * 2), ("x1", "x2"), "")


def class_correlation(structure: Structure, log_taus: Array) -> Array:
    """Return the prior correlation between classes' path sums for one feature, averaged over draws of every log τ.

    For treeMNL the path sum is the slope of a class's log-probability, before each softmax is normalised.
    """
    total = np.zeros((len(structure.leaves), len(structure.leaves)))
    for draw in log_taus:
        loadings = structure.loadings(draw - draw.max())
        loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)
        total += loadings @ loadings.T
    return total / len(log_taus)


def gallery(model: TreeClassifier, n: int, seed: int) -> list[Array]:
    """Return class probabilities over two standardised features, for n draws from the prior."""
    rng = np.random.default_rng(seed)
    return [GALLERY_PLANE.probabilities(draw_truth(model, 2, {}, rng)) for _ in range(n)]
