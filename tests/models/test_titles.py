"""The tree's titles as the prior's centre."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.many_classes import usual_sample
from hierviz import MNL, CorMNL, InputError, TreeMNL, log_probability
from hierviz.cli.main import main
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.marks import as_marked_text
from hierviz.data.trees.formats import nodes
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.findings import findings
from hierviz.models.logit import tempering
from hierviz.models.logit.titles import Wording
from hierviz.results.exports.results import RESULTS
from tests.helpers import finished, tree_of

TRADES = {
    "11": "bread baker",
    "12": "cheese maker",
    "13": "beer brewer",
    "21": "lorry driver",
    "22": "ferry pilot",
    "23": "train guard",
    "31": "roof tiler",
    "32": "stone mason",
}
FILLERS = ["senior", "night", "trainee", "head", "relief", "casual", "local", "second"]


def titled(titles):
    groups = {"1": "Food", "2": "Transport", "3": "Building"}
    return tree_of("code,title\n" + "".join(f"{code},{title}\n" for code, title in sorted((groups | titles).items())))


def rows(n, codes, seed):
    """Each has one word of its class's title, among words that say nothing."""
    rng = np.random.default_rng(seed)
    y = rng.choice(codes, n)
    texts = [" ".join([*rng.choice(FILLERS, 2), rng.choice(TRADES[code].split())]) for code in y]
    return pd.DataFrame({"job": texts}), y


def fit(kind, tree, train, **settings):
    return kind(tree, **{"sampler": "quick", "text": ["job"], "random_state": 0} | settings).fit(*train)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (MNL, {}),
        (CorMNL, {}),
        (CorMNL, {"sampler": "auto", "chains": 1, "warmup": 60, "draws": 60}),
        (CorMNL, {"sampler": "slice", "chains": 1, "warmup": 5, "draws": 10}),
        (TreeMNL, {}),
    ],
)
def test_a_class_with_no_rows_is_predicted_from_its_title(kind, settings):
    tree, train = titled(TRADES), rows(30, [code for code in TRADES if code != "12"], 0)
    new = pd.DataFrame({"job": ["night cheese maker", "cheese maker"]})
    with_names, without = (fit(kind, tree, train, use_names=own, **settings) for own in (True, False))
    column = list(with_names.classes_).index("12")
    assert (with_names.predict_proba(new)[:, column] > 2 * without.predict_proba(new)[:, column]).all()
    assert kind is TreeMNL or list(with_names.predict(new)) == ["12", "12"]


@pytest.mark.slow
def test_titles_that_mislead_cost_next_to_nothing():
    wrong = dict(zip(TRADES, np.roll(list(TRADES.values()), 3), strict=True))
    costs = []
    for seed in range(5):
        train, test = rows(60, list(TRADES), seed), rows(500, list(TRADES), 100 + seed)
        misled, plain = (fit(CorMNL, titled(wrong), train, use_names=own) for own in (True, False))
        costs.append(log_probability(plain, *test) - log_probability(misled, *test))
    assert np.mean(costs) <= 0.03


def test_a_name_counts_only_if_it_is_made_of_words():
    tree = tree_of("((alarm_set,playMusic)Home,(E11.6,4711,猫),('x-1',b))root;")
    wording = dict(
        zip(CorMNL(tree).structure.branch_names, Wording.of(CorMNL(tree).structure, tree).titles, strict=True)
    )
    assert sorted(filter(None, wording.values())) == ["Home", "alarm set", "play Music", "猫"]


def test_rows_without_text_are_fitted_as_before():
    X, y = np.random.default_rng(0).normal(size=(40, 3)), list(TRADES) * 5
    first, second = (CorMNL(titled(TRADES), sampler="quick", use_names=own, random_state=0) for own in (True, False))
    np.testing.assert_array_equal(first.fit(X, y).predict_proba(X), second.fit(X, y).predict_proba(X))


@pytest.mark.parametrize("with_rows", [True, False])
def test_a_run_says_what_the_titles_gained_and_keeps_them_when_saved(with_rows):
    X, y = rows(80, list(TRADES), 0)
    run = finished(data=Dataset(X, as_labels(y), titled(TRADES)), sampler="quick", text=["job"])
    saved = read_run(run_bytes(run, with_rows=with_rows))
    np.testing.assert_array_equal(saved.model.predict_proba(X), run.model.predict_proba(X))
    assert any("titles changed the score by +" in notice for notice in findings(saved))


def test_rows_with_no_labels_are_classified_from_the_titles_and_rows_without_text_are_refused():
    X, y = rows(60, list(TRADES), 0)
    assert fit(CorMNL, titled(TRADES), (X, None)).score(X, y) == 1
    with pytest.raises(InputError, match="classes have titles"):
        fit(CorMNL, tree_of("((11,12),(21,22));"), (X, None))
    with pytest.raises(InputError, match="it is None"):
        CorMNL(titled(TRADES)).fit(pd.DataFrame({"x": [1.0, 2.0]}), None)


def test_the_command_classifies_a_table_with_no_labels_and_says_that_it_is_untested(tmp_path, capsys):
    X, y = rows(60, list(TRADES), 0)
    table, tree, run = (str(tmp_path / name) for name in ("rows.csv", "tree.json", "run.hierviz"))
    X.to_csv(table, index=False)
    Path(tree).write_text(nodes.write(titled(TRADES)))
    assert main(["fit", table, "--tree", tree, "--no-labels", "--out", run]) == 0
    assert "Untested" in capsys.readouterr().out
    assert main(["predict", run, table]) == 0
    printed = capsys.readouterr()
    assert "Untested" in printed.err and list(pd.read_csv(io.StringIO(printed.out), dtype=str).iloc[:, 1]) == list(y)


def test_the_typical_rows_of_a_class_are_its_own():
    X, y = rows(80, list(TRADES), 0)
    run = finished(data=Dataset(as_marked_text(X, ["job"]), as_labels(y), titled(TRADES)), sampler="quick")
    table = RESULTS["typical"].table(run, run.snapshot)
    assert set(table["child"]) == {*TRADES, "1", "2", "3"}
    for child, text in zip(table["child"], table["text"], strict=True):
        assert y[list(X["job"]).index(text)].startswith(child)


@pytest.mark.slow
def test_on_text_the_sampler_predicts_nearly_as_well_as_the_quick_fit(public):
    tree, train, test = usual_sample("hwu64", 0)
    train, test = ((own[["text"]], own["label"]) for own in (train, test))
    settings = {"text": ["text"], "chains": 1, "warmup": 80, "draws": 100, "random_state": 0}
    sampled, quick = (CorMNL(tree, sampler=name, **settings).fit(*train) for name in ("auto", "quick"))
    assert log_probability(sampled, *test) > log_probability(quick, *test) - 0.1
    assert any("clearly too timid" in remark for remark in sampled.fitted_.remarks)
    assert quick.fitted_.has_adaptive_temperature


def test_folds_leave_the_samplers_draws_alone_and_a_tempered_run_predicts_the_same_when_shared(monkeypatch):
    X, y = rows(40, list(TRADES), 0)
    data = Dataset(as_marked_text(X, ["job"]), as_labels(y), titled(TRADES))
    monkeypatch.setattr(tempering, "CLEAR", -np.inf)
    monkeypatch.setattr(tempering, "CLEAR_ERRORS", -np.inf)
    monkeypatch.setattr(tempering, "EMPHASES", (3.0,))
    tempered = finished(data=data, chains=1, warmup=20, draws=20)
    monkeypatch.setattr(tempering, "CLEAR", np.inf)
    plain = finished(data=data, chains=1, warmup=20, draws=20)
    np.testing.assert_array_equal(tempered.fitted.draws.weights, plain.fitted.draws.weights)
    assert not np.allclose(tempered.model.predict_proba(X), plain.model.predict_proba(X))
    np.testing.assert_array_equal(read_run(run_bytes(tempered)).model.predict_proba(X), tempered.model.predict_proba(X))
    assert ["too timid" in " ".join(findings(run)) for run in (tempered, plain)] == [True, False]
