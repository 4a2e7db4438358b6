"""Kept runs: the list, and managing them."""

from datetime import datetime
from functools import partial

import pandas as pd
import streamlit as st

from hierviz.base import limits
from hierviz.base.errors import listing as quoted
from hierviz.jobs.runs.file import read_run
from hierviz.ui import controls
from hierviz.ui.shared import jobs
from hierviz.ui.tab import SERVER, Tab
from hierviz.ui.words import hint, notice, plain
from hierviz.workspace.shelf import KEPT_DELETED, Card


def listing(tab: Tab) -> None:
    shelf = tab.space.runs
    standings = shelf.standings()
    rows = [
        {
            "run": card.name,
            "data": card.data,
            "started": f"{datetime.fromisoformat(card.created):%d %b %H:%M}" if card.created else "",
            "status": standings.get(key, ""),
            **_scores(card),
            "MB": round(shelf.size(key) / limits.MB, 1),
        }
        for key, card in shelf.cards().items()
    ]
    if rows:
        st.dataframe(pd.DataFrame(rows), hide_index=True, height=min(35 * len(rows) + 38, 250), placeholder="")
    else:
        notice("There are no runs yet. Every fit from the Fit page is kept here.")
    hint(
        f"Saved work takes {tab.space.store.size() / limits.MB:,.1f} of {limits.disk_bytes() // limits.MB:,} MB. "
        "Nothing is deleted unless you ask."
    )


def _scores(card: Card) -> dict[str, float | None]:
    (log, error), (guessed_log, guessed_error) = (
        (round(scores[0], 3), round(100 * scores[1], 1)) if scores else (None, None)
        for scores in (card.scores, card.guess_scores)
    )
    return {"log-prob.": log, "guessing": guessed_log, "error %": error, "guessing %": guessed_error}


def importer(tab: Tab) -> None:
    def accept(_name: str, raw: bytes) -> None:
        SERVER.check_room(len(raw) // 4)
        run = read_run(raw)
        tab.space.runs.add(run)
        tab.look("run", run.id)
        tab.tell(f"Added the run {quoted([run.name])}.")

    controls.uploader("Open a run file", accept, limits.fit_bytes())


def management(tab: Tab, key: str) -> None:
    """Offer to rename, reopen or delete a run. These work on a run that cannot be opened, too."""
    shelf = tab.space.runs

    def reopen() -> None:
        tab.look("run", jobs.chosen_key(tab, shelf))
        tab.go_to("fit")

    if (card := shelf.cards().get(key)) is not None:
        with st.popover("Rename", icon=":material/edit:", key=f"rename {key} {card.name}"):
            controls.text_form("New name", card.name, "Save the name", partial(shelf.rename, key), f"name {key}")
    controls.button("Reopen", reopen, icon=":material/monitoring:")
    jobs.delete_button(tab, shelf, key, "Delete")


def deleted(tab: Tab) -> None:
    shelves = (tab.space.runs, tab.space.comparisons)
    if not any(shelf.deleted_cards() for shelf in shelves):
        return
    with st.expander("Recently deleted"):
        hint(f"The last {KEPT_DELETED} runs and the last {KEPT_DELETED} comparisons that you deleted.")
        for shelf in shelves:
            for key, card in shelf.deleted_cards().items():
                with st.container(horizontal=True, vertical_alignment="center"):
                    plain(card.title)
                    controls.button("Restore", partial(shelf.restore, key), f"restore {key}")
                    with st.popover("Delete for good", key=f"destroy {key}"):
                        plain(f"Delete {quoted([card.title])} for good? This cannot be undone.")
                        destroy = partial(shelf.destroy, key)
                        controls.button("Delete it for good", destroy, f"really destroy {key}", type="primary")
