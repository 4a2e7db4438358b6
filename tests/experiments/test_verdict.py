"""The verdict's rule and its words, and the calibration of its arms."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from hierviz import compare, read_dataset, read_hierarchy
from hierviz.base.notices import Notice
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.jobs.comparisons import verdict, what_if
from hierviz.jobs.comparisons.gains import explain_addition
from hierviz.jobs.comparisons.intervals import Difference, paired_difference
from hierviz.jobs.comparisons.study import Arm, Cell
from hierviz.models.temperature import best_temperature
from hierviz.models.training import run_through
from tests.experiments.test_experiments import complete
from tests.experiments.test_intervals import scoring
from tests.helpers import FAULTS, FIGURE_2, FOUR_BY_FIVE, blobs


def interval(low, high, floor=None):
    return Difference(np.array([(low + high) / 2]), (high - low) / 2, (high - low) / 2 if floor is None else floor)


@pytest.mark.parametrize(
    ("over_flat", "over_shuffled", "expected", "words"),
    [
        (interval(0.01, 0.1), interval(0.01, 0.1), "helps", "the better of the flat model and shuffled trees"),
        (interval(0.2, 0.3), interval(0.02, 0.06), "helps", "gives the right class 4% more"),
        (interval(0.05, 0.15), interval(0.2, 0.3), "helps", "(95%: +5% to +16%)"),
        (interval(-0.2, -0.1), interval(-0.2, -0.1), "hurts", "tree itself"),
        (interval(-0.2, -0.1), interval(-0.1, 0.1), "hurts", "prior's form"),
        (interval(-0.2, -0.1), interval(-0.002, -0.001), "hurts", "prior's form"),
        (interval(-0.01, 0.015), interval(-0.1, 0.1), "negligible", "within ±2%: it gives the right class 0.3% more"),
        (interval(-0.002, -0.001), interval(-0.002, -0.001), "negligible", "0.1% less"),
        (interval(0.001, 0.002), interval(0.1, 0.2), "negligible", "0.2% more"),
        (interval(0.1, 0.2), interval(0.001, 0.01), "negligible", "0.6% more"),
        (interval(0.05, 0.1), interval(-0.1, 0.1), "unclear", "Only more data"),
        (interval(-0.01, 0.11, 0.02), interval(0.1, 0.2), "unclear", "More splits"),
        (interval(-0.06, 0.14, 0.05), interval(0.1, 0.2), "unclear", "More splits"),
        (interval(-0.01, 0.11), interval(0.1, 0.2), "unclear", "rule out a gain above 12% and a loss above 1.0%"),
    ],
)
def test_the_rule(over_flat, over_shuffled, expected, words):
    assert verdict.decide(over_flat, over_shuffled, 0.02) == expected
    assert words in verdict.explain(over_flat, over_shuffled, 0.02)


def test_a_further_tree_that_surely_adds_next_to_nothing_adds_nothing_that_matters():
    assert "nothing that matters" in explain_addition("Beside the others, “sex”", interval(0.001, 0.002), 0.02)


@pytest.mark.slow
def test_separable_classes_make_the_tree_negligible():
    data = read_dataset(FAULTS / "separable.csv", "label", read_hierarchy(FAULTS / "separable.nwk"))
    found = compare(data, random_state=0)
    assert found.verdict == "negligible" and "blame" not in found.explanation


def test_a_few_splits_never_claim_that_more_would_be_of_no_use():
    rng, data = np.random.default_rng(0), blobs(n=400)
    of_rows = rng.normal(size=400)
    of_rows -= of_rows.mean()

    def words(n_splits):
        tests = [rng.permutation(400)[:300] for _ in range(n_splits)]
        pairs = [(scoring(of_rows[test], test, 100), scoring(0 * of_rows[test], test, 100)) for test in tests]
        gain = paired_difference(data, pairs, "log_probability")
        return verdict.explain(gain, gain, 0.02)

    assert "More splits" in words(4) and "Only more data" in words(40)


@pytest.mark.parametrize(("model", "words"), [("frequencies", "the same probability as"), ("svm", "as many errors as")])
def test_a_tie_is_called_one(runner, model, words):
    study = what_if.side_by_side(blobs(), [Arm(name, model, FIGURE_2) for name in ("one", "other")], [60], 3, 0)
    headline = complete(runner, study).report.headline
    assert headline.startswith("“one” ties with “other”.") and words in headline


def test_the_datas_cautions_travel_with_a_comparison():
    found = compare(replace(blobs(), cautions=(Notice("A leak.", "warning"),)), splits=2, random_state=0)
    assert found.warnings[0] == "A leak." and "A leak." in str(found)


@pytest.mark.parametrize("temperature", [0.4, 1, 2.5])
def test_the_temperature_that_made_the_labels_is_found(temperature):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, size=(5_000, 6))
    truth = rng.gumbel(logits / temperature).argmax(axis=1)
    assert best_temperature(softmax(logits, axis=1), truth).temperature == pytest.approx(temperature, rel=0.06)


def wide_rows(n=800, n_features=200):
    """Classes that owe nothing to the tree. The training rows can be separated, though some have random labels."""
    rng, classes = np.random.default_rng(0), np.arange(n) % 20
    X = rng.normal(0.5 * rng.normal(size=(20, n_features))[classes])
    classes = np.where(rng.random(n) < 0.15, rng.integers(20, size=n), classes)
    return Dataset(pd.DataFrame(X), as_labels(np.array(FOUR_BY_FIVE.leaves)[classes].tolist()), FOUR_BY_FIVE)


def fitted(study, arm):
    return run_through(lambda cancel: study.fit(Cell(arm, 0, 1), cancel))


def test_a_tree_that_knows_nothing_gains_nothing_by_its_confidence():
    study = verdict.plan(wide_rows(), train_size=200)
    flat, tree, shuffle = arms = [fitted(study, arm).predictions for arm in range(3)]
    assert max(tree.mean_log_probability, shuffle.mean_log_probability) < flat.mean_log_probability + verdict.MARGIN
    for found in arms:
        assert found.confidence.mean() == pytest.approx(1 - found.error_rate, abs=0.06)


@pytest.mark.parametrize("model", ["cormnl", "hierarchical-rbm"])
def test_the_temperature_owes_nothing_to_the_scored_rows(model):
    study = verdict.plan(data := blobs(), model)
    before = fitted(study, 1)
    X = data.X.copy()
    X.iloc[before.rows[10:]] = X.iloc[before.rows[:9:-1]].to_numpy() * 3
    after = fitted(replace(study, data=replace(data, X=X)), 1)
    plain = fitted(replace(study, arms=tuple(replace(arm, calibrate=False) for arm in study.arms)), 1)
    np.testing.assert_allclose(after.predictions.confidence[:10], before.predictions.confidence[:10], rtol=1e-6)
    assert not np.allclose(plain.predictions.confidence, before.predictions.confidence, rtol=1e-4)
