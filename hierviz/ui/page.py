"""What every page begins with: the person's actions, then the frame, with undo and the last action's message."""

from collections.abc import Callable
from typing import Any, Protocol

import streamlit as st

from hierviz.base.errors import InputError
from hierviz.base.folders import APP_FOLDER
from hierviz.base.history import History
from hierviz.ui import controls
from hierviz.ui.tab import SERVER, Tab, do_nothing, this_tab
from hierviz.ui.words import notice, plain

POLL_SECONDS = 0.5
"""The time between redraws. Any faster only saturates the browser."""
HEARTBEAT_SECONDS = 2.0
LOOKS_A_REDRAW = 8


class Undoable(Protocol):
    @property
    def history(self) -> History[Any]: ...

    @property
    def can_undo(self) -> bool: ...

    def undo(self) -> None: ...

    def redo(self) -> None: ...


def open_page(
    name: str, subject: Callable[[Tab], Undoable] | None = None, follow_address: Callable[[Tab], None] | None = None
) -> Tab:
    """Begin a page, before all else. Undo acts on the workspace's set-up, or on the page's own `subject`.

    The address is followed after the person's actions, and before Undo is drawn, since it can bring a history.
    """
    try:
        SERVER.claim_folder()
    except InputError as error:
        notice(str(error), "error")
        st.stop()
    tab = this_tab()
    undoable = tab if subject is None else subject(tab)
    if tab.page != name or tab.revision != tab.history.revision:
        tab.page, tab.message = name, None
    with (frame := st.container(key="frame")):
        with st.container():
            if tab.pending:
                with st.spinner("Working"):
                    tab.carry_out()
        if (next_page := tab.next_page) is not None:
            tab.next_page = None
            st.switch_page(page_file(next_page))
        tab.revision = tab.history.revision
    if follow_address:
        follow_address(tab)
    with frame:
        _undo_buttons(undoable)
        _heartbeat(tab, follows_workspace=subject is None)
        _message(tab)
    notice(tab.space.problem or [], "error")
    return tab


def page_file(name: str) -> str:
    return str(APP_FOLDER / "pages" / f"{name}.py")


def live(
    draw: Callable[[], None],
    is_active: Callable[[], bool],
    *,
    interval: float = POLL_SECONDS,
    is_blank: Callable[[], bool] = lambda: False,
) -> None:
    """Redraw a part of the page for as long as it is active, and the whole page when that ends or someone acts.

    A crowded server redraws less often. But it is cheap to look whether a part has ended, or `is_blank` no longer.
    """
    standing, crowding = (is_blank(), is_active()), SERVER.runner.crowding
    _follow(draw, is_active, interval, was_active=standing[1])
    if standing[1] and crowding > 1:

        @st.fragment(run_every=interval * max(crowding // LOOKS_A_REDRAW, 1))
        def look() -> None:
            if (is_blank(), is_active()) != standing:
                st.rerun()

        look()


def placeholder(draw: Callable[[], None], is_missing: Callable[[], bool]) -> None:
    """Stand in for a result that the page found missing, and redraw the page once it is there, as it may already be."""
    _follow(draw, is_missing, POLL_SECONDS, was_active=True)


def _follow(draw: Callable[[], None], is_active: Callable[[], bool], interval: float, *, was_active: bool) -> None:
    tab, crowding = this_tab(), SERVER.runner.crowding

    @st.fragment(run_every=interval * crowding if was_active else None)
    def part() -> None:
        SERVER.workspace(tab.owner)  # counts as a visit
        if tab.has_work() or is_active() != was_active or (was_active and SERVER.runner.crowding > crowding):
            st.rerun()
        draw()

    part()


def _heartbeat(tab: Tab, *, follows_workspace: bool) -> None:
    """Follow what other tabs do. Also, only a page with a timer is drawn anew when the server has restarted."""
    drawn = tab.space.signature

    @st.fragment(run_every=HEARTBEAT_SECONDS if follows_workspace else 30 * HEARTBEAT_SECONDS)
    def beat() -> None:
        space = SERVER.peek(tab.owner)
        if tab.has_work() or (follows_workspace and space is not None and space.signature != drawn):
            st.rerun()

    beat()


def _undo_buttons(subject: Undoable) -> None:
    buttons = (("Undo", subject.undo, subject.can_undo), ("Redo", subject.redo, bool(subject.history.future)))
    with st.container(key="undo", horizontal=True, gap="xxsmall", vertical_alignment="center", wrap=False):
        for label, act, is_possible in buttons:
            icon = f":material/{label.lower()}:"
            controls.button(label, act, f"{label} the set-up", icon=icon, type="tertiary", disabled=not is_possible)


def _message(tab: Tab) -> None:
    if (message := tab.message) is None:
        return
    with st.container(key="message", horizontal=True, vertical_alignment="center", wrap=False):
        if message.notice.kind == "info":
            plain(message.notice)
        else:
            notice(message.notice, message.notice.kind)
        if message.button:
            controls.button(message.button, message.act, f"message {id(message)}")
        controls.button("Close", do_nothing, "close the message", type="tertiary")
