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
    """The findings of `check_tree` print as `hierviz check` does. Evidence is a natural log of odds.

    Attributes
    ----------
    p_value, least_p_value : float
        The chance that a shuffled tree agrees with the data as well, and the lowest that any data could give this tree.
    score : float
        The evidence for this tree over no tree.
    groups : DataFrame
        A row for each inner node: `group`, `classes`, `evidence`, and a `standing` of "supported", "contradicted",
        "undecided" or "untested". `finding` is the same in words, with the reason where there is one.
    places : DataFrame
        A row for each class and subtree: `node`, `parent`, the `best` group for it, and the `evidence` for that.
    moves : DataFrame
        The advice, best first: `node`, the receiving group `to`, `evidence`, a `kind` of "move", "dissolve" or "form",
        and the `advice` in words.
    mended : Hierarchy
        The tree with all the advice followed.
    twins : list of (str, str)
        The pairs of classes that the data cannot tell apart.
    """

    p_value: float
    least_p_value: float
    score: float
    groups: pd.DataFrame = field(repr=False)
    places: pd.DataFrame = field(repr=False)
    moves: pd.DataFrame = field(repr=False)
    mended: Hierarchy
    twins: list[tuple[str, str]] = field(repr=False)
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def check_tree(
    tree: Hierarchy, X: Any, y: Any, *, groups: Any = None, text_features: str = "words", random_state: Any = None
) -> TreeCheck:
    """Find which groups of a tree the rows support, and which classes seem misplaced.

    Parameters
    ----------
    tree : Hierarchy
        The tree to check. Links to further parents are not read.
    X, y : array-like
        The rows and their labels, as an estimator's `fit` takes them. Give training rows only.
    groups : array-like of shape (n_rows,), default=None
        Each row's unit, such as the animal or the site, where units were measured more than once.
    text_features : {"words", "meaning"}, default="words"
        How any text is read, as for the logit models.
    random_state : int, Generator or RandomState, default=None
        An integer fixes the result.

    Returns
    -------
    TreeCheck
        It holds the p-value, the evidence for each group, the advice and the mended tree.
    """
    if not isinstance(tree, Hierarchy):
        raise InputError("The first argument must be a hierarchy, as `read_hierarchy` returns it.")
    labels = [tree.names[node] for node in locate_rows(X, y, tree)]
    units = find_units(X, labels, as_groups(groups, len(labels)))
    check = check_rows(tree, X, labels, resolve_seed(random_state), units, text_features)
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
