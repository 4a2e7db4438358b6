"""Cells far from the rest of their column, such as 9999 for "not measured". One can ruin a standardised fit."""

from collections.abc import MutableMapping
from typing import Any

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.errors import count, listing
from hierviz.base.notices import Notice, Remedy

TREATMENTS = ("keep", "empty", "clip")
FENCE = 15
"""The number of interquartile ranges beyond a quartile, past which a cell is not one of the usual ones."""
GAP = 3
"""The number of widths of the usual range by which an outlier lies outside it. A long tail has no such gap."""
FEWEST_CELLS = 12
MOST_NAMED = 3
_CODES = [sign * (10**digits - 1) for sign in (1, -1) for digits in range(2, 8)]
"""Runs of nines often stand for a missing value, so they never count as usual."""


def treat_outliers(features: MutableMapping[str, Any], lines: Array, treatment: str) -> list[Notice]:
    """Name the outliers with their `lines`, and replace the columns that `treatment` changes."""
    found = {}
    for name, values in features.items():
        if isinstance(values, np.ndarray) and (bounds := usual_range(values)) and is_far(values, *bounds).any():
            rows = np.flatnonzero(is_far(values, *bounds))
            cells = ", ".join(f"{values[row]:g} in row {lines[row]}" for row in rows[:MOST_NAMED])
            more = f" and {count(len(rows) - MOST_NAMED, 'more cell')}" if len(rows) > MOST_NAMED else ""
            found[name] = f"{listing([name])} runs from {bounds[0]:g} to {bounds[1]:g}, but has {cells}{more}."
            if codes := [f"{code:g}" for code in np.intersect1d(values[rows], _CODES)]:
                found[name] += f" {listing(codes)} may mean “missing”."
            features[name] = treated(values, *bounds, treatment)
    if not found:
        return []
    words = list(found.values())[:MOST_NAMED]
    if others := list(found)[MOST_NAMED:]:
        words.append(f"There are such cells in {listing(others)} too.")
    if treatment == "keep":
        words.append("Even one such cell can ruin a fit.")
        return [Notice(" ".join(words), "warning", found, {Remedy.OUTLIERS: "They can be read as empty, or clipped."})]
    words.append("They were read as empty." if treatment == "empty" else "They were clipped to that range.")
    return [Notice(" ".join(words), "info", found)]


def usual_range(values: Array) -> tuple[float, float] | None:
    """Find the range from distinct values, so that many zeros or 9999s hide nothing. Return None if they are few."""
    values = values[~np.isnan(values)]
    distinct = np.setdiff1d(values, _CODES)
    if len(values) < FEWEST_CELLS or len(distinct) < 3:
        return None
    low, high = np.quantile(distinct, [0.25, 0.75], method="lower")
    usual = distinct[(distinct >= low - FENCE * (high - low)) & (distinct <= high + FENCE * (high - low))]
    return float(usual[0]), float(usual[-1])


def is_far(values: Array, low: float, high: float) -> Array:
    """Mark the outliers. A run of nines need only lie one width outside, or be negative where nothing else is."""
    outside = np.maximum(low - values, values - high)
    far = outside > GAP * (high - low)
    suspects = np.flatnonzero((outside > high - low) | ((values < 0) & (low >= 0)))
    far[suspects] |= np.isin(values[suspects], _CODES)
    return far


def treated(values: Array, low: float, high: float, treatment: str) -> Array:
    if treatment == "keep":
        return values
    return np.where(is_far(values, low, high), np.nan if treatment == "empty" else values.clip(low, high), values)
