import io
import json
from pathlib import Path

import pandas as pd
import pytest

from hierviz import load_run
from hierviz.cli.main import main
from hierviz.data.trees.formats import newick
from tests.helpers import FIGURE_2, blobs


@pytest.fixture
def files(tmp_path):
    data = blobs()
    data.X.assign(label=data.y).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "tree.nwk").write_text(newick.write(FIGURE_2))
    return [str(tmp_path / "data.csv"), "--label", "label", "--tree", str(tmp_path / "tree.nwk")]


def test_fit_then_predict(files, tmp_path, capsys):
    out = str(tmp_path / "run.hierviz")
    assert main(["fit", *files, "--json", "--out", out]) == 0
    printed = capsys.readouterr()
    summary = json.loads(printed.out)
    assert summary["converged"] and summary["error_rate"] < 0.3 and "100%" in printed.err
    assert main(["predict", out, files[0]]) == 0
    predictions = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(predictions["predicted class"]) == list(load_run(out).model.predict(predictions))


def test_out_never_overwrites_anything_but_a_run(files, capsys):
    assert main(["fit", *files, "--out", files[0]]) == 2
    assert "not a run file" in capsys.readouterr().err
    assert len(pd.read_csv(files[0])) == 120


def test_compare_gives_a_verdict(files, capsys):
    assert main(["compare", *files, "--train-size", "40", "--splits", "3", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["verdict"] in ("helps", "hurts", "negligible", "unclear")


def test_reproduce_takes_any_data(files, capsys):
    assert main(["reproduce", "shahbaba-table4", "--json", "--data", *files]) == 0
    *models, guess = json.loads(capsys.readouterr().out)["tables"][0]["rows"]
    assert len(models) == 3 and all(own["error %"] < guess["error %"] / 2 for own in models)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (["--label", "nope"], "no column “nope”"),
        (["--model", "x"], "--model"),
        (["--tree", "absent"], "Cannot read"),
        (["--seed", "-1"], "--seed"),
        (["--test-share", "2"], "test share"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(files, capsys, extra, cause):
    assert main(["fit", *files, *extra]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err and printed.err.count("\n") == 1 and not printed.out


@pytest.mark.slow
def test_level_columns_fit_with_no_tree_file_split_by_recording(public, capsys):
    table = str(public / "data" / "anuran" / "with_levels.csv")
    assert (
        main(
            ["fit", table, "--levels", "family,genus,species", "--group", "recording", "--test-share", "0.9", "--json"]
        )
        == 0
    )
    summary = json.loads(capsys.readouterr().out)
    assert len(summary["classes"]) == 10 and summary["error_rate"] < 0.5


def test_a_tree_files_notices_reach_the_json_and_its_roles_can_be_given(files, tmp_path, capsys):
    (tmp_path / "tree.nwk").write_text("side,class,n\nleft,a,1\nleft,b,5\nright,c,2\nright,d,2\n")
    for command in (["fit"], ["compare", "--splits", "2"]):
        assert main([*command, *files, "--json"]) == 0
        assert "Not used: “n”." in json.loads(capsys.readouterr().out)["notices"]
    assert main(["compare", *files, "--tree-roles", "unused,level,unused"]) == 2
    assert "flat" in capsys.readouterr().err


def test_predict_lists_the_top_classes_and_accepts_to_an_accuracy_in_any_chunks(files, tmp_path, capsys, monkeypatch):
    out = str(tmp_path / "run.hierviz")
    main(["fit", *files, "--sampler", "quick", "--out", out])
    capsys.readouterr()
    command = ["predict", out, files[0], "--top", "2", "--accuracy", "0.75"]
    assert main(command) == 0
    printed, model = capsys.readouterr(), load_run(out).model
    found = pd.read_csv(io.StringIO(printed.out))
    chances = model.predict_proba(found)
    assert list(found)[-5:-1] == ["class 1", "probability 1", "class 2", "probability 2"] and "p(a)" not in found
    assert list(found["class 2"]) == list(model.classes_[chances.argsort(axis=1)[:, -2]])
    assert found["accepted"].dtype == bool and f"{found['accepted'].sum()} of 120 rows" in printed.err
    assert "90 out-of-fold predictions" in printed.err
    monkeypatch.setattr("hierviz.models.fitted.PREDICTION_CELLS", 28)
    main(command)
    assert capsys.readouterr().out == printed.out

    assert main(["predict", out, files[0], "--accuracy", "0.999"]) == 0
    printed = capsys.readouterr()
    assert "cannot be had" in printed.err and not pd.read_csv(io.StringIO(printed.out))["accepted"].any()
    assert [main(["predict", out, files[0], *bad]) for bad in (["--top", "0"], ["--accuracy", "95"])] == [2, 2]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it takes a device that is always full")
def test_a_full_disk_gets_a_message(files, tmp_path, capsys, monkeypatch):
    main(["fit", *files, "--sampler", "quick", "--no-folds", "--out", out := str(tmp_path / "run.hierviz")])
    with Path("/dev/full").open("w") as full:
        monkeypatch.setattr("sys.stdout", full)
        assert main(["predict", out, files[0]]) == 2
    assert "could not be written: No space left on device" in capsys.readouterr().err
