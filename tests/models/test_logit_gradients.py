"""The model's NumPy density against SciPy and the papers' definitions, and the kernels against that density."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import softmax

from hierviz import MNL, CorMNL, GammaPrior, Hierarchy, SharedPrior, TreeMNL
from hierviz.data.tables.labels import locate
from hierviz.models.logit.mcmc.coordinates import Centring, log_posterior, make_point
from hierviz.models.logit.mcmc.design import build_design
from hierviz.models.logit.mcmc.likelihood import make_scratch
from hierviz.models.logit.scales import Scales
from hierviz.models.plan import TrainingSet
from tests.helpers import RAGGED, SIDES

PRIORS = [GammaPrior((2, 3), [(1, 5), (3, 2)], ard=(2, 1)), SharedPrior(tau=[(0.8, 0.5), (0.4, 0.9)], ard=(1, 0.6))]


def leaf_probabilities(model, X, weights):
    tree = model.structure.tree
    logits = dict(zip(model.structure.nodes, weights[:, :1] + weights[:, 1:] @ X.T, strict=True))
    if not isinstance(model, TreeMNL):
        return softmax([sum(logits[node] for node in tree.path(leaf)) for leaf in tree.leaf_nodes], axis=0).T
    choice = {
        node: np.exp(logits[node]) / sum(np.exp(logits[n]) for n in tree.children[tree.parents[node]])
        for node in logits
    }
    return np.array([np.prod([choice[node] for node in tree.path(leaf)], axis=0) for leaf in tree.leaf_nodes]).T


def log_hyperprior(prior, pairs, log_scales, n_taus):
    if isinstance(prior, GammaPrior):
        return (stats.gamma.logpdf(np.exp(-2 * log_scales), pairs[:, 0], scale=pairs[:, 1]) - 2 * log_scales).sum()
    covariance, taus = np.diag(pairs[:, 1] ** 2), slice(1, n_taus + 1)
    covariance[taus, taus] += prior.shared**2
    damping = np.exp(2 * log_scales[taus]).sum() / (2 * prior.ceiling**2)
    return stats.multivariate_normal.logpdf(log_scales, np.log(pairs[:, 0]), covariance) - damping


def with_links(tree, **settings):
    """A diamond under “big”, and a group that is also in a chain."""
    links = [(tree.index[node], tree.index[parent]) for node, parent in (("a", "three"), ("two", "only"))]
    return CorMNL(Hierarchy(tree.labels, tree.parents, links), **settings)


def with_centre(model, rng):
    centre = rng.normal(size=model.weights_shape).astype("f")
    centre[~model.has_intercept, 0] = 0
    return replace(model, own_centre=centre)


def awkward_rows(rng):
    """More than one block, with labels on groups and a class that has no rows."""
    y = rng.choice(["a", "b", "c", "d", "f", "g", "h", "three", "big", "chain", "root"], 300)
    return TrainingSet(rng.normal(size=(300, 2)), RAGGED.spans[locate(y, RAGGED)])


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("kind", [MNL, TreeMNL, CorMNL])
def test_the_numpy_density_is_the_papers(kind, prior):
    rng, estimator = np.random.default_rng(1), kind(RAGGED, prior=prior)
    rows, model, structure = awkward_rows(rng), estimator.model(2), estimator.structure
    has_intercept = np.array([kind is TreeMNL or not structure.tree.children[node] for node in structure.nodes])
    gaps = []
    for _ in range(3):
        vector, weights = rng.normal(-0.3, 0.5, structure.n_taus + 3), rng.normal(size=(len(structure), 3))
        weights[~has_intercept, 0] = 0
        tau0, *taus, first_sigma, second_sigma = np.exp(vector)
        chances = leaf_probabilities(estimator, rows.features, weights)
        expected = (
            sum(np.log(row[slice(*span)].sum()) for row, span in zip(chances, rows.spans, strict=True))
            + stats.norm.logpdf(weights[has_intercept, 0], scale=tau0).sum()
            + stats.norm.logpdf(
                weights[:, 1:], scale=np.outer(taus, [first_sigma, second_sigma])[structure.tau_index]
            ).sum()
            + log_hyperprior(prior, model.pairs.pack().T, vector, structure.n_taus)
        )
        gaps.append(model.log_density(weights, Scales.unpack(vector, structure.n_taus), rows) - expected)
    assert np.ptp(gaps) < 1e-8


@pytest.mark.parametrize("prior", PRIORS)
def test_the_derivatives_of_the_scales_prior(prior):
    density = CorMNL(RAGGED, prior=prior).model(2).scale_prior
    vector = np.random.default_rng(0).normal(-0.3, 0.5, len(density.centre))

    def at(function):
        return lambda vector: function(Scales.unpack(vector, density.n_taus))

    gradient, coupling = at(lambda scales: density.gradient(scales).pack()), density.coupling().pack()
    np.testing.assert_allclose(gradient(vector), approx_fprime(vector, at(density.log_density)), atol=1e-5)
    hessian = np.outer(coupling, coupling) - np.diag(at(density.curvature)(vector).pack())
    np.testing.assert_allclose(hessian, approx_fprime(vector, gradient), atol=1e-5)


@pytest.mark.parametrize("kind", [MNL, TreeMNL, CorMNL])
def test_a_weight_counts_as_that_many_rows(kind):
    rng, model = np.random.default_rng(2), kind(RAGGED).model(2)
    rows, counts, weights = awkward_rows(rng), rng.integers(1, 4, 300), rng.normal(size=model.weights_shape)
    repeated = TrainingSet(rows.features.repeat(counts, axis=0), rows.spans.repeat(counts, axis=0))
    weighted = rows._replace(row_weights=counts)
    assert model.log_likelihood(weights, weighted) == pytest.approx(model.log_likelihood(weights, repeated))


@pytest.mark.parametrize("is_weighted", [False, True], ids=["plain", "weighted and centred"])
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("kind", [MNL, TreeMNL, CorMNL, partial(CorMNL, also=[SIDES]), with_links])
def test_the_kernels_give_the_numpy_density_and_its_gradient(kind, prior, is_weighted):
    rng = np.random.default_rng(1)
    rows, model = awkward_rows(rng), kind(RAGGED, prior=prior).model(2)
    if is_weighted:
        rows = rows._replace(row_weights=rng.uniform(0.1, 2, 300))
        model = with_centre(model, rng)
    design, shape = build_design(model, rows), model.weights_shape
    typical, pinning = rng.uniform(0.3, 1, shape), rng.uniform(0, 0.95, shape)

    def plain(position):
        """In the sampler's coordinates. An intercept that does not exist is a standard normal there."""
        x, log_scales = position[: typical.size].reshape(shape), position[typical.size :]
        log_scales = Scales.unpack(log_scales, model.structure.n_taus)
        s = model.deviations(log_scales)
        narrowing = (1 - pinning + pinning * (s / typical) ** 2) ** -0.5
        jacobian = np.log(narrowing).sum() + np.log(s[s > 0]).sum()
        unused = ((x * narrowing)[s == 0] ** 2).sum() / 2
        return model.log_density(model.centre + s * x * narrowing, log_scales, rows) + jacobian - unused

    def compiled(position):
        point = make_point(shape, model.n_scales)
        point.x.flat, point.log_scales[:] = position[: typical.size], position[typical.size :]
        centring = Centring((1 / typical).astype("f").ravel(), pinning.astype("f").ravel())
        value, _ = log_posterior(design, model.scale_prior, centring, point, make_scratch(design), True)
        return value, np.concatenate([point.x_gradient.ravel(), point.scale_gradient])

    first, second = rng.normal(-0.3, 0.5, (2, typical.size + model.n_scales))
    assert compiled(first)[0] - compiled(second)[0] == pytest.approx(plain(first) - plain(second), abs=1e-3)
    np.testing.assert_allclose(compiled(first)[1], approx_fprime(first, plain, 1e-7), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("kind", [MNL, TreeMNL, CorMNL])
def test_predictions_average_the_draws(kind):
    X = np.random.default_rng(0).normal(size=(16, 2))
    model = kind(RAGGED, standardize=False, chains=1, warmup=20, draws=10, random_state=0).fit(X, RAGGED.leaves * 2)
    expected = np.mean(
        [leaf_probabilities(model, X, draw.astype(float)) for draw in model.fitted_.draws.weights], axis=0
    )
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)
