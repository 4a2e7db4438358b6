"""A data set: raw features, labels, and the tree that the labels belong to."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from hierviz.arrays import Array
from hierviz.data.preprocessing import take_rows
from hierviz.hierarchy.tree import Hierarchy


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """`X` is raw: numbers as floats, empty cells as NaN, text as categories. `y` holds node names."""

    X: Any
    """A data frame, or a sparse matrix for the word counts of an example."""
    y: pd.Series
    hierarchy: Hierarchy
    groups: Array | None = None
    """Rows of one group never fall on both sides of a split."""
    is_test: Array | None = None
    """A split that came with the data."""
    truth: Any = None
    """For simulated data, the model that generated them, with its true parameters."""
    notices: tuple[str, ...] = ()
    name: str = field(default="data", kw_only=True)
    image_shape: tuple[int, int] | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} rows and {self.X.shape[1]:,} features>"

    def _take(self, rows: Array) -> Dataset:
        X = take_rows(self.X, rows)
        return replace(
            self,
            X=X.reset_index(drop=True) if isinstance(X, pd.DataFrame) else X,
            y=self.y.iloc[rows].reset_index(drop=True),
            groups=None if self.groups is None else self.groups[rows],
            is_test=None if self.is_test is None else self.is_test[rows],
        )


def as_labels(values: Any) -> pd.Series:
    return pd.Series(list(values), dtype=object, name="label")
