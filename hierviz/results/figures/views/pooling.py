"""The picture of pooling for a run, beside a quick fit of the same rows without the tree."""

from hierviz.analysis.evaluation.pooling import Pooling
from hierviz.base.threads import single_threaded_blas
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.catalogue import CATALOGUE, entry_of
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.logit.posterior import Posterior
from hierviz.results.figures.palette import palette_of
from hierviz.results.figures.pooling import HOW_TO_READ, OF_TRUTH, pooling_figure
from hierviz.results.figures.views.base import HEIGHT, Choices, Picture, View
from hierviz.results.figures.views.shrinkage import node_control

MOST_CLASSES, MOST_FEATURES, MOST_CELLS, MOST_WEIGHTS = 150, 1_000, 5_000_000, 20_000
"""The limits of this view. A page waits for the quick fit, so that must take no more than a second or two."""


def _applies(run: Run, snapshot: Snapshot) -> bool:
    assert isinstance(snapshot.fitted, Posterior)
    n_classes, n_features = len(snapshot.fitted.hierarchy.leaves), snapshot.fitted.model.n_features
    is_small = run.split is not None and len(run.split.train) * n_features <= MOST_CELLS
    is_small = is_small and n_classes * n_features <= MOST_WEIGHTS
    return run.data is not None and is_small and n_classes <= MOST_CLASSES and n_features <= MOST_FEATURES


def _flat_fit(run: Run) -> AnyFitted:
    assert run.data is not None and run.split is not None
    entry, train = CATALOGUE[entry_of(run.estimator).flat or ""], run.data.take(run.split.train)
    settings = entry.taken(sampler="quick", standardize=run.plan.settings["standardize"])
    assert isinstance(run.plan, LogitPlan)
    plan = run.plan.flattened(entry.build(run.estimator.hierarchy, random_state=0, **settings))
    with single_threaded_blas():
        return Fitted.of(plan, plan.begin(train.X, train.y).finish())


def _pooling(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    assert run.data is not None and run.split is not None
    model, truth = snapshot.fitted, run.data.truth and run.data.truth.fitted_
    flat, top = run.cached("flat", None, lambda: _flat_fit(run)), model.structure.tree.index.get(choices["node"], 0)
    pooling = Pooling.of(model, flat, run.data.y.iloc[run.split.train], truth, top)
    finding = "The hollow marks come from a quick fit under the default prior, so short arrows may be noise."
    if len(pooling.features) > 2:
        finding += f" This is a projection of {len(pooling.features):,} coefficients."
    return Picture(
        "Pooling",
        HOW_TO_READ + ("" if pooling.truth is None else OF_TRUTH),
        pooling_figure(pooling, palette_of(model.hierarchy), HEIGHT + 40),
        finding,
    )


VIEWS = {
    "pooling": View(
        _pooling,
        node_control(""),
        _applies,
        needs=f"training rows of up to {MOST_CLASSES} classes, {MOST_FEATURES:,} features, {MOST_WEIGHTS:,} "
        f"coefficients and {MOST_CELLS:,} cells",
    )
}
