"""Classification when the classes form a tree. The names here are the public interface; all else is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hierviz.base.errors import InputError

if TYPE_CHECKING:
    from hierviz.analysis.evaluation.metrics import log_probability
    from hierviz.data.tables.reading import read_dataset
    from hierviz.data.trees.reading import read_hierarchy
    from hierviz.data.trees.tree import Hierarchy
    from hierviz.jobs.runs.file import load_run
    from hierviz.models.blend.estimator import Blend
    from hierviz.models.lda.estimators import LDA, CorLDA
    from hierviz.models.logit.estimators import MNL, CorMNL, TreeMNL
    from hierviz.models.logit.priors import GammaPrior, LevelPrior, SharedPrior
    from hierviz.models.rbm.estimators import ClassRBM, HierarchicalRBM, TopDownRBM
    from hierviz.models.simulation import simulate
    from hierviz.scripting.checking import check_tree
    from hierviz.scripting.comparing import compare
    from hierviz.scripting.exploring import what_if
    from hierviz.scripting.plotting import plot

__all__ = [
    "LDA",
    "MNL",
    "Blend",
    "ClassRBM",
    "CorLDA",
    "CorMNL",
    "GammaPrior",
    "HierarchicalRBM",
    "Hierarchy",
    "InputError",
    "LevelPrior",
    "SharedPrior",
    "TopDownRBM",
    "TreeMNL",
    "check_tree",
    "compare",
    "load_run",
    "log_probability",
    "plot",
    "read_dataset",
    "read_hierarchy",
    "simulate",
    "what_if",
]

# Each name is imported when it is first used, so that the app can paint before scikit-learn and Numba have loaded.
_HOMES = {
    "data.tables.reading": ("read_dataset",),
    "analysis.evaluation.metrics": ("log_probability",),
    "data.trees.reading": ("read_hierarchy",),
    "data.trees.tree": ("Hierarchy",),
    "models.blend.estimator": ("Blend",),
    "models.lda.estimators": ("LDA", "CorLDA"),
    "models.logit.estimators": ("MNL", "CorMNL", "TreeMNL"),
    "models.logit.priors": ("GammaPrior", "LevelPrior", "SharedPrior"),
    "models.rbm.estimators": ("ClassRBM", "HierarchicalRBM", "TopDownRBM"),
    "models.simulation": ("simulate",),
    "jobs.runs.file": ("load_run",),
    "scripting.checking": ("check_tree",),
    "scripting.comparing": ("compare",),
    "scripting.exploring": ("what_if",),
    "scripting.plotting": ("plot",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"hierviz.{module}"), name)
    raise AttributeError(f"module 'hierviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
