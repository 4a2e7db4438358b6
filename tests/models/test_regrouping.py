"""The redraw of τ given the classes' differences, against the dense Gaussian density of those differences."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from hierviz import MNL, CorMNL, GammaPrior, SharedPrior, TreeMNL
from hierviz.models.logit.mcmc.design import build_design
from hierviz.models.logit.mcmc.regrouping import regroup
from hierviz.models.logit.scales import Scales
from hierviz.models.plan import TrainingSet
from tests.helpers import DIAMOND, RAGGED, SIDES, tree_of

N_FEATURES = 3


def chain(estimator, n_steps):
    """The model, then the weights and the log scales at the start and after each step."""
    model, rng = estimator.model(N_FEATURES), np.random.default_rng(0)
    design = build_design(model, TrainingSet(np.zeros((1, N_FEATURES)), np.array([[0, 1]])))
    units, log_scales = rng.normal(size=model.weights_shape).astype(np.float32), rng.normal(0, 0.3, model.n_scales)
    states = [(units.copy(), log_scales.copy())]
    for _ in range(n_steps):
        regroup(design, model.scale_prior, units, log_scales, rng)
        states.append((units.copy(), log_scales.copy()))
    all_units, packed = map(np.array, zip(*states, strict=True))
    scales = Scales.unpack(packed, model.structure.n_taus)
    return model, all_units * model.deviations(scales), scales


@pytest.mark.parametrize(
    "estimator",
    [
        MNL(RAGGED),
        TreeMNL(RAGGED),
        CorMNL(RAGGED, prior=SharedPrior(ard=(1, 0.7))),
        CorMNL(RAGGED, also=[SIDES]),
        CorMNL(DIAMOND),
    ],
)
def test_no_probability_changes(estimator):
    model, weights, _ = chain(estimator, 20)
    x = np.random.default_rng(1).normal(size=(1 + N_FEATURES, 6))
    before, after = (model.probabilities(model.coefficients(draw) @ x) for draw in weights[[0, -1]])
    assert after == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("prior", [SharedPrior(), GammaPrior((1, 1), [(2, 1), (1, 4)])])
def test_the_taus_follow_their_distribution_given_the_differences(prior):
    model, weights, scales = chain(CorMNL(tree_of("(((a,b)low,c)middle,d,e)root;"), prior=prior), 10_000)
    paths = model.structure.membership.toarray()
    contrasts = paths[1:] - paths[0]
    differences = contrasts @ weights[0, :, 1:]

    grid = np.stack(np.meshgrid(*[np.linspace(-3, 2.5, 19)] * 3), axis=-1).reshape(-1, 3)
    covariances = (contrasts * np.exp(2 * grid)[:, None, model.structure.tau_index]) @ contrasts.T
    chances = softmax(
        [
            stats.multivariate_normal.logpdf(differences.T, cov=covariance).sum()
            + model.scale_prior.log_density(Scales(np.array(0.0), log_taus, np.zeros(0)))
            for log_taus, covariance in zip(grid, covariances, strict=True)
        ]
    )
    mean = chances @ grid
    assert scales.tau.mean(axis=0) == pytest.approx(mean, abs=0.03)
    assert scales.tau.std(axis=0) == pytest.approx(np.sqrt(chances @ (grid - mean) ** 2), rel=0.05)
