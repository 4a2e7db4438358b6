"""Figures are plain dictionaries, so Plotly checks each kind here. It refuses any property that it does not know."""

import itertools
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest

from benchmarks.lessons import shown
from hierviz import SharedPrior
from hierviz.jobs.comparisons import verdict, what_if
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.comparisons.study import Arm
from hierviz.jobs.runner import Runner
from hierviz.results.figures import prior
from hierviz.results.figures.common import in_ink
from hierviz.results.figures.comparison import FIGURES, chart_figure
from hierviz.results.figures.pooling import pooling_figure, spread_figure
from hierviz.results.figures.views import VIEWS, views_of
from hierviz.teaching.figures import toys
from hierviz.teaching.figures.maps import Look, Maps
from hierviz.teaching.figures.playground import prior_figure, progress_drawing, strip_figure
from hierviz.teaching.lessons.toys.colonies import Colonies
from hierviz.teaching.lessons.toys.funnel import SAMPLERS, Funnel
from hierviz.teaching.lessons.toys.machine import ToyRBM
from hierviz.teaching.lessons.toys.penguins import Penguins
from hierviz.teaching.playground.scenario import Scenario
from hierviz.teaching.playground.stage import Stage
from tests.helpers import RAGGED, SIDES, blobs, finished


def check(figure):
    assert go.Figure(in_ink(figure, "black")).data


def test_every_view_of_a_run():
    data, drawn = replace(blobs(RAGGED, n_features=4), image_shape=(2, 2)), set()
    for key, settings in [
        ("cormnl", {"prior": SharedPrior(ard=(1, 1)), "also": [SIDES]}),
        ("treemnl", {"sampler": "quick"}),
        ("hierarchical-rbm", {"also": [SIDES]}),
        ("hrbms", {}),
        ("corlda", {}),
    ]:
        run = finished(key, data, **settings)
        for name, view in (views_of(run, run.snapshot) | {"map": VIEWS["map"]}).items():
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


def test_a_map_keeps_for_print_its_axes_and_a_key_to_a_class_without_rows(runner):
    scenario = Scenario(rows=40, absent="skua")
    figure = Maps(shown(scenario, Stage(runner, ""))).figure(None)
    assert [trace["name"] for trace in figure["data"]] == list(scenario.tree.leaves)
    assert [figure["layout"][axis]["title"]["text"] for axis in ("xaxis", "yaxis")] == ["x1", "x2"]


@pytest.mark.parametrize("features", [2, 3])
def test_the_playground(runner, features):
    results = shown(Scenario(rows=40, features=features, absent="skua"), Stage(runner, ""))
    run, pooling, maps = results.runs["cormnl"], results.pooling, Maps(results, Look(True, True))
    traces = progress_drawing(run, run.snapshot).figure
    for figure in (
        maps.figure(None),
        maps.figure(run.fitted),
        Maps(results, Look(picked="skua")).figure(run.fitted),
        traces,
        strip_figure(traces),
        prior_figure(results, 0),
        pooling_figure(pooling, maps.palette, 300, with_pooled=False),
        spread_figure(pooling, pooling.alone[None], pooling.pooled[None], maps.palette, 300),
    ):
        check(figure)


def test_the_toys():
    for draw in (toys.colonies_figure, toys.imagined_figure, toys.belief_figure):
        check(draw(Colonies()))
    for sampler, moves in itertools.product(SAMPLERS, (0, 30)):
        check(toys.funnel_figure(Funnel(sampler, moves)))
    for moves in range(4):
        check(toys.machine_figure(ToyRBM(moves)))
    check(toys.bills_figure(Penguins(has_sex=True)))


def test_the_pictures_of_a_prior():
    rng, n = np.random.default_rng(0), len(RAGGED.leaves)
    check(prior.density_figure(["root", "big"], rng.normal(size=(100, 2))))
    check(prior.correlation_figure(RAGGED, np.eye(n)))
    check(prior.gallery_figure(RAGGED, rng.dirichlet(np.ones(n), (2, 5, 5)), np.tile(np.linspace(0, 1, 5), (2, 1))))
