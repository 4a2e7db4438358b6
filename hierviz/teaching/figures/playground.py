"""What the Playground draws of its lead model: marks for the tree, traces, and its prior beside its posterior."""

from dataclasses import replace

import numpy as np

from hierviz.analysis.evaluation.prior import class_correlation
from hierviz.analysis.evaluation.shrinkage import prior_log_taus
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.catalogue import entry_of
from hierviz.models.logit.posterior import Posterior
from hierviz.models.simulation import draw_truth
from hierviz.results.figures.axes import hidden_axis
from hierviz.results.figures.common import Figure, figure
from hierviz.results.figures.prior import before_and_after_figure
from hierviz.results.figures.views import VIEWS
from hierviz.results.figures.views.base import Marks, Picture
from hierviz.teaching.figures.maps import Maps
from hierviz.teaching.playground.results import Results

HEIGHT = 440
STRIP_HEIGHT = 40
WORLDS_A_ROW = 2


def tree_marks(results: Results) -> Marks:
    """Take marks from the first of the lead model's views with any, by the nodes of the tree on show."""
    if (key := results.lead) is None:
        return Marks()
    snapshot, index = results.shown[key], results.scenario.tree.index
    views = (VIEWS[name] for name in entry_of(results.runs[key].estimator).views)
    marks = next((view.marks(snapshot) for view in views if view.marks), Marks())
    names = snapshot.fitted.hierarchy.names
    places = {node: index.get(names[node], 0) for node in marks.notes}  # a model without the tree has only its top
    notes = {places[node]: note for node, note in marks.notes.items()}
    if key == results.scenario.pooling_model:
        notes |= {index[name]: f"τ held: {tau:g}" for name, tau in results.held.items()}
    return replace(marks, notes=notes, sizes={places[node]: size for node, size in marks.sizes.items()})


def progress_drawing(run: Run, snapshot: Snapshot) -> Picture | None:
    """Draw the first of a run's views that has a small version."""
    views = (VIEWS[name] for name in entry_of(run.estimator).views)
    return snapshot.cached(
        "progress", None, lambda: next((v.small(run, snapshot, HEIGHT) for v in views if v.small), None)
    )


def strip_figure(whole: Figure) -> Figure:
    """Return the first panel of a progress drawing, without its axes."""
    traces = [trace | {"hoverinfo": "skip"} for trace in whole["data"] if trace["yaxis"] == "y"]
    scale = {name: value for name, value in whole["layout"]["yaxis"].items() if name in ("type", "range")}
    margin = dict.fromkeys("lrtb", 0)
    return figure(traces, STRIP_HEIGHT, xaxis=hidden_axis(), yaxis=hidden_axis(**scale), margin=margin)


def prior_figure(results: Results, seed: int) -> Figure:
    """Draw worlds and the classes' correlation under the lead model's prior, and then under its posterior."""
    scenario, key, maps, rng = results.scenario, results.lead or "", Maps(results), np.random.default_rng(seed)
    posterior, plane = results.shown[key].fitted, replace(maps.plane, finest=48)
    assert isinstance(posterior, Posterior)
    held, structure = results.held if key == scenario.pooling_model else {}, posterior.structure
    before = [draw_truth(scenario.estimator(key), scenario.features, held, rng) for _ in range(WORLDS_A_ROW)]
    after = [posterior.one_draw(rng) for _ in range(WORLDS_A_ROW)]
    log_taus = results.runs[key].cached("prior", None, lambda: prior_log_taus(posterior.model))[:100].copy()
    for name, tau in held.items():
        log_taus[:, structure.tau_names.index(name)] = np.log(tau)
    learnt = posterior.draws.latest_log_scales.tau
    order = [posterior.hierarchy.leaves.index(leaf) for leaf in scenario.tree.leaves]
    worlds = [[maps.probabilities(world, plane) for world in side] for side in (before, after)]
    thinned = learnt[:: len(learnt) // 100 + 1]
    correlations = [class_correlation(structure, draws)[np.ix_(order, order)] for draws in (log_taus, thinned)]
    return before_and_after_figure(worlds, correlations, scenario.tree, maps.palette, HEIGHT)
