"""Which classes lie under which branch. A flat model and a tree are both structures."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from hierviz.arrays import Array
from hierviz.hierarchy.tree import Hierarchy


@dataclass(frozen=True, eq=False)
class Structure:
    """The branches of a collapsed tree, with those that leave one inner node side by side.

    `membership` says all that a model needs. Kernels take the fast path: two passes along `above`, in `passes.py`.
    """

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
    def of(cls, hierarchy: Hierarchy, *, flat: bool = False) -> "Structure":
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

    @cached_property
    def membership(self) -> sparse.csr_array:
        """A, of classes × branches: 1 where the class lies under the branch."""
        spans = self.tree.spans[self.nodes]
        classes = np.concatenate([np.arange(*span) for span in spans])
        branches = np.repeat(np.arange(len(self)), spans[:, 1] - spans[:, 0])
        return sparse.csr_array((np.ones(len(classes), dtype=np.float32), (classes, branches)))

    def path_sums(self, values: Array) -> Array:
        """A times `values`, which are shaped (…, branches, columns): for each class, the sum down its path."""
        by_branch = np.moveaxis(values, -2, 0)
        sums = self.membership @ by_branch.reshape(len(self), -1)
        return np.moveaxis(sums.reshape(-1, *by_branch.shape[1:]), 0, -2)

    def ancestors(self, branch: int) -> list[int]:
        """The branches above one, from the nearest."""
        found = []
        while (branch := int(self.above[branch])) >= 0:
            found.append(branch)
        return found

    @property
    def n_groups(self) -> int:
        return len(self.starts) - 1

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
