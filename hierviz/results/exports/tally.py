"""What there is to say of a table's predictions as a whole, gathered as its chunks go by."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.acceptance import Acceptance
from hierviz.analysis.evaluation.by_class import about_intervals, headline_table
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.errors import count
from hierviz.data.tables.copies import find_copies, find_units
from hierviz.models.lda.fitted import GROUP, UNLIKE
from hierviz.results.exports.new_rows import Chunk, NewRows


@dataclass(eq=False)
class Tally:
    rows: NewRows
    n_done: int = 0
    n_unlike: int = 0
    _confidences: list[Array] = field(default_factory=list)
    _scored: list[Predictions] = field(default_factory=list)

    def add(self, chunk: Chunk) -> None:
        self.n_done += len(chunk.probabilities)
        self.n_unlike += 0 if chunk.novelty is None else int(chunk.novelty[UNLIKE].sum())
        self._confidences.append(chunk.confidence)
        if self.rows.labels is not None:
            truth = pd.Index(self.rows.model.hierarchy.leaves).get_indexer(self.rows.labels[chunk.rows])
            self._scored.append(Predictions.from_probabilities(chunk.probabilities[truth >= 0], truth[truth >= 0]))

    def of_acceptance(self, acceptance: Acceptance) -> str:
        n_accepted = int(acceptance.accepts(np.concatenate(self._confidences)).sum())
        return acceptance.outcome(n_accepted, self.n_done) if acceptance.is_met else ""

    @property
    def of_novelty(self) -> str:
        """Say how many rows are unlike every class, if the model can tell and any are."""
        if not (n := self.n_unlike):
            return ""
        which = f"{count(n, 'row is', 'rows are')} unlike every class ({n / self.n_done:.0%}; 2% is usual)."
        return f"{which} The columns “{UNLIKE}” and “{GROUP}” say which, and where a new class would belong."

    def scores(self) -> pd.DataFrame | None:
        """Return the headline scores of the rows that have labels, if any do."""
        rows = self.rows
        if rows.labels is None or not (is_labelled := pd.notna(rows.labels)).any():
            return None
        scored = Predictions.joined(self._scored)
        if not rows.model.gives_probabilities:
            scored = scored.as_labels_alone()
        groups = None if rows.groups is None else rows.groups[is_labelled]
        units = find_units(rows.features[is_labelled], scored.truth, groups)
        scores = headline_table(scored, rows.model.hierarchy, units)
        caveats = about_intervals(len(scored), units, lacks_macro_f1=bool(scores["low"].isna().any()))
        if n_seen := _count_training_rows(rows, is_labelled):
            caveats = f"{n_seen:,} of these rows trained the model, so the scores flatter it. {caveats}"
        return scores.assign(rows=len(scored), seen=n_seen, caveats=caveats)


def _count_training_rows(rows: NewRows, chosen: Array) -> int:
    """Count the rows that are copies of a training row, beyond what chance explains."""
    training = rows.training
    if training is None or rows.labels is None or not isinstance(training.X, pd.DataFrame):
        return 0
    X = pd.concat([training.X.set_axis(rows.features.columns, axis=1), rows.features[chosen]], ignore_index=True)
    copies = find_copies(X, np.concatenate([training.y, rows.labels[chosen]]))
    return 0 if copies is None else int(np.isin(copies[len(training) :], copies[: len(training)]).sum())


def describe_scores(scores: pd.DataFrame) -> str:
    main = scores[~scores["score"].str.contains("level")]
    figures = [
        f"{line.score} {line.value:.3f}" + ("" if pd.isna(line.low) else f" ({line.low:.3f} to {line.high:.3f})")
        for line in main.itertuples()
    ]
    intervals = ", with 95% intervals" if main["low"].notna().any() else ""
    scored = f"Scored on {count(scores['rows'][0], 'labelled row')}{intervals}"
    return f"{scored}. {'. '.join(figures)}. {scores['caveats'][0]}".strip()
