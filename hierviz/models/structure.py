"""Which classes lie under which branch. A flat model, a tree, several trees and several parents are all structures."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.base.text import fresh
from hierviz.data.trees import further
from hierviz.data.trees.tree import Hierarchy

NO_LINKS = np.zeros((0, 2), dtype=np.int64)


class Family(NamedTuple):
    """The branches that leave one node, which share a τ."""

    name: str
    tree: int
    """The tree that it belongs to: 0 for the main tree, then each further one."""
    depth: int
    n_classes: int = 0
    """How many of its branches are a class's own."""


@dataclass(frozen=True, eq=False)
class Structure:
    """The branches of a collapsed tree, with those that leave one inner node side by side; and then the further ones.

    A further branch is that of a group which the drawn tree does not have. It reaches its classes through `links`.

    `membership` says all that a model needs. Kernels take the fast path: the two passes in `passes.py`.
    """

    tree: Hierarchy
    nodes: Array
    """The node at the lower end of each of the tree's branches."""
    starts: Array
    """The tree's branches at its inner node m are `starts[m]:starts[m + 1]`."""
    leaves: Array
    """The branch that ends in each of `tree.leaves`."""
    above: Array
    """The branch above each branch, or -1 at a root."""
    tau_index: Array
    """For each branch, the position among the `families` of the τ that governs it."""
    branch_names: tuple[str, ...]
    families: tuple[Family, ...]
    """The family behind each τ. Those of `tree.inner_nodes` come first."""
    links: Array
    """Pairs of a class's own branch, and a branch that holds the class but does not lie above it."""
    tree_names: tuple[str, ...]

    @classmethod
    @lru_cache(maxsize=32)
    def of(cls, hierarchy: Hierarchy, also: tuple[Hierarchy, ...] = ()) -> Structure:
        structure = cls._of_tree(hierarchy.collapsed, further.title_of(hierarchy))
        if hierarchy.links:
            structure = _with_groups(structure, hierarchy, hierarchy, "")
        for tree, name in zip(also, further.checked_names(also, hierarchy), strict=True):
            structure = replace(structure, tree_names=(*structure.tree_names, name))
            structure = _with_groups(structure, tree, hierarchy, name)
        return structure

    @classmethod
    @lru_cache(maxsize=32)
    def flat(cls, hierarchy: Hierarchy) -> Structure:
        tree = hierarchy.collapsed
        return cls._of_tree(Hierarchy.flat(tree.leaves, root=tree.names[0]), further.title_of(hierarchy))

    @classmethod
    def _of_tree(cls, tree: Hierarchy, name: str) -> Structure:
        sizes = [len(tree.children[node]) for node in tree.inner_nodes]
        nodes = np.concatenate([tree.children[node] for node in tree.inner_nodes])
        branch_to = np.full(len(tree), -1)
        branch_to[nodes] = np.arange(len(nodes))
        return cls(
            tree,
            nodes,
            starts=np.cumsum([0, *sizes]),
            leaves=branch_to[list(tree.leaf_nodes)],
            above=branch_to[np.array(tree.parents)[nodes]],
            tau_index=np.repeat(np.arange(len(sizes)), sizes),
            branch_names=tuple(tree.names[node] for node in nodes),
            families=tuple(
                Family(tree.names[node], 0, tree.depths[node], sum(not tree.children[c] for c in tree.children[node]))
                for node in tree.inner_nodes
            ),
            links=NO_LINKS,
            tree_names=(name,),
        )

    def __len__(self) -> int:
        return len(self.above)

    @cached_property
    def spans(self) -> Array:
        """Return the slice of the classes that is drawn under each branch. It is empty for a further one."""
        return np.pad(self.tree.spans[self.nodes], ((0, len(self) - len(self.nodes)), (0, 0)))

    @cached_property
    def membership(self) -> sparse.csr_array:
        """Return A, of classes × branches, which is 1 where the class lies under the branch."""
        classes = np.concatenate([*(np.arange(*span) for span in self.spans), self.spans[self.links[:, 0], 0]])
        branches = np.append(np.repeat(np.arange(len(self)), np.diff(self.spans)[:, 0]), self.links[:, 1])
        return sparse.csr_array((np.ones(len(classes), dtype=np.float32), (classes, branches)))

    def path_sums(self, values: Array) -> Array:
        """Return A times `values`, which are shaped (…, branches, columns): each class's sum over its branches."""
        by_branch = np.moveaxis(values, -2, 0)
        sums = self.membership @ by_branch.reshape(len(self), -1)
        return np.moveaxis(sums.reshape(-1, *by_branch.shape[1:]), 0, -2)

    def branch_log_scales(self, log_taus: Array) -> Array:
        """Return the log of each branch's prior scale, from log τ along the last axis. All else asks this."""
        return log_taus[..., self.tau_index]

    def branch_scales(self, log_taus: Array) -> Array:
        return np.exp(self.branch_log_scales(log_taus))

    def loadings(self, log_taus: Array) -> Array:
        """Return A diag(scales), densely. Times its transpose, it is the prior covariance between the classes."""
        return self.membership.toarray() * self.branch_scales(log_taus)[..., None, :]

    def variance_shares(self, log_taus: Array) -> Array:
        """Return, for rows of log τ, each tree's share of the variance between classes, and last their own share.

        A branch that holds a share p of the classes adds τ² p (1 − p).
        """
        held = self.membership.sum(axis=0) / len(self.leaves)
        owners = np.array([family.tree for family in self.families])[self.tau_index]
        owners[self.leaves] = len(self.tree_names)
        by_family = np.zeros((self.n_taus, len(self.tree_names) + 1))
        np.add.at(by_family, (self.tau_index, owners), held * (1 - held))
        variances = np.exp(2 * log_taus) @ by_family
        return variances / variances.sum(axis=-1, keepdims=True)

    def ancestors(self, branch: int) -> list[int]:
        """Return the branches above one, from the nearest."""
        found = []
        while (branch := int(self.above[branch])) >= 0:
            found.append(branch)
        return found

    @property
    def n_taus(self) -> int:
        return len(self.families)

    @property
    def tau_names(self) -> list[str]:
        return [family.name for family in self.families]

    @cached_property
    def heights(self) -> list[int]:
        """Return each tree's levels of groups."""
        further_trees = range(1, len(self.tree_names))
        return [self.tree.height - 1, *(1 + max(f.depth for f in self.families if f.tree == n) for n in further_trees)]

    def leaving(self, family: int) -> slice:
        """Return the drawn tree's branches at one of its inner nodes."""
        return slice(int(self.starts[family]), int(self.starts[family + 1]))

    def route(self, family: int, spans: Array) -> Array:
        """Return which child of an inner node holds each label, given as a slice of leaves; -1 where none does."""
        children = self.spans[self.leaving(family)]
        child = np.searchsorted(children[:, 0], spans[:, 0], side="right") - 1
        return np.where((child >= 0) & (spans[:, 1] <= children[child, 1]), child, -1)


def _with_groups(structure: Structure, source: Hierarchy, main: Hierarchy, title: str) -> Structure:
    """Add what `source` has beyond the drawn tree. Without a `title`, it is the main tree itself."""
    parents, classes = source.drawing.parents, further.positions(source, main)
    names, n_children = list(source.all_names), np.bincount(parents[1:], minlength=len(parents))
    branches = {name: branch for branch, name in enumerate(structure.branch_names)}
    families = {family.name: family for family in structure.families}
    if title:
        taken = {*main.all_names, *branches, *families}
        names = [title, *(fresh(f"{title}: {name}", taken) for name in names[1:])]
    positions = {name: position for position, name in enumerate(families)}
    wanted, above, tau_index, links = set(further.groups_of(source, main)), [], [], [structure.links]

    upper: list[tuple[int, int, int]] = []  # what each node hands its children: a branch, a family's node, a depth
    for node, name in enumerate(names):
        branch, head, depth = upper[parents[node]] if node else (-1, 0, 0)
        own = classes[source.members[node]]
        if name in structure.tree.index:
            own = np.setdiff1d(own, np.arange(*structure.tree.spans[structure.tree.index[name]]))
        elif node in wanted:
            if names[head] not in families:
                families[names[head]] = Family(names[head], len(structure.tree_names) - 1, depth)
                positions[names[head]] = len(positions)
            branches[name] = len(branches)
            above.append(branch)
            tau_index.append(positions[names[head]])
        if name in branches:
            links.append(np.column_stack([structure.leaves[own], np.full(len(own), branches[name])]))
        is_head = node > 0 and n_children[node] > 1
        upper.append((branches.get(name, branch), node if is_head else head, depth + (is_head and name in branches)))
    return replace(
        structure,
        above=np.append(structure.above, above).astype(np.int64),
        tau_index=np.append(structure.tau_index, tau_index).astype(np.int64),
        branch_names=tuple(branches),
        families=tuple(families.values()),
        links=np.concatenate(links),
    )
