"""A fitted corLDA: the classes' pooled means, and what follows from them."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri, softmax

from hierviz.base.arrays import Array
from hierviz.base.errors import listing
from hierviz.models.fitted import Fitted
from hierviz.models.lda import truths
from hierviz.models.lda.evidence import PRIOR_DEVIATION
from hierviz.models.lda.model import log_shares
from hierviz.models.lda.placement import likeliest_groups
from hierviz.models.lda.plan import LDAPlan
from hierviz.models.lda.training import Solution, dense

N_QUANTILES = 399
FAR = 3.0
"""Beyond this many times the greatest usual distance, a row is more likely faulty than of a new class."""
UNLIKE, GROUP, GROUP_PROBABILITY = "unlike every class", "group if new", "probability of that group"


class FittedLDA(Fitted[LDAPlan]):
    @classmethod
    def from_prior(cls, plan: LDAPlan, fixed_taus: Array, rng: np.random.Generator) -> Self:
        return cls(plan, truths.from_prior(plan.prior, plan.n_features, fixed_taus, rng).arrays())

    @cached_property
    def solution(self) -> Solution:
        return Solution.of(self.arrays)

    def probabilities(self, features: Any) -> Array:
        solution = self.solution
        densities = solution.discriminant.log_densities(dense(features), self.structure.leaves)
        return np.exp(solution.tail.log_probabilities(densities, log_shares(solution.counts)))

    def predict_chunk(self, X: Any) -> Array:
        return self.allowing_for_empty_cells(super().predict_chunk(X), X)

    def allowing_for_empty_cells(self, probabilities: Array, X: Any) -> Array:
        """Discount each row's evidence by its share of empty cells, so that an empty row gets the class frequencies."""
        if (is_empty := self.plan.empty_cells(X)) is None or not is_empty.any():
            return probabilities
        shares, prior = is_empty.mean(axis=1, keepdims=True), log_shares(self.solution.counts)
        return softmax((1 - shares) * np.log(np.maximum(probabilities, 1e-300)) + shares * prior, axis=1)

    @property
    def is_calibrated(self) -> bool:
        return True

    @property
    def has_pagel(self) -> bool:
        """Return whether the rows say anything of λ, as they cannot without groups."""
        return bool(np.ptp(self.solution.scales.profile) > 1e-6)

    @property
    def pagel_name(self) -> str:
        return "λ" if self.plan.prior.lengths is None else "Pagel's λ"

    @property
    def log_taus(self) -> Array:
        """Return evenly spaced quantiles of each node's log τ, as rows, which serve as draws do."""
        scales = self.solution.scales
        return scales.log_taus + np.outer(
            ndtri(np.arange(1, N_QUANTILES + 1) / (N_QUANTILES + 1)), scales.log_tau_errors
        )

    def draw_prior_log_taus(self, n: int, rng: np.random.Generator) -> Array:
        return rng.normal(self.solution.scales.prior_log_taus, PRIOR_DEVIATION, (n, self.structure.n_taus))

    @property
    def tree_shares(self) -> Array:
        scales = self.solution.scales
        return self.plan.prior.tree_shares(scales.pagel, scales.tree_weights)

    @property
    def can_tell_novelty(self) -> bool:
        return math.isfinite(self.solution.novelty.most_distance)

    def novelty(self, X: Any) -> pd.DataFrame:
        """Say of each row whether it is unlike every class, and to which group a new class like it would belong."""
        solution, features, is_empty = self.solution, dense(self.plan.encode(X)), self.plan.empty_cells(X)
        seen = self.structure.leaves[solution.counts > 0]
        excess = solution.novelty.distances(solution.discriminant, seen, features, is_empty)
        excess /= max(solution.novelty.most_distance, 1e-300)
        doubts = np.square(np.maximum(excess / FAR, 1)) / np.maximum(_filled_shares(is_empty), 1e-300)
        groups, probabilities = likeliest_groups(solution, self.structure, features, doubts)
        return pd.DataFrame({UNLIKE: excess > 1, GROUP: groups, GROUP_PROBABILITY: probabilities})

    @property
    def remarks(self) -> list[str]:
        remarks, structure = [], self.structure
        if len(structure.tree_names) > 1 and self.has_pagel:
            shares = zip(structure.tree_names, self.tree_shares, strict=True)
            listed = ", ".join(f"{listing([name])} {share:.0%}" for name, share in shares)
            remarks.append(f"The trees' shares of the variance between classes: {listed}.")
        if self.plan.estimator.use_lengths and self.plan.prior.lengths is None and structure.tree.lengths:
            remarks.append("The branch lengths were not used, because some branches have none, or all are 0.")
        if self.arrays.get("n_left_out"):
            remarks.append("Rows that are labelled with a group were left out. The logit models can use them.")
        return remarks

    @property
    def can_train_more(self) -> bool:
        return False

    def check_shapes(self) -> None:
        solution, structure, n_features = self.solution, self.structure, self.plan.n_features
        discriminant, scales = solution.discriminant, solution.scales
        of_nodes = (len(structure.nodes) + 1, len(discriminant.spreads))
        shapes = [
            (solution.counts, (len(structure.leaves),)),
            (discriminant.axes, (n_features, of_nodes[1])),
            (discriminant.means, of_nodes),
            (discriminant.variances, of_nodes),
            (solution.novelty.tolerant_stretches, discriminant.whitening.stretches.shape),
            (scales.profile, truths.NO_PROFILE.shape),
            (scales.tree_weights, (len(structure.tree_names),)),
            (scales.branch_variances, (len(structure),)),
            *((array, (structure.n_taus,)) for array in scales[3:]),
        ]
        if any(array.shape != shape or array.dtype != np.float64 for array, shape in shapes):
            raise ValueError("the means do not fit the tree and the features")

    def one_draw(self, rng: np.random.Generator) -> Self:
        return type(self)(self.plan, truths.from_posterior(self.solution, self.structure, rng).arrays())

    def draw_rows(self, n: int, distribution: str, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw classes and then their features, since this is a model of the features too."""
        discriminant = self.solution.discriminant
        classes = rng.choice(len(self.structure.leaves), n, p=np.exp(log_shares(self.solution.counts)))
        whitened = rng.standard_normal((n, self.plan.n_features))
        whitened += discriminant.means[self.structure.leaves[classes]] @ discriminant.axes.T
        return discriminant.centre + discriminant.whitening.inverse(whitened), classes


def _filled_shares(is_empty: Array | None) -> Array | float:
    return 1.0 if is_empty is None else 1 - is_empty.mean(axis=1)
