"""What a user of scikit-learn expects of an estimator."""

import subprocess
import sys
import threading
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import softmax
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import cross_val_predict, cross_val_score
from threadpoolctl import threadpool_info

from hierviz import CorMNL, GammaPrior, InputError, log_probability
from hierviz.base.threads import single_threaded_blas
from hierviz.features.table import TableEncoder
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.logit.methods import METHODS
from hierviz.models.logit.posterior import Posterior
from tests.helpers import FIGURE_2, assert_same_arrays, blobs, quick, tree_of


@pytest.mark.parametrize("key", ["mnl", "cormnl"])
def test_the_coefficients_are_mean_logits_of_the_raw_columns(key):
    data = blobs(tree_of("((d,b),(c,a));"))
    X = (data.X * [1, 100, 0.01] + 50).assign(kind=["u", "v", "v"] * 40)
    model = quick(key, data.hierarchy).fit(X, data.y)
    assert list(model.coef_names_) == ["f0", "f1", "f2", "kind = u", "kind = v"]
    assert list(model.feature_names_in_) == list(X)

    draws = [replace(model.fitted_, chosen=[i]).as_estimator() for i in range(120)]
    mean_logits = np.mean([np.log(draw.predict_proba(X)) for draw in draws], axis=0)
    logits = pd.get_dummies(X).to_numpy(dtype=float) @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(softmax(logits, axis=1), softmax(mean_logits, axis=1), atol=1e-5)


def test_what_is_not_there_is_a_missing_attribute():
    data, model = blobs(), quick("cormnl")
    with pytest.raises(NotFittedError):
        _ = model.coef_
    assert not hasattr(model, "diagnostics_")
    assert not hasattr(model.fit(data.X.to_numpy(), data.y), "feature_names_in_")
    assert quick("drbm").fit(data.X, data.y).diagnostics_.converged is None


@pytest.mark.parametrize("key", ["cormnl", "hdrbm"])
@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, lambda X: pl.from_pandas(X).lazy()])
def test_other_libraries_tables_are_matched_by_name(key, convert):
    data = blobs()
    X = data.X.assign(kind=["u", None, "v"] * 40, f1=data.X.f1.mask(data.X.index % 7 == 0))
    usual, other = quick(key).fit(X, data.y), quick(key).fit(convert(X), pl.Series(list(data.y)))
    assert list(other.feature_names_in_) == list(X)
    for model in (usual, other):
        np.testing.assert_array_equal(model.predict_proba(convert(X.iloc[:, ::-1])), usual.predict_proba(X))
        assert log_probability(model, convert(X.iloc[:, ::-1]), pa.array(data.y)) == log_probability(usual, X, data.y)
    with pytest.raises(InputError, match="needs the column “f0”"):
        usual.predict(convert(X.rename(columns={"f0": "g0"})))


def test_cross_validation_takes_a_polars_table():
    data = blobs()
    scores = [cross_val_score(quick("mnl"), X, data.y, cv=2) for X in (data.X, pl.from_pandas(data.X))]
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize("text", ["(True,False);", "(FALSE,TRUE);", "(1,0);"])
@pytest.mark.parametrize("kind", [np.array, list, pd.Series, lambda y: pd.Series(y, dtype="boolean")])
def test_boolean_labels_predict_booleans(text, kind):
    X = np.linspace(-1, 1, 40)[:, None]
    model = quick("mnl", tree_of(text)).fit(X, kind(X[:, 0] > 0))
    np.testing.assert_array_equal(model.predict([[-1], [1]]), np.array([False, True]), strict=True)
    np.testing.assert_array_equal(model.classes_, np.array([False, True]), strict=True)
    assert model.predict_proba([[1]])[0, 1] > 0.9


@pytest.mark.parametrize("text", ["((a,b),(c,d));", "((1,2),(3,4));"])
@pytest.mark.parametrize(
    "use",
    [
        lambda model, X, y: cross_val_predict(model, X, y, method="predict_proba"),
        lambda model, X, y: BaggingClassifier(model).fit(X, y),
        lambda model, X, y: VotingClassifier([("only", model)]).fit(X, y),
    ],
)
def test_a_wrapper_that_recodes_the_labels_is_named(text, use):
    data = blobs(tree_of(text))
    with pytest.raises(InputError, match="wrappers recode labels"):
        use(quick("mnl", data.hierarchy), data.X, data.y)


@pytest.mark.parametrize("scaling", ["standard", "none"])
def test_weights_encode_as_repeated_rows_do(scaling):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30, 6))).mask(rng.random((30, 6)) < 0.2).assign(kind=rng.choice(["u", "v"], 30))
    counts = rng.integers(1, 4, 30)
    weighted, repeated = (
        TableEncoder.learn(X, scaling, counts * 1.0),
        TableEncoder.learn(X.loc[X.index.repeat(counts)], scaling),
    )
    for part in ("fill", "offset", "scale"):
        np.testing.assert_allclose(getattr(weighted, part), getattr(repeated, part))


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        *(("cormnl", {"sampler": sampler}) for sampler in METHODS),
        ("treemnl", {"sampler": "slice"}),
        ("drbm", {"epochs": 100}),
        ("hrbms", {"epochs": 100}),
    ],
)
def test_with_useless_features_the_probabilities_are_the_weighted_shares(key, settings):
    y = np.array(list("abcd") * 100)
    weights = np.tile([5.0, 1.0, 3.0, 1.0], 100)
    if CATALOGUE[key].priors:
        settings = settings | {"draws": 300, "leapfrog_steps": 20}
    model = quick(key, **settings).fit(np.zeros((400, 1)), y, sample_weight=weights)
    np.testing.assert_allclose(model.predict_proba([[0]])[0], [0.5, 0.1, 0.3, 0.1], atol=0.03)


def test_rows_of_no_weight_are_not_there():
    data = blobs()
    kept = np.arange(120) % 5 > 0
    weighted = quick("cormnl").fit(data.X.mask(~kept[:, None].repeat(3, 1), 1e6), data.y, sample_weight=kept)
    assert_same_arrays(weighted.fitted_.arrays, quick("cormnl").fit(data.X[kept], data.y[kept]).fitted_.arrays)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [([1, 1], "each of the 3 rows"), ([1, -1, 1], "-1 in row 2"), ([1, 1, np.nan], "row 3"), ([0, 0, 0], "zero")],
)
def test_bad_weights_are_refused(weights, cause):
    with pytest.raises(InputError, match=cause):
        quick("mnl").fit([[1], [2], [3]], list("abc"), sample_weight=weights)


@pytest.mark.parametrize("chains", [1, 2])
@pytest.mark.parametrize(("standardize", "prior"), [(True, None), (False, GammaPrior())])
def test_a_failed_fit_warns_and_advises_only_what_is_not_in_use(standardize, prior, chains):
    data = blobs()
    model = quick("cormnl", sampler="hmc", step_size=50, leapfrog_steps=20, chains=chains)
    with pytest.warns(ConvergenceWarning, match="100.0% of the trajectories diverged.*step size to 10") as caught:
        model.set_params(standardize=standardize, prior=prior).fit(data.X, data.y)
    words = str(caught[0].message)
    assert ("Standardise" in words, "default prior" in words) == (not standardize, prior is not None)
    assert (model.diagnostics_.converged, model.diagnostics_.divergent_share) == (False, 1.0)


def test_a_sound_fit_warns_of_nothing():
    data = blobs()
    with warnings.catch_warnings(action="error"):
        found = CorMNL(FIGURE_2, random_state=0).fit(data.X, data.y).diagnostics_
    assert found.converged and found.max_rhat <= 1.01 and found.min_ess >= 400 and found.divergent_share < 0.005


def test_importing_changes_no_setting_of_another_library():
    script = """
import warnings, numba, numpy, pandas, scipy.stats, sklearn.linear_model, sklearn.neural_network, threadpoolctl
def state():
    limits = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    return list(warnings.filters), numpy.geterr(), numba.config.CACHE_DIR, limits
before = state()
from hierviz import *
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_blas_limit_holds_until_its_last_user_leaves():
    """The first to come is the first to go, and stays alive."""
    before, has_entered, may_leave, has_left, may_end = blas_threads(), *(threading.Event() for _ in range(4))
    if before == {1}:
        pytest.skip("BLAS has one thread anyway")

    def first():
        with single_threaded_blas():
            has_entered.set()
            may_leave.wait()
        has_left.set()
        may_end.wait()

    threading.Thread(target=first, daemon=True).start()
    has_entered.wait()
    with single_threaded_blas():
        may_leave.set()
        has_left.wait()
        assert blas_threads() == {1}
    assert blas_threads() == before
    may_end.set()


def test_prediction_holds_blas_to_one_thread(monkeypatch):
    data, seen, usual = blobs(), [], Posterior.probabilities
    model = quick("mnl").fit(data.X, data.y)
    monkeypatch.setattr(Posterior, "probabilities", lambda *args: seen.append(blas_threads()) or usual(*args))
    model.predict(data.X)
    assert seen == [{1}]
