"""Rows are stored once, for as long as anything names them, and a failed save is made up for."""

import errno
import os
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

from hierviz import InputError, load_run
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.workspace import changes, comparing
from hierviz.workspace.server import Server
from hierviz.workspace.workspace import MOST_FILES
from tests.helpers import FIGURE_2, apply, blobs, csv_of, finished, until

BRIEF = {"Bayesian logit..chains": 2, "Bayesian logit..warmup": 20, "Bayesian logit..draws": 20}


def fit(space):
    now = apply(space, changes.choose_fit, seed=space.history.revision + 1, values=BRIEF)
    space.runner.wait(run := space.start_run(now))
    return run


def destroy(shelf, key):
    shelf.delete(key)
    shelf.destroy(key)


def files_holding(space, data):
    """By the bytes of the numbers, in either order."""
    numbers = data.X.to_numpy()
    contents = {path.stem: path.read_bytes() for path in space.store.folder.glob("*.hierviz")}
    return [name for name, raw in contents.items() if any(numbers.tobytes(order) in raw for order in "CF")]


@pytest.fixture
def space(restart):
    apply(space := restart(), changes.upload, "blobs.csv", csv_of(blobs()))
    return space


def test_runs_and_comparisons_share_their_rows_until_the_last_is_deleted_for_good(space, restart):
    first = fit(space)
    apply(space, changes.edit_tree, FIGURE_2)
    second, now = fit(space), apply(space, changes.choose_comparison, splits=2)
    space.runner.wait(comparison := space.start_comparison(now, "verdict", comparing.verdict_plan))
    [shared] = files_holding(space, now.data)

    space = restart()
    assert [space.runs.open(run.id).data.hierarchy.height for run in (first, second)] == [1, 2]
    space.runs.rename(first.id, "saved again")
    assert files_holding(space, now.data) == [shared]
    for run in (first, second):
        destroy(space.runs, run.id)
    space.comparisons.delete(comparison.id)
    space.store.remove_unnamed_rows()
    (space := restart()).comparisons.restore(comparison.id)
    pd.testing.assert_frame_equal(space.comparisons.open(comparison.id).study.data.X, now.data.X)
    destroy(space.comparisons, comparison.id)
    assert space.store.names("rows-") == []


def test_a_simulation_shares_its_rows_with_its_runs(restart):
    space = restart()
    file = space.inputs.sources.add_dataset(data := blobs())
    space.inputs.sources.save([file])
    space.runs.add(run := finished("rbm", data))
    [shared] = files_holding(space, data)
    assert space.inputs.sources.size(file) == space.store.size(file) + space.store.size(shared)
    destroy(space.runs, run.id)
    assert files_holding(space, data) == [shared]
    space.inputs.sources.remove([file])
    assert files_holding(space, data) == []


def test_a_run_file_has_its_rows_in_its_folder_and_when_downloaded_with_them(space, tmp_path):
    run = fit(space)
    path = space.store.path(f"run-{run.id}")
    pd.testing.assert_frame_equal(load_run(path).data.X, run.data.X)
    copy, download = shutil.copy(path, tmp_path), run_bytes(load_run(path), with_rows=True)
    assert read_run(path.read_bytes()).data is None
    shutil.rmtree(space.store.folder)
    pd.testing.assert_frame_equal(read_run(download).data.X, run.data.X)
    assert load_run(copy).data is None
    np.testing.assert_array_equal(load_run(copy).model.tau0_, run.model.tau0_)


def test_a_run_file_cannot_name_rows_outside_its_folder(space, tmp_path):
    with zipfile.ZipFile(space.store.path(f"run-{fit(space).id}")) as source:
        members = {name: source.read(name) for name in source.namelist()}
    members["hierviz.json"] = members["hierviz.json"].replace(b'"rows-', b'"workspaces/local/rows-')
    with zipfile.ZipFile(tmp_path / "run.hierviz", "w") as target:
        for name, raw in members.items():
            target.writestr(name, raw)
    with pytest.raises(InputError, match="damaged"):
        load_run(tmp_path / "run.hierviz")


@pytest.mark.parametrize("harm", [lambda path: path.write_bytes(path.read_bytes()[:-99]), os.remove])
def test_harmed_rows_are_reported_and_the_next_fit_on_them_mends_them(space, restart, harm):
    first = fit(space)
    harm(space.store.path(*space.store.names("rows-")))
    with pytest.raises(InputError, match="damaged"):
        restart().runs.open(first.id)
    fit(space)
    pd.testing.assert_frame_equal(restart().runs.open(first.id).data.X, first.data.X)


def test_rows_stay_while_an_unreadable_file_might_name_them(space, restart):
    first, second = fit(space), fit(space)
    space.store.path(f"run-{first.id}").write_bytes(b"junk")
    destroy((space := restart()).runs, second.id)
    assert len(space.store.names("rows-")) == 1
    destroy(space.runs, first.id)
    assert space.store.names("rows-") == []


def test_saved_work_opens_after_the_limit_was_lowered(space, restart, monkeypatch):
    run = fit(space)
    monkeypatch.setenv("HIERVIZ_FIT_MEMORY_MB", "0")
    space = restart()
    assert (len(space.runs.open(run.id).data), len(space.inputs.data)) == (120, 120)


@pytest.mark.parametrize("visit", [Server.peek, Server.workspace])
def test_a_failed_save_is_made_up_for_once_there_is_room(tmp_path, restart, monkeypatch, visit):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    server = Server(tmp_path)
    space = server.workspace("local")
    apply(space, changes.upload, "first.csv", csv_of(blobs(seed=99)))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        for seed in range(MOST_FILES):
            apply(space, changes.upload, f"{seed}.csv", csv_of(blobs(seed=seed)))
        run = fit(space)
        visit(server, "local")
        assert run.save_problem and space.problem and restart().inputs.upload.name == "first.csv"
    shown = space.signature
    until(lambda: visit(server, "local").problem is None)
    assert run.save_problem is None and space.signature != shown
    again = restart()
    assert again.history == space.history and len(again.store.names("upload-")) == MOST_FILES
    pd.testing.assert_frame_equal(again.runs.open(run.id).data.X, run.data.X)


def test_trying_again_never_overwrites_a_file_that_cannot_be_opened(space, tmp_path):
    space.store.path("workspace").write_bytes(b"junk")
    Server(tmp_path).workspace("local").save_again()
    assert space.store.path("workspace").read_bytes() == b"junk"
