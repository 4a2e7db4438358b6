"""Fitting corLDA. The evidence chooses the tree's variances, and folds choose the shrinkage of W and the tail."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hierviz.base.arrays import Array, Arrays
from hierviz.base.errors import CancelledError, InputError
from hierviz.models.folds import has_known_class, out_of_fold, scoring_folds, scoring_weights
from hierviz.models.lda.conditioning import Conditioner
from hierviz.models.lda.discriminant import Discriminant
from hierviz.models.lda.evidence import Evidence, Scales
from hierviz.models.lda.model import MeanPrior, log_shares
from hierviz.models.lda.novelty import Novelty, conformal_ceiling
from hierviz.models.lda.summary import Summary
from hierviz.models.lda.tail import Tail, fit_tail
from hierviz.models.lda.whitening import Whitening
from hierviz.models.plan import TrainingSet
from hierviz.models.training import exhaust

N_FOLDS, ENOUGH_ROWS = 5, 600
SHRINKAGES = (0.02, 0.1, 0.3, 0.7)
"""Folds try those of these that are well above the likeliest α. Telling classes apart often wants more than it."""
STEP_COST = 1.0
"""The log odds against each step away from the likeliest α."""


class Solution(NamedTuple):
    """All that a fit learns."""

    counts: Array
    discriminant: Discriminant
    scales: Scales
    tail: Tail
    shrinkage: float
    novelty: Novelty

    def arrays(self) -> Arrays:
        discriminant = self.discriminant._asdict()
        parts = discriminant.pop("whitening")._asdict() | discriminant | self.scales._asdict() | self.tail._asdict()
        parts |= self.novelty._asdict() | {"counts": self.counts, "shrinkage": self.shrinkage}
        return {name: np.asarray(value) for name, value in parts.items()}

    @classmethod
    def of(cls, arrays: Arrays) -> Solution:
        whitening = Whitening(*(arrays[name] for name in Whitening._fields))
        return cls(
            arrays["counts"],
            Discriminant(arrays["centre"], whitening, *(arrays[name] for name in Discriminant._fields[2:])),
            Scales(*(arrays[name] for name in Scales._fields)),
            Tail(*(float(arrays[name]) for name in Tail._fields)),
            float(arrays["shrinkage"]),
            Novelty(arrays["tolerant_stretches"], float(arrays["most_distance"])),
        )


def dense(features: Any) -> Array:
    return np.asarray(features.toarray() if sparse.issparse(features) else features, dtype=float)


def solve(prior: MeanPrior, rows: TrainingSet, seed: int, cancel: Array) -> Solution:
    rows = rows.take(np.flatnonzero(np.ptp(rows.spans, axis=1) == 1))
    if not len(rows.spans):
        raise InputError("Discriminant analysis needs rows that are labelled with a class, and not only with a group.")
    rows = rows._replace(features=dense(rows.features))
    summary = Summary.of(rows, len(prior.structure.leaves))
    likeliest = summary.scatter.likeliest_shrinkage
    own_means = summary.scatter.whitening(likeliest)(summary.means)
    scales = Evidence(prior, summary.counts, own_means, cancel).scales()

    shrinkages = [likeliest, *(shrinkage for shrinkage in SHRINKAGES if shrinkage > 1.5 * likeliest)]
    shrinkage, tail, most_distance = _choose(prior, scales, rows, shrinkages, seed, cancel)
    conditioner = Conditioner.of(prior.structure, scales.branch_variances, summary.counts)
    discriminant, novelty = (
        Discriminant.of(summary, shrinkage, conditioner),
        Novelty.of(summary, shrinkage, most_distance),
    )
    return Solution(summary.counts, discriminant, scales, tail, shrinkage, novelty)


def _choose(
    prior: MeanPrior,
    scales: Scales,
    rows: TrainingSet,
    shrinkages: Sequence[float],
    seed: int,
    cancel: Array,
) -> tuple[float, Tail, float]:
    """Return the shrinkage and the tail that score best on folds, and the greatest distance of a usual row."""
    n_classes = len(prior.structure.leaves)
    folds = scoring_folds(rows, n_classes, N_FOLDS, ENOUGH_ROWS, np.random.default_rng(seed))
    if not folds:
        return shrinkages[0], Tail(), math.inf
    found = exhaust(out_of_fold(partial(_predict, prior, scales, shrinkages, cancel), rows, folds))
    densities, distances, shares = found[:, :-1, :-1], found[:, :-1, -1], found[:, -1, :-1]
    truth, weights = scoring_weights(rows, folds, n_classes)
    tails = [fit_tail(densities[:, way], shares, truth, weights) for way in range(len(shrinkages))]
    best = int(np.argmax([score - STEP_COST * way for way, (_, score) in enumerate(tails)]))
    return shrinkages[best], tails[best][0], conformal_ceiling(distances[has_known_class(rows, folds), best])


def _predict(
    prior: MeanPrior,
    scales: Scales,
    shrinkages: Sequence[float],
    cancel: Array,
    fitted: TrainingSet,
    scored: TrainingSet,
) -> Generator[None, None, Array]:
    """Return rows × ways × (classes, the row's distance): log densities at each shrinkage, and last the log shares."""
    structure, ways = prior.structure, []
    summary = Summary.of(fitted, len(structure.leaves))
    conditioner = Conditioner.of(structure, scales.branch_variances, summary.counts)
    for shrinkage in shrinkages:
        if cancel[0]:
            raise CancelledError
        own, seen = Discriminant.of(summary, shrinkage, conditioner), structure.leaves[summary.counts > 0]
        distances = Novelty.of(summary, shrinkage).distances(own, seen, scored.features, None)
        ways.append(np.column_stack([own.log_densities(scored.features, structure.leaves), distances]))
        yield
    return np.stack([*ways, np.broadcast_to(np.append(log_shares(summary.counts), 0), ways[0].shape)], axis=1)
