"""The Gaussian that stands in for the posterior of one softmax's weights.

The softmax has K logits, with intercepts a and slopes W. Arrays of coefficients are [a W], shaped (…, K, 1 + features).

Prior       a ~ N(0, τ₀² I), and W = T u diag(σ), where T = A diag(τ) and the non-centred weights u are standard normal.
Likelihood  Its curvature is taken to be a Kronecker product, S ⊗ G. S is the mean of diag(p) − ppᵀ over the rows,
            and G = Σ w xxᵀ with x = (1, features), where w is a row's share of that curvature.

Rotate them, u = Q y Vᵀ, so that Qᵀ TᵀST Q = diag(s) and Vᵀ diag(σ) G diag(σ) V = diag(g). Then, given a, every
y_kj is independent with variance 1 / (1 + s_k g_j). So nothing larger than K × K or features × features is factorised.
A point is an array [a y], shaped (…, K, 1 + axes).
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular

from hierviz.base.arrays import Array

EPSILON = float(np.finfo(float).eps)
BLOCK_ROWS = 20_000


class FeatureAxes(NamedTuple):
    """The matrix G, as its eigenvectors among the features. With fewer rows than features, there is one axis a row."""

    directions: Array
    """The eigenvectors V, as features × axes. It is empty if the axes are the features themselves."""
    squares: Array
    """The eigenvalues g: the weighted sum of squares along each axis."""
    sums: Array
    """The weighted sum along each axis, which couples the slopes to the intercepts."""
    total: Array
    """The sum of the rows' weights w."""
    sigma: Array
    """The features' prior scales, by which they were multiplied first."""

    @classmethod
    def of(cls, features: Array, weights: Array, sigma: Array) -> Self:
        n_rows, n_features = features.shape
        if n_rows >= n_features:
            moments, sums = np.zeros((n_features, n_features)), np.zeros(n_features)
            for start in range(0, n_rows, BLOCK_ROWS):
                roots = np.sqrt(weights[start : start + BLOCK_ROWS])
                block = features[start : start + BLOCK_ROWS] * roots[:, None]
                moments, sums = moments + block.T @ block, sums + roots @ block
            squares, directions = np.linalg.eigh(moments * np.outer(sigma, sigma))
        else:
            scaled, sums = np.sqrt(weights)[:, None] * features * sigma, weights @ features
            squares, of_rows = np.linalg.eigh(scaled @ scaled.T)
            is_real = squares > 1e4 * EPSILON * squares[-1]
            directions = scaled.T @ (of_rows / np.sqrt(np.where(is_real, squares, np.inf)))
        squares = np.maximum(squares, 10 * EPSILON * squares.max(initial=0))
        return cls(directions, squares, (sums * sigma) @ directions, weights.sum(), sigma)

    @classmethod
    def unrotated(cls, features: Array, weights: Array) -> Self:
        """Take uncorrelated features as their own axes, where a rotation would take most of the fit's time."""
        weights = weights.astype(features.dtype)
        squares, sums = np.einsum("n,nj,nj->j", weights, features, features), weights @ features
        # A diagonal G must leave the intercepts some curvature of their own.
        sums = sums / np.sqrt(max(np.sum(sums**2 / (squares + EPSILON)) / weights.sum(), 1))
        return cls(np.zeros(0), squares.astype(float), sums.astype(float), weights.sum(dtype=float), np.ones(len(sums)))

    def along(self, of_features: Array) -> Array:
        return of_features @ self.directions if self.directions.size else of_features

    def back(self, of_axes: Array) -> Array:
        return of_axes @ self.directions.T if self.directions.size else of_axes


class StandIn(NamedTuple):
    """A flat model's Gaussian, as the check of a tree needs it."""

    class_curvature: Array
    """The matrix S."""
    axes: FeatureAxes
    slopes: Array
    """Its centre, as classes × features."""
    variance: float
    """The prior's τ²."""


class ScaleStatistics(NamedTuple):
    """What the rows say of a log scale. The log evidence's slope along it is `size` − `effective_parameters`."""

    size: Array
    """The sum of the squared means of the weights that the scale governs, in units of their prior deviations."""
    effective_parameters: Array
    """The effective number of those weights that the rows have determined."""
    precision: Array
    """Roughly the Fisher information for the log scale."""


class Gaussian:
    def __init__(self, loadings: Array, tau0: float, class_curvature: Array, axes: FeatureAxes) -> None:
        """Factorise the precision. `loadings` is T, of logits × branches, and `class_curvature` is S."""
        self.tau0, self.class_curvature, self.axes = tau0, class_curvature, axes
        orthonormal, self._triangle = np.linalg.qr(loadings.T)
        eigenvalues, self._rotation = np.linalg.eigh(self._triangle @ class_curvature @ self._triangle.T)
        self._of_branches = orthonormal @ self._rotation
        """The rotation Q, from y to the branches."""
        self.basis = self._triangle.T @ self._rotation
        """The product TQ, from y to the logits' slopes."""
        self._variances = 1 / (1 + np.outer(np.maximum(eigenvalues, 0), axes.squares))

        self._class_coupling = self.basis.T @ class_curvature
        self._feature_coupling = self._variances * axes.sums
        """The coupling: moving a moves the mean of y_kj by −feature_coupling_kj · (class_coupling a)_k."""
        explained = self._class_coupling.T * (self._feature_coupling @ axes.sums) @ self._class_coupling
        informations, vectors = np.linalg.eigh(axes.total * class_curvature - explained)
        self._intercept_precisions = np.maximum(informations, 0) + tau0**-2
        self._intercept_root = vectors / np.sqrt(self._intercept_precisions)
        """A square root of the covariance of a."""

    # Points, coefficients and logits.

    def points_of(self, coefficients: Array) -> Array:
        along_axes = np.moveaxis(self.axes.along(coefficients[..., 1:] / self.axes.sigma), -2, 0)
        flat = along_axes.reshape(len(along_axes), along_axes[0].size)
        noncentred = self._rotation.T @ solve_triangular(self._triangle, flat, trans="T", check_finite=False)
        return _joined(coefficients[..., 0], np.moveaxis(noncentred.reshape(along_axes.shape), 0, -2))

    def coefficients_of(self, points: Array) -> Array:
        return _joined(points[..., 0], self.axes.back(self.basis @ points[..., 1:]) * self.axes.sigma)

    def noncentred_of(self, points: Array) -> Array:
        """Return the mean of u, given y."""
        return self.axes.back(self._of_branches @ points[..., 1:])

    def draw_noncentred(self, points: Array, rng: np.random.Generator) -> Array:
        """Draw u given y. What y leaves open is drawn from the prior."""
        of_prior = rng.standard_normal((len(points), len(self._of_branches), len(self.axes.sigma)))
        change = points[..., 1:] - self.axes.along(self._of_branches.T @ of_prior)
        return of_prior + self.axes.back(self._of_branches @ change)

    def rotated(self, features: Array) -> Array:
        """Return the rows along the axes, in float32, with a first column of ones."""
        if self.axes.directions.size:
            features = features @ (self.axes.directions * self.axes.sigma[:, None]).astype(np.float32)
        return _joined(np.ones(len(features), dtype=np.float32), features)

    def logits(self, points: Array, rotated: Array) -> Array:
        """Return the logits at some points, shaped (…, K, rows), in float32."""
        return _joined(points[..., 0], self.basis @ points[..., 1:]).astype(np.float32) @ rotated.T

    def gradient(self, residuals: Array, rotated: Array) -> Array:
        """Return the gradient for the points, from the gradient for their logits."""
        moments = residuals @ rotated
        return _joined(moments[..., 0], self.basis.T @ moments[..., 1:])

    # The distribution.

    def prior_precision_times(self, points: Array) -> Array:
        """Return the prior's precision times the points."""
        return _joined(points[..., 0] / self.tau0**2, points[..., 1:])

    def solve(self, gradients: Array) -> Array:
        """Return the covariance times a gradient, which is Newton's step."""
        through_slopes = (self._feature_coupling * gradients[..., 1:]).sum(axis=-1) @ self._class_coupling
        intercepts = (gradients[..., 0] - through_slopes) @ self._intercept_root @ self._intercept_root.T
        return self._following(intercepts, self._variances * gradients[..., 1:])

    def noise(self, n: int, rng: np.random.Generator) -> Array:
        """Draw n points, less their mean."""
        intercepts = rng.standard_normal((n, len(self.basis))) @ self._intercept_root.T
        return self._following(intercepts, np.sqrt(self._variances) * rng.standard_normal((n, *self._variances.shape)))

    def scale_statistics(self, points: Array, newton_targets: Array) -> tuple[ScaleStatistics, ScaleStatistics]:
        """Return the statistics for τ₀, and for each branch's τ.

        `points` are draws, and `newton_targets` are where Newton's step takes each. By Stein's identity their
        product gives an unbiased slope however rough the stand-in is, with far less noise than the draws' own squares.
        """
        of_branches = self._of_branches
        sizes = ((of_branches @ points[..., 1:]) * (of_branches @ newton_targets[..., 1:])).mean(axis=0).sum(axis=1)
        by_branch = np.square(of_branches) @ (1 - self._variances)
        coupled = self._coupled_covariance * (self._feature_coupling @ self._feature_coupling.T)
        correction = (of_branches @ coupled * of_branches).sum(axis=1)
        by_intercept = 1 - 1 / (self.tau0**2 * self._intercept_precisions)
        of_intercepts = (points[..., 0] * newton_targets[..., 0]).mean(axis=0).sum() / self.tau0**2
        return (
            ScaleStatistics(of_intercepts, by_intercept.sum(), 2 * by_intercept @ by_intercept),
            ScaleStatistics(sizes, by_branch.sum(axis=1) - correction, 2 * np.square(by_branch).sum(axis=1)),
        )

    def feature_statistics(self, points: Array, newton_targets: Array) -> ScaleStatistics:
        """Return the statistics for each feature's σ, in the manner of `scale_statistics`."""
        sizes = (self.noncentred_of(points) * self.noncentred_of(newton_targets)).mean(axis=0).sum(axis=0)
        by_feature = (1 - self._variances) @ np.square(self.axes.directions).T
        correction = np.diag(self._coupled_covariance) @ np.square(self.axes.back(self._feature_coupling))
        return ScaleStatistics(sizes, by_feature.sum(axis=0) - correction, 2 * np.square(by_feature).sum(axis=0))

    @property
    def _coupled_covariance(self) -> Array:
        """Return the covariance of `_class_coupling` times a, by which uncertain intercepts loosen the slopes."""
        root = self._class_coupling @ self._intercept_root
        return root @ root.T

    @property
    def effective_parameters(self) -> float:
        """Return roughly how many weights the rows have determined."""
        return float((1 - self._variances).sum() + (1 - 1 / (self.tau0**2 * self._intercept_precisions)).sum())

    @property
    def log_volume_ratio(self) -> float:
        """Return the log of the ratio between the prior's volume and the posterior's."""
        return float(np.log(self.tau0**2 * self._intercept_precisions).sum() - np.log(self._variances).sum()) / 2

    def _following(self, intercepts: Array, noncentred: Array) -> Array:
        by_class = intercepts @ self._class_coupling.T
        return _joined(intercepts, noncentred - self._feature_coupling * by_class[..., None])


def _joined(first: Array, others: Array) -> Array:
    return np.concatenate([first[..., None], others], axis=-1)
