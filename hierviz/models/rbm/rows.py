"""Rows of visible units, kept as their non-zero entries, and their products with the weights.

Pixels, words and binary samples are mostly zero, and skipping the zeros beats BLAS. Dense rows go to BLAS.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.base.jit import kernel

DENSE_SHARE = 0.4
STRIP = 160


class SparseRows(NamedTuple):
    """Row i has `values[starts[i]:stops[i]]` in those `columns`."""

    starts: Array
    stops: Array
    columns: Array
    values: Array


def as_rows(features: Any) -> SparseRows:
    """Compress features. Dense ones do not go by way of SciPy, whose conversion takes several times their memory."""
    if not sparse.issparse(features):
        return compress(np.ascontiguousarray(features, dtype=np.float32))
    matrix = sparse.csr_array(features, dtype=np.float32)
    bounds = matrix.indptr.astype(np.int64)
    return SparseRows(bounds[:-1], bounds[1:], matrix.indices.astype(np.uint32), matrix.data)


@kernel
def select(rows: SparseRows, chosen: Array) -> SparseRows:
    starts, stops = np.empty(len(chosen), dtype=np.int64), np.empty(len(chosen), dtype=np.int64)
    for i in range(len(chosen)):
        starts[i], stops[i] = rows.starts[chosen[i]], rows.stops[chosen[i]]
    return SparseRows(starts, stops, rows.columns, rows.values)


@kernel
def compress(dense: Array) -> SparseRows:
    starts, stops = np.empty(len(dense), dtype=np.int64), np.empty(len(dense), dtype=np.int64)
    columns, values = np.empty(dense.size + 1, dtype=np.uint32), np.empty(dense.size + 1, dtype=np.float32)
    used = np.uint64(0)
    for i in range(len(dense)):
        starts[i], row = used, dense[i]
        for j in range(len(row)):
            columns[used], values[used] = j, row[j]
            used += np.uint64(row[j] != 0)  # no branch to mispredict
        stops[i] = used
    return SparseRows(starts, stops, columns, values)


@kernel
def expand(rows: SparseRows, n_columns: int) -> Array:
    dense = np.zeros((len(rows.starts), n_columns), dtype=np.float32)
    for i in range(len(dense)):
        for at in range(rows.starts[i], rows.stops[i]):
            dense[i, rows.columns[at]] = rows.values[at]
    return dense


@kernel
def _is_dense(rows: SparseRows, n_columns: int) -> bool:
    filled = 0
    for i in range(len(rows.starts)):
        filled += rows.stops[i] - rows.starts[i]
    return filled > DENSE_SHARE * len(rows.starts) * n_columns


@kernel
def project(rows: SparseRows, weights: Array, bias: Array) -> Array:
    """Return rows @ weights + bias."""
    n_rows, n_hidden = len(rows.starts), len(bias)
    result = np.zeros((n_rows, n_hidden), dtype=np.float32)
    if _is_dense(rows, len(weights)):
        np.dot(expand(rows, len(weights)), weights, result)
    else:
        _add_rows(rows, weights, result)
    for i in range(n_rows):
        for j in range(n_hidden):
            result[i, j] += bias[j]
    return result


@kernel
def add_outer(rows: SparseRows, changes: Array, weights: Array) -> None:
    """Add rowsᵀ @ changes to `weights`."""
    if _is_dense(rows, len(weights)):
        flat, change = weights.ravel(), np.dot(expand(rows, len(weights)).T, changes).ravel()
        for i in range(len(flat)):
            flat[i] += change[i]
        return
    _add_rows(_transposed(rows, len(weights)), changes, weights)


@kernel
def reconstruct(bits: Array, weights: Array) -> Array:
    """Return bits @ weightsᵀ. The weights are transposed a strip at a time, which stays in the cache."""
    (n_visible, n_hidden), on = weights.shape, compress(bits)
    if n_visible < STRIP or _is_dense(on, n_hidden):
        return np.dot(bits, weights.T)
    result = np.empty((len(bits), n_visible), dtype=np.float32)
    tile, part = np.empty((n_hidden, STRIP), dtype=np.float32), np.empty((len(bits), STRIP), dtype=np.float32)
    for start in range(0, n_visible, STRIP):
        first = min(start, n_visible - STRIP)  # the last strip overlaps the one before
        strip = weights[first : first + STRIP]
        for column in range(0, STRIP, 8):
            for j in range(n_hidden):
                for offset in range(8):
                    tile[j, column + offset] = strip[column + offset, j]
        part.fill(0)
        _add_rows(on, tile, part)
        for i in range(len(bits)):
            own = result[i, first:]
            for column in range(STRIP):
                own[column] = part[i, column]
    return result


@kernel
def _add_rows(rows: SparseRows, source: Array, target: Array) -> None:
    """Add rows @ source to `target`."""
    columns, values, width = rows.columns, rows.values, source.shape[1]
    for i in range(len(target)):
        at, stop = rows.starts[i], rows.stops[i]
        while at + 4 <= stop:  # four at a time, which saves three passes over the target
            a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
            p, q, r, s = values[at], values[at + 1], values[at + 2], values[at + 3]
            for j in range(width):
                target[i, j] += p * source[a, j] + q * source[b, j] + r * source[c, j] + s * source[d, j]
            at += 4
        for last in range(at, stop):
            a, p = columns[last], values[last]
            for j in range(width):
                target[i, j] += p * source[a, j]


@kernel
def _transposed(rows: SparseRows, n_columns: int) -> SparseRows:
    """Transpose sparse rows by a counting sort."""
    stops, total = np.zeros(n_columns, dtype=np.int64), 0
    for i in range(len(rows.starts)):
        for at in range(rows.starts[i], rows.stops[i]):
            stops[rows.columns[at]] += 1
    for column in range(n_columns):
        stops[column], total = total, total + stops[column]
    starts, sources, values = stops.copy(), np.empty(total, dtype=np.uint32), np.empty(total, dtype=np.float32)
    for i in range(len(rows.starts)):
        for at in range(rows.starts[i], rows.stops[i]):
            column = rows.columns[at]
            sources[stops[column]], values[stops[column]] = i, rows.values[at]
            stops[column] += 1
    return SparseRows(starts, stops, sources, values)
