"""The worked example in the manual."""

import json
from pathlib import Path

from hierviz import read_hierarchy
from hierviz.cli.main import main

EXAMPLE = Path(__file__).parents[1] / "docs" / "example"


def test_the_saxophone_goes_home_and_nothing_else_moves(tmp_path, capsys):
    files = [str(EXAMPLE / "sounds.csv"), "--tree", str(EXAMPLE / "tree.txt"), "--out", str(tmp_path / "mended.txt")]
    assert main(["check", *files, "--label", "instrument", "--json"]) == 0
    summary, mended = json.loads(capsys.readouterr().out), read_hierarchy(tmp_path / "mended.txt")
    assert summary["p_value"] == 0.001 and len(summary["moves"]) == 1
    assert mended.names[mended.parents[mended.index["saxophone"]]] == "woodwind"
