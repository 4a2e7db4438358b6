"""The scales by name, and the one form of density that every prior on them takes.

Kernels and stored files keep the log scales in one vector. Outside the kernels, only this module knows its order.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array


class Scales(NamedTuple):
    """One number for each scale, such as its logarithm. Any leading axes are shared, and count draws."""

    tau0: Array
    """The entry for τ₀, the scale of the intercepts, shaped (…)."""
    tau: Array
    """The entries for τ, the scale of each family of branches, shaped (…, families)."""
    sigma: Array
    """The entries for σ, shaped (…, features) with ARD, and else (…, 0)."""

    @classmethod
    def unpack(cls, vectors: Array, n_taus: int) -> Scales:
        return cls(vectors[..., 0], vectors[..., 1 : 1 + n_taus], vectors[..., 1 + n_taus :])

    def pack(self) -> Array:
        return np.concatenate([np.asarray(self.tau0)[..., None], self.tau, self.sigma], axis=-1)

    def map(self, function: Callable[[Array], Array]) -> Scales:
        """Apply a function that works element by element, or along leading axes."""
        return Scales(function(self.tau0), function(self.tau), function(self.sigma))


class ScalePrior(NamedTuple):
    """The log density of each log scale η is −slope·η − rate·exp(−2η) − ceiling·exp(2η) − ½·precision·(η − centre)².

    The first two terms make a Gamma prior on τ⁻², the first and third a half-normal prior on τ, and the last a
    log-normal one. The centres of all the log τ move with one normal offset, which has standard deviation `shared`
    and is integrated out. The arrays are packed, for kernels to read.
    """

    slope: Array
    rate: Array
    ceiling: Array
    precision: Array
    centre: Array
    shared: float
    n_taus: int

    def log_density(self, log_scales: Scales) -> float:
        """Return the log density of some log scales, up to a constant."""
        eta = log_scales.pack()
        distance = eta - self.centre
        own = self.slope * eta + self.rate * np.exp(-2 * eta) + self.ceiling * np.exp(2 * eta)
        return float((self.coupling().pack() @ distance) ** 2 / 2 - (own + self.precision * distance**2 / 2).sum())

    def gradient(self, log_scales: Scales) -> Scales:
        eta, coupling = log_scales.pack(), self.coupling().pack()
        distance = eta - self.centre
        own = 2 * (self.rate * np.exp(-2 * eta) - self.ceiling * np.exp(2 * eta)) - self.slope
        return Scales.unpack(own - self.precision * distance + coupling * (coupling @ distance), self.n_taus)

    def curvature(self, log_scales: Scales) -> Scales:
        """Return c such that the Hessian of the log density is vvᵀ − diag(c), where v is the `coupling`."""
        eta = log_scales.pack()
        own = 4 * (self.rate * np.exp(-2 * eta) + self.ceiling * np.exp(2 * eta))
        return Scales.unpack(own + self.precision, self.n_taus)

    def coupling(self) -> Scales:
        """Return what the shared offset leaves behind when it is integrated out. It is 0 but for the τ."""
        precision = Scales.unpack(self.precision, self.n_taus)
        offset_deviation = self.shared / np.sqrt(1 + self.shared**2 * precision.tau.sum())
        return precision.map(np.zeros_like)._replace(tau=precision.tau * offset_deviation)
