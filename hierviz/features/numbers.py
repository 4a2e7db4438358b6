"""Columns of numbers and dates, each as one feature."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.tables.frames import as_numbers
from hierviz.data.tables.marks import Notation, marked_notations
from hierviz.features import counts
from hierviz.features.encoder import CELL_BYTES, Affine, ColumnEncoder, Learnt, Request, Scaling


@dataclass(frozen=True)
class Numbers(ColumnEncoder):
    names: list[str]
    notations: Mapping[str, Notation] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return self.names

    @property
    def features(self) -> list[str]:
        return self.names

    @classmethod
    def claim(cls, frame: pd.DataFrame, request: Request) -> list[str]:
        return list(frame.columns)

    @classmethod
    def learn(cls, frame: pd.DataFrame, request: Request) -> Learnt:
        limits.check_features(frame.shape[1], request.room)
        notations = {name: own for name, own in marked_notations(frame).items() if name in frame.columns}
        encoder, as_they_are = cls(list(frame.columns), notations), cls(list(frame.columns))
        if counts.should_share_scale(frame, request):
            matrix = counts.in_parts(frame, as_they_are.transform)
            return Learnt(encoder, counts.learn_affine(matrix, request.row_weights), makes_sparse=True)
        limits.check_fit_memory(CELL_BYTES * frame.size)
        return Learnt(encoder, _learn_affine(as_they_are.transform(frame), request.scaling, request.row_weights))

    def transform(self, frame: pd.DataFrame) -> Array:
        values = as_numbers(frame, self.notations)
        if np.isinf(values).any():
            row, column = np.argwhere(np.isinf(values))[0]
            raise InputError(f"Column {listing([self.names[column]])} has an infinite value in row {row + 1}.")
        return values

    def stored(self) -> dict[str, Any]:
        return {
            "dates": {name: own.date_order for name, own in self.notations.items() if own.date_order},
            "units": {name: own.unit for name, own in self.notations.items() if own.unit},
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], unclaimed: list[str]) -> Self:
        dates, units = stored.get("dates", {}), stored.get("units", {})
        return cls(unclaimed, {name: Notation(dates.get(name), units.get(name, "")) for name in dates | units})

    def describe(self, scaling: Scaling, is_centred: Array) -> list[str]:
        how = {"standard": "standardised", "unit": "divided by their largest value", "none": "used as they were"}
        if is_centred.mean() < 0.5:
            how["standard"] = "kept sparse and scaled together"
        return [f"Numeric features ({len(self.names):,}) were {how[scaling]}, and any empty cells were imputed."]

    def notation(self, column: str) -> Notation:
        return self.notations.get(column, Notation())

    def count_filled(self, frame: pd.DataFrame) -> int:
        return counts.count_filled(frame)


def _learn_affine(values: Array, scaling: Scaling, row_weights: Array | None) -> Affine:
    """Learn how to impute and scale each column. `values` is overwritten."""
    fill = _medians(values, row_weights)
    np.copyto(values, fill, where=np.isnan(values))
    offset, scale = np.zeros(len(fill)), np.ones(len(fill))
    if scaling == "standard" and values.size:
        size = np.maximum(largest_sizes(values), 1e-300)  # so that squares neither overflow nor vanish
        values /= size
        centre = np.average(values, axis=0, weights=row_weights)
        values -= centre
        offset = centre * size
        deviation = np.sqrt(np.average(np.square(values, out=values), axis=0, weights=row_weights))
        scale = np.where(deviation > 1e-14, deviation * size, np.maximum(size, 1.0))
    elif scaling == "unit":
        scale[:] = values.max(initial=1.0)
    return Affine(fill, offset, scale)


def _medians(values: Array, row_weights: Array | None) -> Array:
    """Return the median of each column's filled cells, or 0 if it has none."""
    medians = np.zeros(values.shape[1])
    if row_weights is None:
        needs_sorting = 2 * np.count_nonzero(values, axis=0) >= len(values)  # or else the median is 0, as for a pixel
        unsorted = values if needs_sorting.all() else values[:, needs_sorting]
        medians[needs_sorting] = pd.DataFrame(unsorted, copy=False).median().fillna(0.0)
        return medians
    for position, column in enumerate(values.T):
        if (filled := ~np.isnan(column)).any():
            low, high = (
                np.quantile(side * column[filled], 0.5, weights=row_weights[filled], method="inverted_cdf")
                for side in (1, -1)
            )
            medians[position] = (low - high) / 2
    return medians


def largest_sizes(values: Array) -> Array:
    """Return each column's largest absolute value, without a copy of them all."""
    return np.maximum(values.max(axis=0, initial=0), -values.min(axis=0, initial=0))
