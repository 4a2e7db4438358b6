"""A prior that holds every τ where a person has put it, so that any method of fitting can be given those."""

from collections.abc import Mapping

import numpy as np

from hierviz.models.logit.posterior import Posterior
from hierviz.models.logit.priors import HELD, Pair, SharedPrior


def held_prior(learnt: Posterior, taus: Mapping[str, float]) -> SharedPrior:
    """Hold each group's τ, and the intercepts' scale where a fit has put it."""
    return SharedPrior(
        intercept=_held(float(np.exp(learnt.median_log_scales.tau0))),
        tau=[_held(1.0)],
        nodes={name: _held(tau) for name, tau in taus.items()},
        ard=_ard(learnt),
        shared=0.0,
        ceiling=None,
    )


def _held(scale: float) -> Pair:
    return float(f"{scale:.3g}"), HELD


def _ard(learnt: Posterior) -> Pair | None:
    """Return a log-normal pair for σ: the fit's own, or one about where a gamma prior's fit put it."""
    if isinstance(learnt.model.prior, SharedPrior):
        return learnt.model.prior.ard
    return (float(np.exp(learnt.median_log_scales.sigma.mean())), 0.7) if learnt.model.has_ard else None
