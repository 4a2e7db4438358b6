"""A Gaussian approximation to the posterior of the non-centred weights u, which is cheap for any number of classes.

With T = A diag(scales), the likelihood's curvature along feature j is taken to be g_j Tᵀ diag(h) T. Here h is each
logit's sum of p(1 − p) over the rows, and g_j the feature's mean square times σ_j². Features are taken to be
uncorrelated. The precision I + g_j Tᵀ diag(h) T is as sparse as the tree, and stays so when it is factorised from the
leaves up. Features whose g_j are within a factor of two share one factorisation.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from hierviz.base.arrays import Array
from hierviz.models.logit.likelihood import logit_map
from hierviz.models.logit.model import Logit
from hierviz.models.logit.scales import Scales

NEGLIGIBLE = 0.05
"""Features to which the rows add less precision than this, in every branch, are taken to add this much."""


def rounded_to_octaves(values: Array) -> Array:
    return 2 ** np.round(np.log2(np.maximum(values, 1e-30)))


class Curvature:
    def __init__(self, model: Logit, log_scales: Scales, logit_curvatures: Array, mean_squares: Array) -> None:
        structure, to_logits = model.structure, logit_map(model)
        loadings = to_logits @ sparse.diags_array(structure.branch_scales(log_scales.tau))
        self._root = sparse.csr_array(loadings.T @ sparse.diags_array(np.sqrt(logit_curvatures)))
        information = self._root @ self._root.T
        of_intercepts = np.exp(2 * log_scales.tau0) * model.has_intercept * (to_logits.T @ logit_curvatures)
        self._intercept_precisions = 1 + of_intercepts

        squares = mean_squares * np.exp(2 * log_scales.sigma) if model.has_ard else mean_squares
        least = NEGLIGIBLE / max(information.diagonal().max(), NEGLIGIBLE)
        self._squares = rounded_to_octaves(np.maximum(squares, least))
        n_drawn = len(structure.nodes)
        self._order = np.r_[n_drawn - 1 : -1 : -1, len(structure) - 1 : n_drawn - 1 : -1]
        """Each branch comes before those above it, and further trees come last."""
        information, identity = information[self._order][:, self._order], sparse.eye_array(len(structure))
        self._factors = [
            (
                1 + np.flatnonzero(self._squares == square),
                splu(sparse.csc_array(identity + square * information), "NATURAL", diag_pivot_thresh=0),
            )
            for square in np.unique(self._squares)
        ]

    def solve(self, gradient: Array) -> Array:
        """Multiply a gradient by the covariance, which gives Newton's step."""
        by_column, step = gradient[self._order].T.copy(), np.empty_like(gradient)  # as SuperLU lays them out
        for columns, factor in self._factors:
            by_column[columns] = factor.solve(by_column[columns].T).T
        step[self._order] = by_column.T
        step[:, 0] = gradient[:, 0] / self._intercept_precisions
        return step

    def draw(self, rng: np.random.Generator) -> Array:
        """Draw u less its mode, by solving for noise whose covariance is the precision."""
        (n_branches, n_logits), n_features = self._root.shape, len(self._squares)
        noise = rng.standard_normal((n_branches, 1 + n_features), dtype=np.float32)
        noise[:, 0] *= np.sqrt(self._intercept_precisions)
        noise[:, 1:] += self._root @ rng.standard_normal((n_logits, n_features)) * np.sqrt(self._squares)
        return self.solve(noise)
