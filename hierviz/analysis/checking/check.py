"""The whole check of one tree."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hierviz.analysis.checking.agreement import Agreement, agreement
from hierviz.analysis.checking.covariance import Covariance, FittedTree
from hierviz.analysis.checking.evidence import Evidence
from hierviz.analysis.checking.flat_fit import FlatFit
from hierviz.analysis.checking.groups import Support, supports
from hierviz.analysis.checking.moves import Move, mend
from hierviz.analysis.checking.places import move_gains
from hierviz.analysis.checking.search import advise
from hierviz.analysis.checking.twins import twins
from hierviz.base.arrays import Array
from hierviz.base.threads import single_threaded_blas
from hierviz.data.trees.tree import Hierarchy


class ClassSummary:
    """What the evidence says of the classes, whatever the tree."""

    def __init__(self, evidence: Evidence) -> None:
        flat = Covariance.flat(evidence)
        self.evidence, self.twins = evidence, twins(flat)
        each = np.eye(len(evidence.classes))
        self.similarity = flat.near(each).similarity
        self.pair_gradient = Covariance.flat(evidence, 0.5).near(each).pair_gradient
        """The log evidence's slope for each pair, at half the flat τ²: under a tree, a class owns only a part."""


@dataclass(frozen=True, eq=False)
class Check:
    classes: ClassSummary
    fitted: FittedTree
    agreement: Agreement
    supports: dict[int, Support]
    gains: Array
    """The gain in log evidence from each move, as nodes × inner nodes."""
    moves: list[Move]
    """The advised moves, in the order in which they are made."""

    @classmethod
    def of(cls, classes: ClassSummary, fitted: FittedTree, *, with_advice: bool = True) -> Check:
        agreed, moves = agreement(classes.pair_gradient, fitted.members), advise(fitted) if with_advice else []
        return cls(classes, fitted, agreed, supports(fitted), move_gains(fitted), moves)

    @property
    def tree(self) -> Hierarchy:
        return self.fitted.tree

    def for_tree(self, tree: Hierarchy) -> Check:
        """Check another tree of the same classes, on the same evidence."""
        with single_threaded_blas():
            return Check.of(self.classes, FittedTree(self.classes.evidence, tree))

    @property
    def mended(self) -> Hierarchy:
        return mend(self.tree, self.moves).tree

    @cached_property
    def names(self) -> dict[int, str]:
        """Map numbers to names, for the tree's nodes and for the groups that the moves form."""
        names = dict(enumerate(self.tree.names))
        for number, move in enumerate(self.moves, len(self.tree)):
            if move.kind == "form":
                tree, numbers = mend(self.tree, self.moves[: number - len(self.tree) + 1])
                names[number] = tree.names[numbers.index(number)]
        return names


def check_rows(
    tree: Hierarchy, X: Any, labels: Any, seed: int, units: Array | None = None, text_features: str = "words"
) -> Check:
    """Check a tree against some rows, all at once on this thread. `labels` are names of nodes."""
    with single_threaded_blas():
        evidence = FlatFit(X, labels, tree.leaves, seed, units, text_features).finish()
        return Check.of(ClassSummary(evidence), FittedTree(evidence, tree))
