"""`hierviz check`, for notebooks and scripts."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hierviz.analysis.checking.check import check_rows
from hierviz.analysis.checking.findings import Findings, best_places
from hierviz.base.arguments import resolve_seed
from hierviz.base.errors import InputError
from hierviz.data.tables.copies import find_units
from hierviz.data.tables.labels import locate_rows
from hierviz.data.tables.weights import as_groups
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.exports.summary import check_text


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


def check_tree(tree: Hierarchy, X: Any, y: Any, *, groups: Any = None, random_state: Any = None) -> TreeCheck:
    """Which groups do these rows support, and which classes seem misplaced? Give it training rows only.

    `groups` names each row's unit, such as the animal or the site, where units were measured more than once.
    """
    if not isinstance(tree, Hierarchy):
        raise InputError("The first argument must be a hierarchy, as `read_hierarchy` returns it.")
    labels = [tree.names[node] for node in locate_rows(X, y, tree)]
    units = find_units(X, labels, as_groups(groups, len(labels)))
    check = check_rows(tree, X, labels, resolve_seed(random_state), units)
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
