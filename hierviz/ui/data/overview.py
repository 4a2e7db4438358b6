"""The data in use: examples, a summary, the held-out share and a preview."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from hierviz.base.errors import InputError, count, listing
from hierviz.base.notices import Notice, Remedy
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.splits import describe_split
from hierviz.results.exports.names import file_name
from hierviz.results.exports.tables import dataset_csv, unused_name
from hierviz.ui import controls
from hierviz.ui.data import text, unlabelled
from hierviz.ui.data.labels import label_matching
from hierviz.ui.page import page_file
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, hint, notice, notices, plain
from hierviz.workspace import changes, named_trees
from hierviz.workspace.column_changes import take_as

PREVIEW = (100, 60)


def example_source(tab: Tab) -> None:
    now = tab.now
    in_use = now.setup.ready and now.setup.ready.example
    titles = {key: example.title for key, example in EXAMPLES.items()}
    key, look = controls.view_choice("example", titles, in_use)
    controls.select("Example", key, titles, look)
    example = EXAMPLES[key]
    plain(example.summary)
    hint(f"Credit: {example.credit}")

    def use() -> None:
        tab.change(changes.use_example, controls.viewed(tab, "example", titles, in_use))

    label = f"Download {example.download}, and use it" if example.download else "Use this example and its tree"
    is_in_use = key == in_use and now.setup.tree.origin == "data" and now.setup.tree.hierarchy is None
    controls.button(label, use, "use the example", type="primary", disabled=is_in_use)


def result(tab: Tab) -> None:
    """Show what a fit would receive, or what stands in its way."""
    now = tab.now
    if now.has_no_labels:
        unlabelled.offer(tab)
        return
    try:
        source = now.source
    except InputError as error:
        heading("The data cannot be used yet", now.upload.name if now.setup.ready is None else "")
        columns = now.upload.columns if now.setup.ready is None else None
        if columns and columns.kind == "levels" and not columns.levels:
            notice("Take some columns as levels, or one as the label.")
        elif columns and columns.kind == "crossed" and len(columns.levels) < 2:
            notice("Take two or more columns as crossed groupings.")
        else:
            notice(str(error), "error")
        return
    sizes = [count(len(source), "row"), count(source.X.shape[1], "feature"), count(len(now.label_counts), "label")]
    heading(f"In use: {source.name}", " · ".join(sizes))
    with st.container():
        offered = (Remedy.MERGE, Remedy.OUTLIERS, Remedy.SPLIT, Remedy.LEVELS, Remedy.CROSSED, Remedy.COPIES)
        notices([found.advising(*offered, Remedy.NUMBERS) for found in now.source_notices])
        _remedies(tab, source.notices)
        if source.also:
            trees = listing(map(named_trees.title_of, (source.hierarchy, *source.also)), 12)
            hint(f"The classes are grouped in {len(source.also) + 1} ways, each a tree of its own: {trees}.")
    with st.container(gap="xsmall"):
        if source.text_columns:
            text.text_choice(tab, source.X)
        bar = st.empty()
    with st.container():
        label_matching(tab)
    with st.container():
        _held_out_share(tab)
    _preview(tab)
    if source.text_columns:
        text.read_ahead(tab, source.X, bar)


def _remedies(tab: Tab, found: Sequence[Notice]) -> None:
    crossed, giveaways = (
        tuple(name for own in found if remedy in own.remedies for name in own.subject)
        for remedy in (Remedy.CROSSED, Remedy.LEAVE_OUT)
    )
    with st.container(horizontal=True):
        if crossed:
            cross = partial(tab.change, partial(changes.choose_columns, kind="crossed", levels=crossed))
            controls.button("Take them as crossed groupings", cross, type="primary")
        if giveaways:
            leave_out = partial(tab.change, take_as, giveaways, "unused")
            looks: Any = "secondary" if crossed else "primary"
            controls.button("Leave out the columns that give the label away", leave_out, type=looks)


def _held_out_share(tab: Tab) -> None:
    now = tab.now
    if now.source.is_test is None:
        held_out, (left, right) = now.setup.hold_out, st.columns([3, 1])
        with left:
            scale = {"min_value": 0.0, "max_value": 0.95, "step": 0.05, "format": "percent"}
            set_share = tab.setter(changes.hold_out, "share")
            controls.slider("Share held out for testing", float(held_out.share), set_share, **scale)
        with right:
            controls.number("Split seed", held_out.seed, controls.SEEDS, tab.setter(changes.hold_out, "seed"))
    try:
        data = now.data
    except InputError:
        return  # the labels do not match yet, which is said above
    try:
        hint(describe_split(data, now.split))
        with st.container(horizontal=True):
            st.page_link(page_file("hierarchy"), label="Next: check the tree", icon=":material/arrow_forward:")
            st.page_link(page_file("fit"), label="Or fit a model", icon=":material/arrow_forward:")
    except InputError as error:
        notice(str(error), "error")


def _preview(tab: Tab) -> None:
    source, setup = tab.now.source, tab.now.setup
    if not isinstance(source.X, pd.DataFrame):
        return
    shown = source.X.iloc[: PREVIEW[0], : PREVIEW[1]]
    labels = source.y[: len(shown)].rename(unused_name("label", source.X.columns))
    st.dataframe(pd.concat([labels, shown], axis=1), height=215, hide_index=True)
    if setup.ready is not None:
        name = file_name(source.name, f"{len(source)} rows", suffix=".csv")
        controls.download("Download as CSV", partial(dataset_csv, source), name)
