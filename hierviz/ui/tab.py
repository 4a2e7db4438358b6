"""One browser tab: what it is looking at, and the actions that its person has asked for.

A control's callback only queues its action. The page carries the queue out before it draws anything, so drawing
changes nothing, and no action is cut short by the next click.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any, Concatenate, NamedTuple, ParamSpec

import streamlit as st

from hierviz.base.errors import InputError
from hierviz.base.folders import data_folder
from hierviz.base.history import History, Step
from hierviz.base.notices import Notice
from hierviz.ui import serving
from hierviz.workspace.inputs import Inputs
from hierviz.workspace.server import Server
from hierviz.workspace.setup import Setup
from hierviz.workspace.workspace import Workspace

SERVER = Server(data_folder(), gives_way=serving.is_classroom())

Arguments = ParamSpec("Arguments")


def do_nothing(*_: object) -> None:
    """Stand in where an action is required and none is wanted."""


class Turn(IntEnum):
    """The order of actions that arrive together.

    A choice was made on what the page showed, so it must not fall on a file that replaces that. A click on a button
    also ends the typing in a field, so it comes last.
    """

    CHOICE = auto()
    UPLOAD = auto()
    PRESS = auto()


class Action(NamedTuple):
    key: str
    """The key of the widget whose value it takes."""
    act: Callable[[Any], object]
    turn: Turn = Turn.CHOICE
    is_new: Callable[[Any], bool] = lambda _value: True
    """Tells a person's act from an echo. A timer that crosses a redraw sends the old page's values again."""
    ends_message: bool = True

    def is_meant(self) -> bool:
        if self.turn == Turn.PRESS:
            return True
        return self.key in st.session_state and self.is_new(st.session_state[self.key])


@dataclass(frozen=True)
class Message:
    """What came of the last action, perhaps with a button."""

    notice: Notice
    button: str = ""
    act: Callable[[], object] = do_nothing


class Tab:
    def __init__(self, owner: str) -> None:
        self.owner, self.token = owner, secrets.token_hex(6)
        self.page = ""
        """The page that it last drew."""
        self.next_page: str | None = None
        self.revision = self.history.revision
        """The revision of the set-up that it shows."""
        self.view = dict(self.space.last_view)
        """What it is looking at, such as a run or a chart's level. No fit depends on it."""
        self.held: dict[str, Any] = {}
        """What only this tab has, such as a file to predict."""
        self.pending: list[Action] = []
        self.message: Message | None = None
        self._deletions: list[tuple[int, Callable[[], object]]] = []

    @property
    def space(self) -> Workspace:
        return SERVER.workspace(self.owner)

    @property
    def now(self) -> Inputs:
        return self.space.inputs

    @property
    def history(self) -> History[Setup]:
        return self.space.history

    def has_work(self) -> bool:
        return any(action.is_meant() for action in self.pending)

    def carry_out(self) -> None:
        """Do what the person has asked. Only that ends the last message, which may be an error or a way back."""
        self.pending.sort(key=lambda action: action.turn)
        has_acted, failure = False, None
        while self.pending:
            action = self.pending[0]
            # A new click can interrupt only here.
            is_meant, value = action.is_meant(), st.session_state.get(action.key)
            del self.pending[0]
            if not is_meant:
                continue
            if action.ends_message and not has_acted:
                has_acted, self.message = True, None
            try:
                action.act(value)
            except InputError as error:
                failure = Message(Notice(str(error), "error"))
            self.message = failure or self.message

    # What actions do. None of these touches Streamlit.

    def change(
        self,
        change: Callable[Concatenate[Inputs, Arguments], Step[Setup]],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """Apply one of `workspace.changes`, unless another tab has changed the set-up since this one was drawn."""
        if step := self.space.change(self.revision, lambda now: change(now, *args, **kwargs)):
            self.revision += 1
            if step.replaces_work:
                self.tell(f"{step.title}.", "Undo", self.undo)

    def changer(self, change: Callable[..., Step[Setup]], *args: Any) -> Callable[[Any], None]:
        """Return a handler for a control whose value is the change's last argument."""
        return lambda value: self.change(change, *args, value)

    def setter(self, change: Callable[..., Step[Setup]], name: str) -> Callable[[Any], None]:
        """Return a handler for a control whose value is the change's argument `name`."""
        return lambda value: self.change(change, **{name: value})

    def note_deletion(self, words: str, restore: Callable[[], object]) -> None:
        """Record a job's deletion. Jobs are not part of the set-up, but Undo must still undo what was done last."""
        self._deletions.append((self.history.revision, restore))
        self.tell(words, "Undo", self.undo)

    @property
    def can_undo(self) -> bool:
        return bool(self.history.past) or self._deleted_last

    @property
    def _deleted_last(self) -> bool:
        return bool(self._deletions) and self._deletions[-1][0] == self.history.revision

    def undo(self) -> None:
        if self._deleted_last:
            self._deletions.pop()[1]()
        elif steps := self.history.past:
            self.space.undo(self.revision)
            self.revision += 1
            self.tell(f"Undone: {steps[-1].title}.")

    def redo(self) -> None:
        if steps := self.history.future:
            self.space.redo(self.revision)
            self.revision += 1
            self.tell(f"Redone: {steps[-1].title}.")

    def shown_inputs(self) -> Inputs:
        """Return the inputs that this tab shows, so that a job starts on those and on nothing else."""
        return self.space.inputs_at(self.revision)

    def look(self, name: str, value: Any) -> None:
        self.view[name] = self.space.last_view[name] = value

    def tell(self, words: str, button: str = "", act: Callable[[], object] = do_nothing) -> None:
        self.message = Message(Notice(words), button, act)

    def go_to(self, page: str) -> None:
        self.next_page = page


def this_tab() -> Tab:
    if "tab" not in st.session_state:
        st.session_state["tab"] = Tab(serving.owner())
    return st.session_state["tab"]
