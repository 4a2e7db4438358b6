"""The editor, and the trees that need no file: samples, and those made from the data."""

from functools import partial

import numpy as np
import streamlit as st

from hierviz.base.errors import InputError, count, listing
from hierviz.data.trees.edits import members
from hierviz.data.trees.first_words import by_first_word
from hierviz.data.trees.samples import SAMPLES
from hierviz.data.trees.tree import Hierarchy
from hierviz.results.exports.names import file_name
from hierviz.results.exports.trees import WRITERS, lost_in_writing
from hierviz.ui import controls
from hierviz.ui.components import tree_editor
from hierviz.ui.hierarchy import checking
from hierviz.ui.tab import Tab
from hierviz.ui.tree_data import TreeLook
from hierviz.ui.words import heading, hint
from hierviz.workspace import changes, named_trees
from hierviz.workspace.inputs import Inputs

MOST_IN_TRAY = 200


def sample_picker(tab: Tab) -> None:
    pick = tab.changer(changes.use_sample_tree)
    controls.select("Sample tree", None, SAMPLES, pick, placeholder="Choose one")


def starters(tab: Tab) -> None:
    """Offer trees made from the data, and the way back to one's own."""
    flat, suggest = (partial(tab.change, change) for change in (changes.use_flat_tree, changes.suggest_tree))
    controls.button("Flat tree", flat, help="Every label of the data, directly under the root.")
    controls.button(
        "Suggest a tree",
        suggest,
        help="Start from nothing, and group the classes that the training rows show to be alike.",
    )
    if (tree := tab.now.drawing.hierarchy) and (grouped := tab.now.memo.call(by_first_word, tree)):
        group = grouped.inner_nodes[1]
        example = f"Such as {listing(sorted(members(grouped, group)), 2)} under {listing([grouped.names[group]])}."
        controls.button("Group by first word", partial(tab.change, changes.group_by_first_word), help=example)
    if (last := tab.now.setup.last_tree) and last.hierarchy != tab.now.drawing.hierarchy:
        which = last.hierarchy and f"That of {last.hierarchy.mention(last.hierarchy.leaves, 2)}."
        controls.button("Restore my last tree", partial(tab.change, changes.restore_tree), help=which)


def drop_button(tab: Tab) -> None:
    try:
        empty = tab.now.matching.classes_without_rows
    except InputError:
        return
    if empty and len(tab.now.tree.leaves) - len(empty) > 1:
        label = f"Drop {count(len(empty), 'class', 'classes')} without rows"
        drop, meaning = partial(tab.change, changes.drop_classes_without_rows), "They can then not be predicted."
        controls.button(label, drop, "drop classes", help=meaning)


def from_the_data(tab: Tab) -> None:
    try:
        heading("From the data", tab.now.source.name)
    except InputError:
        heading("From the data", "They cannot be used yet. The Data page says why.")
    with st.container(horizontal=True):
        starters(tab)
        drop_button(tab)


def editor(tab: Tab, shown: checking.Shown) -> None:
    def edit(tree: Hierarchy | None, identities: list[str]) -> None:
        tab.revision = tab.history.revision  # the editor checks the tree itself, and nothing else matters to it
        tab.change(changes.edit_tree, tree, shown.has_score, identities)

    now = tab.now
    tree, (rows, waiting) = now.drawing.hierarchy, _rows_and_tray(now)
    look = TreeLook(
        height=520,
        notes={node: count(n, "row") for node, n in enumerate(rows)},
        vacant=[node for node, n in enumerate(rows) if not n] if rows else None,
        tray=[(label, count(n, "row")) for label, n in waiting.items()][:MOST_IN_TRAY],
        check=checking.marks(shown),
    )
    tree_editor("editor", lambda: tab.now.drawing.hierarchy, edit, look, identities=now.drawing.node_identities)
    if tree is None:
        hint("The tree is empty. Add groups with “Add child”, and drag labels into them. “?” lists the keys.")
        return
    others = listing(other.title for other in named_trees.chosen(now).values())
    also = f" Fits also take {others}, under “My trees”." if others else ""
    counted = f" The rows are those of {now.source.name}." if rows else ""
    hint(
        f"{count(len(tree.leaves), 'class', 'classes')} in {count(tree.height, 'level')}.{also}{counted} "
        "Drag a node onto its new parent, or Alt-drag it to put it there too. "
        "Double-click to rename, and Shift-click to select several."
    )


def _rows_and_tray(now: Inputs) -> tuple[list[int], dict[str, int]]:
    """Return the rows under each node, if any label matches; and the labels that the tree lacks, with their rows."""
    try:
        if now.drawing.hierarchy is None:
            return [], now.label_counts
        tree, matching = now.tree, now.matching
    except InputError:
        return [], {}
    rows = np.zeros(len(tree), dtype=int)
    for label, node in matching.matched.items():
        rows[[0, *tree.path(node)]] += matching.counts[label]
    if tree.links:
        of_classes = rows[list(tree.leaf_nodes)]
        of_groups = np.pad(rows - [of_classes[slice(*span)].sum() for span in tree.spans], (0, len(tree.side_groups)))
        rows = of_groups + [of_classes[own].sum() for own in tree.members]
    return rows.tolist() if rows.any() else [], {label: matching.counts[label] for label in matching.unmatched}


def downloads(tab: Tab) -> None:
    if (tree := tab.now.drawing.hierarchy) is None:
        return
    heading("Download")
    with st.container(horizontal=True):
        for writer in WRITERS.values():
            name = file_name(tree.names[0], f"{len(tree.leaves)} classes", suffix=writer.suffix)
            controls.download(writer.title, partial(writer.write, tree), name)
    if losses := [words for form in WRITERS if (words := lost_in_writing(tree, form))]:
        hint(" ".join([*losses, "JSON keeps it all."]))
