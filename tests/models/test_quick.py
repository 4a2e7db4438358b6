"""The quick fit, against dense linear algebra, the NumPy density and the sampler."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from hierviz import MNL, CorMNL, GammaPrior, SharedPrior, TreeMNL, log_probability, simulate
from hierviz.base.errors import CancelledError
from hierviz.base.threads import new_cancel_flag
from hierviz.models.logit.quick import particles as swarm
from hierviz.models.logit.quick import training
from hierviz.models.logit.quick.dynamics import Evaluation, RotatedRows
from hierviz.models.logit.quick.gaussian import FeatureAxes, Gaussian
from hierviz.models.logit.softmaxes import Batch, softmaxes_of
from hierviz.models.plan import TrainingSet
from hierviz.models.structure import Structure
from tests.helpers import FIGURE_2, RAGGED, assert_same_arrays, begun, blobs

ARD = SharedPrior(ard=(1, 0.7))
MODELS = [(kind, prior) for kind in (MNL, TreeMNL, CorMNL) for prior in (None, ARD)]


class Dense:
    """A small stand-in, and the same Gaussian written out whole, over [a, u]."""

    def __init__(self, n_rows, n_features):
        rng = np.random.default_rng(n_rows)
        self.membership = Structure.of(FIGURE_2).membership.toarray()
        self.X, self.weights = rng.normal(2, 1, (n_rows, n_features)), rng.uniform(0.5, 2, n_rows)
        self.logs = rng.normal(0, 0.5, 1 + 6 + n_features)
        probabilities = softmax(rng.normal(size=4))
        self.class_curvature = np.diag(probabilities) - np.outer(probabilities, probabilities)
        x = np.column_stack([np.ones(n_rows), self.X])
        self.curvature = np.kron(self.class_curvature, x.T * self.weights @ x)
        self.natural = self.class_curvature @ rng.normal(size=(4, n_rows)) @ x
        tau0, tau, sigma = np.split(np.exp(self.logs), [1, 7])
        axes = FeatureAxes.of(self.X, self.weights, sigma)
        self.gaussian = Gaussian(self.membership * tau, tau0[0], self.class_curvature, axes)

    def prior(self, logs):
        tau0, tau, sigma = np.split(np.exp(2 * logs), [1, 7])
        of_slopes = np.kron(self.membership * tau @ self.membership.T, np.diag([0, *sigma]))
        return of_slopes + np.kron(np.eye(4), np.diag([*tau0, *0 * sigma]))

    def covariance(self, logs):
        return np.linalg.inv(np.linalg.inv(self.prior(logs)) + self.curvature)

    def log_evidence(self, logs):
        natural, narrowing = self.natural.ravel(), np.eye(len(self.curvature)) + self.prior(logs) @ self.curvature
        return (natural @ self.covariance(logs) @ natural - np.linalg.slogdet(narrowing)[1]) / 2

    @property
    def mean(self):
        return (self.covariance(self.logs) @ self.natural.ravel()).reshape(4, -1)


@pytest.mark.parametrize("shape", [(12, 3), (3, 5)])
def test_the_stand_in_is_the_gaussian_that_it_says(shape):
    dense, rng = Dense(*shape), np.random.default_rng(0)
    gaussian, axes = dense.gaussian, dense.gaussian.axes
    force = np.column_stack(
        [dense.natural[:, 0], gaussian.basis.T @ dense.natural[:, 1:] * axes.sigma @ axes.directions]
    )
    np.testing.assert_allclose(gaussian.coefficients_of(gaussian.solve(force)), dense.mean, atol=1e-9)

    mean = gaussian.points_of(dense.mean)[None]
    slopes = np.hstack(
        [
            tally.size - tally.effective_parameters
            for tally in (*gaussian.scale_statistics(mean, mean), gaussian.feature_statistics(mean, mean))
        ]
    )
    np.testing.assert_allclose(slopes, approx_fprime(dense.logs, dense.log_evidence, 1e-6), atol=1e-4)

    points = gaussian.noise(40_000, rng)
    weights = dense.membership * np.exp(dense.logs[1:7]) @ gaussian.draw_noncentred(points, rng) * axes.sigma
    drawn, expected = np.dstack([points[..., 0], weights]).reshape(len(points), -1), dense.covariance(dense.logs)
    spread = np.sqrt(np.diag(expected))
    assert abs((np.cov(drawn.T) - expected) / np.outer(spread, spread)).max() < 5 * np.sqrt(2 / len(points))


@pytest.mark.parametrize("kind", [MNL, TreeMNL, CorMNL])
def test_the_likelihood_and_its_gradient_are_the_models(kind):
    rng, model = np.random.default_rng(0), kind(RAGGED).model(3)
    spans = RAGGED.spans[rng.integers(1, len(RAGGED), 60)]  # classes and groups
    rows = TrainingSet(rng.normal(size=(60, 3)), spans, rng.uniform(0.5, 2, 60))
    weights = rng.normal(size=model.weights_shape) * model.deviations(model.draw_log_scales(1, rng))[0]
    coefficients, total, gradient = model.coefficients(weights), 0.0, np.zeros_like(weights)
    for part in softmaxes_of(model, rows):
        x = np.column_stack([np.ones(len(part.rows)), rows.features[part.rows]])
        own = coefficients[part.branches] if model.nested else coefficients
        batch = Batch((own @ x.T)[None], part.targets, part.row_weights)
        total += batch.log_likelihoods()[0]
        gradient[part.branches] = part.membership.T @ batch.residuals()[0] @ x
    assert total == pytest.approx(model.log_likelihood(weights, rows), rel=1e-6)
    expected = approx_fprime(weights.ravel(), lambda flat: model.log_likelihood(flat.reshape(weights.shape), rows))
    np.testing.assert_allclose(gradient.ravel(), expected, atol=1e-4)


def test_a_force_is_the_gradient_of_the_log_density():
    dense, rng = Dense(12, 3), np.random.default_rng(0)
    classes = rng.integers(4, size=12)
    rows = RotatedRows(
        dense.gaussian.rotated(dense.X), np.column_stack([classes, classes + 1]), dense.weights, slice(None)
    )
    point, step = rng.normal(size=(1, 4, 4)), rng.normal(size=(1, 4, 4)) * 1e-2
    here, ahead, behind = (Evaluation.of(point + k * step, dense.gaussian, rows, new_cancel_flag()) for k in (0, 1, -1))
    assert np.vdot(here.gradients, step) == pytest.approx((ahead.log_densities - behind.log_densities)[0] / 2, rel=5e-3)


@pytest.fixture(scope="module")
def plenty():
    taus = {"root": 1.0, "big": 0.6, "two": 0.3, "three": 0.8, "pair": 0.5}
    return simulate(CorMNL(RAGGED), 3_000, 6, 1, tau=taus, n_test=1_000)


@pytest.mark.parametrize(("kind", "prior", "n_batches"), [*((*model, 1) for model in MODELS), (CorMNL, None, 5)])
def test_it_agrees_with_the_sampler_where_rows_are_many(kind, prior, n_batches, plenty, monkeypatch):
    monkeypatch.setattr(swarm, "SMALLEST_BATCH", 3_000 // n_batches)
    train, test = plenty.take(np.arange(3_000)), plenty.take(np.arange(3_000, 4_000))
    quick = kind(RAGGED, prior=prior, sampler="quick", random_state=0).fit(train.X, train.y)
    sampled = kind(RAGGED, prior=prior, chains=2, warmup=150, draws=300, random_state=0).fit(train.X, train.y)
    assert log_probability(quick, test.X, test.y) == pytest.approx(log_probability(sampled, test.X, test.y), abs=0.01)
    for node, draws in sampled.tau_.items():
        assert np.log(quick.tau_[node]).mean() == pytest.approx(np.log(draws).mean(), abs=0.3)

    def contrasts(model):
        sums = model.structure.path_sums(model.fitted_.draws.weights)
        return sums - sums.mean(axis=1, keepdims=True)

    ours, theirs = contrasts(quick), contrasts(sampled)
    assert np.sqrt(np.mean(((ours.mean(axis=0) - theirs.mean(axis=0)) / theirs.std(axis=0)) ** 2)) < 0.5
    assert 0.7 < np.median(ours.std(axis=0) / theirs.std(axis=0)) < 1.1  # the stand-in is somewhat too narrow


def awkward_features(X):
    return {
        "far from zero": X + 1e3,
        "of very unequal size": X * [1e6, 1, 1e-6],
        "constant": np.column_stack([X, np.ones(len(X))]),
        "repeated": np.tile(X, 2),
        "more than the rows": np.tile(X, 50) + np.random.default_rng(0).normal(size=(len(X), 150)),
        "with an outlier": np.vstack([X[:-1], X[-1:] * 300]),
    }


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "prior"), [(CorMNL, None), (TreeMNL, ARD), (MNL, GammaPrior(ard=(1, 1)))])
@pytest.mark.parametrize("name", awkward_features(np.ones((2, 3))))
def test_it_fits_awkward_features_as_the_sampler_does(kind, prior, name):
    data = blobs(n=100)
    X = awkward_features(data.X.to_numpy())[name]
    settings = {"prior": prior, "standardize": False, "chains": 1, "draws": 200, "random_state": 0}
    quick, sampled = (
        log_probability(kind(FIGURE_2, sampler=sampler, **settings).fit(X, data.y), X[:-1], data.y[:-1])
        for sampler in ("quick", "auto")
    )
    assert quick == pytest.approx(sampled, abs=0.1)


@pytest.mark.parametrize(("kind", "prior"), MODELS)
def test_classes_and_groups_without_rows_get_probability_from_the_prior(kind, prior):
    data = blobs(RAGGED, 160)
    seen = ~data.y.isin(["a", "g", "h"])
    model = kind(RAGGED, prior=prior, sampler="quick", random_state=0).fit(data.X[seen], data.y[seen])
    probabilities = model.predict_proba(data.X)
    assert (
        (probabilities > 0).all()
        and probabilities[:, 0].mean() < 0.05
        and model.score(data.X[seen], data.y[seen]) > 0.7
    )


def test_features_that_are_all_zero_leave_the_prior_alone():
    model = CorMNL(FIGURE_2, sampler="quick", random_state=0).fit(np.zeros((3, 5)), list("abc"))
    assert np.isfinite(model.predict_proba(np.ones((1, 5)))).all()
    assert 0.3 < np.median(model.tau_["root"]) < 2


@pytest.mark.parametrize("smallest_batch", [30, 4_096])
def test_a_fit_in_pieces_and_after_a_cancel_equals_an_unbroken_one(smallest_batch, monkeypatch):
    monkeypatch.setattr(swarm, "SMALLEST_BATCH", smallest_batch)
    monkeypatch.setattr(swarm, "ROWS_A_CLASS", 1)
    data, model = blobs(RAGGED), TreeMNL(RAGGED, prior=ARD, sampler="quick", random_state=0)
    first, cancel = begun(model, data.X, data.y), new_cancel_flag()
    for _ in range(17):
        first.step(0, cancel, most=1)
    with pytest.raises(CancelledError):
        first.step(0, np.ones(1, dtype=np.uint8))
    second = begun(model, data.X, data.y)
    second.lanes = first.lanes
    assert_same_arrays(second.finish(), begun(model, data.X, data.y).finish())


def test_it_is_approximate_and_never_converged(monkeypatch):
    data = blobs()
    found = CorMNL(FIGURE_2, sampler="quick", random_state=0).fit(data.X, data.y).diagnostics_
    assert found.converged is None and found.verdict.startswith("Approximate") and "onverged" not in found.verdict
    monkeypatch.setattr(training, "MOST_DRIFT", 0)
    with pytest.warns(ConvergenceWarning, match="not settled"):
        CorMNL(FIGURE_2, sampler="quick", random_state=0).fit(data.X, data.y)
