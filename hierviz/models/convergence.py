"""Whether chains have converged, by rank-normalised R-hat and bulk and tail ESS (Vehtari and others, 2021)."""

from dataclasses import dataclass

import numpy as np

from hierviz.arrays import Array
from hierviz.notices import Notice, Remedy

RHAT_LIMIT = 1.01
ESS_NEEDED = 400
DIVERGENCE_LIMIT = 0.005
FEWEST_DRAWS = 20


@dataclass(frozen=True)
class Convergence:
    """One entry a quantity. R-hat is NaN for a single chain; it is infinite, and ESS is 0, for a stuck one."""

    names: list[str]
    rhat: Array
    bulk_ess: Array
    tail_ess: Array
    divergent_share: float
    n_chains: int

    @property
    def least_ess(self) -> float:
        return float(min(self.bulk_ess.min(), self.tail_ess.min()))

    @property
    def is_stuck(self) -> bool:
        return bool(np.isinf(self.rhat).any())

    @property
    def has_mixed(self) -> bool:
        """Whether more draws have nothing left to mend."""
        return not (self.rhat > RHAT_LIMIT).any() and self.least_ess >= ESS_NEEDED

    @property
    def converged(self) -> bool:
        return self.n_chains > 1 and self.has_mixed and self.divergent_share < DIVERGENCE_LIMIT

    @property
    def verdict(self) -> Notice:
        """What the numbers say, with what to do next as its remedies."""

        def warning(words: str, remedy: Remedy, advice: str) -> Notice:
            return Notice(words, "warning", remedies={remedy: advice})

        if self.is_stuck:
            name = self.names[int(np.argmax(np.isinf(self.rhat)))]
            advice = "Standardise the features, or lower the step size."
            return warning(f"Not converged: a chain is stuck on {name}.", Remedy.SETTINGS, advice)
        if self.n_chains == 1:
            advice = "Fit again with four chains."
            return warning("Cannot tell: one chain has no other to agree with.", Remedy.SETTINGS, advice)
        if self.divergent_share >= DIVERGENCE_LIMIT:
            return warning(
                f"Not converged: {self.divergent_share:.1%} of the trajectories diverged, so the draws may be biased.",
                Remedy.SETTINGS,
                "Standardise the features, or choose a prior with a lighter tail, such as the default.",
            )
        if self.rhat.max() > RHAT_LIMIT:
            name = self.names[int(self.rhat.argmax())]
            words = f"Not converged yet: the chains disagree on {name} (R-hat {self.rhat.max():.3f})."
            return warning(words, Remedy.CONTINUE, "It needs more draws.")
        if self.least_ess < ESS_NEEDED:
            name = self.names[int(np.minimum(self.bulk_ess, self.tail_ess).argmin())]
            words = f"Not converged yet: {name} has {self.least_ess:.0f} effective draws, and needs {ESS_NEEDED}."
            return warning(words, Remedy.CONTINUE, "It needs more draws.")
        return Notice(
            f"Converged: the chains agree (R-hat at most {self.rhat.max():.3f}), with {self.least_ess:,.0f} or more "
            f"effective draws and {self.divergent_share:.1%} divergences.",
            "good",
        )


def diagnose(names: list[str], draws: Array, diverged: Array) -> Convergence | None:
    """`draws` is shaped (quantities, chains, draws). Too few draws give no diagnosis."""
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
    return Convergence(names, rhat, bulk, tail, float(diverged.mean()), draws.shape[1])
