"""Pictures of the lessons' toys."""

from collections.abc import Iterable

import numpy as np

from hierviz.base.arrays import Array
from hierviz.results.figures.axes import axis, hidden_axis, log_axis, top_legend
from hierviz.results.figures.common import Figure, dots, dots_at, figure, line, png, polyline, shaded_band
from hierviz.results.figures.palette import ACCENT, CONTRAST, INK, MUTED, PAGE, palette_of
from hierviz.results.figures.pooling import arrow, crosses, mark_sizes
from hierviz.results.figures.regions import chance_image
from hierviz.teaching.lessons.toys import colonies, funnel, machine, penguins

HEIGHT = 440
_BLUE, _ORANGE = (np.array(list(bytes.fromhex(colour[1:]))) for colour in (ACCENT, CONTRAST))
_SLATE = np.array([74, 85, 104])
"""The digits' ink. Black ink would run into a dark page where a digit touches its tile's edge."""
_RED = "#d5432f"


def colonies_figure(state: colonies.Colonies, *, with_pooled: bool = True, with_truth: bool = True) -> Figure:
    places, sizes = np.arange(len(colonies.EGGS)), mark_sizes(colonies.EGGS)
    eggs, reach = np.concatenate(state.eggs), 1.1 * max(abs(state.averages).max(), abs(state.truth).max(), 2.5)
    traces = [dots(np.repeat(places, colonies.EGGS) - 0.3, eggs, "an egg", {"color": MUTED, "size": 4, "opacity": 0.5})]
    averages, estimates = (np.column_stack([places, own]) for own in (state.averages, state.estimates))
    if with_pooled:
        traces += [
            arrow(start, end, ACCENT, size, reach / 9)
            for start, end, size in zip(averages, estimates, sizes, strict=True)
        ]
    hollow = {"color": PAGE, "size": 11 if with_pooled else sizes, "line": {"color": ACCENT, "width": 2}, "opacity": 1}
    traces.append(dots_at(averages, "its own average", hollow))
    if with_pooled:
        traces.append(dots_at(estimates, "the estimate", {"color": ACCENT, "size": sizes, "opacity": 1}))
    if with_truth:
        traces.append(crosses(np.column_stack([places, state.truth]), ["the truth"] * len(places), CONTRAST))
    x = axis(
        "eggs weighed in each colony", tickvals=places.tolist(), ticktext=list(map(str, colonies.EGGS)), tickangle=0
    )
    return _of_masses(traces, x, reach, state.used_tau if with_pooled else None)


def imagined_figure(state: colonies.Colonies) -> Figure:
    masses = state.used_tau * state.standard
    means = dots(np.arange(len(masses)), masses, "a colony", {"color": ACCENT, "size": 14})
    return _of_masses([means], axis("imagined colonies", showticklabels=False), 8.5, state.used_tau)


def _of_masses(traces: list[Figure], x: Figure, reach: float, tau: float | None) -> Figure:
    bands = [] if tau is None else [shaded_band("rgba(59,125,216,0.13)", xref="paper", x0=0, x1=1, y0=-tau, y1=tau)]
    x = x | {"showgrid": False, "range": [-0.8, len(colonies.EGGS) - 0.3]}
    y = axis("grams from the usual mass", range=[-reach, reach], zeroline=True, showgrid=False)
    return figure(traces, HEIGHT, xaxis=x, yaxis=y, shapes=bands)


def belief_figure(state: colonies.Colonies, *, with_posterior: bool = True) -> Figure:
    taus, top = colonies.TAUS, 1.08 * state.posterior.max()
    traces = [line(taus, state.prior, MUTED, 2.5, name="prior", fill="tozeroy")]
    if with_posterior:
        traces.append(line(taus, state.posterior, ACCENT, 2.5, name="posterior", fill="tozeroy"))
        traces.append(line([state.spread] * 2, [0, top], CONTRAST, 2, "dash", name="truth"))
    x, y = log_axis("τ, in grams", 0.1, 10, showgrid=False), hidden_axis(range=[0, top])
    legend = top_legend()["legend"] | {"font": {"size": 14}}
    return figure(traces, HEIGHT, xaxis=x, yaxis=y, showlegend=True, legend=legend)


def funnel_figure(state: funnel.Funnel) -> Figure:
    axes = np.array([np.linspace(-9, 9, 201), np.linspace(-4.2, 3.2, 201)])
    weight, log_tau = np.meshgrid(*axes)
    shape = np.exp((funnel.log_density(weight, log_tau) + log_tau) / 2)  # each row at its own height, to show the mouth
    points, last = state.points, state.walked[-1]
    traces = [
        chance_image(0.45 * shape, _BLUE, axes),
        polyline(points[-12:], MUTED, 1.2),
        dots_at(points, "a draw", {"color": INK, "size": 5, "opacity": 0.6}),
        dots_at(state.divergences, "diverged", {"color": _RED, "size": 10, "symbol": "x"}),
    ]
    if state.sampler == "slice":
        traces += [
            polyline(last.tried[:2], CONTRAST, 4),
            dots_at(last.tried[2:], "refused", {"color": PAGE, "size": 10, "line": {"color": CONTRAST, "width": 2}}),
        ]
    else:
        colour = _RED if last.has_diverged else CONTRAST
        traces.append(
            polyline(last.tried.clip(-50, 50), colour, 2.5, mode="lines+markers", marker={"size": 7, "color": colour})
        )
    traces.append(dots_at(points[-1:], "here", {"color": INK, "size": 15, "line": {"color": PAGE, "width": 2}}))
    ticks = [0.03, 0.1, 0.3, 1, 3, 10]
    x = axis("weight", range=axes[0, [0, -1]].tolist(), showgrid=False)
    y = axis("τ, on a log scale", range=axes[1, [0, -1]].tolist(), scaleanchor=False, showgrid=False)
    y |= {"tickvals": np.log(ticks).tolist(), "ticktext": [f"{tick:g}" for tick in ticks]}
    parts = [
        {"x": 8.5, "y": at, "text": name, "showarrow": False, "xanchor": "right"}
        for name, at in (("the mouth", 2.8), ("the neck", -2.5))
    ]
    return figure(traces, HEIGHT, xaxis=x, yaxis=y, annotations=parts)


def machine_figure(state: machine.ToyRBM) -> Figure:
    """Draw a row of tiles for each phase so far, and the weights. The first three have a tile for each image."""
    update, side = state.update, machine.SIDE
    hidden = np.kron(update.hidden.reshape(-1, 2, 4), np.pad(np.ones((7, 7)), (0, 1)))
    rows = {
        "data": machine.images().reshape(-1, side, side),
        "hidden units": np.pad(hidden, ((0, 0), (8, 8), (0, 0))),
        "reconstruction": update.reconstruction.reshape(-1, side, side),
        "change in the weights": update.change.reshape(-1, side, side) / 0.3,
        "weights of each unit": update.weights.reshape(-1, side, side) / max(np.quantile(abs(update.weights), 0.98), 1),
    }
    traces, pitch, drop = [], 1.12, 1.55
    for row, tiles in enumerate(rows.values()):
        is_shown, is_signed = row <= state.phase or row == len(machine.PHASES), row >= machine.CHANGE
        for column, tile in enumerate(tiles):
            size = 1 / (8 * side)
            placed = {"x0": pitch * column, "y0": drop * row, "dx": size, "dy": size, "hoverinfo": "skip"}
            pixels = _tile(tile if is_shown else None, is_signed=is_signed)
            traces.append({"type": "image", "source": png(pixels)} | placed)
    names = [f"<b>{name}</b>" if row == state.phase else name for row, name in enumerate(rows)]
    above = {"x": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    titles = [above | {"text": name, "y": drop * row} for row, name in enumerate(names)]
    y = hidden_axis(range=[drop * len(rows) - 0.5, -0.5], scaleanchor="x", constrain="domain", constraintoward="top")
    x = hidden_axis(range=[-0.1, pitch * machine.N_IMAGES], constrain="domain", constraintoward="left")
    between = drop * (machine.CHANGE - 1) + pitch
    divider = {"type": "line", "x0": 0, "x1": x["range"][1], "y0": between, "y1": between, "line": {"color": INK}}
    margin = dict.fromkeys("lrtb", 2)
    return figure(traces, HEIGHT, xaxis=x, yaxis=y, shapes=[divider], annotations=titles, margin=margin)


def _tile(values: Array | None, *, is_signed: bool) -> Array:
    """Paint ink on paper, or blue for positive and orange for negative. None is an empty place."""
    size = 8 * machine.SIDE
    if values is None:
        return np.full((size, size, 4), [138, 143, 152, 25])
    large = np.kron(values, np.ones((size // len(values),) * 2))[..., None]
    colour, strength = np.where(large > 0, _BLUE, _ORANGE) if is_signed else _SLATE, abs(large).clip(0, 1)
    return np.broadcast_to(strength * colour + (1 - strength) * 238, (size, size, 3))


def bills_figure(state: penguins.Penguins, *, with_estimates: bool = True) -> Figure:
    tree, palette = state.tree, palette_of(state.tree)
    classes, birds = list(tree.leaves), state.birds.iloc[:, :2]

    def looks(names: Iterable[str]) -> dict[str, list[str]]:
        return palette.marker([tree.index[name] for name in names])

    traces = [dots_at(birds.to_numpy(), list(birds.index), looks(birds.index) | {"size": 8, "opacity": 0.6})]
    points = (state.estimates if with_estimates else birds.groupby(level=0).mean()).iloc[:, :2]
    named, sizes = list(points.index), [26 if name == penguins.UNSEEN else 17 for name in points.index]
    if with_estimates:
        for female, male in zip(classes[::2], classes[1::2], strict=True):
            traces.append(polyline(points.loc[[female, male]].to_numpy(), MUTED, 2))
        traces.append(dots_at(points.to_numpy(), named, looks(named) | {"size": sizes, "opacity": 1}))
        truth = state.truth.iloc[:, :2]
        gap = [(points.loc[penguins.UNSEEN].iloc[0], depth) for depth in (state.depth(), state.true_depth)]
        gap.append(truth.loc[penguins.UNSEEN])
        traces += [polyline(gap, CONTRAST, 2.5, dash="dot"), crosses(truth.to_numpy(), classes, INK)]
    labels = []
    for name, (length, depth) in zip(named, points.to_numpy().tolist(), strict=True):
        shift = -26 if "female" in name or name == penguins.UNSEEN else 24
        labels.append({"x": length, "y": depth, "text": f"<b>{name}</b>", "showarrow": False, "yshift": shift})
    x = axis("bill length, mm", range=[33, 56], showgrid=False)
    y = axis("bill depth, mm", range=[13, 21], showgrid=False)
    return figure(traces, HEIGHT, xaxis=x, yaxis=y, annotations=labels)
