import json
from dataclasses import replace

import numpy as np
import pytest

from hierviz.data.tables.dataset import as_labels
from hierviz.jobs.job import Status
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.results.exports.report import run_report
from hierviz.results.exports.summary import run_summary, run_text
from hierviz.workspace.server import Server
from tests.helpers import blobs, finished, planned, until


def noise():
    """Two classes of 60 and 20 rows a hundred, and two of 10, which the features say nothing about."""
    labels = np.random.default_rng(0).permutation(np.repeat(list("abcd"), [240, 80, 40, 40]))
    return replace(blobs(n=400), y=as_labels(labels))


def test_a_model_that_only_guesses_says_so_beside_the_baseline():
    blind, sound = finished("rbm", noise()), finished("hdrbm", epochs=80)
    assert "not clearly better than guessing" in run_text(blind) and "(guessing: 40.0%)" in run_text(blind)
    assert "not clearly better" not in run_text(sound) and "(guessing: " in run_text(sound)
    shares = np.array([0.6, 0.2, 0.1, 0.1])
    guess = run_summary(read_run(run_bytes(blind)))["guessing"]
    assert guess["log_probability"] == pytest.approx(shares @ np.log(shares), abs=1e-3)
    json.dumps(run_summary(blind), allow_nan=False)


def test_a_diverged_run_is_not_listed_as_done_and_offers_no_more_training(tmp_path):
    shelf = Server(tmp_path).workspace("local").runs
    shelf.add(run := finished("rbm", learning_rate=50.0))
    assert Server(tmp_path).workspace("local").runs.standings() == {run.id: "diverged"}
    assert not run.fitted.can_train_more


def test_an_rbm_that_stopped_early_offers_no_more_training():
    early = finished("drbm", noise(), early_stopping=True, epochs=500)
    assert early.steps_taken < 500 and not early.fitted.can_train_more
    assert finished("drbm").fitted.can_train_more


def test_the_report_of_a_stopped_run_says_so(runner):
    runner.submit(run := planned("hdrbm", epochs=100_000))
    until(lambda: run.steps_taken > 50)
    runner.halt(run, Status.STOPPED)
    runner.wait(run)
    assert "has not run to its end" in run_report(read_run(run_bytes(run)))


def test_the_command_line_advises_no_setting_that_it_lacks():
    text = run_text(finished(chains=1))
    assert "one chain" in text and "four chains" not in text


def test_a_run_is_unfinished_until_its_last_state_is_scored(runner, monkeypatch):
    run, seen = planned(), []
    settle = run._settle
    monkeypatch.setattr(run, "_settle", lambda: (seen.append((run.status, run.has_ended)), settle()))
    runner.submit(run)
    runner.wait(run)
    assert seen == [("done", False)] and run.has_ended
