"""The interface of an encoder, which turns the columns of one kind into features.

A new kind of column is a subclass of `ColumnEncoder` in a module of its own, and an entry in `table.ENCODERS`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.data.tables.marks import Notation

Scaling = Literal["none", "standard", "unit"]
"""`standard` gives mean 0 and, but for indicators, standard deviation 1. `unit` divides by the largest value."""

TEXT_FEATURES = ("words", "meaning")

CELL_BYTES = 28
"""What a fit needs for each encoded cell, over the copies that it holds at once."""


class Request(NamedTuple):
    """What a model asks of its features, and what the encoders before this one have left."""

    scaling: Scaling
    row_weights: Array | None
    is_plain: bool
    """Whether the model has a unit for each feature, so that a word is there or not, and no scale is shared."""
    room: int
    """The most features that may still be added."""
    is_sparse: bool
    """Whether the table will be sparse, so that an offset would fill it in."""
    titles: Sequence[str] = ()
    """Texts beside the rows' own, which an encoder of text must be able to read too."""
    text_features: str = "words"
    """One of `TEXT_FEATURES`."""


class Affine(NamedTuple):
    """A map for each feature: an empty cell becomes `fill`, and then a value x becomes (x − `offset`) / `scale`."""

    fill: Array
    offset: Array
    scale: Array


class Learnt(NamedTuple):
    encoder: ColumnEncoder
    affine: Affine
    makes_sparse: bool = False
    """Whether it has found the table to be mostly zeros."""


class Steps(NamedTuple):
    """Changes to a row that a person can picture, by which a feature's effect is told."""

    names: list[str]
    units: list[str]
    changes: Any
    """A sparse matrix with a row for each step, and a column for each feature."""
    is_one_sided: Array
    """Whether a step says something only of the classes that it favours, as a word does."""


class ColumnEncoder(ABC):
    """All the columns of one kind in a table, with what the training rows taught about them."""

    needs_sparse: ClassVar[bool] = False
    """Whether its features are too many to hold densely, or to set one by one as a map or a simulation does."""
    reads_text: ClassVar[bool] = False
    """Whether it can read a node's title as it reads a row."""
    disclosure: ClassVar[str] = ""
    """What it tells of the training rows in a run that is saved without them."""

    @property
    @abstractmethod
    def columns(self) -> list[str]: ...

    @property
    @abstractmethod
    def features(self) -> list[str]:
        """Return the names of the features that `transform` gives."""

    @classmethod
    @abstractmethod
    def claim(cls, frame: pd.DataFrame, request: Request) -> list[str]:
        """Name the columns of this kind, among those that no later entry of `ENCODERS` has claimed."""

    @classmethod
    @abstractmethod
    def learn(cls, frame: pd.DataFrame, request: Request) -> Learnt:
        """Learn from the training rows of the claimed columns."""

    @abstractmethod
    def transform(self, frame: pd.DataFrame) -> Any:
        """Return a new array with NaN for empty cells, or a sparse matrix, before the `Affine` map is applied."""

    @abstractmethod
    def stored(self) -> dict[str, Any]:
        """Return what it has learnt as JSON values, under keys that no other encoder uses."""

    @classmethod
    @abstractmethod
    def from_stored(cls, stored: Mapping[str, Any], unclaimed: list[str]) -> Self:
        """Rebuild it from all the encoders' keys. It has no columns if the table had none of this kind."""

    @abstractmethod
    def describe(self, scaling: Scaling, is_centred: Array) -> list[str]:
        """Return sentences for a paragraph of method. `is_centred` is false for a feature that was kept sparse."""

    def steps(self, scaling: Scaling, is_centred: Array, scale: Array, *, is_alone: bool) -> Steps:
        """Step each feature by its standard deviation if it was standardised, and else by 1."""
        is_standardised = is_centred & (scaling == "standard")
        units = np.where(is_standardised, "standard deviation", "unit").tolist()
        changes = sparse.diags_array(np.where(is_standardised, scale, 1))
        return Steps(self.features, units, changes, np.zeros(len(units), dtype=bool))

    def notation(self, column: str) -> Notation | None:
        """Say how a file writes a column's numbers, or None if its cells should arrive as text."""
        return None

    def read_ahead(self, frame: pd.DataFrame) -> Iterator[float]:
        """Do and remember the slow part of `transform`, a little at a time, yielding the share that is done."""
        yield from ()

    def notices(self, frame: pd.DataFrame) -> list[str]:
        """Say what it cannot make use of in new rows."""
        return []

    def count_filled(self, frame: pd.DataFrame) -> int:
        """Bound the cells of `transform` that are not zero."""
        return len(frame) * len(self.features)
