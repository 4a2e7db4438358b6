"""A fitted model's predictions for the rows of a table, beside those rows. They are made a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.acceptance import Acceptance
from hierviz.analysis.evaluation.confidence import deepest_sure_node, group_probabilities, node_probabilities
from hierviz.analysis.evaluation.shortlist import Shortlist
from hierviz.analysis.evaluation.titles import with_titles
from hierviz.base.arguments import check_whole
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.base.text import fresh
from hierviz.data.trees import further
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.held_out import GROUP_TITLE
from hierviz.models.lda.fitted import UNLIKE
from hierviz.results.exports.new_rows import Chunk, NewRows
from hierviz.results.exports.tables import beside_own_columns, csv_text

CONFIDENCE = 0.8
_TITLES = {"predicted class": "predicted title", "sure node": "sure node's title"} | GROUP_TITLE


@dataclass(frozen=True)
class Layout:
    """What a table of predictions holds."""

    confidence: float = CONFIDENCE
    """The probability that the sure node must reach."""
    top: int | None = None
    """How many of the likeliest classes to list. None gives the probability of every node of every tree."""
    acceptance: Acceptance | None = None
    cautions: Sequence[str] = ()
    """The run's warnings. With the rows' own they fill a last column, the only place that stays with a table."""

    def __post_init__(self) -> None:
        if not 0 < self.confidence <= 1:
            raise InputError(f"The confidence must be above 0 and at most 1, not {self.confidence:g}.")
        if self.top is not None:
            check_whole("--top", self.top, 1)


def predict_table(rows: NewRows, layout: Layout = Layout()) -> pd.DataFrame:
    return pd.concat([chunk_table(rows, chunk, layout) for chunk in rows.chunks()], ignore_index=True)


def predictions_csv(rows: NewRows, layout: Layout) -> Iterator[tuple[Chunk, str]]:
    """Yield each chunk with its lines of CSV. The first has the header too."""
    for chunk in rows.chunks():
        yield chunk, csv_text(chunk_table(rows, chunk, layout), with_header=chunk.rows.start == 0)


def chunk_table(rows: NewRows, chunk: Chunk, layout: Layout) -> pd.DataFrame:
    """Return the user's columns, then the class, the deepest sure node and the probabilities."""
    model, tree = rows.model, rows.model.hierarchy
    added = {"predicted class": np.array(tree.leaves, dtype=object)[chunk.probabilities.argmax(axis=1)]}
    parts = []
    if model.gives_probabilities:
        nodes = node_probabilities(chunk.probabilities, tree)
        added |= _how_sure(chunk, nodes, tree, layout)
        if layout.top is None:
            parts.append(_every_node(chunk.probabilities, nodes, tree, model.plan.estimator.also))
        else:
            parts.append(Shortlist.from_probabilities(chunk.probabilities, layout.top).table(tree))
    if warnings := [*layout.cautions, *(notice for notice in rows.notices if notice.kind == "warning")]:
        parts.append(pd.DataFrame({"warning": np.full(len(chunk.probabilities), " ".join(warnings), dtype=object)}))
    predicted = pd.concat([with_titles(pd.DataFrame(added), tree, _TITLES), *parts], axis=1)
    return beside_own_columns(rows.table, chunk.rows, predicted)


def _how_sure(chunk: Chunk, nodes: Array, tree: Hierarchy, layout: Layout) -> dict[str, Array]:
    sure = deepest_sure_node(nodes, tree, layout.confidence)
    columns = {"probability": chunk.probabilities.max(axis=1).round(6)}
    if layout.acceptance is not None:
        columns["accepted"] = layout.acceptance.accepts(chunk.confidence)
    if chunk.novelty is not None:
        sure = np.where(chunk.novelty[UNLIKE], 0, sure)  # its probabilities assume that it is of some class
    columns["sure node"] = np.array(tree.names, dtype=object)[sure]
    columns["sure node's probability"] = nodes[np.arange(len(sure)), sure].round(6)
    if chunk.novelty is not None:
        columns |= {str(name): column.to_numpy() for name, column in chunk.novelty.round(6).items()}
    return columns


def _every_node(leaves: Array, nodes: Array, tree: Hierarchy, also: Sequence[Hierarchy]) -> pd.DataFrame:
    by_level = sorted(range(1, len(tree)), key=lambda node: tree.depths[node])
    names, chances = [tree.names[node] for node in by_level], nodes[:, by_level]
    if groups := _further_groups(tree, also):
        names, chances = [*names, *groups], np.hstack([chances, group_probabilities(leaves, list(groups.values()))])
    return pd.DataFrame(chances.round(6), columns=[f"p({name})" for name in names])


def _further_groups(main: Hierarchy, also: Sequence[Hierarchy]) -> dict[str, Array]:
    """Return the classes of each group that is not in the drawn tree, and those that a further tree leaves out."""
    groups = {main.all_names[node]: main.members[node] for node in range(len(main), len(main.all_names))}
    for title, tree in zip(further.checked_names(also, main), also, strict=True):
        classes, is_flat = further.positions(tree, main), further.groups_of(tree, main) == [0]
        for node, children in enumerate(tree.drawing.below()):
            if children and (node or is_flat):
                name = f"{title}: {tree.all_names[node]}" if node else title
                groups[fresh(name, main.index)] = classes[tree.members[node]]
        if len(classes) < len(main.leaves):
            groups[fresh(f"{title}: left out", groups)] = np.setdiff1d(np.arange(len(main.leaves)), classes)
    return groups
