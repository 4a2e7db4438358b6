"""The lesson and step that this browser tab is at, kept in step with the address."""

import time
from dataclasses import replace
from typing import Any

import streamlit as st

from hierviz.base.errors import InputError
from hierviz.base.history import History
from hierviz.data.trees.tree import Hierarchy
from hierviz.teaching.lessons.controls import Choice
from hierviz.teaching.lessons.lesson import Lesson, LessonStep, Shown
from hierviz.teaching.lessons.library import Edition, Library
from hierviz.teaching.lessons.progress import Progress
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import Scenario
from hierviz.ui import address
from hierviz.ui.playground.bench import Bench, new_stage
from hierviz.ui.tab import Tab

Place = tuple[str, int] | None
"""A lesson's key and a step's number from 0, or the list of lessons."""
STALE_SECONDS = 0.6
"""For so long after a place is left, a poll may still report its address."""


class Student(Bench[Any]):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab, None)
        self.progress, self.library = Progress.of(tab.space.store), Library(tab.space.store)
        self._first_stage = new_stage(tab)
        self.place: Place = None
        self.problem: str | None = None
        """What was wrong with the link that was opened."""
        self._edition: Edition | None = None
        self._left: dict[Place, float] = {}
        self._is_turning = False
        """Whether the address has yet to follow a click to another place."""
        # These two are the workspace's, so that they outlast a reload.
        self._histories: dict[Place, History[Any]] = tab.space.last_view.setdefault("histories of steps", {})
        self.found: dict[Place, str] = tab.space.last_view.setdefault("results of steps", {})
        """Each exercise's result as it last stood, so that it stays while the student goes on exploring."""

    @property
    def name(self) -> str:
        return self._edition.name if self._edition else ""

    @property
    def lesson(self) -> Lesson:
        assert self._edition is not None
        return self._edition.lesson

    @property
    def step(self) -> LessonStep:
        assert self.place is not None
        return self.lesson.steps[self.place[1]]

    @property
    def is_author(self) -> bool:
        return self.library.owns(self.name)

    @property
    def is_revealed(self) -> bool:
        return self.answer is not None or self.step.question is None

    @property
    def answer(self) -> int | None:
        return self.progress.answers.get(self.place) if self.place else None

    @property
    def is_active(self) -> bool:
        return self.stage.is_active or self._first_stage.is_active

    @property
    def needs_fits(self) -> bool:
        return isinstance(self.state, Scenario)

    def set_stage(self, *, lacks_kernels: bool) -> None:
        self.stage.lacks_kernels = self._first_stage.lacks_kernels = lacks_kernels
        if not self.needs_fits:
            return
        if (exercise := self.step.exercise) and self.is_revealed:
            self._first_stage.show(self.step.start)
            is_forgotten = self.place in self.progress.done and self.place not in self._histories
            if is_forgotten and exercise.needs_fits and (before := self.before).is_final:
                self.history = History(exercise.goal(before))
        shown = self.step.pictures if self.is_revealed else self.step.veiled or self.step.pictures
        self.stage.show(self.state, with_repeats="samples" in shown)

    @property
    def now(self) -> Shown:
        return self.stage.results() if self.needs_fits else self.state

    @property
    def before(self) -> Shown:
        """What was shown at the start of a step with an exercise."""
        return self._first_stage.results() if self.needs_fits else self.step.start

    @property
    def is_done(self) -> bool:
        exercise = self.step.exercise
        return self.is_revealed and (exercise is None or exercise.is_done(self.before, self.state))

    # Actions. Each names the place at which it was asked for, so that a double click cannot reach the next step.

    def go(self, place: Place) -> None:
        self._left[self.place] = time.monotonic()
        self._is_turning = True
        self._arrive(place)
        if self.place:
            self.progress.note(*self.place)

    def preview(self, name: str, number: int) -> None:
        """Go to a step as one who has answered nothing."""
        if edition := self.library.find(name):
            self._forget(edition.key)
        self.go((name, number))

    def predict(self, place: tuple[str, int], answer: int) -> None:
        if (
            place == self.place
            and self.answer is None
            and self.step.question
            and answer in range(len(self.step.question.answers))
        ):
            self.progress.note(*place, answer, is_done=self.step.exercise is None)

    def predict_again(self, place: tuple[str, int]) -> None:
        if place == self.place and place not in self.progress.done:
            self.progress.withdraw_answer(*place)
            self._histories.pop(place, None)
            self._arrive(place)

    def show_me(self, place: Place) -> None:
        if place == self.place and self.step.exercise and (before := self.before).is_final:
            self.set("Did the exercise", self.step.exercise.goal(before))

    def start_again(self, key: str) -> None:
        self._forget(key)
        self.go((key, 0))

    def edit_tree(self, tree: Hierarchy | None) -> None:
        if not self.needs_fits or tree is None or set(tree.leaves) != set(self.state.tree.leaves):
            raise InputError("In a lesson, classes can only be moved. The Playground lets you add and remove them.")
        self.set("Edited the tree", self.state.with_tree(tree))

    def choose(self, place: Place, choice: Choice, value: Any) -> None:
        if place == self.place:
            self.change(f"Changed “{choice.label}”", **{choice.field: value})

    def advance(self, place: Place, moves: int, last: int) -> None:
        if place == self.place:
            self.set("Went on", replace(self.state, moves=min(self.state.moves + moves, last)))

    def follow_address(self, *, has_acted: bool, is_arriving: bool) -> None:
        """Keep place and address in step. A click can bring an old address, and the Back button brings no click.

        Each turn of a page is one stop for that button. Arriving from another of the app's pages has made its own.
        """
        place, self.problem = self._place_in_address()
        is_stale = time.monotonic() < self._left.get(place, -STALE_SECONDS) + STALE_SECONDS
        if not is_stale and not self._is_turning and not (has_acted and self._left):
            self._arrive(place)
        query = {"lesson": self.name, "step": str(self.place[1] + 1)} if self.place else {}
        if self._is_turning and not is_arriving:
            st.query_params.from_dict(query)
        self._is_turning = False
        if not self.problem:
            address.restate(query)

    def _place_in_address(self) -> tuple[Place, str | None]:
        """Return the address's place, and any problem. A link with no step opens at the student's own."""
        name, step = st.query_params.get("lesson", ""), st.query_params.get("step", "")
        try:
            edition = self.library.find(name)
        except InputError as error:
            return None, f"That lesson cannot be read. {error}"
        if edition is None:
            return None, name and "That link names no lesson on this server. Here are all of them."
        numbers = {str(number + 1): number for number in range(len(edition.lesson.steps))}
        last = min(self.progress.places.get(edition.key, 0), len(numbers) - 1)
        return (edition.key, numbers.get(step, last)), None

    def _arrive(self, place: Place) -> None:
        """Be at a place, in the lesson as it is now. Its author may have changed or deleted it."""
        self._edition = self.library.find(place[0]) if place else None
        if place and self._edition:
            place = (self._edition.key, min(place[1], len(self.lesson.steps) - 1))
        if (place := self._edition and place) == self.place and place in self._histories:
            return
        if place != self.place:
            self.place, self.picked = place, ""
        self.history = self._histories.get(place) or History(self._first_state() if place else None)
        if place and self.step.question is None and place not in self.progress.done:
            self.progress.note(*place, is_done=True)

    def _forget(self, key: str) -> None:
        self.progress.forget(key)
        for of_steps in (self._histories, self.found):
            for place in [place for place in of_steps if place and place[0] == key]:
                del of_steps[place]

    def _first_state(self) -> Any:
        """Return a step's first state. A finished exercise stays done, unless its goal must be read off a fit."""
        start, exercise = self.step.start, self.step.exercise
        if exercise is None or exercise.needs_fits or self.place not in self.progress.done:
            return start
        return exercise.goal(Results(start, {}) if isinstance(start, Scenario) else start)

    def _move(self, history: History[Any]) -> None:
        if (
            self.place
            and self.step.exercise
            and self.is_done
            and (before := self.before).is_final
            and (now := self.now).is_final
        ):
            self.found[self.place] = self.step.result(before, now)
        self.history = self._histories[self.place] = history
        if self.place and self.is_done:
            self.progress.note(*self.place, is_done=True)


def student_of(tab: Tab) -> Student:
    if "student" not in tab.held:
        tab.held["student"] = Student(tab)
    return tab.held["student"]
