"""How much each row counts, where some rows measure one unit again and again.

Let a cell be the m rows that share a unit and a class, and ρ the correlation between two of them about their class's
mean. The cell then says as much of that mean as m / (1 + (m − 1)ρ) independent rows would, which is Kish's design
effect. So copies count once, and the rows of a unit that changes nothing count in full.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from hierviz.base.arrays import Array

MOST_AXES = 50
NEGLIGIBLE = 1e-9
"""The share of the largest variance below which an axis is dropped."""


def row_weights(features: Any, classes: Array, units: Array) -> Array:
    """Return one over each row's design effect. `features` are encoded, and `classes` are numbers from 0."""
    cells = pd.factorize(units * (classes.max() + 1) + classes)[0]
    sizes = np.bincount(cells)[cells]
    if sizes.max() == 1:
        return np.ones(len(cells))
    return 1 / (1 + (sizes - 1) * intraclass_correlation(features, classes, cells))


def intraclass_correlation(features: Any, classes: Array, cells: Array) -> float:
    """Estimate ρ by a nested analysis of variance along each principal axis of the rows about their classes' means.

    A fit leans on whichever axes flatter it, so their mean is weighted toward the most correlated. If every class is a
    single cell, nothing tells a class from its unit, and ρ is taken to be 1.
    """
    n_rows, n_classes, n_cells = len(cells), classes.max() + 1, cells.max() + 1
    axes = _within_classes(features, classes)
    if n_cells == n_classes or not axes.size:
        return 1.0
    of_cells = _means(axes, cells)
    between = np.square(of_cells).sum(axis=0) / (n_cells - n_classes)
    within = np.square(axes - of_cells).sum(axis=0) / (n_rows - n_cells)
    shares_of_class = np.bincount(cells)[cells] / np.bincount(classes)[classes]
    usual_size = (n_rows - shares_of_class.sum()) / (n_cells - n_classes)
    of_units = np.maximum(between - within, 0) / usual_size
    correlations = of_units / (of_units + within)
    return float(np.average(correlations, weights=correlations)) if correlations.any() else 0.0


def _within_classes(features: Any, classes: Array) -> Array:
    """Return the principal components of the rows about their classes' means, as columns of length 1."""
    leading, lengths, _ = randomized_svd(features, min(MOST_AXES, *features.shape), random_state=0)
    scores = leading * lengths
    axes, singular_values, _ = np.linalg.svd(scores - _means(scores, classes), full_matrices=False)
    return axes[:, singular_values**2 > NEGLIGIBLE * lengths[0] ** 2]


def _means(values: Array, sets: Array) -> Array:
    """Return, for each row, the mean of its set."""
    return pd.DataFrame(values).groupby(sets).transform("mean").to_numpy()
