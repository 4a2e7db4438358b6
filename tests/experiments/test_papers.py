"""The papers' experiments: our own figures are those of fits made by hand, and show trained models."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from benchmarks import common
from hierviz import log_probability, read_dataset, read_hierarchy
from hierviz.jobs.comparisons.papers import EXPERIMENTS
from hierviz.jobs.comparisons.report import GUESSING
from hierviz.jobs.comparisons.study import Cell
from hierviz.results.exports.summary import comparison_text
from tests.helpers import blobs, prepared


def by_hand(study, arm, level=0):
    """The mean log-probability and the error in per cent, over the repeats, through the public interface."""
    scores = []
    for repeat in range(study.repeats):
        model, train, test, _ = prepared(study, Cell(arm, level, repeat))
        model.fit(train.X, train.y)
        scores.append((log_probability(model, test.X, test.y), 100 * (1 - model.score(test.X, test.y))))
    return np.mean(scores, axis=0)


def planned(name, data):
    study = EXPERIMENTS[name].plan(data, False, 0)
    return replace(study, repeats=min(study.repeats, 2))


@pytest.mark.parametrize(
    ("number", "published"),
    [(1, -0.7996), pytest.param(2, -0.2910, marks=pytest.mark.slow), (3, -0.3598), (4, -0.5160)],
)
def test_the_first_papers_tables(number, published):
    study = planned(f"shahbaba-table{number}", blobs(n=160) if number > 2 else None)
    rows = common.complete(study).report.tables[0].rows
    own, guess = rows[2], next(row for row in rows if row["model"] == GUESSING)
    assert (own["model"], own["paper"]) == ("corMNL", published)
    assert (own["log-prob."], own["error %"]) == pytest.approx(by_hand(study, 2), abs=1e-4)
    assert own["log-prob."] > guess["log-prob."]


@pytest.mark.parametrize(("name", "published"), [("chen-table1", 7.91), ("chen-table2", 23.6)])
def test_the_second_papers_tables_show_trained_models(name, published):
    data = blobs(n=400, n_features=40)
    study = planned(name, replace(data, X=sparse.csr_array((data.X > 1).to_numpy(dtype=np.float32))))
    *rows, guess = common.complete(study).report.tables[0].rows
    arm = [row["paper %"] for row in rows].index(published)
    assert rows[arm]["error %"] == pytest.approx(by_hand(study, arm)[1])
    assert max(row["error %"] for row in rows) < guess["error %"] / 5


@pytest.mark.parametrize("name", ["chen-figure4a", "chen-figure4b"])
def test_the_second_papers_figures(name):
    study = planned(name, blobs(n=160))
    own = common.complete(study).report.tables[0].rows[1]
    assert own["model"] == "Hierarchical RBM"
    assert (own["log-probability"], own["error, %"]) == pytest.approx(by_hand(study, 1), abs=1e-4)


@pytest.mark.parametrize("name", [name for name, experiment in EXPERIMENTS.items() if experiment.example])
def test_every_experiment_keeps_groups_on_one_side(name):
    study = EXPERIMENTS[name].plan(replace(blobs(n=240), groups=np.arange(240) // 8), False, 0)
    for repeat in range(study.repeats):
        _, train, test, _ = prepared(study, Cell(0, 0, repeat))
        assert len(train) and len(test) and not set(train.groups) & set(test.groups)


def test_an_experiment_on_my_data_makes_no_false_claim(public):
    glass = public / "data" / "glass"
    data = read_dataset(glass / "data.csv", "label", read_hierarchy(glass / "tree.nwk"))
    comparison = common.complete(EXPERIMENTS["chen-table1"].plan(data, False, 0))
    text = comparison_text(comparison)
    assert "Gaussian units" in text and "Thorough" not in text and "stands in" not in text
    assert all(outcome.converged for outcome in comparison.outcomes.values())
