"""MNL, treeMNL and corMNL (Shahbaba and Neal, 2005), written once and whole, in plain NumPy.

Every branch b of the tree has a vector of weights φ_b: an intercept, then one coefficient for each feature l.
With m the group that the branch leaves,

    φ_b0 ~ N(0, τ₀²),    φ_bl ~ N(c_bl, (τ_m σ_l)²),

where the centre c is 0 unless `titles.py` gives it, σ_l is 1 without ARD, and τ₀, τ and σ have a prior of their
own. With x = (1, features):

corMNL     A class's coefficients are the sum down its path, and one softmax chooses among all the classes:

               β = AΦ,    P(y = k | x) = exp(β_k·x) / Σ_j exp(β_j·x).

           A is the structure's classes × branches matrix of 0s and 1s. Only a class's own branch has an intercept.
           So each feature's coefficients have covariance A diag(τ²) Aᵀ σ² between the classes.

           A further tree or parent adds columns to A, one for each group, so a class sums every group that holds it
           once. A further tree's groups have τs of their own.

MNL        The same on a flat tree, where A = I and there is one τ.

treeMNL    A softmax at every group chooses a branch, and probabilities multiply down the path:

               P(b | m, x) = exp(φ_b·x) / Σ_{c leaving m} exp(φ_c·x),    P(y = k | x) = Π_{b above k} P(b | m, x).

A row that is labelled with a group has the summed probability of that group's classes.

Arrays of weights are shaped (…, branches, 1 + features). The kernels are tested against `Logit.log_density`.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.memo import Memo
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.logit.priors import Pairs, Prior
from hierviz.models.logit.scales import ScalePrior, Scales
from hierviz.models.plan import TrainingSet
from hierviz.models.structure import Structure

LOWEST_LOGIT = -200.0
"""The floor on a logit less the largest one, which keeps every probability above zero."""

_TYPICAL = Memo()


@dataclass(frozen=True, eq=False)
class Logit:
    hierarchy: Hierarchy
    structure: Structure
    nested: bool
    """Whether each group has its own softmax, as in treeMNL. MNL and corMNL differ only in their structure."""
    prior: Prior
    n_features: int
    own_centre: Array | None = None
    """The weights' prior means, in float32, unless they are all 0."""

    # The prior.

    @cached_property
    def pairs(self) -> Pairs:
        return self.prior.pairs(self.hierarchy, self.structure, self.n_features)

    @cached_property
    def scale_prior(self) -> ScalePrior:
        return self.prior.density(self.pairs)

    @cached_property
    def has_intercept(self) -> Array:
        """Mark the branches that have an intercept: all in treeMNL, and else the classes' own."""
        return self.nested | np.isin(np.arange(len(self.structure)), self.structure.leaves)

    @property
    def centre(self) -> Array:
        """Return each weight's prior mean."""
        return np.broadcast_to(np.float32(0), self.weights_shape) if self.own_centre is None else self.own_centre

    def emphasised(self, weights: Array, emphasis: float) -> Array:
        """Multiply some weights' distance from the prior's centre."""
        return weights if emphasis == 1 else self.centre + emphasis * (weights - self.centre)

    def rotated(self, axes: Array) -> Logit:
        """Return the same model, which must have no ARD, for features that were multiplied by `axes` transposed."""
        if self.own_centre is None:
            return self
        return replace(self, own_centre=np.column_stack([self.own_centre[:, 0], self.own_centre[:, 1:] @ axes.T]))

    def deviations(self, log_scales: Scales) -> Array:
        """Return each weight's prior standard deviation: τ₀ for an intercept (0 where there is none), and else τσ."""
        log_sigma = log_scales.sigma if self.has_ard else np.zeros(self.n_features)
        slopes = np.exp(self.structure.branch_log_scales(log_scales.tau)[..., None] + log_sigma[..., None, :])
        intercepts = np.exp(log_scales.tau0)[..., None] * self.has_intercept
        return np.concatenate([intercepts[..., None], slopes], axis=-1)

    def unpack_scales(self, vectors: Array) -> Scales:
        return Scales.unpack(vectors, self.structure.n_taus)

    def draw_log_scales(self, n: int, rng: np.random.Generator) -> Scales:
        return self.prior.draw(self.pairs, n, rng)

    @property
    def typical_log_scales(self) -> Array:
        """Return the prior's packed medians, from a few draws. Trees of one shape share them, as when a class moves."""

        def medians() -> Array:
            return np.median(self.draw_log_scales(101, np.random.default_rng(0)).pack(), axis=0)

        return _TYPICAL(type(self.prior), (self.prior, self.structure.n_taus, self.pairs.pack().tobytes()), medians)

    @property
    def held_log_scales(self) -> Array | None:
        """Return the packed log scales, if the prior leaves nothing of them to learn."""
        return self.scale_prior.centre if self.prior.holds_scales else None

    def draw_prior_log_taus(self, n: int, rng: np.random.Generator) -> Array:
        return replace(self, n_features=0).draw_log_scales(n, rng).tau

    def draw_weights(self, log_scales: Scales, rng: np.random.Generator) -> Array:
        deviations = self.deviations(log_scales)
        return self.centre + deviations * rng.standard_normal(deviations.shape)

    # The likelihood.

    def coefficients(self, weights: Array) -> Array:
        """Return the vector behind each logit: β for each class, or in treeMNL φ for each branch."""
        return weights if self.nested else self.structure.path_sums(weights)

    def probabilities(self, logits: Array) -> Array:
        """Turn logits along the first axis, which are overwritten, into the classes' probabilities along it."""
        if not self.nested:
            return _softmax(logits)
        structure = self.structure
        for family in range(structure.n_taus):
            leaving = structure.leaving(family)
            _softmax(logits[leaving])
            if (arriving := structure.above[leaving.start]) >= 0:
                logits[leaving] *= logits[arriving]
        return logits[structure.leaves]

    def log_likelihood(self, weights: Array, rows: TrainingSet) -> float:
        x = np.column_stack([np.ones(len(rows.features)), rows.features])
        probabilities = self.probabilities(self.coefficients(weights) @ x.T)
        leaf = np.arange(len(probabilities))[:, None]
        is_in_label = (rows.spans[:, 0] <= leaf) & (leaf < rows.spans[:, 1])
        by_row = np.log((probabilities * is_in_label).sum(axis=0))
        return float(by_row.sum() if rows.row_weights is None else by_row @ rows.row_weights)

    # The posterior.

    def log_density(self, weights: Array, log_scales: Scales, rows: TrainingSet) -> float:
        """Return the joint log density of the weights and the log scales, up to a constant."""
        deviations = self.deviations(log_scales)
        exists = deviations > 0
        noncentred = (weights - self.centre)[exists] / deviations[exists]
        of_weights = -(np.log(deviations[exists]) + noncentred**2 / 2).sum()
        return self.log_likelihood(weights, rows) + of_weights + self.scale_prior.log_density(log_scales)

    @property
    def has_ard(self) -> bool:
        return self.prior.ard is not None

    @property
    def weights_shape(self) -> tuple[int, int]:
        return len(self.structure), 1 + self.n_features

    @property
    def n_scales(self) -> int:
        return len(self.scale_prior.centre)


def _softmax(logits: Array) -> Array:
    """Take the softmax in place, over the first axis."""
    logits -= logits.max(axis=0)
    np.exp(np.maximum(logits, LOWEST_LOGIT, out=logits), out=logits)
    logits *= 1 / logits.sum(axis=0)
    return logits
