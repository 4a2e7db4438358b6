"""What a job says of the time that it still needs, on a clock that the test turns."""

import pytest

from hierviz.jobs import job as job_module
from hierviz.jobs.job import Status
from tests.helpers import planned


def estimates(monkeypatch, progress_at, seconds, expected=None):
    run = planned()
    run.status, run.expected_seconds = Status.RUNNING, expected
    monkeypatch.setattr(job_module, "time", type("Clock", (), {"monotonic": lambda: run.seconds}))
    found = {}
    for run.seconds in range(seconds):
        run.restore(None, progress_at(run.seconds), "")
        found[run.seconds] = run.seconds_left
    return found


def test_a_slow_start_and_coarse_steps_do_not_throw_the_estimate(monkeypatch):
    found = estimates(monkeypatch, lambda second: max(second - 20, 0) // 5 / 100, 200)
    said = {second: left for second, left in found.items() if left is not None}
    assert min(said) == 40 and all(left == pytest.approx(520 - second, abs=5) for second, left in said.items())


def test_what_was_expected_gives_way_to_the_pace(monkeypatch):
    found = estimates(monkeypatch, lambda second: second / 100, 95, expected=60)
    assert found[0] == 60 and 30 < found[30] < 70 and found[80] == pytest.approx(20)
