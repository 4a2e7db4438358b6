"""Labels that are probably wrong: those that a model which never saw the row finds least likely."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.shortlist import Shortlist
from hierviz.base.arrays import Array
from hierviz.data.tables.dataset import Dataset
from hierviz.models.fitted import AnyFitted

GUESSES, MOST_PROBABILITY = 2.0, 0.2
"""A label is suspect if it is less likely than so many blind guesses, and than this probability."""
MOST_SHARE, FEWEST_LISTED = 0.1, 25
"""Where classes overlap, many right labels are that unlikely too. So the list ends at this share of the rows."""


@dataclass(frozen=True, eq=False)
class Suspects:
    rows: Array
    """Positions in the data set."""
    label_probability: Array
    shortlist: Shortlist

    @classmethod
    def among(cls, data: Dataset, rows: Array, scored: Predictions, model: AnyFitted, trained_on: Array) -> Self:
        """Pick them from some `scored` rows. A class that the model has no rows of cannot doubt its labels."""
        limit = min(GUESSES / len(model.hierarchy.leaves), MOST_PROBABILITY)
        probability, labels = np.exp(scored.log_probability), data.y.iloc[rows]
        can_judge = labels.isin(data.y.iloc[trained_on].unique()).to_numpy() & ~data.is_reviewed[rows]
        is_suspect = can_judge & (probability < limit) & (scored.predicted != scored.truth)
        if not is_suspect.any():
            return cls(rows[:0], probability[:0], Shortlist.from_probabilities(np.zeros((0, len(model.plan.classes)))))
        return cls(rows[is_suspect], probability[is_suspect], Shortlist.of(model, data.take(rows[is_suspect]).X))

    def worst(self, n_rows: int) -> "Suspects":
        """Keep as many of a `joined` list as are worth a person's time, among so many rows.

        Those for which the model is surest of another class come first. It merely does not know the last.
        """
        n_kept = max(round(MOST_SHARE * n_rows), FEWEST_LISTED)
        margins = self.label_probability - self.shortlist.confidence
        kept = np.argsort(margins[:n_kept], kind="stable")
        return Suspects(self.rows[kept], self.label_probability[kept], self.shortlist.take(kept))

    @classmethod
    def joined(cls, parts: list["Suspects"]) -> Self:
        """Put several lists together, the least likely label first."""
        rows, probability = (
            np.concatenate([p.rows for p in parts]),
            np.concatenate([p.label_probability for p in parts]),
        )
        order = np.lexsort((rows, probability))
        return cls(rows[order], probability[order], Shortlist.joined(part.shortlist for part in parts).take(order))
