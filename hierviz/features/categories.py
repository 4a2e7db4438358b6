"""Columns of categories, with one indicator for each level. An empty or unseen level sets none of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import listing
from hierviz.data.tables.levels import count_levels, find_levels, unseen_values
from hierviz.features.encoder import CELL_BYTES, Affine, ColumnEncoder, Learnt, Request, Scaling, Steps


@dataclass(frozen=True)
class Categories(ColumnEncoder):
    levels: dict[str, list[str]]

    @property
    def columns(self) -> list[str]:
        return list(self.levels)

    @property
    def features(self) -> list[str]:
        return [f"{name} = {level}" for name, levels in self.levels.items() for level in levels]

    @classmethod
    def claim(cls, frame: pd.DataFrame, request: Request) -> list[str]:
        return [str(name) for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]

    @classmethod
    def learn(cls, frame: pd.DataFrame, request: Request) -> Learnt:
        """Build no indicators: their medians and means follow from the share of rows that has each level."""
        tallies = {str(name): count_levels(column, request.row_weights) for name, column in frame.items()}
        levels = {name: sorted(tally) for name, tally in tallies.items()}
        shares = np.array([tallies[name][level] for name in levels for level in levels[name]], dtype=float)
        limits.check_features(len(shares), request.room)
        limits.check_fit_memory(CELL_BYTES * len(frame) * len(shares))
        shares /= len(frame) if request.row_weights is None else request.row_weights.sum()
        offset = shares if request.scaling == "standard" and not request.is_sparse else np.zeros(len(shares))
        scale = np.ones(len(shares))  # a rare level would otherwise become an outlier
        return Learnt(cls(levels), Affine((np.sign(shares - 0.5) + 1) / 2, offset, scale))

    def transform(self, frame: pd.DataFrame) -> sparse.coo_array:
        blocks = []
        for name, levels in self.levels.items():
            codes = find_levels(frame[name], levels)
            rows = np.flatnonzero(codes >= 0)
            blocks.append(sparse.coo_array((np.ones(len(rows)), (rows, codes[rows])), shape=(len(frame), len(levels))))
        return sparse.hstack(blocks)

    def stored(self) -> dict[str, Any]:
        return {"categories": self.levels}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], unclaimed: list[str]) -> Self:
        return cls(stored.get("categories", {}))

    def describe(self, scaling: Scaling, is_centred: Array) -> list[str]:
        return [f"Categories in {listing(self.levels, 10)} became indicators."]

    def steps(self, scaling: Scaling, is_centred: Array, scale: Array, *, is_alone: bool) -> Steps:
        n = len(scale)
        return Steps(self.features, ["level"] * n, sparse.eye_array(n), np.zeros(n, dtype=bool))

    def notices(self, frame: pd.DataFrame) -> list[str]:
        return [
            f"Column {listing([name])} holds {listing(unseen)}, unseen in training, and taken as empty."
            for name, levels in self.levels.items()
            if (unseen := unseen_values(frame[name], levels))
        ]

    def count_filled(self, frame: pd.DataFrame) -> int:
        return frame.size
