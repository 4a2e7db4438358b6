"""Further fits of a run: its folds, its flat twin and its what-ifs."""

from dataclasses import replace

import numpy as np
import pytest

from hierviz import MNL, CorMNL, InputError, log_probability, what_if
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.trees.edits import same_groups
from hierviz.jobs.comparisons import of_what_if
from hierviz.jobs.comparisons.study import Cell
from hierviz.jobs.runner import Runner
from hierviz.jobs.runs import refits
from hierviz.jobs.runs.explorer import N_FOLDS, Explorer, Question
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.follow_ups import FollowUp
from hierviz.jobs.runs.what_if import EVERY_GROUP, WhatIf, learnt_taus
from hierviz.results.exports.answer import headlines, sentence
from hierviz.results.exports.report import run_report
from tests.helpers import B_IS_MISPLACED, FIGURE_2, blobs, finished, grouped_rows, prepared
from tests.models.test_titles import TRADES, rows, titled


def done(job):
    (runner := Runner()).submit(job)
    runner.wait(job)
    assert not job.error
    return job


@pytest.fixture(scope="module")
def run():
    return finished(data=grouped_rows(240), sampler="quick")


def by_hand(run, estimator, data=None, kept=None):
    """Cross-validate through the public interface."""
    data, total = data or run.data, 0.0
    for fitted, scored in refits.folds_of(run, N_FOLDS):
        train, test = data.take(fitted if kept is None else np.intersect1d(fitted, kept)), data.take(scored)
        total += len(test) * log_probability(estimator.fit(train.X, train.y), test.X, test.y)
    return total / len(run.split.train)


def test_planted_labels_are_found_among_training_and_held_out_rows_alike():
    data = blobs(n=240, n_features=8)
    planted, y, leaves = np.arange(5, 240, 21), data.y.to_numpy().copy(), np.array(FIGURE_2.leaves)
    y[planted] = leaves[(planted + 1 + np.arange(12) % 3) % 4]  # one row for each way to be wrong
    run = finished(data=replace(data, y=as_labels(y)), sampler="quick")
    done(FollowUp.of_folds(run))
    suspects = refits.suspects_of(run, run.snapshot)
    assert len(suspects.rows) >= 0.8 * len(planted) and set(suspects.rows) <= set(planted)
    assert all(np.isin(suspects.rows, side).any() for side in run.split)
    assert list(leaves[suspects.shortlist.classes[:, 0]]) == list(data.y[suspects.rows])
    assert (np.diff(suspects.shortlist.confidence - suspects.label_probability) <= 0).all()

    whole, shared = (read_run(run_bytes(run, with_rows=with_rows)) for with_rows in (True, False))
    assert list(refits.suspects_of(whole, whole.snapshot).rows) == list(suspects.rows)
    assert shared.out_of_fold.suspects is None and refits.acceptance_of(shared, 0.8) == refits.acceptance_of(run, 0.8)


def test_guessing_a_group_names_the_commonest_group_and_not_that_of_the_commonest_class():
    data = blobs(n=400)
    counts = {"a": 40, "b": 4, "c": 32, "d": 32}
    rows = np.concatenate([np.flatnonzero(data.y == name)[:n] for name, n in counts.items()])
    run = finished(data=data.take(rows), sampler="quick")
    [groups] = [own for own in headlines(run, run.snapshot) if own.label == "Right of 2 groups"]
    assert groups.beside == f"guessing {run.data.y.iloc[run.split.test].isin(['c', 'd']).mean():.0%}"


def test_folds_keep_a_groups_rows_together_and_never_see_a_held_out_row():
    run = finished(data=replace(blobs(), groups=np.arange(120) // 6), sampler="quick")
    folds = refits.folds_of(run)
    assert sorted(np.concatenate([fold.scored for fold in folds])) == list(run.split.train)
    assert all(set(fitted // 6).isdisjoint([*scored // 6, *run.split.test // 6]) for fitted, scored in folds)


def test_what_the_tree_added_is_over_mnl_on_the_same_rows_and_is_stored_and_reported(run):
    done(FollowUp.of_twins(run))
    train, test = map(run.data.take, run.split)
    flat = MNL(run.data.hierarchy, sampler="quick", draws=60, random_state=0).fit(train.X, train.y)
    points = 100 * (run.model.score(test.X, test.y) - flat.score(test.X, test.y))
    shared = read_run(run_bytes(run))
    [added] = [own for own in headlines(shared, shared.snapshot) if own.label == "The tree added"]
    assert added.value.replace("−", "-") == f"{points:+.1f} points"
    report = run_report(run)
    assert (
        report.index(sentence(run, run.snapshot)) < report.index("The tree: Tree&#x27;s gain") < report.index("Method")
    )


@pytest.mark.parametrize(
    "key", ["treemnl", "corlda", "hierarchical-rbm", "hdrbm", pytest.param("blend", marks=pytest.mark.slow)]
)
def test_every_family_has_a_twin_and_what_ifs(key):
    run = finished(key)
    done(FollowUp.of_twins(run))
    assert (run.twins is None) == (refits.flat_estimator(run.estimator) is None)
    assert what_if(run, without=["f0", "f1"]).log_probability < what_if(run).log_probability


def test_a_what_if_scores_as_its_estimator_does_in_cross_validation(run):
    tree, settings = run.data.hierarchy, {"sampler": "quick", "draws": 60, "random_state": 0}
    assert what_if(run).log_probability == pytest.approx(by_hand(run, CorMNL(tree, **settings)))
    found, kept = what_if(run, moves={"b": "g2"}, without=["x3"], rows=90), WhatIf(n_rows=90).training_rows(run)
    assert (
        same_groups(found.model.hierarchy, B_IS_MISPLACED) and len(kept) == 90 and np.isin(kept, run.split.train).all()
    )
    data = replace(run.data, X=run.data.X.drop(columns="x3"))
    assert found.log_probability == pytest.approx(by_hand(run, CorMNL(found.model.hierarchy, **settings), data, kept))


def test_the_explorer_drops_what_is_no_longer_wanted_and_agrees_with_python(run):
    explorer, held = Explorer(run), Question(WhatIf().scaling(EVERY_GROUP, 10))
    explorer.ask([Question(WhatIf(n_rows=50))])
    explorer.ask([held, bad := Question(WhatIf(without=("nothing",)))])
    found = done(explorer).answer(held).predictions.mean_log_probability
    assert explorer.answer(Question(WhatIf(n_rows=50))) is None and not explorer.ask([held])
    assert found == pytest.approx(by_hand(run, what_if(run, tau=10).model)) and found < what_if(run).log_probability
    with pytest.raises(InputError, match="no column “nothing”"):
        explorer.answer(bad)


@pytest.mark.parametrize("reads_text", [False, True])
def test_a_kept_what_if_holds_each_tau_where_it_was_put(run, reads_text):
    if reads_text:
        X, y = rows(120, list(TRADES), 0)
        run = finished(data=Dataset(X, as_labels(y), titled(TRADES)), sampler="quick")
    learnt = learnt_taus(run)
    root, first, *others = learnt
    kept = WhatIf().scaling(EVERY_GROUP, 4).scaling(first, 0.1).as_run(run, "kept")
    kept.complete()
    wanted = {root: learnt[root], first: 0.1 * learnt[first]} | {name: 4 * learnt[name] for name in others}
    assert learnt_taus(read_run(run_bytes(kept))) == pytest.approx(wanted, rel=0.02)


def test_a_what_if_is_compared_on_the_held_out_rows_alone(run):
    study = of_what_if.plan(run, WhatIf(moves=(("b", "g2"),), without=("x0",), n_rows=60), splits=4, seed=0)
    (plain, train, test, _), (moved, fewer, same, _) = (prepared(study, Cell(arm, 0, 1)) for arm in (0, 1))
    assert study.levels == (60, 135) and test.X.equals(run.data.take(run.split.test).X)
    assert plain.hierarchy == run.data.hierarchy and same_groups(moved.hierarchy, B_IS_MISPLACED)
    assert fewer.X.equals(train.X.drop(columns="x0")) and "x0" not in same.X


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tau": {"a": 2}}, "no τ for “a”"),
        ({"tau": -1}, "tau"),
        ({"moves": {"g0": "g1"}}, "takes a class and a group"),
        ({"without": [f"x{n}" for n in range(15)]}, "at least one column"),
    ],
)
def test_a_what_if_that_makes_no_sense_is_refused(run, change, cause):
    with pytest.raises(InputError, match=cause):
        what_if(run, **change)
