"""A greedy search for a better tree, from the user's or from nothing.

It moves, dissolves and then forms groups until nothing has strong evidence. A move needs evidence of `STRONG`, and odds
of a tenth of the number of possible moves.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from hierviz.analysis.checking.covariance import Covariance, FittedTree
from hierviz.analysis.checking.evidence import Evidence
from hierviz.analysis.checking.flat_fit import FlatFit
from hierviz.analysis.checking.groups import ODDS, contradicted, evidence_for, missing_groups
from hierviz.analysis.checking.moves import Move, mend
from hierviz.analysis.checking.places import move_gains
from hierviz.base.arrays import Array
from hierviz.base.threads import single_threaded_blas
from hierviz.data.trees.tree import Hierarchy

STRONG = 3.0
"""The least evidence for a move. It rises with the log of the number of possible moves."""
CLOSE = 1.0
MOST_PASSES = 30
CUTS_TRIED = 8
PLACES_TRIED, MOST_RESCUES_TRIED = 3, 4
"""How many places a rescue tries, and how many rescues a pass tries. Each place costs a fit of the two variances."""


def advise(fitted: FittedTree) -> list[Move]:
    """Return the advised moves as they were found. Each was weighed with the earlier passes' moves made."""
    moves: list[Move] = []
    tree, numbers = fitted.tree, list(range(len(fitted.tree)))
    for _ in range(MOST_PASSES):
        settled = {move.nodes[0] for move in moves if move.kind == "move"}
        settled |= {number for number in numbers if number >= len(tree)}
        free = {node for node, number in enumerate(numbers) if number not in settled}
        if not (found := _next_pass(fitted, free)):
            break
        moves += [_renumbered(move, numbers, is_first=not moves) for move in found]
        mended, numbers = mend(tree, moves)
        fitted = fitted.changed_to(mended)
    return moves


def _next_pass(fitted: FittedTree, free: set[int]) -> list[Move]:
    """Return the gentlest kind of change that has strong evidence. Only `free` nodes may move or be dissolved."""
    gains = np.nan_to_num(move_gains(fitted), nan=-np.inf)
    if moves := list(_moves(fitted, gains, free)):
        return moves
    dissolvings = list(_dissolvings(fitted, free))
    return _rescues(fitted, gains, free, dissolvings) or dissolvings or list(_formings(fitted))


def _renumbered(move: Move, numbers: list[int], *, is_first: bool) -> Move:
    nodes, runner_up = tuple(numbers[node] for node in move.nodes), move.runner_up and numbers[move.runner_up]
    return replace(move, nodes=nodes, to=numbers[move.to], is_first=is_first, runner_up=runner_up)


def suggest(evidence: Evidence, classes: Sequence[str]) -> Hierarchy:
    """Return the best cut of the classes' dendrogram, mended. Classes with no rows hang from the root."""
    n_seen, best = len(evidence.classes), FittedTree(evidence, Hierarchy.flat(classes))
    if n_seen < 3:
        return best.tree
    similarity = Covariance.flat(evidence).near(np.eye(n_seen)).similarity
    merges = linkage(squareform(np.sqrt(1 - similarity), checks=False), "ward")
    for n_groups in np.unique(np.geomspace(2, max(n_seen // 2, 2), CUTS_TRIED).round()):
        cluster_of = dict(zip(evidence.classes, fcluster(merges, n_groups, "maxclust"), strict=True))
        best = max(best, FittedTree(evidence, _grouped(classes, cluster_of)), key=lambda fitted: fitted.score)
    tree = mend(best.tree, advise(best)).tree
    lone = [node for node in tree.inner_nodes[1:] if len(tree.children[node]) == 1]
    return mend(tree, [Move("dissolve", (node,), tree.parents[node], 0.0) for node in lone]).tree


def suggest_from_rows(
    X: Any, labels: Any, classes: Sequence[str], seed: int, units: Array | None = None, text_features: str = "words"
) -> Hierarchy:
    """Suggest a tree for some rows, all at once on this thread."""
    with single_threaded_blas():
        return suggest(FlatFit(X, labels, classes, seed, units, text_features).finish(), classes)


def _grouped(classes: Sequence[str], cluster_of: dict[str, int]) -> Hierarchy:
    clusters: dict[object, list[str]] = {}
    for name in classes:
        clusters.setdefault(cluster_of.get(name, name), []).append(name)
    labels, parents = ["root"], [-1]
    for members in clusters.values():
        parent = 0
        if len(members) > 1:
            parent = len(labels)
            labels.append("")
            parents.append(0)
        labels += members
        parents += [parent] * len(members)
    return Hierarchy(tuple(labels), tuple(parents))


def _moves(fitted: FittedTree, gains: Array, free: set[int]) -> Iterator[Move]:
    """Yield the strong moves, the best first. None touches what a better one does, since that changes its evidence."""
    tree, needed = fitted.tree, max(STRONG, math.log(np.isfinite(gains).sum() / ODDS))
    touched: set[int] = set()
    for node in np.argsort(-gains.max(axis=1), kind="stable").tolist():
        evidence, to = float(gains[node].max()), tree.inner_nodes[gains[node].argmax()]
        if evidence <= needed:
            return
        if not _may_move(fitted, node, free):
            continue
        concerned = set(tree.path(node)) ^ set(tree.path(to)) | {tree.parents[node], to}
        if touched.isdisjoint(concerned):
            touched |= concerned - {0}
            second = np.argsort(-gains[node], kind="stable")[1]
            runner_up = tree.inner_nodes[second] if gains[node, second] > evidence - CLOSE else None
            yield Move("move", (node,), to, evidence, runner_up=runner_up)


def _may_move(fitted: FittedTree, node: int, free: set[int]) -> bool:
    is_lone_parent = len(fitted.tree.children[node]) == 1
    return node in free and not is_lone_parent and not _is_labelled(fitted, fitted.chain_above(node)[1:])


def _rescues(fitted: FittedTree, gains: Array, free: set[int], dissolvings: list[Move]) -> list[Move]:
    """Return a move that makes one of the dissolvings needless, if there is any.

    One stranger can spoil a real group. In a small tree it also shrinks the groups' variance, and with that the gain of
    every move. So these moves are weighed with the variances fitted again.
    """
    tree, suspects = fitted.tree, []
    for dissolving in dissolvings:
        children = fitted.seen_children(dissolving.nodes[0])
        movable = [child for child in children if _may_move(fitted, child, free) and gains[child].max() > CLOSE]
        if movable and len(children) > 2:
            suspects.append((dissolving, max(movable, key=lambda child: gains[child].max())))
    for dissolving, node in suspects[:MOST_RESCUES_TRIED]:
        columns = [column for column in np.argsort(-gains[node])[:PLACES_TRIED] if gains[node, column] > 0]
        moves = [Move("move", (node,), tree.inner_nodes[column], 0.0) for column in columns]
        best, *others = _nearly_best(fitted, moves)
        is_needless = evidence_for(best.fitted, best.numbers.index(dissolving.nodes[0])) > -CLOSE
        if is_needless and best.move.evidence > max(_tried(fitted, dissolving).move.evidence, CLOSE):
            return [replace(best.move, runner_up=others[0].move.to if others else None)]
    return []


class _TriedMove(NamedTuple):
    move: Move
    """The move, with the change in the tree's score as its evidence."""
    fitted: FittedTree
    numbers: list[int]


def _nearly_best(fitted: FittedTree, moves: list[Move]) -> list[_TriedMove]:
    """Return the moves that the data cannot choose among. A group of one may have lost a member, so it comes first."""
    trials = [_tried(fitted, move) for move in moves]
    most = max(trial.move.evidence for trial in trials)
    close = [trial for trial in trials if trial.move.evidence > most - CLOSE]
    return sorted(close, key=lambda trial: (len(fitted.tree.children[trial.move.to]) > 1, -trial.move.evidence))


def _tried(fitted: FittedTree, move: Move) -> _TriedMove:
    tree, numbers = mend(fitted.tree, [move])
    after = fitted.changed_to(tree)
    return _TriedMove(replace(move, evidence=after.score - fitted.score), after, numbers)


def _dissolvings(fitted: FittedTree, free: set[int]) -> Iterator[Move]:
    """Yield moves that dissolve contradicted groups, the worst first. One whose parent or child goes must wait."""
    tree, gone = fitted.tree, set[int]()
    for node, evidence in sorted(contradicted(fitted).items(), key=lambda item: item[1]):
        parent = tree.parents[node]
        if node in free and gone.isdisjoint([parent, *tree.children[node]]) and not _is_labelled(fitted, [node]):
            gone.add(node)
            yield Move("dissolve", (node,), parent, -evidence)


def _formings(fitted: FittedTree) -> Iterator[Move]:
    for members, evidence in missing_groups(fitted):
        yield Move("form", members, fitted.tree.parents[members[0]], evidence)


def _is_labelled(fitted: FittedTree, groups: list[int]) -> bool:
    return any(fitted.tree.names[group] in fitted.evidence.labelled_groups for group in groups)
