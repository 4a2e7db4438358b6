"""The lesson that this browser tab is writing, with its history. Every change is stored at once."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from hierviz.base.errors import InputError
from hierviz.base.history import History
from hierviz.base.text import fresh
from hierviz.data.trees.tree import Hierarchy
from hierviz.teaching.lessons.library import Library
from hierviz.teaching.lessons.own import OwnLesson, OwnStep
from hierviz.ui.playground.bench import Bench
from hierviz.ui.tab import Tab


class Refused(NamedTuple):
    """Typed answers that cannot be stored. They stay in their field, to be mended."""

    lines: str
    reason: str


class Writer(Bench[OwnLesson | None]):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab, None)
        self._tab, self.library = tab, Library(tab.space.store)
        self.name: str = tab.view.get("lesson to write", "")
        self.history = tab.view.get("history of writing", self.history)
        self._refused: dict[tuple[str, int, str], Refused] = {}

    @property
    def lesson(self) -> OwnLesson:
        if self.state is None:
            raise InputError("That lesson has been deleted.")
        return self.state

    @property
    def number(self) -> int:
        """The step on show, from 0."""
        return min(self._tab.view.get("step to write", 0), len(self.lesson.steps) - 1)

    @property
    def tree(self) -> Hierarchy:
        return self.lesson.steps[self.number].scenario.tree

    def follow_store(self) -> None:
        """Take up what another tab has written. Undo must not then bring back this tab's older text."""
        if (stored := self.library.own().get(self.name)) != self.state:
            self.history = History(stored)

    def open(self, name: str, number: int = 0) -> None:
        self._choose(name)
        self.show_step(number)
        self._tab.go_to("write")

    def show_step(self, number: int) -> None:
        self.picked = ""
        self._tab.look("step to write", number)

    def add_step(self, name: str, step: OwnStep) -> None:
        """Add a step to a lesson, or with no name to a new one, and open it."""
        if name:
            self._choose(name)
            self.set("Added a step", self.lesson.with_step(len(self.lesson.steps), step))
        else:
            title = fresh("My lesson", {lesson.title for lesson in self.library.own().values()})
            self._choose(self.library.add(OwnLesson(title, (step,))))
        self.open(self.name, len(self.lesson.steps) - 1)

    def replace_state(self, name: str, number: int, step: OwnStep) -> None:
        """Give a step another Playground state, and keep its words."""
        self.open(name, number)
        self.edit_step(self.number, lambda own: replace(own, scenario=step.scenario, viewing=step.viewing))

    def edit_step(self, number: int, change: Callable[[OwnStep], OwnStep]) -> None:
        self.set(f"Edited step {number + 1}", self.lesson.with_step(number, change(self._step(number)).tidied()))

    def step_setter(self, field: str) -> Callable[[Any], None]:
        number = self.number
        return lambda value: self.edit_step(number, lambda step: replace(step, **{field: value}))

    def typist(self, field: str) -> Callable[[str], None]:
        """Return a setter for a step's words, which arrive as they are typed."""
        number = self.number

        def take(words: str) -> None:
            old = self._step(number)
            lesson = self.lesson.with_step(number, replace(old, **{field: words}))  # type: ignore[arg-type]
            self._take_typing(f"the {field} of step {number + 1}", getattr(old, field), words, lesson)

        return take

    def type_about(self, field: str, words: str) -> None:
        """Take the lesson's title or summary as it is typed."""
        lesson = replace(self.lesson, **{field: words})  # type: ignore[arg-type]
        self._take_typing(f"the {field}", getattr(self.lesson, field), words, lesson)

    def type_answers(self, number: int, lines: str) -> None:
        self._refused.pop(place := self._place_of_answers(number), None)
        try:
            (step := self._step(number).with_answer_lines(lines)).check()
        except InputError as error:
            self._refused[place] = Refused(lines, str(error))
        else:
            self.edit_step(number, lambda _old: step)

    @property
    def refused_answers(self) -> Refused | None:
        return self._refused.get(self._place_of_answers(self.number))

    def move_step(self, by: int) -> None:
        number = self.number
        if 0 <= number + by < len(self.lesson.steps):
            self.set("Moved a step", self.lesson.with_moved_step(number, number + by))
            self.show_step(number + by)

    def remove_step(self) -> None:
        number = self.number
        self.set("Removed a step", self.lesson.with_step(number, None))
        self._tab.tell(f"Removed step {number + 1}.", "Undo", self.undo)

    def delete(self) -> None:
        title = self.lesson.title
        self.set("Deleted the lesson", None)
        self._tab.tell(f"Deleted “{title}”. Its link no longer opens.", "Undo", self.undo)

    def _take_typing(self, place: str, old: str, new: str, lesson: OwnLesson) -> None:
        """Change the lesson, so that one Undo takes back all that was added in a row."""
        title = f"Added to {place}"
        if not new.startswith(old):
            self.set(f"Edited {place}", lesson)
        elif self.history.past and self.history.past[-1].title == title:
            self._move(self.history.amended(lesson))
        else:
            self.set(title, lesson)

    def _place_of_answers(self, number: int) -> tuple[str, int, str]:
        """Name a step's answers as they are stored, so that what was typed over them goes when Undo changes them."""
        return self.name, number, self._step(number).answer_lines

    def _step(self, number: int) -> OwnStep:
        if number >= len(self.lesson.steps):
            raise InputError("That step has been removed.")
        return self.lesson.steps[number]

    def _choose(self, name: str) -> None:
        if name != self.name:
            self.name, self.history = name, History(None)
            self._tab.look("lesson to write", name)
        self.follow_store()

    def _move(self, history: History[OwnLesson | None]) -> None:
        if self.library.own().get(self.name) != self.state:
            raise InputError("Another tab has changed this lesson, so your last change was not applied.")
        if history.present is None:
            self.library.delete(self.name)
        else:
            self.library.write(self.name, history.present)
        self.history = history
        self._tab.look("history of writing", history)


def writer_of(tab: Tab) -> Writer:
    if "writer" not in tab.held:
        tab.held["writer"] = Writer(tab)
    return tab.held["writer"]
