"""Priors by name, and priors from plain units."""

from dataclasses import replace

import numpy as np
from scipy import optimize, special

from hierviz.base.errors import InputError
from hierviz.models.logit.priors import GammaPrior, Pair, Prior, SharedPrior

SHARED_ARD = (1.0, 0.7)
GAMMA_ARD = (1.0, 10.0)

_SECTION_3 = {
    "section 3": [(1, 5), (1, 100)],  # as its percentiles imply
    "section 3, as printed": [(1, 5), (1, 20)],
    "section 3, three levels": [(1, 5), (1, 20), (1, 100)],
}


def paper_prior(name: str, *, flat: bool) -> GammaPrior:
    """Return one of the paper's priors. MNL's is wider, because one coefficient does the work of a whole path."""
    if name == "section 4":
        return GammaPrior(intercept=(0.5, 1), tau=[(0.5, 20 if flat else 100)], ard=GAMMA_ARD)
    return GammaPrior(intercept=(1, 10), tau=[(1, 1)] if flat else _SECTION_3[name])


def preset_prior(name: str, *, flat: bool) -> Prior:
    """Return any named prior but "default", which is each estimator's own."""
    if name == "wide":
        return SharedPrior(tau=[(0.7, 1.2)], shared=0.0, ceiling=3.0)
    return SharedPrior() if name == "shared" else paper_prior(name, flat=flat)


def comes_with_ard(name: str) -> bool:
    return name == "section 4"


def with_ard(prior: Prior, wanted: bool) -> Prior:
    usual = GAMMA_ARD if isinstance(prior, GammaPrior) else SHARED_ARD
    return replace(prior, ard=(prior.ard or usual) if wanted else None)


def gamma_quantiles(pair: Pair) -> tuple[float, float, float]:
    """Return the 2.5th, 50th and 97.5th percentiles of τ, when τ⁻² has this Gamma shape and scale."""
    low, median, high = np.maximum(pair[1] * special.gammaincinv(pair[0], [0.975, 0.5, 0.025]), 1e-300) ** -0.5
    return float(low), float(median), float(high)


def gamma_from_plain(median: float, high: float) -> Pair:
    """Return the shape and scale under which τ has this median and this 97.5th percentile."""
    if not 0 < 1.01 * median <= high <= 1e4 * median:
        raise InputError(f"The top of τ's range ({high:g}) must be from 1.01 to 10,000 times its median ({median:g}).")

    def excess(log_shape: float) -> float:
        _, middle, top = gamma_quantiles((np.exp(log_shape), 1.0))
        return float(np.log(top / middle * median / high))

    shape = float(np.exp(optimize.brentq(excess, -3, 12)))
    return shape, float(median**-2 / special.gammaincinv(shape, 0.5))
