"""The two passes over a tree. Every model keeps its parameters on branches, and needs nothing else of the tree.

`values` has one row a branch, and `above[b]` is the branch above b, or -1. Branches come before those below them.
"""

from hierviz.arrays import Array
from hierviz.machinery.jit import kernel


@kernel
def sum_down(above: Array, values: Array) -> None:
    """Replace each row by the sum over its path from the root."""
    for branch in range(len(above)):
        if above[branch] >= 0:
            parent = above[branch]
            for column in range(values.shape[1]):
                values[branch, column] += values[parent, column]


@kernel
def gather_up(above: Array, values: Array) -> None:
    """Replace each row by the sum over its subtree. This is the transpose of `sum_down`, so it carries gradients."""
    for branch in range(len(above) - 1, -1, -1):
        if above[branch] >= 0:
            parent = above[branch]
            for column in range(values.shape[1]):
                values[parent, column] += values[branch, column]
