import errno
import os

import numpy as np
import pytest

from hierviz import InputError
from hierviz.base.errors import StaleError
from hierviz.base.memo import Memo
from hierviz.jobs.job import Status
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.models.training import Training
from hierviz.workspace import changes, comparing
from hierviz.workspace import server as server_module
from hierviz.workspace.server import Server
from hierviz.workspace.shelf import KEPT_DELETED
from hierviz.workspace.workspace import MOST_FILES
from tests.helpers import FIGURE_2, RAGGED, apply, blobs, csv_of, finished, until


def start(space, draws=60):
    """A brief fit with a new seed."""
    values = {"Bayesian logit..chains": 2, "Bayesian logit..warmup": 60, "Bayesian logit..draws": draws}
    return space.start_run(apply(space, changes.choose_fit, seed=space.history.revision + 1, values=values))


def fit(space):
    space.runner.wait(run := start(space))
    return run


def test_everything_is_there_after_a_restart(restart):
    space = restart()
    apply(space, changes.upload, "blobs.csv", csv_of(blobs()))
    apply(space, changes.edit_tree, FIGURE_2)
    apply(space, changes.hold_out, share=0.5)
    now = apply(space, changes.choose_comparison, splits=2)
    comparison, run = space.start_comparison(now, "verdict", comparing.verdict_plan), fit(space)
    space.runner.wait(comparison)
    space.runs.rename(run.id, "mine")

    again = restart()
    assert (again.inputs.tree, len(again.inputs.split.test), again.history) == (FIGURE_2, 60, space.history)
    assert [card.name for card in again.runs.cards().values()] == ["mine"]
    assert again.inputs.changed_since(again.runs.open(run.id)) == []
    np.testing.assert_array_equal(again.runs.open(run.id).model.tau0_, run.model.tau0_)
    assert again.comparisons.open(comparison.id).report == comparison.report
    assert not restart("someone else").runs.cards()


def test_a_deleted_run_can_be_restored_until_others_have_followed_it(restart):
    space = restart()
    for _ in range(KEPT_DELETED + 1):
        space.runs.add(run := finished("rbm"))
    space.runs.delete(run.id)
    again = restart()
    assert run.id not in again.runs.cards()
    again.runs.restore(run.id)
    assert restart().runs.open(run.id).name == f"rbm ({KEPT_DELETED + 1})"

    first, *others = again.runs.cards()
    for key in (first, *others):
        again.runs.delete(key)
    assert list(again.runs.deleted_cards()) == others[::-1]
    assert len(again.store.names("run-")) == KEPT_DELETED
    with pytest.raises(InputError, match="for good"):
        again.runs.restore(first)


def test_a_double_click_starts_one_run_and_a_stale_change_is_refused(restart):
    space = restart()
    run, shown = start(space), space.inputs
    assert space.start_run(shown) is run and len(space.runs.cards()) == 1
    apply(space, changes.hold_out, seed=1)
    with pytest.raises(StaleError):
        space.change(shown.revision, lambda now: changes.hold_out(now, seed=2))
    with pytest.raises(StaleError):
        space.undo(shown.revision)
    assert space.inputs.setup.hold_out.seed == 1
    space.runner.wait(run)


@pytest.mark.parametrize("lacks", ["a checkpoint", "this version's checkpoint"])
def test_a_run_that_cannot_continue_keeps_its_results(restart, monkeypatch, lacks):
    run = fit(space := restart())
    if lacks == "a checkpoint":
        space.runs.add(run := read_run(run_bytes(run, with_rows=True)))
    else:
        monkeypatch.setattr(Training, "version", 2)
    snapshot = run.snapshot
    with pytest.raises(InputError, match="cannot be continued"):
        space.runs.start(run)
    space.runner.wait(again := space.start_afresh(run))
    assert (run.snapshot, run.status, again.status) == (snapshot, Status.DONE, Status.DONE)
    assert again.name != run.name
    np.testing.assert_array_equal(again.model.tau0_, run.model.tau0_)


def test_undo_reaches_back_through_a_few_files_and_older_ones_leave_the_disk(restart):
    space = restart()
    for seed in range(MOST_FILES + 3):
        apply(space, changes.upload, f"{seed}.csv", csv_of(blobs(seed=seed)))
    space = restart()
    assert len(space.store.names("upload-")) == MOST_FILES
    while space.history.past:
        space.undo(space.history.revision)
    np.testing.assert_allclose(space.inputs.data.X, blobs(seed=3).X)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_failed_write_says_so_and_leaves_earlier_runs_whole(restart, monkeypatch, code):
    space = restart()
    first = fit(space)

    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        space.runs.rename(first.id, "never saved")
        apply(space, changes.upload, "blobs.csv", csv_of(blobs()))
        second = fit(space)
    assert second.status == Status.DONE
    assert os.strerror(code) in second.save_problem and os.strerror(code) in space.problem
    assert not list(space.store.folder.glob("*.part"))
    assert [card.name for card in restart().runs.cards().values()] == ["corMNL"]
    apply(space, changes.hold_out, seed=1)
    assert (space.problem, restart().inputs.data.name) == (None, "blobs.csv")


def test_a_file_that_cannot_be_opened_is_reported_and_never_overwritten(restart):
    space = restart()
    apply(space, changes.edit_tree, RAGGED)
    space.store.path("workspace").write_bytes(b"junk")
    space.store.path("run-abc").write_bytes(b"junk")
    again = restart()
    apply(again, changes.hold_out, seed=1)
    assert "damaged" in again.problem and again.runs.standings() == {"abc": "unreadable"}
    assert again.store.path("workspace").read_bytes() == b"junk"


def test_a_full_store_refuses_new_runs_and_deletes_none(restart, monkeypatch):
    space = restart()
    fit(space)
    monkeypatch.setenv("HIERVIZ_DISK_MB", "0")
    with pytest.raises(InputError, match="Delete some runs"):
        fit(space)
    assert len(restart().runs.cards()) == 1


def test_results_go_stale_and_fresh_again_by_their_content(restart):
    space = restart()
    apply(space, changes.upload, "blobs.csv", csv_of(blobs()))
    run = fit(space)
    for change, arguments, expected in (
        (changes.hold_out, {"seed": 1}, ["split"]),
        (changes.edit_tree, {"edited": FIGURE_2}, ["tree"]),
        (changes.choose_columns, {"left_out": ("f0",)}, ["data"]),
        (changes.upload, {"name": "blobs.csv", "raw": csv_of(blobs(seed=1))}, ["data"]),
        (changes.choose_fit, {"model": "mnl"}, []),
    ):
        assert apply(space, change, **arguments).changed_since(run) == expected
        space.undo(space.history.revision)
        assert space.inputs.changed_since(run) == []


def test_a_second_server_on_one_folder_is_refused(tmp_path):
    first = Server(tmp_path)
    first.claim_folder()
    with pytest.raises(InputError, match="Another hierviz"):
        Server(tmp_path).claim_folder()


def test_an_idle_workspace_leaves_memory_unless_it_is_busy(tmp_path, monkeypatch):
    monkeypatch.setattr(server_module, "IDLE_SECONDS", 0.05)
    server = Server(tmp_path)
    busy = server.workspace("busy")
    run = start(busy, draws=500_000)
    idle = server.workspace("idle")
    until(lambda: server.workspace("visitor") and "idle" not in server._workspaces)
    assert server.workspace("busy") is busy and server.workspace("idle") is not idle
    busy.runs.delete(run.id)


def test_what_a_tab_holds_counts_against_the_budget_until_it_is_let_go(tmp_path):
    server, holder = Server(tmp_path), Memo()
    server.count_as_held(holder, 3_999_000_000)
    with pytest.raises(InputError, match="no room"):
        server.check_room(1_000_000)
    del holder
    assert server.resident_bytes() == 0
