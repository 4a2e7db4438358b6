"""The quick answer that a run shows while its own training warms up."""

from collections.abc import Callable

from hierviz.base.arrays import Array
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.plan import Plan
from hierviz.models.training import Training

LONG_SECONDS = 180.0
"""A run that would take longer than this stops at its quick answer, to ask."""
PACING_SECONDS = 4.0
"""How long the run's own training is watched before its pace is judged."""


class Preview:
    """A quick fit ahead of a run's own. It is not part of a checkpoint, so it starts again if it is interrupted."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.training: Training | None = None
        self.answer: AnyFitted | None = None
        self.is_kept = False
        """Whether the run was stopped for this answer, which then stays even if its own results have come since."""
        self.expected_seconds: float | None = None
        """How long the run would have taken, if it stopped to ask."""
        self._may_take_long = False
        self._first_seen: tuple[float, float] | None = None

    def advance(self, begin: Callable[[], tuple[Plan, Training]], cancel: Array) -> None:
        if self.training is None:
            self.plan, self.training = begin()
        training = self.training
        training.step(0, cancel)
        if training.remaining(0):
            return
        if training.wants_more():
            training.extend()
        else:
            self.answer, self.training = self.so_far(), None

    def so_far(self) -> AnyFitted | None:
        training = self.training
        return Fitted.of(self.plan, training.results()) if training and training.has_results else self.answer

    def foresees_a_long_wait(self, training: Training, seconds: float) -> bool:
        """Return whether the run would take long, by its pace since it first had results, and so after compiling."""
        if self._may_take_long or not training.has_results:
            return False
        then, before = self._first_seen = self._first_seen or (seconds, training.progress)
        if seconds - then >= PACING_SECONDS and training.progress > before:
            expected = (seconds - then) / (training.progress - before)
            self.expected_seconds = expected if expected > LONG_SECONDS else None
        return self.expected_seconds is not None

    def go_on(self) -> None:
        """Let the run go on to its own answer, however long that takes."""
        self.is_kept, self.expected_seconds, self._may_take_long = False, None, True
