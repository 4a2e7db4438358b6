"""The passing fits of one open Playground or lesson. A new scenario cancels those that it outdates."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hierviz.base.errors import InputError
from hierviz.data.tables.splits import hold_out
from hierviz.jobs.job import Job, Status
from hierviz.jobs.runner import Runner
from hierviz.jobs.runs.run import Run
from hierviz.models.catalogue import CATALOGUE
from hierviz.teaching.playground.pool import Pool
from hierviz.teaching.playground.repeats import Repeats
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import Scenario

FIRST_BURST = 0.2
PLAY_SECONDS = 4.0
"""The seconds that the rest of a watched fit takes. Its first share comes at once, and waits while that is drawn."""
STEP_SHARE = 0.02
_NO_LIMIT = 1e6  # as a share of a fit
PATIENCE = 0.35
"""The seconds that a change waits for first results, so that the redraw it causes can already show them."""
MOST_PATIENCE = 8
"""On a crowded server it waits up to so many times as long. Drawing a blank page first would delay everyone."""


class Stage:
    """One tab's fits. They come from a pool that others share, until a person watches or steers them."""

    def __init__(self, runner: Runner, owner: str, pool: Pool | None = None) -> None:
        self._runner, self._owner, self._pool = runner, owner, pool or Pool(runner)
        self.is_watched = False
        """Whether the traces are on show."""
        self.lacks_kernels = False
        """Whether the kernels are still compiling. Quick fits then stand in, and models that have none wait."""
        self._scenario = Scenario()
        self._seen: dict[str, Scenario] = {}
        """What each model was fitted on."""
        self._changed_at = 0.0
        self._repeats: Repeats | None = None
        self.runs: dict[str, Run] = {}
        self.problem: str | None = None

    @property
    def is_active(self) -> bool:
        return any(job.is_active for job in self._jobs)

    def is_blank(self) -> bool:
        """Return whether a fit has yet to give its first results, once it has had its `PATIENCE`."""
        self._await(at_rest=False)
        return any(run.is_active and not run.snapshot for run in self.runs.values())

    @property
    def is_playing(self) -> bool:
        return any(run.is_active for run in self.runs.values())

    @property
    def can_go_on(self) -> bool:
        return any(run.status != Status.DONE or _can_extend(run) for run in self.runs.values())

    @property
    def problems(self) -> list[str]:
        failures = [f"{job.name} failed. {job.error}" for job in self._jobs if job.status == Status.FAILED]
        return [self.problem] if self.problem else failures

    def show(self, scenario: Scenario, *, with_repeats: bool = False) -> None:
        self._scenario, fitted = scenario, replace(scenario, sampler="quick") if self.lacks_kernels else scenario
        keys = [key for key in scenario.fitted_models if CATALOGUE[key].quick or not self.lacks_kernels]
        if (seen := {key: fitted.seen_by(key) for key in keys}) != self._seen:
            kept = {key: run for key, run in self.runs.items() if self._seen[key] == seen.get(key)}
            self._seen = seen
            self._restart(kept, pause_at=None)
        key = scenario.model_with("pooling") or ""
        if self._repeats and self._repeats.scenario != self._seen.get(key):
            self._pool.leave(self._repeats, self)
            self._repeats = None
        if with_repeats and key in self.runs and "samples" in scenario.pictures and not self.lacks_kernels:
            make = partial(Repeats, self._seen[key], key, self.runs[key].memory)
            self._repeats = self._pool.take(("repeats", self._seen[key]), self, make)
            self._keep_going(self._repeats)

    def results(self) -> Results:
        """Return the results as they stand. Asking keeps the fits going."""
        for job in self._jobs:
            job.last_seen = time.monotonic()
            if self._pool.holds(job):
                self._keep_going(job)
        self._await(at_rest=False)
        return Results(self._scenario, self.runs, self._repeats, self.lacks_kernels, " ".join(self.problems))

    def final_results(self, scenario: Scenario, *, with_repeats: bool = False) -> Results:
        """Wait for what a page would show of a scenario once its fits have ended."""
        self.show(scenario, with_repeats=with_repeats)
        while not (results := self.results()).is_final:
            if self.problems:
                raise InputError(" ".join(self.problems))
            time.sleep(0.02)
        return results

    def play(self) -> None:
        """Go on, or draw more if all have finished."""
        self._take_over()
        finished = all(run.status == Status.DONE for run in self.runs.values())
        for run in self.runs.values():
            if run.status != Status.DONE or (finished and _can_extend(run)):
                run.pause_at = None
                self._submit(run)

    def pause(self) -> None:
        self._take_over()
        for run in self.runs.values():
            self._runner.halt(run, Status.PAUSED, self._owner)
        self._come_to_rest()

    def step(self) -> None:
        self.pause()
        for run in self.runs.values():
            planned = run.checkpoint.n_steps if run.checkpoint else 0
            run.pause_at = run.steps_taken + max(round(STEP_SHARE * planned), 1)
            self._submit(run)
        self._come_to_rest()

    def reset(self) -> None:
        """Go back to the first iteration, paused."""
        self._restart({}, pause_at=1)
        self._come_to_rest()

    @property
    def _jobs(self) -> list[Job]:
        return [*self.runs.values(), *([self._repeats] if self._repeats else [])]

    def _restart(self, kept: dict[str, Run], pause_at: int | None) -> None:
        for run in self.runs.values():
            if run not in kept.values():
                self._pool.leave(run, self)
        self.problem, self._changed_at = None, time.monotonic()
        is_own = self.is_watched or pause_at is not None
        try:
            self.runs = {key: kept.get(key) or self._run_of(key, is_own=is_own) for key in self._seen}
            for run in self.runs.values():
                run.pause_at = pause_at
                self._keep_going(run)
        except InputError as error:
            self.runs, self.problem = {}, str(error)

    def _run_of(self, key: str, *, is_own: bool) -> Run:
        seen = self._seen[key]
        if is_own:
            return _new_run(seen, self._allowance)
        return self._pool.take(seen, self, partial(_new_run, seen, _unwatched_allowance))

    def _take_over(self) -> None:
        """Swap each shared fit for a copy that this stage may steer."""
        for key, run in self.runs.items():
            if self._pool.holds(run):
                self.runs = self.runs | {key: run.fork()}
                self.runs[key].allowance = self._allowance
                self._pool.leave(run, self)

    def _allowance(self, seconds: float) -> float:
        if self.is_watched and seconds > PATIENCE:
            return FIRST_BURST + (seconds - PATIENCE) / PLAY_SECONDS
        return _unwatched_allowance(seconds)

    def _keep_going(self, job: Job) -> None:
        if job.status in (Status.WAITING, Status.PAUSED):
            self._submit(job)

    def _submit(self, job: Job) -> None:
        job.last_seen = time.monotonic()
        self._runner.submit(job, self._owner)

    def _come_to_rest(self) -> None:
        self._changed_at = time.monotonic()
        self._await(at_rest=True)

    def _await(self, *, at_rest: bool) -> None:
        def is_awaited(run: Run) -> bool:
            return run.is_active and (at_rest or not run.snapshot)

        while any(map(is_awaited, self.runs.values())):
            crowding = min(self._runner.crowding, MOST_PATIENCE)
            if time.monotonic() > self._changed_at + crowding * PATIENCE:
                return
            time.sleep(0.01 * crowding)


def _new_run(seen: Scenario, allowance: Callable[[float], float]) -> Run:
    [key], data = seen.models, seen.data()
    if data.y.nunique() < 2:
        remedy = "Ask for more rows." if seen.points is None else "Paint some, or press Unpaint."
        raise InputError(f"It takes rows of two classes to fit. {remedy}")
    run = Run.of(seen.estimator(key), data, hold_out(data, 0.0, 0), CATALOGUE[key].title)
    run.is_transient, run.allowance = True, allowance
    return run


def _can_extend(run: Run) -> bool:
    """Return whether a fit that has ended has more to draw, as a quick or an exact one has not."""
    return not run.plan.is_approximate and run.snapshot is not None and run.snapshot.fitted.can_train_more


def _unwatched_allowance(seconds: float) -> float:
    return FIRST_BURST if seconds <= PATIENCE else _NO_LIMIT
