"""Each row's few likeliest classes, which is all that is kept of the predictions for many rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.fitted import AnyFitted

TOP = 5


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Both arrays are shaped (rows, places), with the likeliest class first."""

    classes: Array
    """Positions in `hierarchy.leaves`."""
    probabilities: Array

    @classmethod
    def from_probabilities(cls, probabilities: Array, n_places: int = TOP) -> Self:
        """Rank the classes. Among equals the earlier comes first, as with `argmax`."""
        left, rows = probabilities.copy(), np.arange(len(probabilities))
        classes = np.empty((len(rows), min(n_places, probabilities.shape[1])), dtype=np.int32)
        for place in range(classes.shape[1]):
            classes[:, place] = left.argmax(axis=1)
            left[rows, classes[:, place]] = -1
        return cls(classes, np.take_along_axis(probabilities, classes, axis=1))

    @classmethod
    def of(cls, model: AnyFitted, X: Any) -> Self:
        return cls.joined(cls.from_probabilities(chunk) for _, chunk in model.predict_in_chunks(X))

    @classmethod
    def joined(cls, parts: Iterable["Shortlist"]) -> Self:
        classes, probabilities = zip(*((part.classes, part.probabilities) for part in parts), strict=True)
        return cls(np.concatenate(classes), np.concatenate(probabilities))

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def confidence(self) -> Array:
        return self.probabilities[:, 0]

    def take(self, rows: Array) -> "Shortlist":
        return Shortlist(self.classes[rows], self.probabilities[rows])

    def table(self, tree: Hierarchy) -> pd.DataFrame:
        """Return the columns `class 1`, `probability 1` and so on. A tree with titles adds `title 1` between them."""
        names = np.array(tree.leaves, dtype=object)
        titles = np.array([tree.titles.get(name, "") for name in tree.leaves], dtype=object)
        columns = {}
        for place, (classes, chances) in enumerate(zip(self.classes.T, self.probabilities.T, strict=True), 1):
            columns[f"class {place}"] = names[classes]
            if tree.titles:
                columns[f"title {place}"] = titles[classes]
            columns[f"probability {place}"] = chances.round(6)
        return pd.DataFrame(columns)
