import copy
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.lessons import shown
from hierviz import MNL, CorMNL, SharedPrior, simulate
from hierviz.analysis.evaluation.pooled_means import APART, PooledMeans
from hierviz.analysis.evaluation.pooling import Pooling, coefficients
from hierviz.analysis.evaluation.regions import projected_plane
from hierviz.data.trees.edits import shuffled
from hierviz.jobs.runner import Runner
from hierviz.results.figures.frames import frames_of
from hierviz.results.figures.palette import palette_of
from hierviz.results.figures.pooling import pooling_figure
from hierviz.teaching.figures.maps import Maps
from hierviz.teaching.playground.holding import holding_of
from hierviz.teaching.playground.scenario import ALL_GROUPS, BIRDS, Scenario
from hierviz.teaching.playground.stage import Stage
from tests.helpers import FIGURE_2, blobs, finished, tree_of

WRONG = shuffled(BIRDS, np.random.default_rng(0))


@pytest.fixture(scope="module")
def results():
    return shown(Scenario(), Stage(Runner(), ""))


def test_the_points_are_the_estimators_own_coefficients(results):
    for key, points in (("mnl", results.pooling.alone), ("cormnl", results.pooling.pooled)):
        model = results.runs[key].model
        own = model.coef_[[list(model.classes_).index(name) for name in results.pooling.classes]]
        np.testing.assert_allclose(points, own - own.mean(axis=0), atol=1e-5)
    assert dict(zip(results.pooling.classes, results.pooling.rows, strict=True))["puffin"] == sum(
        results.train.y == "puffin"
    )


@pytest.mark.parametrize("tau", [0.1, 0.63])
def test_a_held_tau_gives_what_the_sampler_gives_under_a_prior_that_pins_it(results, tau):
    scales, train = results.learnt["cormnl"].fitted.median_log_scales, results.train
    held = type(results)(results.scenario.holding(ALL_GROUPS, tau), results.runs).shown["cormnl"].fitted
    pinned = SharedPrior(
        (np.exp(scales.tau0), 1e-3), [(results.taus["birds"], 1e-3), (tau, 1e-3)], shared=0, ceiling=None
    )
    sampled = CorMNL(BIRDS, prior=pinned, standardize=False, draws=2_000, random_state=0).fit(train.X, train.y)
    np.testing.assert_allclose(*(coefficients(fit, BIRDS.leaves) for fit in (held, sampled.fitted_)), atol=0.08)


def test_holding_one_group_leaves_the_others_to_the_data(results):
    held = type(results)(results.scenario.holding("finches", 0.05), results.runs).pooling
    assert np.ptp(held.pooled[:4], axis=0).max() < 0.05 < np.ptp(held.pooled[4:8], axis=0).min()
    np.testing.assert_allclose(held.prior_deviations[1:, 0], [0.05, results.taus["seabirds"], results.taus["falcons"]])


def test_a_frame_laid_over_the_figure_is_the_figure_at_that_tau(results):
    def draw(own):
        figure = pooling_figure(own.pooling, palette_of(BIRDS), 300, frame=results.pooling)
        return json.loads(json.dumps(figure))

    base, figures = draw(results), [draw(own) for own in results.sweep(ALL_GROUPS)]
    frames = frames_of(figures)
    for values, expected in zip(frames["values"], figures, strict=True):
        overlaid = copy.deepcopy(base)
        for (*way, last), value in zip(frames["paths"], values, strict=True):
            part = overlaid
            for key in way:
                part = part[key]
            part[last] = value
        assert overlaid == expected


def test_a_model_that_ignores_the_tree_is_not_changed_by_it_or_by_a_held_tau(runner):
    stage = Stage(runner, "")
    first = dict(shown(Scenario(), stage).runs)
    assert shown(Scenario().holding(ALL_GROUPS, 1), stage).runs == first
    moved = shown(Scenario(tree=WRONG), stage)
    assert moved.runs["mnl"] is first["mnl"] and moved.runs["cormnl"] is not first["cormnl"]
    afresh = shown(Scenario(tree=WRONG), Stage(runner, "another"))
    assert afresh.scores["mnl"] == moved.scores["mnl"]


def test_a_class_keeps_its_colour_and_mark_when_it_is_moved():
    right, wrong = palette_of(BIRDS), palette_of(WRONG, BIRDS)
    looks = [(right.colours[node], right.symbols[node]) for node in BIRDS.leaf_nodes]
    assert looks == [(wrong.colours[WRONG.index[leaf]], wrong.symbols[WRONG.index[leaf]]) for leaf in BIRDS.leaves]
    assert len({symbol for _, symbol in looks}) == 12


def test_maps_share_one_plane_and_agree_on_it(runner):
    results = shown(Scenario(features=4, rows=400, models=("cormnl", "hierarchical-rbm")), Stage(runner, ""))
    maps = Maps(results)
    logit, rbm = (maps.probabilities(results.learnt[key].fitted, maps.plane) for key in results.scenario.models)
    assert np.mean(logit.argmax(axis=-1) // 4 == rbm.argmax(axis=-1) // 4) > 0.85  # the group that each finds likeliest


@pytest.mark.parametrize(("signal", "low", "high"), [(0, 0, 0.1), (0.3, 0.5, 0.99)])
def test_a_projection_of_many_features_separates_only_what_is_there(signal, low, high):
    rng, data = np.random.default_rng(0), blobs(n=200, n_features=765)
    classes = np.unique(data.y, return_inverse=True)[1]
    X = data.X * 0 + rng.normal(size=data.X.shape) + signal * rng.normal(size=(4, 765))[classes]
    model = finished("mnl", replace(data, X=X, hierarchy=FIGURE_2), sampler="quick").fitted
    points = projected_plane(model, X, classes).points
    between = (
        np.array([points[classes == k].mean(axis=0) for k in classes]).var(axis=0).sum() / points.var(axis=0).sum()
    )
    assert low <= between < high


def test_a_held_cor_lda_is_its_own_fit_at_the_learnt_tau_and_pools_wholly_or_not_at_all_at_the_ends(runner):
    results = Stage(runner, "").final_results(Scenario(source="corlda", models=("corlda",), rows=100))
    learnt, holding = results.learnt["corlda"].fitted, holding_of(results.learnt["corlda"].fitted, results.train)
    test = results.test.X
    np.testing.assert_allclose(holding.fit(results.taus).predict_chunk(test), learnt.predict_chunk(test), atol=1e-9)

    def means_at(tau):
        held = holding.fit(dict.fromkeys(("finches", "seabirds", "falcons"), tau))
        return PooledMeans.of(held, results.train.X, results.train.y, 0, APART)

    free, tied, tree = means_at(1e4), means_at(1e-4), learnt.structure.tree
    for name, own in results.train.X.groupby(results.train.y).mean().iterrows():
        node = tree.index[name]
        np.testing.assert_allclose(free.positions[node], own, atol=1e-4)
        np.testing.assert_allclose(tied.positions[node], tied.positions[tree.parents[node]], atol=1e-4)


def test_the_true_means_are_those_of_many_simulated_rows(runner):
    scenario = Scenario(source="corlda", models=("corlda",))
    means, many = Stage(runner, "").final_results(scenario).means, simulate(scenario.simulated().truth, 60_000, 2, 0)
    for name, own in many.X.groupby(many.y).mean().iterrows():
        np.testing.assert_allclose(means.true_means[means.tree.index[name]], own, atol=0.1)


@pytest.mark.parametrize("source", ["cormnl", "hierarchical-rbm", "rbm", "hrbmh"])
def test_a_world_has_signal_and_guessing_is_no_worse_than_an_even_guess(runner, source):
    results = Stage(runner, "").final_results(Scenario(source=source, models=("mnl",), rows=10, sampler="quick"))
    guess, best = results.shown["mnl"].guess, results.shown["mnl"].best
    assert guess.mean_log_probability >= np.log(1 / 12) - 1e-12 and best.error_rate < guess.error_rate - 0.2
    assert -0.5 < results.scores["mnl"].share < 1


def test_a_deep_tree_gets_circles_only_for_its_upper_levels():
    def halved(name, depth):
        return f"({halved(name + '0', depth - 1)},{halved(name + '1', depth - 1)}){name}" if depth else name

    tree = tree_of(halved("n", 4) + ";")
    X, y = np.random.default_rng(0).normal(size=(64, 2)), pd.Series(list(tree.leaves) * 4)
    models = (kind(tree, sampler="quick", random_state=0).fit(X, y).fitted_ for kind in (CorMNL, MNL))
    whole = Pooling.of(*models, y, None)
    assert sorted(whole.within("n").groups) == ["n", "n0", "n00", "n01", "n1", "n10", "n11"]
    assert len(whole.within("n").classes) == 16 and len(whole.within("n0").groups) == 7
