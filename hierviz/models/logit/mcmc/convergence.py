"""Whether chains have converged, by rank-normalised R-hat and bulk and tail ESS (Vehtari and others, 2021)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.base.notices import Notice, Remedy
from hierviz.models.diagnostics import Diagnostics

RHAT_LIMIT = 1.01
ESS_NEEDED = 400
DIVERGENCE_LIMIT = 0.005
FEWEST_DRAWS = 20
PREDICTIVE_RHAT_LIMIT = 1.05

_DRAW_MORE = {Remedy.CONTINUE: "It needs more draws."}


@dataclass(frozen=True)
class Mixing:
    """Each quantity's R-hat and ESS. R-hat is NaN for a single chain; for a stuck one it is infinite, and ESS is 0."""

    names: list[str]
    rhat: Array
    bulk_ess: Array
    tail_ess: Array
    divergent_share: float

    @property
    def least_ess(self) -> float:
        return float(min(self.bulk_ess.min(), self.tail_ess.min()))

    @property
    def is_stuck(self) -> bool:
        return bool(np.isinf(self.rhat).any())

    @property
    def has_mixed(self) -> bool:
        """Return whether more draws have nothing left to mend."""
        return not (self.rhat > RHAT_LIMIT).any() and self.least_ess >= ESS_NEEDED


def judge(mixing: Mixing | None, n_chains: int, advice: str) -> Diagnostics:
    """Judge convergence. `advice` says which settings to change if the chains stick or diverge."""
    if mixing is None:
        words = Notice("Too few draws to judge convergence.", "warning", remedies=_DRAW_MORE)
        return Diagnostics(False, verdict=words, flaw="not converged", has_failed=True, predicts_well=False)
    rarely_diverges = mixing.divergent_share < DIVERGENCE_LIMIT
    converged = n_chains > 1 and mixing.has_mixed and rarely_diverges
    columns = {"R-hat": mixing.rhat, "bulk ESS": mixing.bulk_ess, "tail ESS": mixing.tail_ess}
    return Diagnostics(
        converged,
        float(mixing.rhat.max()),
        mixing.least_ess,
        mixing.divergent_share,
        _verdict(mixing, n_chains, advice),
        flaw="" if converged else "not converged",
        has_failed=not (mixing.has_mixed and rarely_diverges),
        predicts_well=bool(mixing.rhat.max() <= PREDICTIVE_RHAT_LIMIT) and rarely_diverges,
        quantities=pd.DataFrame({"quantity": mixing.names, **columns}),
    )


def _verdict(mixing: Mixing, n_chains: int, advice: str) -> Notice:
    names, rhat = mixing.names, mixing.rhat
    if mixing.divergent_share >= DIVERGENCE_LIMIT:
        words = f"{mixing.divergent_share:.1%} of the trajectories diverged, so the draws may be biased."
        return Notice(f"Not converged: {words}", "warning", remedies={Remedy.SETTINGS: advice})
    if mixing.is_stuck:
        words = f"Not converged: a chain is stuck on {names[int(np.argmax(np.isinf(rhat)))]}."
        return Notice(words, "warning", remedies={Remedy.SETTINGS: advice})
    if n_chains == 1:
        words = "Cannot tell: one chain has no other to agree with."
        return Notice(words, "warning", remedies={Remedy.SETTINGS: "Fit again with four chains."})
    if rhat.max() > RHAT_LIMIT:
        words = f"Not converged yet: the chains disagree on {names[int(rhat.argmax())]} (R-hat {rhat.max():.3f})."
        return Notice(words, "warning", remedies=_DRAW_MORE)
    if mixing.least_ess < ESS_NEEDED:
        name = names[int(np.minimum(mixing.bulk_ess, mixing.tail_ess).argmin())]
        words = f"Not converged yet: {name} has {mixing.least_ess:.0f} effective draws, and needs {ESS_NEEDED}."
        return Notice(words, "warning", remedies=_DRAW_MORE)
    return Notice(
        f"Converged: the chains agree (R-hat at most {rhat.max():.3f}), with {mixing.least_ess:,.0f} or more "
        f"effective draws and {mixing.divergent_share:.1%} divergences.",
        "good",
    )


def measure(names: list[str], draws: Array, diverged: Array) -> Mixing | None:
    """Return R-hat and ESS for `draws` shaped (quantities, chains, draws), or None if they are too few."""
    from arviz_stats.base import array_stats  # slow to import

    if draws.shape[2] < FEWEST_DRAWS:
        return None
    # ArviZ gives a constant chain full marks.
    moving = (np.diff(draws, axis=2) != 0).mean(axis=2).min(axis=1) > 0.02
    moving &= np.isfinite(draws).all(axis=(1, 2))
    rhat, bulk, tail = np.full(len(draws), np.inf), np.zeros(len(draws)), np.zeros(len(draws))
    if moving.any():
        rhat[moving] = array_stats.rhat(draws[moving]) if draws.shape[1] > 1 else np.nan
        bulk[moving] = array_stats.ess(draws[moving], method="bulk")
        tail[moving] = array_stats.ess(draws[moving], method="tail", prob=(0.05, 0.95))
    return Mixing(names, rhat, bulk, tail, float(diverged.mean()))
