"""A data set: raw features, labels, and the tree that the labels belong to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_array, hash_pandas_object

from hierviz.base.arrays import Array
from hierviz.base.digests import digest
from hierviz.base.notices import Notice
from hierviz.data.tables.copies import find_copies, joined
from hierviz.data.tables.frames import take_rows
from hierviz.data.tables.marks import text_columns
from hierviz.data.trees.tree import Hierarchy


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A data set holds raw rows, their labels and their tree.

    Attributes
    ----------
    X : DataFrame
        The features: floats with NaN for empty cells, categories, and text. An example's word counts are sparse.
    y : Series
        Each row's label, as the name of a node.
    hierarchy, also : Hierarchy, and tuple of Hierarchy
        The tree of classes, and any further trees of them that came with the data.
    groups, is_test : ndarray or None
        Each row's group, which no split divides, and whether a split that came with the data holds the row out.
    truth : estimator or None
        The model that generated simulated data, with its true parameters.
    notices : tuple of str
        What the reader left out or had to assume.
    """

    X: Any
    y: pd.Series
    hierarchy: Hierarchy
    groups: Array | None = None
    is_test: Array | None = None
    truth: Any = None
    notices: tuple[Notice, ...] = ()
    also: tuple[Hierarchy, ...] = field(default=(), kw_only=True)
    name: str = field(default="data", kw_only=True)
    image_shape: tuple[int, int] | None = field(default=None, kw_only=True)
    reading: dict[str, Any] | None = field(default=None, kw_only=True)
    """This records as JSON how the file was read, so that rows to predict can be read alike."""
    first_names: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """This maps each renamed class to what it was first called."""
    lines: Array | None = field(default=None, kw_only=True)
    """Each row stands at this line of its file."""
    cautions: tuple[Notice, ...] = field(default=(), kw_only=True)
    """These notices say that scores may flatter, and they travel with every result."""
    ignores_copies: bool = field(default=False, kw_only=True)
    """Whether copies of a row may fall on both sides of a split, as suits rows that will recur among new ones."""
    text_features: str = field(default="words", kw_only=True)
    """How the app and the commands have its text read, in fits, checks and comparisons alike."""
    given: Array | None = field(default=None, kw_only=True)
    """If rows have been reviewed, each row's label as it was before, which is the root's name where it had none."""

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} rows and {self.X.shape[1]:,} features>"

    @cached_property
    def digest(self) -> str:
        """Hash the rows by their content: features, labels and groups."""
        if isinstance(self.X, pd.DataFrame):
            numbers, text = self.X.select_dtypes("number"), self.X.select_dtypes(exclude="number")
            hashed = [hash_pandas_object(column, index=False).to_numpy() for _, column in text.items()]
            features = digest(list(self.X.columns), numbers.to_numpy(dtype=float).T, *hashed, *self.text_columns)
        else:
            features = digest(self.X.data, self.X.indices.astype(int), self.X.indptr.astype(int))
        if self.text_features != "words":
            features = digest(features, self.text_features)
        groups = None if self.groups is None else hash_array(self.groups)
        return digest(features, hash_array(self.y.to_numpy()), groups)

    @cached_property
    def text_columns(self) -> list[str]:
        return text_columns(self.X) if isinstance(self.X, pd.DataFrame) else []

    @cached_property
    def has_no_labels(self) -> bool:
        """Tell whether every row is labelled with the root, which says nothing."""
        return bool(len(self)) and self.y.iloc[0] == self.hierarchy.names[0] and self.y.nunique() == 1

    @cached_property
    def given_labels(self) -> pd.Series:
        return self.y if self.given is None else as_labels(self.given)

    @cached_property
    def is_reviewed(self) -> Array:
        """Mark the rows whose label a review has added or changed."""
        return (self.y != self.given_labels).to_numpy()

    @cached_property
    def copies(self) -> Array | None:
        """Number the rows so that copies share a number. Give None if no row has a copy."""
        return find_copies(self.X, self.y)

    @cached_property
    def units(self) -> Array | None:
        """Number the rows so that those of one group, and copies, share a number. Give None if all are independent."""
        groups = None if self.groups is None else pd.factorize(self.groups, sort=True)[0]
        return groups if self.ignores_copies else joined(groups, self.copies)

    @property
    def strata(self) -> Array:
        """Number the rows' classes in the order of their first names, so that renaming one changes no split."""
        codes, names = pd.factorize(self.y)
        order = sorted(range(len(names)), key=lambda code: self.first_names.get(names[code], names[code]))
        return np.argsort(order)[codes]

    def take(self, rows: Array) -> Dataset:
        X = take_rows(self.X, rows)
        return replace(
            self,
            X=X.reset_index(drop=True) if isinstance(X, pd.DataFrame) else X,
            y=self.y.iloc[rows].reset_index(drop=True),
            groups=None if self.groups is None else self.groups[rows],
            is_test=None if self.is_test is None else self.is_test[rows],
            lines=None if self.lines is None else self.lines[rows],
            given=None if self.given is None else self.given[rows],
        )

    def without_columns(self, names: Sequence[str]) -> Dataset:
        return replace(self, X=self.X.drop(columns=list(names))) if names else self


def as_labels(values: Any) -> pd.Series:
    return pd.Series(list(values), dtype=object, name="label")
