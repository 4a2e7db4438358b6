"""Every model by name, with its settings and what it can show. Pages, the command line and comparisons read this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hierviz.errors import InputError, listing
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.base import TreeClassifier
from hierviz.models.logit.estimators import MNL, CorMNL, TreeMNL


@dataclass(frozen=True)
class Setting:
    """An estimator's argument, as a control: a choice if it has options, a switch if it has no range, else a number."""

    name: str
    label: str
    help: str
    options: Mapping[str, str] = field(default_factory=dict)
    range: tuple[float, float] | None = None
    """Whole numbers if these are integers. An empty field stands for None, the automatic value."""
    per_level: bool = False


@dataclass(frozen=True)
class Entry:
    title: str
    summary: str
    estimator: type[TreeClassifier]
    family: str
    settings: tuple[Setting, ...] = ()
    views: tuple[str, ...] = ("regions", "confusion")
    """The charts of a fit, in order."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    brief: Mapping[str, Any] = field(default_factory=dict)
    """Settings for when many fits are wanted, and only their predictions matter."""
    flat: str | None = None
    """The model that does without the tree, for one that uses it."""
    has_prior: bool = False
    simulates: bool = True
    more: str = "Train more"

    def build(self, tree: Hierarchy, **settings: Any) -> TreeClassifier:
        return self.estimator(tree, **{**self.fixed, **settings})


_LOGIT: dict[str, Any] = {
    "family": "Bayesian logit",
    "settings": (
        Setting(
            "sampler",
            "Sampler",
            "The paper's samplers move weights and scales in turn, and mix more slowly.",
            {"auto": "Self-tuning HMC", "slice": "Slice and Gibbs (paper, §3)", "hmc": "Fixed-step HMC (paper, §4)"},
        ),
        Setting("chains", "Chains", "Convergence can be judged only with two or more.", range=(1, 16)),
        Setting("draws", "Draws a chain", "Leave it empty to draw until the chains converge.", range=(20, 100_000)),
        Setting("warmup", "Warm-up", "Iterations that each chain spends tuning, and then discards.", range=(0, 10_000)),
        Setting("standardize", "Standardise features", "To mean 0 and standard deviation 1 on the training rows."),
    ),
    "views": ("shrinkage", "traces", "regions", "confusion", "coefficients", "relevance"),
    "brief": {"chains": 2, "warmup": 120, "draws": 250},
    "has_prior": True,
    "more": "Draw more",
}

CATALOGUE: dict[str, Entry] = {
    "cormnl": Entry("corMNL", "One softmax, with a prior that makes related classes alike.", CorMNL, flat="mnl", **_LOGIT),
    "treemnl": Entry("treeMNL", "A separate softmax at every group, multiplied down the tree.", TreeMNL, flat="mnl", **_LOGIT),
    "mnl": Entry("MNL", "One softmax that ignores the tree.", MNL, **_LOGIT),
}


def entry_named(key: str) -> Entry:
    if key not in CATALOGUE:
        raise InputError(f"There is no model {listing([key])}. Choose from {listing(CATALOGUE, 30)}.")
    return CATALOGUE[key]


def key_of(model: TreeClassifier) -> str:
    """The entry that describes an estimator most closely."""
    params = model.get_params(deep=False)
    keys = [key for key, entry in CATALOGUE.items() if type(model) is entry.estimator]
    return next((key for key in keys if CATALOGUE[key].fixed.items() <= params.items()), keys[0])


def entry_of(model: TreeClassifier) -> Entry:
    return CATALOGUE[key_of(model)]
