"""Wide tables that are mostly zeros, such as counts of words.

Standardising each column would fill them in, and would make a word that occurs once as loud as one that matters. So
their columns share one scale.
"""

from typing import Any

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array

FEWEST_COLUMNS, MOST_FILLED = 100, 0.1
LOUDEST = 20
"""Times the median column's, for a column's typical filled cell to be a count too."""
SQUARED_LENGTH = 20.0
"""Of a typical row, once its columns have been scaled together. So they weigh as 20 standardised features do."""


def count_filled(numbers: Any) -> int:
    """The cells of a sparse matrix or a numeric data frame that are neither zero nor empty."""
    if sparse.issparse(numbers):
        return int(numbers.count_nonzero())
    return int((numbers.ne(0) & numbers.notna()).to_numpy(dtype=bool, na_value=False).sum())


def are_counts(numbers: Any) -> bool:
    n_rows, n_columns = numbers.shape
    return n_columns >= FEWEST_COLUMNS and count_filled(numbers) <= MOST_FILLED * n_rows * n_columns


def learn_scales(matrix: sparse.csr_array, row_weights: Array | None) -> tuple[Array, Array]:
    """Each column's offset and scale. One that is mostly filled or far larger, such as a price, is standardised."""
    shares = np.ones(matrix.shape[0]) if row_weights is None else row_weights
    shares = shares / shares.sum()
    columns = sparse.csc_array(matrix, dtype=float)
    sizes = abs(columns)
    sizes.data[np.isnan(sizes.data)] = 0
    filled = shares @ (sizes > 0)
    typical = shares @ sizes / np.maximum(filled, 1e-300)
    is_measure = (filled > 0.5) | (typical > LOUDEST * np.median(typical[filled > 0] if filled.any() else 0))
    length = (shares @ sizes[:, ~is_measure].power(2)).sum()
    offset, scale = np.zeros(len(is_measure)), np.full(len(is_measure), np.sqrt(length / SQUARED_LENGTH) or 1.0)

    measures = np.ma.masked_invalid(columns[:, is_measure].toarray())
    offset[is_measure] = np.ma.average(measures, axis=0, weights=shares)
    spreads = np.sqrt(np.ma.average((measures - offset[is_measure]) ** 2, axis=0, weights=shares))
    scale[is_measure] = np.where(spreads > 1e-14 * abs(offset[is_measure]), spreads, 1.0)
    return offset, scale
