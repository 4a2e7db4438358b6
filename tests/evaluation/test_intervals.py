"""The intervals of a run's scores, in worlds whose truth is known."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.intervals import CASES, World
from hierviz import read_dataset
from hierviz.analysis.evaluation.by_class import headline_table, lead
from hierviz.analysis.evaluation.confidence import calibration
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.results.exports.report import run_report
from hierviz.results.exports.results import RESULTS
from tests.helpers import FAULTS, FIGURE_2, blobs, finished


@pytest.mark.parametrize(
    "case", [name for name in CASES if "units" in name and "50" not in name] + ["20 rows, seldom wrong"]
)
def test_every_interval_covers_with_few_units(case):
    found = CASES[case][0].coverage(*CASES[case][1:], n_samples=100)
    assert {"Log-probability", "Error rate", "Hierarchical F1", "Lead"} <= set(found.index)
    assert ((1 - found["covered"]) * found["shown"]).max() <= 8


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", ["200 rows, unequal classes", "150 classes, 4 rows each", "one class a unit, 50 units"]
)
def test_every_interval_covers_and_is_not_idly_wide_with_many_units(case):
    found = CASES[case][0].coverage(*CASES[case][1:], n_samples=500)
    assert found["covered"].min() >= 0.92 and found["covered"]["Error rate"] < 0.99


@pytest.mark.parametrize("n_units", [2, 3, 5, 10, 40])
def test_an_equal_baseline_is_seldom_called_better_or_worse(n_units):
    world, rng, n_called = World(between=1.0), np.random.default_rng(n_units), 0
    for _ in range(150):
        own, _, units = world.draw(n_units, 30, rng)
        other = replace(own, log_probability=own.log_probability + 0.2 * rng.normal(size=n_units)[units])
        _, (low, high) = lead(own, other, units)
        n_called += not low <= 0 <= high
    assert n_called <= 0.08 * 150


def test_a_real_lead_shows_over_thirty_units():
    own, _, units = World(between=0.3).draw(30, 30, np.random.default_rng(0))
    assert lead(own, Predictions.by_guessing(np.ones(4), own.truth), units)[1].low > 0


def test_the_bars_of_calibration_cover_when_rows_come_in_groups():
    rng, units, covered = np.random.default_rng(0), np.arange(150) // 30, []
    for _ in range(30):
        is_right = rng.random(150) < rng.beta(2, 1, 5)[units]
        own = Predictions(np.zeros(150, int), 1 - is_right, np.zeros(150), rng.random(150))
        covered += list(calibration(own, units).eval("low <= 2 / 3 <= high"))
    assert np.mean(covered) >= 0.92


def test_no_errors_in_few_rows_leave_doubt_in_every_score():
    truth = np.arange(20) % 4
    table = headline_table(Predictions(truth, truth, np.full(20, -0.01), np.full(20, 0.99)), FIGURE_2).set_index(
        "score"
    )
    assert table.loc["Error rate", "high"] == pytest.approx(binomtest(0, 20).proportion_ci().high)
    assert (table.loc[["Macro-F1", "Hierarchical F1"], "low"] < 0.9).all()


def test_one_held_out_group_gives_no_interval_and_the_reason():
    with warnings.catch_warnings(action="ignore"):
        run = finished(data=read_dataset(FAULTS / "four_sites.csv", "y", group="site"), sampler="quick")
    run.rivals = {"forest": run.snapshot.guess}
    scores, standing = (RESULTS[name].table(run, run.snapshot) for name in ("scores", "baselines"))
    assert scores["value"].notna().all() and scores["low"].isna().all() and standing["verdict"][1] == "cannot be told"
    assert "rows of a single group" in run_report(run)


def test_a_run_without_its_rows_keeps_its_groups():
    run = finished(data=replace(blobs(), groups=np.arange(120) // 10), sampler="quick")
    own, shared = (RESULTS["scores"].table(one, one.snapshot) for one in (run, read_run(run_bytes(run))))
    by_rows = headline_table(run.snapshot.held_out, FIGURE_2)
    assert own.equals(shared) and own["low"][0] < by_rows["low"][0]
