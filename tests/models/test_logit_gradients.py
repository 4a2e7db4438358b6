"""The kernels against a plain float64 statement of the posterior, and its numerical gradient."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import softmax

from hierviz import MNL, CorMNL, GammaPrior, SharedPrior, TreeMNL
from hierviz.models.logit.likelihood import make_scratch
from hierviz.models.logit.posterior import Centring, log_posterior, make_point
from tests.helpers import RAGGED

PRIORS = [GammaPrior((2, 3), [(1, 5), (3, 2)], ard=(2, 1)), SharedPrior(tau=[(0.8, 0.5), (0.4, 0.9)], ard=(1, 0.6))]


def leaf_probabilities(model, X, weights):
    tree = model._branches.tree
    logits = dict(zip(model._branches.nodes, weights[:, :1] + weights[:, 1:] @ X.T, strict=True))
    if not isinstance(model, TreeMNL):
        return softmax([sum(logits[node] for node in tree.path(leaf)) for leaf in tree.leaf_nodes], axis=0).T
    choice = {
        node: np.exp(logits[node]) / sum(np.exp(logits[n]) for n in tree.children[tree.parents[node]])
        for node in logits
    }
    return np.array([np.prod([choice[node] for node in tree.path(leaf)], axis=0) for leaf in tree.leaf_nodes]).T


def log_hyperprior(prior, pairs, log_scales, n_nodes):
    if isinstance(prior, GammaPrior):
        return (stats.gamma.logpdf(np.exp(-2 * log_scales), pairs[:, 0], scale=pairs[:, 1]) - 2 * log_scales).sum()
    covariance, taus = np.diag(pairs[:, 1] ** 2), slice(1, n_nodes + 1)
    covariance[taus, taus] += prior.shared**2
    damping = np.exp(2 * log_scales[taus]).sum() / (2 * prior.ceiling**2)
    return stats.multivariate_normal.logpdf(log_scales, np.log(pairs[:, 0]), covariance) - damping


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("kind", [MNL, TreeMNL, CorMNL])
def test_the_density_and_its_gradient(kind, prior):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300, 2))  # more than one block, with labels on groups and a class that has no rows
    y = rng.choice(["a", "b", "c", "d", "f", "g", "h", "three", "big", "chain", "root"], 300)
    model = kind(RAGGED, prior=prior, standardize=False)
    training, branches = model._begin(X, y), model._branches
    n_nodes, shape = training.prior.n_nodes, (len(branches), 3)
    pairs = prior._pairs(RAGGED, branches.tree, 2)
    has_intercept = [kind is TreeMNL or not branches.tree.children[node] for node in branches.nodes]
    typical, pinning = rng.uniform(0.3, 1, shape), rng.uniform(0, 0.95, shape)

    def plain(position):
        x, log_scales = position[: typical.size].reshape(shape), position[typical.size :]
        scales = np.exp(log_scales)
        s = np.column_stack([scales[0] * np.array(has_intercept), np.outer(scales[1 + branches.group], scales[-2:])])
        narrowing = (1 - pinning + pinning * (s / typical) ** 2) ** -0.5
        chances = leaf_probabilities(model, X, s * x * narrowing)
        likelihood = sum(
            np.log(row[slice(*RAGGED.spans[RAGGED.index[label]])].sum()) for row, label in zip(chances, y, strict=True)
        )
        return (
            likelihood
            + (np.log(narrowing) - (x * narrowing) ** 2 / 2).sum()
            + log_hyperprior(prior, pairs, log_scales, n_nodes)
        )

    def compiled(position):
        point = make_point(shape, len(pairs))
        point.x.flat, point.log_scales[:] = position[: typical.size], position[typical.size :]
        centring = Centring((1 / typical).astype("f").ravel(), pinning.astype("f").ravel())
        value, _ = log_posterior(training.design, training.prior, centring, point, make_scratch(training.design), True)
        return value, np.concatenate([point.x_gradient.ravel(), point.scale_gradient])

    first, second = rng.normal(-0.3, 0.5, (2, typical.size + len(pairs)))
    assert compiled(first)[0] - compiled(second)[0] == pytest.approx(plain(first) - plain(second), abs=1e-3)
    np.testing.assert_allclose(compiled(first)[1], approx_fprime(first, plain, 1e-7), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("kind", [MNL, TreeMNL, CorMNL])
def test_predictions_average_the_draws(kind):
    X = np.random.default_rng(0).normal(size=(16, 2))
    model = kind(RAGGED, standardize=False, chains=1, warmup=20, draws=10, random_state=0).fit(X, RAGGED.leaves * 2)
    expected = np.mean([leaf_probabilities(model, X, draw.astype(float)) for draw in model._weight_draws], axis=0)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)
