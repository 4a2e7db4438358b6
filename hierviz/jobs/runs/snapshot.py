"""A fit as it stands, with its held-out scores."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.memo import Memo
from hierviz.data.tables.dataset import Dataset
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.fitted import AnyFitted


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that a page draws from. Workers replace it; nobody changes it."""

    fitted: AnyFitted
    diagnostics: Diagnostics
    """The fit's diagnostics. They are slow to work out, and so are empty while a Playground fit runs."""
    held_out: Predictions | None
    best: Predictions | None = None
    """The true model's predictions, for simulated data."""
    guess: Predictions | None = None
    """The predictions of the class frequencies, on the rows of `held_out`."""
    units: Array | None = None
    """A number for each row of `held_out`, shared by those that are not independent."""
    cached: Memo = field(default_factory=Memo)


class Effort(NamedTuple):
    """What scoring may spend: test rows, and about so many operations, which thin the draws. None is no limit."""

    rows: int | None
    operations: int | None


LIVE = Effort(1_000, 100_000_000)
PREVIEW = Effort(10_000, 1_000_000_000)
FULL = Effort(None, None)


def scored_rows(data: Dataset, rows: Array, effort: Effort) -> Array:
    """Return those of the held-out rows that are labelled with a class, as far as the effort allows."""
    if effort.rows is not None and len(rows) > effort.rows:
        rows = rows[np.linspace(0, len(rows) - 1, effort.rows).astype(int)]
    return rows[data.y.iloc[rows].isin(data.hierarchy.leaves).to_numpy()]


def units_of(data: Dataset, rows: Array) -> Array | None:
    """Return the units of some rows, numbered afresh so that they say nothing of other rows."""
    return None if data.units is None else pd.factorize(data.units[rows])[0]


def score(
    fitted: AnyFitted, data: Dataset, rows: Array, effort: Effort
) -> tuple[Predictions | None, Predictions | None]:
    """Return the predictions of the fit, and of the true model if there is one."""
    rows = scored_rows(data, rows, effort)
    if not len(rows):
        return None, None
    test = data.take(rows)
    scorer = fitted if effort.operations is None else fitted.thinned(effort.operations // len(rows))
    has_truth = test.truth is not None and set(test.y) <= set(test.truth.hierarchy.index)
    best = Predictions.of(test.truth.fitted_, test.X, test.y) if has_truth else None
    return Predictions.of(scorer, test.X, test.y) or None, best
