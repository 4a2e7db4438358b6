"""The tree as an outline with one row a node, so that a chart of the nodes can stand beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hierviz.analysis.evaluation.focus import below
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.structure import Structure
from hierviz.results.figures.axes import hidden_axis
from hierviz.results.figures.common import Figure, Trace, dots, figure, node_text, packed, polyline, shaded_band, text
from hierviz.results.figures.palette import INK, MUTED, palette_of

MOST_ROWS = 60
ROWS_WITH_LEAVES = 17
_LEAF_DOTS = 14
_TREE_WIDTH = 0.5
_INDENT = 0.085


class _Further(NamedTuple):
    name: str
    depth: int
    members: str


@dataclass(frozen=True)
class Outline:
    tree: Hierarchy
    rows: dict[int, int]
    """The row of each node that is drawn."""
    further: Mapping[int, "_Further"] = field(default_factory=dict)
    """The families that the tree itself lacks, by numbers past its own. They follow it, each tree from the margin."""

    @classmethod
    def of(cls, tree: Hierarchy, *, leaves: bool = False, top: int = 0, most: int = MOST_ROWS) -> "Outline":
        """Lay out a tree from `top`. A larger one shows its leaves as dots, and a huge one only its upper groups."""
        has_leaves = leaves or len(tree) <= ROWS_WITH_LEAVES
        nodes = [node for node in below(tree, top) if has_leaves or tree.children[node]]
        upper = sorted(sorted(nodes, key=lambda node: tree.depths[node])[:most])
        return cls(tree, {node: row for row, node in enumerate(upper)})

    def with_families(self, structure: Structure) -> "Outline":
        further: dict[int, _Further] = {}
        beyond = [
            (group, family) for group, family in enumerate(structure.families) if family.name not in self.tree.index
        ]
        for group, family in sorted(sorted(beyond, key=lambda item: item[1].depth)[:MOST_ROWS]):
            names = (structure.branch_names[branch] for branch in np.flatnonzero(structure.tau_index == group))
            members = ", ".join(name.removeprefix(f"{structure.tree_names[family.tree]}: ") for name in names)
            further[len(self.tree) + group] = _Further(family.name, family.depth, members)
        return Outline(self.tree, self.rows | {node: row for row, node in enumerate(further, len(self.rows))}, further)

    @property
    def names(self) -> dict[int, str]:
        return {node: self.further[node].name if node in self.further else self.tree.names[node] for node in self.rows}

    def figure(
        self,
        beside: list[Trace],
        captions: Mapping[int, str],
        sizes: Mapping[int, float],
        selected: int | None = None,
        **layout: Any,
    ) -> Figure:
        """Draw the tree, with `beside` on the axis x2. Nodes with a size are filled, and report clicks by name."""
        has_dots = len(self.rows) < len(self.tree) or bool(self.further)
        height = 70 + len(self.rows) * int(np.clip(330 / len(self.rows), 33 if has_dots else 21, 48))
        highlight = []
        if selected is not None and (row := self.rows.get(selected)) is not None:
            highlight = [shaded_band("rgba(59,125,216,0.1)", xref="paper", x0=0, x1=1, y0=row - 0.45, y1=row + 0.55)]
        beside = [trace | {"xaxis": "x2"} for trace in beside]
        return figure(
            [*self._traces(captions, sizes), *self._further_traces(captions, sizes), *beside],
            height,
            xaxis=hidden_axis(domain=[0, _TREE_WIDTH], range=[-0.05, 1]),
            yaxis=hidden_axis(range=[len(self.rows) - 0.3, -0.6]),
            shapes=highlight,
            **layout,
        )

    def _traces(self, captions: Mapping[int, str], sizes: Mapping[int, float]) -> list[Trace]:
        tree, palette = self.tree, palette_of(self.tree)
        rows = {node: row for node, row in self.rows.items() if node not in self.further}
        depths = {node: tree.depths[node] - tree.depths[min(rows)] for node in rows}
        indent = min(_INDENT, 0.35 / max(*depths.values(), 1))
        x = {node: depth * indent for node, depth in depths.items()}
        elbows = [
            corner
            for node in rows
            if (parent := tree.parents[node]) in rows
            for corner in ((x[parent], rows[parent]), (x[parent], rows[node]), (x[node], rows[node]), (np.nan, np.nan))
        ]
        names = [tree.names[node] for node in rows]
        marker = {
            "size": [sizes.get(node, 8) for node in rows],
            "color": [palette.colours[node] for node in rows],
            "symbol": [
                "circle" if node in sizes else "circle-open" if tree.children[node] else palette.symbols[node]
                for node in rows
            ],
            "opacity": 1,
            "line": {"width": 0},
        }
        clicks = {"customdata": [name if node in sizes else None for node, name in zip(rows, names, strict=True)]}
        labels = [f"{node_text(tree, tree.names[node], 22)}  {captions.get(node, '')}" for node in rows]
        hidden = [
            (leaf, x[node] + 0.065 + 0.036 * position, rows[node] + 0.42)
            for node in rows
            for position, leaf in enumerate(
                [c for c in tree.children[node] if not tree.children[c] and c not in rows][:_LEAF_DOTS]
            )
        ]
        leaves = [leaf for leaf, *_ in hidden]
        leaf_marker, leaf_names = {"size": 7} | palette.marker(leaves), [node_text(tree, tree.names[n]) for n in leaves]
        return [
            polyline(elbows, MUTED, 1),
            dots([h[1] for h in hidden], [h[2] for h in hidden], leaf_names, leaf_marker),
            _words(list(x.values()), list(rows.values()), labels, {"color": INK}),
            dots(list(x.values()), list(rows.values()), [node_text(tree, name) for name in names], marker, **clicks),
        ]

    def _further_traces(self, captions: Mapping[int, str], sizes: Mapping[int, float]) -> list[Trace]:
        if not self.further:
            return []
        names, depths, members = zip(*self.further.values(), strict=True)
        x, rows = np.minimum(np.multiply(depths, _INDENT), 0.35), np.array([self.rows[node] for node in self.further])
        marker = {"size": [sizes[node] for node in self.further], "color": MUTED, "opacity": 1, "line": {"width": 0}}
        labels = [f"{text(own.name, 22)}  {captions[node]}" for node, own in self.further.items()]
        hover = [f"{text(name)}<br>{text(own, 200)}" for name, own in zip(names, members, strict=True)]
        return [
            _words(x, rows, labels, {"color": INK}),
            _words(x, rows + 0.42, [text(own, 34) for own in members], {"color": MUTED, "size": 11}),
            dots(x, rows, hover, marker, customdata=list(names)),
        ]


def _words(x: Any, rows: Any, labels: list[str], font: dict[str, Any]) -> Trace:
    trace = {"type": "scatter", "mode": "text", "x": packed(np.add(x, 0.05)), "y": packed(rows), "text": labels}
    return trace | {"textposition": "middle right", "textfont": font, "hoverinfo": "skip"}


def marker_sizes(values: Mapping[int, float]) -> dict[int, float]:
    """Size the markers so that their area grows with the value."""
    largest = max(max(values.values(), default=1.0), 1e-30)
    return {node: 6 + 16 * float(np.sqrt(value / largest)) for node, value in values.items()}
