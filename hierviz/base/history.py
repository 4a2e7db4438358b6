"""Undo and redo, for any immutable value."""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

MOST_STEPS = 40

Value = TypeVar("Value")


@dataclass(frozen=True)
class Step(Generic[Value]):
    """A change, and the value on its far side."""

    title: str
    """What was done, such as "Changed the split"."""
    value: Value
    replaces_work: bool = False
    """Whether the person should be told, with an offer to undo it."""


@dataclass(frozen=True)
class History(Generic[Value]):
    present: Value
    past: tuple[Step[Value], ...] = ()
    future: tuple[Step[Value], ...] = ()
    """The steps that redo can reach. Here and in `past`, the nearest comes last."""
    revision: int = 0
    """A number that rises with every change, undo and redo."""

    def then(self, step: Step[Value]) -> "History[Value]":
        if step.value == self.present:
            return self
        past = (*self.past, replace(step, value=self.present))
        return History(step.value, past[-MOST_STEPS:], (), self.revision + 1)

    def amended(self, value: Value) -> "History[Value]":
        """Make a change that is undone together with the last."""
        return History(value, self.past, (), self.revision + 1)

    def undone(self) -> "History[Value]":
        if not self.past:
            return self
        step = self.past[-1]
        return History(step.value, self.past[:-1], (*self.future, replace(step, value=self.present)), self.revision + 1)

    def redone(self) -> "History[Value]":
        if not self.future:
            return self
        step = self.future[-1]
        return History(step.value, (*self.past, replace(step, value=self.present)), self.future[:-1], self.revision + 1)

    def values(self) -> list[Value]:
        """Return all that undo and redo can reach."""
        return [self.present, *(step.value for step in (*self.past, *self.future))]
