"""A fit in the span of sparse rows, as one weight for each term and branch: the form that is safe to share.

Sparse rows can be read from any basis of their span, and draws of the weights would give one. So only the mean is
kept. The fit itself predicts in this form too, so that a shared run gives the very same probabilities.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from hierviz.base.arrays import Array
from hierviz.models.logit.basis import SparseSpan
from hierviz.models.logit.inference import Draws
from hierviz.models.logit.model import Logit
from hierviz.models.logit.predict import mean_probabilities

MOST_IN_FULL_PRECISION = 5_000_000
"""More weights than this are rounded to three digits, which halves a file."""
PROBES, PROBED_DRAWS = 200, 100
FACTORS = (0.05, 1.0)


def term_weights(model: Logit, span: SparseSpan, mean_weights: Array) -> Array:
    """Return the mean weights as branches × (intercept, terms), with the lone terms pooled."""
    weights = np.hstack([mean_weights[:, :1], span.slopes(mean_weights[:, 1:])], dtype=np.float32)
    pooled = with_lone_terms_pooled(model, weights, lone_terms(span.landmarks))
    return pooled.astype(np.float16) if pooled.size > MOST_IN_FULL_PRECISION else pooled


def lone_terms(rows: Any) -> Array:
    """Return the features that only one row has."""
    return np.flatnonzero((rows != 0).sum(axis=0) == 1)


def with_lone_terms_pooled(model: Logit, weights: Array, lone: Array) -> Array:
    """Pool the weights of a row's lone terms, which are proportional, and by which its words could be listed.

    So all the lone terms that point to one class share the mean of their weights.
    """
    pooled, classes = weights.copy(), model.structure.membership.dot(weights[:, 1 + lone]).argmax(axis=0)
    for leaf in np.unique(classes):
        columns = 1 + lone[classes == leaf]
        pooled[:, columns] = weights[:, columns].mean(axis=1, keepdims=True)
    return pooled


def factor_like_average(model: Logit, span: SparseSpan, draws: Draws) -> float:
    """Return the factor on the mean weights that comes nearest the posterior's average, in cross-entropy.

    Landmarks stand in for new rows, without their lone terms, since a new row's would be unknown.
    """
    is_shared = ~np.isin(np.arange(span.landmarks.shape[1]), lone_terms(span.landmarks))
    probes = span(span.landmarks[:: span.landmarks.shape[0] // PROBES + 1].multiply(is_shared).tocsr())
    some = draws.weights[:: len(draws.weights) // PROBED_DRAWS + 1]
    average = mean_probabilities(model, probes, model.coefficients(some))
    mean = model.coefficients(draws.mean_weights[None])

    def cross_entropy(factor: float) -> float:
        return float(-(average * np.log(mean_probabilities(model, probes, factor * mean) + 1e-300)).sum())

    return round(float(minimize_scalar(cross_entropy, bounds=FACTORS, options={"xatol": 0.005}).x), 2)
