"""Scoring a run's what-ifs in the background, the one on show first. All have the same folds, so they are paired."""

import threading
from collections.abc import Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hierviz.analysis.evaluation.acceptance import Scored
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.pooling import Pooling, has_one_softmax
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.base.threads import core_count
from hierviz.data.tables.dataset import Dataset
from hierviz.jobs import fitting
from hierviz.jobs.runs import refits
from hierviz.jobs.runs.follow_ups import FollowUp, Step
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import units_of
from hierviz.jobs.runs.what_if import WhatIf
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.plan import Plan

NAME = "what if"
N_FOLDS = 3
MOST_SCORED = 3_000
"""The most rows of one fold that are scored."""
REMEMBERED = 16


class Question(NamedTuple):
    what_if: WhatIf
    is_flat: bool = False
    """Whether to fit it without the tree, on the very same features."""


@dataclass(frozen=True, eq=False)
class Answer:
    rows: Array
    predictions: Predictions
    """Its classes are numbered as in the run's own tree."""
    units: Array | None = None
    pooling: Pooling | None = None
    """The coefficients of the first fold's fit, if each class has one vector of them."""

    @property
    def scored(self) -> Scored:
        return Scored(self.predictions, self.units)


class Explorer(FollowUp):
    def __init__(self, run: Run) -> None:
        super().__init__(NAME, run, {}, run.quick_memory, at_once=min(core_count(), N_FOLDS))
        self.is_transient, self.snapshot = True, run.snapshot
        self._folds = refits.folds_of(run, N_FOLDS)
        self._by_fold: dict[Question, dict[int, Answer]] = {}
        self._answers: dict[Question, Answer | InputError] = {}
        self._plans: dict[int, tuple[WhatIf, Plan]] = {}
        self._on_show: Question | None = None
        self._lock = threading.Lock()

    def answer(self, question: Question) -> Answer | None:
        """Return an answer once it is whole. A what-if that cannot be fitted raises `InputError`."""
        if isinstance(found := self._answers.get(question), InputError):
            raise InputError(str(found))
        return found

    def ask(self, questions: Sequence[Question]) -> bool:
        """Drop other work for these, the most urgent first. Return whether any is still open."""
        with self._lock:
            for question in questions:  # the last to be forgotten
                if question in self._answers:
                    self._answers[question] = self._answers.pop(question)
            self._answers = dict(list(self._answers.items())[-REMEMBERED:])
            self._by_fold = {own: self._by_fold.get(own, {}) for own in questions if own not in self._answers}
            steps: dict[Hashable, Step] = {
                (question, number): partial(self._work, question, number)
                for question, done in self._by_fold.items()
                for number in range(len(self._folds))
                if number not in done
            }
            self._steps, self._on_show = steps, next(iter(questions), None)
        return bool(steps)

    def answer_at_once(self, question: Question, cancel: Array) -> Generator[None, None, Answer]:
        """Work out an answer on this thread."""
        by_fold = []
        for number in range(len(self._folds)):
            by_fold.append((yield from self._fit_fold(question, number, cancel)))
        return self._joined(by_fold)

    def describe(self) -> str:
        return "Fitting on folds"

    def _due(self) -> list[tuple[Any, Step]]:
        """Leave the question on show to itself, since small fits slow each other down under the GIL."""
        due = super()._due()
        return [((question, number), step) for (question, number), step in due if question == self._on_show] or due

    def _work(self, question: Question, number: int, cancel: Array) -> Iterator[None]:
        try:
            found = yield from self._fit_fold(question, number, cancel)
        except InputError as error:
            self._answers[question] = InputError(str(error))
            return
        with self._lock:
            done = self._by_fold.setdefault(question, {})
            done[number] = found
            if len(done) == len(self._folds):
                self._answers[question] = self._joined([done[own] for own in sorted(done)])

    def _joined(self, by_fold: list[Answer]) -> Answer:
        assert self._run.data is not None
        rows = np.concatenate([own.rows for own in by_fold])
        predictions = Predictions.joined([own.predictions for own in by_fold])
        return Answer(rows, predictions, units_of(self._run.data, rows), by_fold[0].pooling)

    def _fit_fold(self, question: Question, number: int, cancel: Array) -> Generator[None, None, Answer]:
        run, what_if, fold = self._run, question.what_if, self._folds[number]
        data = what_if.data_of(run)
        train = data.take(np.intersect1d(fold.fitted, what_if.training_rows(run)))
        plan = yield from self._plan(question, number, train, cancel)
        model = yield from fitting.fit(plan, train, cancel)
        scored = np.sort(np.random.default_rng(0).permutation(fold.scored)[:MOST_SCORED])
        rows, predictions = refits.score_fold(model, data, scored)
        pooling = Pooling.of(model, model, train.y, None).compact() if number == 0 and has_one_softmax(model) else None
        return Answer(rows, predictions.renumbered(model.hierarchy, run.estimator.hierarchy), pooling=pooling)

    def _plan(self, question: Question, number: int, train: Dataset, cancel: Array) -> Generator[None, None, Plan]:
        """Plan a fold's fit. What has been learnt of its features serves for every τ, and without the tree."""
        base, known = question.what_if.as_learnt, self._plans.get(number)
        if known is None or known[0] != base:
            known = self._plans[number] = (
                base,
                (yield from fitting.prepare(base.estimator_of(self._run), train, cancel)),
            )
        plan, estimator = known[1], question.what_if.estimator_of(self._run)
        if question.is_flat:
            flat = refits.flat_estimator(estimator)
            assert flat is not None and isinstance(plan, LogitPlan)
            return plan.flattened(flat)
        return replace(plan, estimator=estimator) if question.what_if.factors else plan

    def _release(self) -> None:
        super()._release()
        self._plans = {}
