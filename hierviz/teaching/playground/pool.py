"""Passing jobs that visitors share. A class that opens one link waits for one computation."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeVar, cast
from weakref import WeakSet

from hierviz.base import limits
from hierviz.jobs.job import Job, Status
from hierviz.jobs.runner import Runner

MOST_SPARE, MOST_SPARE_BYTES = 40, 100 * limits.MB
"""The most, and the most bytes, of the jobs that nobody holds. They are kept for whoever comes next."""

Shared = TypeVar("Shared", bound=Job)


@dataclass
class _Shared:
    job: Job
    holders: WeakSet[object] = field(default_factory=WeakSet)
    """Those who use the job. A tab that has closed drops out by itself."""


class Pool:
    """Shared jobs. Each follows from its key alone, and nobody steers it. To pause or extend one, take a copy."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._lock = runner, threading.Lock()
        self._entries: dict[Hashable, _Shared] = {}

    def take(self, key: Hashable, holder: object, make: Callable[[], Shared]) -> Shared:
        with self._lock:
            entry = self._entries.pop(key, None)
            if entry is None or entry.job.status == Status.FAILED:
                entry = _Shared(make())
            entry.holders.add(holder)
            self._entries[key] = entry
            self._trim()
        return cast(Shared, entry.job)

    def holds(self, job: Job) -> bool:
        with self._lock:
            return any(entry.job is job for entry in self._entries.values())

    def leave(self, job: Job, holder: object) -> None:
        """Let go of a job. A job that is unfinished, or that was never shared, ends with its last holder."""
        with self._lock:
            key = next((key for key, entry in self._entries.items() if entry.job is job), None)
            if key is not None:
                self._entries[key].holders.discard(holder)
                if self._entries[key].holders or job.status == Status.DONE:
                    return
                del self._entries[key]
            self._runner.halt(job, Status.DISCARDED)

    def _trim(self) -> None:
        spare = [key for key, entry in reversed(self._entries.items()) if not entry.holders]
        n_bytes = 0
        for number, key in enumerate(spare):
            n_bytes += self._entries[key].job.resident_bytes
            if number >= MOST_SPARE or n_bytes > MOST_SPARE_BYTES:
                self._runner.halt(self._entries.pop(key).job, Status.DISCARDED)
