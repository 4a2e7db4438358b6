"""A fit with some τ held by hand. Its other scales stay as it has learnt them."""

from collections.abc import Callable, Mapping

import numpy as np

from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.arrays import Array
from hierviz.base.threads import single_threaded_blas
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.labels import leaf_positions, locate
from hierviz.models.fitted import AnyFitted
from hierviz.models.lda.conditioning import Conditioner
from hierviz.models.lda.fitted import FittedLDA
from hierviz.models.logit.fixed_scales import MOST_WEIGHTS, FixedScalePosterior
from hierviz.models.logit.posterior import Posterior

TOO_LARGE = f"The τ slider takes up to {MOST_WEIGHTS} weights: the tree's branches, times one more than the features."


def can_hold(n_branches: int, n_features: int) -> bool:
    return n_branches * (1 + n_features) <= MOST_WEIGHTS


class HeldWeights:
    """corMNL, by a Gaussian approximation."""

    def __init__(self, learnt: Posterior, train: Dataset) -> None:
        self._learnt = learnt
        self._solver = FixedScalePosterior(learnt.model, *_encoded(learnt, train))

    def fit(self, taus: Mapping[str, float]) -> Posterior:
        learnt = self._learnt.median_log_scales
        log_scales = learnt._replace(tau=_log_taus(self._learnt, learnt.tau, taus))
        with single_threaded_blas():
            return Posterior.known(self._learnt.plan, self._solver.draws(log_scales), log_scales)


class HeldMeans:
    """corLDA, exactly."""

    def __init__(self, learnt: FittedLDA, train: Dataset) -> None:
        self._learnt, (features, classes) = learnt, _encoded(learnt, train)
        discriminant, counts = learnt.solution.discriminant, learnt.solution.counts
        self._own_means = np.zeros((len(counts), len(discriminant.spreads)))
        np.add.at(self._own_means, classes, discriminant.whitened(features) @ discriminant.axes / counts[classes, None])

    def fit(self, taus: Mapping[str, float]) -> FittedLDA:
        learnt, solution = self._learnt, self._learnt.solution
        scales, discriminant = solution.scales, solution.discriminant
        log_taus = _log_taus(learnt, scales.log_taus, taus)
        variances = learnt.plan.prior.scaled(scales.branch_variances, log_taus - scales.log_taus)
        found = Conditioner.of(learnt.structure, variances, solution.counts)(self._own_means, discriminant.spreads)
        errors = np.where(log_taus == scales.log_taus, scales.log_tau_errors, 0)
        held = solution._replace(
            discriminant=discriminant._replace(means=found.means, variances=found.variances),
            scales=scales._replace(branch_variances=variances, log_taus=log_taus, log_tau_errors=errors),
        )
        return FittedLDA(learnt.plan, {**learnt.arrays, **held.arrays()})


def holding_of(learnt: AnyFitted, train: Dataset) -> HeldWeights | HeldMeans:
    assert isinstance(learnt, Posterior | FittedLDA)
    return HeldWeights(learnt, train) if isinstance(learnt, Posterior) else HeldMeans(learnt, train)


def scorer(learnt: AnyFitted, test: Dataset) -> Callable[[AnyFitted], Predictions | None]:
    """Return a function that scores held fits, with the rows encoded only once."""
    if not len(test):
        return lambda held: None
    features, classes = _encoded(learnt, test)
    return lambda held: Predictions.from_probabilities(held.probabilities(features), classes)


def _log_taus(learnt: AnyFitted, own: Array, taus: Mapping[str, float]) -> Array:
    names = learnt.structure.tau_names
    return np.array([np.log(taus[name]) if name in taus else log for name, log in zip(names, own, strict=True)])


def _encoded(model: AnyFitted, rows: Dataset) -> tuple[Array, Array]:
    return model.plan.encode(rows.X), leaf_positions(locate(rows.y, model.hierarchy), model.hierarchy)
