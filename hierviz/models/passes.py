"""The two passes over a structure. Every model keeps its parameters on branches, and needs nothing else of the trees.

`values` has one row a branch, and `above[b]` is the branch above b, or -1. Branches come before those below them.
Each of the `links` is a class's own branch, and a branch that holds the class but does not lie above it.
"""

from hierviz.base.arrays import Array
from hierviz.base.jit import kernel


@kernel
def sum_down(above: Array, links: Array, values: Array) -> None:
    """Replace each class's row by the sum over all the branches that hold it, each counted once."""
    for link in range(len(links)):
        own, other = links[link, 0], links[link, 1]
        for column in range(values.shape[1]):
            values[own, column] += values[other, column]
    for branch in range(len(above)):
        if above[branch] >= 0:
            parent = above[branch]
            for column in range(values.shape[1]):
                values[branch, column] += values[parent, column]


@kernel
def gather_up(above: Array, links: Array, values: Array) -> None:
    """Give each branch the sum of its classes' rows. This is the transpose of `sum_down`, so it carries gradients."""
    for branch in range(len(above) - 1, -1, -1):
        if above[branch] >= 0:
            parent = above[branch]
            for column in range(values.shape[1]):
                values[parent, column] += values[branch, column]
    for link in range(len(links)):
        own, other = links[link, 0], links[link, 1]
        for column in range(values.shape[1]):
            values[other, column] += values[own, column]
