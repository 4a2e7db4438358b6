import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from hierviz import InputError
from hierviz.experiments import verdict
from hierviz.models.training import Training
from hierviz.runs.job import Status
from hierviz.workspace import server as server_module
from hierviz.workspace.server import Server
from tests.helpers import FIGURE_2, RAGGED, blobs, quick, until


@pytest.fixture
def restart(tmp_path):
    return lambda owner="local": Server(tmp_path).workspace(owner)


def fit(space, **settings):
    run = space.start_run(quick("cormnl", space.tree, **settings), "corMNL")
    space.runner.wait(run)
    return run


def test_everything_is_there_after_a_restart(restart):
    space = restart()
    space.set_data(blobs(), {"file": "blobs"}, with_tree=True)
    space.remember(test_share=0.5)
    run, comparison = fit(space), space.start_comparison(verdict.plan(space.data, splits=2))
    space.runner.wait(comparison)
    space.runs.rename(run.id, "mine")

    again = restart()
    assert (again.tree, len(again.split.test), again.fingerprint) == (FIGURE_2, 60, space.fingerprint)
    assert [card.name for card in again.runs.cards().values()] == ["mine"]
    np.testing.assert_array_equal(again.runs.open(run.id).model.tau0_, run.model.tau0_)
    assert again.comparisons.open(comparison.id).report == comparison.report
    assert not restart("someone else").runs.cards()
    again.runs.delete(run.id)
    assert not restart().runs.cards()


def test_a_version_1_workspace_still_opens(restart, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "v1" / "workspace", tmp_path / "workspaces" / "local")
    space = restart()
    [run], [comparison] = ([shelf.open(key) for key in shelf.cards()] for shelf in (space.runs, space.comparisons))
    assert (space.problems, space.tree, len(space.data), space.upload.name) == ({}, FIGURE_2, 40, "blobs.csv")
    assert run.provenance["fingerprint"] == space.fingerprint
    assert comparison.report.verdict is not None
    space.runs.start(run)
    space.runner.wait(run)
    assert run.status == Status.DONE


def test_a_checkpoint_of_another_version_starts_afresh_and_says_so(restart, monkeypatch):
    key = fit(restart()).id
    monkeypatch.setattr(Training, "version", 2)
    space = restart()
    run = space.runs.open(key)
    space.runs.start(run)
    space.runner.wait(run)
    assert run.status == Status.DONE
    assert "started afresh" in run.notices[0]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_failed_write_says_so_and_leaves_earlier_runs_whole(restart, monkeypatch, code):
    space = restart()
    first = fit(space)

    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        space.runs.rename(first.id, "never saved")
        second = fit(space)
    assert second.status == Status.DONE
    assert os.strerror(code) in second.notices[0] and os.strerror(code) in space.problems["workspace"]
    assert not list(space.store.folder.glob("*.part"))
    assert [card.name for card in restart().runs.cards().values()] == ["corMNL"]


def test_a_file_that_cannot_be_opened_is_reported_and_never_overwritten(restart):
    space = restart()
    space.set_tree(RAGGED)
    space.store.path("workspace").write_bytes(b"junk")
    space.store.path("run-abc").write_bytes(b"junk")
    again = restart()
    again.remember(anything=1)
    assert "damaged" in again.problems["workspace"] and again.runs.status("abc") == "unreadable"
    assert again.store.path("workspace").read_bytes() == b"junk"


def test_a_full_store_refuses_new_runs_and_deletes_none(restart, monkeypatch):
    space = restart()
    fit(space)
    monkeypatch.setenv("HIERVIZ_DISK_MB", "0")
    with pytest.raises(InputError, match="Delete some runs"):
        fit(space)
    assert len(restart().runs.cards()) == 1


def test_results_go_stale_and_a_users_tree_is_never_lost(restart):
    space = restart()
    before = space.fingerprint
    space.set_tree(RAGGED)
    assert space.fingerprint != before
    space.set_tree(FIGURE_2, "sample")
    space.set_data(blobs(), {"example": "blobs"}, with_tree=True)
    assert (space.tree, space.earlier_tree) == (FIGURE_2, RAGGED)


def test_a_second_server_on_one_folder_is_refused(tmp_path):
    first = Server(tmp_path)
    first.claim_folder()
    with pytest.raises(InputError, match="Another hierviz"):
        Server(tmp_path).claim_folder()


def test_an_idle_workspace_leaves_memory_unless_it_is_busy(tmp_path, monkeypatch):
    monkeypatch.setattr(server_module, "IDLE_SECONDS", 0.05)
    server = Server(tmp_path)
    busy = server.workspace("busy")
    run = busy.start_run(quick("mnl", busy.tree, draws=500_000), "long")
    idle = server.workspace("idle")
    until(lambda: server.workspace("visitor") and "idle" not in server._workspaces)
    assert server.workspace("busy") is busy and server.workspace("idle") is not idle
    busy.runs.delete(run.id)
