"""The Fit page's charts, for notebooks and scripts."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hierviz.base.arguments import check_choice
from hierviz.base.errors import InputError, listing
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.frames import as_table
from hierviz.data.tables.labels import locate_rows
from hierviz.data.tables.splits import Split
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import FULL, Snapshot, score
from hierviz.models.catalogue import entry_of
from hierviz.models.estimator import TreeClassifier
from hierviz.results.figures.common import in_ink, text
from hierviz.results.figures.views import VIEWS
from hierviz.results.figures.views.base import Control, Picture

if TYPE_CHECKING:
    import plotly.graph_objects as go

DARK_INK = "#31333f"
TITLE_HEIGHT = 100


def plot(model: TreeClassifier | Run, chart: str, X: Any = None, y: Any = None, **choices: Any) -> go.Figure:
    """Draw one of the Fit page's charts, as a Plotly figure.

    Parameters
    ----------
    model : estimator or Run
        A fitted model, or a run from `load_run`.
    chart : str
        Every model has "map", "regions", "confusion", "calibration" and "coverage". The logit models have
        "shrinkage", "traces", "coefficients" and, with ARD, "relevance". corMNL has "pooling",
        and with `also` "trees". corLDA has "means", "lambda" and "shrinkage". A blend's `members_` have their own.
        The RBMs have "curves", "branches" or "node_accuracy", and on images "filters", "shares" and "dreams".
    X, y : array-like, default=None
        The rows to mark on "regions", to score in "confusion", "calibration", "coverage" and "node_accuracy", or that
        the model was trained on for "pooling" and "means". None takes what a run has saved.
    **choices : dict
        The chart's controls, such as `node="birds"`, or `across="length", up="mass"`.
    """
    run = model if isinstance(model, Run) and X is None else _as_run(model, X, y)
    check_choice("chart", chart, ("map", *entry_of(run.estimator).views))
    view, snapshot = VIEWS[chart], run.snapshot
    if snapshot is None or not view.applies(run, snapshot):
        raise InputError(f"The chart {listing([chart])} needs {view.needs}.")
    chosen: dict[str, Any] = {}
    while control := next((c for c in view.controls(run, snapshot, chosen) if c.name not in chosen), None):
        chosen[control.name] = (
            _option(control, choices.pop(control.name)) if control.name in choices else control.default
        )
    if choices:
        raise InputError(f"This chart has no choice {listing(choices)}. It has {listing(chosen) or 'none'}.")
    return _as_figure(view.drawing(run, snapshot, chosen))


def _as_run(model: TreeClassifier | Run, X: Any, y: Any) -> Run:
    """Wrap a model in a run, whose rows are both training and held-out ones, since each chart shows one kind."""
    if isinstance(model, Run):
        model = model.model
    if not isinstance(model, TreeClassifier):
        raise InputError("`plot` takes one of hierviz's fitted estimators, or a run from `load_run`.")
    check_is_fitted(model)
    if (X is None) != (y is None):
        raise InputError("Give both `X` and `y`, or neither.")
    fitted, tree = model.fitted_, model.hierarchy
    data = split = held_out = None
    if X is not None:
        X = as_table(X)
        data = Dataset(X, as_labels(np.array(tree.names, dtype=object)[locate_rows(X, y, tree)]), tree)
        split = Split(np.arange(len(data)), np.arange(len(data)))
        held_out, _ = score(fitted, data, split.test, FULL)
    run = Run(fitted.plan, data, split, "")
    run.snapshot = Snapshot(fitted, fitted.diagnostics, held_out)
    return run


def _option(control: Control, wanted: Any) -> Any:
    """Find a control's value, which is given as itself or by its caption."""
    if control.options is None or wanted in control.options:
        return wanted
    by_caption = {caption: value for value, caption in control.options.items()}
    check_choice(control.name, wanted, by_caption)
    return by_caption[wanted]


def _as_figure(drawing: Picture) -> go.Figure:
    """Make a Plotly figure with the colours and the title that a page would give it."""
    import plotly.graph_objects as go

    figure = go.Figure(in_ink(drawing.figure, DARK_INK))
    figure.for_each_trace(lambda trace: trace.update(showlegend=False), _is_unnamed)
    how_to_read = "<br>".join(text(line, 200) for line in textwrap.wrap(drawing.how_to_read, 110))
    place = {"x": 0, "y": 1, "yref": "container", "yanchor": "top", "pad": {"t": 24, "l": 8}}
    title = {"text": text(drawing.title), "subtitle": {"text": how_to_read}, **place}
    room = {"margin_t": TITLE_HEIGHT, "height": figure.layout.height + TITLE_HEIGHT}
    return figure.update_layout(title=title, template="plotly_white", **room)


def _is_unnamed(trace: Any) -> bool:
    return "showlegend" in trace and trace.name is None
