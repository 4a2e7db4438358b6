"""Every sampler against posteriors that NumPyro sampled, with 4 chains of 8,000 draws in float64."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from arviz_stats.base import array_stats

from hierviz import GammaPrior
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.fitted import Fitted
from tests.helpers import blobs, tree_of

PROBLEMS = ["four_classes", "ragged_ard"]
MODELS = ["mnl", "treemnl", "cormnl"]
SEVERAL = [("two_trees", "cormnl"), ("diamond", "cormnl"), ("centred", "cormnl")]
"""`benchmarks/references.py` makes these."""


def fit_reference(problem, key, **settings):
    content = json.loads((Path(__file__).parents[1] / "reference" / f"{problem}.json").read_text())
    reference = content["models"][key]
    prior = reference["prior"] and GammaPrior(**reference["prior"])
    settings |= {"prior": prior, "standardize": False, "random_state": 0}
    settings |= CATALOGUE[key].with_trees([tree_of(text) for text in content.get("also", [])])
    model = CATALOGUE[key].build(tree_of(content["tree"]), **settings)
    X, y = content["X"], content["y"]
    if "centre" in content:  # as titles would give it, with no intercepts
        centre = np.pad(np.float32(content["centre"]), ((0, 0), (1, 0)))
        plan = replace(model.plan(X, y), centre=centre)
        model = Fitted.of(plan, plan.begin(X, y).finish()).as_estimator()
    else:
        model.fit(X, y)
    assert model.tau_.keys() == reference["tau"].keys()
    pairs = [(model.tau0_, reference["tau0"]), *((model.tau_[name], known) for name, known in reference["tau"].items())]
    pairs += [(model.sigma_[..., feature], known) for feature, known in enumerate(reference["sigma"] or [])]
    return (
        model,
        [(np.log(draws), known) for draws, known in pairs],
        model.predict_proba(content["X_new"]) - reference["proba_new"],
    )


@pytest.mark.parametrize(("problem", "key"), [*product(PROBLEMS, MODELS), *SEVERAL])
def test_the_default_sampler(problem, key):
    model, scales, gaps = fit_reference(problem, key, draws=2000)
    for draws, known in scales:
        assert (draws.mean(), draws.std()) == pytest.approx((known["mean_log"], known["sd_log"]), abs=0.06)
    assert np.abs(gaps).max() < 0.015
    assert model.diagnostics_.converged


@pytest.mark.parametrize(("sampler", "length"), [("slice", 8000), ("hmc", 3000)])
@pytest.mark.parametrize(
    ("problem", "key"),
    [
        *product(["four_classes"], MODELS),
        SEVERAL[1],
        *(pytest.param(*case, marks=pytest.mark.slow) for case in (*product(["ragged_ard"], MODELS), *SEVERAL[::2])),
    ],
)
def test_the_papers_samplers(problem, key, sampler, length):
    _, scales, gaps = fit_reference(problem, key, sampler=sampler, leapfrog_steps=50, draws=length)
    for draws, known in scales:
        for method, found, wanted in (("mean", draws.mean(), known["mean_log"]), ("sd", draws.std(), known["sd_log"])):
            error = np.hypot(array_stats.mcse(draws, method=method), known["sd_log"] / np.sqrt(known["ess"]))
            assert abs(found - wanted) < 4 * error < 0.3
    assert np.abs(gaps).max() < 0.015


@pytest.mark.parametrize(("problem", "key"), SEVERAL[:2])
def test_the_quick_fit_comes_close_with_several_groupings(problem, key):
    _, scales, gaps = fit_reference(problem, key, sampler="quick")
    assert all(abs(draws.mean() - known["mean_log"]) < known["sd_log"] for draws, known in scales)
    assert np.abs(gaps).mean() < 0.015


@pytest.mark.parametrize("key", MODELS)
def test_the_slice_sampler_agrees_on_labels_that_name_groups(key):
    data = blobs(n=40, n_features=1)
    y = data.y.mask(data.y.isin(["a", "b"]) & (data.y.index > 10), "left")
    models = [
        CATALOGUE[key].build(data.hierarchy, sampler=name, draws=1500, random_state=0) for name in ("auto", "slice")
    ]
    np.testing.assert_allclose(*(model.fit(data.X, y).predict_proba(data.X) for model in models), atol=0.025)
