"""Other features for the same logit model: fewer than a wide table has, or curved ones.

Both are Nyström's map. With landmarks L, which are training rows, and a kernel k, a row x becomes

    z(x) = k(x, L) k(L, L)^(−1/2),    so that    z(x)·z(l) = k(x, l) for every landmark l.

The prior treats all features alike, so it sees them only through these inner products.

Straight    k(x, l) = x·l. Then z is x in coordinates of the landmarks' span. With every training row a landmark, the
            rows say nothing of any other direction, so the model is the same one, at a cost that the rows decide.
Curved      k(x, l) = (1 + d) exp(−d) with d = √3 ‖x − l‖ / length, which is Matérn's kernel of order 3/2. Each logit is
            then a smooth function of x. The features are centred, and scaled together.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from hierviz.arrays import Array
from hierviz.data.counts import SQUARED_LENGTH

CURVED_LANDMARKS = 400
SPARSE_LANDMARKS, SPARSE_CELLS = (300, 1_500), 30_000_000
"""Sparse rows get as many landmarks as keep the new features within this many numbers."""
FEWEST_WIDE_FEATURES = 200
NEGLIGIBLE = 1e-7
"""Of the kernel's largest eigenvalue."""
LOST_SHARE = 0.0005
"""Of a curved basis's variance. With few features, most of its directions together hold less."""
ROUNDING = 1e-6
BLOCK_ROWS = 1_000
STRAIGHT = 0.0
"""In place of a length."""


@dataclass(frozen=True, eq=False)
class Basis:
    length: float
    landmarks: Any
    """Encoded rows, dense or sparse."""
    whitening: Array
    """k(L, L)^(−1/2) times any scale, of landmarks × directions. The directions are the landmarks' principal axes."""
    centre: Array
    """Of the directions."""

    @classmethod
    def straight(cls, features: Any, rng: np.random.Generator) -> Basis:
        """Where rows are too many, a landmark is the sum of several, so that every word still counts."""
        n_rows, n_landmarks = features.shape[0], count_straight(features.shape[0], is_sparse=sparse.issparse(features))
        if n_landmarks == n_rows:
            return cls._of(STRAIGHT, features)
        sums = sparse.csr_array((np.ones(n_rows), (rng.permutation(n_rows) % n_landmarks, np.arange(n_rows))))
        return cls._of(STRAIGHT, sums @ features)

    @classmethod
    def curved(cls, features: Any, relative_length: float, rng: np.random.Generator) -> Basis:
        """The length is relative to the median distance between rows."""
        landmarks = features[np.sort(rng.permutation(features.shape[0])[:CURVED_LANDMARKS])].astype(float)
        distances = euclidean_distances(landmarks)
        apart = distances[distances > 1e-6 * distances.max()]
        basis = cls._of(relative_length * float(np.median(apart)) if len(apart) else 1.0, landmarks)
        mapped = basis(landmarks)
        beyond = mapped.var(axis=0)[::-1].cumsum()[::-1]  # the variance from each direction on
        kept = slice(max(int((beyond > LOST_SHARE * beyond[0]).sum()), 1))
        scale = np.sqrt(SQUARED_LENGTH / beyond[0]) if len(apart) else 1.0
        whitening = basis.whitening[:, kept] * np.float32(scale)
        return replace(basis, whitening=whitening, centre=scale * mapped.mean(axis=0)[kept])

    @classmethod
    def _of(cls, length: float, landmarks: Any) -> Basis:
        landmarks = landmarks.astype(float)
        squares, vectors = (values[..., ::-1] for values in np.linalg.eigh(_kernel(landmarks, landmarks, length)))
        n_real = max(int((squares > NEGLIGIBLE * squares[0]).sum()), 1)
        whitening = vectors[:, :n_real] / np.sqrt(np.where(squares > 0, squares, np.inf)[:n_real])
        return cls(length, landmarks, whitening.astype(np.float32), np.zeros(n_real))

    @property
    def is_curved(self) -> bool:
        return self.length != STRAIGHT

    @property
    def has_remainder(self) -> bool:
        """Whether a last feature is the length of what the span misses of a row.

        It is 0 in training, so its weights keep their prior, and add the doubt that all the missing directions would.
        Sparse rows do without: most of a new text lies outside the span, and words never seen add no doubt either.
        """
        return not self.is_curved and not sparse.issparse(self.landmarks)

    @property
    def width(self) -> int:
        return len(self.centre) + self.has_remainder

    def __call__(self, features: Any) -> Array:
        mapped, whitening = np.zeros((features.shape[0], self.width)), self.whitening.astype(float)
        for start in range(0, len(mapped), BLOCK_ROWS):
            own, rows = mapped[start : start + BLOCK_ROWS], features[start : start + BLOCK_ROWS].astype(float)
            own[:, : len(self.centre)] = _kernel(rows, self.landmarks, self.length) @ whitening - self.centre
            if self.has_remainder:
                missed = (1 - ROUNDING) * row_norms(rows, squared=True) - row_norms(own, squared=True)
                own[:, -1] = np.sqrt(np.maximum(missed, 0))
        return mapped

    def slopes(self, weights: Array) -> Array:
        """For the encoded features, from rows of weights for these. A curved slope is its mean over the landmarks."""
        return safe_sparse_dot(weights[:, : len(self.centre)] @ self._loadings.T, self.landmarks, dense_output=True)

    def changes(self, steps: Any) -> Array:
        """How these features change, on average, for each row of steps in the encoded ones."""
        if self.has_remainder:
            return self(steps)
        return safe_sparse_dot(steps, self.landmarks.T, dense_output=True) @ self._loadings

    @cached_property
    def _loadings(self) -> Array:
        """The mean gradient of z is Lᵀ times this."""
        if not self.is_curved:
            return self.whitening
        pulls = 3 / self.length**2 * np.exp(-_reach(self.landmarks, self.landmarks, self.length))
        return (np.diag(pulls.mean(axis=0)) - pulls / len(pulls)) @ self.whitening

    def stored(self) -> dict[str, Any]:
        matrix = self.landmarks
        landmarks = [matrix.data, matrix.indices, matrix.indptr] if sparse.issparse(matrix) else matrix
        return {"length": self.length, "landmarks": landmarks, "whitening": self.whitening, "centre": self.centre}

    @classmethod
    def from_stored(cls, stored: dict[str, Any], n_features: int) -> Basis:
        landmarks, whitening = stored["landmarks"], stored["whitening"]
        if isinstance(landmarks, list):
            landmarks = sparse.csr_array(tuple(landmarks), shape=(len(whitening), n_features))
            landmarks.check_format()
        return cls(float(stored["length"]), landmarks, whitening, stored["centre"])


def count_straight(n_rows: int, *, is_sparse: bool) -> int:
    """The landmarks that a straight basis has."""
    return min(n_rows, int(np.clip(SPARSE_CELLS // n_rows, *SPARSE_LANDMARKS))) if is_sparse else n_rows


def is_wide(n_rows: int, n_features: int, *, is_sparse: bool) -> bool:
    """Whether a straight basis would save enough to be worth having."""
    return n_features > max(count_straight(n_rows, is_sparse=is_sparse), FEWEST_WIDE_FEATURES)


def _kernel(rows: Any, landmarks: Any, length: float) -> Array:
    if length == STRAIGHT:
        return safe_sparse_dot(rows, landmarks.T, dense_output=True)
    reach = _reach(rows, landmarks, length)
    return (1 + reach) * np.exp(-reach)


def _reach(rows: Any, landmarks: Any, length: float) -> Array:
    return np.sqrt(3) / length * euclidean_distances(rows, landmarks)
