"""The entries of the RBMs."""

from functools import partial
from typing import Any

from hierviz.models.catalogue.entry import EVERY_MODELS_VIEWS, Entry, Paper, Setting
from hierviz.models.rbm.estimators import ClassRBM, HierarchicalRBM, TopDownRBM

_HIDDEN = Setting("n_hidden", "Hidden units", "Leave it empty to choose by the number of features.", range=(1, 10_000))
_SETTINGS = (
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
        when=("objective", ("hybrid",)),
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
_ORTHOGONALITY = Setting(
    "orthogonality", "Orthogonality", "C, the weight of the penalty on overlapping branches.", range=(0.0, 10.0)
)
_LEVELS = Setting(
    "n_hidden", "Hidden units by level", "Such as 100, 50, 25. The last repeats.", range=(1, 10_000), per_level=True
)


def _playful(n_rows: int) -> dict[str, Any]:
    return {"n_hidden": 24, "epochs": min(max(40_000 // n_rows, 40), 400), "validation_share": 0.15}


_rbm = partial(
    Entry,
    family="RBM",
    settings=(_HIDDEN, *_SETTINGS),
    views=("curves", "branches", *EVERY_MODELS_VIEWS, "filters", "dreams", "shares"),
    presets={"Defaults": {"validation_share": 0.1}, "The paper's": PAPER_RBM | {"validation_share": 0.0}},
    playground_settings=_playful,
    simulated_tau=5.0,
    playground_tau=25.0,
    paper=Paper(
        "Chen and Srihari, 2014",
        "Chen, G. and Srihari, S. N. (2014). Restricted Boltzmann Machine for Classification with Hierarchical "
        "Correlated Prior. arXiv:1406.3407.",
    ),
)
_flat = partial(_rbm, estimator=ClassRBM)
_top_down = partial(
    _rbm, estimator=TopDownRBM, views=("curves", "node_accuracy", *EVERY_MODELS_VIEWS, "filters"), flat="hdrbm"
)

ENTRIES = {
    "hierarchical-rbm": _rbm(
        "Hierarchical RBM",
        "One RBM whose label weights are summed down the tree.",
        HierarchicalRBM,
        flat="hdrbm",
        settings=(_HIDDEN, _ORTHOGONALITY, *_SETTINGS),
    ),
    "rbm": _flat("RBM", "A flat RBM, trained by contrastive divergence.", fixed={"objective": "generative"}),
    "drbm": _flat("DRBM", "A flat RBM, trained on p(y | x) alone.", fixed={"objective": "discriminative"}),
    "hdrbm": _flat("HDRBM", "A flat RBM, trained on both objectives.", fixed={"objective": "hybrid"}),
    "hrbms": _top_down("HRBMs", "An RBM at every group, multiplied down the tree.", fixed={"routing": "soft"}),
    "hrbmh": _top_down("HRBMh", "An RBM at every group, following the likeliest child.", fixed={"routing": "hard"}),
    "hhrbm": _top_down(
        "HHRBM",
        "An RBM at every group, reading its parent's hidden units.",
        fixed={"routing": "hidden"},
        settings=(_LEVELS, *_SETTINGS),
    ),
}
