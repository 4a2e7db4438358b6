"""`hierviz check`, for notebooks and scripts."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hierviz.arguments import resolve_seed
from hierviz.checking.check import check_rows
from hierviz.checking.findings import Findings, best_places
from hierviz.data.labels import locate_rows
from hierviz.errors import InputError
from hierviz.exports.summary import check_text
from hierviz.hierarchy.tree import Hierarchy


@dataclass(frozen=True, eq=False)
class TreeCheck:
    """It prints as the command does. Evidence is a natural log of odds."""

    p_value: float
    """That a shuffled tree agrees with the data as well."""
    least_p_value: float
    """The lowest that any data could give this tree."""
    score: float
    """The evidence for this tree over no tree."""
    groups: pd.DataFrame = field(repr=False)
    """A row for each inner node: `group`, `classes`, `evidence` and `standing`."""
    places: pd.DataFrame = field(repr=False)
    """A row for each class and subtree: `node`, `parent`, the `best` group for it, and the `evidence` for that."""
    moves: pd.DataFrame = field(repr=False)
    """The advice, best first: `node`, `to`, `evidence`, `kind` and, in words, `advice`."""
    mended: Hierarchy
    """With all the advice followed."""
    twins: list[tuple[str, str]] = field(repr=False)
    """Pairs of classes that the data cannot tell apart."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def check_tree(tree: Hierarchy, X: Any, y: Any, *, random_state: Any = None) -> TreeCheck:
    """Which groups do these rows support, and which classes seem misplaced? Give it training rows only."""
    if not isinstance(tree, Hierarchy):
        raise InputError("The first argument must be a hierarchy, as `read_hierarchy` returns it.")
    labels = [tree.names[node] for node in locate_rows(X, y, tree)]
    check = check_rows(tree, X, labels, resolve_seed(random_state))
    found = Findings.of(check)
    return TreeCheck(
        found.p_value,
        found.least_p_value,
        found.score,
        pd.DataFrame(found.groups),
        pd.DataFrame(best_places(check)),
        pd.DataFrame(found.moves, columns=["node", "to", "evidence", "kind", "advice"]).astype({"evidence": float}),
        check.mended,
        check.classes.twins,
        check_text(found),
    )
