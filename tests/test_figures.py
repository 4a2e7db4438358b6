"""Figures are plain dictionaries, so Plotly checks each kind here. It refuses any property that it does not know."""

from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest

from hierviz import SharedPrior
from hierviz.catalogue import CATALOGUE
from hierviz.experiments import verdict, what_if
from hierviz.experiments.comparison import Comparison
from hierviz.experiments.study import Arm
from hierviz.figures import prior
from hierviz.figures.common import in_ink
from hierviz.figures.comparison import FIGURES, chart_figure
from hierviz.figures.playground import map_figure, progress_drawing
from hierviz.figures.views import VIEWS, views_of
from hierviz.playground.scenario import Scenario
from hierviz.runs.runner import Runner
from tests.helpers import RAGGED, blobs, finished


def check(figure):
    assert go.Figure(in_ink(figure, "black")).data


def test_every_view_of_a_run():
    data, drawn = replace(blobs(RAGGED, n_features=4), image_shape=(2, 2)), set()
    for key, settings in [
        ("cormnl", {"prior": SharedPrior(ard=(1, 1))}),
        ("treemnl", {"sampler": "quick"}),
        ("hierarchical-rbm", {}),
        ("hrbms", {}),
    ]:
        run = finished(key, data, **settings)
        for name, view in views_of(run, run.snapshot).items():
            choices = {control.name: control.default for control in view.controls(run, run.snapshot, {})}
            drawing = view.drawing(run, run.snapshot, choices)
            check(drawing.figure)
            assert drawing.title.endswith("(approximate)") == ("sampler" in settings)
            drawn.add(name)
    assert drawn == set(VIEWS)


def test_every_chart_of_a_comparison():
    data, runner, drawn = blobs(), Runner(), set()
    arms = [Arm(key, key, data.hierarchy, {"sampler": "quick"}) for key in ("mnl", "cormnl")]
    for study in (
        verdict.plan(data, splits=2),
        what_if.side_by_side(data, arms, [40], 2, 0),
        what_if.side_by_side(data, arms, [20, 40], 2, 0),
    ):
        runner.submit(comparison := Comparison.plan(study, ""))
        runner.wait(comparison)
        for chart in comparison.report.charts:
            check(chart_figure(chart))
            drawn.add(chart.kind)
    assert drawn == set(FIGURES)


@pytest.mark.parametrize("key", ["cormnl", "hierarchical-rbm"])
def test_the_playground(key):
    scenario = Scenario(rows=40)
    run = finished(key, scenario.data(), **CATALOGUE[key].taken(standardize=False))
    check(map_figure(scenario, None, 300, with_truth=False))
    check(map_figure(scenario, run, 300, with_truth=True))
    check(progress_drawing(run, run.snapshot, 300).figure)


def test_the_pictures_of_a_prior():
    rng, n = np.random.default_rng(0), len(RAGGED.leaves)
    check(prior.density_figure(["root", "big"], rng.normal(size=(100, 2))))
    check(prior.correlation_figure(RAGGED, np.eye(n)))
    check(prior.gallery_figure(RAGGED, rng.dirichlet(np.ones(n), (2, 5, 5)), np.tile(np.linspace(0, 1, 5), (2, 1))))
