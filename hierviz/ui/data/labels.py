"""How the labels match the tree, and mending those that do not."""

from enum import Enum
from functools import partial

import pandas as pd
import streamlit as st

from hierviz.base.errors import InputError, count, listing
from hierviz.data.tables.matching import Matching
from hierviz.data.tables.suggestions import Slip, Suggester
from hierviz.ui import controls
from hierviz.ui.hierarchy.editor import drop_button, starters
from hierviz.ui.page import page_file
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, notice, notices, plain
from hierviz.workspace import changes

ROWS_A_PAGE = 6


class _Fate(Enum):
    """What can become of a label, other than a class of the tree."""

    AUTOMATIC = "Match by spelling"
    SET_ASIDE = "Set its rows aside"
    NEW_CLASS = "Add it as a new class"


def label_matching(tab: Tab) -> None:
    now = tab.now
    try:
        matching = now.matching
    except InputError as error:
        notice(str(error), "error")
        if now.labels.classes:
            controls.button("Reset all labels", partial(tab.change, changes.reset_labels))
        _tree_remedies(tab)
        return
    with st.container():
        _standing(matching, is_set_aside=now.labels.set_aside_unmatched)
    with st.container():
        _suggestions(tab, matching)
        if not matching.matched:  # it is more likely the wrong tree than that every label is wrong
            _tree_remedies(tab)
    in_question = {*matching.unmatched, *matching.chosen}
    with st.container():
        shown = _rows(tab, [label for label in matching.counts if label in in_question])
    with st.container():
        if matching.unmatched and matching.matched:
            _bulk_remedies(tab, matching)
        if matching.matched and (matching.problem or matching.hierarchy.height == 1):
            _tree_remedies(tab)
        elif matching.matched:
            drop_button(tab)
    with st.expander("All labels and their classes"):
        if others := [label for label in matching.counts if label not in shown]:
            label = tab.view.get("label")
            controls.select("Change the class of", label, others, partial(tab.look, "label"), placeholder="A label")
            if label in others:
                _row(tab, label)
        tree = matching.hierarchy
        nodes = {label: tree.caption(tree.names[node], 200) for label, node in matching.matched.items()}
        rows = [(label, n, nodes.get(label, "")) for label, n in matching.counts.items()]
        st.dataframe(pd.DataFrame(rows, columns=["label", "rows", "node of the tree"]), hide_index=True)


def _standing(matching: Matching, *, is_set_aside: bool) -> None:
    tree, n_matched, n_labels = matching.hierarchy, len(matching.matched), len(matching.counts)
    lines = [f"{n_matched:,} of {n_labels:,} labels match the tree."]
    if matching.problem and not (is_set_aside and n_matched):
        notice([*lines, matching.problem], "error")
    else:
        aside = [label for label in matching.counts if label not in matching.matched]
        if aside:
            lines.append(f"Set aside: {count(sum(matching.counts[label] for label in aside), 'row')}.")
        else:
            lines = [f"All {n_labels:,} labels match the tree."]
        if empty := sorted(set(tree.leaf_nodes) - set(matching.matched.values())):
            names = tree.mention([tree.names[node] for node in empty], 2 if tree.titles else 5)
            lines.append(f"Classes with no rows stay in the model: {names}.")
        if tree.height == 1:
            lines.append("The tree is flat, so it cannot help yet.")
        notice(lines, "good")
    # A choice made by hand stands in its own row below.
    notices([n for n in matching.notices if n.kind != "info" or not set(n.subject) <= set(matching.chosen)])


def _suggestions(tab: Tab, matching: Matching) -> None:
    """Offer one button for all the labels that have slipped in one way."""
    tree = matching.hierarchy
    for slip, names in tab.now.memo.call(_by_slip, matching).items():
        if len(names) > 1:
            label, name = next(iter(names.items()))
            words, action = st.columns([10, 4], vertical_alignment="center", gap="xsmall")
            with words:
                plain(f"{len(names):,} labels {slip.value}, such as {listing([label])} for {tree.mention([name])}.")
            with action:
                accept = partial(tab.change, changes.read_labels_as, names)
                controls.button(
                    f"Match all {len(names):,}", accept, f"accept {slip.name}", type="primary", width="stretch"
                )


def _by_slip(matching: Matching) -> dict[Slip, dict[str, str]]:
    suggester, found = Suggester(matching.hierarchy), dict[Slip, dict[str, str]]()
    for label in matching.unmatched:
        if not matching.candidates[label] and (near := suggester.by_rule(label)) and near.slip:
            found.setdefault(near.slip, {})[label] = near.name
    return found


def _rows(tab: Tab, labels: list[str]) -> list[str]:
    pages = {
        start: f"Labels {start + 1:,} to {min(start + ROWS_A_PAGE, len(labels)):,} of {len(labels):,}"
        for start in range(0, len(labels), ROWS_A_PAGE)
    }
    start, look = controls.view_choice("label page", pages or {0: ""})
    for label in (shown := labels[start : start + ROWS_A_PAGE]):
        _row(tab, label)
    if len(pages) > 1:
        controls.select("Labels to mend", start, pages, look, label_visibility="collapsed", width=240)
    return shown


def _row(tab: Tab, label: str) -> None:
    """Show one label, its class, and the one button that fits."""
    now = tab.now
    matching, tree = now.matching, now.tree
    is_unknown = matching.candidates.get(label) == []
    suggester = now.memo.call(Suggester, tree)
    found = now.memo(("near miss", label), tree, lambda: suggester.suggest(label)) if is_unknown else None
    near = found.name if found else None

    def choose(fate: _Fate | str) -> None:
        if fate is _Fate.AUTOMATIC:
            tab.change(changes.reset_label, label)
        elif fate is _Fate.NEW_CLASS:
            tab.change(changes.add_classes, [label])
        else:
            tab.change(changes.read_label_as, label, fate if isinstance(fate, str) else None)

    value: _Fate | str | None = None
    if label in matching.chosen:
        value = matching.chosen[label] or _Fate.SET_ASIDE
    elif label in matching.matched and label in matching.tied:
        value = tree.names[matching.matched[label]]
    elif label in matching.matched:
        value = _Fate.AUTOMATIC
    fates = [fate for fate in _Fate if fate is not _Fate.NEW_CLASS or label not in tree.leaves]
    likeliest = [tree.names[node] for node in matching.candidates.get(label, ()) if label not in matching.matched]
    names = [*likeliest, *tree.leaves, *(tree.names[node] for node in tree.inner_nodes[1:])]
    options: dict[_Fate | str, str] = {
        **{fate: fate.value for fate in fates},
        **{name: tree.caption(name, 200) for name in names},
    }

    words, choice, action = st.columns([5, 5, 2], vertical_alignment="center", gap="xsmall")
    with words:
        question = f". Is it {tree.mention([near])}?" if near else ""
        plain(f"{listing([label])}, {count(matching.counts[label], 'row')}{question}")
    with choice:
        looks = {"label_visibility": "collapsed", "placeholder": "Choose its class"}
        controls.select("Its class", value, options, choose, f"class of {label}", **looks)
    with action:
        if label in matching.chosen:
            controls.button("Reset", partial(choose, _Fate.AUTOMATIC), f"reset {label}", width="stretch")
        elif near:
            controls.button("Yes", partial(choose, near), f"accept {label} {near}", width="stretch")


def _bulk_remedies(tab: Tab, matching: Matching) -> None:
    unknown = [label for label in matching.unmatched if not matching.candidates[label]]
    with st.container(horizontal=True, vertical_alignment="center"):
        hint("For all that do not match:")
        if unknown:
            controls.button("Add them to the tree", partial(tab.change, changes.add_classes, unknown))
        is_on = tab.now.labels.set_aside_unmatched
        controls.toggle("Set their rows aside", is_on, tab.changer(changes.set_unmatched_aside))


def _tree_remedies(tab: Tab) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        starters(tab)
        st.page_link(page_file("hierarchy"), label="Draw or upload a tree", icon=":material/account_tree:")
