"""Compile every kernel, or load it from the cache, by fitting each kind of model to a few rows.

Kernels see only array types, never sizes, so no later tree or data set needs another compilation.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from hierviz.hierarchy.tree import Hierarchy
from hierviz.machinery.jit import CACHE_FOLDER, cache_key
from hierviz.models.estimator import TreeClassifier
from hierviz.models.logit.estimators import CorMNL
from hierviz.models.rbm.estimators import HierarchicalRBM

_MARKER = CACHE_FOLDER / f"compiled-{cache_key()}"


def is_compiled() -> bool:
    """Whether an earlier start has filled the cache."""
    return _MARKER.exists()


def compile_kernels(on_ready: Callable[[], object] = lambda: None) -> None:
    """`on_ready` is called as soon as the default sampler can run."""
    tree = Hierarchy.flat(["a", "b"])
    _exercise(CorMNL(tree, chains=1, warmup=40, draws=20))
    on_ready()
    _exercise(HierarchicalRBM(tree, n_hidden=2, epochs=1, visible="binary"))
    _exercise(CorMNL(tree, sampler="slice", chains=1, warmup=0, draws=1))
    with suppress(OSError):
        _MARKER.touch()


def _exercise(model: TreeClassifier) -> None:
    X = np.arange(4.0)[:, None]
    y = ["a", "b"] * 2
    plan = model.plan(X, y)
    fitted = plan.fitted(plan.begin(X, y).finish())
    fitted.predict(X)
    _ = fitted.diagnostics  # imports ArviZ
