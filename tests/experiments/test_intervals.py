"""The intervals of a comparison: how often they cover, and when there are none."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.overlap import Design
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.jobs.comparisons import verdict, what_if
from hierviz.jobs.comparisons.intervals import paired_difference
from hierviz.jobs.comparisons.study import Arm, Outcome
from hierviz.results.exports.report import comparison_report
from hierviz.results.exports.summary import comparison_text
from tests.experiments.test_experiments import complete
from tests.helpers import FIGURE_2, blobs


def scoring(values, rows, n_train):
    return Outcome(Predictions(rows, rows, values, values), rows, np.array([n_train]), True)


@pytest.mark.parametrize(
    ("n_train", "group_size", "c"), [(40, 1, 5), (150, 1, 5), (100, 4, 2.5), (100, 4, 0), (100, 1, 10)]
)
def test_intervals_cover_despite_overlapping_splits(n_train, group_size, c):
    """The score of a row is x − c·(the training mean of x)² and some noise, whose expectation is known.

    The luck of N units as test rows has variance 1/N, and as training rows 2c²/N². The second is a quarter of the first
    in three cases, and equals it in the last.
    """
    rng, covered, naive = np.random.default_rng(0), [], []
    data, truth = replace(blobs(n=200), groups=np.arange(200) // group_size), -c * group_size / n_train
    for _ in range(2_000):
        x, pairs = rng.normal(size=200)[data.groups], []
        for order in (np.argsort(rng.random(200)[data.groups]) for _ in range(10)):
            train, test = order[:n_train], order[n_train:]
            scores = (x[test] - c * x[train].mean() ** 2 + rng.normal(size=len(test)), 0 * x[test])
            pairs.append(tuple(scoring(values, test, n_train) for values in scores))
        found = paired_difference(data, pairs, "log_probability")
        covered.append(found.low < truth < found.high)
        naive.append(abs(found.mean - truth) < 2.26 * found.by_split.std(ddof=1) / np.sqrt(10))
    assert 0.92 < np.mean(covered) < 0.98 and np.mean(naive) < 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    "design", [Design(400, 40), Design(240, 180, 5), Design(240, 40, 10), Design(240, 100, 16, "unseen")], ids=str
)
def test_every_kind_of_interval_covers_and_is_not_needlessly_wide(design):
    record = design.record(400)
    assert len(record) == 4 and record["covers"].min() >= 0.92 and record.loc["gain", "width"] < 2


def test_no_errors_in_a_few_rows_do_not_prove_that_there_are_none():
    rows = np.arange(20)
    perfect = scoring(np.zeros(20), rows, 100)
    found = paired_difference(blobs(), [(perfect, perfect)] * 12, "error", same_test_rows=True)
    assert found.high == pytest.approx(3 / 20, rel=0.1)


@pytest.mark.parametrize("n_groups", [2, 3])
def test_too_few_groups_give_no_interval_and_the_report_says_why(runner, n_groups):
    data = replace(blobs(), groups=np.arange(120) * n_groups // 120)
    arms = [Arm("blind", "frequencies", FIGURE_2), Arm("quick", "mnl", FIGURE_2, {"sampler": "quick"})]
    studies = [what_if.side_by_side(data, arms, sizes, 3, 0) for sizes in ([40], [20, 40])]
    for study in (*studies, verdict.plan(data, splits=3)):
        comparison = complete(runner, study)
        report, text = comparison.report, comparison_text(comparison)
        assert "No interval can be given" in report.warnings[0] and "at least 4 groups" in report.warnings[0]
        assert report.verdict in (None, "unclear") and "95%" not in report.headline and "best" not in report.headline
        assert "inf" not in text and "Plotly.newPlot" in comparison_report(comparison)


def test_a_curves_bars_allow_for_the_luck_of_the_rows(runner):
    """With many splits the standard error between them is small, though the data set is as small as ever."""
    arms = [Arm("quick", "mnl", FIGURE_2, {"sampler": "quick"})]
    comparison = complete(runner, what_if.side_by_side(blobs(), arms, [20, 40], 16, 0))
    scores = np.concatenate([o.predictions.log_probability for cell, o in comparison.outcomes.items() if cell.level])
    assert comparison.report.tables[0].rows[2]["± log-probability"] > 1.5 * scores.std() / np.sqrt(120)
