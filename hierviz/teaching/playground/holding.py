"""A fit with some τ held by hand. Its other scales stay at the medians that it has learnt."""

from collections.abc import Mapping

import numpy as np

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.threads import single_threaded_blas
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.labels import leaf_positions, locate
from hierviz.models.fitted import AnyFitted
from hierviz.models.logit.fixed_scales import MOST_WEIGHTS, FixedScalePosterior
from hierviz.models.logit.posterior import Posterior

TOO_LARGE = f"The τ slider takes up to {MOST_WEIGHTS} weights: the tree's branches, times one more than the features."


def can_hold(n_branches: int, n_features: int) -> bool:
    return n_branches * (1 + n_features) <= MOST_WEIGHTS


class Holding:
    def __init__(self, learnt: AnyFitted, train: Dataset, test: Dataset | None = None) -> None:
        assert isinstance(learnt, Posterior)
        self._learnt = learnt
        self._solver = FixedScalePosterior(learnt.model, *self._encoded(train))
        self._test = self._encoded(test) if test else None

    def fit(self, taus: Mapping[str, float]) -> Posterior:
        learnt, names = self._learnt.median_log_scales, self._learnt.structure.tau_names
        log_taus = [np.log(taus[name]) if name in taus else own for name, own in zip(names, learnt.tau, strict=True)]
        log_scales = learnt._replace(tau=np.array(log_taus))
        with single_threaded_blas():
            return Posterior.known(self._learnt.plan, self._solver.draws(log_scales), log_scales)

    def score(self, held: Posterior) -> Predictions | None:
        if self._test is None:
            return None
        features, classes = self._test
        return Predictions.from_probabilities(held.probabilities(features), classes)

    def _encoded(self, rows: Dataset) -> tuple[Array, Array]:
        tree = self._learnt.hierarchy
        return self._learnt.plan.encode(rows.X), leaf_positions(locate(rows.y, tree), tree)
