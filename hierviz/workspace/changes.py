"""Every way to change a set-up. Each takes the present inputs, and gives the step to the next set-up."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hierviz.base import limits
from hierviz.base.errors import InputError, StaleError, count, listing, shorten
from hierviz.base.history import Step
from hierviz.base.text import fresh, tidy
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.matching import path_of_label, place_for, spelt_as
from hierviz.data.tables.suggestions import Suggester
from hierviz.data.trees import further
from hierviz.data.trees.edits import is_only_renamed, with_classes, with_details_of, with_nodes, with_titles_of
from hierviz.data.trees.first_words import by_first_word
from hierviz.data.trees.samples import SAMPLES, sample_tree
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE
from hierviz.workspace import fitting, identities, learning, named_trees, reviewing
from hierviz.workspace.inputs import Inputs
from hierviz.workspace.setup import CompareSettings, Ready, Setup, Tree, Upload

Change = Step[Setup]


# The source.


def upload(now: Inputs, name: str, raw: bytes) -> Change:
    """Use an upload. The same file again keeps its choices, and so does a corrected one, which has the same columns.

    A tree that belonged to the last data, and has nothing to do with these, is put by as the user's last tree.
    """
    last, did_suit = now.setup.upload, now.setup.tree.origin != "data" and _suits_tree(now)
    table = Upload(name, now.sources.add_upload(name, raw))
    if last and (
        last.file == table.file or _headings(now, last) == _headings(now, replace(last, file=table.file)) != []
    ):
        table = replace(last, name=name, file=table.file)
        if table.file != last.file:
            table = reviewing.carried_over(now, table)
    setup = _with_source(now, upload=table, ready=None)
    if did_suit and _suits_tree(replace(now, setup=setup)) is False:
        may_return = None if setup.tree.is_learnt else setup.tree.hierarchy  # as if another label column is chosen
        setup = replace(setup, tree=Tree("data", may_return), last_tree=now.drawing)
        setup = learning.remembering(setup, now.setup.tree)
    return Step(f"Uploaded {listing([name])}", setup, replaces_work=now.setup.ready is not None or last is not None)


def _headings(now: Inputs, table: Upload) -> list[str]:
    try:
        return list(replace(now, setup=replace(now.setup, upload=table)).table.columns)
    except InputError:
        return []


def _suits_tree(now: Inputs) -> bool | None:
    """Return whether any label names a node of the tree, or nearly does. None if the data cannot be read."""
    try:
        matching, suggester = now.matching, Suggester(now.tree)
    except InputError:
        return None
    return any(matching.candidates.values()) or any(map(suggester.by_rule, matching.unmatched))


def use_upload(now: Inputs) -> Change:
    setup = _with_source(now, upload=now.upload, ready=None)
    return Step(f"Went back to {listing([now.upload.name])}", setup, replaces_work=True)


def use_example(now: Inputs, key: str) -> Change:
    example = EXAMPLES[key]
    ready = Ready(now.sources.add_dataset(example.load()) if example.download else None, key)
    setup = replace(_with_tree(now, Tree("data")), ready=ready, fit=replace(now.setup.fit, also=None))
    return Step(f"Replaced the data and the tree with {example.title}", setup, replaces_work=True)


def use_simulation(now: Inputs, data: Dataset) -> Change:
    ready = Ready(now.sources.add_dataset(data))
    if data.hierarchy != now.drawing.hierarchy:
        setup = replace(_with_tree(now, Tree("data")), ready=ready)
        return Step("Replaced the data and the tree with a simulation", setup, replaces_work=True)
    tree = now.drawing
    if tree.is_learnt:  # it is the truth of these rows, and was not learnt from them
        tree = Tree("user", tree.hierarchy)
    return Step("Replaced the data with a simulation", replace(now.setup, ready=ready, tree=tree), replaces_work=True)


def read_as(now: Inputs, **options: Any) -> Change:
    table = replace(now.upload, options=replace(now.upload.options, **options))
    return Step("Changed how the file is read", replace(now.setup, upload=table))


def choose_columns(now: Inputs, **roles: Any) -> Change:
    """Set roles. Levels, crossed groupings and paths bring a tree, which replaces the one in use."""
    columns = replace(now.upload.columns, **roles)
    table = replace(now.upload, columns=columns)
    is_about_classes = roles.keys() & {"kind", "label", "levels", "cut", "keep_na"}
    if is_about_classes and (columns.kind == "paths" or (columns.kind in ("levels", "crossed") and columns.levels)):
        setup = replace(_with_tree(now, Tree("data")), upload=table, fit=replace(now.setup.fit, also=None))
        return Step("Took the tree from the table's columns", setup, replaces_work=now.setup.tree.origin != "data")
    setup = _with_source(now, upload=table) if is_about_classes else replace(now.setup, upload=table)
    return Step("Changed the columns' roles", setup)


def hold_out(now: Inputs, **values: Any) -> Change:
    return Step("Changed the split", replace(now.setup, hold_out=replace(now.setup.hold_out, **values)))


def _with_source(now: Inputs, **parts: Any) -> Setup:
    """Change the source. A tree with groups that came with the old one is kept, in case the new labels match it too."""
    tree = now.setup.tree if now.setup.tree.origin == "reworked" else now.drawing
    is_flat = tree.hierarchy is not None and tree.hierarchy.height == 1
    if tree.origin == "suggested" or (tree.origin == "data" and is_flat):
        tree = Tree("data")
    return replace(_with_tree(now, tree), **parts)


# The labels.


def read_label_as(now: Inputs, label: str, name: str | None) -> Change:
    """Give a label a class. None sets its rows aside."""
    title = f"Set {listing([label])} aside" if name is None else f"Read {listing([label])} as {listing([name])}"
    return _labels(now, title, classes={**now.labels.classes, label: name})


def read_labels_as(now: Inputs, names: Mapping[str, str]) -> Change:
    return _labels(now, f"Matched {count(len(names), 'label')}", classes={**now.labels.classes, **names})


def reset_label(now: Inputs, label: str) -> Change:
    """Take back the choice for a label, or if there is none, its tie to a node."""
    title, tree = f"Reset the label {listing([label])}", now.setup.tree
    if label in now.labels.classes:
        return _labels(now, title, classes={own: name for own, name in now.labels.classes.items() if own != label})
    ties = {path: node for path, node in tree.ties.items() if path != path_of_label(now.source, label)}
    return Step(title, replace(now.setup, tree=replace(tree, ties=ties)))


def reset_labels(now: Inputs) -> Change:
    return _labels(now, "Reset all labels", classes={})


def set_unmatched_aside(now: Inputs, is_on: bool) -> Change:
    title = "Set unmatched labels aside" if is_on else "Took unmatched labels back"
    return _labels(now, title, set_aside_unmatched=is_on)


def add_classes(now: Inputs, labels: Sequence[str]) -> Change:
    """Make each label a class of its own."""
    places = [place_for(now.source, label, now.tree) for label in labels if label not in now.tree.leaves]
    tree = with_classes(now.tree, [name for name, _ in places], [parent for _, parent in places])
    classes = {label: name for label, name in now.labels.classes.items() if label not in labels}
    setup = edit_tree(now, tree).value
    paths = {path_of_label(now.source, label) for label in labels}
    ties = {path: node for path, node in setup.tree.ties.items() if path not in paths}
    setup = replace(setup, tree=replace(setup.tree, ties=ties), labels=replace(now.labels, classes=classes))
    return Step(f"Added {listing(labels, 2)} to the tree", setup)


def _labels(now: Inputs, title: str, **values: Any) -> Change:
    return Step(title, replace(now.setup, labels=replace(now.labels, **values)))


# The tree.


def edit_tree(
    now: Inputs, edited: Hierarchy | None, is_scored: bool = False, of_nodes: Sequence[str] | None = None
) -> Change:
    """Apply an edit. It never hides that a tree has learnt from data, as one does if regrouped while it `is_scored`.

    None is an empty editor. The editor gives the identities `of_nodes`. A tree that comes without them is compared
    with the present one, and keeps the details of its nodes.
    """
    old, unchanged = now.drawing, Step("", now.setup)
    if edited is None:
        cleared = Step("Cleared the tree", _with_tree(now, Tree("user")), replaces_work=True)
        return unchanged if old.hierarchy is None else cleared
    is_whole, of_nodes = of_nodes is not None, of_nodes or identities.inferred(now, edited)
    numbers = identities.succession(old, of_nodes)
    if old.hierarchy is not None and not is_whole:
        edited = with_details_of(edited, old.hierarchy, numbers)
    if edited == old.hierarchy and list(of_nodes) == old.node_identities:
        return unchanged
    if old.hierarchy is None or not is_only_renamed(old.hierarchy, edited, numbers):
        setup = _regrouped(now, edited, is_scored)
    else:
        tree = replace(old, hierarchy=edited, file="", origin=old.origin if old.is_learnt else "user")
        setup = _with_tree(now, tree, keep_own=False)
    return Step("Edited the tree", identities.after_edit(now, setup, of_nodes))


def drop_classes_without_rows(now: Inputs) -> Change:
    empty = now.matching.classes_without_rows
    tree = with_nodes(now.tree, set(now.tree.leaf_nodes) - set(empty))
    title = f"Dropped {count(len(empty), 'class', 'classes')} without rows"
    return Step(title, edit_tree(now, tree).value, replaces_work=True)


def group_by_first_word(now: Inputs) -> Change:
    return Step("Grouped the classes by their first word", edit_tree(now, by_first_word(now.tree) or now.tree).value)


def _regrouped(now: Inputs, edited: Hierarchy, is_scored: bool) -> Setup:
    """Take a regrouped tree. The named tree that it was does not return as a further one, to be fitted twice."""
    old, tree = now.drawing, learning.recognised(now.setup, edited)
    if not tree.is_learnt and learning.identity(now.setup, edited) != old.began_as:
        scored_on = _scored_rows(now) if is_scored else None
        if old.is_learnt or scored_on:
            tree = _reworked(now, edited, scored_on)
    was = named_trees.keys_of_main(now)
    tree = replace(tree, edit_of=old.edit_of or next(iter(was), ""))
    setup = _with_tree(now, tree, keep_own=tree.is_learnt and not old.is_learnt)
    wanted = named_trees.wanted_keys(now)
    return setup if set(was).isdisjoint(wanted) else _with_further(setup, [key for key in wanted if key not in was])


def _scored_rows(now: Inputs) -> str | None:
    """Return the training rows' digest, if any. In a run of quick edits, the score can be an earlier tree's."""
    try:
        return now.training_digest
    except InputError:
        return None


def _reworked(now: Inputs, edited: Hierarchy, scored_on: str | None) -> Tree:
    old = now.drawing
    if not old.is_learnt:
        began_as = learning.identity(now.setup, old.hierarchy)
        return Tree("reworked", edited, scored_on or "", learnt_labels=now.some_labels, began_as=began_as)
    has_seen_two_splits = scored_on not in (None, old.learnt_from)
    return replace(old, origin="reworked", hierarchy=edited, learnt_from="" if has_seen_two_splits else old.learnt_from)


def follow_advice(now: Inputs, checked: Hierarchy, mended: Hierarchy, title: str, pieces: Sequence[str] = ()) -> Change:
    """Take a mended tree. The `pieces` of advice are remembered, for the reports."""
    if now.tree not in (checked, mended):
        raise StaleError("The tree has changed since that advice was given, so it was not followed.")
    setup = edit_tree(now, mended, is_scored=True).value
    if now.tree != mended and setup.tree.is_learnt:
        setup = replace(setup, tree=replace(setup.tree, advice=(*setup.tree.advice, *pieces)))
    return Step(title, setup)


def use_moved_tree(now: Inputs, fitted: Hierarchy, moved: Hierarchy) -> Change:
    if now.tree != fitted:
        raise StaleError("The tree in use is no longer this run's, so the moves were not applied to it.")
    return Step("Applied the moves to the tree", edit_tree(now, moved, is_scored=True).value, replaces_work=True)


def note_scored_tree(now: Inputs, moved: Hierarchy, title: str) -> Change:
    """Remember that a regrouping was tried against a score, so that it has learnt, however it comes into use."""
    if now.drawing.hierarchy is None or learning.identity(now.setup, moved) == learning.identity(now.setup, now.tree):
        return Step("", now.setup)
    return Step(title, learning.remembering(now.setup, _reworked(now, moved, _scored_rows(now))))


def show_check(now: Inputs, is_on: bool) -> Change:
    return Step(f"Turned the check {'on' if is_on else 'off'}", replace(now.setup, shows_check=is_on))


def read_text_by(now: Inputs, text_features: str) -> Change:
    return Step(f"Read text by {text_features}", replace(now.setup, text_features=text_features))


def paste_tree(now: Inputs, tree: Hierarchy, is_scored: bool = False) -> Change:
    """Use a pasted tree. Text with any of the present classes counts as an edit of the present tree."""
    old = now.drawing.hierarchy
    is_edit = old is not None and not set(old.leaves).isdisjoint(tree.leaves)
    if not is_edit:
        return _replace_tree(now, learning.recognised(now.setup, tree), "the text")
    edited = edit_tree(now, tree, is_scored).value
    step = _replace_tree(now, edited.tree, "the text")
    setup = replace(step.value, fit=edited.fit, labels=edited.labels, kept=edited.kept)
    return Step(step.title, setup, step.replaces_work)


def use_tree_file(now: Inputs, tree: Hierarchy, name: str, file: str) -> Change:
    """Use a file's tree. Another reading of the same `file` is a correction, and not the user's last tree."""
    chosen = replace(learning.recognised(now.setup, tree), file=file)
    if now.setup.tree.file == file:
        return Step(f"Read {listing([name])} again", _with_tree(now, chosen, keep_own=False))
    return _replace_tree(now, chosen, listing([name]))


def use_sample_tree(now: Inputs, name: str) -> Change:
    return _replace_tree(now, Tree("sample", sample_tree(name)), f"the sample {listing([SAMPLES[name]])}")


def use_flat_tree(now: Inputs) -> Change:
    return _replace_tree(now, Tree("data", with_titles_of(now.flat_tree, now.drawing.hierarchy)), "a flat one")


def suggest_tree(now: Inputs) -> Change:
    old, tree = now.drawing, now.suggest()
    began_as = old.began_as if old.is_learnt else learning.identity(now.setup, old.hierarchy)
    if began_as != learning.identity(now.setup, tree.hierarchy):
        tree = replace(tree, began_as=began_as)
    return _replace_tree(now, tree, "a suggested one")


def restore_tree(now: Inputs) -> Change:
    return _replace_tree(now, now.setup.last_tree or now.setup.tree, "your last one")


def keep_tree(now: Inputs, name: str) -> Change:
    """Keep the tree under a name. A kept suggestion is compared as it is, and not suggested again in each split."""
    return _keep(now, tidy(name), replace(now.drawing, hierarchy=now.tree, file=""))


def keep_tree_file(now: Inputs, tree: Hierarchy, name: str) -> Change:
    """Keep a file's tree under a name. The tree in use stays as it is."""
    with suppress(InputError):  # as when the data cannot be read yet
        tree = spelt_as(now.data, tree)
    return _keep(now, shorten(tidy(name), limits.TREE_NAME_CHARACTERS), learning.recognised(now.setup, tree))


def _keep(now: Inputs, name: str, tree: Tree) -> Change:
    kept = now.setup.kept
    if not 0 < len(name) <= limits.TREE_NAME_CHARACTERS:
        raise InputError(f"Give the tree a name of up to {limits.TREE_NAME_CHARACTERS} characters.")
    limits.check_count(len({*kept, name}), limits.KEPT_TREES, "With this one, the workspace", "kept trees")
    setup = learning.remembering(now.setup, kept[name]) if name in kept else now.setup
    setup = replace(setup, kept={**kept, name: replace(tree, origin="reworked" if tree.is_learnt else "user")})
    verb = "Replaced the kept tree" if name in kept else "Kept the tree as"
    return Step(f"{verb} {listing([name])}", setup, replaces_work=name in kept)


def use_kept_tree(now: Inputs, name: str) -> Change:
    return _open(now, named_trees.kept_key(name), now.setup.kept.get(name, now.setup.tree), name)


def use_data_tree(now: Inputs, key: str) -> Change:
    """Open one of several trees that came with the data."""
    if (tree := named_trees.of_data(now).get(key)) is None:
        raise StaleError("The data no longer have that tree.")
    return _open(now, key, Tree("data", further.completed(tree, now.tree)), named_trees.title_of(tree))


def _open(now: Inputs, key: str, tree: Tree, title: str) -> Change:
    """Open a named tree. A further one changes places with the main one, so that a fit gets both, and all the classes.

    So does the original of a further tree, or an edit of one, which then takes its place.
    """
    chosen = named_trees.chosen(now)
    others = [own for own, other in chosen.items() if (other.edit_of or own) != (tree.edit_of or key) and own != key]
    if len(others) == len(chosen) or tree.hierarchy is None:
        return _replace_tree(now, tree, listing([title]))
    setup = _with_tree(now, replace(tree, hierarchy=further.completed(tree.hierarchy, now.tree)))
    words, keys = f"Made {listing([title])} the main tree", named_trees.keys_of_main(now)
    if not keys and further.groups_of(now.tree, now.tree):
        name = _name_for_main(now)
        setup = replace(setup, kept=keep_tree(now, name).value.kept)
        words, keys = f"{words}, and kept the last as {listing([name])}", [named_trees.kept_key(name)]
    return Step(words, _with_further(setup, [*keys[:1], *others]), replaces_work=True)


def _name_for_main(now: Inputs) -> str:
    """Return a name for the main tree that no other has."""
    taken = [*now.setup.kept, *map(named_trees.title_of, named_trees.of_data(now).values())]
    name = shorten(further.title_of(now.tree, "My tree"), limits.TREE_NAME_CHARACTERS // 2)
    return fresh(f"{name}, edited" if now.drawing.edit_of else name, taken)


def _with_further(setup: Setup, keys: Sequence[str]) -> Setup:
    return replace(setup, fit=replace(setup.fit, also=tuple(keys)))


def drop_kept_tree(now: Inputs, name: str) -> Change:
    kept = {other: tree for other, tree in now.setup.kept.items() if other != name}
    setup = learning.remembering(now.setup, now.setup.kept.get(name, Tree()))
    return Step(f"Deleted the kept tree {listing([name])}", replace(setup, kept=kept), replaces_work=True)


def _replace_tree(now: Inputs, tree: Tree, source: str) -> Change:
    old = now.drawing.hierarchy
    subject = "the empty tree" if old is None else f"the tree of {count(len(old.leaves), 'class', 'classes')}"
    return Step(f"Replaced {subject} with {source}", _with_tree(now, tree), replaces_work=old is not None)


def _with_tree(now: Inputs, tree: Tree, *, keep_own: bool = True) -> Setup:
    old, setup = now.drawing, replace(now.setup, tree=tree)
    if old.hierarchy is None or old.hierarchy == tree.hierarchy:
        return setup
    if keep_own and old.origin in ("user", "reworked"):
        setup = replace(setup, last_tree=old)
    return learning.remembering(setup, now.setup.tree)


# Settings.


def choose_fit(now: Inputs, **values: Any) -> Change:
    return Step("Changed the fit's settings", replace(now.setup, fit=replace(now.setup.fit, **values)))


def start_from(now: Inputs, preset: str) -> Change:
    fit = now.setup.fit
    return choose_fit(now, presets={**fit.presets, CATALOGUE[fit.model].family: preset})


def set_fit_value(now: Inputs, key: str, value: Any) -> Change:
    """Set a value by the `key` of a `fitting.Field`."""
    return choose_fit(now, values={**now.setup.fit.values, key: value})


def reset_fit(now: Inputs) -> Change:
    return Step("Reset the fit's settings", replace(now.setup, fit=fitting.with_defaults(now.setup.fit)), True)


def choose_own_prior(now: Inputs, **values: Any) -> Change:
    return choose_fit(now, own_prior=replace(now.setup.fit.own_prior, **values))


def set_prior_pair(now: Inputs, key: str, pair: tuple[float, float]) -> Change:
    return choose_own_prior(now, pairs={**now.setup.fit.own_prior.pairs, key: pair})


def choose_comparison(now: Inputs, **values: Any) -> Change:
    return Step("Changed the comparison's settings", replace(now.setup, compare=replace(now.setup.compare, **values)))


def reset_comparison(now: Inputs) -> Change:
    usual = CompareSettings()
    values = {name: getattr(usual, name) for name in ("margin", "splits", "seed", "thorough", "train_size")}
    return Step("Reset the comparison's settings", choose_comparison(now, **values).value, replaces_work=True)


def choose_simulation(now: Inputs, **values: Any) -> Change:
    simulation = replace(now.setup.simulation, **values)
    return Step("Changed the simulation's settings", replace(now.setup, simulation=simulation))


def set_simulated_tau(now: Inputs, group: str, tau: float) -> Change:
    return choose_simulation(now, taus={**now.setup.simulation.taus, group: tau})
