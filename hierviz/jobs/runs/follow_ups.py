"""Further fits on a finished run's rows, in the background: its baselines, its folds, its flat twin and its advice."""

import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import Any

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.threads import core_count
from hierviz.jobs.job import Job, Status, Task
from hierviz.jobs.runs import refits
from hierviz.jobs.runs.advice import advise, blend_to_try
from hierviz.jobs.runs.run import Run
from hierviz.models.baselines import WORKING_BYTES
from hierviz.models.blend.plan import BlendPlan
from hierviz.models.catalogue import BASELINES
from hierviz.models.fitted import Fitted
from hierviz.models.folds import Fold
from hierviz.models.training import CHUNK_SECONDS

RIVALS = ("tuned", "forest", "boosting", "shrunk-lda")

Step = Callable[[Array], Iterator[None] | None]
"""A function that takes a cancel flag. If it is a generator, other jobs get their turns between its chunks."""


class FollowUp(Job):
    """Steps that are begun in order, up to `at_once` of them. Each leaves its result on the run."""

    def __init__(self, name: str, run: Run, steps: Mapping[Hashable, Step], memory: int, at_once: int = 1) -> None:
        """Plan some steps, each of which needs `memory`."""
        super().__init__(name, at_once * memory)
        self._run, self._steps, self._n_steps, self._at_once = run, dict(steps), len(steps), at_once
        self._under_way: dict[Hashable, Iterator[None]] = {}

    @classmethod
    def of_baselines(cls, run: Run) -> "FollowUp":
        wanted: dict[Hashable, Step] = {
            BASELINES[kind].title: partial(_fit_baseline, run, kind) for kind in RIVALS if kind not in run.rivals
        }
        return cls("baselines", run, wanted, run.memory + WORKING_BYTES)

    @classmethod
    def of_advice(cls, run: Run) -> "FollowUp":
        blend = blend_to_try(run)
        memory = max(run.memory, blend.memory if blend else 0)
        follow_up = cls("advice", run, {"Trying other settings": partial(_advise, run, blend)}, memory)
        follow_up.is_transient = True
        return follow_up

    @classmethod
    def of_twins(cls, run: Run) -> "FollowUp":
        follow_up = cls("twins", run, {"Fitting it without the tree": partial(refits.fit_twins, run)}, run.quick_memory)
        follow_up.is_transient = True
        return follow_up

    @classmethod
    def of_folds(cls, run: Run) -> "FollowUp":
        folds, results = refits.folds_of(run), dict[int, refits.FoldResult]()

        def predict(number: int, fold: Fold, cancel: Array) -> Iterator[None]:
            results[number] = yield from refits.predict_fold(run, fold, cancel)
            if len(results) == len(folds) and run.data is not None:
                run.out_of_fold = refits.gathered(run.data, [results[own] for own in sorted(results)])
                run.save(run)

        steps: dict[Hashable, Step] = {
            f"Fold {number + 1} of {len(folds)}": partial(predict, number, fold) for number, fold in enumerate(folds)
        }
        return cls("folds", run, steps, run.quick_memory, at_once=min(core_count(), 2))

    @property
    def progress(self) -> float:
        return 1 - len(self._steps) / max(self._n_steps, 1)

    def describe(self) -> str:
        return str(next(iter(self._steps), ""))

    def _claim(self) -> Task | None:
        if self._run.status == Status.DISCARDED or not (self._steps or self.busy):
            self.halt(Status.DONE)
            return None
        due = self._due()
        for key in set(self._under_way.copy()) - set(dict(due)):  # what is no longer wanted
            self._under_way.pop(key, None)
        free = [(key, step) for key, step in due if key not in self.busy]
        return Task(free[0][0], partial(self._advance, *free[0])) if free and len(self.busy) < self._at_once else None

    def _due(self) -> list[tuple[Any, Step]]:
        return list(self._steps.items())[: self._at_once]

    def _advance(self, key: Hashable, step: Step) -> None:
        chunks = self._under_way.pop(key, None) or step(self.cancel) or iter(())
        until = time.monotonic() + CHUNK_SECONDS
        for _ in chunks:
            if time.monotonic() > until:
                self._under_way[key] = chunks
                return
        self._steps.pop(key, None)

    def _settle(self) -> None:
        """Do nothing, since each result is whole as soon as it is there."""

    def _release(self) -> None:
        self._under_way.clear()


def _fit_baseline(run: Run, kind: str, _cancel: Array) -> None:
    assert run.data is not None and run.split is not None
    train, test = map(run.data.take, run.split)
    text_features = run.plan.settings.get("text_features", "words")
    baseline = BASELINES[kind].build(run.data.hierarchy, text_features=text_features, random_state=run.plan.seed)
    plan = baseline.plan(train.X, train.y, train.groups)
    fitted = Fitted.of(plan, plan.begin(train.X, train.y).finish())
    run.rivals = run.rivals | {kind: Predictions.of(fitted, test.X, test.y)}
    run.save(run)


def _advise(run: Run, blend: BlendPlan | None, cancel: Array) -> None:
    run.advice = advise(run, blend, cancel)
