"""How far a fit can be trusted, in one form for every way of fitting."""

import math
from dataclasses import dataclass, field

import pandas as pd

from hierviz.base.notices import Notice


@dataclass(frozen=True)
class Diagnostics:
    """The numbers are those of Markov chains. A fit that has none leaves `converged` None, and them NaN."""

    converged: bool | None = None
    max_rhat: float = math.nan
    min_ess: float = math.nan
    """The least bulk or tail effective sample size."""
    divergent_share: float = math.nan
    verdict: Notice | None = None
    """What they say, with what to do next as its remedies."""
    flaw: str = field(default="", repr=False)
    """What went wrong, in a few words for a list. Empty if nothing did."""
    has_failed: bool = field(default=False, repr=False)
    """Whether the flaw is known to be there. One chain has a flaw, but may have converged."""
    predicts_well: bool = field(default=True, repr=False)
    """Whether the predictions have settled, which they do long before every τ has."""
    quantities: pd.DataFrame | None = field(default=None, repr=False, compare=False)
    """R-hat and effective sample sizes, one row a quantity."""
