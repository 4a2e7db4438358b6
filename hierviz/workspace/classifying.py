"""An upload's rows without labels, classified by a run in the background."""

from collections.abc import Iterator

import numpy as np

from hierviz.analysis.evaluation.shortlist import Shortlist
from hierviz.base.arrays import Array
from hierviz.data.tables.table import Table
from hierviz.jobs.runs.follow_ups import FollowUp
from hierviz.jobs.runs.run import Run
from hierviz.results.exports.classified import Classified
from hierviz.results.exports.new_rows import rows_to_predict

NAME = "rows"
WORKING_BYTES, BYTES_A_ROW, BYTES_A_CELL = 100_000_000, 200, 24


class Classifying(FollowUp):
    def __init__(self, run: Run, table: Table, rows: Array) -> None:
        memory = WORKING_BYTES + len(rows) * (BYTES_A_ROW + BYTES_A_CELL * len(run.fitted.encoder.columns))
        super().__init__(NAME, run, {"Classifying the rows": self._classify}, memory)
        self.result: Classified | None = None
        self._snapshot, self._table, self._rows, self._share = run.snapshot, table, rows, 0.0

    def is_of(self, run: Run, table: Table, rows: Array) -> bool:
        return self._snapshot is run.snapshot and self._table is table and np.array_equal(self._rows, rows)

    @property
    def progress(self) -> float:
        return self._share

    def _classify(self, _cancel: Array) -> Iterator[None]:
        new = rows_to_predict(self._table, self._rows, self._run)
        for share in new.model.encoder.read_ahead(new.features):
            self._share = share
            yield
        shortlists, confidences = [], []
        for chunk in new.chunks():
            shortlists.append(Shortlist.from_probabilities(chunk.probabilities))
            confidences.append(chunk.confidence)
            self._share = max(self._share, chunk.rows.stop / len(new))
            yield
        shortlist, confidence = Shortlist.joined(shortlists), np.concatenate(confidences)
        confidence[self._was_trained_on()] = 0
        self.result = Classified(self._table, self._rows, new.model.hierarchy, shortlist, confidence, new.notices)

    def _was_trained_on(self) -> Array:
        """Mark the rows that the run had a review of. It only repeats that review, which may since be taken back."""
        data = self._run.data
        reviewed = np.zeros(0) if data is None or data.lines is None else data.lines[data.is_reviewed]
        return np.isin(self._table.lines[self._rows], reviewed)
