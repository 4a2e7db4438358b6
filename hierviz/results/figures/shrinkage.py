"""The logit models' pictures of shrinkage: τ on the tree, children about their parent, and features by σ."""

from collections.abc import Mapping

import numpy as np

from hierviz.analysis.evaluation.focus import below
from hierviz.analysis.evaluation.shrinkage import UNMOVED, FamilyCoefficients, NodeScale, bracketed
from hierviz.base.arrays import Array
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.structure import Structure
from hierviz.results.figures.axes import axis, log_axis, named_axis, top_legend
from hierviz.results.figures.common import Figure, dots, figure, interval_bars, node_text, text
from hierviz.results.figures.palette import ACCENT, CONTRAST, FAINT, INK, MUTED, palette_of, series_colour
from hierviz.results.figures.tree import Outline, marker_sizes

MOST_GROUPS = 12


def shrinkage_figure(
    tree: Hierarchy, structure: Structure, scales: list[NodeScale], truth: Mapping[str, float], selected: str
) -> Figure:
    outline = outline_around(tree, selected).with_families(structure)
    index = {name: node for node, name in outline.names.items()}
    drawn = {index[scale.name]: scale for scale in scales if scale.name in index}
    rows = np.array([outline.rows[node] for node in drawn])
    prior, posterior = (
        np.reshape([getattr(s, side) for s in drawn.values()], (-1, 5)) for side in ("prior", "posterior")
    )
    hover = [
        f"{node_text(tree, s.name)}<br>τ = {s.median:.3g}{bracketed(s.posterior[0], s.posterior[4], '.2g')}"
        f"<br>{s.reading}"
        for s in drawn.values()
    ]
    symbols = ["circle-open" if s.reading == UNMOVED else "circle" for s in drawn.values()]
    marker = {"size": 10, "color": ACCENT, "symbol": symbols}
    cross = {"size": 10, "color": CONTRAST, "symbol": "x-thin", "line": {"width": 2.5, "color": CONTRAST}}
    true_rows = {outline.rows[node]: truth[s.name] for node, s in drawn.items() if s.name in truth}
    legend = {} if np.isnan(posterior).any() else {"name": "posterior, 95%"}
    beside = [
        interval_bars(prior[:, 0], prior[:, 4], rows, FAINT, 16, name="prior, 95%"),
        interval_bars(posterior[:, 0], posterior[:, 4], rows, ACCENT, 2.5, **legend),
        dots(posterior[:, 2], rows, hover, marker, customdata=[s.name for s in drawn.values()]),
        dots(list(true_rows.values()), list(true_rows), "true τ", cross, name="true τ"),
    ]
    ends = np.concatenate(
        [prior[:, [0, 4]].ravel(), posterior[np.isfinite(posterior)], list(true_rows.values()), [1.0]]
    )
    span = np.log10([ends.min() / 1.15, ends.max() * 1.15]).tolist()
    x = log_axis("← alike     τ     distinct →", ends.min(), ends.max(), domain=[0.53, 1], anchor="y", range=span)
    captions = {node: f"<b>τ {scale.median:.2g}</b>" for node, scale in drawn.items()}
    sizes = marker_sizes({node: scale.median for node, scale in drawn.items()})
    return outline.figure(beside, captions, sizes, index.get(selected), xaxis2=x, **top_legend())


def outline_around(tree: Hierarchy, selected: str) -> Outline:
    """Lay out a small tree whole. Of a larger one, take the selected group or, if it holds no other, its parent."""
    if len(tree.inner_nodes) <= MOST_GROUPS:
        return Outline.of(tree)
    node = tree.index.get(selected, 0)
    has_groups = any(len(tree.children[own]) > 1 for own in below(tree, node)[1:])
    top = node if has_groups else max(tree.parents[node], 0)
    depths = [tree.depths[own] - tree.depths[top] for own in below(tree, top) if tree.children[own]]
    down_to = np.bincount(depths).cumsum()
    whole_levels = max(down_to[down_to <= MOST_GROUPS].max(), down_to[:2].max())
    return Outline.of(tree, top=top, most=min(whole_levels, 2 * MOST_GROUPS))


def family_figure(family: FamilyCoefficients, tree: Hierarchy) -> Figure:
    rows, palette = np.arange(len(family.features)), palette_of(tree)
    tick = {"symbol": "line-ns", "size": 16, "line": {"width": 2, "color": INK}}
    traces = [
        interval_bars(
            family.parent - family.half_width, family.parent + family.half_width, rows, FAINT, 18, name="prior, 95%"
        ),
        dots(family.parent, rows, "parent", tick, name="parent"),
    ]
    for number, (child, coefficients) in enumerate(zip(family.children[:40], family.coefficients, strict=False)):
        marker = {"color": series_colour(number), "symbol": "circle-open-dot", "size": 9}
        if (node := tree.index.get(child)) is not None:
            marker |= {"color": palette.colours[node], "symbol": palette.symbols[node]}
        legend = {"name": node_text(tree, child, 20)} if len(family.children) <= 8 else {}
        hover = [f"{node_text(tree, child)}: {value:.3g}" for value in coefficients]
        traces.append(dots(coefficients, rows, hover, marker, **legend))
    features = named_axis(family.features, range=[len(rows) - 0.5, -0.5])
    return figure(traces, 400, xaxis=axis("coefficient", zeroline=True), yaxis=features, **top_legend())


def relevance_figure(features: list[str], quantiles: Array) -> Figure:
    rows = np.arange(len(features))
    hover = [f"{text(name)}: σ = {median:.3g}" for name, median in zip(features, quantiles[:, 2], strict=True)]
    traces = [
        interval_bars(quantiles[:, 0], quantiles[:, 4], rows, MUTED, 1.5),
        dots(quantiles[:, 2], rows, hover, {"color": ACCENT, "size": 9}),
    ]
    sigma, names = (
        log_axis("σ", np.nanmin(quantiles), np.nanmax(quantiles)),
        named_axis(features, range=[len(rows) - 0.5, -0.5]),
    )
    return figure(traces, max(70 + 20 * len(rows), 220), xaxis=sigma, yaxis=names)
