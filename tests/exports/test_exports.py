import io
import runpy
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hierviz import SharedPrior
from hierviz.analysis.evaluation.confidence import deepest_sure_node
from hierviz.data.tables.dataset import Dataset
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.job import Status
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.models.catalogue import CATALOGUE
from hierviz.results.exports.draws import arviz_netcdf
from hierviz.results.exports.new_rows import read_new_rows
from hierviz.results.exports.predictions import predict_table
from hierviz.results.exports.report import run_report
from hierviz.results.exports.script import script_bundle
from hierviz.results.exports.tables import csv_text
from tests.helpers import AWKWARD, FIGURE_2, blobs, finished, planned


@pytest.mark.parametrize("key", CATALOGUE)
def test_the_exported_script_gives_the_same_result(key, tmp_path):
    tree = Hierarchy(("r", '"""\\', *AWKWARD), (-1, 0, 1, 1, 0, 0))
    data = blobs(tree)
    data = Dataset(data.X.assign(kind=pd.Categorical(["u", None, "NA"] * 40)), data.y, tree)
    settings = CATALOGUE[key].taken(draws=None, epochs=None)
    if CATALOGUE[key].priors:
        settings["prior"] = SharedPrior(nodes={'"""\\': (1, 1)})
    run = finished(key, data, random_state=None, **settings)
    np.testing.assert_array_equal(script_model(run, tmp_path).predict_proba(data.X), run.model.predict_proba(data.X))


def script_model(run, folder):
    zipfile.ZipFile(io.BytesIO(script_bundle(read_run(run_bytes(run, with_rows=True))))).extractall(folder)
    return runpy.run_path(str(folder / "repeat.py"))["model"]


@pytest.mark.parametrize("history", ["stopped", "trained further"])
@pytest.mark.parametrize(("key", "settings"), [("hhrbm", {}), ("rbm", {}), ("cormnl", {}), ("mnl", {"draws": None})])
def test_the_script_gives_what_the_screen_has_whatever_the_runs_history(key, settings, history, runner, tmp_path):
    run = planned(key, **settings)
    run.pause_at = 5 if history == "stopped" else None
    runner.submit(run)
    runner.wait(run)
    runner.halt(run, Status.STOPPED) if history == "stopped" else runner.submit(run)
    runner.wait(run)
    np.testing.assert_array_equal(
        script_model(run, tmp_path).predict_proba(run.data.X), run.model.predict_proba(run.data.X)
    )


def test_the_script_keeps_groups_together_as_the_run_did(tmp_path):
    run = finished("rbm", replace(blobs(), groups=np.arange(120) // 6), early_stopping=True)
    np.testing.assert_array_equal(
        script_model(run, tmp_path).predict_proba(run.data.X), run.model.predict_proba(run.data.X)
    )


@pytest.mark.parametrize(
    ("sampler", "listed"), [("quick", []), ("auto", ["warmup"]), ("hmc", ["warmup", "leapfrog_steps"])]
)
def test_a_report_lists_only_the_settings_that_its_sampler_used(sampler, listed):
    report = run_report(finished(sampler=sampler, leapfrog_steps=5))
    assert [name for name in ("warmup", "leapfrog_steps") if f"<td>{name}</td>" in report] == listed


def test_predictions_keep_the_rows_and_match_columns_by_name():
    run = finished()
    found = predict_table(read_new_rows(b"note,F2,f1,f0\n007,1,2,3\nhello,,0.5,-1\n", run))
    chances = run.model.predict_proba(pd.DataFrame({"f0": [3, -1], "f1": [2, 0.5], "f2": [1, np.nan]}))
    assert list(found["note"]) == ["007", "hello"]
    np.testing.assert_allclose(
        found[["p(a)", "p(left)"]], np.column_stack([chances[:, 0], chances[:, :2].sum(axis=1)]), atol=1e-6
    )


def test_an_unsure_row_gets_a_group():
    rows = np.array(
        [[1, 0.95, 0.9, 0.05, 0.05, 0.05, 0], [1, 0.9, 0.5, 0.4, 0.1, 0.1, 0], [1, 0.5, 0.5, 0, 0.5, 0.5, 0]]
    )
    assert [FIGURE_2.names[node] for node in deepest_sure_node(rows, FIGURE_2, 0.8)] == ["a", "left", "root"]


def test_a_name_that_looks_like_a_formula_stays_text():
    frame = pd.DataFrame({"=a": ["=1+1", "-1.5", "@x", "+cmd"], "n": [-1.0, 2, 3, 4]})
    assert csv_text(frame) == "'=a,n\n'=1+1,-1.0\n-1.5,2.0\n'@x,3.0\n'+cmd,4.0\n"


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_opens_the_draws(tmp_path):
    arviz = pytest.importorskip("arviz")
    model = finished(prior=SharedPrior(ard=(1, 1))).model
    (tmp_path / "draws.nc").write_bytes(raw := arviz_netcdf(model.fitted_, ["Not converged.", "τ is unsure."]))
    draws = arviz.from_netcdf(tmp_path / "draws.nc")
    np.testing.assert_array_equal(draws.posterior["tau"].sel(node="left"), model.tau_["left"])
    np.testing.assert_array_equal(draws.posterior["sigma"].sel(feature="f2"), model.sigma_[..., 2])
    np.testing.assert_array_equal(draws.posterior["tau0"], model.tau0_)
    diverged = model.fitted_.arrays["diverged"][:, 60:].astype(bool)
    np.testing.assert_array_equal(draws.sample_stats["diverging"], diverged, strict=True)
    assert draws.attrs["warning"] == draws.posterior.attrs["warning"] == "Not converged. τ is unsure."
    assert b"Not converged" in raw and b"warning" not in arviz_netcdf(model.fitted_)
    assert len(arviz.summary(draws)) == 7
