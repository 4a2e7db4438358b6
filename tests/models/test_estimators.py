import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hierviz
from hierviz import CorMNL, GammaPrior, InputError, log_probability, simulate
from hierviz.base.errors import CancelledError
from hierviz.base.folders import APP_FOLDER
from hierviz.base.threads import new_cancel_flag
from hierviz.models.catalogue import BASELINES, CATALOGUE, titles
from hierviz.models.logit.mcmc.convergence import judge, measure
from hierviz.models.logit.mcmc.methods import Sampling
from hierviz.models.logit.presets import gamma_from_plain, gamma_quantiles
from tests.helpers import FIGURE_2, RAGGED, assert_same_arrays, begun, blobs, quick, tree_of

LOGIT = ["mnl", "treemnl", "cormnl"]


@pytest.mark.parametrize("key", CATALOGUE)
def test_any_tree_and_raw_columns(key):
    data = blobs(RAGGED)
    X = data.X.assign(text=pd.Categorical(["u", None, "v"] * 40), f0=data.X.f0.mask(data.X.index % 9 == 0))
    kept = (data.y != "e") & ((data.y != "d") | (data.y.index == 3))  # no rows of one class, and one of another
    model = clone(quick(key, RAGGED)).fit(X[kept], data.y[kept].replace({"h": "pair"}))
    chances = model.predict_proba(X)
    assert list(model.classes_) == sorted(RAGGED.leaves)
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-9)
    np.testing.assert_allclose(model.predict_proba(X.iloc[[7], ::-1]), chances[[7]], atol=1e-9)
    assert list(model.predict(X)) == list(model.classes_[chances.argmax(axis=1)])
    assert key == "hrbmh" or chances.min() > 0


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        *((key, {}) for key in CATALOGUE),
        ("cormnl", {"sampler": "slice"}),
        ("treemnl", {"sampler": "hmc", "leapfrog_steps": 5}),
    ],
)
def test_chunks_threads_and_cancelled_steps_change_nothing(key, settings):
    data, go, stop = blobs(), new_cancel_flag(), new_cancel_flag() + 1
    whole, chunked = (begun(quick(key, **settings), data.X, data.y) for _ in range(2))
    whole.run(threads=3)
    while ready := [lane for lane in range(len(chunked.lanes)) if chunked.is_ready(lane)]:
        with pytest.raises(CancelledError):
            chunked.step(ready[-1], stop)
        with chunked.blas_threads():  # as every driver does
            chunked.step(ready[-1], go, most=7)
    assert_same_arrays(whole.results(), chunked.results())


def test_a_thinned_chain_that_is_extended_equals_a_longer_one(monkeypatch):
    monkeypatch.setattr(Sampling, "capacity", 16)
    data = blobs()
    short, long = (begun(quick("cormnl", draws=draws), data.X, data.y) for draws in (50, 150))
    short.run()
    short.extend()
    for training in (short, long):
        training.run()
    assert_same_arrays(short.results(), long.results())
    assert 8 <= long.results()["weights"].shape[1] <= 16


@pytest.mark.parametrize("key", LOGIT)
@pytest.mark.parametrize("standardize", [True, False])
def test_separable_constant_and_huge_features_fit(key, standardize):
    rng = np.random.default_rng(0)
    corner = np.arange(80) % 4
    X = np.column_stack([corner % 2, 1e12 * (corner // 2 - 0.5), np.full(80, 3.0), rng.normal(size=80)])
    y = np.array(list("abcd"))[corner]
    model = quick(key, standardize=standardize, warmup=250, draws=200).fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all()
    assert all(np.isfinite(draws).all() for draws in model.tau_.values())
    assert model.score(X, y) >= (1.0 if standardize else 0.5)


def test_strong_data_converge_without_divergences():
    data = simulate(CorMNL(FIGURE_2), 5000, 2, 0, tau={"root": 2, "left": 1, "right": 0.05})
    found = CorMNL(FIGURE_2, prior=GammaPrior(), random_state=0).fit(data.X, data.y).diagnostics_
    assert found.converged, found.verdict


@pytest.mark.parametrize("labels", [list("dcba"), [10, 2, 33, 4]])
def test_cross_val_score_is_right_even_when_a_fold_lacks_a_class(labels):
    tree = tree_of("(({},{}),({},{}));".format(*labels))
    data = blobs(tree, 60)
    order = np.argsort(data.y.to_numpy() != str(labels[0]), kind="stable")  # the first fold holds all of one class
    X, y = data.X.to_numpy()[order], np.array([type(labels[0])(label) for label in data.y])[order]
    model, folds = quick("cormnl", tree), KFold(3)
    fits = [(clone(model).fit(X[train], y[train]), test) for train, test in folds.split(X)]
    assert list(fits[0][0].classes_) == sorted(labels)
    expected = [-log_loss(y[test], fit.predict_proba(X[test]), labels=sorted(labels)) for fit, test in fits]
    np.testing.assert_allclose(cross_val_score(model, X, y, cv=folds, scoring=log_probability), expected)
    np.testing.assert_allclose(
        cross_val_score(model, X, y, cv=folds), [np.mean(fit.predict(X[test]) == y[test]) for fit, test in fits]
    )
    pipeline = make_pipeline(StandardScaler(), model)
    np.testing.assert_allclose(cross_val_score(pipeline, X, y, cv=folds, scoring=log_probability), expected, rtol=0.3)


def test_scales_go_by_collapsed_names_and_depths():
    prior = GammaPrior(tau=[(1, 1), (2, 2), (3, 3)], nodes={"pair": (9, 9)}, ard=(1, 1))
    data = blobs(RAGGED)
    model = quick("cormnl", RAGGED, prior=prior).fit(data.X, data.y)
    assert list(model.tau_) == ["root", "big", "two", "three", "pair"]
    assert prior.pairs(RAGGED, CorMNL(RAGGED).structure, 0).tau[0].tolist() == [1, 2, 3, 3, 9]
    assert (model.tau_["big"].shape, model.tau0_.shape, model.sigma_.shape) == ((2, 60), (2, 60), (2, 60, 3))
    assert list(quick("mnl", RAGGED).fit(data.X, data.y).tau_) == ["root"]


@pytest.mark.parametrize(
    ("X", "y", "settings", "cause"),
    [
        ([[1], [2]], ["a", "zebra"], {}, "“zebra” is not in the hierarchy"),
        ([[1], [2]], ["a", "a"], {}, "single class"),
        ([[1], [np.inf]], ["a", "b"], {}, "infinite value in row 2"),
        (np.empty((0, 2)), [], {}, "no rows"),
        ([[1], [2], ["two"]], ["a", "b", "a"], {}, "“two” in row 3, among numbers"),
        ([[1], [2]], ["a"], {}, "2 rows of features but 1 labels"),
        ([[1], [2]], ["a", None], {}, "Row 2 has no label"),
        ([[1], [2]], ["a", "b"], {"sampler": "nuts"}, "sampler"),
        ([[1], [2]], ["a", "b"], {"chains": 0}, "chains"),
        ([[1], [2]], ["a", "b"], {"prior": GammaPrior(nodes={"nowhere": (1, 1)})}, "nowhere"),
        ([[1], [2]], ["a", "b"], {"draws": 10**9}, "MB of memory"),
    ],
)
def test_a_refusal_names_the_cause(X, y, settings, cause):
    with pytest.raises(InputError, match=cause):
        CorMNL(FIGURE_2, **settings).fit(X, y)


def diagnose(names, draws, diverged):
    return judge(measure(names, draws, diverged), draws.shape[1], "")


def test_a_stuck_single_or_divergent_chain_never_passes():
    draws, calm = np.random.default_rng(0).normal(size=(1, 4, 1000)), np.zeros((4, 1000), bool)
    assert diagnose(["x"], draws, calm).converged
    assert "stuck" in diagnose(["x"], np.ones_like(draws), calm).verdict
    assert "one chain" in diagnose(["x"], draws[:, :1], calm[:1]).verdict
    assert "diverged" in diagnose(["x"], draws, draws[0] > 2).verdict
    assert "disagree" in diagnose(["x"], draws + np.arange(4)[:, None], calm).verdict
    assert not any(
        diagnose(["x"], *case).converged
        for case in ((np.ones_like(draws), calm), (draws[:, :1], calm), (draws, draws[0] > 2))
    )


def test_plain_units_give_the_papers_percentiles():
    assert gamma_quantiles((1, 10)) == pytest.approx((0.16, 0.38, 1.98), abs=0.01)
    assert gamma_from_plain(*gamma_quantiles((0.5, 20))[1:]) == pytest.approx((0.5, 20))


@pytest.mark.parametrize("key", titles(simulating=True))
@pytest.mark.slow
def test_a_simulation_is_predictable_and_its_own_model_learns_it(key):
    """Gaps are in log-probability, or in accuracy for the model that gives labels alone."""
    gaps, closed = [], []
    for seed in range(3):
        data = simulate(CATALOGUE[key].build(FIGURE_2), 4000, 2, seed, n_test=4000)
        train, test = data.take(np.arange(4000)), data.take(np.arange(4000, 8000))
        settings = {"chains": 1, "warmup": 80, "draws": 80} if CATALOGUE[key].priors else {}
        model = CATALOGUE[key].build(FIGURE_2, random_state=0, **settings).fit(train.X, train.y)
        shares = test.y.value_counts(normalize=True)
        score = (
            (lambda m, test=test: m.score(test.X, test.y))
            if key == "hrbmh"
            else (lambda m, test=test: log_probability(m, test.X, test.y))
        )
        blind = shares.max() if key == "hrbmh" else -stats.entropy(shares)
        gaps.append(score(data.truth) - blind)
        closed.append((score(model) - blind) / gaps[-1])
    assert min(gaps) > 0.03 and np.mean(gaps) > 0.15, gaps
    assert min(closed) > 0.9, closed


def test_simulating_with_set_scales_thinned_classes_and_a_fitted_model():
    data = simulate(CorMNL(FIGURE_2), 300, 2, 0, tau={"left": 0.01}, rare={"a": 0}, n_test=300)
    assert data.truth.tau_["left"].item() == pytest.approx(0.01)
    assert "a" not in set(data.y[:300]) and "a" in set(data.y[300:])
    real = blobs()
    again = simulate(quick("mnl").fit(100 * real.X, real.y), 500, random_state=0)
    assert list(again.X.columns) == ["f0", "f1", "f2"]
    np.testing.assert_allclose(again.X.std(), (100 * real.X).std(), rtol=0.15)


@pytest.mark.parametrize("kind", BASELINES)
def test_baselines_learn_and_give_unseen_classes_some_probability(kind):
    data = blobs(n=400)
    seen = data.y != "d"
    model = BASELINES[kind].build(FIGURE_2, random_state=0).fit(data.X[seen], data.y[seen])
    assert model.score(data.X[seen], data.y[seen]) > (0.3 if kind == "frequencies" else 0.75)
    assert model.predict_proba(data.X)[:, 3].min() > 0


def test_a_sparse_matrix_gives_the_same_logit_fit():
    data = blobs()
    X = data.X.to_numpy()
    np.testing.assert_allclose(
        *(quick("mnl").fit(kind(X), data.y).predict_proba(kind(X)) for kind in (np.array, sparse.csr_array))
    )


def test_the_public_interface_imports_neither_streamlit_nor_plotly():
    check = "from hierviz import *; import sys; assert not {'streamlit', 'plotly'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
    manual = (APP_FOLDER / "docs" / "interface.md").read_text(encoding="utf-8")
    assert [name for name in hierviz.__all__ if f"`{name}" not in manual] == []
