"""Peaks of what NumPy allocates. `benchmarks/memory.py` measures whole processes, at full size."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from benchmarks.memory import grouped_tree, numbers
from hierviz import CorMNL, InputError, simulate
from hierviz.analysis.evaluation.regions import feature_plane, projected_plane
from hierviz.base.limits import MB
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.features.table import TableEncoder
from hierviz.models.baselines import Baseline
from tests.helpers import FIGURE_2, blobs, finished, planned


@pytest.fixture
def peak():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


def test_many_categories_are_refused_before_they_are_encoded(peak):
    X = pd.DataFrame({"kind": pd.Categorical.from_codes(np.arange(100_000) % 1_500, [f"k{n}" for n in range(1_500)])})
    with pytest.raises(InputError, match="about 4,200 MB of memory, and the limit is 2,000 MB"):
        CorMNL(FIGURE_2).fit(X, ["a", "b"] * 50_000)
    assert peak() < 30 * MB


@pytest.mark.parametrize("scaling", ["none", "standard", "unit"])
def test_what_is_learnt_of_indicators_is_what_they_would_give(scaling):
    X = pd.DataFrame(
        {
            "half": pd.Categorical(["u", "u", "v", None], categories=["unused", "v", "u"]),
            "most": ["p", "p", "p", "q"],
            "whole": pd.Categorical([1.0, 2.0, 2.0, np.nan]),
            "empty": pd.Categorical([None] * 4),
        }
    )
    indicators = np.array([[1, 0, 1, 0, 1, 0], [1, 0, 1, 0, 0, 1], [0, 1, 1, 0, 0, 1], [0, 0, 0, 1, 0, 0]])
    encoder = TableEncoder.learn(X, scaling)
    assert encoder.features == ["half = u", "half = v", "most = p", "most = q", "whole = 1", "whole = 2"]
    assert encoder.fill == list(np.median(indicators, axis=0))
    offset = indicators.mean(axis=0) if scaling == "standard" else 0
    np.testing.assert_array_equal(encoder.transform(X), indicators - offset)


@pytest.mark.parametrize(("key", "n_hidden"), [("hierarchical-rbm", 8), ("rbm", 400), ("hhrbm", 20)])
def test_an_rbm_stays_within_its_estimate(peak, key, n_hidden):
    finished(key)  # loads the kernels
    data = numbers(20_000, 50)
    tracemalloc.clear_traces()
    run = planned(key, data, n_hidden=n_hidden, epochs=1)
    run.complete()
    assert peak() < run.memory


@pytest.mark.parametrize(("n_groups", "n_rows", "n_features"), [(2, 20_000, 50), (30, 900, 100), (2, 100, 3_000)])
def test_corlda_stays_within_its_estimate(peak, n_groups, n_rows, n_features):
    finished("corlda")  # loads the kernels
    data = blobs(grouped_tree(n_groups, 10), n_rows, n_features)
    tracemalloc.clear_traces()
    run = planned("corlda", data)
    run.complete()
    assert peak() < run.memory


@pytest.mark.slow
def test_a_quick_fit_of_many_classes_on_counts_stays_within_its_estimate(peak):
    tree, rng = grouped_tree(20, 10), np.random.default_rng(0)
    words = sparse.random_array((600, 3_000), density=0.01, rng=rng) + sparse.vstack([sparse.eye_array(200, 3_000)] * 3)
    data = Dataset(sparse.csr_array(words), as_labels(tree.leaves * 3), tree)
    tracemalloc.clear_traces()
    run = planned(data=data, sampler="quick", draws=None)
    run.complete()
    assert run.memory / 3 < peak() < run.memory


@pytest.mark.slow
def test_a_sampler_that_tries_tempering_on_a_fold_stays_within_its_estimate(peak, monkeypatch):
    monkeypatch.setattr("hierviz.models.logit.mcmc.methods.TRIAL_ITERATIONS", 2)
    finished()  # loads the kernels
    data = numbers(40_000, 400)
    tracemalloc.clear_traces()
    run = planned(data=data, chains=1, warmup=2, draws=2)
    assert run.plan.method.options.may_temper
    run.complete()
    assert peak() < run.memory


def test_the_map_of_many_classes_is_coarser():
    data = simulate(CorMNL(grouped_tree(60, 100)), 50, 2, random_state=0)
    for plane in (
        feature_plane(data.truth.fitted_, data.X, 0, 1),
        projected_plane(data.truth.fitted_, data.X, np.arange(50) % 3),
    ):
        assert plane.probabilities(data.truth.fitted_).shape == (31, 31, 6_000)
    few = simulate(CorMNL(FIGURE_2), 50, 2, random_state=0)
    assert feature_plane(few.truth.fitted_, few.X, 0, 1).resolution == 72


@pytest.mark.filterwarnings("error::FutureWarning")
def test_the_logistic_baselines_get_their_penalties_without_a_warning():
    data = blobs()
    noise = np.random.default_rng(0).normal(size=(len(data), 30))
    for kind, strength in (("tuned", 1_000), ("logistic", 0)):
        settings = (
            Baseline(FIGURE_2, kind=kind, random_state=0).fit(noise, data.y).fitted_.arrays["inner"].item().get_params()
        )
        assert (settings["alpha"] if "alpha" in settings else 1 / settings["C"]) == pytest.approx(strength)
