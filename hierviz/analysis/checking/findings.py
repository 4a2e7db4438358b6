"""A check as plain values and sentences, which a page, a terminal, a report or a file can each present."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hierviz.analysis.checking.agreement import Agreement
from hierviz.analysis.checking.check import Check
from hierviz.analysis.checking.groups import Reason, Standing
from hierviz.analysis.checking.moves import Move
from hierviz.base.arrays import Array
from hierviz.base.errors import count
from hierviz.data.trees.lists import from_lists, to_outline_lists
from hierviz.data.trees.tree import Hierarchy

CAVEAT = "This is likeness in these features. It does not prove a taxonomy wrong."
DRAWN_ALONE = "The check reads the drawn tree, and not the links to further parents."
THE_TREE = "the tree"
MOST_CELLS = 150
"""The most cells along a side of the heat map. Beyond it, neighbouring classes share a cell."""
MOST_TWINS = 5
MOST_NAMED = 12
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Findings:
    n_rows: int
    score: float
    p_value: float
    least_p_value: float
    has_groups: bool
    groups: Rows
    moves: Rows
    """The advised moves, the best first."""
    twins: list[list[str]]
    likeness: dict[str, Any]
    """The values for the heat map of the classes' similarity."""

    @classmethod
    def of(cls, check: Check) -> Self:
        tree, fitted = check.tree, check.fitted
        groups = [
            {
                "group": tree.names[node],
                "classes": int(fitted.sizes[node]),
                "evidence": evidence,
                "standing": str(standing),
                "finding": str(reason or standing),
            }
            for node, (evidence, standing, reason) in check.supports.items()
        ]
        return cls(
            int(fitted.evidence.counts.sum()),
            fitted.score,
            *check.agreement,
            any(group["standing"] != Standing.UNTESTED for group in groups),
            groups,
            [_row(check, move) for move in best_first(check)],
            [list(pair) for pair in check.classes.twins],
            _heat_map(check),
        )

    @property
    def tree(self) -> Hierarchy:
        return from_lists(self.likeness["tree"])

    @property
    def agreement(self) -> Agreement:
        return Agreement(self.p_value, self.least_p_value)

    @property
    def is_beyond_mending(self) -> bool:
        """Return whether no change is advised although the data do not agree, so that only a fresh start could help."""
        disagrees = not self.agreement.agrees if self.agreement.can_agree else self.score < 0
        return self.has_groups and disagrees and not self.moves

    @property
    def answer(self) -> str:
        return self.answer_for(THE_TREE)

    def answer_for(self, tree: str) -> str:
        """Say whether the data agree with the tree. `tree` is what to call it in the middle of a sentence."""
        p, least = self.p_value, self.least_p_value
        if not self.has_groups:
            return opening(f"{tree} has no groups, so there is nothing for the data to agree with.")
        if not self.agreement.can_agree:
            return opening(f"{tree} is too small to test: p = {p:.2g}, and no data could bring it below {least:.2g}.")
        if self.agreement.agrees:
            return f"The data agree with {tree}: its groups are more alike than shuffled ones (p = {p:.2g})."
        which = "" if tree == THE_TREE else f" with {tree}"
        return f"No agreement{which} is shown: {p:.0%} of shuffled trees fit the data as well (p = {p:.2g})."

    @property
    def of_groups(self) -> str:
        tally = Counter(group["finding"] for group in self.groups)
        decided = (Standing.SUPPORTED, Reason.AS_A_WHOLE, Standing.CONTRADICTED)
        parts = [f"{tally[words]:,} {words}" for words in decided if tally[words]]
        parts += [f"{tally[words]:,} with {words}" for words in Reason if tally[words] and words not in decided]
        return f"Groups: {', '.join(parts)}." if parts else ""

    @property
    def decided_groups(self) -> Rows:
        """Return the contradicted groups and then the supported ones, each with the strongest evidence first."""
        decided = [group for group in self.groups if group["standing"] in (Standing.SUPPORTED, Standing.CONTRADICTED)]
        return sorted(decided, key=lambda group: (group["evidence"] > 0, -abs(group["evidence"])))

    @property
    def undecided_groups(self) -> Rows:
        return [group for group in self.groups if group["standing"] == Standing.UNDECIDED]

    @property
    def of_twins(self) -> str:
        tree = self.tree
        pairs = [" from ".join(tree.mention([name]) for name in pair) for pair in self.twins[:MOST_TWINS]]
        more = f"; and {count(len(self.twins) - len(pairs), 'more pair')}" if len(self.twins) > len(pairs) else ""
        return f"The data cannot tell {'; '.join(pairs)}{more}." if pairs else ""


def opening(words: str) -> str:
    """Capitalise the first letter of a sentence, and leave any names in it as they are."""
    return words[:1].upper() + words[1:]


def signed(evidence: float) -> str:
    return f"{round(evidence, 1) + 0:+,.1f}".replace("-", "−")


def best_first(check: Check) -> list[Move]:
    return sorted(check.moves, key=lambda move: -move.evidence)


def advice(check: Check, move: Move) -> str:
    nodes, to = _mention(check, *move.nodes), _mention(check, move.to)
    if move.kind == "move":
        return f"Move {nodes} to {to if move.to else 'the top level'}"
    return f"Dissolve the group {nodes}" if move.kind == "dissolve" else f"Group {nodes}"


def grounds(check: Check, move: Move) -> str:
    """Say why a move is advised, in a few words."""
    if move.kind == "dissolve":
        return "The tree fits the rows better without it."
    if move.kind == "form":
        return "Their rows are more alike than their neighbours'."
    [node] = move.nodes
    parent = check.tree.parents[node] if node < len(check.tree) else 0
    return f"Its rows fit there better than in {_mention(check, parent)}." if parent else "Its rows fit there better."


def caveats(check: Check, move: Move) -> str:
    """Say what a move's evidence leaves unsaid."""
    words = "" if move.is_first else ", if other advice here is followed first"
    if move.runner_up is None:
        return words
    return f"{words}. {_mention(check, move.runner_up) if move.runner_up else 'The top level'} fits nearly as well"


def _mention(check: Check, *nodes: int) -> str:
    return check.tree.mention([check.names[node] for node in nodes], MOST_NAMED)


def best_places(check: Check) -> Rows:
    """Return, for each class and subtree, the group where it fits best. The evidence is 0 if that is where it is."""
    tree = check.tree
    return [
        {"node": tree.names[node], "parent": tree.names[tree.parents[node]]}
        | {"best": tree.names[tree.inner_nodes[np.nanargmax(gains)]], "evidence": float(np.nanmax(gains))}
        for node, gains in enumerate(check.gains[1:], 1)
    ]


def _row(check: Check, move: Move) -> dict[str, Any]:
    node = len(check.tree) + check.moves.index(move) if move.kind == "form" else move.nodes[0]
    row = {"node": check.names[node], "to": check.names[move.to], "evidence": move.evidence}
    return row | {"kind": move.kind, "advice": advice(check, move), "caveats": caveats(check, move)}


def _heat_map(check: Check) -> dict[str, Any]:
    """Return the classes' similarities in the tree's order. `spans` gives each node's cells."""
    tree, position = check.tree, {name: n for n, name in enumerate(check.fitted.evidence.classes)}
    order = [position[name] for name in tree.leaves if name in position]
    n_cells = min(len(order), MOST_CELLS)
    starts = np.arange(n_cells) * len(order) // n_cells
    cells = _block_means(check.classes.similarity[np.ix_(order, order)], starts)
    seen_before = np.cumsum([0, *(name in position for name in tree.leaves)])
    return {
        "tree": to_outline_lists(tree),
        "cells": [[None if math.isnan(cell) else cell for cell in row] for row in cells.round(3).tolist()],
        "names": [check.fitted.evidence.classes[order[start]] for start in starts],
        "are_pooled": n_cells < len(order),
        "spans": np.searchsorted(starts, seen_before[tree.spans]).tolist(),
    }


def _block_means(matrix: Array, starts: Array) -> Array:
    """Average each block of a matrix without its diagonal, so that a block of one cell on it is NaN."""
    totals = np.add.reduceat(np.add.reduceat(matrix, starts, axis=0), starts, axis=1)
    sizes = np.diff([*starts, len(matrix)])
    n_pairs = np.outer(sizes, sizes) - np.diag(sizes)
    return totals / np.where(n_pairs, n_pairs, np.nan)
