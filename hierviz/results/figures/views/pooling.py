"""The picture of pooling for a run, beside a quick fit of the same rows without the tree."""

from functools import partial

import numpy as np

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
"""Within these limits, the fit without the tree is quick enough to wait for. Beyond them, the run must have one."""


def _is_small(run: Run, snapshot: Snapshot) -> bool:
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
    flat = run.cached("flat", None, lambda: _flat_fit(run)) if _is_small(run, snapshot) else run.flat
    assert flat is not None
    whole = snapshot.cached(
        "whole pooling", None, partial(Pooling.of, model, flat, run.data.y.iloc[run.split.train], truth)
    )
    return pooling_picture(whole, choices["node"])


def pooling_picture(whole: Pooling, group: str) -> Picture:
    pooling, tree = whole.within(group), whole.tree
    finding = "The hollow marks come from a quick fit under the default prior, so short arrows may be noise."
    if len(pooling.features) > 2:
        finding += f" This is a projection of {len(pooling.features):,} coefficients."
    if not set(pooling.classes) <= set(tree.leaves):
        finding += " A group's mark is the mean of its classes. Click one to open it."
    elif len(pooling.classes) < np.ptp(tree.spans[tree.index[pooling.groups[0]]]):
        finding += f" Only the {len(pooling.classes)} classes with the most rows are drawn."
    return Picture(
        f"Pooling in {tree.mention([group])}" if pooling.groups[0] != whole.groups[0] else "Pooling",
        HOW_TO_READ + ("" if pooling.truth is None else OF_TRUTH),
        pooling_figure(pooling, palette_of(tree), HEIGHT + 40),
        finding,
    )


VIEWS = {
    "pooling": View(
        _pooling,
        node_control,
        lambda run, snapshot: run.flat is not None or _is_small(run, snapshot),
        needs=f"training rows of up to {MOST_CLASSES} classes, {MOST_FEATURES:,} features, {MOST_WEIGHTS:,} "
        f"coefficients and {MOST_CELLS:,} cells",
    )
}
