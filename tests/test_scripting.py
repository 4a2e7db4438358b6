import json

import numpy as np
import plotly.graph_objects as go
import pytest

from hierviz import InputError, SharedPrior, compare, load_run, plot, read_dataset, read_hierarchy
from hierviz.cli.main import main
from hierviz.jobs.runs.file import run_bytes
from hierviz.models.catalogue import CATALOGUE
from hierviz.results.figures.views import views_of
from tests.helpers import RAGGED, blobs, csv_of, finished, quick


@pytest.mark.parametrize("key", ["cormnl", "hierarchical-rbm", "hrbms"])
def test_every_chart_of_the_fit_page_can_be_plotted(key, tmp_path):
    data = blobs(RAGGED)
    run = finished(key, data, **({"prior": SharedPrior(ard=(1, 1))} if CATALOGUE[key].priors else {}))
    (tmp_path / "run").write_bytes(run_bytes(run, with_rows=True))
    for chart, view in views_of(run, run.snapshot).items():
        figures = [plot(run.model, chart, data.X, data.y), plot(load_run(tmp_path / "run"), chart)]
        if "rows" not in view.needs or chart == "regions":
            figures.append(plot(run.model, chart))
        assert all(isinstance(figure, go.Figure) and figure.data and figure.layout.title.text for figure in figures)


def test_a_plot_follows_its_choices_and_refuses_others():
    data = blobs()
    model = quick("cormnl").fit(data.X.to_numpy(), data.y)
    assert plot(model, "coefficients", node="left").layout.title.text == "The children of “left”"
    axes = plot(model, "regions", data.X.to_numpy(), data.y, across="x3", up="x2").layout
    assert (axes.xaxis.title.text, axes.yaxis.title.text) == ("x3", "x2")
    for chart, choices, cause in [
        ("pie", {}, "“shrinkage”"),
        ("confusion", {}, "needs rows"),
        ("relevance", {}, "ARD"),
        ("traces", {"node": "nowhere"}, "“left”"),
        ("traces", {"colour": "red"}, "no choice “colour”"),
    ]:
        with pytest.raises(InputError, match=cause):
            plot(model, chart, **choices)


def test_compare_gives_what_the_command_gives(tmp_path, capsys):
    table, tree = tmp_path / "data.csv", tmp_path / "tree.nwk"
    table.write_bytes(csv_of(blobs()))
    tree.write_text("((a,b)left,(c,d)right)root;")
    assert main(["compare", str(table), "--label=label", f"--tree={tree}", "--splits=2", "--seed=3", "--json"]) == 0
    expected = json.loads(capsys.readouterr().out)
    found = compare(read_dataset(table, "label", read_hierarchy(tree)), splits=2, random_state=3)
    assert (found.verdict, found.explanation) == (expected["verdict"], expected["explanation"])
    assert found.explanation in str(found)
    differences = expected["tables"][0]
    np.testing.assert_array_equal(found.tables[differences["title"]]["mean"], [r["mean"] for r in differences["rows"]])
