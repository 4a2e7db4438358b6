"""The background runner: a few threads that take short tasks from jobs, fairly, within one memory budget."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable

from hierviz.base import limits
from hierviz.base.errors import CancelledError, InputError
from hierviz.base.threads import core_count, give_way, single_threaded_blas
from hierviz.jobs.job import Job, Status, Task

RUNNING_JOBS = 2
"""How many of one owner's jobs run at once. The rest wait, so that the first ones finish sooner."""
ABANDONED_SECONDS = 20.0
HALF_LIFE = 2.0
"""The next task goes to whoever has had least time lately, and this is how many seconds "lately" means."""
HEAD_START = 0.5
"""The seconds of work for which a job goes first while a page stands blank for it."""

_log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self, workers: int | None = None, resident: Callable[[], int] = lambda: 0, *, gives_way: bool = False
    ) -> None:
        """Set up a runner. `resident` gives the bytes that data sets and results take out of the memory budget.

        If it `gives_way`, pages come before work. That suits a class, but slows a lone user's fits beside any program.
        """
        self._n_workers = workers or core_count()
        self._resident, self._gives_way = resident, gives_way
        self._owners: dict[Job, str] = {}
        self._usage: dict[object, float] = {}
        self._clock = time.monotonic()
        self._changed = threading.Condition()
        self._live_workers = 0

    def submit(self, job: Job, owner: str = "") -> None:
        """Start a job, or resume one."""
        if job.memory > limits.server_bytes():
            raise InputError(
                f"This needs about {job.memory // limits.MB:,} MB, and the server's whole budget is "
                f"{limits.server_bytes() // limits.MB:,} MB (HIERVIZ_SERVER_MEMORY_MB)."
            )
        with self._changed:
            queued = [other for other in self.jobs(owner) if other is not job and not other.is_transient]
            if not job.is_transient and len(queued) >= limits.QUEUED_JOBS:
                raise InputError(f"{len(queued)} fits are running or waiting, which is the limit. Stop one, or wait.")
            if job.status not in (Status.WAITING, Status.RUNNING):
                job.prepare_to_resume()
            self._watch(job, owner)

    def halt(self, job: Job, status: Status, owner: str = "") -> None:
        with self._changed:
            job.halt(status)
            self._watch(job, owner)

    def jobs(self, owner: str | None = None) -> list[Job]:
        """Return the jobs that are running or waiting."""
        with self._changed:
            live = [job for job in self._owners if job.status in (Status.WAITING, Status.RUNNING)]
            return [job for job in live if owner in (None, self._owners[job])]

    @property
    def crowding(self) -> int:
        """Return how many times less often to look at a job, lest that starve it: 1, 2, 4… about half the owners."""
        with self._changed:
            n_owners = len(set(self._owners.values()))
        return 1 << max(n_owners.bit_length() - 2, 0)

    def wait(self, job: Job, report: Callable[[], object] = lambda: None) -> None:
        """Block until a job comes to rest. On Ctrl-C it is stopped, and keeps what it has."""
        try:
            while job.is_active:
                report()
                time.sleep(0.02)
        except KeyboardInterrupt:
            self.halt(job, Status.STOPPED)
            self.wait(job)

    def _watch(self, job: Job, owner: str) -> None:
        self._owners.setdefault(job, owner)
        self._changed.notify_all()
        while self._live_workers < self._n_workers:
            self._live_workers += 1
            threading.Thread(target=self._work, name="hierviz-worker", daemon=True).start()

    def _work(self) -> None:
        if self._gives_way:
            give_way()
        with single_threaded_blas():
            while claimed := self._next_task():
                self._perform(*claimed)

    def _next_task(self) -> tuple[Job, Task] | None:
        """Wait for a task. A worker ends when no job is left."""
        with self._changed:
            while True:
                self._tidy()
                if not self._owners:
                    self._live_workers -= 1
                    return None
                self._admit()
                for job in sorted(self._owners, key=self._place_in_line):
                    if task := job.claim():
                        job.busy.add(task.key)
                        return job, task
                self._changed.wait(0.05)

    def _place_in_line(self, job: Job) -> tuple[float, ...]:
        """Put first results first, in the order of asking. Taking turns would make them all come with the last."""
        used = self._usage.get(job, 0)
        if job.is_awaited and used < HEAD_START:
            return (0,)
        return (1, self._usage.get(self._owners[job], 0), used)

    def _perform(self, job: Job, task: Task) -> None:
        began, problem = time.monotonic(), None
        try:
            task.work()
        except CancelledError:
            pass
        except InputError as error:
            problem = str(error)
        except Exception as error:  # one job's fault must not take a worker from the others
            _log.exception("%s failed", job.name)
            problem = "It ran out of memory." if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"
        with self._changed:
            if problem and job.status != Status.DISCARDED:
                job.halt(Status.FAILED)
                job.status, job.error = Status.FAILED, job.error or problem
            job.busy.discard(task.key)
            for key in (job, self._owners[job]):
                self._usage[key] = self._usage.get(key, 0) + time.monotonic() - began
            self._changed.notify_all()

    def _tidy(self) -> None:
        now = time.monotonic()
        elapsed, self._clock = now - self._clock, now
        for job in list(self._owners):
            if job.is_transient and job.status == Status.RUNNING and now - job.last_seen > ABANDONED_SECONDS:
                job.halt(Status.PAUSED)
            if job.status == Status.RUNNING:
                job.seconds += elapsed
            if not job.is_active:
                del self._owners[job]
        present = {*self._owners, *self._owners.values()}
        self._usage = {key: used * 0.5 ** (elapsed / HALF_LIFE) for key, used in self._usage.items() if key in present}

    def _admit(self) -> None:
        """Start waiting jobs, oldest first, where they fit. With nothing running, one starts whatever is resident."""
        waiting = [job for job in self._owners if job.can_start]
        if not waiting:
            return
        running = [job for job in self._owners if job.status == Status.RUNNING]
        turns = Counter(self._owners[job] for job in running if not job.is_transient)
        free = limits.server_bytes() - self._resident() - sum(job.memory for job in running)
        for job in waiting:
            if (job.is_transient or turns[self._owners[job]] < RUNNING_JOBS) and (job.memory <= free or not running):
                job.status = Status.RUNNING
                running.append(job)
                turns[self._owners[job]] += not job.is_transient
                free -= job.memory
