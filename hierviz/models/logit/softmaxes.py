"""A logit model's rows as separate softmaxes, and what a batch of rows says of one.

MNL and corMNL have one softmax. treeMNL has one a group, over that group's own rows and branches.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax

from hierviz.base.arrays import Array
from hierviz.models.logit.model import Logit
from hierviz.models.plan import TrainingSet

LOWEST_LOGIT = -40.0
"""The floor on a logit less the largest. Products of two probabilities then stay normal, and quick, in float32."""


class Softmax(NamedTuple):
    branches: slice
    """The branches that feed the softmax."""
    membership: sparse.csr_array
    """The matrix A, as its logits × its branches."""
    rows: Array
    """Its own rows, as positions among all the rows."""
    targets: Array
    """For each of its rows, the start and stop of the label among the logits."""
    row_weights: Array

    @property
    def n_logits(self) -> int:
        return int(self.membership.shape[0])


def softmaxes_of(model: Logit, rows: TrainingSet) -> list[Softmax]:
    structure = model.structure
    weights = np.ones(len(rows.spans)) if rows.row_weights is None else rows.row_weights
    if not model.nested:
        return [Softmax(slice(0, len(structure)), structure.membership, np.arange(len(weights)), rows.spans, weights)]
    found = []
    for family in range(structure.n_taus):
        branches, child = structure.leaving(family), structure.route(family, rows.spans)
        own = np.flatnonzero(child >= 0)
        targets = np.column_stack([child[own], child[own] + 1])
        found.append(Softmax(branches, _identity(branches.stop - branches.start), own, targets, weights[own]))
    return found


@cache
def _identity(size: int) -> sparse.csr_array:
    return sparse.eye_array(size, format="csr")


class Batch:
    """Some rows, at the logits of several particles: arrays shaped (particles, logits, rows). Sums are weighted."""

    def __init__(self, logits: Array, targets: Array, row_weights: Array) -> None:
        """Work out the rows' probabilities from `logits`, which are overwritten."""
        self.weights = row_weights.astype(np.float32)
        self.labels = (slice(None), targets[:, 0], np.arange(len(targets)))
        self.on_groups = np.flatnonzero(targets[:, 1] - targets[:, 0] > 1)
        """The rows that are labelled with a group."""
        logits -= logits.max(axis=1, keepdims=True)
        logit, (first, stop) = np.arange(logits.shape[1])[:, None], targets[self.on_groups].T
        within = np.where((first <= logit) & (logit < stop), logits[:, :, self.on_groups], -np.inf)
        label_logits = logits[self.labels]
        self.shares = np.exp(within)
        """How each label on a group is shared among its classes."""
        if len(self.on_groups):
            label_logits[:, self.on_groups], self.shares = logsumexp(within, axis=1), softmax(within, axis=1)

        self.probabilities = np.exp(np.maximum(logits, LOWEST_LOGIT, out=logits), out=logits)
        totals = self.probabilities.sum(axis=1)
        self.probabilities *= (1 / totals)[:, None]
        self.log_probabilities = label_logits - np.log(totals)
        """The log-probability of each row's label."""

    def log_likelihoods(self) -> Array:
        return self.log_probabilities @ self.weights.astype(float)

    def residuals(self) -> Array:
        """Return the gradient of the log-likelihood for the logits."""
        residuals = self.probabilities * -self.weights
        residuals[self.labels] += self.weights
        on_groups = self.on_groups
        residuals[:, :, on_groups] = (self.shares - self.probabilities[:, :, on_groups]) * self.weights[on_groups]
        return residuals

    def class_curvature(self) -> Array:
        """Return the particles' mean of Σ diag(p) − ppᵀ over rows, less what lies within a label that is a group."""
        group_weights = np.exp(self.log_probabilities[:, None, self.on_groups]) * self.weights[self.on_groups]
        overlaps = _gram(self.probabilities, self.weights) - _gram(self.shares, group_weights)
        np.fill_diagonal(overlaps, 0)
        return np.diag(overlaps.sum(axis=1)) - overlaps

    def curvature_along(self, change: Array) -> float:
        """Return the negative log-likelihood's curvature along a change of the logits. Group labels count in full."""
        moved = self.probabilities * change
        variances = (moved * change).sum(axis=1) - np.square(moved.sum(axis=1))
        return float(variances.mean(axis=0, dtype=float) @ self.weights)

    def row_curvatures(self) -> Array:
        """Return each row's 1 − ‖p‖², which is the trace of its curvature."""
        return 1 - np.einsum("pkn,pkn->n", self.probabilities, self.probabilities) / len(self.probabilities)


def _gram(probabilities: Array, weights: Array) -> Array:
    return ((probabilities * weights) @ probabilities.swapaxes(1, 2)).mean(axis=0, dtype=float)
