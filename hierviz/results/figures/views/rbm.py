"""Views of the RBMs."""

import numpy as np

from hierviz.analysis.evaluation import rbm
from hierviz.base.errors import listing
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.rbm.fitted import FittedRBM
from hierviz.results.figures.rbm import branch_figure, node_accuracy_figure, tile_figure
from hierviz.results.figures.traces import Panel, panel_figure
from hierviz.results.figures.views.base import Choices, Control, Marks, Picture, View

TILES = (4, 8)


def curve_panels(model: FittedRBM) -> list[Panel]:
    curves = model.curves.dropna(axis=1, how="all")
    panels = []
    for title, measure, scale in (("error, %", "error", 100), ("log-probability", "log_probability", 1)):
        columns = {"training": f"train_{measure}", "validation": f"validation_{measure}"}
        lines = {side: scale * curves[name].to_numpy() for side, name in columns.items() if name in curves}
        panels.append(Panel(title, lines))
    if "reconstruction" in curves:
        panels.append(Panel("reconstruction error", {"training": curves["reconstruction"].to_numpy()}))
    if "penalty" in curves and curves["penalty"].any():
        panels.append(Panel("orthogonality penalty", {"training": curves["penalty"].to_numpy()}))
    return panels


def _model(snapshot: Snapshot) -> FittedRBM:
    assert isinstance(snapshot.fitted, FittedRBM)
    return snapshot.fitted


def _image_shape(run: Run) -> tuple[int, int] | None:
    """Return the images' shape, also for an upload whose many binary-looking columns make a square."""
    if run.data is not None and run.data.image_shape:
        return run.data.image_shape
    encoder = run.plan.encoder
    side = round(len(encoder.fill) ** 0.5)
    is_square = side >= 8 and side**2 == len(encoder.fill)
    return (side, side) if is_square and encoder.scaling == "unit" and encoder.named else None


def _has_images(run: Run, snapshot: Snapshot) -> bool:
    return _image_shape(run) is not None


def _curves(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    model = _model(snapshot)
    pooled = " They are pooled over the nodes' RBMs." if len(model.network.sites) > 1 else ""
    return Picture(
        "Learning curves",
        f"Validation curves that turn worse while training curves improve mean overfitting.{pooled}",
        panel_figure(curve_panels(model), "epoch", 450, legend=True),
    )


def _small_curves(run: Run, snapshot: Snapshot, height: int) -> Picture:
    figure = panel_figure(curve_panels(_model(snapshot))[:3], "epoch", height, legend=True)
    return Picture("Learning curves", "If the validation curve turns worse, it is overfitting.", figure)


def _cosine_marks(snapshot: Snapshot) -> Marks:
    model = _model(snapshot)
    index, names = model.hierarchy.index, model.structure.tree.names
    cosines = zip(model.structure.nodes, rbm.branch_geometry(model)[1], strict=False)
    notes = {index[names[node]]: f"{cosine:.2f}" for node, cosine in cosines if not np.isnan(cosine)}
    return Marks(notes, meaning="each branch's |cosine| with those above.") if notes else Marks()


def _branches(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    model = _model(snapshot)
    branches, (norms, cosines) = model.structure, rbm.branch_geometry(model)
    is_flat = bool(np.isnan(cosines).all())
    lengths = [f"{name} {norm:.1f}" for name, norm in zip(branches.branch_names, norms, strict=True)]
    further = lengths[len(branches.nodes) :]
    findings = [] if is_flat else [f"Mean |cosine|: {np.nanmean(cosines):.3f}."]
    findings += [f"The lengths for further groups: {listing(further, 8)}."] if further else []
    return Picture(
        "Branch vectors",
        "A long vector sets its branch far apart."
        + ("" if is_flat else " A cosine near 0 means that it adds something new."),
        branch_figure(branches.tree, branches.branch_names[: len(branches.nodes)], norms, cosines),
        " ".join(findings),
    )


def _node_accuracy(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    assert snapshot.held_out is not None
    tree = snapshot.fitted.hierarchy
    return Picture(
        "Where mistakes start",
        "Of the held-out rows that were sent rightly to a group, the share that went on to the right child.",
        node_accuracy_figure(tree, snapshot.held_out.node_accuracy(tree)),
    )


def _filters(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    filters = rbm.strongest_filters(_model(snapshot), TILES[0] * TILES[1])
    how = "The hidden units that matter most for the class. Ink on blue turns one on, and ink on orange turns it off."
    return Picture("Learnt filters", how, tile_figure(filters, _image_shape(run) or (1, 1), TILES[1], 300))


def _shares(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    model = _model(snapshot)
    order = np.argsort(model.structure.nodes)[:21]
    names = [model.structure.tree.names[node] for node in model.structure.nodes[order]]
    how = "The filters, weighted by each branch's vector. A class looks for its own picture plus its group's."
    figure = tile_figure(rbm.branch_images(model)[order], _image_shape(run) or (1, 1), 7, 300, names)
    return Picture("Each branch's share", how, figure)


def _dream_controls(run: Run, snapshot: Snapshot, choices: Choices) -> list[Control]:
    tree = snapshot.fitted.hierarchy
    return [Control("dream", "Class to dream", {leaf: tree.caption(leaf) for leaf in tree.leaves}, tree.leaves[0])]


def _dreams(run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
    model = _model(snapshot)
    samples = rbm.dreams(model, model.hierarchy.leaves.index(choices["dream"]), 3 * TILES[1])
    how = f"{rbm.DREAM_SWEEPS} Gibbs steps from noise, with the class held fixed."
    caveat = "" if model.plan.recipe.generative else "A discriminative RBM never learns p(x), so it dreams noise."
    return Picture("Dreamt samples", how, tile_figure(samples, _image_shape(run) or (1, 1), TILES[1], 240), caveat)


VIEWS = {
    "curves": View(
        _curves,
        applies=lambda run, snapshot: bool(_model(snapshot).curves["train_error"].notna().any()),
        small=_small_curves,
    ),
    "branches": View(_branches, marks=_cosine_marks),
    "node_accuracy": View(
        _node_accuracy, applies=lambda run, snapshot: snapshot.held_out is not None, needs="rows to score"
    ),
    "filters": View(_filters, applies=_has_images, needs="images"),
    "shares": View(_shares, applies=_has_images, needs="images"),
    "dreams": View(_dreams, _dream_controls, _has_images, needs="images"),
}
