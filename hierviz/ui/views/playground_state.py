"""The scenario of this browser tab, kept in step with its address."""

from dataclasses import replace
from typing import Any

import streamlit as st

from hierviz.errors import InputError
from hierviz.playground import link
from hierviz.playground.scenario import Scenario
from hierviz.playground.stage import Stage
from hierviz.workspace.workspace import Workspace

_STREAMLITS_OWN = ("embed", "embed_options")


def current() -> Scenario:
    return st.session_state.get("scenario") or Scenario()


def epoch() -> tuple[int, str]:
    """Counts the changes, and names the tree editor if the last one came from it."""
    return st.session_state.get("scenario epoch", (0, ""))


def adopt(scenario: Scenario, notices: list[str] | None = None, author: str = "") -> None:
    st.session_state["scenario"], st.session_state["scenario notices"] = scenario, notices or []
    st.session_state["scenario epoch"] = (epoch()[0] + 1, author)


def change(**values: Any) -> None:
    adopt(replace(current(), **values))


def follow_address() -> Scenario:
    """An address that this tab did not write is a link to open. Then the address is made to show the scenario."""
    query = {name: value for name, value in st.query_params.to_dict().items() if name not in _STREAMLITS_OWN}
    # While controls move quickly, the browser can report an address that is a few changes old.
    written = st.session_state.setdefault("addresses", [])
    if query and query not in written:
        try:
            adopt(*link.from_query(query))
        except InputError as error:
            adopt(Scenario(), [f"That link could not be read, so this is the default. {error}"])
    wanted = link.to_query(current())
    wanted = wanted if link.fits_in_link(wanted) else {}
    st.session_state["addresses"] = [*written[-50:], wanted]
    if wanted != query:
        st.query_params.from_dict(wanted)
    return current()


def stage_of(space: Workspace) -> Stage:
    if "stage" not in st.session_state:
        st.session_state["stage"] = Stage(space.runner, space.owner)
    return st.session_state["stage"]
