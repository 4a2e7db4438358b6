"""Wide, sparse, text and curved features, and the sharpness that separable rows need."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LogisticRegression

from hierviz import MNL, CorMNL, Hierarchy, InputError, LevelPrior, SharedPrior, load_run, log_probability, simulate
from hierviz.base.threads import new_cancel_flag
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.examples import EXAMPLES
from hierviz.features.table import TableEncoder
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.findings import UNDERCONFIDENT, findings, what_it_holds
from hierviz.models.fitted import Fitted
from hierviz.models.logit import basis as bases
from hierviz.models.logit.basis import Curved, DenseSpan
from hierviz.models.logit.tempering import may_be_underconfident
from tests.helpers import FIGURE_2, RAGGED, STORED, begun, blobs, finished, planned, quick, rings, tree_of

HELPDESK = EXAMPLES["helpdesk"].load()


def counts(n=160, n_words=600, seed=0):
    """Each class has ten words of its own among many rare ones."""
    rng, classes = np.random.default_rng(seed), np.arange(n) % 4
    rates = np.full((4, n_words), 0.02) + 0.2 * (np.arange(n_words) // 10 == np.arange(4)[:, None])
    return sparse.csr_array(rng.poisson(rates[classes]).astype(float)), np.array(FIGURE_2.leaves)[classes]


def separable():
    """Dense, so that it is not taken for counts."""
    X, y = counts()
    noise = np.random.default_rng(0).normal(0, 0.01, X.shape)
    return Dataset(pd.DataFrame(X.toarray() + noise).add_prefix("f"), as_labels(y.tolist()), FIGURE_2)


def test_a_dense_span_keeps_the_priors_covariance_also_for_new_rows():
    train, new = np.split(np.random.default_rng(0).normal(size=(40, 300)), [30])
    basis = DenseSpan.of(train)
    assert basis.width == 31
    np.testing.assert_allclose(
        basis(np.vstack([train, new])) @ basis(train).T, np.vstack([train, new]) @ train.T, atol=0.02
    )
    np.testing.assert_allclose(np.square(basis(new)).sum(axis=1), np.square(new).sum(axis=1), rtol=1e-5)


def test_curved_features_give_materns_kernel_and_their_slopes_are_its_gradient():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 6))
    basis, centring = Curved.on(X, X, 1.0), np.eye(50) - 1 / 50
    kernel = centring @ Matern(basis.length, nu=1.5)(X) @ centring
    np.testing.assert_allclose(basis(X) @ basis(X).T, 20 * kernel / kernel.diagonal().mean(), atol=0.1)
    weights = rng.normal(size=(3, basis.width))
    numerical = [((basis(X + step) - basis(X - step)) @ weights.T).mean(axis=0) / 2e-4 for step in 1e-4 * np.eye(6)]
    np.testing.assert_allclose(basis.slopes(weights), np.transpose(numerical), atol=1e-4)


def test_counts_stay_sparse_and_share_a_scale_however_they_are_held():
    X = sparse.hstack([counts()[0], np.linspace(100, 900, 160)[:, None]], format="csr")
    of_matrix, of_frame = (TableEncoder.learn(own, "standard").transform(own) for own in (X, pd.DataFrame(X.toarray())))
    assert sparse.issparse(of_frame) and of_matrix.nnz == X.nnz
    np.testing.assert_allclose(of_frame.toarray(), of_matrix.toarray(), atol=1e-5)
    words, price = of_matrix[:, :-1], of_matrix[:, [-1]].toarray()
    assert np.ptp(words.data / X[:, :-1].data) < 1e-5 and words.power(2).sum() / 160 == pytest.approx(20, rel=1e-4)
    assert (price.mean(), price.std()) == pytest.approx((0, 1), abs=1e-5)


def test_ard_sees_every_one_of_many_counts():
    X, y = counts(20, 15_000)
    assert MNL(FIGURE_2, prior=SharedPrior(ard=(1, 1)), sampler="quick").plan(X, y).model.n_features == 15_000


def test_a_rarely_filled_price_does_not_drown_the_counts():
    X = counts()[0]
    priced = sparse.hstack([X, 5_000.0 * (np.arange(160) % 4 == 0)[:, None]], format="csr")
    assert TableEncoder.learn(priced, "standard").scale[:-1] == pytest.approx(TableEncoder.learn(X, "standard").scale)


@pytest.mark.parametrize("boundaries", ["straight", "curved", "auto"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_two_rows_or_rows_all_alike_still_give_probabilities(boundaries):
    for X in (np.eye(2, 300), np.ones((2, 3)), sparse.csr_array((2, 300))):
        model = quick("treemnl", boundaries=boundaries, sampler="quick").fit(X, ["a", "c"])
        assert model.predict_proba(X).sum(axis=1) == pytest.approx(1) and np.isfinite(model.coef_).all()


@pytest.mark.parametrize("most_landmarks", [1_500, 120])
def test_a_fit_on_counts_costs_what_its_rows_call_for_and_matches_logistic_regression(monkeypatch, most_landmarks):
    monkeypatch.setattr(bases, "SPARSE_LANDMARKS", (10, most_landmarks))
    (X, y), test = counts(), counts(400, seed=1)
    model = MNL(FIGURE_2, sampler="quick", random_state=0).fit(X, y)
    assert model.fitted_.model.n_features == min(160, most_landmarks) and model.coef_.shape == (4, 600)
    theirs = max(log_probability(LogisticRegression(C=C).fit(X, y), *test) for C in (0.1, 1, 10))
    assert log_probability(model, *test) > theirs - (0.05 if most_landmarks > 160 else 0.15)
    inverse_temperature = model.fitted_.draws.inverse_temperature
    by_hand = softmax(inverse_temperature * (test[0] @ model.coef_.T + model.intercept_), axis=1)
    assert inverse_temperature > 0
    np.testing.assert_allclose(model.predict_proba(test[0]), by_hand, atol=1e-4)


def test_a_quick_fit_of_separable_rows_is_sharpened_and_it_says_so():
    train, test = HELPDESK.take(np.arange(108)), HELPDESK.take(np.arange(108, 162))
    model = CorMNL(train.hierarchy, sampler="quick", random_state=0).fit(train.X, train.y)
    averaged = replace(model.fitted_, chosen=np.arange(model.fitted_.draws.n_weight_draws)).as_estimator()
    assert log_probability(model, test.X, test.y) > log_probability(averaged, test.X, test.y)
    assert "at a temperature that folds chose" in model.fitted_.remarks[-1]
    assert (
        "at a temperature that folds chose"
        in finished(data=separable(), standardize=False, sampler="quick").fitted.remarks[0]
    )
    assert not finished(data=separable(), standardize=False).fitted.predicts_by_mean
    assert finished(data=rings(), sampler="quick").fitted.draws.inverse_temperature is None


@pytest.mark.parametrize("seed", range(3))
def test_rows_from_the_model_itself_keep_the_average_which_is_then_the_best_answer(seed):
    tree = Hierarchy.flat([f"c{number}" for number in range(20)])
    data = simulate(MNL(tree), 120, 40, seed, tau={"root": 1})
    training = begun(MNL(tree, sampler="quick", random_state=seed), data.X, data.y)
    results = training.finish()
    assert may_be_underconfident(training.model, training.rows, results["mean_weights"], results["weights"])
    assert "sharpness" not in results


def test_on_text_an_untempered_sampler_predicts_more_like_its_average_than_its_plain_mean_does(monkeypatch):
    monkeypatch.setattr("hierviz.models.logit.mcmc.methods.choose_tempering", lambda *_, **__: {})
    run = finished(data=HELPDESK, draws=100)
    posterior, test = run.fitted, HELPDESK.take(run.split.test)
    average = replace(posterior, chosen=np.arange(len(posterior.draws.weights))).predict(test.X)
    plain_mean = Fitted.of(posterior.plan, posterior.arrays | {"sharpness": np.array(1.0)}).predict(test.X)
    assert np.abs(posterior.predict(test.X) - average).mean() < np.abs(plain_mean - average).mean()


def test_a_few_wrong_labels_do_not_hide_timidity():
    X, y = counts(400)
    X, y = X[np.arange(440) % 400], np.append(y, np.roll(y[:40], 1))  # a tenth of the rows again, under another label
    training = replace(MNL(FIGURE_2, sampler="quick", random_state=0).plan(X, y), uses_mode=False).begin(X, y)
    mean = training.finish()["mean_weights"]
    wide = mean + np.random.default_rng(0).normal(size=(20, *mean.shape))
    assert may_be_underconfident(training.model, training.rows, mean, wide)
    assert not may_be_underconfident(training.model, training.rows, mean, mean[None])


@pytest.mark.parametrize(
    ("key", "sampler"), [("cormnl", "auto"), ("treemnl", "quick"), ("mnl", "slice"), ("treemnl", "hmc")]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_curved_boundaries_find_rings(key, sampler):
    train, test = rings(120), rings(400, seed=1)
    model = quick(key, boundaries="curved", sampler=sampler, leapfrog_steps=30).fit(train.X, train.y)
    inner = pd.DataFrame({"u": 0.4, "v": [-2, 0, 2]})
    assert model.score(test.X, test.y) > 0.85 and list(model.predict(inner)) == ["d", "c", "d"]


@pytest.mark.slow
def test_auto_and_the_advice_tell_curved_worlds_from_straight_ones():
    straight = simulate(MNL(FIGURE_2), 300, 8, 0, tau={"root": 1.0})
    for data, is_curved in ((rings(), True), (straight, False)):
        plan = CorMNL(FIGURE_2, random_state=0).plan(data.X, data.y)
        assert bool(plan.advice(data.X, data.y, new_cancel_flag()).settings) == is_curved
    data = rings()
    model = CorMNL(FIGURE_2, boundaries="auto", sampler="quick", random_state=0).fit(data.X, data.y)
    assert "chose curved" in model.fitted_.remarks[0]
    with pytest.raises(InputError, match="boundaries"):
        CorMNL(FIGURE_2, boundaries="wavy").fit(data.X, data.y)


@pytest.mark.parametrize(
    ("key", "data", "settings"),
    [
        ("cormnl", HELPDESK, {"sampler": "quick"}),
        ("treemnl", rings(60), {"boundaries": "curved", "prior": SharedPrior(ard=(1, 0.7))}),
        ("hdrbm", HELPDESK, {}),
    ],
)
def test_a_saved_run_predicts_exactly_as_before_and_says_what_it_holds(key, data, settings):
    run = finished(key, data, **settings)
    again = read_run(run_bytes(run, with_rows=True))
    np.testing.assert_array_equal(again.model.predict_proba(data.X), run.model.predict_proba(data.X))
    assert again.data.text_columns == data.text_columns and again.data.digest == data.digest
    assert ("holds their words" in what_it_holds(again)) == bool(data.text_columns)


@pytest.mark.parametrize("name", ["text", "curved"])
def test_stored_runs_with_text_and_curves_keep_their_predictions(name):
    expected = json.loads((STORED / "v2" / f"{name}.json").read_text(encoding="utf-8"))
    model = load_run(STORED / "v2" / f"{name}.hierviz").model
    np.testing.assert_allclose(model.predict_proba(pd.DataFrame(expected["rows"])), expected["chances"], atol=1e-5)


def test_a_run_and_its_quick_answer_share_one_basis(runner):
    run = planned(data=rings(60), boundaries="curved")
    run.answer_quickly_first()
    preview = run.preview
    runner.submit(run)
    runner.wait(run)
    assert run.fitted.plan.basis is preview.answer.plan.basis is not None


def test_a_sampler_that_replaces_a_sharpened_answer_says_that_it_is_timid(runner):
    run = planned(data=separable(), standardize=False)
    run.answer_quickly_first()
    runner.submit(run)
    runner.wait(run)
    assert not run.fitted.predicts_by_mean and UNDERCONFIDENT in findings(run)


def test_a_curved_model_simulates_and_one_on_text_refuses():
    data = simulate(CorMNL(FIGURE_2, boundaries="curved"), 50, 2, 0)
    assert data.truth.fitted_.plan.is_curved and len(simulate(data.truth, 20)) == 20
    with pytest.raises(InputError, match="fitted on text"):
        simulate(finished("hdrbm", HELPDESK).model)


def test_the_level_prior_bounds_what_upper_levels_add_and_leaves_flat_trees_alone():
    def pairs(prior, tree):
        return CorMNL(tree, prior=prior).model(1).pairs.tau

    flat, deep = Hierarchy.flat("abc"), tree_of("((((a,b)p,(c,d)q)r,(e,f)s)t,(g,h)u)root;")
    np.testing.assert_array_equal(pairs(LevelPrior(), flat), pairs(SharedPrior(), flat))
    medians, spreads = pairs(None, deep)
    assert np.square(medians[:3]).sum() == pytest.approx(1) and list(spreads) == [1, 1, 1, *[0.5] * 4]
    assert pairs(SharedPrior(), RAGGED).T.tolist() == [[1, 0.5]] * 5
    assert finished(data=blobs()).fitted.settings["prior"] == LevelPrior()
