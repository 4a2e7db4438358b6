"""Further trees: other groupings of a hierarchy's classes. Each goes by the name of its root."""

from collections.abc import Sequence

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.base.text import fresh
from hierviz.data.trees.details import NO_DETAILS
from hierviz.data.trees.edits import with_classes, with_label, with_only
from hierviz.data.trees.tree import Hierarchy

UNNAMED = "root"


def as_trees(also: object) -> tuple[Hierarchy, ...]:
    """Check and return the trees of the argument `also`."""
    if not isinstance(also, Sequence) or not all(isinstance(tree, Hierarchy) for tree in also):
        raise InputError("`also` must be a list of hierarchies, as `read_hierarchy` returns them.")
    limits.check_count(len(also), limits.FURTHER_TREES, "The fit", "further trees")
    return tuple(also)


def checked_names(also: Sequence[Hierarchy], main: Hierarchy) -> list[str]:
    """Return a name for each tree, unlike any in `main`. A tree that cannot be used is refused."""
    taken = dict.fromkeys(main.all_names)
    for number, tree in enumerate(also, start=2):
        name = fresh(f"tree {number}" if tree.labels[0] in ("", UNNAMED) else tree.labels[0], taken)
        if problem := fault(tree, main):
            raise InputError(f"The further tree {listing([name])} {problem}.")
        taken[name] = None
    return list(taken)[len(main.all_names) :]


def fault(tree: Hierarchy, main: Hierarchy) -> str:
    """Return why a tree cannot be used beside another, as the end of a sentence, or nothing."""
    classes, known = class_names(tree, main), set(main.leaves)
    if unknown := [name for name in classes if name not in known]:
        return f"has classes that the main tree lacks: {listing(unknown)}"
    if len(set(classes)) < len(classes):
        return "holds a class twice"
    return "" if groups_of(tree, main) else "has no group of two or more classes, short of all of them"


def class_names(tree: Hierarchy, main: Hierarchy) -> list[str]:
    """Return what `main` calls each leaf. One that shares a group's label goes by a path only in its own tree."""
    known = set(main.leaves)
    return [tree.names[leaf] if tree.names[leaf] in known else tree.labels[leaf] for leaf in tree.leaf_nodes]


def positions(tree: Hierarchy, main: Hierarchy) -> Array:
    """Return the positions of a tree's classes among those of `main`."""
    return main.spans[[main.index[name] for name in class_names(tree, main)], 0]


def groups_of(tree: Hierarchy, main: Hierarchy) -> list[int]:
    """Return the nodes that set some classes apart from the others in `main`, as none of their children does.

    Classes that a tree leaves out lie directly under its root. So the root is a group only if there is no other.
    """
    sizes = [len(own) for own in tree.members]
    groups = [
        node
        for node, children in enumerate(tree.drawing.below())
        if 1 < sizes[node] < len(main.leaves) and all(sizes[child] < sizes[node] for child in children)
    ]
    return [node for node in groups if node] or groups


def title_of(tree: Hierarchy, unnamed: str = "main tree") -> str:
    """Return a tree's name. Only the main tree can be without a name."""
    return unnamed if tree.labels[0] == UNNAMED else tree.labels[0]


def named(tree: Hierarchy, name: str, main: Hierarchy) -> Hierarchy:
    """Return the tree under a name, with the classes spelt as in `main`."""
    return with_label(with_only(tree, dict(zip(tree.leaves, class_names(tree, main), strict=True))), 0, name)


def completed(tree: Hierarchy, main: Hierarchy) -> Hierarchy:
    """Return the same groups, as a tree of all the classes of `main`."""
    missing = sorted(set(main.leaves) - set(class_names(tree, main)), key=main.index.__getitem__)
    if missing and groups_of(tree, main) == [0]:
        parents = (-1, *(parent + 1 for parent in tree.parents))
        tree = Hierarchy((UNNAMED, *tree.labels), parents, details=(NO_DETAILS, *tree.details[: len(tree)]))
    return with_classes(tree, missing)
