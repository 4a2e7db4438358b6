"""Further trees and parents in the estimators. The gradients, calibration and references have tests of their own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from benchmarks.trees import crossed
from hierviz import CorMNL, HierarchicalRBM, InputError, LevelPrior, SharedPrior, log_probability, plot, simulate
from hierviz.analysis.evaluation.drivers import driver_table
from hierviz.analysis.evaluation.pooling import coefficients
from hierviz.data.tables.marks import as_marked_text
from tests.helpers import DIAMOND, FIGURE_2, RAGGED, SIDES, blobs, quick, tree_of

PARITY = tree_of("((a,c)odd,(b,d)even)parity;")


def branches(model):
    """For each τ, the classes under each branch that it governs."""
    structure, found = model.structure, {}
    for group, column in zip(structure.tau_index, structure.membership.toarray().T, strict=True):
        assert set(column) <= {0, 1}
        classes = "".join(np.array(structure.tree.leaves)[column > 0])
        found.setdefault(structure.tau_names[group], []).append(classes)
    return found


def test_each_ancestor_counts_once():
    expected = {"root": "abcde f af", "top": "abc bcde", "left": "a bc", "both": "b c", "right": "d e"}
    assert branches(CorMNL(DIAMOND)) == {name: own.split() for name, own in expected.items()}


def test_a_further_tree_brings_its_groups_and_no_second_branch_for_a_class():
    further = {"side": ["acf", "bdg"], "side: left": ["ac"]}
    assert branches(CorMNL(RAGGED, also=[SIDES])) == branches(CorMNL(RAGGED)) | further
    one_group = tree_of("(a,c)odd;")
    assert branches(CorMNL(FIGURE_2, also=[one_group, one_group])).items() >= {"odd": ["ac"], "odd (2)": ["ac"]}.items()
    assert branches(CorMNL(FIGURE_2, also=[tree_of("((a,c)b,d);")]))["tree 2"] == ["ac"]


@pytest.mark.parametrize(
    ("also", "cause"),
    [
        ([tree_of("((a,z)x,b)zoo;")], "“zoo” has classes that the main tree lacks: “z”"),
        ([tree_of("(a,b,c,d);")], "“tree 2” has no group"),
        ([tree_of("((a,b)x,(a,c)y);")], "holds a class twice"),
        (PARITY, "must be a list"),
        ([PARITY] * 11, "limit"),
    ],
)
def test_a_refusal_names_the_tree_and_the_cause(also, cause):
    data = blobs()
    with pytest.raises(InputError, match=cause):
        CorMNL(FIGURE_2, also=also).fit(data.X, data.y)


def test_relevance_is_the_share_of_the_variance_that_simulated_coefficients_show():
    taus = {"root": 0.5, "left": 0.3, "right": 0.3, "parity": 1.0}
    truth = simulate(CorMNL(FIGURE_2, also=[PARITY]), 10, 4_000, 0, tau=taus).truth
    structure, weights = truth.structure, truth.fitted_.draws.mean_weights[:, 1:]
    parts = [np.isin(structure.branch_names, names) for names in (["left", "right"], ["parity: odd", "parity: even"])]
    variances = [structure.path_sums(weights * part[:, None]).var(axis=0).mean() for part in parts]
    np.testing.assert_allclose(truth.relevance_, variances / truth.coef_.var(axis=0).mean(), atol=0.02)


def test_crossed_trees_beat_either_and_a_useless_one_has_the_least_relevance():
    gains = []
    for seed in range(3):
        rows, columns, useless, train, test = crossed(seed)
        models = [CorMNL(rows, also=[columns, useless]), CorMNL(rows), CorMNL(columns)]
        models = [model.set_params(sampler="quick", random_state=0).fit(train.X, train.y) for model in models]
        together, *alone = (log_probability(model, test.X, test.y) for model in models)
        gains.append(together - max(alone))
        assert models[0].relevance_.argmin() == 2 and models[0].relevance_[2] < 0.05
    assert np.mean(gains) > 0.08


@pytest.mark.slow
@pytest.mark.parametrize("sampler", ["quick", "auto"])
@pytest.mark.parametrize("kind", ["ard", "curved", "text"])
def test_a_real_tree_outweighs_a_useless_one_with_any_features(kind, sampler):
    rows, columns, useless, train, _ = crossed(0)
    X = train.X
    if kind == "text":  # a word for each feature that is far from 0
        words = [
            " ".join(f"{'up' if x > 0 else 'down'}{j}" for j, x in enumerate(own) if abs(x) > 0.5) for own in X.values
        ]
        X = as_marked_text(pd.DataFrame({"words": words}), ["words"])
    settings = {"ard": {"prior": LevelPrior(ard=(1, 0.7))}, "curved": {"boundaries": "curved"}}.get(kind, {})
    model = quick("cormnl", rows, also=[columns, useless], sampler=sampler, chains=1, **settings).fit(X, train.y)
    assert model.relevance_[1] > 2 * model.relevance_[2]


def test_the_rbm_takes_further_trees_in_fitting_cloning_and_simulating():
    data = simulate(HierarchicalRBM(FIGURE_2, also=[PARITY]), 200, 4, 0)
    model = clone(quick("hierarchical-rbm", also=list(data.also), epochs=40)).fit(data.X, data.y)
    assert model.fitted_.machines[0].branch_weights.shape == (8, 8) and model.score(data.X, data.y) > 0.4
    assert data.also == (PARITY,)


@pytest.mark.parametrize("key", ["treemnl", "hrbms"])
def test_a_model_that_needs_one_tree_uses_the_drawn_one_and_says_so(key):
    data = blobs(DIAMOND)
    with pytest.warns(UserWarning, match="uses the drawn one, without its 3 links"):
        linked = quick(key, DIAMOND).fit(data.X, data.y)
    drawn = quick(key, DIAMOND.drawn).fit(data.X, data.y)
    np.testing.assert_array_equal(linked.predict_proba(data.X), drawn.predict_proba(data.X))


def test_a_prior_can_name_a_further_trees_node():
    prior = SharedPrior(nodes={"side: left": (9, 9)})
    assert CorMNL(RAGGED, also=[SIDES], prior=prior).model(0).pairs.tau[0, -2:].tolist() == [1, 9]


def test_pictures_and_tables_count_every_group():
    data = blobs(RAGGED)
    model = quick("cormnl", RAGGED, also=[SIDES], standardize=False).fit(data.X, data.y)
    centred = model.coef_ - model.coef_.mean(axis=0)
    np.testing.assert_allclose(coefficients(model.fitted_, model.classes_), centred, atol=1e-5)
    left, right = (model.coef_[np.isin(model.classes_, list(own))].mean(axis=0) for own in ("acf", "bdg"))
    drivers = driver_table(model.fitted_).query("child == 'side: left'").sort_values("feature")
    np.testing.assert_allclose(drivers["effect"], (left - right) / 2, atol=1e-5)
    assert "side: left" in plot(model, "shrinkage").to_json()
    assert [trace.name for trace in plot(model, "coefficients", node="side").data][2:] == ["side: left", "side: right"]
    assert plot(model, "trees").layout.yaxis.ticktext[1] == f"side  <b>{model.relevance_[1]:.0%}</b>"
