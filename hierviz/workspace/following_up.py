"""Starting the further work that a page wants of a run on show. Asking again keeps that work going."""

import threading
import time
from collections.abc import Callable, Sequence

from hierviz.base.arrays import Array
from hierviz.data.tables.table import Table
from hierviz.jobs.job import Job, Status
from hierviz.jobs.runner import Runner
from hierviz.jobs.runs import explorer, refits
from hierviz.jobs.runs.explorer import Explorer, Question
from hierviz.jobs.runs.follow_ups import FollowUp
from hierviz.jobs.runs.run import Run
from hierviz.workspace import classifying
from hierviz.workspace.classifying import Classifying


def is_at_rest(run: Run) -> bool:
    return not run.is_active and run.snapshot is not None and run.status != Status.DISCARDED


def can_refit(run: Run) -> bool:
    return is_at_rest(run) and refits.can_refit(run)


class FollowUps:
    def __init__(self, runner: Runner, owner: str) -> None:
        self._runner, self._owner, self._lock = runner, owner, threading.RLock()

    def fit_baselines(self, run: Run) -> None:
        with self._lock:
            if not ((last := run.follow_ups.get("baselines")) and last.is_active):
                self._send(run, FollowUp.of_baselines(run))

    def seek_advice(self, run: Run) -> None:
        has_labels = run.data is not None and not run.data.has_no_labels
        if is_at_rest(run) and run.status in (Status.DONE, Status.STOPPED) and has_labels and run.advice is None:
            self._seek(run, "advice", FollowUp.of_advice)

    def put_off_advice(self, run: Run) -> None:
        """Leave the cores to work that someone is waiting for."""
        if (advice := run.follow_ups.get("advice")) and advice.status in (Status.WAITING, Status.RUNNING):
            self._runner.halt(advice, Status.PAUSED, self._owner)

    def seek_twins(self, run: Run) -> Job | None:
        """Return the work on what the tree added, unless the run has that or cannot."""
        is_wanted = can_refit(run) and run.status != Status.PAUSED and refits.lacks_twins(run)
        return self._seek(run, "twins", FollowUp.of_twins) if is_wanted else None

    def seek_folds(self, run: Run) -> Job | None:
        """Return the work on a run's folds, unless it has them or cannot."""
        return self._seek(run, "folds", FollowUp.of_folds) if can_refit(run) and run.out_of_fold is None else None

    def classify(self, run: Run, table: Table, rows: Array) -> Classifying:
        with self._lock:
            job = run.follow_ups.get(classifying.NAME)
            if not isinstance(job, Classifying) or not job.is_of(run, table, rows):
                self._discard(job)
                self._send(run, job := Classifying(run, table, rows))
            return job

    def explore(self, run: Run, questions: Sequence[Question]) -> Explorer:
        with self._lock:
            job = run.follow_ups.get(explorer.NAME)
            if not isinstance(job, Explorer) or job.snapshot is not run.snapshot:
                self._discard(job)
                job = Explorer(run)
            job.last_seen = time.monotonic()
            if job.ask(questions) and job.status != Status.FAILED:
                self._send(run, job)
            return job

    def _seek(self, run: Run, name: str, plan: Callable[[Run], FollowUp]) -> Job:
        with self._lock:
            job = run.follow_ups.get(name) or plan(run)
            job.last_seen = time.monotonic()
            if job.status in (Status.WAITING, Status.PAUSED):
                self._send(run, job)
            return job

    def _send(self, run: Run, job: Job) -> None:
        self._runner.submit(job, self._owner)
        run.follow_ups = run.follow_ups | {job.name: job}

    def _discard(self, job: Job | None) -> None:
        if job is not None:
            self._runner.halt(job, Status.DISCARDED, self._owner)
