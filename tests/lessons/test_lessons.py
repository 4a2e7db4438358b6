import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import softmax

from benchmarks.lessons import carried_out
from hierviz.jobs.storage.store import Store
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.lessons.progress import NAME, Progress
from hierviz.teaching.lessons.toys import funnel, machine
from hierviz.teaching.lessons.toys.colonies import EGGS, Colonies
from hierviz.teaching.playground.pool import Pool
from hierviz.teaching.playground.stage import Stage
from tests.helpers import STORED


@pytest.mark.parametrize("key", LESSONS)
def test_every_claim_holds_with_the_numbers_on_screen(runner, key):
    pool = Pool(runner)
    stages = [Stage(runner, name, pool) for name in ("before", "now")]
    for step in LESSONS[key].steps:
        before, now = carried_out(step, stages)
        assert step.holds(before, now), step.result(before, now)
        assert "nan" not in step.result(before, now)
        if exercise := step.exercise:
            assert exercise.is_done(before, now.state) and not exercise.is_done(before, step.start)


def test_a_colonys_estimate_is_its_posterior_mean():
    colonies = Colonies(tau=0.5)
    means = np.linspace(-4, 4, 4001)
    for eggs, estimate in zip(colonies.eggs, colonies.estimates, strict=True):
        weights = softmax(stats.norm.logpdf(eggs[:, None], means).sum(axis=0) + stats.norm.logpdf(means, 0, 0.5))
        assert estimate == pytest.approx(weights @ means, abs=1e-6)
    assert [len(eggs) for eggs in colonies.eggs] == list(EGGS)


@pytest.mark.parametrize("sampler", ["slice", "rescaled"])
def test_the_toy_samplers_draw_from_the_funnel(sampler):
    weight, log_tau = np.array([move.end for move in funnel.walk(sampler, 0, 12_000)]).T
    assert np.quantile(log_tau, [0.25, 0.5, 0.75]) == pytest.approx([-1.01, 0, 1.01], abs=0.2)
    assert np.std(weight / np.exp(log_tau)) == pytest.approx(1, abs=0.05)


def test_the_funnels_density_has_the_stated_margin():
    def margin(log_tau):
        return integrate.quad(lambda weight: np.exp(funnel.log_density(weight, log_tau)), -np.inf, np.inf)[0]

    assert margin(1.0) / margin(0.0) == pytest.approx(stats.norm.pdf(1, 0, 1.5) / stats.norm.pdf(0, 0, 1.5))


def test_small_hmc_steps_keep_the_energy(monkeypatch):
    """Only with the right gradient is nearly every path accepted."""
    monkeypatch.setattr(funnel, "STEP_SIZE", 0.03)
    rng, start = np.random.default_rng(0), np.array([2.0, 0.3])
    assert np.mean([funnel.hmc_move(start, 0, rng, centred=True).end[0] != 2 for _ in range(500)]) > 0.99


def test_the_toy_machines_change_points_up_the_exact_likelihood():
    rng, states = np.random.default_rng(0), (np.arange(32)[:, None] >> np.arange(5) & 1).astype(float)
    weights, data = rng.normal(0, 0.5, (3, 5)), states[[7, 7, 24, 28]]

    def log_likelihood(w):
        return np.logaddexp(0, data @ w.T).sum(axis=1).mean() - np.logaddexp.reduce(
            np.logaddexp(0, states @ w.T).sum(axis=1)
        )

    nudges = 1e-5 * np.eye(15).reshape(15, 3, 5)
    exact = [(log_likelihood(weights + nudge) - log_likelihood(weights - nudge)) / 2e-5 for nudge in nudges]
    change = machine.update(weights, np.tile(data, (5_000, 1)), rng).change
    assert np.corrcoef(exact, change.ravel())[0, 1] > 0.97


def test_stored_progress_opens():
    progress = Progress(Store(STORED / "v2" / "student"))
    assert (progress.places, progress.done) == ({"why-pool": 1}, {("why-pool", 0)})
    assert progress.answers == {("why-pool", 0): 1, ("why-pool", 1): 2}


def test_damaged_progress_is_named_and_left_alone(tmp_path):
    store = Store(tmp_path)
    store.path(NAME).write_bytes(b"half a file")
    progress = Progress(store)
    progress.note("priors", 1)
    assert "not saved" in progress.problem and store.path(NAME).read_bytes() == b"half a file"
