"""The data in use: examples, a summary, the held-out share and a preview."""

from functools import partial

import pandas as pd
import streamlit as st

from hierviz.data.examples import EXAMPLES
from hierviz.data.splits import describe_split
from hierviz.errors import InputError, count
from hierviz.exports.names import file_name
from hierviz.exports.tables import dataset_csv, unused_name
from hierviz.notices import Remedy
from hierviz.ui import controls
from hierviz.ui.page import page_file
from hierviz.ui.sections.labels import label_matching
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, hint, notice, notices, plain
from hierviz.workspace import changes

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
    """What a fit would receive, or what stands in its way."""
    now = tab.now
    try:
        source = now.source
    except InputError as error:
        heading("The data cannot be used yet", now.upload.name if now.setup.ready is None else "")
        if now.setup.ready is None and now.upload.columns.kind == "levels" and not now.upload.columns.levels:
            notice("Choose the level columns, from the widest group down to the class.")
        else:
            notice(str(error), "error")
        return
    sizes = [count(len(source), "row"), count(source.X.shape[1], "feature"), count(len(now.label_counts), "label")]
    heading(f"In use: {source.name}", " · ".join(sizes))
    with st.container():
        offered = (Remedy.MERGE, Remedy.OUTLIERS, Remedy.SPLIT, Remedy.LEVELS)
        notices([found.advising(*offered) for found in now.source_notices])
        if names := [name for found in source.notices if Remedy.LEAVE_OUT in found.remedies for name in found.subject]:
            leave_out = partial(tab.change, changes.also_leave_out, names)
            controls.button("Leave out the columns that give the label away", leave_out, type="primary")
    with st.container():
        label_matching(tab)
    with st.container():
        _held_out_share(tab)
    _preview(tab)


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
