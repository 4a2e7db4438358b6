"""A run: one model being fitted to one split of a data set, and what is known about it so far."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.errors import CancelledError, InputError, MemoryLimitError
from hierviz.base.memo import Memo
from hierviz.base.threads import single_threaded_blas
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.splits import Split
from hierviz.jobs.job import Job, Status, Task
from hierviz.jobs.runs.derived import OutOfFold, Twins
from hierviz.jobs.runs.preview import Preview
from hierviz.jobs.runs.provenance import provenance_of
from hierviz.jobs.runs.snapshot import FULL, LIVE, PREVIEW, Effort, Snapshot, score, scored_rows, units_of
from hierviz.models.catalogue import CATALOGUE, entry_of
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.estimator import TreeClassifier
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.plan import Advice, Plan
from hierviz.models.training import Lane, Training

SNAPSHOT_SECONDS = 0.4
MOST_DESIGN_EFFECT = 1.1
"""Groups multiply a variance by at most their mean size over the rows. Up to this, a 95% interval still covers 93%."""
_OF_ONE_FIT = ("was_sharpened", "lacked_memory", "origin")


class Checkpoint(NamedTuple):
    lanes: list[Lane | None]
    n_steps: int
    version: int


class Run(Job):
    """A fit and its results, as `load_run` returns it.

    Attributes
    ----------
    model : estimator
        The fitted estimator, which predicts as the run did.
    """

    def __init__(self, plan: Plan, data: Dataset | None, split: Split | None, name: str) -> None:
        super().__init__(name, plan.memory)
        if data is not None and split is not None and data.groups is not None:
            plan = replace(plan, groups=data.groups[split.train])
        self.plan = plan
        self.data, self.split = data, split
        """The rows and their split, which are None for a run that was shared without them."""
        self.snapshot: Snapshot | None = None
        self.allowance: Callable[[float], float] | None = None
        """The largest share of its steps to have taken after so many seconds, to slow a run down for watching."""
        self.pause_at: int | None = None
        self.cached = Memo()
        self.preview: Preview | None = None
        self.rivals: dict[str, Predictions] = {}
        """The predictions of the baselines that have been fitted on its rows."""
        self.advice: Advice | None = None
        """Advice on its settings. It is not stored, since only looking at a run asks for it."""
        self.twins: Twins | None = None
        self.flat: AnyFitted | None = None
        """A quick fit without the tree, on the same features. Like advice, it is not stored."""
        self.out_of_fold: OutOfFold | None = None
        self.follow_ups: dict[str, Job] = {}
        self._training: Training | None = None
        self._checkpoint: Checkpoint | None = None
        self._extend = False
        self._is_scoring = False
        self._standing = (0.0, "")

    @classmethod
    def of(cls, estimator: TreeClassifier, data: Dataset, split: Split, name: str) -> Run:
        """Check the settings and the data, so that bad input is refused before anything waits."""
        train = data.take(split.train)
        run = cls(estimator.plan_type.draft(estimator, train.X, train.y), data, split, name)
        run.provenance = provenance_of(data, split)
        return run

    @classmethod
    def within_memory(cls, estimator: TreeClassifier, data: Dataset, split: Split, name: str) -> Run:
        """Plan a run as `of` does, but with the model's quick fit if only that is within the limit on memory."""
        try:
            return cls.of(estimator, data, split, name)
        except MemoryLimitError:
            if (quick := entry_of(estimator).quick) is None:
                raise
        run = cls.of(estimator.unfitted().set_params(sampler=quick["sampler"]), data, split, name)
        run.provenance["lacked_memory"] = True
        return run

    def afresh(self, name: str, *, exact: bool = False, model: str | None = None, **changed: Any) -> Run:
        """Return a new run on these rows: with the same settings, the nearest `exact` ones, or another `model`."""
        if self.data is None or self.split is None:
            raise InputError("This run was saved without its training rows, so it cannot be fitted again.")
        estimator = self.as_another_model(model) if model else self.plan.exact_estimator if exact else self.estimator
        estimator = estimator.unfitted().set_params(**changed)
        run = Run.of(estimator, self.data, self.split, name)
        run.provenance |= {key: value for key, value in self.provenance.items() if key not in _OF_ONE_FIT}
        run.rivals = self.rivals
        return run

    def as_another_model(self, key: str) -> TreeClassifier:
        """Return another model at its defaults, with this run's trees and seed, and its way of reading text."""
        entry, own = CATALOGUE[key], self.estimator
        other = entry.build(own.hierarchy, text=own.text, random_state=own.random_state, **entry.with_trees(own.also))
        return other.reading_text(self.plan.settings.get("text_features", "words"))

    def fork(self) -> Run:
        """Return a copy at rest, which can go on from where this one stands."""
        fork = Run(self.plan, self.data, self.split, self.name)
        fork.status = Status.DONE if self.status == Status.DONE and not self.is_active else Status.PAUSED
        fork.provenance, fork.is_transient = self.provenance, self.is_transient
        fork.snapshot, fork.seconds = self.snapshot, self.seconds
        fork.restore(self.checkpoint, self.progress, self.describe())
        return fork

    def answer_quickly_first(self, foreseen_seconds: float | None = None) -> None:
        """Give it a preview, before it starts. A model with no quicker way is left as it is."""
        assert self.split is not None
        if plan := self.plan.preview(len(self.split.train)):
            self.preview, self.memory = Preview(plan, foreseen_seconds), max(self.memory, plan.memory)

    @property
    def shows_quick_answer(self) -> bool:
        """Return whether its results were not made in the way that was asked for, but by the preview."""
        return self.snapshot is not None and self.snapshot.fitted.is_approximate and not self.plan.is_approximate

    @property
    def has_whole_quick_answer(self) -> bool:
        """Return whether it shows a quick answer that has come to its end."""
        return self.shows_quick_answer and (self.preview is None or self.preview.answer is self.fitted)

    @property
    def has_ended(self) -> bool:
        """Return whether its training has come to an end, and its snapshot is of that end."""
        return self.status == Status.DONE and not self._is_scoring

    @property
    def has_dependent_rows(self) -> bool:
        """Return whether its rows come in groups or copies, which makes the posterior's intervals too narrow."""
        units = self.snapshot.units if self.snapshot else None
        if self.data is not None:
            units = self.data.units
        if units is None:
            return bool(self.provenance.get("has_lost_groups"))
        sizes = np.unique(units, return_counts=True)[1]
        return bool(np.average(sizes, weights=sizes) > MOST_DESIGN_EFFECT)

    @property
    def quick_memory(self) -> int:
        """Return the bytes that a further fit of its rows needs."""
        quick = self.split and self.plan.memory and self.plan.preview(len(self.split.train))
        return quick.memory if quick else self.memory

    @property
    def is_awaited(self) -> bool:
        return self.is_transient and self.snapshot is None

    @property
    def has_follow_ups(self) -> bool:
        return any(follow_up.is_active for follow_up in self.follow_ups.values())

    @property
    def estimator(self) -> TreeClassifier:
        """Return the estimator, not fitted, with its settings as they were asked for."""
        return self.plan.estimator

    @property
    def model(self) -> TreeClassifier:
        return self.fitted.as_estimator()

    @property
    def fitted(self) -> AnyFitted:
        if self.snapshot is None:
            raise InputError("This run has no results yet.")
        return self.snapshot.fitted

    @property
    def progress(self) -> float:
        if training := self._training or (self.preview.training if self.preview else None):
            return training.share_of_work
        return 1.0 if self.status == Status.STOPPED and self.shows_quick_answer else self._standing[0]

    @property
    def checkpoint(self) -> Checkpoint | None:
        if (training := self._training) is None:
            return self._checkpoint
        return Checkpoint(list(training.lanes), training.n_steps, training.version)

    @property
    def can_continue(self) -> bool:
        """Return whether going on would add to its results. Without a checkpoint it could only replace them."""
        if self.data is None:
            return False
        checkpoint = self.checkpoint
        has_checkpoint = checkpoint is not None and checkpoint.version == Training.version
        return self.snapshot is None or self.shows_quick_answer or has_checkpoint

    @property
    def steps_taken(self) -> int:
        checkpoint = self.checkpoint
        return min(int(lane.state["step"]) if lane else 0 for lane in checkpoint.lanes) if checkpoint else 0

    @property
    def resident_bytes(self) -> int:
        """Return the bytes that a run holds at rest: its results, and about as much again for its checkpoint."""
        return 2 * sum(array.nbytes for array in self.snapshot.fitted.arrays.values()) if self.snapshot else 0

    def describe(self) -> str:
        training = self._training or (self.preview.training if self.preview else None)
        if training is None and self.shows_quick_answer:
            return "The quick answer"
        return self._standing[1] if training is None else training.describe()

    def restore(self, checkpoint: Checkpoint | None, progress: float, description: str) -> None:
        self._checkpoint, self._standing = checkpoint, (progress, description)

    def prepare_to_resume(self) -> None:
        if not self.can_continue:
            raise InputError("This run was saved without the state of its training, so it cannot be continued.")
        self._extend = self.status == Status.DONE
        if entry_of(self.estimator).quick is None:  # its own state was one of the twins, and not a quick fit
            if under_way := self.follow_ups.pop("twins", None):
                under_way.halt(Status.DISCARDED)
            self.twins = None
        if self.preview:
            self.preview.go_on()
        super().prepare_to_resume()

    def complete(self, report: Callable[[], object] = lambda: None) -> None:
        """Run to the end in the foreground, with the machine to itself. Ctrl-C leaves it stopped, with what it has."""
        self._set_up()
        assert self._training is not None
        self.status, began = Status.RUNNING, time.monotonic()

        def settle(status: Status) -> None:
            self.status, self.seconds = status, time.monotonic() - began
            with single_threaded_blas():  # as in the background, so that both give the same scores
                self._settle()

        try:
            self._training.run(report=report)
            settle(Status.DONE)
        except KeyboardInterrupt:
            settle(Status.DONE if self.status == Status.DONE else Status.STOPPED)
            raise
        finally:
            self._release()
        self.save(self)

    def _claim(self) -> Task | None:
        training = self._training
        if self.preview and self.preview.answer is None:
            return self._claim_preview(self.preview)
        if training is None and self.busy & {"set up", "preview"}:
            return None
        if self.preview and self.shows_quick_answer and self.preview.foresees_a_long_wait(training, self.seconds):
            self.halt(Status.STOPPED)
            return self.claim()
        if training is None:
            return Task("set up", self._set_up)
        if self._extend:
            self._extend = False
            training.extend()
        has_caught_up = self.allowance is None or training.progress >= 0.9 * self.allowance(0)
        is_worth_showing = self._is_worth_showing(training) and has_caught_up
        if is_worth_showing and (task := self._periodic("snapshot", SNAPSHOT_SECONDS, self._take_snapshot)):
            return task

        ready = [lane for lane in range(len(training.lanes)) if training.is_ready(lane)]
        share = math.ceil(20 * self.allowance(self.seconds)) / 20 if self.allowance else 1.0  # in bursts, not drips
        limit = self.pause_at or math.ceil(share * training.n_steps)
        if free := [lane for lane in ready if lane not in self.busy and training.steps_taken(lane) < limit]:
            lane = min(free, key=training.steps_taken)
            return Task(lane, partial(training.step, lane, self.cancel, most=limit - training.steps_taken(lane)))
        if self.busy:
            return None
        if ready and self.pause_at:
            self.halt(Status.PAUSED)
            return self.claim()
        return None if ready else Task("review", partial(self._review, training))

    def _claim_preview(self, preview: Preview) -> Task | None:
        """Hand out the preview's next task. All share a key, so that a picture of it cannot replace its answer."""

        def advance() -> None:
            preview.advance(partial(self._begin, as_preview=True), self.cancel)
            if preview.answer:
                self.provenance = self.provenance | {"was_sharpened": preview.answer.found_average_underconfident}
                self._show(preview.answer, PREVIEW)
                self.expected_seconds = None

        def show() -> None:
            if fitted := preview.so_far():
                self._show(fitted, LIVE)

        is_slow = self.seconds > 2 * SNAPSHOT_SECONDS
        showing = self._periodic("preview", SNAPSHOT_SECONDS, show) if is_slow else None
        return None if "preview" in self.busy else showing or Task("preview", advance)

    def _is_worth_showing(self, training: Training) -> bool:
        return training.has_results and not (self.shows_quick_answer and training.is_warming_up)

    def _begin(self, *, as_preview: bool = False) -> tuple[Plan, Training]:
        """Begin a training. The preview and the run itself share what the plan has yet to learn."""
        assert self.data is not None and self.split is not None
        train = self.data.take(self.split.train)
        self._read_ahead(self.data)
        self.plan = self.plan.prepared(train.X, train.y, None, self.cancel)
        plan = (as_preview and self.plan.preview(len(train))) or self.plan
        return plan, plan.begin(train.X, train.y)

    def _read_ahead(self, data: Dataset) -> None:
        standing = self._standing
        try:
            for share in self.plan.encoder.read_ahead(data.X):
                self._standing = (standing[0], f"Reading the text: {share:.0%}")
                if self.cancel[0]:
                    raise CancelledError
        finally:
            self._standing = standing

    def _set_up(self) -> None:
        _, training = self._begin()
        if self._checkpoint and self._checkpoint.version == training.version:
            training.lanes, training.n_steps = list(self._checkpoint.lanes), self._checkpoint.n_steps
        self._training = training

    def _review(self, training: Training) -> None:
        if training.wants_more():
            training.extend()
        else:
            self._is_scoring = True
            self.halt(Status.DONE)

    def _settle(self) -> None:
        training, preview = self._training, self.preview
        effort = LIVE._replace(rows=None) if self.is_transient else FULL
        is_kept = preview is not None and preview.is_kept and self.status == Status.STOPPED
        if training is not None and self._is_worth_showing(training) and not is_kept:
            self._show(Fitted.of(self.plan, training.results()), effort)
        elif preview and (fitted := preview.so_far()):
            self._show(fitted, effort)
        self._is_scoring = False

    def _release(self) -> None:
        if self.preview:
            self.preview.training = None
        if self._training is not None:
            self.restore(self.checkpoint, self._training.share_of_work, self._training.describe())
            self._training = None
        if self.status == Status.STOPPED and self.shows_quick_answer:
            self._checkpoint = None  # a warm-up's windows would be most of the file, and it can be repeated exactly
        if self.status == Status.DONE:
            self.preview = None

    def _take_snapshot(self) -> None:
        assert self._training is not None
        self._show(Fitted.of(self.plan, self._training.results()), LIVE, diagnosed=not self.is_transient)

    def _show(self, fitted: AnyFitted, effort: Effort, *, diagnosed: bool = True) -> None:
        assert self.data is not None and self.split is not None
        held_out, best = score(fitted, self.data, self.split.test, effort)
        diagnostics = fitted.diagnostics if diagnosed else Diagnostics()
        units = units_of(self.data, scored_rows(self.data, self.split.test, effort))
        self.snapshot = Snapshot(fitted, diagnostics, held_out, best, held_out and self.guess(held_out), units)

    def guess(self, held_out: Predictions) -> Predictions:
        """Predict by the class frequencies. Without the training rows, those of the held-out rows stand in."""
        tree = self.estimator.hierarchy
        if self.data is None or self.split is None:
            return Predictions.by_guessing(np.bincount(held_out.truth, minlength=len(tree.leaves)), held_out.truth)
        return Predictions.by_guessing(self.train_counts, held_out.truth)

    @cached_property
    def train_counts(self) -> Array:
        """Count each class's training rows, in a run that has them."""
        assert self.data is not None and self.split is not None
        counts = self.data.y.iloc[self.split.train].value_counts()
        return counts.reindex(self.estimator.hierarchy.leaves, fill_value=0).to_numpy()
