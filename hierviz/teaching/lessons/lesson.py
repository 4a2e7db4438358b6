"""A lesson is a few steps. Each has one idea, asks for a prediction, and may set an exercise with one control.

A step's state is a Playground scenario or a toy. What is shown of a scenario is its `Results`, and a toy shows itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from hierviz.base.notices import Kind

Shown = Any


class Viewing(NamedTuple):
    """How a scenario is looked at. No fit depends on it."""

    focus: str = ""
    """A node that counts as picked until another is."""
    by_group: bool = False
    with_true_boundaries: bool = False
    is_disguised: bool = False
    """Whether the colours follow the first tree on show, so that they do not give the true one away."""


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[str, ...]
    right: int | None
    """None is a question with no right answer."""

    def said(self, answer: int) -> str:
        return f"You said: {self.answers[answer].rstrip('.')}."

    def marked(self, answer: int) -> tuple[str, Kind]:
        if self.right is None:
            return self.said(answer), "info"
        if answer == self.right:
            return f"✓ {self.said(answer)} Right.", "good"
        return f"{self.said(answer)} The answer: {self.answers[self.right].rstrip('.')}.", "warning"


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
    """The step's prose, with ** about what is bold."""
    start: Any
    pictures: tuple[str, ...]
    question: Question | None
    result: Callable[[Shown, Shown], str]
    """Words with the numbers on screen, from what was shown at the start and what is shown now."""
    holds: Callable[[Shown, Shown], bool] | None = None
    """Whether those words and the right answer are true. Tests and benchmarks ask this of built-in steps."""
    exercise: Exercise | None = None
    veiled: tuple[str, ...] | None = None
    """The pictures until the prediction is made, if the others would give it away."""
    equation: str = ""
    free_controls: tuple[str, ...] = ()
    """Controls to play with, in a step with no exercise."""
    viewing: Viewing = field(default_factory=Viewing)

    @property
    def controls(self) -> tuple[str, ...]:
        return (self.exercise.control,) if self.exercise else self.free_controls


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
