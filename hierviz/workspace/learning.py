"""Which trees have learnt from the data. A tree is known by its groups, whatever their names, order or file."""

from dataclasses import replace

from hierviz.data.trees.edits import fingerprint, stamp
from hierviz.data.trees.tree import Hierarchy
from hierviz.workspace.setup import Setup, Tree

MOST_REMEMBERED = 60


def identity(setup: Setup, hierarchy: Hierarchy | None) -> str:
    """Name a tree by its groups. Renaming a class leaves it the same."""
    return "" if hierarchy is None else fingerprint(hierarchy, setup.labels.first_names)


def recognised(setup: Setup, hierarchy: Hierarchy) -> Tree:
    """Recognise a learnt tree that returns, as from a download. It stays learnt, and what it began as stays blind."""
    held = [tree for tree in (*setup.kept.values(), setup.last_tree, setup.tree) if tree]
    learnt, own = dict(setup.learnt), identity(setup, hierarchy)
    for tree in held:
        learnt |= _entries(setup, tree)
    began_blind = any(tree.began_as == own for tree in learnt.values())
    if began_blind or any(tree.hierarchy == hierarchy and tree.origin == "user" for tree in held):
        return Tree("user", hierarchy)
    known = learnt.get(own) or learnt.get(stamp(hierarchy)) or Tree("user")  # files before format 3 have stamps
    return replace(known, hierarchy=hierarchy)


def remembering(setup: Setup, tree: Tree) -> Setup:
    """Remember a learnt tree that is about to be replaced or deleted."""
    entries = _entries(setup, tree)
    earlier = [(key, known) for key, known in setup.learnt.items() if key not in entries]
    return replace(setup, learnt=dict([*earlier, *entries.items()][-MOST_REMEMBERED:]))


def _entries(setup: Setup, tree: Tree) -> dict[str, Tree]:
    """Key a learnt tree with its links and without them, as some formats lose those."""
    if not tree.is_learnt or tree.hierarchy is None:
        return {}
    known = replace(tree, hierarchy=None, file="", edit_of="", identities={}, ties={})
    return {identity(setup, form): known for form in (tree.hierarchy, tree.hierarchy.drawn)}
