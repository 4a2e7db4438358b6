"""Keeping every row with its class through an edit of the tree.

Names change: a node is renamed, its path changes, or its namesake goes. So each node has an identity, which is at first
its name. Wherever a label's spelling would lead to another node after an edit, or to none, the label is tied to the
identity of the node that it had. If that node is deleted, the label waits.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hierviz.base.errors import InputError
from hierviz.base.text import fresh
from hierviz.data.tables.matching import Matching, end_of_chain, match_labels, path_of_label
from hierviz.data.trees.edits import with_label
from hierviz.data.trees.succession import successors
from hierviz.data.trees.tree import Hierarchy
from hierviz.workspace.inputs import Inputs
from hierviz.workspace.setup import Setup, Tree, Upload


def inferred(now: Inputs, edited: Hierarchy) -> list[str]:
    """Return the identity of each node of a tree that came as a whole, as from an outline.

    A class that takes another's place is that one renamed, unless some rows are waiting for a class of its name.
    """
    old, known = now.drawing, dict[int, str]()
    if old.hierarchy is not None:
        matching, before = _matching(now), old.node_identities
        waiting = set(matching.unmatched) if matching else set()
        old_labels, new_labels = old.hierarchy.drawing.labels, edited.drawing.labels
        for was, node in successors(old.hierarchy, edited).items():
            if new_labels[node] == old_labels[was] or new_labels[node] not in waiting:
                known[node] = before[was]
    taken = {*old.node_identities, *old.ties.values()}
    for node, name in enumerate(edited.all_names):
        if node not in known:
            known[node] = fresh(name, taken)
            taken.add(known[node])
    return [known[node] for node in range(len(known))]


def succession(old: Tree, identities: Sequence[str]) -> dict[int, int]:
    """Map the old numbers of the nodes that remain to the new ones."""
    numbers = {identity: node for node, identity in enumerate(identities)}
    return {was: numbers[identity] for was, identity in enumerate(old.node_identities) if identity in numbers}


def after_edit(now: Inputs, setup: Setup, identities: Sequence[str]) -> Setup:
    """Update the labels of a `setup` that already has the edited tree, whose nodes have these identities."""
    old, new = now.drawing, setup.tree.hierarchy
    assert new is not None
    own = {name: identity for name, identity in zip(new.all_names, identities, strict=True) if name != identity}
    setup = replace(setup, tree=replace(setup.tree, identities=own, ties=old.ties))
    if old.hierarchy is None:
        return setup
    numbers = {
        was: node for was, node in succession(old, identities).items() if was < len(now.tree) and node < len(new)
    }
    if setup.upload is not None and setup.ready is None:
        names = {now.tree.names[was]: new.names[node] for was, node in numbers.items()}
        setup = replace(setup, upload=_with_reviews_following(setup.upload, names))
    if (matching := _matching(now)) is None:
        return setup
    by_spelling = match_labels(now.source, new)
    setup = replace(setup, tree=replace(setup.tree, ties=_ties(now, new, numbers, by_spelling)))
    return _with_new_names(now, setup, matching, new, numbers, by_spelling.matched)


def _matching(now: Inputs) -> Matching | None:
    try:
        return now.matching
    except InputError:
        return None


def _ties(now: Inputs, new: Hierarchy, numbers: Mapping[int, int], by_spelling: Matching) -> dict[str, str]:
    """Return the ties after an edit. They also cover labels that have a choice, in case it is taken back."""
    old, before, ties = now.tree, now.drawing.node_identities, dict(now.drawing.ties)
    unchosen = match_labels(now.source, old, ties=now.drawing.tied_names).matched
    as_they_were = {node for was, node in numbers.items() if old.labels[was] == new.labels[node]}
    for label in now.label_counts:
        path, was, spelt = path_of_label(now.source, label), unchosen.get(label), by_spelling.candidates[label]
        chain = [] if was is None else _chain_above(old, was)
        is_in_place = any(spelt == [end_of_chain(new, numbers[node])] for node in chain if node in numbers)
        has_a_new_class = was not in numbers and bool(spelt) and as_they_were.isdisjoint(spelt)
        if is_in_place or has_a_new_class:
            ties.pop(path, None)
        elif was is not None:
            ties.setdefault(path, before[was])
        if (name := now.matching.chosen.get(label)) and old.index[name] not in numbers:
            ties[path] = before[old.index[name]]
    return ties


def _chain_above(tree: Hierarchy, node: int) -> list[int]:
    """Return the node, and the groups that hold nothing else. A label may have named any of them."""
    return [node, *(above for above in (0, *tree.path(node)) if end_of_chain(tree, above) == node)]


def _with_new_names(
    now: Inputs,
    setup: Setup,
    matching: Matching,
    new: Hierarchy,
    numbers: Mapping[int, int],
    by_spelling: Mapping[str, int],
) -> Setup:
    """Let a renamed class keep its rows in the user's other trees too, and its side of the split."""
    old, labels = now.tree, now.labels
    names = {old.names[was]: new.names[node] for was, node in numbers.items()}
    classes = {
        label: name and names.get(name, name)
        for label, name in labels.classes.items()
        if name in names or name not in old.index
    }
    renamed = {was for was in old.leaf_nodes if was in numbers and old.labels[was] != new.labels[numbers[was]]}
    for label, was in matching.matched.items():
        if was in renamed and by_spelling.get(label) == numbers[was]:
            classes.pop(label, None)
        elif was in renamed:
            classes[label] = new.names[numbers[was]]
    first_names = {names[name]: labels.first_names.get(name, name) for name in old.leaves if name in names}

    def following(tree: Tree) -> Tree:
        other = tree.hierarchy
        if other is None or not renamed or not set(other.leaves) <= set(old.leaves):
            return tree
        for name in (old.names[was] for was in renamed):
            if name in other.leaves and names[name] not in other.index:
                other = with_label(other, other.index[name], names[name])
        return replace(tree, hierarchy=other)

    return replace(
        setup,
        labels=replace(labels, classes=classes, first_names={a: b for a, b in first_names.items() if a != b}),
        kept={title: following(tree) for title, tree in setup.kept.items()},
        last_tree=setup.last_tree and following(setup.last_tree),
    )


def _with_reviews_following(upload: Upload, names: Mapping[str, str]) -> Upload:
    labels = {line: names.get(name, name) for line, name in upload.reviews.labels.items()}
    return replace(upload, reviews=replace(upload.reviews, labels=labels))
