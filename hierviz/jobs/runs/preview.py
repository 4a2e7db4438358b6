"""The quick answer that a run shows while its own training warms up."""

from collections.abc import Callable

from hierviz.base.arrays import Array
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.plan import Plan
from hierviz.models.training import Training

LONG_SECONDS = 180.0
"""A run that would take longer than this stops at its quick answer, to ask."""
SURELY_LONG = 3.0
"""An estimate of this many times `LONG_SECONDS` needs no check of the pace."""
PACING_SECONDS = 4.0
"""How long the run's own training is watched before its pace is judged."""


class Preview:
    """A quick fit ahead of a run's own. It is not part of a checkpoint, so it starts again if it is interrupted."""

    def __init__(self, plan: Plan, foreseen_seconds: float | None = None) -> None:
        """`foreseen_seconds` is an estimate for the run's own training, from its size alone."""
        self.plan, self._foreseen_seconds = plan, foreseen_seconds or 0.0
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

    def foresees_a_long_wait(self, training: Training | None, seconds: float) -> bool:
        """Return whether the run would take long, by its size or else by its pace."""
        if self._may_take_long:
            return False
        if self._foreseen_seconds > SURELY_LONG * LONG_SECONDS:
            self.expected_seconds = self._foreseen_seconds
        elif training and (expected := self._seconds_at_its_pace(training, seconds)) > LONG_SECONDS:
            self.expected_seconds = expected
        return self.expected_seconds is not None

    def _seconds_at_its_pace(self, training: Training, seconds: float) -> float:
        """Go by the pace since it first had results, and so after compiling. Give 0 until that is known."""
        if not training.has_results:
            return 0.0
        then, before = self._first_seen = self._first_seen or (seconds, training.share_of_work)
        done = training.share_of_work - before
        return (seconds - then) / done if seconds - then >= PACING_SECONDS and done > 0 else 0.0

    def go_on(self) -> None:
        """Let the run go on to its own answer, however long that takes."""
        self.is_kept, self.expected_seconds, self._may_take_long = False, None, True
