"""What a fit or a comparison would receive: whether the data are ready, and which trees it takes."""

import streamlit as st

from hierviz.base.errors import InputError
from hierviz.models.catalogue import CATALOGUE
from hierviz.ui import controls
from hierviz.ui.page import page_file
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, notice
from hierviz.workspace import changes, named_trees


def data_are_ready(tab: Tab) -> bool:
    """Say what stands in the way of a fit, if anything does."""
    try:
        return bool(tab.now.data.hierarchy.collapsed and tab.now.split)
    except InputError as error:
        notice(str(error), "error")
        st.page_link(page_file("data"), label="Mend it on the Data page", icon=":material/table:")
        return False


def further_trees(tab: Tab, model: str) -> None:
    """Show the one choice of further trees, for fits and for the verdict."""
    if CATALOGUE[model].estimator.sums_groups and (offered := named_trees.offered(tab.now)):
        controls.multiselect(
            "Further trees",
            named_trees.chosen(tab.now),
            {key: tree.title for key, tree in offered.items()},
            tab.setter(changes.choose_fit, "also"),
            help="Other groupings of the classes, used together with the tree. Add more under Hierarchy, My trees.",
            placeholder="None",
            width=250,
        )


def one_tree_hint(tab: Tab, model: str) -> None:
    kind = CATALOGUE[model].estimator
    if kind.uses_tree and not kind.sums_groups and (tab.now.tree.links or named_trees.chosen(tab.now)):
        hint(f"{CATALOGUE[model].title} needs one tree, so it uses the drawn one, without further trees or parents.")
