"""The passing fits of one open Playground. A new scenario cancels those of the one before."""

import time
from dataclasses import replace

from hierviz.catalogue import CATALOGUE
from hierviz.data.splits import hold_out
from hierviz.errors import InputError
from hierviz.playground.scenario import Scenario
from hierviz.runs.job import Status
from hierviz.runs.run import Run
from hierviz.runs.runner import Runner

FIRST_BURST = 0.25
PLAY_SECONDS = 4.0
"""A fit takes its first share at once, so that regions appear, and the rest slowly enough to watch."""
STEP_SHARE = 0.02
PATIENCE = 0.35
"""Seconds that a change waits for first results, so that the redraw it causes can already show them."""


class Stage:
    def __init__(self, runner: Runner, owner: str) -> None:
        self._runner, self._owner = runner, owner
        self._shown: Scenario | None = None
        self.runs: list[Run] = []
        self.problem: str | None = None

    @property
    def is_active(self) -> bool:
        return any(run.is_active for run in self.runs)

    def show(self, scenario: Scenario) -> None:
        scenario = replace(scenario, hidden=())
        if scenario != self._shown:
            self._shown = scenario
            self._restart(pause_at=None)

    def watch(self) -> None:
        for run in self.runs:
            run.last_seen = time.monotonic()

    def play(self) -> None:
        """Go on, or draw more if all have finished."""
        finished = all(run.status == Status.DONE for run in self.runs)
        for run in self.runs:
            if run.status != Status.DONE or (finished and not run.plan.is_approximate):
                self._submit(run, None)

    def pause(self) -> None:
        for run in self.runs:
            self._runner.halt(run, Status.PAUSED, self._owner)
        self._await(at_rest=True)

    def step(self) -> None:
        self.pause()
        for run in self.runs:
            planned = run.checkpoint.n_steps if run.checkpoint else 0
            self._submit(run, run.steps_taken + max(round(STEP_SHARE * planned), 1))
        self._await(at_rest=True)

    def reset(self) -> None:
        """Back to the first iteration, paused."""
        self._restart(pause_at=1)

    def _restart(self, pause_at: int | None) -> None:
        assert self._shown is not None
        for run in self.runs:
            self._runner.halt(run, Status.DISCARDED, self._owner)
        self.runs, self.problem = [], None
        try:
            data = self._shown.data()
            if data.y.nunique() < 2:
                raise InputError("It takes rows of two classes to fit. Paint some, or ask for more rows.")
            split = hold_out(data, 0.0, 0)
            self.runs = [
                Run.of(self._shown.estimator(key), data, split, CATALOGUE[key].title) for key in self._shown.models
            ]
            for run in self.runs:
                run.passing, run.allowance = True, lambda seconds: FIRST_BURST + seconds / PLAY_SECONDS
                self._submit(run, pause_at)
        except InputError as error:
            self.runs, self.problem = [], str(error)
        self._await(at_rest=pause_at is not None)

    def _submit(self, run: Run, pause_at: int | None) -> None:
        run.pause_at, run.last_seen = pause_at, time.monotonic()
        self._runner.submit(run, self._owner)

    def _await(self, *, at_rest: bool) -> None:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and any(run.is_active and (at_rest or not run.snapshot) for run in self.runs):
            time.sleep(0.004)
