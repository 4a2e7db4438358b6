"""The mode against the NumPy density and dense algebra, and as a quick fit of many classes."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import softmax

from benchmarks.common import even_tree
from benchmarks.posterior_intervals import shares_covered
from hierviz import MNL, CorMNL, SharedPrior, TreeMNL, log_probability, simulate
from hierviz.base.errors import CancelledError
from hierviz.base.threads import new_cancel_flag
from hierviz.data.tables.splits import hold_out
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.findings import findings
from hierviz.jobs.runs.run import Run
from hierviz.models.logit.likelihood import Likelihood, logit_map
from hierviz.models.logit.mode import laplace
from hierviz.models.logit.mode.curvature import Curvature
from hierviz.models.logit.predict import adapted
from hierviz.results.exports.draws import arviz_netcdf
from hierviz.results.exports.report import run_report
from tests.helpers import RAGGED, SIDES, assert_same_arrays, begun, blobs, finished
from tests.models.test_logit_gradients import awkward_rows, with_centre, with_links

KINDS = [MNL, TreeMNL, CorMNL, partial(CorMNL, also=[SIDES]), with_links]
MANY = even_tree(11, 10)


def problem(kind, *, only_classes=False, **settings):
    rng = np.random.default_rng(0)
    rows = awkward_rows(rng)._replace(row_weights=rng.uniform(0.1, 2, 300))
    if only_classes:
        rows = rows.take(np.flatnonzero(np.diff(rows.spans)[:, 0] == 1))
    model = with_centre(kind(RAGGED, **settings).model(2), rng)
    log_scales = model.unpack_scales(rng.normal(-0.5, 0.3, model.n_scales))
    return model, rows, Likelihood(model, rows, new_cancel_flag()), log_scales, rng


def dense_hessian(likelihood, weights):
    units = np.eye(weights.size, dtype="f").reshape(-1, *weights.shape)
    return np.array([likelihood.hessian_product(weights, unit).ravel() for unit in units])


@pytest.mark.parametrize("kind", KINDS)
def test_the_likelihood_and_its_gradient_are_the_numpy_ones(kind):
    model, rows, likelihood, _, _ = problem(kind)
    value, gradient = likelihood.value_and_gradient(model.centre)
    assert value == pytest.approx(model.log_likelihood(model.centre.astype(float), rows), rel=1e-5)
    numerical = approx_fprime(
        model.centre.ravel().astype(float), lambda flat: model.log_likelihood(flat.reshape(gradient.shape), rows), 1e-7
    )
    np.testing.assert_allclose(gradient.ravel(), numerical, atol=2e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_the_hessian_is_the_gradients_slope_and_the_noises_covariance(kind):
    model, _, likelihood, _, rng = problem(kind, only_classes=True)
    weights, direction = model.centre, rng.normal(size=model.weights_shape).astype("f")
    before, after = (likelihood.value_and_gradient(weights + step * direction)[1] for step in (-0.01, 0.01))
    np.testing.assert_allclose(likelihood.hessian_product(weights, direction), (before - after) / 0.02, atol=0.1)
    along = [np.vdot(direction, likelihood.noise(weights, rng)) for _ in range(800)]
    assert np.var(along) == pytest.approx(np.vdot(direction, likelihood.hessian_product(weights, direction)), rel=0.2)


@pytest.mark.parametrize("prior", [SharedPrior(), SharedPrior(ard=(1, 0.5))])
@pytest.mark.parametrize("kind", KINDS)
def test_the_mode_is_that_of_the_numpy_density(kind, prior, monkeypatch):
    monkeypatch.setattr(laplace, "TOLERANCE", 1e-8)
    model, rows, likelihood, log_scales, _ = problem(kind, only_classes=True, prior=prior)
    deviations = model.deviations(log_scales)

    def loss(flat):
        weights = model.centre + deviations * flat.reshape(deviations.shape)
        return -model.log_density(weights, log_scales, rows)

    expected = model.centre + deviations * minimize(loss, np.zeros(deviations.size)).x.reshape(deviations.shape)
    mode, _ = laplace.Laplace(model, likelihood, np.ones(2), log_scales).find_mode(model.centre, 100, 300)
    np.testing.assert_allclose(mode, expected, atol=0.01)


def test_the_effective_parameters_are_those_of_dense_algebra():
    model, _, likelihood, log_scales, rng = problem(CorMNL, only_classes=True)
    approximation, deviations = laplace.Laplace(model, likelihood, np.ones(2), log_scales), model.deviations(log_scales)
    mode, _ = approximation.find_mode(model.centre, 30, 300)
    hessian = dense_hessian(likelihood, mode) * np.outer(deviations, deviations)
    by_weight = np.diag(np.linalg.solve(np.eye(len(hessian)) + hessian, hessian)).reshape(mode.shape)
    found = np.mean([approximation.scale_statistics(mode, 1, rng).effective_parameters.sum() for _ in range(200)])
    assert found == pytest.approx(by_weight.sum(), rel=0.25)  # each estimate is clipped, and here governs few weights


@pytest.mark.parametrize("kind", KINDS)
def test_the_curvature_solves_and_draws_as_its_dense_precision_does(kind):
    model, _, _, log_scales, rng = problem(kind)
    loadings = logit_map(model).toarray() * model.structure.branch_scales(log_scales.tau)
    of_logits, squares = rng.uniform(1, 9, len(loadings)), np.array([0.5, 4.0])
    curvature, gradient = Curvature(model, log_scales, of_logits, squares), rng.normal(size=model.weights_shape)
    draws = np.array([curvature.draw(rng) for _ in range(2_000)])
    for column, square in enumerate(squares, start=1):
        covariance = np.linalg.inv(np.eye(len(gradient)) + square * loadings.T * of_logits @ loadings)
        np.testing.assert_allclose(curvature.solve(gradient)[:, column], covariance @ gradient[:, column])
        np.testing.assert_allclose(np.cov(draws[..., column].T), covariance, atol=0.1)


@pytest.mark.slow
def test_it_finds_each_groups_tau_and_scores_as_particles_do():
    tree, rng = even_tree(12, 20), np.random.default_rng(0)
    taus = {tree.names[node]: 0.4 * np.exp(0.6 * rng.normal()) for node in tree.inner_nodes}
    data = simulate(CorMNL(tree), 3_000, 20, 0, tau=taus, n_test=2_000)
    train, test = (data.take(np.flatnonzero(data.is_test == side)) for side in (False, True))
    model = CorMNL(tree, sampler="quick", random_state=0).fit(train.X, train.y)
    found, true = np.log([np.median(model.tau_[name]) for name in taus]), np.log(list(taus.values()))
    assert model.fitted_.is_mode and np.corrcoef(found, true)[0, 1] > 0.9 and abs(np.mean(found - true)) < 0.2
    plan = replace(model.fitted_.plan, uses_mode=False)
    particles = type(model.fitted_)(plan, plan.begin(train.X, train.y).finish()).as_estimator()
    assert log_probability(model, test.X, test.y) > log_probability(particles, test.X, test.y) - 0.05


@pytest.mark.parametrize("kind", [MNL, TreeMNL, CorMNL])
def test_features_that_say_nothing_score_no_worse_than_guessing(kind):
    rng, shares = np.random.default_rng(0), np.array([30, 20, 15, 10, 10, 5, 5, 5]) / 100
    X, y = rng.normal(size=(1_300, 1_000)), rng.choice(RAGGED.leaves, 1_300, p=shares)
    model = kind(RAGGED, sampler="quick", random_state=0).fit(X[:300], y[:300])
    guessing = np.mean([np.log(np.mean(y[:300] == label)) for label in y[300:]])
    assert model.fitted_.is_mode and log_probability(model, X[300:], y[300:]) > guessing - 0.05


@pytest.mark.slow
def test_its_intervals_cover():
    assert min(shares_covered(CorMNL, (11, 10), 400, 5, range(8)).values()) >= 0.92


def test_a_fit_in_pieces_and_after_a_cancel_equals_an_unbroken_one_and_takes_the_steps_that_it_said():
    data, model = blobs(MANY, 330), CorMNL(MANY, sampler="quick", random_state=0)
    first = begun(model, data.X, data.y)
    for _ in range(6):
        first.step(0, new_cancel_flag())
    with pytest.raises(CancelledError):
        first.step(0, np.ones(1, dtype=np.uint8))
    second = begun(model, data.X, data.y)
    second.lanes = first.lanes
    assert_same_arrays(second.finish(), begun(model, data.X, data.y).finish())
    assert second.steps_taken(0) == first.n_steps


@pytest.mark.parametrize("key", ["cormnl", "treemnl"])
def test_a_run_keeps_no_draws_of_the_weights_and_has_every_result_after_saving(key):
    run = finished(key, blobs(MANY, 440), sampler="quick")
    saved = read_run(run_bytes(run))
    assert "weights" not in saved.fitted.arrays and len(saved.fitted.draws.weights) == 60
    np.testing.assert_array_equal(saved.model.predict_proba(run.data.X), run.model.predict_proba(run.data.X))
    np.testing.assert_array_equal(saved.fitted.draws.weights, run.fitted.draws.weights)
    assert "posterior mode" in run_report(run) and arviz_netcdf(saved.fitted, [], with_coefficients=True)


def test_a_sampler_that_lacks_memory_gives_way_to_the_quick_fit_and_says_why(monkeypatch):
    data, model = blobs(MANY, 440, n_features=100), CorMNL(MANY, random_state=0)
    monkeypatch.setenv("HIERVIZ_FIT_MEMORY_MB", "80")
    run = Run.within_memory(model, data, hold_out(data, 0.25, 0), "")
    run.complete()
    assert run.fitted.is_approximate and sum("The sampler needs more memory" in own for own in findings(run)) == 1


def test_an_adaptive_temperature_keeps_the_order_of_classes_and_draws_the_leads_together():
    logits = np.array([[9.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 0.0], [2.0, 5.0, -1.0]]).T
    found = adapted(logits)
    np.testing.assert_array_equal(found.argsort(axis=0), logits.argsort(axis=0))
    assert found[0, 0] / found[0, 1] == pytest.approx(3)
    np.testing.assert_allclose(softmax(adapted(logits + 7), axis=0), softmax(found, axis=0))
