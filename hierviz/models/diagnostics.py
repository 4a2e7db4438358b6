"""How far a fit can be trusted, in one form for every way of fitting."""

import math
from dataclasses import dataclass, field

import pandas as pd

from hierviz.base.notices import Notice


@dataclass(frozen=True)
class Diagnostics:
    """The diagnostics of a fit's Markov chains. Without chains, `converged` is None and the numbers are NaN.

    Attributes
    ----------
    converged : bool or None
        Whether two or more chains have R-hat ≤ 1.01, 400 effective draws, and under 0.5% of divergences.
    max_rhat, min_ess : float
        The largest rank-normalised R-hat, and the least bulk or tail effective sample size.
    divergent_share : float
        The share of the trajectories after warm-up that diverged.
    """

    converged: bool | None = None
    max_rhat: float = math.nan
    min_ess: float = math.nan
    divergent_share: float = math.nan
    verdict: Notice | None = None
    """The verdict says what the numbers mean, and its remedies what to do next."""
    flaw: str = field(default="", repr=False)
    """The flaw says what went wrong, in a few words for a list. It is empty if nothing did."""
    has_failed: bool = field(default=False, repr=False)
    """Whether the flaw is known to be there. One chain has a flaw, but may have converged."""
    predicts_well: bool = field(default=True, repr=False)
    """Whether the predictions have settled, which they do long before every τ has."""
    quantities: pd.DataFrame | None = field(default=None, repr=False, compare=False)
    """This table has a row for each quantity, with its R-hat and effective sample sizes."""
