"""What a job says of the time that it still needs, on a clock that the test turns."""

from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.common import even_tree
from hierviz import Blend, ClassRBM, CorMNL, simulate
from hierviz.base.threads import new_cancel_flag
from hierviz.jobs import job as job_module
from hierviz.jobs.job import Status
from hierviz.models.folds import count_enough_folds, enough_folds
from hierviz.models.logit import cost as logit_cost
from hierviz.workspace import estimates as foreseen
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


@pytest.mark.slow
def test_the_share_of_work_follows_the_gradients_more_closely_than_the_steps_do():
    """It is for long fits, which have many weights. With a few hundred, later trajectories are hardly longer."""
    data = simulate(CorMNL(even_tree(10, 10)), 200, 60, 0)
    training = CorMNL(data.hierarchy, chains=1, draws=250, random_state=0).plan(data.X, data.y).begin(data.X, data.y)
    while (n_left := 250 - training.steps_taken(0)) > 0:
        training.step(0, new_cancel_flag(), most=n_left)
    said, of_steps = training.share_of_work, training.progress
    gradients = training.finish()["evaluations"][0]
    true = gradients[:250].sum() / gradients.sum()
    assert abs(said - true) < abs(of_steps - true) / 2 and training.share_of_work == 1


def test_the_sampler_and_the_blend_are_foreseen_by_their_settings(monkeypatch):
    monkeypatch.setattr(foreseen, "WORTH_SAYING", 1e-9)
    monkeypatch.setattr(logit_cost, "core_count", lambda: 2)
    data = simulate(CorMNL(even_tree(4, 5)), 300, 20, 0)

    def wait(kind=CorMNL, **settings):
        return foreseen.of_fit(kind(data.hierarchy, **settings), data, len(data))

    usual = wait(draws=500).sampler
    assert wait(draws=1_000, warmup=500).sampler == wait(draws=500, chains=8).sampler == pytest.approx(2 * usual)
    assert wait(draws=500, boundaries="curved").sampler > 5 * usual
    assert wait(sampler="quick") == wait(ClassRBM) == (None, None)
    assert wait(Blend).answer > 0 and wait(Blend).sampler is None


@pytest.mark.parametrize("n_rows", [40, 400, 600, 1_000, 1_400, 5_000])
def test_the_number_of_folds_is_foreseen(n_rows):
    rows = SimpleNamespace(spans=np.arange(n_rows)[:, None] % 7, units=None)
    assert count_enough_folds(n_rows) == len(enough_folds(rows, np.random.default_rng(0)))
