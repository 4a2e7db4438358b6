"""What the runner runs: anything that can hand out short tasks, and be paused between them."""

import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from datetime import datetime
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

from hierviz.base.threads import new_cancel_flag

PACING_SECONDS, FEWEST_RISES = 90.0, 4


class Status(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    PAUSED = "paused"
    STOPPED = "stopped"
    DONE = "done"
    FAILED = "failed"
    DISCARDED = "discarded"


class Task(NamedTuple):
    key: Hashable
    """Two tasks with one key never run at once."""
    work: Callable[[], object]


def new_id() -> str:
    return secrets.token_hex(6)


class Job(ABC):
    def __init__(self, name: str, memory: int) -> None:
        self.id = new_id()
        self.name = name
        self.created = datetime.now().astimezone()
        self.memory = memory
        """Bytes that it needs while it runs."""
        self.status = Status.WAITING
        self.error = ""
        self.notices: list[str] = []
        self.save_problem: str | None = None
        """Why its last state is not in the store."""
        self.provenance: dict[str, Any] = {}
        """What it was made from, as JSON. `inputs` names the data, tree and split by their content."""
        self.is_transient = False
        """Whether it is a Playground fit, which never waits for a turn, and is dropped once nobody watches it."""
        self.last_seen = time.monotonic()
        self.save: Callable[[Job], None] = lambda _job: None
        self.saving = threading.Lock()
        self.seconds = 0.0
        """Time spent running."""
        self.expected_seconds: float | None = None
        """How long it was expected to run, before it began."""
        self.busy: set[Hashable] = set()
        self.cancel = new_cancel_flag()
        self._settled = True
        self._next_due: dict[str, float] = {}
        self._pace: list[tuple[float, float]] = []

    @property
    @abstractmethod
    def progress(self) -> float: ...

    @abstractmethod
    def describe(self) -> str:
        """Say where it stands, in a few words."""

    @abstractmethod
    def _claim(self) -> Task | None:
        """Return the next task of a running job, or None if it must wait for those in `busy`."""

    @abstractmethod
    def _settle(self) -> None:
        """Bring results up to date, now that no task runs."""

    @abstractmethod
    def _release(self) -> None:
        """Let go of working memory."""

    @property
    def is_active(self) -> bool:
        """Return whether it will still change without anyone asking."""
        return self.status in (Status.WAITING, Status.RUNNING) or not self._settled or bool(self.busy)

    @property
    def has_follow_ups(self) -> bool:
        """Return whether other jobs are at work on its behalf."""
        return False

    @property
    def resident_bytes(self) -> int:
        """Return what it holds at rest, if that is worth counting."""
        return 0

    @property
    def can_start(self) -> bool:
        return self.status == Status.WAITING and self._settled and not self.busy

    @property
    def seconds_left(self) -> float | None:
        """Estimate the time left. As the job goes on, its pace counts for more, and what was expected for less."""
        if self.status != Status.RUNNING:
            return None
        by_pace = self._seconds_left_at_this_pace()
        if self.expected_seconds is None or (expected := self.expected_seconds - self.seconds) <= 0:
            return by_pace
        return expected if by_pace is None else expected + self.progress * (by_pace - expected)

    def _seconds_left_at_this_pace(self) -> float | None:
        """Go by the times at which progress was lately seen to rise, once there have been a few."""
        now, progress = time.monotonic(), self.progress
        self._pace = [(t, p) for t, p in self._pace if now - t < PACING_SECONDS and p <= progress]
        if not self._pace or self._pace[-1][1] < progress:
            self._pace.append((now, progress))
        rises = self._pace[1:]  # the first time is only when someone began to look
        if len(rises) < FEWEST_RISES or rises[-1][0] - rises[0][0] < 3:
            return None
        (then, before), (last, _) = rises[0], rises[-1]
        return (1 - progress) * (last - then) / (progress - before)

    @property
    def is_awaited(self) -> bool:
        """Return whether a page has nothing to show until this job's first results."""
        return False

    def claim(self) -> Task | None:
        """Hand out the next task, if there is one. The runner calls this under its lock."""
        if self.status == Status.RUNNING:
            checkpoint = None if self.is_transient else self._periodic("save", 2.0, lambda: self.save(self))
            return checkpoint or self._claim()
        if self._settled or self.busy:
            return None
        self.busy.add("settle")  # before `_settled`, so that `is_active` never flickers
        self._settled = True
        return Task("settle", self._come_to_rest)

    def halt(self, status: Status) -> None:
        """Pause, stop, fail or discard. Steps under way are abandoned, and what came before them is kept."""
        if self.status in (Status.WAITING, Status.RUNNING, Status.PAUSED) or status == Status.DISCARDED:
            self._settled = False
            self.status = status
            self.cancel[0] = 1

    def prepare_to_resume(self) -> None:
        self.cancel, self.error, self._pace = new_cancel_flag(), "", []
        self.notices = []
        self.status = Status.WAITING

    def _come_to_rest(self) -> None:
        try:
            if self.status != Status.DISCARDED:
                self._settle()
        finally:
            self._release()
            if self.status != Status.DISCARDED:
                self.save(self)

    def _periodic(self, key: str, interval: float, work: Callable[[], object]) -> Task | None:
        """Return a chore if it is due: every `interval` seconds, or less often if it takes over a tenth of the time."""
        if key in self.busy or time.monotonic() < self._next_due.get(key, 0):
            return None
        return Task(key, partial(self._timed, key, interval, work))

    def _timed(self, key: str, interval: float, work: Callable[[], object]) -> None:
        began = time.thread_time()
        work()
        self._next_due[key] = time.monotonic() + max(interval, 10 * (time.thread_time() - began))
