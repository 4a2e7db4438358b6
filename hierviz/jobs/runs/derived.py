"""What further fits on a run's rows have found. `refits` makes these, and the run keeps them."""

from dataclasses import dataclass
from typing import NamedTuple

from hierviz.analysis.evaluation.acceptance import Scored
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.suspects import Suspects


class Twins(NamedTuple):
    """Held-out predictions of two fits that differ only in the tree."""

    with_tree: Predictions
    flat: Predictions


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """What fits on the other folds made of the training rows."""

    scored: Scored
    suspects: Suspects | None
    """The training rows whose labels are in doubt. A run without its rows has none."""
