"""The same fits on fresh samples from the same world, to show how much the estimates vary."""

from functools import partial
from typing import NamedTuple

import numpy as np

from hierviz.data.tables.dataset import Dataset
from hierviz.jobs.job import Job, Status, Task
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.teaching.playground.scenario import Scenario

SAMPLES = 20
BRIEF = {"sampler": "auto", "chains": 1, "warmup": 60, "draws": 120}
"""Sampler settings that are enough for a posterior mean."""


class Repeat(NamedTuple):
    rows: Dataset
    flat: AnyFitted
    pooled: AnyFitted


class Repeats(Job):
    def __init__(self, scenario: Scenario, key: str, memory: int) -> None:
        """Prepare the repeats of the model `key`, which must be one that pools."""
        super().__init__("The repeated fits", memory)
        self.is_transient, self.scenario, self._key = True, scenario, key
        self._done: dict[int, Repeat | None] = {}

    @property
    def repeats(self) -> list[Repeat]:
        return [repeat for _, repeat in sorted(self._done.copy().items()) if repeat]

    @property
    def progress(self) -> float:
        return len(self._done) / SAMPLES

    def describe(self) -> str:
        return f"Sample {len(self._done)} of {SAMPLES}"

    def _claim(self) -> Task | None:
        if waiting := [number for number in range(SAMPLES) if number not in self._done and number not in self.busy]:
            return Task(waiting[0], partial(self._fit, waiting[0]))
        if not self.busy:
            self.halt(Status.DONE)
        return None

    def _fit(self, number: int) -> None:
        """Fit one sample. One with a single class cannot be fitted, and is passed over."""
        rows = self.scenario.another_sample(number)
        keys = (CATALOGUE[self._key].flat or self._key, self._key)
        self._done[number] = Repeat(rows, *(self._fitted(key, rows) for key in keys)) if np.ptp(rows.strata) else None

    def _fitted(self, key: str, rows: Dataset) -> AnyFitted:
        plan = self.scenario.estimator(key).set_params(**BRIEF).plan(rows.X, rows.y)
        training = plan.begin(rows.X, rows.y)
        for _ in training.steps(self.cancel):
            pass
        return Fitted.of(plan, training.results())

    def _settle(self) -> None:
        """Do nothing, as each repeat is whole as soon as it is there."""

    def _release(self) -> None:
        """Do nothing, as the job holds only its results."""
