"""A tree as the arrays that kernels read."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hierviz.arrays import Array
from hierviz.hierarchy.tree import Hierarchy


@dataclass(frozen=True)
class Branches:
    """The branches of a collapsed tree, with those that leave one inner node side by side."""

    tree: Hierarchy
    nodes: Array
    """The node at the lower end of each branch."""
    above: Array
    """The branch above each branch, or -1 at the root."""
    group: Array
    """The position in `tree.inner_nodes` of the node at each branch's upper end."""
    starts: Array
    """The branches of inner node m are `starts[m]:starts[m + 1]`."""
    leaves: Array
    """The branch that ends in each of `tree.leaves`."""

    @classmethod
    @lru_cache(maxsize=32)
    def of(cls, hierarchy: Hierarchy, *, flat: bool = False) -> "Branches":
        tree = hierarchy.collapsed
        if flat:
            tree = Hierarchy.flat(tree.leaves, root=tree.names[0])
        sizes = [len(tree.children[node]) for node in tree.inner_nodes]
        nodes = np.concatenate([tree.children[node] for node in tree.inner_nodes])
        branch_to = np.full(len(tree), -1)
        branch_to[nodes] = np.arange(len(nodes))
        return cls(
            tree,
            nodes,
            above=branch_to[np.array(tree.parents)[nodes]],
            group=np.repeat(np.arange(len(sizes)), sizes),
            starts=np.cumsum([0, *sizes]),
            leaves=branch_to[list(tree.leaf_nodes)],
        )

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def group_names(self) -> list[str]:
        return [self.tree.names[node] for node in self.tree.inner_nodes]

    def of_group(self, group: int) -> slice:
        return slice(int(self.starts[group]), int(self.starts[group + 1]))

    def route(self, group: int, spans: Array) -> Array:
        """Which child of an inner node holds each label, given as a slice of leaves; -1 where none does."""
        children = self.tree.spans[self.nodes[self.of_group(group)]]
        child = np.searchsorted(children[:, 0], spans[:, 0], side="right") - 1
        return np.where((child >= 0) & (spans[:, 1] <= children[child, 1]), child, -1)
