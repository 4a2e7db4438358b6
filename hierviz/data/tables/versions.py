"""Following rows from one version of a table to the next, in which labels were added or corrected."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from hierviz.base.arrays import Array
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.table import Table

KEPT_HELD_OUT = "keeps_held_out"
"""The key in a data set's `reading` that says that its held-out rows are those of an earlier version."""


def successors(earlier: Table, later: Table, label_columns: Collection[str]) -> Array:
    """Return where each row is now, or -1. A row is known by all but its labels, and equal rows keep their order."""
    names = [name for name in earlier.columns if name not in label_columns]
    return _keys(later, names).get_indexer(_keys(earlier, names))


def _keys(table: Table, names: list[str]) -> pd.MultiIndex:
    columns = (table.columns[name] for name in names)
    values = pd.DataFrame({own.name: own.text() if own.numbers is None else own.numbers for own in columns})
    hashes = hash_pandas_object(values, index=False)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])


def with_held_out(data: Dataset, lines: Array) -> Dataset:
    """Hold out the rows at these lines, with the rest of their groups and their copies."""
    is_test = np.isin(np.asarray(data.lines), lines)
    if data.units is not None:
        is_test = np.isin(data.units, data.units[is_test])
    if is_test.all() or not is_test.any():
        return data
    return replace(data, is_test=is_test, reading={**(data.reading or {}), KEPT_HELD_OUT: True})
