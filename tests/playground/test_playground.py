import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pytest

from benchmarks.lessons import shown
from hierviz import Hierarchy, InputError
from hierviz.jobs.job import Status
from hierviz.jobs.storage.store import Store
from hierviz.models.catalogue import CATALOGUE
from hierviz.teaching.figures.maps import Look, Maps
from hierviz.teaching.figures.playground import progress_drawing, tree_marks
from hierviz.teaching.playground import link
from hierviz.teaching.playground.drafts import Drafts
from hierviz.teaching.playground.pool import Pool
from hierviz.teaching.playground.scenario import Scenario
from hierviz.teaching.playground.stage import Stage
from tests.helpers import AWKWARD, STORED, tree_of, until

ODD = Hierarchy.flat([*AWKWARD, "a&b c"])
PAINTED = Scenario(tree=ODD, true_tree=ODD, points=((0.5, -1.25, "$x$"), (2.0, 0.0, "a&b c")), hidden=("prior", "tree"))


@pytest.mark.parametrize(
    "scenario", [Scenario(), PAINTED, replace(PAINTED, points=()), Scenario().holding("", 0.2).holding("falcons", 4)]
)
def test_a_link_and_a_file_reproduce_the_scenario(scenario):
    assert link.from_query(dict(parse_qsl(urlencode(link.to_query(scenario))))) == (scenario, [])
    assert link.from_file(link.to_file(scenario).encode()) == (scenario, [])


def test_a_stored_draft_opens():
    scenario, _ = Drafts(Store(STORED / "v2" / "workspace")).read("abc")
    assert scenario == replace(link.DEFAULTS["1"], points=((0.5, 1.0, "linnet"),))


def test_a_version_1_set_up_still_gives_the_same_data():
    scenario, _ = link.from_file((Path(__file__).parents[1] / "stored" / "v1" / "playground.json").read_bytes())
    expected = json.loads((Path(__file__).parents[1] / "stored" / "v1" / "expected.json").read_text())["playground"]
    assert list(scenario.data().y[:20]) == expected


def test_a_version_1_link_that_says_little_keeps_its_defaults():
    scenario, _ = link.from_query({"v": "1", "features": "4"})
    assert scenario.tree == tree_of(
        "((linnet,twite,siskin,redpoll,serin)finches,(puffin,gannet,tern,skua,fulmar)seabirds)birds;"
    )
    assert (scenario.world, scenario.rows, scenario.seed, scenario.prior, scenario.held) == (
        "mixed",
        200,
        5,
        "wide",
        (),
    )


def test_a_version_2_set_up_still_gives_the_same_data():
    scenario, _ = link.from_file((STORED / "v2" / "playground.json").read_bytes())
    assert scenario.held_taus() == {"finches": 0.2, "seabirds": 0.2, "falcons": 4}
    assert list(scenario.data().y[:6]) == ["saker", "puffin", "kestrel", "puffin", "siskin", "siskin"]
    assert link.from_query({"v": "2"})[0] == replace(scenario, held=())


@pytest.mark.parametrize(
    "change",
    [
        {"v": "4"},
        {"table": "x,y,class\n1,2,linnet"},
        {"held": "2_0.5"},
        {"held": "all_0"},
        {"v": ""},
        {"tree": "((a,b"},
        {"rows": "many"},
        {"models": "gpt"},
        {"points": "1_2_99"},
        {"points": "nan_0_0"},
        {"true_tree": "(x,y);"},
        {"orthogonality": "nan"},
    ],
)
def test_a_mangled_link_is_refused(change):
    with pytest.raises(InputError):
        link.from_query(link.to_query(Scenario()) | change)


def test_values_are_held_to_the_limits():
    scenario, notices = link.from_query({"v": "1", "rows": "999999999"})
    assert scenario.rows == 1000 and "limit" in notices[0]
    assert not link.fits_in_link(link.to_query(replace(PAINTED, points=PAINTED.points * 400)))


def test_moving_a_leaf_leaves_the_data_alone_and_more_rows_only_add():
    first = Scenario()
    moved = first.with_tree(
        tree_of("((linnet,twite,siskin,redpoll),(hobby,puffin,gannet,tern,skua),merlin,kestrel,saker);")
    )
    assert moved.data().X.equals(first.data().X)
    assert replace(first, rows=400).data().X[:60].equals(first.data().X[:60])


def test_twenty_quick_changes_leave_only_the_last_fits_running(runner):
    stage = Stage(runner, "visitor")
    for rows in range(100, 300, 10):
        stage.show(Scenario(rows=rows))
        assert set(runner.jobs()) <= set(stage.runs.values())
    until(lambda: stage.results() and not stage.is_active)
    assert [(len(run.split.train), run.status) for run in stage.runs.values()] == [(290, Status.DONE)] * 2


def test_reset_step_and_play_end_in_the_same_draws(runner):
    stage, direct = Stage(runner, "visitor"), Scenario()
    stage.show(direct)
    for act, steps in ((stage.reset, 1), (stage.step, 15), (stage.play, 700)):
        act()
        until(lambda: stage.results() and not stage.is_active)
        assert stage.runs["cormnl"].steps_taken == steps
    train = direct.data().take(np.arange(direct.rows))
    np.testing.assert_array_equal(
        stage.runs["cormnl"].model.tau0_, direct.estimator("cormnl").fit(train.X, train.y).tau0_
    )


def test_visitors_share_one_fit_and_none_can_disturb_anothers(runner):
    pool, link = Pool(runner), Scenario(seed=1)
    first, pausing, leaving, late = stages = [Stage(runner, name, pool) for name in "abcd"]
    for stage in stages[:3]:
        stage.show(link)
    assert first.runs == pausing.runs == leaving.runs
    pausing.pause()
    leaving.show(Scenario(seed=2))
    until(lambda: first.results().is_final)
    assert not pausing.is_playing and pausing.runs["cormnl"].steps_taken < 700

    shared = first.runs["cormnl"]
    first.show(Scenario(seed=3))
    late.show(replace(link, held=(("", 0.5),)))
    assert late.runs["cormnl"] is shared and late.results().is_final
    for stage in (pausing, late):
        stage.play()
        until(partial(lambda own: own.results().is_final, stage))
    np.testing.assert_array_equal(pausing.runs["cormnl"].model.tau0_, shared.model.tau0_)
    assert shared.steps_taken == 700 < late.runs["cormnl"].steps_taken


@pytest.mark.parametrize(("sampler", "can_go_on"), [("auto", True), ("quick", False)])
def test_only_a_sampler_can_go_on_from_its_end(runner, sampler, can_go_on):
    stage = Stage(runner, "visitor")
    shown(Scenario(models=("mnl",), sampler=sampler), stage)
    assert stage.can_go_on == can_go_on
    stage.reset()
    assert stage.can_go_on


def test_the_pool_forgets_the_oldest_fits_that_nobody_holds(runner, monkeypatch):
    monkeypatch.setattr("hierviz.teaching.playground.pool.MOST_SPARE", 1)
    stage, runs = Stage(runner, "visitor", pool := Pool(runner)), []
    for seed in range(4):
        runs.append(shown(Scenario(seed=seed, models=("mnl",), sampler="quick"), stage).runs["mnl"])
    assert [pool.holds(run) for run in runs] == [False, False, True, True]


def test_quick_fits_stand_in_until_the_kernels_are_ready(runner):
    stage = Stage(runner, "visitor")
    stage.lacks_kernels = True
    stage.show(Scenario(), with_repeats=True)
    until(lambda: stage.results() and not stage.is_active)
    results = stage.results()
    assert results.pooling.gain > 0 and not results.is_final and results.state == Scenario()
    assert all(run.plan.is_approximate for run in results.runs.values())
    stage.lacks_kernels = False
    assert not shown(Scenario(), stage).runs["cormnl"].plan.is_approximate


def test_an_rbm_waits_for_its_kernels_while_the_other_models_go_ahead(runner):
    stage, scenario = Stage(runner, "visitor"), Scenario(models=("mnl", "rbm"))
    stage.lacks_kernels = True
    stage.show(scenario)
    assert list(stage.runs) == ["mnl"] and not stage.results().is_final
    stage.lacks_kernels = False
    stage.show(scenario)
    assert list(stage.runs) == ["mnl", "rbm"]


@pytest.mark.parametrize("key", CATALOGUE)
def test_every_model_generates_fits_and_draws(runner, key):
    source = key if CATALOGUE[key].simulates else "cormnl"
    stage, scenario = Stage(runner, "visitor"), Scenario(source=source, models=(key,), features=2 + len(key) % 2)
    stage.show(scenario)
    run = stage.runs[key]
    until(lambda: key in stage.results().learnt or run.error)
    stage.pause()
    for look in (Look(with_truth=True), Look(by_group=True), Look(picked="tern")):
        assert Maps(stage.results(), look).figure(run.fitted)["data"][0]["type"] == "image"
    if CATALOGUE[key].family in ("Bayesian logit", "RBM"):  # the others have no steps to follow
        assert progress_drawing(run, run.snapshot).figure["data"]
    assert bool(tree_marks(stage.results()).notes) == (
        bool(CATALOGUE[key].priors) or key in ("hierarchical-rbm", "corlda")
    )


def test_the_truth_follows_the_classes_and_a_wrong_tree_stays_wrong():
    true = tree_of("((a,b,c)x,(d,e)y)r;")
    wrong = Scenario(tree=tree_of("((a,d,c)x,(b,e)y)r;"), true_tree=true)
    assert wrong.with_tree(tree_of("((a,d)x,(b,e)y)r;")).true_tree == tree_of("((a,b)x,(d,e)y)r;")
    assert wrong.with_tree(tree_of("((a,d,c)x,(b,e,f)y)r;")).true_tree == tree_of("((a,b,c,f)x,(d,e)y)r;")
    renamed = wrong.with_tree(tree_of("((a,dee,c)x,(b,e)y)r;"))
    assert renamed.true_tree == tree_of("((a,b,c)x,(dee,e)y)r;") and renamed.data().X.equals(wrong.data().X)
    assert wrong.with_tree(tree_of("((e,d)fish,(c,a,b)birds)all;")).has_true_tree
