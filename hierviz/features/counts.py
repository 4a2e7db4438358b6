"""Wide tables that are mostly zeros, such as counts of words.

Standardising each column would fill them in, and would make a word that occurs once as large as one that matters. So
their columns share one scale.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.features.encoder import Affine, Request

FEWEST_COLUMNS, MOST_FILLED = 100, 0.1
MOST_TIMES_MEDIAN = 20
"""The most that a column's typical filled cell can be, as a multiple of the median column's, and still be a count."""
SQUARED_LENGTH = 20.0
"""A typical row's squared length once its columns are scaled together, so they weigh as 20 standardised ones do."""
CHUNK_CELLS = 2_000_000
"""A table that will be sparse is encoded in parts of this size."""


def count_filled(numbers: Any) -> int:
    """Count the cells of a sparse matrix or a numeric data frame that are neither zero nor empty."""
    if sparse.issparse(numbers):
        return int(numbers.count_nonzero())
    return int((numbers.ne(0) & numbers.notna()).to_numpy(dtype=bool, na_value=False).sum())


def should_share_scale(numbers: Any, request: Request) -> bool:
    n_rows, n_columns = numbers.shape
    may_share = request.scaling == "standard" and not request.is_plain and n_columns >= FEWEST_COLUMNS
    return may_share and count_filled(numbers) <= MOST_FILLED * n_rows * n_columns


def in_parts(frame: pd.DataFrame, encode: Callable[[pd.DataFrame], Array]) -> sparse.csr_array:
    """Encode a frame as a sparse matrix, without ever holding all of it dense."""
    size = CHUNK_CELLS // max(encode(frame.iloc[:0]).shape[1], 1)
    parts = [sparse.csr_array(encode(frame.iloc[start : start + size])) for start in range(0, len(frame) or 1, size)]
    return sparse.vstack(parts, format="csr")


def learn_affine(matrix: sparse.csr_array, row_weights: Array | None) -> Affine:
    """Learn the shared scale. A column that is mostly filled or far larger, such as a price, is standardised."""
    shares = np.ones(matrix.shape[0]) if row_weights is None else row_weights
    shares = shares / shares.sum()
    columns = sparse.csc_array(matrix, dtype=float)
    sizes = abs(columns)
    sizes.data[np.isnan(sizes.data)] = 0
    filled = shares @ (sizes > 0)
    typical = shares @ sizes / np.maximum(filled, 1e-300)
    is_measure = (filled > 0.5) | (typical > MOST_TIMES_MEDIAN * np.median(typical[filled > 0] if filled.any() else 0))
    length = (shares @ sizes[:, ~is_measure].power(2)).sum()
    offset, scale = np.zeros(len(is_measure)), np.full(len(is_measure), np.sqrt(length / SQUARED_LENGTH) or 1.0)

    measures = np.ma.masked_invalid(columns[:, is_measure].toarray())
    offset[is_measure] = np.ma.average(measures, axis=0, weights=shares)
    deviations = np.sqrt(np.ma.average((measures - offset[is_measure]) ** 2, axis=0, weights=shares))
    scale[is_measure] = np.where(deviations > 1e-14 * abs(offset[is_measure]), deviations, 1.0)
    return Affine(offset, offset, scale)
