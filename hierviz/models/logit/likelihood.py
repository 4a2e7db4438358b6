"""The log-likelihood of the branches' weights and its derivatives, in float32, a block of rows at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.base.errors import CancelledError
from hierviz.models.logit.model import Logit
from hierviz.models.logit.predict import adapted
from hierviz.models.logit.softmaxes import Batch, softmaxes_of
from hierviz.models.plan import TrainingSet

BLOCK_CELLS, BLOCK_ROWS = 250_000, (256, 4_096)
"""A block has about so many logits, which stay in the cache, and rows within these bounds."""


class Block(NamedTuple):
    """Some rows of one softmax."""

    logits: slice
    rows: Array
    targets: Array
    row_weights: Array


def logit_map(model: Logit) -> sparse.csr_array:
    """Return the matrix that takes the branches' weights to the coefficients of each logit."""
    structure = model.structure
    return sparse.eye_array(len(structure), dtype=np.float32, format="csr") if model.nested else structure.membership


class Likelihood:
    """Weights are shaped (branches, 1 + features). H is the Hessian of the negative log-likelihood."""

    def __init__(self, model: Logit, rows: TrainingSet, cancel: Array) -> None:
        self._to_logits, self._cancel = logit_map(model), cancel
        self._features, self._blocks = rows.features, list[Block]()
        for softmax in softmaxes_of(model, rows):
            logits = softmax.branches if model.nested else slice(None)
            size = int(np.clip(BLOCK_CELLS // softmax.n_logits, *BLOCK_ROWS))
            telling = np.flatnonzero(np.ptp(softmax.targets, axis=1) < softmax.n_logits)  # the root is no label
            for start in range(0, len(telling), size):
                own = telling[start : start + size]
                self._blocks.append(Block(logits, softmax.rows[own], softmax.targets[own], softmax.row_weights[own]))

    def value_and_gradient(self, weights: Array) -> tuple[float, Array]:
        value, gradient = 0.0, self._zeros(weights)
        for block, x, logits in self._logits(weights):
            batch = _batch(block, logits)
            value += float(batch.log_likelihoods()[0])
            gradient[block.logits] += batch.residuals()[0] @ x
        return value, self._to_logits.T @ gradient

    def tempered_values(self, weights: Array, inverse_temperatures: Array, *, is_adaptive: bool = False) -> Array:
        """Return the log-likelihood of the weights times each inverse temperature."""
        values = np.zeros(len(inverse_temperatures))
        for block, _, logits in self._logits(weights):
            for number, factor in enumerate(inverse_temperatures.astype(np.float32)):
                tempered = adapted(factor * logits) if is_adaptive else factor * logits
                values[number] += _batch(block, tempered).log_likelihoods()[0]
        return values

    def logit_curvatures(self, weights: Array) -> Array:
        """Return each logit's sum of p(1 − p) over the rows."""
        curvatures = np.zeros(self._to_logits.shape[0])
        for block, _, probabilities in self._probabilities(weights):
            curvatures[block.logits] += (probabilities * (1 - probabilities)) @ block.row_weights.astype(np.float32)
        return curvatures

    def kronecker_curvatures(self, weights: Array) -> tuple[Array, Array]:
        """Return the sum of diag(p) − ppᵀ over the rows of a single softmax, and each row's term's trace."""
        of_classes, of_rows = np.zeros((self._to_logits.shape[0],) * 2), np.zeros(len(self._features))
        for block, _, logits in self._logits(weights):
            batch = _batch(block, logits)
            of_classes += batch.class_curvature()
            of_rows[block.rows] = batch.row_curvatures() * block.row_weights
        return of_classes, of_rows

    def hessian_product(self, weights: Array, direction: Array) -> Array:
        """Return H times a direction. A row that is labelled with a group counts in full, which keeps H positive."""
        product, change = self._zeros(weights), self._to_logits @ direction
        for block, x, probabilities in self._probabilities(weights):
            moved = probabilities * (change[block.logits] @ x.T)
            moved -= probabilities * moved.sum(axis=0)
            product[block.logits] += moved @ (x * block.row_weights.astype(np.float32)[:, None])
        return self._to_logits.T @ product

    def noise(self, weights: Array, rng: np.random.Generator) -> Array:
        """Draw a random gradient whose covariance is H."""
        total = self._zeros(weights)
        for block, x, probabilities in self._probabilities(weights):
            signs = 2 * rng.integers(2, size=probabilities.shape, dtype=np.int8) - 1
            residuals = np.sqrt(probabilities) * signs
            residuals -= probabilities * residuals.sum(axis=0)
            total[block.logits] += residuals @ (x * np.sqrt(block.row_weights, dtype=np.float32)[:, None])
        return self._to_logits.T @ total

    def _zeros(self, weights: Array) -> Array:
        return np.zeros((self._to_logits.shape[0], weights.shape[1]), dtype=np.float32)

    def _logits(self, weights: Array) -> Iterator[tuple[Block, Array, Array]]:
        """Yield each block, its rows after a column of ones, and its logits × rows."""
        coefficients = self._to_logits @ weights
        for block in self._blocks:
            if self._cancel[0]:
                raise CancelledError
            x = np.ones((len(block.rows), weights.shape[1]), dtype=np.float32)
            x[:, 1:] = self._features[block.rows]
            yield block, x, coefficients[block.logits] @ x.T

    def _probabilities(self, weights: Array) -> Iterator[tuple[Block, Array, Array]]:
        for block, x, logits in self._logits(weights):
            yield block, x, _batch(block, logits).probabilities[0]


def _batch(block: Block, logits: Array) -> Batch:
    return Batch(logits[None], block.targets, block.row_weights)
