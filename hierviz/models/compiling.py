"""Compile every kernel, or load it from the cache, by fitting each kind of model to a few rows.

Kernels see only array types, never sizes, so no later tree or data set needs another compilation.
"""

import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np

from hierviz.base.jit import CACHE_FOLDER, cache_key
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.estimator import TreeClassifier
from hierviz.models.fitted import Fitted
from hierviz.models.lda.estimators import CorLDA
from hierviz.models.logit.estimators import CorMNL
from hierviz.models.rbm.estimators import HierarchicalRBM

_MARKER = CACHE_FOLDER / f"compiled-{cache_key()}"
_TREE = Hierarchy.flat(["a", "b"])
_DEFAULT = CorMNL(_TREE, chains=1, warmup=40, draws=20)


def is_compiled() -> bool:
    """Return whether an earlier start has filled the cache."""
    return _MARKER.exists()


def compile_kernels(on_ready: Callable[[], object] = lambda: None) -> None:
    """Compile or load every kernel. `on_ready` is called as soon as the default sampler can run."""
    _exercise(_DEFAULT)
    on_ready()
    _exercise(CorLDA(_TREE))
    _exercise(HierarchicalRBM(_TREE, n_hidden=2, epochs=1, visible="binary"))
    _exercise(CorMNL(_TREE, sampler="slice", chains=1, warmup=0, draws=1))
    with suppress(OSError):
        _MARKER.touch()


def load_for_serving(on_ready: Callable[[], object]) -> None:
    """Load the default sampler. Compiling would hold Python's lock, so another process fills an empty cache."""
    with ExitStack() as until_it_ends:
        if not is_compiled():
            command, folder = [sys.executable, "-m", __name__], Path(__file__).parents[2]
            compiler = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            until_it_ends.enter_context(compiler)
            assert compiler.stdout is not None
            compiler.stdout.readline()
        _exercise(_DEFAULT)
        on_ready()


def _exercise(model: TreeClassifier) -> None:
    X = np.arange(4.0)[:, None]
    y = ["a", "b"] * 2
    plan = model.plan(X, y)
    Fitted.of(plan, plan.begin(X, y).finish()).predict(X)


if __name__ == "__main__":
    compile_kernels(partial(print, "The default sampler is ready.", flush=True))
