"""Further fits on a finished run's rows, in the background: its baselines, and a trial of other settings."""

from collections.abc import Callable, Mapping
from functools import partial

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.jobs.job import Job, Status, Task
from hierviz.jobs.runs.advice import advise, blend_to_try
from hierviz.jobs.runs.run import Run
from hierviz.models.baselines import WORKING_BYTES
from hierviz.models.blend.plan import BlendPlan
from hierviz.models.catalogue import BASELINES
from hierviz.models.fitted import Fitted

RIVALS = ("tuned", "forest", "boosting", "shrunk-lda")


class FollowUp(Job):
    """Steps that are taken one at a time. Each leaves its result on the run."""

    def __init__(self, name: str, run: Run, steps: Mapping[str, Callable[[Array], None]], memory: int) -> None:
        super().__init__(name, memory)
        self._run, self._steps, self._n_steps = run, dict(steps), len(steps)

    @classmethod
    def of_baselines(cls, run: Run) -> "FollowUp":
        wanted = {BASELINES[kind].title: partial(_fit_baseline, run, kind) for kind in RIVALS if kind not in run.rivals}
        return cls("baselines", run, wanted, run.memory + WORKING_BYTES)

    @classmethod
    def of_advice(cls, run: Run) -> "FollowUp":
        blend = blend_to_try(run)
        memory = max(run.memory, blend.memory if blend else 0)
        follow_up = cls("advice", run, {"Trying other settings": partial(_advise, run, blend)}, memory)
        follow_up.is_transient = True
        return follow_up

    @property
    def progress(self) -> float:
        return 1 - len(self._steps) / max(self._n_steps, 1)

    def describe(self) -> str:
        return next(iter(self._steps), "")

    def _claim(self) -> Task | None:
        if self.busy:
            return None
        if not self._steps or self._run.status == Status.DISCARDED:
            self.halt(Status.DONE)
            return None
        return Task("step", partial(self._take, self.describe()))

    def _take(self, title: str) -> None:
        self._steps[title](self.cancel)
        del self._steps[title]

    def _settle(self) -> None:
        """Do nothing, since each result is whole as soon as it is there."""

    def _release(self) -> None:
        """Do nothing, since nothing is held between steps."""


def _fit_baseline(run: Run, kind: str, _cancel: Array) -> None:
    assert run.data is not None and run.split is not None
    train, test = map(run.data.take, run.split)
    text_features = run.plan.settings.get("text_features", "words")
    baseline = BASELINES[kind].build(run.data.hierarchy, text_features=text_features, random_state=run.plan.seed)
    plan = baseline.plan(train.X, train.y, train.groups)
    fitted = Fitted.of(plan, plan.begin(train.X, train.y).finish())
    run.rivals = run.rivals | {kind: Predictions.of(fitted, test.X, test.y)}
    if run.status != Status.DISCARDED:
        run.save(run)


def _advise(run: Run, blend: BlendPlan | None, cancel: Array) -> None:
    run.advice = advise(run, blend, cancel)
