import pytest

from hierviz import InputError
from hierviz.base import limits
from hierviz.jobs import runner as runner_module
from hierviz.jobs.job import Status
from tests.helpers import assert_same_arrays, finished, planned, until

ENDLESS = {"draws": 500_000}


def stop_all(runner):
    for job in runner.jobs():
        runner.halt(job, Status.DISCARDED)


@pytest.mark.parametrize(("key", "length"), [("cormnl", {"draws": 6000}), ("hhrbm", {"epochs": 600})])
def test_pausing_and_resuming_gives_the_unbroken_result(runner, key, length):
    run = planned(key, **length)
    run.pause_at = 20
    runner.submit(run)
    runner.wait(run)
    assert (run.status, run.snapshot is None) == (Status.PAUSED, False)
    run.pause_at = None
    runner.submit(run)
    until(lambda: run.progress > 0.2)
    runner.halt(run, Status.PAUSED)
    runner.submit(run)
    runner.wait(run)
    assert run.status == Status.DONE
    assert_same_arrays(run.fitted.arrays, finished(key, **length).fitted.arrays)


def test_stop_keeps_the_draws_and_a_finished_run_can_draw_more(runner):
    long, short = planned(**ENDLESS), planned()
    for run in (long, short):
        runner.submit(run)
    until(lambda: long.steps_taken > 200 and long.seconds_left)
    runner.halt(long, Status.STOPPED)
    for run in (long, short):
        runner.wait(run)
    runner.submit(short)
    runner.wait(short)
    assert 100 < long.model.tau0_.shape[1] < ENDLESS["draws"]
    assert short.model.tau0_.shape == (2, 160)


def test_jobs_are_looked_at_less_often_as_more_owners_have_them(runner):
    crowding = [runner.crowding]
    for owner in "aabcdefgh":
        runner.submit(planned(**ENDLESS), owner)
        crowding.append(runner.crowding)
    stop_all(runner)
    assert crowding == [1, 1, 1, 1, 1, 2, 2, 2, 2, 4]
    until(lambda: runner.crowding == 1)


def test_a_failure_says_why_and_harms_no_other(runner):
    broken, sound = planned(), planned()
    vars(broken.plan)["training"] = lambda rows: 1 / 0
    for run in (broken, sound):
        runner.submit(run)
    for run in (broken, sound):
        runner.wait(run)
    assert (broken.status, sound.status) == (Status.FAILED, Status.DONE)
    assert "division by zero" in broken.error


def test_the_queue_is_bounded_and_another_owner_is_not_starved(runner):
    for _ in range(limits.QUEUED_JOBS):
        runner.submit(planned(**ENDLESS), "greedy")
    with pytest.raises(InputError, match="limit"):
        runner.submit(planned(), "greedy")
    modest = planned()
    runner.submit(modest, "modest")
    runner.wait(modest)
    assert modest.status == Status.DONE
    assert sum(job.status == Status.RUNNING for job in runner.jobs("greedy")) == runner_module.RUNNING_JOBS
    stop_all(runner)


def test_a_fit_that_does_not_fit_the_budget_waits(runner, monkeypatch):
    first, second, huge = planned(**ENDLESS), planned(), planned()
    monkeypatch.setenv("HIERVIZ_SERVER_MEMORY_MB", "100")
    first.memory, second.memory, huge.memory = 60 * limits.MB, 60 * limits.MB, 101 * limits.MB
    with pytest.raises(InputError, match="whole budget"):
        runner.submit(huge)
    runner.submit(first, "one")
    runner.submit(second, "two")
    until(lambda: first.steps_taken > 500)
    assert second.status == Status.WAITING
    runner.halt(first, Status.DISCARDED)
    runner.wait(second)
    assert second.status == Status.DONE


def test_a_passing_fit_that_nobody_watches_stops(runner, monkeypatch):
    monkeypatch.setattr(runner_module, "ABANDONED_SECONDS", 0.2)
    run = planned(**ENDLESS)
    run.is_transient = True
    runner.submit(run)
    runner.wait(run)
    assert run.status == Status.PAUSED
