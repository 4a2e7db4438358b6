"""λ, the trees' weights and each node's δ, by maximising the evidence. `model.py` has the symbols.

The axes here are the features themselves, whitened symmetrically, each with its own spread. Axes that were fitted to
the classes' means would have used up the very likeness that λ measures. These are not independent, though, so the sum
of their evidence is a composite likelihood, and is divided by a design effect.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import expit, logit

from hierviz.base.arrays import Array
from hierviz.base.errors import CancelledError
from hierviz.models.lda.conditioning import Conditioner
from hierviz.models.lda.model import NODE_DEVIATION, Conditional, MeanPrior

MOST_AXES = 400
LEAST_SPREAD = 1e-4
SPREAD_STEPS, NODE_STEPS, TREE_STEPS = 3, 6, 8
LARGEST_STEP = 0.4
MOST_PAGEL = 0.99
"""Predictions use no larger λ, so that a class can always differ from its siblings."""
PRIOR_DEVIATION = float(np.hypot(NODE_DEVIATION, 0.5))
"""The doubt about a node's log τ before its own children are seen: that of δ, and more for λ and the spreads."""
INTERVAL_DROP = 1.92
"""Half the 95th percentile of χ² with one degree of freedom."""

_ENDS = (0.01, 0.999)
_TRIED, _TRACED = (np.linspace(logit(_ENDS[0]), logit(_ENDS[1]), n) for n in (15, 401))
_NEARLY = np.maximum(expit(_TRACED) - _ENDS[0], 0) / (1 - _ENDS[0])
PAGELS = np.append(_NEARLY[:-1], 1).round(6)
"""The values of λ at which a profile is given, closest near the ends. That for 1 is taken just short of it."""


class Scales(NamedTuple):
    profile: Array
    """The log evidence at each of `PAGELS`, less its peak."""
    tree_weights: Array
    branch_variances: Array
    log_taus: Array
    """For each node, the log of the typical step to a child, in deviations within classes."""
    log_tau_errors: Array
    prior_log_taus: Array
    """The same at δ = 0."""

    @property
    def pagel(self) -> float:
        return float(PAGELS[self.profile.argmax()])

    @property
    def pagel_interval(self) -> tuple[float, float]:
        """Return the 95% interval of the profile likelihood, out to the next values of λ that were traced."""
        inside = np.flatnonzero(self.profile > -INTERVAL_DROP)
        return float(PAGELS[max(inside[0] - 1, 0)]), float(PAGELS[min(inside[-1] + 1, len(PAGELS) - 1)])


class _State(NamedTuple):
    variances: Array
    spreads: Array
    found: Conditional

    @property
    def steps(self) -> Array:
        """Return each φ's posterior mean in prior deviations, as branches × axes."""
        return np.sqrt(np.outer(self.variances, self.spreads)) * self.found.slopes

    @property
    def effective_parameters(self) -> Array:
        return np.outer(self.variances, self.spreads) * self.found.precisions


class Evidence:
    def __init__(self, prior: MeanPrior, counts: Array, means: Array, cancel: Array) -> None:
        """Take the classes' own means, whitened."""
        self.prior, self.counts, self._cancel = prior, counts, cancel
        self.means = np.ascontiguousarray(means[:, :: means.shape[1] // MOST_AXES + 1])
        self._spreads = np.maximum(np.square(self.means[counts > 0]).mean(axis=0), 0.1)

    def scales(self) -> Scales:
        weights = np.ones(len(self.prior.structure.tree_names))
        profile = self._profile(weights)
        if len(weights) > 1:
            weights = self._tree_weights(float(np.clip(PAGELS[profile.argmax()], 0.1, 0.9)))
            profile = self._profile(weights)
        pagel = min(PAGELS[profile.argmax()], MOST_PAGEL)
        plain = self._at(self.prior.variances(max(pagel, 1 - MOST_PAGEL), weights), 2 * SPREAD_STEPS)
        design_effect = self._design_effect(plain)
        deviations, information = self._deviations(plain, design_effect)
        structure = self.prior.structure
        typical = np.bincount(structure.tau_index, plain.variances) / np.bincount(structure.tau_index)
        prior_log_taus = np.log(typical * plain.spreads.mean()) / 2
        return Scales(
            (profile - profile.max()) / design_effect,
            weights,
            self.prior.scaled(plain.variances, deviations),
            prior_log_taus + deviations,
            (information + PRIOR_DEVIATION**-2) ** -0.5,
            prior_log_taus,
        )

    def _at(self, variances: Array, n_steps: int) -> _State:
        """Condition at some variances, after steps of MacKay's (1992) update of the spreads from where they stood."""
        if self._cancel[0]:
            raise CancelledError
        conditioner = Conditioner.of(self.prior.structure, variances, self.counts)
        for _ in range(n_steps):
            found = conditioner(self.means, self._spreads)
            ratios = variances @ np.square(found.slopes) / np.maximum(variances @ found.precisions, 1e-300)
            self._spreads = np.maximum(self._spreads * ratios, LEAST_SPREAD)
        return _State(variances, self._spreads, conditioner(self.means, self._spreads))

    def _profile(self, weights: Array) -> Array:
        if not self.prior.has_groups:
            return np.zeros(len(PAGELS))
        tried = [self.prior.variances(pagel, weights) for pagel in np.interp(_TRIED, _TRACED, _NEARLY)]
        self._at(tried[0], SPREAD_STEPS)
        heights = [self._at(variances, SPREAD_STEPS).found.log_evidence.sum() for variances in tried]
        return CubicSpline(_TRIED, heights)(_TRACED)

    def _tree_weights(self, pagel: float) -> Array:
        weights, is_group = np.ones(len(self.prior.structure.tree_names)), self.prior.is_group
        for _ in range(TREE_STEPS):
            state = self._at(self.prior.variances(pagel, weights), 1)
            squares, effective = (
                np.bincount(self.prior.owners[is_group], values[is_group].sum(axis=1), len(weights))
                for values in (np.square(state.steps), state.effective_parameters)
            )
            weights = weights * (squares + 1) / (effective + 1)
        return weights / weights.max()

    def _deviations(self, plain: _State, design_effect: float) -> tuple[Array, Array]:
        """Return each δ at its mode, and the information that the rows have about it."""
        families = self.prior.structure.tau_index
        deviations, state = np.zeros(self.prior.structure.n_taus), plain
        for _ in range(NODE_STEPS):
            squares, effective = (
                np.bincount(families, values.sum(axis=1)) / design_effect
                for values in (np.square(state.steps), state.effective_parameters)
            )
            step = (squares - effective - deviations / NODE_DEVIATION**2) / (2 * effective + NODE_DEVIATION**-2)
            deviations = deviations + np.clip(step, -LARGEST_STEP, LARGEST_STEP)
            state = self._at(self.prior.scaled(plain.variances, deviations), 0)
        return deviations, 2 * np.bincount(families, np.square(state.effective_parameters).sum(axis=1)) / design_effect

    def _design_effect(self, state: _State) -> float:
        """Return how many axes say as much as one would alone, from their squared correlations less those of chance."""
        products = state.steps.T @ state.steps
        own = np.square(np.diag(products)).sum()
        by_chance = (np.trace(products) ** 2 - own) / max(np.count_nonzero(self.counts) - 1, 1)
        return max(float(np.square(products).sum() - by_chance) / max(own, 1e-300), 1.0)
