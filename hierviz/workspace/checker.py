"""The check of a workspace's tree, in the background: one flat fit of the training rows, then each tree as it comes."""

import time
from collections.abc import Generator
from functools import lru_cache, partial

from hierviz.analysis.checking.check import Check, ClassSummary
from hierviz.analysis.checking.covariance import FittedTree
from hierviz.analysis.checking.evidence import Evidence
from hierviz.analysis.checking.findings import Findings
from hierviz.analysis.checking.flat_fit import FlatFit
from hierviz.base.threads import single_threaded_blas
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.job import Job, Status, Task
from hierviz.jobs.runner import Runner
from hierviz.jobs.storage.store import Store
from hierviz.workspace.check_file import read_evidence, write_evidence

MOST_SCORED_AT_ONCE = 300
"""With more classes than this, even the score is left to the background."""
REMEMBERED_TREES = 4


class Checker(Job):
    def __init__(self, fit: FlatFit, basis: str, store: Store, runner: Runner, owner: str) -> None:
        """Plan a check. `basis` is a digest of the fit's inputs, by which `store` may have its evidence already."""
        super().__init__("Check", fit.plan.memory)
        self.is_transient, self.status = True, Status.PAUSED
        self._basis, self._store, self._runner, self._owner = basis, store, runner, owner
        self._fit: FlatFit | None = fit
        self._steps: Generator[None, None, Evidence] | None = None
        self._classes: ClassSummary | None = None
        self._wanted: Hierarchy | None = None
        self._results: dict[Hierarchy, tuple[Check, Findings]] = {}
        self._fitted = lru_cache(REMEMBERED_TREES)(FittedTree)

    def score(self, tree: Hierarchy) -> float | None:
        """Return a tree's score at once, or else None."""
        if result := self._results.get(tree):
            return result[0].fitted.score
        if self._classes is None or len(self._classes.evidence.classes) > MOST_SCORED_AT_ONCE:
            return None
        with single_threaded_blas():
            return self._fitted(self._classes.evidence, tree).score

    def result(self, tree: Hierarchy, patience: float = 0.0) -> tuple[Check, Findings] | None:
        """Ask for a tree's check, and wait this many seconds for it. Asking again keeps the work going."""
        self._wanted, self.last_seen = tree, time.monotonic()
        if tree not in self._results and self.status not in (Status.FAILED, Status.DISCARDED):
            self._runner.submit(self, self._owner)
            while tree not in self._results and self.is_active and time.monotonic() < self.last_seen + patience:
                time.sleep(0.005)
        return self._results.get(tree)

    def discard(self) -> None:
        self._runner.halt(self, Status.DISCARDED, self._owner)

    @property
    def progress(self) -> float:
        return fit.progress if (fit := self._fit) else 1.0

    def describe(self) -> str:
        return f"Fitting a flat model to the training rows: {self.progress:.0%}" if self._fit else "Checking the tree"

    def _claim(self) -> Task | None:
        if self.busy:
            return None
        if self._fit is not None:
            return Task("fit", partial(self._advance, self._fit))
        if self._wanted is None or self._wanted in self._results:
            self.halt(Status.DONE)
            return None
        return Task("check", partial(self._check, self._wanted))

    def _advance(self, fit: FlatFit) -> None:
        self._steps = self._steps or self._evidence_steps(fit)
        try:
            next(self._steps)
        except StopIteration as finished:
            self._classes, self._fit = ClassSummary(finished.value), None

    def _evidence_steps(self, fit: FlatFit) -> Generator[None, None, Evidence]:
        if (evidence := read_evidence(self._store, self._basis)) is None:
            evidence = yield from fit.steps(self.cancel)
            write_evidence(self._store, self._basis, evidence)
        return evidence

    def _check(self, tree: Hierarchy) -> None:
        assert self._classes is not None
        check = Check.of(self._classes, self._fitted(self._classes.evidence, tree))
        self._results = dict([*self._results.items(), (tree, (check, Findings.of(check)))][-REMEMBERED_TREES:])

    def _settle(self) -> None:
        """Do nothing, as results are whole as soon as they are there."""

    def _release(self) -> None:
        self._steps = None
