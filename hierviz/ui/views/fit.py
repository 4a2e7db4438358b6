"""Starting a fit, and following the chosen one."""

from typing import Any

import streamlit as st

from hierviz.errors import InputError
from hierviz.models.catalogue import CATALOGUE, entry_of
from hierviz.runs.run import Run
from hierviz.ui.session import choice, page_file
from hierviz.ui.text import hint, notice, refusals
from hierviz.ui.views import prior as prior_view
from hierviz.ui.views import run as run_view
from hierviz.ui.views.data import describe_split
from hierviz.ui.views.jobs import COMPILING, is_compiling, job_controls
from hierviz.ui.views.settings import MODEL_TITLES, model_settings
from hierviz.workspace.shelf import Kept, Shelf
from hierviz.workspace.workspace import Workspace

STALE = "Stale: the tree, the data or the split has changed since this was started."


def data_are_ready(space: Workspace) -> bool:
    """Say what stands in the way of a fit, if anything does."""
    if space.settings.get("source") == "upload" and (problem := space.settings.get("upload.problem")):
        notice([problem, f"So the data in use are still {space.source.name}."], "warning")
    try:
        return bool(space.data.hierarchy.collapsed)
    except InputError as error:
        notice(str(error), "error")
        st.page_link(page_file("data"), label="Match the labels on the Data page", icon=":material/table:")
        return False


def launcher(space: Workspace) -> None:
    bar, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with below:
        ready = data_are_ready(space)
    with bar:
        entry = CATALOGUE[choice("Model", "fit.model", MODEL_TITLES, width=210)]
        preset = prior_view.preset_controls() if entry.has_prior else None
        with st.popover("Settings", icon=":material/tune:"), st.container(width=520):
            settings = model_settings(entry, space.tree)
        pressed = st.button("Fit", type="primary", icon=":material/play_arrow:", disabled=not ready)
        st.space("stretch")
        picker(space.runs, "Run", "run")
    with below, refusals():
        if ready:
            hint(f"{entry.summary} {describe_split(space)}")
            if preset is not None:
                settings["prior"] = prior_view.prior_panel(space, entry, *preset)
        if pressed:
            space.start_run(entry.build(space.tree, **settings), entry.title)
            st.rerun()


def picker(shelf: Shelf[Any], label: str, name: str, width: int = 260, **options: Any) -> str:
    titles = {key: card.name + f" · {card.data}" * (card.data not in card.name) for key, card in shelf.cards().items()}
    return choice(label, name, titles, width=width, **options) if titles else ""


def chosen(space: Workspace, shelf: Shelf[Kept], name: str) -> Kept | None:
    """The job that a picker shows, or None."""
    cards, key = shelf.cards(), space.settings.get(name)
    if cards:
        with refusals():
            return shelf.open(key if key in cards else next(iter(cards)))
    return None


def follow(space: Workspace, run: Run | None) -> None:
    with st.container():
        if is_compiling():
            notice(COMPILING)
        elif run is None:
            notice("Press Fit to start. The charts appear here, and update while it runs.")
    if run is None:
        return
    with st.container():
        job_controls(run, space.runs, entry_of(run.estimator).more, can_resume=run.data is not None)
        if run.provenance.get("fingerprint") not in (None, space.fingerprint):
            notice(STALE, "warning")
    if (snapshot := run.snapshot) is not None:
        with st.container():
            run_view.verdict(run, snapshot)
            run_view.scores(snapshot)
        run_view.charts(run, snapshot)
        run_view.diagnostics(snapshot)
