"""What a run of corLDA shows, predicts and keeps to itself."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.lda import pagel_world, random_binary_tree
from hierviz import InputError, compare, plot
from hierviz.analysis.evaluation.pooled_means import APART, PooledMeans
from hierviz.cli.main import main
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.frames import as_frame
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.findings import pagel_of
from hierviz.results.exports.new_rows import read_new_rows
from hierviz.results.exports.predictions import Layout, predict_table
from hierviz.results.exports.report import run_report
from hierviz.results.exports.summary import run_summary
from tests.helpers import RAGGED, blobs, finished, tally_of


def dated(n_classes=30, rows_a_class=8):
    rng = np.random.default_rng(0)
    tree = random_binary_tree([f"c{k}" for k in range(n_classes)], rng)
    X, y = pagel_world(tree, 0.9, 6, rows_a_class, rng)
    return Dataset(as_frame(X), as_labels(y), tree)


@pytest.mark.parametrize("key", ["corlda", "lda", "blend"])
@pytest.mark.parametrize("n_copies", [1, 3])
def test_a_class_of_one_row_is_not_given_away(key, n_copies):
    data = blobs()
    rows = [*np.flatnonzero(data.y != "d"), *[3] * n_copies]
    run = finished(key, replace(data.take(np.array(rows)), is_test=np.arange(len(rows)) < 20))
    with pytest.raises(InputError, match=r"only with its rows. 1 class rests on a single training row \(“d”\)"):
        run_bytes(run)
    whole = read_run(run_bytes(run, with_rows=True))
    with pytest.raises(InputError, match="only with its rows"):
        run_bytes(whole)


def test_the_command_refuses_such_a_file_before_it_fits(tmp_path, capsys):
    data = blobs(n=41)
    data.X.assign(label=[*data.y[:40], "e"]).to_csv(tmp_path / "data.csv", index=False)
    command = ["fit", str(tmp_path / "data.csv"), "--label", "label", "--model", "corlda", "--test-share", "0"]
    assert main([*command, "--out", str(tmp_path / "run.hierviz")]) != 0
    captured = capsys.readouterr()
    assert "--with-rows" in captured.err and not captured.out and not (tmp_path / "run.hierviz").exists()


def test_pagels_lambda_is_named_wherever_lengths_are_used():
    run, plain = finished("corlda", dated()), finished("corlda", dated(), use_lengths=False)
    (low, high), value = run.model.lambda_interval_, run.model.lambda_
    assert f"Pagel&#x27;s λ = {value:.2f} (95%: {low:.2f} to {high:.2f})" in run_report(run) and high - low > 0.05
    assert run_summary(run)["lambda"] == {"name": "Pagel's λ", "value": value, "low": low, "high": high}
    assert "Pagel" not in run_report(plain) and run_summary(plain)["lambda"]["name"] == "λ"


def test_rows_that_come_in_groups_give_lambda_no_interval():
    data = dated()
    run = finished("corlda", replace(data, groups=(np.arange(len(data)) // 2).astype(str)))
    assert "95%" not in str(pagel_of(run, run.snapshot)) and not plot(run, "lambda").layout.shapes


def test_the_picture_of_two_features_is_in_their_own_units():
    data = blobs(RAGGED, 24, 2)
    data = replace(data, X=data.X * [1, 100] + 50)
    model = finished("corlda", replace(data, is_test=np.arange(24) >= 23)).fitted
    train, tree = data.take(np.arange(23)), model.structure.tree
    found = PooledMeans.of(model, train.X, train.y, tree.index["big"], APART)
    own = train.X.groupby(train.y.to_numpy()).mean().loc[list("abcde")]
    assert [tree.names[node] for node in found.counts] == list("abcde")
    np.testing.assert_allclose(list(found.own_means.values()), own)
    np.testing.assert_allclose(found.rows, train.X[train.y.isin(list("abcde"))])
    moves = np.array([found.positions[node] for node in found.counts]) - own.to_numpy()
    assert 0 < np.abs(moves / [1, 100]).max() < 1.5


@pytest.mark.parametrize("key", ["corlda", "blend"])
def test_predictions_say_which_rows_are_unlike_every_class(key):
    run = finished(key, blobs(n=200))
    rows = pd.concat([blobs(n=200).X[:4], pd.DataFrame({"f0": [4.0], "f1": [-9.0], "f2": [9.0]})])
    new = read_new_rows(rows.to_csv(index=False).encode(), read_run(run_bytes(run)))
    assert list(predict_table(new)["unlike every class"]) == [False] * 4 + [True]
    assert list(predict_table(new, Layout(0.25))["sure node"] == "root") == [False] * 4 + [True]
    assert tally_of(new).of_novelty.startswith("1 row is unlike every class")


@pytest.mark.parametrize("key", ["corlda", "blend"])
def test_an_empty_row_gets_the_class_frequencies(key):
    model, X = finished(key).model, blobs().X[:2]
    chances = model.predict_proba(X.mask(np.array([[True] * 3, [False] * 3])))
    np.testing.assert_allclose(chances, [[0.25] * 4, model.predict_proba(X)[1]], atol=0.01)


def test_a_blends_report_has_its_members_own_charts():
    report = run_report(finished("blend", dated(10, 4)))
    assert "corLDA: Pooling" in report and "corLDA: Pagel" in report and "corMNL: Shrinkage" in report


def test_the_verdict_says_whether_the_lengths_help():
    data = dated()
    found = str(compare(data, model="corlda", splits=3, train_size=45, random_state=0))
    assert "Using the branch lengths" in found and "with − without lengths" in found


@pytest.mark.slow
def test_a_blend_gets_a_verdict_against_itself_on_a_flat_tree():
    data = blobs(RAGGED, 80)
    assert "tree − flat" in str(compare(data, model="blend", splits=2, random_state=0))
