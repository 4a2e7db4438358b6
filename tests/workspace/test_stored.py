import json
import shutil
import zipfile

import pandas as pd
import pytest

from hierviz import GammaPrior
from hierviz.data.tables.table import ReadOptions
from hierviz.jobs.job import Status
from hierviz.workspace import changes, comparing, fitting
from hierviz.workspace.setup import SimulationSettings
from tests.helpers import FIGURE_2, STORED, apply


@pytest.fixture
def stored(tmp_path, restart):
    def open_copy(name, **settings):
        folder = shutil.copytree(STORED / name, tmp_path / "workspaces" / "local")
        if settings:
            content = json.loads(zipfile.ZipFile(folder / "workspace.hierviz").read("hierviz.json"))
            with zipfile.ZipFile(folder / "workspace.hierviz", "w") as archive:
                archive.writestr("hierviz.json", json.dumps(content | {"settings": content["settings"] | settings}))
        return restart()

    return open_copy


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_workspace_of_each_version_opens_whole(stored, restart, version):
    stored(f"{version}/workspace")
    apply(restart(), changes.choose_fit, seed=3)  # which writes it in the present format
    space = restart()
    now = space.inputs
    [run], [comparison] = ([shelf.open(key) for key in shelf.cards()] for shelf in (space.runs, space.comparisons))
    assert (space.problem, now.tree, len(now.data), now.upload.name) == (None, FIGURE_2, 40, "blobs.csv")
    assert now.changed_since(run) == now.changed_since(comparison) == []
    assert space.runs.cards()[run.id].guess_scores[1] == run.snapshot.guess.error_rate > 0.5
    assert comparison.report.verdict is not None
    space.runs.start(run)
    space.runner.wait(run)
    assert run.status == Status.DONE


def test_captions_that_version_1_stored_as_values_become_automatic(stored):
    now = stored("v1/captions").inputs
    assert now.upload.options == ReadOptions(header_row=2)
    assert (len(now.data), len(set(now.data.groups)), now.tree.height, now.setup.fit.model) == (120, 10, 2, "mnl")


def test_every_setting_of_version_1_is_carried_over(stored):
    settings = {
        "test_share": 0.5,
        "split_seed": 4,
        "rename": {"gull": "owl"},
        "upload.left_out": ["Family"],
        "fit.model": "cormnl",
        "fit.seed": 9,
        "fit.prior": "own",
        "fit.ard.False": True,
        "fit.Bayesian logit..chains": 1,
        "fit.Bayesian logit..warmup": 0,
        "fit.Bayesian logit..standardize": False,
        "fit.Bayesian logit..sampler": "Self-tuning HMC",
        "fit.RBM.preset": "The paper's",
        "fit.RBM.The paper's.n_hiddens": "30, 20",
        "prior.scope": "node",
        "prior.nodes": ["fish"],
        "prior.all": [3.0, 2.0],
        "prior.node.fish": [1.0, 9.0],
        "compare.splits": 2,
        "compare.models": ["svm"],
        "compare.size": "full",
        "compare.rows.5a9c1c24447dd443": 50,
        "simulate.test": 20,
        "simulate.empty": ["owl"],
        "simulate.tau.fish": 0.3,
    }
    space = stored("v1/captions", **settings)
    now = space.inputs
    model = fitting.estimator(now.setup.fit, now.tree)
    assert (model.chains, model.warmup, model.standardize, model.sampler, model.random_state) == (
        1,
        0,
        False,
        "auto",
        9,
    )
    assert model.prior == GammaPrior((2, 1), [(3, 2)], ard=(1, 10), nodes={"fish": (1, 9)})
    assert "Chains: 1" in fitting.departures(now.setup.fit)
    assert (now.setup.hold_out.share, now.setup.hold_out.seed) == (0.5, 4)
    assert "Family" not in now.data.X and (now.data.y == "owl").sum() == 40
    compare = now.setup.compare
    assert (compare.splits, compare.models, compare.full_size, comparing.verdict_contest(now).train_size) == (
        2,
        ("svm",),
        True,
        50,
    )
    assert now.setup.simulation == SimulationSettings(test_rows=20, absent=("owl",), taus={"fish": 0.3})
    now = apply(space, changes.choose_fit, model="hhrbm")
    model = fitting.estimator(now.setup.fit, now.tree)
    assert (model.n_hidden, model.epochs) == ([30, 20], 100)


def test_a_workspace_of_version_3_has_its_titles_ties_dates_and_units(stored):
    space = stored("v3/workspace")
    now = space.inputs
    [run], [comparison] = ([shelf.open(key) for key in shelf.cards()] for shelf in (space.runs, space.comparisons))
    assert now.changed_since(run) == now.changed_since(comparison) == [] and comparison.report.verdict is not None
    tree = run.fitted.hierarchy
    assert (tree.titles["W"], tree.descriptions, tree.ids, tree.lengths) == (
        "Wood",
        {"W": "Of trees."},
        {"11": "X:1"},
        {"W": 1, "11": 0.5},
    )
    assert now.tree == tree and now.drawing.identities == {"W": "1"} and list(now.data.y[:2]) == ["11", "12"]
    row = pd.DataFrame({"mass": ["16 g"], "seen": ["02/04/2020"]})
    assert list(run.model.predict(row)) == ["22"]
