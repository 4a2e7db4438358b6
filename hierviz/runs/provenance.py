"""What a run was made from, as JSON."""

from typing import Any

import numpy as np
import pandas as pd

from hierviz.data.dataset import Dataset
from hierviz.data.splits import Split, describe_split, how_split
from hierviz.digests import digest
from hierviz.hierarchy.edits import stamp


def provenance_of(data: Dataset, split: Split) -> dict[str, Any]:
    return {
        "data": data.name,
        "train_rows": len(split.train),
        "test_rows": len(split.test),
        "rows": describe_split(data, split),
        "split": how_split(data),
        "inputs": inputs_of(data, split),
        "reading": data.reading,
        "ranges": _ranges(data, split),
    }


def _ranges(data: Dataset, split: Split) -> dict[str, list[float]]:
    """The least and the greatest training value of each numeric column."""
    if not isinstance(data.X, pd.DataFrame):
        return {}
    numbers = data.X.select_dtypes("number")
    columns = {str(name): column.to_numpy()[split.train] for name, column in numbers.items()}
    return {name: [float(np.fmin.reduce(own)), float(np.fmax.reduce(own))] for name, own in columns.items() if len(own)}


def inputs_of(data: Dataset, split: Split | None) -> dict[str, str]:
    """A result is stale once any of these differs from the set-up's."""
    inputs = {"data": data.digest, "tree": stamp(data.hierarchy)}
    return inputs if split is None else inputs | {"split": digest(*split)}
