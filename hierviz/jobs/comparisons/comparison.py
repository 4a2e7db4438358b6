"""A study as a background job: many fits, on every core or on a cluster, with a report that fills in as they end."""

import os
import time
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from typing import Self

from hierviz.base.threads import core_count
from hierviz.jobs.comparisons import chen_srihari, shahbaba_neal, verdict, what_if
from hierviz.jobs.comparisons.cluster import Cluster
from hierviz.jobs.comparisons.report import Outcomes, Report
from hierviz.jobs.comparisons.study import Cell, Outcome, Study
from hierviz.jobs.job import Job, Status, Task
from hierviz.models.training import CHUNK_SECONDS

REPORTS: dict[str, Callable[[Study, Outcomes], Report]] = {
    "verdict": verdict.report,
    "side by side": what_if.report,
    "curve": what_if.curve_report,
    "shahbaba-neal": shahbaba_neal.report,
    "chen-srihari": chen_srihari.report,
}


class Comparison(Job):
    def __init__(self, study: Study, name: str, scheduler: str | None = None) -> None:
        super().__init__(name, memory=0)
        self.study = study
        self.scheduler = scheduler or os.environ.get("HIERVIZ_SCHEDULER")
        self.provenance = {"data": "", "cautions": []}
        if study.data is not None:
            self.provenance = {"data": study.data.name, "cautions": list(study.data.cautions)}
        self.outcomes: dict[Cell, Outcome] = {}
        self.report = Report()
        self._cells = study.cells
        self._under_way: dict[Cell, Generator[None, None, Outcome]] = {}
        self._cluster: Cluster | None = None

    @classmethod
    def plan(cls, study: Study, name: str, scheduler: str | None = None) -> Self:
        """Plan each arm's largest fit, so that bad input is refused before anything waits."""
        comparison = cls(study, name, scheduler)
        needs = sorted(study.memory_of(Cell(arm, len(study.levels) - 1, 0)) for arm in range(len(study.arms)))
        comparison.memory = sum(needs[-core_count() :])
        return comparison

    @property
    def progress(self) -> float:
        return len(self.outcomes) / len(self._cells)

    def describe(self) -> str:
        return f"{len(self.outcomes):,} of {len(self._cells):,} fits" + (" on the cluster" if self._cluster else "")

    def update_report(self) -> None:
        report = REPORTS[self.study.kind](self.study, dict(self.outcomes))
        self.report = replace(report, warnings=[*self.provenance.get("cautions", ()), *report.warnings])

    def _claim(self) -> Task | None:
        if len(self.outcomes) == len(self._cells):
            return None if self.busy else Task("finish", partial(self.halt, Status.DONE))
        if task := self._periodic("report", 0.5, self.update_report):
            return task
        if self.scheduler:
            return self._periodic("cluster", 0.2, self._collect)
        cell = next((cell for cell in self._cells if cell not in self.outcomes and cell not in self.busy), None)
        return None if cell is None else Task(cell, partial(self._advance, cell))

    def _advance(self, cell: Cell) -> None:
        steps = self._under_way.pop(cell, None) or self.study.fit(cell, self.cancel)
        until = time.monotonic() + CHUNK_SECONDS
        try:
            while time.monotonic() < until:
                next(steps)
        except StopIteration as finished:
            self.outcomes[cell] = finished.value
        else:
            self._under_way[cell] = steps

    def _collect(self) -> None:
        if self._cluster is None:
            unfitted = [cell for cell in self._cells if cell not in self.outcomes]
            self._cluster = Cluster(str(self.scheduler), self.study, unfitted)
        self.outcomes.update(self._cluster.collect())

    def _release(self) -> None:
        self._under_way.clear()
        cluster, self._cluster = self._cluster, None
        if cluster is not None:
            cluster.close()

    def _settle(self) -> None:
        self.update_report()
