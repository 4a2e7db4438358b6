"""Rows that are copies of one another, and the units that no split or fold may divide.

Equal rows are usual in a table of a few coarse columns, and new rows will equal them too. So equal rows count as copies
only if their labels agree, and chance cannot explain them: with n rows, and p the probability of their values were the
columns independent, n²p is below 1. Fewer than one pair in the table would then be so alike by chance.
"""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hierviz.base.arrays import Array
from hierviz.data.tables.frames import as_frame, as_table, is_plain_array
from hierviz.data.tables.marks import text_columns

COMMON_SHARE, FEWEST_IF_COMMON = 0.1, 4
"""A row that makes up this much of a table, as one of zeros may, is a usual value and no copy."""
EVEN_GAPS = 0.1
"""The ratio of the least gap between a column's values to the median one, above which they count as evenly spaced."""


def find_units(X: Any, labels: Any, groups: Any = None) -> Array | None:
    """Return a number for each row, which it shares with its group and its copies. None if every row stands alone."""
    return joined(None if groups is None else pd.factorize(np.asarray(groups))[0], find_copies(X, labels))


def joined(first: Array | None, second: Array | None) -> Array | None:
    """Give rows one number if a chain of ties, of either kind, leads from one to the other."""
    if first is None or second is None:
        return second if first is None else first
    n_first, n_all = first.max() + 1, first.max() + second.max() + 2
    ties = sparse.coo_array((np.ones(len(first)), (first, n_first + second)), shape=(n_all, n_all))
    return connected_components(ties, directed=False)[1][first]


def find_copies(X: Any, labels: Any) -> Array | None:
    """Return a number for each row, which it shares with its copies alone. None if no row has any."""
    X = as_table(X)
    table = X if sparse.issparse(X) else as_frame(X)
    n_rows, first_equal = table.shape[0], _first_equal_rows(X if is_plain_array(X) else table)
    sizes = np.bincount(first_equal, minlength=n_rows)
    originals = np.flatnonzero((sizes > 1) & (sizes < max(COMMON_SHARE * n_rows, FEWEST_IF_COMMON)))
    classes = pd.factorize(np.ravel(np.asarray(labels)))[0]
    originals = np.setdiff1d(originals, first_equal[classes != classes[first_equal]])
    if len(originals):
        distinct = np.unique(first_equal)
        log_chances = _log_chances(table[distinct] if sparse.issparse(table) else table.iloc[distinct])
        originals = originals[log_chances[np.searchsorted(distinct, originals)] < -2 * np.log(n_rows)]
    if not len(originals):
        return None
    return pd.factorize(np.where(np.isin(first_equal, originals), first_equal, np.arange(n_rows)))[0]


def _first_equal_rows(table: Any) -> Array:
    """Return the first row that equals each row. Columns are read only for rows that may still have an equal."""
    if sparse.issparse(table):
        matrix, seen = sparse.csr_array(table).sorted_indices(), dict[bytes, int]()
        cells = (slice(*ends) for ends in zip(matrix.indptr, matrix.indptr[1:], strict=False))
        keys = (matrix.indices[own].tobytes() + matrix.data[own].tobytes() for own in cells)
        return np.array([seen.setdefault(key, row) for row, key in enumerate(keys)], dtype=int)

    rows, sets = np.arange(len(table)), np.zeros(len(table), dtype=int)
    for column in np.random.default_rng(0).permutation(table.shape[1]):  # neighbours, such as pixels, are much alike
        if not len(rows):
            break
        cells = table[rows, column] if is_plain_array(table) else table.iloc[:, column].iloc[rows]
        values = pd.factorize(cells, use_na_sentinel=False)[0]
        sets = pd.factorize(sets * len(rows) + values)[0]
        has_equal = np.bincount(sets)[sets] > 1
        rows, sets = rows[has_equal], sets[has_equal]
    first_equal = np.arange(len(table))
    _, firsts, positions = np.unique(sets, return_index=True, return_inverse=True)
    first_equal[rows] = rows[firsts][positions]
    return first_equal


def _log_chances(distinct: Any) -> Array:
    """Return the log of each row's probability, were the columns independent. The rows all differ."""
    if sparse.issparse(distinct):
        is_filled = (distinct != 0).astype(float)
        return is_filled @ np.log(np.maximum(is_filled.mean(axis=0), 1e-300))
    texts, total = text_columns(distinct), np.zeros(len(distinct))
    for name, column in distinct.items():
        total += _log_chances_of_texts(column) if name in texts else _log_chances_of_values(column)
    return total


def _log_chances_of_values(column: pd.Series) -> Array:
    """Return the log of each value's share of the rows. A lone number is as unlikely as its precision makes it."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    counts = np.bincount(codes)[codes]
    chances = counts / len(column)
    if pd.api.types.is_float_dtype(column):
        chances[counts == 1] *= _share_of_grid(np.sort(values.dropna().to_numpy(dtype=float)))
    return np.log(np.maximum(chances, 1e-300))


def _share_of_grid(values: Array) -> float:
    """Return roughly what share of the possible numbers occur. Evenly spaced ones are all that there are."""
    gaps = np.diff(values)
    if not len(gaps) or gaps.min() > EVEN_GAPS * np.median(gaps):
        return 1.0
    steps = (10.0**-digits for digits in range(15) if np.array_equal(values.round(digits), values))
    return min(next(steps, 1e-15), gaps.min()) / np.median(gaps)


def _log_chances_of_texts(column: pd.Series) -> Array:
    """Return the log of each text's probability, taking each word to be drawn by itself."""
    texts = [text.split() for text in column.astype("string").fillna("")]
    counts = Counter(word for words in texts for word in words)
    n_words = counts.total()
    log_shares = {word: np.log(n / n_words) for word, n in counts.items()}
    return np.array([sum(map(log_shares.__getitem__, words)) for words in texts], dtype=float)
