"""The entries of MNL, treeMNL and corMNL."""

from functools import partial

from hierviz.models.catalogue.entry import EVERY_MODELS_VIEWS, USE_NAMES, Entry, Paper, Setting
from hierviz.models.logit.cost import logit_wait
from hierviz.models.logit.estimators import MNL, CorMNL, TreeMNL

PRESETS = {
    "default": "Default",
    "shared": "One scale for all levels",
    "wide": "Wide and independent",
    "section 3": "Paper, §3",
    "section 3, as printed": "Paper, §3 as printed",
    "section 3, three levels": "Paper, §3 for Figure 3",
    "section 4": "Paper, §4 (ARD)",
}
SAMPLERS = {
    "auto": "Self-tuning HMC",
    "quick": "Quick fit (approximate)",
    "slice": "Slice and Gibbs (paper, §3)",
    "hmc": "Fixed-step HMC (paper, §4)",
}
BOUNDARIES = {"straight": "Straight", "curved": "Curved", "auto": "Whichever scores better"}

_of_chains = partial(Setting, when=("sampler", ("auto", "slice", "hmc")))
_of_fixed_steps = partial(Setting, help="Of fixed-step HMC.", when=("sampler", ("hmc",)))
_SETTINGS = (
    Setting("boundaries", "Boundaries", "The last is decided on folds of the training rows.", BOUNDARIES),
    Setting("sampler", "Sampler", "A sampler shows the quick fit first. The paper's two mix more slowly.", SAMPLERS),
    _of_chains("chains", "Chains", "Convergence can be judged only with two or more.", range=(1, 16)),
    _of_chains("draws", "Draws a chain", "Leave it empty to draw until the chains converge.", range=(20, 100_000)),
    _of_chains("warmup", "Warm-up", "Iterations that each chain spends tuning, and then discards.", range=(0, 10_000)),
    _of_fixed_steps("step_size", "Step size", range=(0.0001, 1.0)),
    _of_fixed_steps("leapfrog_steps", "Leapfrog steps", range=(1, 5_000)),
    USE_NAMES,
    Setting("standardize", "Standardise features", "To mean 0 and standard deviation 1 on the training rows."),
)
# Features are used as they are, so that a fitted τ can be read against the true one.
_PLAYGROUND_SETTINGS = {"standardize": False, "chains": 3, "warmup": 100, "draws": 600, "leapfrog_steps": 50}

_VIEWS = ("shrinkage", "traces", "coefficients", *EVERY_MODELS_VIEWS, "relevance")

_logit = partial(
    Entry,
    family="Bayesian logit",
    settings=_SETTINGS,
    views=_VIEWS,
    priors=PRESETS,
    brief={"chains": 2, "warmup": 120, "draws": 250},
    quick={"sampler": "quick", "draws": 100},
    wait=logit_wait,
    playground_settings=lambda n_rows: _PLAYGROUND_SETTINGS,
    more="Draw more",
    paper=Paper(
        "Shahbaba and Neal, 2005",
        "Shahbaba, B. and Neal, R. M. (2005). Improving Classification When a Class Hierarchy is Available Using a "
        "Hierarchy-Based Prior. Technical Report 0510, Department of Statistics, University of Toronto.",
    ),
)

ENTRIES = {
    "cormnl": _logit(
        "corMNL",
        "One softmax, with a prior that makes related classes alike.",
        CorMNL,
        flat="mnl",
        views=("trees", _VIEWS[0], "pooling", *_VIEWS[1:]),
    ),
    "treemnl": _logit("treeMNL", "A separate softmax at every group, multiplied down the tree.", TreeMNL, flat="mnl"),
    "mnl": _logit("MNL", "One softmax that ignores the tree.", MNL),
}
