"""A run's held-out rows, beside what it predicted for them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.titles import with_titles
from hierviz.base.arrays import Array
from hierviz.data.tables.dataset import Dataset
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import FULL, Snapshot, scored_rows
from hierviz.models.fitted import AnyFitted
from hierviz.models.lda.fitted import GROUP, UNLIKE

MOST_ROWS, MOST_COLUMNS = 200, 30
GROUP_TITLE = {GROUP: "that group's title"}


@dataclass(frozen=True)
class HeldOut:
    data: Dataset
    """The whole data set."""
    rows: Array
    """The rows that were scored, in the order of `predictions`."""
    predictions: Predictions

    @classmethod
    def of(cls, run: Run, snapshot: Snapshot) -> Self | None:
        """Return a run's held-out rows, or None without the rows or while only a sample has been scored."""
        if run.data is None or run.split is None or snapshot.held_out is None:
            return None
        rows = scored_rows(run.data, run.split.test, FULL)
        return cls(run.data, rows, snapshot.held_out) if len(rows) == len(snapshot.held_out) else None

    def mistakes(self, node: int = 0) -> pd.DataFrame:
        own = self.predictions
        return self._surest((own.truth != own.predicted) & self._lie_under(node, own.truth))

    def under(self, node: int) -> pd.DataFrame:
        return self._surest(self._lie_under(node, self.predictions.truth))

    def between(self, true_node: int, predicted_node: int) -> pd.DataFrame:
        """Return the rows under one node that were predicted under another."""
        own = self.predictions
        return self._surest(self._lie_under(true_node, own.truth) & self._lie_under(predicted_node, own.predicted))

    def unlike_every_class(self, model: AnyFitted) -> pd.DataFrame:
        found = model.predict_novelty(self.data.take(self.rows).X)
        return self._surest(found.pop(UNLIKE).to_numpy(), found)

    def _lie_under(self, node: int, classes: Array) -> Array:
        first, last = self.data.hierarchy.spans[node]
        return (first <= classes) & (classes < last)

    def _surest(self, is_wanted: Array, beside: pd.DataFrame | None = None) -> pd.DataFrame:
        """Tabulate some rows, with any further columns from `beside`, which has a line for every held-out row."""
        own, data, leaves = self.predictions, self.data, np.array(self.data.hierarchy.leaves, dtype=object)
        chosen = np.flatnonzero(is_wanted)
        chosen = chosen[np.argsort(-own.confidence[chosen], kind="stable")[:MOST_ROWS]]
        rows = self.rows[chosen]
        table = pd.DataFrame(
            {
                **({"row": rows + 1} if data.lines is None else {"line in the file": data.lines[rows]}),
                "label": leaves[own.truth[chosen]],
                "predicted": leaves[own.predicted[chosen]],
                "probability": own.confidence[chosen],
                "label's probability": np.exp(own.log_probability[chosen]),
            }
        )
        titles = {"label": "label's title", "predicted": "predicted title"}
        if beside is not None:
            table, titles = table.join(beside.iloc[chosen].reset_index(drop=True)), titles | GROUP_TITLE
        table = with_titles(table, data.hierarchy, titles)
        if not isinstance(data.X, pd.DataFrame):
            return table
        names = list(dict.fromkeys([*data.text_columns, *data.X.columns]))[:MOST_COLUMNS]
        features = data.X.iloc[rows][names].reset_index(drop=True)
        return pd.concat([table, features.rename(columns={name: f"{name} (feature)" for name in table})], axis=1)
