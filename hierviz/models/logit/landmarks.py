"""Made-up rows that lie among the real ones, to serve as landmarks in a model that may be shared.

The rows are cut into small neighbourhoods, as in microaggregation. Landmarks are then drawn from a summary of each: the
mean and covariance of dense rows, or the pooled terms of sparse ones. So even with the seed, they give no more away
than those summaries.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances

from hierviz.base.arrays import Array

NEIGHBOURS = 6
"""The fewest different rows behind a summary, if there are so many."""
SAME_ROW = 1e-6
"""The share of the largest distance within which two rows count as copies."""


def draw_landmarks(rows: Any, rng: np.random.Generator, times: int = 1) -> Any:
    """Draw about `times` as many landmarks as there are different rows."""
    if sparse.issparse(rows):
        usual_sizes = rows.sum(axis=0) / np.maximum((rows != 0).sum(axis=0), 1)
        parts = [_deal_terms(rows[near], rng) for near in _neighbourhoods(rows) for _ in range(times)]
        return sparse.csr_array(sparse.vstack(parts) @ sparse.diags_array(usual_sizes))
    return np.vstack([_draw_normal(rows[near], times * len(near), rng) for near in _neighbourhoods(rows)])


def _neighbourhoods(rows: Any) -> list[Array]:
    """Partition the rows: the one furthest out takes its nearest, until few are left. Copies count once."""
    distances = euclidean_distances(rows)
    is_copy = np.tril(distances <= SAME_ROW * distances.max(), -1).any(axis=1)
    left, found = np.flatnonzero(~is_copy), []
    while len(left) >= 2 * NEIGHBOURS:
        among = distances[np.ix_(left, left)]
        by_distance = left[np.argsort(among[among.sum(axis=1).argmax()], kind="stable")]
        found.append(by_distance[:NEIGHBOURS])
        left = np.sort(by_distance[NEIGHBOURS:])
    return [*found, left]


def _draw_normal(rows: Array, n: int, rng: np.random.Generator) -> Array:
    """Draw from the rows' Gaussian by the symmetric root, which depends on them by way of their covariance alone."""
    mean = rows.mean(axis=0)
    _, sizes, axes = np.linalg.svd(rows - mean, full_matrices=False)
    noise = rng.standard_normal((n, len(mean)))
    return mean + (noise @ axes.T * sizes / np.sqrt(len(rows))) @ axes


def _deal_terms(rows: Any, rng: np.random.Generator) -> sparse.csr_array:
    """Deal each term to as many rows as had it, chosen at random."""
    n_holders = np.asarray((rows != 0).sum(axis=0))
    terms = np.flatnonzero(n_holders)
    turns = rng.random((rows.shape[0], len(terms))).argsort(axis=0)
    holders, dealt = np.nonzero(turns < n_holders[terms])
    return sparse.csr_array((np.ones(len(holders)), (holders, terms[dealt])), shape=rows.shape)
