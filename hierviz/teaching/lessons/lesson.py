"""A lesson is a few steps. Each has one idea, asks for a prediction, and may set an exercise with one control.

A step's state is a Playground scenario or a toy. What is shown of a scenario is its `Results`, and a toy shows itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

Shown = Any


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[str, ...]
    right: int


@dataclass(frozen=True)
class Exercise:
    task: str
    control: str
    goal: Callable[[Shown], Any]
    """The state that it aims at, from what was shown at the step's start."""
    accepts: Callable[[Shown, Any], bool] | None = None
    """Whether a state is near enough, if others than the goal are."""
    needs_fits: bool = False
    """Whether the goal depends on the fits at the start, and not on the state alone."""

    def is_done(self, before: Shown, state: Any) -> bool:
        return self.accepts(before, state) if self.accepts else state == self.goal(before)


@dataclass(frozen=True)
class LessonStep:
    text: str
    """The step's prose, in Markdown."""
    start: Any
    pictures: tuple[str, ...]
    question: Question
    result: Callable[[Shown, Shown], str]
    """Words with the numbers on screen, from what was shown at the start and what is shown now."""
    holds: Callable[[Shown, Shown], bool]
    """Whether those words and the right answer are true. The tests and `benchmarks/lessons.py` ask."""
    exercise: Exercise | None = None
    veiled: tuple[str, ...] | None = None
    """The pictures until the prediction is made, if the others would give it away."""
    equation: str = ""


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    steps: tuple[LessonStep, ...]


def changing(**values: Any) -> Callable[[Shown], Any]:
    return lambda before: replace(before.state, **values)


class Toy:
    """A state so small that all its numbers are worked out at once."""

    is_final = True

    @property
    def state(self) -> Any:
        return self
