"""The evidence for each group that a tree has, and for groups that it lacks."""

import math
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.linalg import block_diag
from scipy.spatial.distance import squareform

from hierviz.analysis.checking.covariance import FittedTree
from hierviz.analysis.checking.mixing import Mixing
from hierviz.base.arrays import Array

ODDS = 10
"""The odds that a finding needs, times the number of places where it might have been found."""
WEAKEST_GROUP = 0.5
"""A group is tested as if its branch had at least this share of a class's own variance."""
SHARED_IN_NEW_GROUP = 0.6
"""A new group is tried with this share of its members' own variance made common to them."""
SLIGHT = 0.5
"""Evidence that leans neither way."""
MOST_CANDIDATES = 30
FEW_SIBLINGS = 8


class Standing(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    UNDECIDED = "undecided"
    UNTESTED = "untested"
    """The root, a group that holds all that its child does, or one with fewer than two classes that have rows."""


class Reason(StrEnum):
    """Words that take the place of a group's standing, to say why it has it."""

    AS_A_WHOLE = "supported as a whole"
    """Its classes stand apart from its parent's others, but its subgroups were not shown to belong together."""
    ROWS = "too few rows to say"
    FEATURES = "too few features to say"
    MEMBERS = "too few members to say"
    MIXED = "mixed evidence"
    """The rows are enough, but the group lies between a typical one and none."""


class Support(NamedTuple):
    evidence: float
    standing: Standing
    reason: Reason | None = None


class MissingGroup(NamedTuple):
    members: tuple[int, ...]
    evidence: float


def supports(fitted: FittedTree) -> dict[int, Support]:
    """Weigh, for every inner node, whether its members are more alike than the rest of its parent's.

    A group of subgroups is also weighed against the mixing of its classes with its parent's others. That alone would
    credit a false union of real subgroups, so it counts only where `evidence_for` does not lean the other way.
    """
    (tested, needed), mixing = _tested(fitted), Mixing(fitted)
    found = dict.fromkeys(fitted.tree.inner_nodes, Support(math.nan, Standing.UNTESTED))
    for node in tested:
        evidence, has_subgroups = evidence_for(fitted, node), any(map(fitted.seen_children, fitted.seen_children(node)))
        over_mixing = mixing.evidence_against(node) if has_subgroups else -math.inf
        if abs(evidence) > needed:
            found[node] = Support(evidence, Standing.SUPPORTED if evidence > 0 else Standing.CONTRADICTED)
        elif over_mixing <= needed:
            found[node] = Support(evidence, Standing.UNDECIDED, _reason(fitted, node, needed))
        elif evidence > -SLIGHT:
            found[node] = Support(over_mixing, Standing.SUPPORTED, Reason.AS_A_WHOLE)
        else:
            found[node] = Support(evidence, Standing.UNDECIDED, Reason.MIXED)
    return found


def contradicted(fitted: FittedTree) -> dict[int, float]:
    """Return the evidence for each group that `supports` would call contradicted."""
    tested, needed = _tested(fitted)
    return {node: evidence for node in tested if (evidence := evidence_for(fitted, node)) < -needed}


def _tested(fitted: FittedTree) -> tuple[list[int], float]:
    """Return the groups that can be tested, and the evidence that a finding about one needs."""
    n_classes = len(fitted.evidence.classes)
    tested = [n for n in fitted.tree.inner_nodes if len(fitted.seen_children(n)) > 1 and fitted.sizes[n] < n_classes]
    return tested, math.log(ODDS * max(len(tested), 1))


def _reason(fitted: FittedTree, group: int, needed: float) -> Reason:
    """Ask what a typical group of this shape would get on average, from these rows and from endless ones."""
    evidence, children = fitted.evidence, fitted.seen_children(group)
    n, n_around = len(children), len(fitted.seen_children(fitted.tree.parents[fitted.chain_above(group)[-1]]))
    shared = max(fitted.group_variance, WEAKEST_GROUP * fitted.class_variance)
    own = np.where(list(map(fitted.has_wide_branch, children)), fitted.group_variance, fitted.class_variance).mean()
    curvatures = np.square(fitted.members[:, children].T @ evidence.root).sum(axis=1)

    def expected(noise: Array) -> float:
        """Return the divergence of a shared branch from separate ones: in the children's mean, and about it."""
        about_mean = own + noise
        of_mean = about_mean + n * shared / n_around  # the parent's place is known only from its children
        ratios = np.array([(of_mean + n * shared) / (of_mean + shared), about_mean / (about_mean + shared)])
        return float([1, n - 1] @ (ratios - 1 - np.log(ratios)) @ evidence.axes_a_level) / 2

    if expected(np.mean(1 / curvatures) / evidence.scatters) > needed:
        return Reason.MIXED
    if expected(np.zeros(len(evidence.scatters))) > needed:
        return Reason.ROWS
    return Reason.FEATURES if n > 2 else Reason.MEMBERS


def evidence_for(fitted: FittedTree, group: int) -> float:
    """Return the log Bayes factor of a branch that its children share, against one for each alone, or none.

    A softmax has no origin. So among a few other groups, one without a branch would still stand apart from them, and
    "none" takes their branches away too.
    """
    children, chain = fitted.seen_children(group), fitted.chain_above(group)
    others = [node for node in fitted.seen_children(fitted.tree.parents[chain[-1]]) if node != chain[-1]]
    if len(others) > FEW_SIBLINGS or not all(map(fitted.has_wide_branch, others)):
        others = []
    near, n = fitted.covariance.near(fitted.members[:, children + others]), len(children)
    present = fitted.group_variance * len(chain)
    tried = max(present, WEAKEST_GROUP * fitted.class_variance)

    def gain(own: Array, of_others: float) -> float:
        return near.gain(block_diag(own - present, of_others * np.eye(len(others))))

    with_and_without = {0.0, -fitted.group_variance if others else 0.0}
    shared = max(gain(np.full((n, n), tried), change) for change in with_and_without)
    separate = max(gain(tried * np.eye(n), change) for change in with_and_without)
    return shared - max(separate, gain(np.zeros((n, n)), min(with_and_without)))


def missing_groups(fitted: FittedTree) -> list[MissingGroup]:
    """Return sets of siblings that are so alike that they need a group. No two overlap."""
    parents = [node for node in fitted.tree.inner_nodes if len(fitted.seen_children(node)) > 2]
    return [group for parent in parents for group in _missing_under(fitted, parent, len(parents))]


def _missing_under(fitted: FittedTree, parent: int, n_parents: int) -> list[MissingGroup]:
    """Find the missing groups under one node. They come from clustering, so each must outweigh the sets of its size."""
    children = np.array(fitted.seen_children(parent))
    similarity = fitted.covariance.near(fitted.members[:, children]).similarity
    is_class = np.array([not fitted.tree.children[child] for child in children])
    own = fitted.class_variance * is_class + fitted.group_variance * (~is_class | (parent == 0))
    scored = []
    for chosen in _clusters(similarity):
        shared = SHARED_IN_NEW_GROUP * own[chosen].min() * (1 - np.eye(len(chosen)))
        evidence = fitted.covariance.near(fitted.members[:, children[chosen]]).gain(shared)
        needed = math.log(ODDS * n_parents * math.comb(len(children), len(chosen)))
        scored.append((evidence - needed, MissingGroup(tuple(sorted(children[chosen].tolist())), evidence)))
    found: list[MissingGroup] = []
    taken: set[int] = set()
    for surplus, group in sorted(scored, reverse=True):
        if surplus > 0 and taken.isdisjoint(group.members):
            found.append(group)
            taken.update(group.members)
    return found


def _clusters(similarity: Array) -> list[list[int]]:
    """Return the tightest of the clusters that average linkage makes, short of the whole."""
    _, nodes = to_tree(linkage(squareform(1 - similarity, checks=False), "average"), rd=True)
    clusters = [node.pre_order() for node in nodes[len(similarity) : -1]]
    clusters.sort(key=lambda chosen: -similarity[np.ix_(chosen, chosen)].sum() / len(chosen))
    return clusters[:MOST_CANDIDATES]
