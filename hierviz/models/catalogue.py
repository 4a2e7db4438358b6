"""Every model by name, with its settings and what it can show. Pages, the command line and comparisons read this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hierviz.errors import InputError, listing
from hierviz.hierarchy.tree import Hierarchy
from hierviz.models.base import TreeClassifier
from hierviz.models.baselines import Baseline
from hierviz.models.logit.estimators import MNL, CorMNL, TreeMNL
from hierviz.models.rbm.estimators import ClassRBM, HierarchicalRBM, TopDownRBM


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
    when: tuple[str, str] | None = None
    """The value of an earlier setting under which this one matters."""

    @staticmethod
    def parse_levels(text: str) -> list[int | str] | None:
        """A value `per_level`, as it is typed. Whatever is not a number is left for the estimator to refuse."""
        return [int(size) if size.isdecimal() else size for size in text.replace(",", " ").split()] or None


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
    more: str = "Train more"

    def build(self, tree: Hierarchy, **settings: Any) -> TreeClassifier:
        return self.estimator(tree, **{**settings, **self.fixed})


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
        Setting("step_size", "Step size", "Of fixed-step HMC.", range=(0.0001, 1.0), when=("sampler", "hmc")),
        Setting("leapfrog_steps", "Leapfrog steps", "Of fixed-step HMC.", range=(1, 5_000), when=("sampler", "hmc")),
        Setting("standardize", "Standardise features", "To mean 0 and standard deviation 1 on the training rows."),
    ),
    "views": ("shrinkage", "traces", "coefficients", "regions", "confusion", "relevance"),
    "brief": {"chains": 2, "warmup": 120, "draws": 250},
    "has_prior": True,
    "more": "Draw more",
}

_HIDDEN = Setting("n_hidden", "Hidden units", "Leave it empty to choose by the number of features.", range=(1, 10_000))
_RBM_SETTINGS = (
    Setting(
        "objective",
        "Objective",
        "Generative training follows p(x, y) by contrastive divergence, and discriminative training p(y | x).",
        {"hybrid": "Hybrid", "generative": "Generative", "discriminative": "Discriminative"},
    ),
    Setting(
        "generative_weight",
        "Generative weight",
        "Of p(x, y) in the hybrid.",
        range=(0.0, 10.0),
        when=("objective", "hybrid"),
    ),
    Setting("learning_rate", "Learning rate", "Leave it empty to choose by the visible units.", range=(0.00001, 100.0)),
    Setting("epochs", "Epochs", "Leave it empty to choose by the number of rows.", range=(1, 100_000)),
    Setting("batch_size", "Batch size", "Rows in each gradient step.", range=(1, 10_000)),
    Setting("cd_steps", "Gibbs steps", "The k of CD-k.", range=(1, 1_000)),
    Setting(
        "visible",
        "Visible units",
        "Binary units suit pixels and words.",
        {"auto": "Automatic", "binary": "Binary", "gaussian": "Gaussian"},
    ),
    Setting("validation_share", "Validation share", "Training rows set aside to follow the fit.", range=(0.0, 0.5)),
    Setting("early_stopping", "Stop early", "Keep the epoch that is best on the validation rows."),
    Setting(
        "averaging", "Average the weights", "Predict with a running mean of the weights, which the paper does not."
    ),
)
PAPER_RBM = {
    "n_hidden": 100,
    "learning_rate": 0.1,
    "objective": "generative",
    "epochs": 100,
    "batch_size": 50,
    "averaging": False,
}
"""The second paper's settings for MNIST. It gives no batch size."""
_RBM: dict[str, Any] = {
    "family": "RBM",
    "settings": (_HIDDEN, *_RBM_SETTINGS),
    "views": ("curves", "branches", "regions", "confusion", "filters", "dreams", "shares"),
    "presets": {"Defaults": {"validation_share": 0.1}, "The paper's": PAPER_RBM | {"validation_share": 0.0}},
}
_TOP_DOWN: dict[str, Any] = _RBM | {
    "views": ("curves", "node_accuracy", "regions", "confusion", "filters"),
    "flat": "hdrbm",
}
_ORTHOGONALITY = Setting(
    "orthogonality", "Orthogonality", "C, the weight of the penalty on overlapping branches.", range=(0.0, 10.0)
)
_LEVELS = Setting(
    "n_hidden", "Hidden units by level", "Such as 100, 50, 25. The last repeats.", range=(1, 10_000), per_level=True
)
_HIERARCHICAL: dict[str, Any] = _RBM | {"settings": (_HIDDEN, _ORTHOGONALITY, *_RBM_SETTINGS)}
_STACKED: dict[str, Any] = _TOP_DOWN | {"settings": (_LEVELS, *_RBM_SETTINGS)}

CATALOGUE: dict[str, Entry] = {
    "cormnl": Entry(
        "corMNL", "One softmax, with a prior that makes related classes alike.", CorMNL, flat="mnl", **_LOGIT
    ),
    "treemnl": Entry(
        "treeMNL", "A separate softmax at every group, multiplied down the tree.", TreeMNL, flat="mnl", **_LOGIT
    ),
    "mnl": Entry("MNL", "One softmax that ignores the tree.", MNL, **_LOGIT),
    "hierarchical-rbm": Entry(
        "Hierarchical RBM",
        "One RBM whose label weights are summed down the tree.",
        HierarchicalRBM,
        flat="hdrbm",
        **_HIERARCHICAL,
    ),
    "rbm": Entry(
        "RBM", "A flat RBM, trained by contrastive divergence.", ClassRBM, fixed={"objective": "generative"}, **_RBM
    ),
    "drbm": Entry(
        "DRBM", "A flat RBM, trained on p(y | x) alone.", ClassRBM, fixed={"objective": "discriminative"}, **_RBM
    ),
    "hdrbm": Entry("HDRBM", "A flat RBM, trained on both objectives.", ClassRBM, fixed={"objective": "hybrid"}, **_RBM),
    "hrbms": Entry(
        "HRBMs", "An RBM at every group, multiplied down the tree.", TopDownRBM, fixed={"routing": "soft"}, **_TOP_DOWN
    ),
    "hrbmh": Entry(
        "HRBMh",
        "An RBM at every group, following the likeliest child.",
        TopDownRBM,
        fixed={"routing": "hard"},
        **_TOP_DOWN,
    ),
    "hhrbm": Entry(
        "HHRBM",
        "An RBM at every group, reading its parent's hidden units.",
        TopDownRBM,
        fixed={"routing": "hidden"},
        **_STACKED,
    ),
}

BASELINES: dict[str, Entry] = {
    kind: Entry(title, "", Baseline, "Baseline", fixed={"kind": kind})
    for kind, title in {
        "frequencies": "Class frequencies",
        "logistic": "Logistic regression (ML)",
        "tuned": "Logistic regression (tuned)",
        "svm": "Linear SVM",
        "network": "Neural network",
        "rbm-network": "RBM + neural network",
    }.items()
}


def entry_named(key: str) -> Entry:
    if (entry := CATALOGUE.get(key) or BASELINES.get(key)) is None:
        raise InputError(f"There is no model {listing([key])}. Choose from {listing(CATALOGUE, 30)}.")
    return entry


def key_of(model: TreeClassifier) -> str:
    """The entry that describes an estimator most closely."""
    params = model.get_params(deep=False)
    keys = [key for key, entry in CATALOGUE.items() if type(model) is entry.estimator]
    return next((key for key in keys if CATALOGUE[key].fixed.items() <= params.items()), keys[0])


def entry_of(model: TreeClassifier) -> Entry:
    return CATALOGUE[key_of(model)]
