"""Compile every kernel, or load it from the cache, by fitting each kind of model to a few rows.

Kernels see only array types, never sizes, so no later tree or data set needs another compilation.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.base import TreeClassifier
from hierviz.models.jit import CACHE_FOLDER
from hierviz.models.logit.estimators import CorMNL
from hierviz.models.rbm.estimators import HierarchicalRBM
from hierviz.models.training import new_cancel_flag

_MARKER = CACHE_FOLDER / "compiled"


def is_compiled() -> bool:
    """Whether an earlier start has filled the cache."""
    return _MARKER.exists()


def warm_up(on_ready: Callable[[], object] = lambda: None) -> None:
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
    training = model._begin(X, ["a", "b"] * 2)
    for _ in training.steps(new_cancel_flag()):
        pass
    fitted = model._with_results(training.results())
    fitted.predict_proba(X)
    fitted._convergence()
