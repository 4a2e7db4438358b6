"""What a run was made from, as JSON."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hierviz.base.digests import digest
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.splits import Split, describe_split, how_split, split_cautions
from hierviz.data.trees.edits import stamp


def provenance_of(data: Dataset, split: Split) -> dict[str, Any]:
    return {
        "data": data.name,
        "train_rows": len(split.train),
        "test_rows": len(split.test),
        "rows": describe_split(data, split),
        "split": how_split(data),
        "inputs": inputs_of(data, split),
        "reading": data.reading,
        "has_no_labels": data.has_no_labels,
        "reviewed_rows": int(data.is_reviewed[split.train].sum()),
        "ranges": widened(_ranges(data, split)),
        "cautions": [*data.cautions, *split_cautions(data, split)],
    }


def widened(ranges: Mapping[str, Sequence[float]]) -> dict[str, list[float]]:
    """Widen ranges to round numbers. The exact ends would spell out a row that is the largest in most columns."""

    def rounded(low: float, high: float) -> list[float]:
        if not 0 < high - low < math.inf:
            return [low, high]
        digits = -math.floor(math.log10((high - low) / 4))
        step = 10.0**-digits
        return [
            round(math.floor(round(low / step, 6)) * step, digits),
            round(math.ceil(round(high / step, 6)) * step, digits),
        ]

    return {name: rounded(*ends) for name, ends in ranges.items()}


def _ranges(data: Dataset, split: Split) -> dict[str, list[float]]:
    """Return the least and the greatest training value of each numeric column."""
    if not isinstance(data.X, pd.DataFrame):
        return {}
    numbers = data.X.select_dtypes("number")
    columns = {str(name): column.to_numpy()[split.train] for name, column in numbers.items()}
    return {name: [float(np.fmin.reduce(own)), float(np.fmax.reduce(own))] for name, own in columns.items() if len(own)}


def inputs_of(data: Dataset, split: Split | None) -> dict[str, str]:
    """Return digests of a result's inputs. It is stale once any of these differs from the set-up's."""
    inputs = {"data": data.digest, "tree": stamp(data.hierarchy)}
    return inputs if split is None else inputs | {"split": digest(*split)}
