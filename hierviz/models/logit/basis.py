"""Other features for the same logit model: fewer than a wide table has, or curved ones.

Each is Nyström's map. With landmarks L and a kernel k, a row x becomes

    z(x) = k(x, L) k(L, L)^(−1/2),    so that    z(x)·z(l) = k(x, l) for every landmark l.

The prior treats all features alike, so it sees them only through these inner products.

Straight    k(x, l) = x·l, and the landmarks are the training rows. Then z is x in coordinates of their span. The rows
            say nothing of any other direction, so the model is the same one, at a cost that the rows decide.
Curved      k(x, l) = (1 + d) exp(−d) with d = √3 ‖x − l‖ / length, which is Matérn's kernel of order 3/2. Each logit is
            then a smooth function of x. The features are centred, and scaled together.

A fitted model may be shared without its rows. So a dense span keeps only its principal axes, a curved basis has made-up
landmarks, and a sparse span is left out of such a model altogether (see `term_weights.py`).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from hierviz.base.arrays import Array
from hierviz.features.counts import SQUARED_LENGTH
from hierviz.models.logit.landmarks import draw_landmarks

CURVED_LANDMARKS = 400
SPARSE_LANDMARKS, SPARSE_CELLS = (300, 1_500), 30_000_000
"""Sparse rows get as many landmarks as keep the new features within this many numbers."""
FEWEST_WIDE_FEATURES = 200
NEGLIGIBLE = 1e-7
"""The share of the kernel's largest eigenvalue below which a direction is dropped."""
LOST_SHARE = 0.0005
"""The share of a curved basis's variance to drop. With few features, most of its directions together hold less."""
ROUNDING = 1e-6
BLOCK_ROWS = 1_000
STRAIGHT = 0.0
"""The length scale that stands for straight boundaries, which have none."""
STAND_INS = 4
"""Made-up landmarks for each one that is a training row and has to be replaced."""


class Basis(ABC):
    """A map from the encoded features to those that the model sees."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def _map(self, rows: Any) -> Array: ...

    @abstractmethod
    def slopes(self, weights: Array) -> Array:
        """Return the slopes for the encoded features, from rows of weights for the mapped ones."""

    @abstractmethod
    def stored(self) -> dict[str, Any]: ...

    def __call__(self, features: Any) -> Array:
        mapped = np.empty((features.shape[0], self.width))
        for start in range(0, len(mapped), BLOCK_ROWS):
            mapped[start : start + BLOCK_ROWS] = self._map(features[start : start + BLOCK_ROWS].astype(float))
        return mapped

    def changes(self, steps: Any) -> Array:
        """Return how the mapped features change, on average, for each row of steps in the encoded ones."""
        return self(steps)


@dataclass(frozen=True, eq=False)
class DenseSpan(Basis):
    """Coordinates in the span of dense rows. The last feature is the length of what the span misses of a row.

    That is 0 in training, so its weights keep their prior, and add the variance that all the missing directions would.
    """

    axes: Array
    """The rows' principal axes, as orthonormal columns of features × directions."""

    @classmethod
    def of(cls, features: Array) -> DenseSpan:
        rows = features.astype(float)
        return cls((rows.T @ _inverse_root(rows @ rows.T)).astype(np.float32))

    @property
    def width(self) -> int:
        return self.axes.shape[1] + 1

    def _map(self, rows: Any) -> Array:
        along = rows @ self.axes.astype(float)
        missed = (1 - ROUNDING) * row_norms(rows, squared=True) - row_norms(along, squared=True)
        return np.column_stack([along, np.sqrt(np.maximum(missed, 0))])

    def slopes(self, weights: Array) -> Array:
        return weights[:, :-1] @ self.axes.T

    def stored(self) -> dict[str, Any]:
        return {"axes": self.axes}


@dataclass(frozen=True, eq=False)
class SparseSpan(Basis):
    """Coordinates in the span of sparse rows. The rest, most of a new text, is ignored, and adds no uncertainty."""

    landmarks: sparse.csr_array
    whitening: Array
    """The matrix k(L, L)^(−1/2), as landmarks × directions. The directions are the landmarks' principal axes."""
    predicts_as_shared: bool = True
    """Whether its model predicts just as it will without its rows. Those from files of version 2 do not."""

    @classmethod
    def of(cls, features: Any, rng: np.random.Generator) -> SparseSpan:
        """Span some rows. Where they are too many, a landmark is the sum of several, so every word still counts."""
        landmarks, n_rows = features.astype(float), features.shape[0]
        if (n_landmarks := count_straight(n_rows, is_sparse=True)) < n_rows:
            sums = sparse.csr_array((np.ones(n_rows), (rng.permutation(n_rows) % n_landmarks, np.arange(n_rows))))
            landmarks = sums @ landmarks
        return cls(landmarks, _inverse_root((landmarks @ landmarks.T).toarray()).astype(np.float32))

    @property
    def width(self) -> int:
        return self.whitening.shape[1]

    def _map(self, rows: Any) -> Array:
        return safe_sparse_dot(rows, self.landmarks.T, dense_output=True) @ self.whitening.astype(float)

    def slopes(self, weights: Array) -> Array:
        return weights @ self.whitening.T @ self.landmarks

    def stored(self) -> dict[str, Any]:
        parts = {"landmarks": _stored_rows(self.landmarks), "whitening": self.whitening}
        return parts | {"length": STRAIGHT, "is_private": self.predicts_as_shared}


@dataclass(frozen=True, eq=False)
class Curved(Basis):
    length: float
    landmarks: Any
    """The landmarks L, which are like encoded rows, dense or sparse."""
    whitening: Array
    """The matrix k(L, L)^(−1/2) times any scale, as landmarks × directions."""
    centre: Array
    """The training rows' mean along each direction."""
    has_made_up_landmarks: bool = True
    """Whether the landmarks are made up. In files of version 2 they are training rows."""

    @classmethod
    def among(cls, features: Any, relative_length: float, rng: np.random.Generator) -> Curved:
        """Draw landmarks among some rows. The length scale is relative to the median distance between rows."""
        rows = features[np.sort(rng.permutation(features.shape[0])[:CURVED_LANDMARKS])].astype(float)
        times = CURVED_LANDMARKS // rows.shape[0] if sparse.issparse(rows) else 1  # dealt terms span the rows poorly
        return cls.on(draw_landmarks(rows, rng, times), rows, relative_length)

    @classmethod
    def on(cls, landmarks: Any, rows: Any, relative_length: float) -> Curved:
        """Build the basis with these landmarks, centred and scaled to suit `rows`."""
        distances = euclidean_distances(rows)
        apart = distances[distances > 1e-6 * distances.max()]
        length = relative_length * float(np.median(apart)) if len(apart) else 1.0
        whitening = _inverse_root(_matern(landmarks, landmarks, length)).astype(np.float32)
        mapped = _matern(rows, landmarks, length) @ whitening.astype(float)
        beyond = mapped.var(axis=0)[::-1].cumsum()[::-1]  # the variance from each direction on
        kept = slice(max(int((beyond > LOST_SHARE * beyond[0]).sum()), 1))
        scale = np.sqrt(SQUARED_LENGTH / beyond[0]) if len(apart) else 1.0
        return cls(length, landmarks, whitening[:, kept] * np.float32(scale), scale * mapped.mean(axis=0)[kept])

    def with_made_up_landmarks(self) -> Curved:
        """Return nearly the same map: each feature is projected on the kernel at the new landmarks."""
        if self.has_made_up_landmarks:
            return self
        landmarks = draw_landmarks(self.landmarks, np.random.default_rng(0), STAND_INS)
        root = _inverse_root(_matern(landmarks, landmarks, self.length))
        whitening = root @ (root.T @ _matern(landmarks, self.landmarks, self.length) @ self.whitening)
        return replace(self, landmarks=landmarks, whitening=whitening, has_made_up_landmarks=True)

    @property
    def width(self) -> int:
        return len(self.centre)

    def _map(self, rows: Any) -> Array:
        return _matern(rows, self.landmarks, self.length) @ self.whitening.astype(float) - self.centre

    def slopes(self, weights: Array) -> Array:
        """Return the mean gradient over the landmarks, for each row of weights."""
        return safe_sparse_dot(weights @ self._loadings.T, self.landmarks, dense_output=True)

    def changes(self, steps: Any) -> Array:
        return safe_sparse_dot(steps, self.landmarks.T, dense_output=True) @ self._loadings

    @cached_property
    def _loadings(self) -> Array:
        """Return the matrix that, multiplied by Lᵀ, gives the mean gradient of z."""
        decays = 3 / self.length**2 * np.exp(-_scaled_distances(self.landmarks, self.landmarks, self.length))
        return (np.diag(decays.mean(axis=0)) - decays / len(decays)) @ self.whitening

    def stored(self) -> dict[str, Any]:
        parts = {"landmarks": _stored_rows(self.landmarks), "whitening": self.whitening, "centre": self.centre}
        return parts | {"length": self.length, "is_private": self.has_made_up_landmarks}


def from_stored(stored: dict[str, Any], n_features: int) -> Basis:
    """Rebuild a basis. Version 2 stored every kind with training rows as its landmarks."""
    if "axes" in stored:
        return DenseSpan(stored["axes"])
    landmarks, whitening, is_private = stored["landmarks"], stored["whitening"], bool(stored.get("is_private"))
    if isinstance(landmarks, list):
        landmarks = sparse.csr_array(tuple(landmarks), shape=(len(whitening), n_features))
        landmarks.check_format()
    if stored["length"] != STRAIGHT:
        return Curved(float(stored["length"]), landmarks, whitening, stored["centre"], is_private)
    if sparse.issparse(landmarks):
        return SparseSpan(landmarks, whitening, is_private)
    return DenseSpan(landmarks.T @ whitening)


def count_straight(n_rows: int, *, is_sparse: bool) -> int:
    """Count the landmarks that a straight basis has."""
    return min(n_rows, int(np.clip(SPARSE_CELLS // n_rows, *SPARSE_LANDMARKS))) if is_sparse else n_rows


def is_wide(n_rows: int, n_features: int, *, is_sparse: bool) -> bool:
    """Return whether a straight basis would save enough to be worth having."""
    return n_features > max(count_straight(n_rows, is_sparse=is_sparse), FEWEST_WIDE_FEATURES)


def _stored_rows(rows: Any) -> Any:
    return [rows.data, rows.indices, rows.indptr] if sparse.issparse(rows) else rows


def _inverse_root(kernel: Array) -> Array:
    """Return the kernel's eigenvectors as columns, the largest first, each divided by the root of its eigenvalue."""
    squares, vectors = (values[..., ::-1] for values in np.linalg.eigh(kernel))
    n_real = max(int((squares > NEGLIGIBLE * squares[0]).sum()), 1)
    return vectors[:, :n_real] / np.sqrt(np.where(squares > 0, squares, np.inf)[:n_real])


def _matern(rows: Any, landmarks: Any, length: float) -> Array:
    distances = _scaled_distances(rows, landmarks, length)
    return (1 + distances) * np.exp(-distances)


def _scaled_distances(rows: Any, landmarks: Any, length: float) -> Array:
    return np.sqrt(3) / length * euclidean_distances(rows, landmarks)
