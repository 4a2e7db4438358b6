"""The data in use: examples, a preview, how the labels match the tree, and the held-out share."""

import pandas as pd
import streamlit as st

from hierviz.data.examples import EXAMPLES
from hierviz.data.labels import suggest
from hierviz.data.splits import TEST_SHARE
from hierviz.errors import InputError, count, listing
from hierviz.exports.tables import csv_bytes
from hierviz.hierarchy.edits import with_classes
from hierviz.ui.session import choice, kept, page_file
from hierviz.ui.text import heading, hint, notice, plain, refusals
from hierviz.ui.views.hierarchy import starters
from hierviz.workspace.workspace import Workspace

PREVIEW = (100, 60)
MOST_SUGGESTIONS = 50


def example_source(space: Workspace) -> None:
    current = space.provenance.get("example")
    key = choice("Example", "example", {key: example.title for key, example in EXAMPLES.items()}, current)
    example = EXAMPLES[key]
    plain(example.summary)
    hint(f"Credit: {example.credit}")
    label = f"Download {example.download}, and use it" if example.download else "Use this example and its tree"
    if st.button(label, type="primary", disabled=key == current and space.tree == space.source.hierarchy):
        with refusals(), st.spinner("Loading"):
            space.set_data(example.load(), {"example": key}, with_tree=True)
            st.rerun()


def summary(space: Workspace) -> None:
    source = space.source
    sizes = [count(len(source), "row"), count(source.X.shape[1], "feature"), count(len(space.matching.counts), "label")]
    heading(f"In use: {source.name}", " · ".join(sizes))
    notice([line for line in source.notices if "label away" in line], "warning")
    notice([line for line in source.notices if "label away" not in line])


def preview(space: Workspace) -> None:
    source = space.source
    if not isinstance(source.X, pd.DataFrame):
        return
    label = "label" if "label" not in source.X else "class label"
    shown = source.X.iloc[: PREVIEW[0], : PREVIEW[1]]
    st.dataframe(pd.concat([source.y[: len(shown)].rename(label), shown], axis=1), height=215, hide_index=True)
    if "file" not in space.provenance:
        table = lambda: csv_bytes(source.X.assign(**{label: source.y}))  # noqa: E731
        st.download_button("Download as CSV", table, "data.csv", icon=":material/download:")


def label_matching(space: Workspace) -> None:
    matching, tree = space.matching, space.tree
    unmatched = matching.unmatched
    if unmatched:
        _unmatched_labels(space)
    else:
        empty = sorted(set(tree.leaf_nodes) - set(matching.matched.values()))
        lines = [f"All {len(matching.counts):,} labels match the tree.", *matching.notices]
        if empty:
            lines.append(f"Classes with no rows stay in the model: {listing(tree.names[node] for node in empty)}.")
        notice(lines, "good")
    if unmatched or tree.height == 1:
        if not unmatched:
            hint("The tree is flat, so it cannot help yet. Draw or upload one, or ask for a suggestion.")
        starters(space)
        st.page_link(page_file("hierarchy"), label="Draw or upload a tree", icon=":material/account_tree:")
    with st.expander("Labels and their classes"):
        nodes = {label: tree.names[node] for label, node in matching.matched.items()}
        rows = [(label, n, nodes.get(label, "")) for label, n in matching.counts.items()]
        st.dataframe(pd.DataFrame(rows, columns=["label", "rows", "node of the tree"]), hide_index=True)


def _unmatched_labels(space: Workspace) -> None:
    matching, tree = space.matching, space.tree
    unknown = [label for label in matching.unmatched if not matching.candidates[label]]
    dropped = space.settings.get("drop_unmatched") and matching.matched
    tally = f"{len(matching.matched):,} of {len(matching.counts):,} labels match the tree."
    notice([tally, str(matching.problem)], "warning" if dropped else "error")
    near = space.derive(
        "near misses", matching, lambda: {label: suggest(label, tree) for label in unknown[:MOST_SUGGESTIONS]}
    )
    near = {label: name for label, name in near.items() if name}
    if near:
        hint("Near misses: " + ", ".join(f"“{label}” → “{name}”" for label, name in near.items()))
    with st.container(horizontal=True, vertical_alignment="center"), refusals():
        if near and st.button("Accept the near misses"):
            space.remember(rename=space.settings.get("rename", {}) | near)
            st.rerun()
        if unknown and matching.matched and st.button("Add them to the tree"):
            space.set_tree(with_classes(tree, unknown))
            st.rerun()
        if matching.matched:
            kept(st.toggle, "Set their rows aside", "drop_unmatched", False)


def held_out_share(space: Workspace) -> None:
    if space.source.is_test is None:
        left, right = st.columns([3, 1])
        with left:
            kept(
                st.slider,
                "Share held out for testing",
                "test_share",
                TEST_SHARE,
                min_value=0.0,
                max_value=0.95,
                step=0.05,
                format="percent",
            )
        with right:
            kept(st.number_input, "Split seed", "split_seed", 0, min_value=0, max_value=2**31)
    try:
        hint(describe_split(space))
        st.page_link(page_file("fit"), label="Next: fit a model", icon=":material/arrow_forward:")
    except InputError:
        pass  # the labels do not match yet, which is said above


def describe_split(space: Workspace) -> str:
    train, test = space.split
    data = space.data
    how = (
        "as the data say"
        if data.is_test is not None
        else "by group"
        if data.groups is not None
        else "at random within classes"
    )
    return f"{data.name}: {count(len(train), 'training row')} and {len(test):,} held out, {how}."
