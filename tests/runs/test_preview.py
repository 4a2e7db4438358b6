"""The quick answer that comes before the sampler's."""

import pytest

from hierviz.jobs.job import Status
from hierviz.jobs.runner import Runner
from hierviz.jobs.runs import preview
from hierviz.jobs.runs.file import KIND, encode_run, read_run
from hierviz.jobs.runs.findings import cautions, findings, flaw
from hierviz.jobs.storage.archive import write_atomically
from hierviz.results.exports.script import script_text
from tests.helpers import assert_same_arrays, finished, planned, until


def started(runner, key="cormnl", **settings):
    run = planned(key, **settings)
    run.answer_quickly_first()
    runner.submit(run)
    return run


def stopped(runner, run):
    runner.halt(run, Status.STOPPED)
    runner.wait(run)
    return run


def test_the_quick_answer_changes_nothing_of_the_samplers():
    runner = Runner()
    runner.wait(run := started(runner))
    assert run.status == Status.DONE and not run.shows_quick_answer
    assert_same_arrays(run.fitted.arrays, finished().fitted.arrays)


@pytest.mark.parametrize(("key", "settings"), [("rbm", {}), ("cormnl", {"sampler": "quick"})])
def test_a_fit_with_no_quicker_way_has_none(key, settings):
    runner = Runner()
    run = started(runner, key, **settings)
    assert run.preview is None
    runner.wait(run)
    assert run.status == Status.DONE and not run.shows_quick_answer


def test_a_run_can_stop_at_its_quick_answer_be_stored_and_go_on(tmp_path):
    runner = Runner()
    run = started(runner, warmup=200_000, chains=1)
    until(lambda: run.preview.answer)
    stopped(runner, run)
    assert_same_arrays(run.fitted.arrays, finished(sampler="quick", draws=None).fitted.arrays)
    write_atomically(tmp_path / "run", KIND, encode_run(run, with_rows=False, own=True))
    for kept in (run, read_run(tmp_path / "run", own=True)):
        assert kept.shows_quick_answer and flaw(kept) == "approximate" and kept.estimator.sampler == "auto"
        assert [notice[:12] for notice in (*findings(kept), *cautions(kept))] == ["Approximate:"] * 2
    assert "sampler='quick'" in script_text(run)

    runner.submit(run)
    until(lambda: run.steps_taken)
    assert stopped(runner, run).shows_quick_answer


def test_keeping_the_quick_answer_brings_it_back_if_the_samplers_has_just_come():
    runner = Runner()
    run = started(runner, draws=100_000)
    until(lambda: run.snapshot and not run.shows_quick_answer)
    run.preview.is_kept = True
    assert stopped(runner, run).shows_quick_answer
    runner.submit(run)
    assert not stopped(runner, until(lambda: not run.shows_quick_answer and run)).shows_quick_answer


def test_a_long_run_stops_to_ask_but_only_once(monkeypatch):
    monkeypatch.setattr(preview, "PACING_SECONDS", 0.0)
    monkeypatch.setattr(preview, "LONG_SECONDS", 0.0)
    runner = Runner()
    runner.wait(run := started(runner, warmup=5_000))
    assert run.status == Status.STOPPED and run.shows_quick_answer and run.preview.expected_seconds > 0
    runner.submit(run)
    runner.wait(run)
    assert run.status == Status.DONE and not run.shows_quick_answer


def test_a_run_that_is_far_too_large_stops_without_trying_its_sampler(monkeypatch):
    runner, run = Runner(), planned()
    run.answer_quickly_first(foreseen_seconds=3_600)
    with monkeypatch.context() as patch:
        patch.setattr(run, "_set_up", None)
        runner.submit(run)
        runner.wait(run)
    assert run.status == Status.STOPPED and run.has_whole_quick_answer and run.preview.expected_seconds == 3_600
    runner.submit(run)
    runner.wait(run)
    assert_same_arrays(run.fitted.arrays, finished().fitted.arrays)


@pytest.mark.parametrize(("status", "is_stored"), [(Status.STOPPED, False), (Status.PAUSED, True)])
def test_a_warm_up_is_stored_for_a_pause_but_not_beside_a_kept_quick_answer(status, is_stored):
    runner = Runner()
    run = started(runner, warmup=200_000, chains=1)
    until(lambda: run.steps_taken)
    runner.halt(run, status)
    runner.wait(run)
    assert ("checkpoint" in encode_run(run, with_rows=True, own=True)) == is_stored and run.can_continue


def test_a_quick_answer_is_not_whole_while_the_scores_on_show_are_of_an_earlier_round():
    runner = Runner()
    run = started(runner, warmup=200_000, chains=1)
    until(lambda: run.has_whole_quick_answer)
    stopped(runner, run).preview.answer = finished(sampler="quick", draws=None).fitted  # as if not yet scored
    assert run.shows_quick_answer and not run.has_whole_quick_answer
