"""The worked example in the manual."""

import json
from pathlib import Path

import pandas as pd

from hierviz import read_hierarchy
from hierviz.cli.main import main
from hierviz.jobs.runs.file import read_run

EXAMPLE = Path(__file__).parents[1] / "docs" / "example"


def test_the_saxophone_goes_home_and_the_check_leaves_the_fits_test_rows_alone(tmp_path, capsys):
    rows, mended, run = EXAMPLE / "sounds.csv", tmp_path / "mended.txt", tmp_path / "sounds.hierviz"

    def hierviz(command, table, *flags):
        assert main([command, str(table), "--label", "instrument", "--json", *map(str, flags)]) == 0
        return json.loads(capsys.readouterr().out)

    found = hierviz("check", rows, "--tree", EXAMPLE / "tree.txt", "--test-share", 0.25, "--out", mended)
    tree = read_hierarchy(mended)
    assert found["p_value"] == 0.001 and len(found["moves"]) == 1
    assert tree.names[tree.parents[tree.index["saxophone"]]] == "woodwind"

    hierviz("fit", rows, "--tree", mended, "--sampler", "quick", "--with-rows", "--out", run)
    table = pd.read_csv(rows)
    table.iloc[read_run(run).split.test, :-1] = 0.0
    table.to_csv(tmp_path / "blanked.csv", index=False)
    again = hierviz("check", tmp_path / "blanked.csv", "--tree", EXAMPLE / "tree.txt", "--test-share", 0.25)
    assert again["score"] == found["score"]
