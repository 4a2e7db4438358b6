"""The lesson and step that this browser tab is at, kept in step with the address."""

import time
from dataclasses import replace
from typing import Any

import streamlit as st

from hierviz.base.errors import InputError
from hierviz.base.history import History
from hierviz.data.trees.tree import Hierarchy
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.lessons.lesson import LessonStep, Shown
from hierviz.teaching.lessons.progress import Progress
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import Scenario
from hierviz.ui.playground.bench import Bench, new_stage
from hierviz.ui.tab import Tab

Place = tuple[str, int] | None
"""A lesson's key and a step's number from 0, or the list of lessons."""
STALE_SECONDS = 0.6
"""For so long after a place is left, a poll may still report its address."""


class Student(Bench[Any]):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab, None)
        self.progress, self._first_stage = Progress.of(tab.space.store), new_stage(tab)
        self.place: Place = None
        self.problem: str | None = None
        """What was wrong with the link that was opened."""
        self._left: dict[Place, float] = {}
        self._finished: dict[Place, Any] = {}
        """The state in which each exercise was done."""
        self.found: dict[Place, str] = {}
        """Each exercise's result as it last stood, so that it stays while the student goes on exploring."""

    @property
    def step(self) -> LessonStep:
        assert self.place is not None
        return LESSONS[self.place[0]].steps[self.place[1]]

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
        if self.needs_fits:
            self.stage.show(self.state, with_repeats="samples" in self.step.pictures and self.answer is not None)
            if self.step.exercise and self.answer is not None:
                self._first_stage.show(self.step.start)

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
        return self.answer is not None and (exercise is None or exercise.is_done(self.before, self.state))

    # Actions. Each names the place at which it was asked for, so that a double click cannot reach the next step.

    def go(self, place: Place) -> None:
        self._left[self.place] = time.monotonic()
        self._arrive(place)
        if place:
            self.progress.note(*place)

    def predict(self, place: tuple[str, int], answer: int) -> None:
        if place == self.place and self.answer is None:
            self.progress.note(*place, answer, is_done=self.step.exercise is None)

    def predict_again(self, place: tuple[str, int]) -> None:
        if place == self.place and place not in self.progress.done:
            self.progress.withdraw_answer(*place)
            self._arrive(place)

    def show_me(self, place: Place) -> None:
        if place == self.place and self.step.exercise and (before := self.before).is_final:
            self.set("Did the exercise", self.step.exercise.goal(before))

    def start_again(self, key: str) -> None:
        self.progress.forget(key)
        self._finished = {place: state for place, state in self._finished.items() if place and place[0] != key}
        self.found = {place: words for place, words in self.found.items() if place in self._finished}
        self.go((key, 0))

    def edit_tree(self, tree: Hierarchy | None) -> None:
        if not self.needs_fits or tree is None or set(tree.leaves) != set(self.state.tree.leaves):
            raise InputError("In a lesson, classes can only be moved. The Playground lets you add and remove them.")
        self.set("Edited the tree", self.state.with_tree(tree))

    def advance(self, place: Place, moves: int, last: int) -> None:
        if place == self.place:
            self.set("Went on", replace(self.state, moves=min(self.state.moves + moves, last)))

    def follow_address(self, *, has_acted: bool) -> None:
        """Keep place and address in step. A click can bring an old address, and the Back button brings no click."""
        place, problem = self._place_in_address()
        is_stale = time.monotonic() < self._left.get(place, -STALE_SECONDS) + STALE_SECONDS
        if place != self.place and not is_stale and not (has_acted and self._left):
            self._arrive(place)
        self.problem = problem
        address = {"lesson": self.place[0], "step": str(self.place[1] + 1)} if self.place else {}
        if address != {name: st.query_params[name] for name in ("lesson", "step") if name in st.query_params}:
            st.query_params.from_dict(address)

    def _place_in_address(self) -> tuple[Place, str | None]:
        """Return the address's place, and any problem. A link with no step opens at the student's own."""
        key, step = st.query_params.get("lesson"), st.query_params.get("step", "")
        if key not in LESSONS:
            return None, key and "That link names no lesson. Here are all of them."
        numbers = {str(number + 1): number for number in range(len(LESSONS[key].steps))}
        return (key, numbers.get(step, min(self.progress.places.get(key, 0), len(numbers) - 1))), None

    def _arrive(self, place: Place) -> None:
        self.place, self.picked = place, ""
        self.history = History(self._finished.get(place) or self._first_state() if place else None)

    def _first_state(self) -> Any:
        """Return a step's first state. A finished exercise stays done, unless its goal must be read off a fit."""
        start, exercise = self.step.start, self.step.exercise
        if exercise is None or exercise.needs_fits or self.place not in self.progress.done:
            return start
        return exercise.goal(Results(start, {}) if isinstance(start, Scenario) else start)

    def _move(self, history: History[Any]) -> None:
        if self.place and self.is_done and (before := self.before).is_final and (now := self.now).is_final:
            self.found[self.place] = self.step.result(before, now)
        super()._move(history)
        if self.place and self.is_done:
            self._finished[self.place] = self.state
            self.progress.note(*self.place, is_done=True)


def student_of(tab: Tab) -> Student:
    if "student" not in tab.held:
        tab.held["student"] = Student(tab)
    return tab.held["student"]
