"""One whole fit as a generator, so that a job can pause or turn to other work between its chunks."""

from collections.abc import Generator

from hierviz.base.arrays import Array
from hierviz.data.tables.dataset import Dataset
from hierviz.models.estimator import TreeClassifier
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.plan import Plan


def prepare(estimator: TreeClassifier, train: Dataset, cancel: Array) -> Generator[None, None, Plan]:
    draft = estimator.plan_type.draft(estimator, train.X, train.y, groups=train.groups)
    yield from read_ahead(draft, train)
    return draft.prepared(train.X, train.y, None, cancel)


def read_ahead(plan: Plan, rows: Dataset) -> Generator[None, None, None]:
    for _ in plan.encoder.read_ahead(rows.X):
        yield


def fit(plan: Plan, train: Dataset, cancel: Array) -> Generator[None, None, AnyFitted]:
    training = plan.begin(train.X, train.y)
    yield from training.steps(cancel)
    return Fitted.of(plan, training.results())
