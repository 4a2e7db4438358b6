"""The map of a run's whole tree, and the things that it can be coloured by."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from hierviz.analysis.evaluation import by_node
from hierviz.analysis.evaluation.focus import group_of
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.errors import count
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.catalogue import entry_of
from hierviz.results.figures.tree_map import DIVERGING, Colouring, map_figure
from hierviz.results.figures.views.base import Choices, Control, Picture, View

HEIGHT = 325
STRONG_EVIDENCE = 6.0
CLICK = " Click a cell to go there."


class Measure(NamedTuple):
    title: str
    meaning: str
    colouring: Callable[[Run, Snapshot], Colouring]
    applies: Callable[[Run, Snapshot], bool]


def accuracy_colouring(tree: Hierarchy, scored: Predictions) -> Colouring:
    n_rows, shares = (
        by_node.totals(tree, scored.truth),
        by_node.means(tree, scored.truth, scored.truth == scored.predicted),
    )
    notes = [
        f"{own:.0%} right, of {count(n, 'row')}" if n else "No rows" for own, n in zip(shares, n_rows, strict=True)
    ]
    return Colouring(shares, notes, {0.0: "0%", 0.5: "50%", 1.0: "100% right"}, DIVERGING)


def gain_colouring(tree: Hierarchy, own: Predictions, other: Predictions) -> Colouring:
    """Colour by the factor on the right class's probability. Both predictions are of the same rows."""
    n_rows = by_node.totals(tree, own.truth)
    gains = by_node.means(tree, own.truth, own.log_probability - other.log_probability)
    notes = [
        f"{np.expm1(gain):+.0%} probability for the right class, over {count(n, 'row')}" if n else "No rows"
        for gain, n in zip(gains, n_rows, strict=True)
    ]
    end = float(np.clip(np.nanquantile(abs(gains), 0.8), 0.1, 2))
    ticks = {-end: f"{np.expm1(-end):.0%}".replace("-", "−"), 0.0: "0", end: f"{np.expm1(end):+.0%}"}
    return Colouring(gains, notes, ticks, DIVERGING)


def support_colouring(tree: Hierarchy, groups: Mapping[str, tuple[float, str]]) -> Colouring:
    """Colour by the check's evidence for each group, which comes with its finding."""
    evidence, findings = zip(*(groups.get(name, (np.nan, "")) for name in tree.names), strict=True)
    notes = [
        words and f"{words.capitalize()}: evidence {own:.1f}" for own, words in zip(evidence, findings, strict=True)
    ]
    ticks = {-STRONG_EVIDENCE: "contradicted", 0.0: "", STRONG_EVIDENCE: "supported"}
    return Colouring(np.array(evidence, dtype=float), notes, ticks, DIVERGING)


def _by_accuracy(run: Run, snapshot: Snapshot) -> Colouring:
    assert snapshot.held_out is not None
    return accuracy_colouring(snapshot.fitted.hierarchy.collapsed, snapshot.held_out)


def _by_gain(run: Run, snapshot: Snapshot) -> Colouring:
    assert run.twins is not None
    return gain_colouring(snapshot.fitted.hierarchy.collapsed, *run.twins)


def _by_rows(run: Run, snapshot: Snapshot) -> Colouring:
    tree = snapshot.fitted.hierarchy.collapsed
    n_rows = by_node.totals(tree, np.arange(len(tree.leaves)), run.train_counts)
    a_class = n_rows / np.ptp(tree.spans, axis=1)
    most = max(round(a_class.max()), 2)
    ticks = {
        0.0: "0",
        float(np.log1p(middle := round(most**0.5))): f"{middle:,}",
        float(np.log1p(most)): f"{most:,} a class",
    }
    return Colouring(np.log1p(a_class), [count(int(n), "training row") for n in n_rows], ticks)


def _by_tau(run: Run, snapshot: Snapshot) -> Colouring:
    """Colour a group by its own τ, and a class by its group's, which is the one that holds it."""
    model, tree = snapshot.fitted, snapshot.fitted.hierarchy.collapsed
    learnt = dict(zip(model.structure.tau_names, np.median(model.log_taus, axis=0), strict=True))
    logs = np.array([learnt[group_of(tree, name)] for name in tree.names])
    notes = [
        f"{'τ' if below else 'Its group’s τ'} = {np.exp(own):.2g}"
        for own, below in zip(logs, tree.children, strict=True)
    ]
    low, high = logs.min() - 0.05, logs.max() + 0.05
    return Colouring(
        logs, notes, {float(low): f"alike, {np.exp(low):.2g}", float(high): f"{np.exp(high):.2g}, distinct"}
    )


def _has_taus(run: Run, snapshot: Snapshot) -> bool:
    return run.estimator.uses_tree and "shrinkage" in entry_of(run.estimator).views


MEASURES = {
    "accuracy": Measure(
        "Accuracy",
        "How often a node's held-out rows get exactly the right class.",
        _by_accuracy,
        lambda run, snapshot: snapshot.held_out is not None,
    ),
    "tau": Measure("τ", "A small τ pulls a group's children together.", _by_tau, _has_taus),
    "rows": Measure(
        "Rows a class", "Training rows for each class.", _by_rows, lambda run, snapshot: run.data is not None
    ),
    "gain": Measure(
        "Tree's gain",
        "How much more probability the right class gets than with no tree.",
        _by_gain,
        lambda run, snapshot: run.twins is not None and snapshot.fitted.gives_probabilities,
    ),
}


def map_picture(tree: Hierarchy, node: str, colouring: Colouring, meaning: str) -> Picture:
    """Draw a collapsed tree from the selected node, or from a selected class's group."""
    top = tree.index.get(group_of(tree, node), 0)
    return Picture("The tree", meaning + CLICK, map_figure(tree, top, colouring, HEIGHT, node))


def measures_of(run: Run, snapshot: Snapshot) -> dict[str, str]:
    return {name: measure.title for name, measure in MEASURES.items() if measure.applies(run, snapshot)}


def _controls(run: Run, snapshot: Snapshot, choices: Choices) -> list[Control]:
    measures, names = measures_of(run, snapshot), snapshot.fitted.hierarchy.collapsed.names
    return [
        Control("colour", "", measures, next(iter(measures))),
        Control("node", "", dict(zip(names, names, strict=True)), names[0]),
    ]


def _map(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    measure = MEASURES[choices["colour"]]
    return map_picture(
        snapshot.fitted.hierarchy.collapsed, choices["node"], measure.colouring(run, snapshot), measure.meaning
    )


VIEWS = {
    "map": View(_map, _controls, lambda run, snapshot: bool(measures_of(run, snapshot)), "rows, or a τ for each node")
}
