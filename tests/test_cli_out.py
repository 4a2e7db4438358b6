"""What `hierviz fit` does with `--out`, and on Ctrl-C."""

import _thread
import errno
import json
import os
import signal
import stat
import sys
from pathlib import Path

import pytest

from hierviz import load_run
from hierviz.cli.main import main
from hierviz.jobs.job import Status
from hierviz.jobs.runs.run import Run
from hierviz.models.logit.mcmc.chains import Chains
from hierviz.models.training import Training
from tests.helpers import blobs, csv_of, until

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


@pytest.fixture
def fit(tmp_path):
    (tmp_path / "data.csv").write_bytes(csv_of(blobs()))
    return lambda out, *more: main(["fit", str(tmp_path / "data.csv"), "--label", "label", "--out", str(out), *more])


@pytest.mark.parametrize(
    ("out", "cause"), [("absent/run", "folder does not exist"), (".", "not a run file"), ("x" * 300, "Cannot write")]
)
def test_out_is_checked_before_the_data_are_read(tmp_path, capsys, out, cause):
    assert main(["fit", "no such table", "--label", "label", "--out", str(tmp_path / out)]) == 2
    assert cause in capsys.readouterr().err


def test_a_folder_that_cannot_be_written_is_found_first(tmp_path, capsys, monkeypatch):
    def refuse(path, **options):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(Path, "touch", refuse)  # modes would not stop root
    assert main(["fit", "no such table", "--label", "label", "--out", str(tmp_path / "run")]) == 2
    assert os.strerror(errno.EROFS) in capsys.readouterr().err


@posix_only
def test_a_pipe_is_not_replaced(fit, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert fit(tmp_path / "pipe") == 2 and (tmp_path / "pipe").is_fifo()


@posix_only
def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode_and_links(fit, tmp_path):
    out, usual = tmp_path / "run", os.umask(0o027)
    try:
        assert fit(out) == 0
    finally:
        os.umask(usual)
    assert stat.S_IMODE(out.stat().st_mode) == 0o640
    out.chmod(0o600)
    (tmp_path / "link").symlink_to(out)
    assert fit(tmp_path / "link", "--seed", "5") == 0
    assert (stat.S_IMODE(out.stat().st_mode), load_run(out).model.random_state) == (0o600, 5)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "link", "run"]


@pytest.fixture
def heeding_ctrl_c():
    """A shell starts a background job with the signal ignored."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


@pytest.mark.usefixtures("heeding_ctrl_c")
@pytest.mark.parametrize("steps", [5, 300], ids=["early", "later"])
def test_ctrl_c_keeps_the_work(fit, tmp_path, capsys, monkeypatch, steps):
    """`interrupt_main` wakes no wait, so like Ctrl-C on Windows it is only seen when one times out."""
    step = Training.step

    def interrupting_step(training, lane, cancel):
        if min(map(training.steps_taken, range(len(training.lanes)))) < steps:
            return step(training, lane, cancel, most=5)
        _thread.interrupt_main()
        return until(lambda: cancel[0])

    monkeypatch.setattr("hierviz.models.training.core_count", lambda: 1)  # fewer than the chains
    monkeypatch.setattr(Chains, "step", interrupting_step)
    assert fit(tmp_path / "run", "--json") == 130
    summary, run = json.loads(capsys.readouterr().out), load_run(tmp_path / "run")
    assert run.status == Status.STOPPED and any("has not run to its end" in line for line in summary["notices"])
    assert steps <= run.fitted.arrays["log_likelihood"].shape[1] < steps + 5
    assert summary["error_rate"] == run.snapshot.held_out.error_rate
    assert main(["predict", str(tmp_path / "run"), str(tmp_path / "data.csv")]) == 0


def test_ctrl_c_while_scoring_keeps_the_finished_fit(fit, tmp_path, monkeypatch):
    def interrupt_once(run):
        patch.undo()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Run, "_settle", interrupt_once)
        assert fit(tmp_path / "run") == 130
    assert load_run(tmp_path / "run").status == Status.DONE


def test_ctrl_c_before_any_result_writes_nothing(fit, tmp_path, capsys, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(Training, "run", interrupt)
    assert fit(tmp_path / "run") == 130
    assert "nothing was written" in capsys.readouterr().err and not (tmp_path / "run").exists()
