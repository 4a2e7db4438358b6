"""How long a fit of MNL, treeMNL or corMNL takes. The paper's samplers tell only by their pace."""

from hierviz.base.threads import core_count
from hierviz.models.cost import Size, Wait
from hierviz.models.logit.basis import CURVED_LANDMARKS
from hierviz.models.logit.estimators import LogitEstimator
from hierviz.models.logit.mcmc.cost import chain_seconds
from hierviz.models.logit.mode.cost import mode_seconds
from hierviz.models.logit.mode.method import suits_mode


def logit_wait(estimator: LogitEstimator, size: Size) -> Wait:
    return Wait(quick_seconds(size), _sampler_seconds(estimator, size) if estimator.sampler == "auto" else None)


def quick_seconds(size: Size) -> float:
    """Return the seconds to find the mode. A quick fit by particles is too short to count."""
    finds_mode = size.text_features or suits_mode(size.n_rows, size.n_classes, size.n_features)
    return mode_seconds(size) if finds_mode else 0.0


def _sampler_seconds(estimator: LogitEstimator, size: Size) -> float:
    if estimator.boundaries != "straight":
        size = size._replace(n_features=min(size.n_rows, CURVED_LANDMARKS))
    turns = max(estimator.chains / core_count(), 1)
    return turns * chain_seconds(size, estimator.warmup, estimator.draws)
