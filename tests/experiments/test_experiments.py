from dataclasses import replace

import numpy as np
import pytest

from hierviz import MNL, CorMNL, InputError, simulate
from hierviz.data.tables.dataset import Dataset
from hierviz.data.trees.edits import same_groups
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.comparisons import verdict, what_if
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.comparisons.study import Arm, Cell
from hierviz.jobs.job import Status
from hierviz.results.exports.report import comparison_report
from tests.helpers import B_IS_MISPLACED, FIGURE_2, FOUR_BY_FIVE, blobs, grouped_rows, prepared, tree_of, until

TREE = FOUR_BY_FIVE


def complete(runner, study, **options):
    comparison = Comparison.plan(study, study.title, **options)
    runner.submit(comparison)
    runner.wait(comparison)
    assert comparison.status == Status.DONE, comparison.error
    return comparison


@pytest.mark.slow
def test_a_real_tree_helps_and_an_irrelevant_one_does_not(runner):
    real = simulate(CorMNL(TREE), 500, 10, 0, tau={"root": 1} | {f"g{g}": 0.2 for g in range(4)})
    flat = simulate(MNL(TREE), 500, 10, 0, tau={"root": 1})
    found = [complete(runner, verdict.plan(data, train_size=100, splits=6)).report.verdict for data in (real, flat)]
    assert found[0] == "helps" != found[1]


def test_arms_share_splits_and_trees_are_fresh_in_each():
    data = blobs(TREE, 200)
    study = verdict.plan(replace(data, groups=np.arange(200) // 3), train_size=60, suggest=True)
    fits = {(arm, repeat): prepared(study, Cell(arm, 0, repeat)) for arm in range(3) for repeat in range(2)}
    assert list(fits[0, 0][3]) == list(fits[2, 0][3]) != list(fits[0, 1][3])
    assert not set(fits[0, 0][1].groups) & set(fits[0, 0][2].groups)
    assert fits[1, 0][0].hierarchy != fits[1, 1][0].hierarchy
    assert fits[2, 0][0].hierarchy.parents == fits[1, 0][0].hierarchy.parents
    scrambled = data.X.copy()
    scrambled.iloc[fits[1, 0][3]] = 0.0
    unseen = replace(study, data=replace(study.data, X=scrambled))
    assert prepared(unseen, Cell(1, 0, 0))[0].hierarchy == fits[1, 0][0].hierarchy


def test_unconverged_fits_are_flagged_and_unseen_classes_stand_apart(runner):
    study = verdict.plan(blobs(TREE, 100), train_size=12, splits=3)
    hasty = replace(
        study, arms=tuple(replace(arm, settings={"warmup": 0, "draws": 20, "sampler": "slice"}) for arm in study.arms)
    )
    report = complete(runner, hasty).report
    assert "did not converge" in report.warnings[0]
    assert report.tables[2].rows[0]["unseen rows"] == 3 * 8 * 5


def test_a_flat_tree_and_a_bad_size_are_refused():
    data = blobs()
    with pytest.raises(InputError, match="flat"):
        verdict.plan(Dataset(data.X, data.y, Hierarchy.flat(FIGURE_2.leaves)))
    with pytest.raises(InputError, match="from 2 to 119"):
        Comparison.plan(verdict.plan(data, train_size=120), "")


def test_what_if_studies_report(runner):
    data, other = blobs(), tree_of("((a,c),(b,d));")
    brief = {"chains": 2, "warmup": 40, "draws": 40}
    arms = [
        Arm("frequencies", "frequencies", FIGURE_2),
        Arm("other tree", "cormnl", other, brief),
        Arm("labels only", "svm", FIGURE_2),
    ]
    side = complete(runner, what_if.side_by_side(data, arms, [60], 3, 0))
    blind, fitted, _, guess = side.report.tables[0].rows
    assert guess["log-probability"] == pytest.approx(blind["log-probability"])
    assert blind["log-probability"] == pytest.approx(np.log(0.25)) and fitted["error, %"] < 30
    assert "fewer errors in 100 rows than “frequencies”" in side.report.headline
    along = complete(runner, what_if.side_by_side(data, arms[:2], [8, 80], 3, 0)).report
    assert "\nWith 80 training rows: “other tree” predicts best. It gives the right class" in along.headline
    curve = along.tables[0].rows
    assert curve[4]["log-probability"] > curve[1]["log-probability"]
    rare = complete(runner, what_if.rare_classes(data, arms[:2], [0, 20], 0))
    assert rare.report.tables[0].rows[1]["error, %"] == 100 > rare.report.tables[0].rows[4]["error, %"]
    assert all("Plotly.newPlot" in comparison_report(comparison) for comparison in (side, rare))


def test_a_stopped_comparison_keeps_its_fits_and_resumes_to_the_same_result(runner):
    study = verdict.plan(blobs(), splits=4)
    comparison = Comparison.plan(study, "")
    runner.submit(comparison)
    until(lambda: len(comparison.outcomes) >= 3)
    runner.halt(comparison, Status.STOPPED)
    runner.wait(comparison)
    assert 3 <= len(comparison.outcomes) < 12
    runner.submit(comparison)
    runner.wait(comparison)
    assert comparison.report == complete(runner, study).report


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_result(runner):
    distributed = pytest.importorskip("distributed")
    study = verdict.plan(blobs(), splits=20)
    local = complete(runner, study)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        comparison = Comparison.plan(study, "", cluster.scheduler_address)
        runner.submit(comparison)
        until(lambda: len(comparison.outcomes) >= 3 or comparison.error)
        cluster.workers[0].process.process.kill()
        assert len(comparison.outcomes) < 60
        runner.wait(comparison)
    assert (comparison.error, comparison.report) == ("", local.report)


def test_rare_classes_report_the_rows_that_they_had(runner):
    data = blobs(n=36)  # about seven training rows a class
    comparison = complete(runner, what_if.rare_classes(data, [Arm("blind", "frequencies", FIGURE_2)], [0, 5, 20], 0))
    assert {row["training rows of the rare class"] for row in comparison.report.tables[0].rows} == {0, 5, 7}
    for cell, outcome in comparison.outcomes.items():
        rare = FIGURE_2.leaves.index(comparison.study.options["classes"][cell.repeat])
        assert outcome.train_counts[rare] == comparison.study.levels[cell.level]


@pytest.mark.slow
def test_mending_is_repeated_in_each_split_and_set_against_the_tree_as_it_was(runner):
    data = replace(grouped_rows(), hierarchy=B_IS_MISPLACED)
    comparison = complete(runner, study := verdict.plan(data, train_size=300, splits=4, mend=True))
    mended, original = (prepared(study, Cell(arm, 0, 1))[0].hierarchy for arm in (1, 3))
    assert same_groups(mended, TREE) and original == B_IS_MISPLACED
    assert comparison.report.headline.split("\n")[2].startswith("“Mended tree”")
    assert "mended again" in comparison.report.notes[0] and comparison.outcomes[Cell(1, 0, 0)].check.n_rows == 150
