"""What the Playground and a lesson share: a value that a person changes, with its history, and its passing fits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Generic, TypeVar

from hierviz.base.history import History, Step
from hierviz.data.trees.tree import Hierarchy
from hierviz.teaching.playground.pool import Pool
from hierviz.teaching.playground.stage import Stage
from hierviz.ui.tab import SERVER, Tab

POOL = Pool(SERVER.runner)

State = TypeVar("State", bound=Any)


def new_stage(tab: Tab) -> Stage:
    return Stage(SERVER.runner, tab.owner, POOL)


class Bench(Generic[State]):
    def __init__(self, tab: Tab, state: State) -> None:
        self.history = History(state)
        self.stage = new_stage(tab)
        self.picked = ""
        """The name of the node that was last clicked. It may have gone since."""
        self.wants_frames = False
        """Whether its person has come near the τ slider."""

    @property
    def state(self) -> State:
        return self.history.present

    @property
    def tree(self) -> Hierarchy | None:
        return getattr(self.state, "tree", None)

    def set(self, title: str, state: State) -> None:
        self._move(self.history.then(Step(title, state)))

    def change(self, title: str, /, **values: Any) -> None:
        self.set(title, replace(self.state, **values))

    def setter(self, label: str, name: str) -> Callable[[Any], None]:
        return lambda value: self.change(f"Changed “{label}”", **{name: value})

    def pick(self, name: str) -> None:
        """Pick a node. A second click lets go."""
        self.picked = "" if name == self.picked else name

    def want_frames(self) -> None:
        self.wants_frames = True

    @property
    def can_undo(self) -> bool:
        return bool(self.history.past)

    def undo(self) -> None:
        self._move(self.history.undone())

    def redo(self) -> None:
        self._move(self.history.redone())

    def _move(self, history: History[State]) -> None:
        self.history = history
