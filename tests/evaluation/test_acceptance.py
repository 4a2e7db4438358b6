"""Accepting rows to a stated accuracy, and the shortlists that go with it."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import top_k_accuracy_score

from hierviz import InputError
from hierviz.analysis.evaluation.acceptance import Acceptance, Scored, accuracy_bounds
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.shortlist import Shortlist


def scored(confidence, is_right, units=None):
    zeros = np.zeros(len(confidence), dtype=int)
    return Scored(Predictions(zeros, 1 - np.asarray(is_right, dtype=int), zeros, np.asarray(confidence)), units)


def calibrated(n_units, size, rng):
    """The rows of a unit are all right, or all wrong."""
    confidence = rng.uniform(0.5, 1, n_units)
    is_right = rng.random(n_units) < confidence
    return scored(confidence.repeat(size), is_right.repeat(size), np.arange(n_units).repeat(size) if size > 1 else None)


def test_a_bound_is_clopper_and_pearsons_for_the_rows_above_its_threshold():
    rows = calibrated(200, 1, np.random.default_rng(0))
    for threshold, bound in list(zip(*accuracy_bounds(rows), strict=True))[::17]:
        is_right = rows.is_right[rows.predictions.confidence >= threshold]
        assert bound == pytest.approx(stats.binomtest(int(is_right.sum()), len(is_right)).proportion_ci(0.98).low)


@pytest.mark.parametrize("size", [1, 10])
def test_a_threshold_seldom_falls_short_of_its_target(size):
    """Confidence is uniform, so the rows above a threshold t are right (1 + t) / 2 of the time."""
    rng = np.random.default_rng(size)
    found = [Acceptance.of(0.85, calibrated(600, size, rng), None, "rows").threshold for _ in range(200)]
    reached = (1 + np.array([threshold for threshold in found if threshold])) / 2
    assert len(reached) > 190 and np.mean(reached < 0.85) <= 0.05 and np.median(reached) < 0.9


def test_equal_confidences_are_accepted_together_or_not_at_all():
    rows = scored([0.9] * 300, [True] * 200 + [False] * 100)
    assert Acceptance.of(0.9, rows, None, "rows").threshold is None


def test_an_accuracy_that_cannot_be_had_is_refused_with_the_most_that_can():
    found = Acceptance.of(0.95, scored(np.linspace(0.5, 1, 30), [True] * 30), None, "rows")
    assert not found.accepts(np.ones(3)).any()
    assert "95% right cannot be had" in found.grounds and "assure is 85%" in found.grounds  # 0.01 ** (1 / 30)


def test_held_out_rows_can_refute_a_threshold():
    rows, confidence = calibrated(2_000, 1, np.random.default_rng(0)), np.full(100, 0.99)
    assert Acceptance.of(0.9, rows, scored(confidence, np.arange(100) < 88), "rows").is_met
    refuted = Acceptance.of(0.9, rows, scored(confidence, np.arange(100) < 70), "rows")
    assert not refuted.accepts(confidence).any() and "70.0% are right" in refuted.grounds


@pytest.mark.parametrize("target", [0, 1, 95, np.nan])
def test_an_accuracy_must_be_a_share(target):
    with pytest.raises(InputError, match=r"such as 0\.95"):
        Acceptance.of(target, scored([0.5], [True]), None, "rows")


def test_shortlists_and_ranks_agree_with_a_full_sort_and_with_scikit_learn():
    rng = np.random.default_rng(0)
    chances, truth = rng.dirichlet(np.ones(12), 300), rng.integers(12, size=300)
    ranks = Predictions.from_probabilities(chances, truth).rank
    assert np.mean(ranks < 5) == top_k_accuracy_score(truth, chances, k=5)
    tied = chances.round(1)
    order = np.argsort(-tied, axis=1, kind="stable")
    np.testing.assert_array_equal(Shortlist.from_probabilities(tied, 20).classes, order)
    np.testing.assert_array_equal(order[np.arange(300), Predictions.from_probabilities(tied, truth).rank], truth)
