"""What lies under all pages: one owner's set-up with its history, runs and comparisons, saved as they change."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from hierviz.analysis.checking.flat_fit import FlatFit
from hierviz.base.digests import digest
from hierviz.base.errors import InputError, StaleError
from hierviz.base.history import History, Step
from hierviz.base.memo import Memo
from hierviz.jobs.comparisons import file as comparison_file
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.job import Job
from hierviz.jobs.runner import Runner
from hierviz.jobs.runs import file as run_file
from hierviz.jobs.runs.provenance import inputs_of
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.what_if import WhatIf
from hierviz.jobs.storage.store import Store
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.logit.estimators import CorMNL
from hierviz.workspace import estimates, fitting, named_trees
from hierviz.workspace import file as workspace_file
from hierviz.workspace.checker import Checker
from hierviz.workspace.comparing import PlannedStudy
from hierviz.workspace.following_up import FollowUps
from hierviz.workspace.inputs import FLATTERING, Inputs
from hierviz.workspace.setup import Setup
from hierviz.workspace.shelf import Format, Shelf
from hierviz.workspace.sources import Sources

RUNS = Format(
    run_file.KIND,
    partial(run_file.encode_run, with_rows=True, own=True),
    partial(run_file.read_run, own=True),
    lambda run: run.data,
)
COMPARISONS = Format(
    comparison_file.KIND,
    comparison_file.encode_comparison,
    comparison_file.read_comparison,
    lambda comparison: comparison.study.data,
)
MOST_FILES = 5
"""Undo reaches back through this many uploads and data sets."""
UPLOAD_GROWTH = 6
"""A table as uploaded, parsed and typed takes about this many times its size."""
DOUBLE_CLICK_SECONDS = 1.5


class Workspace:
    def __init__(self, store: Store, runner: Runner, owner: str) -> None:
        self.store, self.runner, self.owner = store, runner, owner
        self.runs = Shelf(store, runner, owner, RUNS)
        self.comparisons = Shelf(store, runner, owner, COMPARISONS)
        self.follow_ups = FollowUps(runner, owner)
        self.last_seen = time.monotonic()
        self.last_view: dict[str, Any] = {}
        """What was last looked at, such as a run or a tab, for the next browser tab to start from. It is not stored."""
        self.history = History(Setup())
        self.problem: str | None = None
        """Why the set-up could not be opened or saved."""
        self._sources, self._memo, self._lock = Sources(store), Memo(), threading.RLock()
        self._is_protected = False
        self._dropped_files: set[str] = set()
        """Those that the history no longer names, though its last saved state may."""
        self._last_start: tuple[object, float, Any] = (None, 0.0, None)
        self._checker: tuple[object, Checker | None] = (None, None)
        try:
            self.history = workspace_file.read_history(store)
        except InputError as error:
            self._is_protected = True
            self.problem = f"{error} Changes are not saved until {store.path(workspace_file.NAME)} is moved away."

    @property
    def inputs(self) -> Inputs:
        history = self.history
        return Inputs(history.present, self._sources, self._memo, history.revision)

    def inputs_at(self, revision: int) -> Inputs:
        """Return the inputs for an action on what a page showed, or refuse if they have changed since."""
        now = self.inputs
        if now.revision != revision:
            raise StaleError("The set-up was changed in another tab, so that was not done. This page now shows it.")
        return now

    # Changing the set-up. Each names the revision that it was made on.

    def change(self, revision: int, change: Callable[[Inputs], Step[Setup]]) -> Step[Setup] | None:
        """Return the step, unless it changed nothing."""
        step = change(self.inputs_at(revision))
        self._move(revision, lambda history: history.then(step))
        return step if self.history.revision != revision else None

    def undo(self, revision: int) -> None:
        self._move(revision, History.undone)

    def redo(self, revision: int) -> None:
        self._move(revision, History.redone)

    def _move(self, revision: int, move: Callable[[History[Setup]], History[Setup]]) -> None:
        with self._lock:
            self.inputs_at(revision)
            before, history = self.history, move(self.history)
            while len(_files(history)) > MOST_FILES:
                history = replace(history, past=history.past[1:])
            self.history = history
            self._dropped_files = (self._dropped_files | _files(before)) - _files(history)
            if not self._is_protected:
                self._save()

    def _save(self) -> None:
        """Save in an order that never leaves the file naming a source that is not there."""
        try:
            self._sources.save(_files(self.history))
            workspace_file.write_history(self.store, self.history)
            self._sources.remove(self._dropped_files)
            self._dropped_files, self.problem = set(), None
        except InputError as error:
            self.problem = f"Your changes are not being saved. {error}"

    # Starting jobs.

    def start_run(self, now: Inputs) -> Run:
        def plan() -> Run:
            name = self.runs.fresh_name(CATALOGUE[now.setup.fit.model].title)
            also = named_trees.for_model(now, now.setup.fit.model)
            estimator = fitting.estimator(now.setup.fit, now.tree, [tree.hierarchy for tree in also])
            run = Run.within_memory(estimator.reading_text(now.text_features), *now.to_fit, name)
            run.provenance |= _origin(now) | named_trees.provenance_of(also)
            has_seen_more = any(tree.learnt_from not in (None, now.training_digest) for tree in also)
            flattering = [FLATTERING] if now.has_seen_held_out_rows or has_seen_more else []
            run.provenance["cautions"] = [*run.provenance.get("cautions", ()), *flattering]
            return self._start_with_preview(run)

        return self._once(("run", now.revision), plan)

    def start_from_titles(self, now: Inputs) -> Run:
        """Fit a table that has no labels. That leaves the prior as it is, so its mode is all that is needed."""

        def plan() -> Run:
            data, split = now.to_fit
            estimator = CorMNL(data.hierarchy, sampler="quick", text_features=data.text_features, random_state=0)
            run = Run.of(estimator, data, split, self.runs.fresh_name("From the titles"))
            run.provenance |= _origin(now)
            self.runs.start(run)
            return run

        return self._once(("titles", now.revision), plan)

    def start_afresh(self, run: Run, *, exact: bool = False, model: str | None = None, **changed: Any) -> Run:
        def plan() -> Run:
            name = self.runs.fresh_name(CATALOGUE[model].title if model else run.name)
            return self._start_with_preview(run.afresh(name, exact=exact, model=model, **changed))

        return self._once(("afresh", run.id), plan)

    def _start_with_preview(self, run: Run) -> Run:
        assert run.data is not None and run.split is not None
        wait = estimates.of_fit(run.estimator, run.data, len(run.split.train))
        run.answer_quickly_first(wait.sampler)
        run.expected_seconds = wait.answer
        self.runs.start(run)
        return run

    def keep_what_if(self, run: Run, what_if: WhatIf) -> Run:
        def plan() -> Run:
            kept = what_if.as_run(run, self.runs.fresh_name(f"{run.name}, what-if"))
            self.runs.start(kept)
            return kept

        return self._once((run.id, what_if), plan)

    def start_comparison(
        self, now: Inputs, question: object, make_plan: Callable[[Inputs], PlannedStudy]
    ) -> Comparison:
        def plan() -> Comparison:
            planned = make_plan(now)
            comparison = Comparison.plan(planned.study, self.comparisons.fresh_name(planned.study.title))
            cautions = [*comparison.provenance["cautions"], *planned.provenance.get("cautions", ())]
            comparison.provenance |= {**planned.provenance, "cautions": cautions}
            comparison.expected_seconds = estimates.of_study(planned.study)
            self.comparisons.start(comparison)
            return comparison

        return self._once((question, now.revision), plan)

    def _once(self, request: object, start: Callable[[], Any]) -> Any:
        """Start a job once. The same request again, at once, is the other half of a double click."""
        with self._lock:
            last, when, job = self._last_start
            if request != last or time.monotonic() - when > DOUBLE_CLICK_SECONDS:
                job = start()
                self._last_start = (request, time.monotonic(), job)
            return job

    def checker(self, now: Inputs) -> Checker:
        """Return the checker of the training rows in use. It stays while an edit leaves them unusable for a moment."""
        with self._lock:
            basis, checker = self._checker
            if checker is None or basis != now.basis_of_check:
                fit = FlatFit.of(now.data.take(now.split.train), now.setup.hold_out.seed)
                if checker is not None:
                    checker.discard()
                stored_as = digest(now.data.digest, now.split.train, fit.digest)
                checker = Checker(fit, stored_as, self.store, self.runner, self.owner)
                self._checker = (now.basis_of_check, checker)
            return checker

    # For the server.

    def save_again(self) -> None:
        """Save whatever could not be saved, in case there is room now."""
        if self.problem is not None and not self._is_protected:
            with self._lock:
                self._save()
        self.runs.save_again()
        self.comparisons.save_again()

    @property
    def signature(self) -> object:
        """A value that changes whenever a page that was drawn earlier is out of date."""
        shelves: list[Shelf[Any]] = [self.runs, self.comparisons]
        unsaved = {job.id for shelf in shelves for job in shelf.opened() if job.save_problem}
        return self.history.revision, [shelf.standings() for shelf in shelves], self.problem, unsaved

    @property
    def is_needed(self) -> bool:
        """Whether dropping it from memory would stop or lose anything."""
        jobs: list[Job] = [*self.runs.opened(), *self.comparisons.opened()]
        return self.problem is not None or any(job.is_active or job.has_follow_ups or job.save_problem for job in jobs)

    @property
    def resident_bytes(self) -> int:
        """An estimate of the memory of the sources in use, and the runs at rest that are open."""
        setup = self.history.present
        ready = 2 * self._sources.size(setup.ready.file) if setup.ready and setup.ready.file else 0
        upload = UPLOAD_GROWTH * self._sources.size(setup.upload.file) if setup.upload else 0
        return ready + upload + sum(run.resident_bytes for run in self.runs.opened() if not run.is_active)


def _origin(now: Inputs) -> dict[str, Any]:
    """Record what a run takes from the set-up. Reviews do not make it stale, so they are recorded apart."""
    of_tree = {"learnt_tree": now.drawing.is_learnt, "advice": list(now.drawing.advice)}
    return of_tree | {"made_from": inputs_of(*now.as_given), "reviews": now.stamp_of_reviews}


def _files(history: History[Setup]) -> set[str]:
    return {file for setup in history.values() for file in setup.files}
