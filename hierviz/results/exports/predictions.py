"""A fitted model's predictions for the rows of a table, beside those rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation.by_class import about_intervals, headline_table
from hierviz.analysis.evaluation.confidence import deepest_sure_node, group_probabilities, node_probabilities
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.analysis.evaluation.titles import with_titles
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, count
from hierviz.base.text import fresh
from hierviz.data.tables.copies import find_copies, find_units
from hierviz.data.trees import further
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.held_out import GROUP_TITLE
from hierviz.models.lda.fitted import UNLIKE
from hierviz.results.exports.new_rows import NewRows
from hierviz.results.exports.tables import unused_name

CONFIDENCE = 0.8


def predict_table(rows: NewRows, confidence: float = CONFIDENCE, cautions: Sequence[str] = ()) -> pd.DataFrame:
    """Return the user's columns then the class, the deepest sure node and the probability of every node of every tree.

    The run's `cautions` and the rows' warnings fill a last column, the only place that stays with a table.
    """
    if not 0 < confidence <= 1:
        raise InputError(f"The confidence must be above 0 and at most 1, not {confidence:g}.")
    model, tree, table, leaves = rows.model, rows.model.hierarchy, rows.table, rows.probabilities
    nodes = node_probabilities(leaves, tree)

    added = {"predicted class": np.array(tree.leaves, dtype=object)[leaves.argmax(axis=1)]}
    if model.gives_probabilities:
        sure = deepest_sure_node(nodes, tree, confidence)
        if model.can_tell_novelty:
            sure = np.where(rows.novelty[UNLIKE], 0, sure)  # its probabilities assume that it is of some class
        added |= {
            "probability": leaves.max(axis=1).round(6),
            "sure node": np.array(tree.names, dtype=object)[sure],
            "sure node's probability": nodes[np.arange(len(sure)), sure].round(6),
        }
        if model.can_tell_novelty:
            added |= {name: column.to_numpy() for name, column in rows.novelty.round(6).items()}
        by_level = sorted(range(1, len(tree)), key=lambda node: tree.depths[node])
        added |= {f"p({tree.names[node]})": nodes[:, node].round(6) for node in by_level}
        if groups := _further_groups(tree, model.plan.estimator.also):
            chances = group_probabilities(leaves, list(groups.values())).round(6)
            added |= {f"p({name})": column for name, column in zip(groups, chances.T, strict=True)}
    if warnings := [*cautions, *(notice for notice in rows.notices if notice.kind == "warning")]:
        added["warning"] = np.full(len(leaves), " ".join(warnings), dtype=object)
    titles = {"predicted class": "predicted title", "sure node": "sure node's title"} | GROUP_TITLE
    titled = with_titles(pd.DataFrame(added), tree, titles)
    own = {name: column.cells.to_pandas() for name, column in table.columns.items()}
    return pd.DataFrame(own | {unused_name(str(name), table.columns): values for name, values in titled.items()})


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


def score_rows(rows: NewRows) -> pd.DataFrame | None:
    """Return the headline scores of the rows that have labels, if any do."""
    if rows.labels is None or not (is_labelled := pd.notna(rows.labels)).any():
        return None
    tree = rows.model.hierarchy
    truth = pd.Index(tree.leaves).get_indexer(rows.labels[is_labelled])
    scored = Predictions.from_probabilities(rows.probabilities[is_labelled], truth)
    if not rows.model.gives_probabilities:
        scored = scored.as_labels_alone()
    groups = None if rows.groups is None else rows.groups[is_labelled]
    units = find_units(rows.features[is_labelled], truth, groups)
    scores = headline_table(scored, tree, units)
    caveats = about_intervals(len(scored), units, lacks_macro_f1=bool(scores["low"].isna().any()))
    if n_seen := _count_training_rows(rows, is_labelled):
        caveats = f"{n_seen:,} of these rows trained the model, so the scores flatter it. {caveats}"
    return scores.assign(rows=len(scored), seen=n_seen, caveats=caveats)


def _count_training_rows(rows: NewRows, chosen: Array) -> int:
    """Count the rows that are copies of a training row, beyond what chance explains."""
    training = rows.training
    if training is None or rows.labels is None or not isinstance(training.X, pd.DataFrame):
        return 0
    X = pd.concat([training.X.set_axis(rows.features.columns, axis=1), rows.features[chosen]], ignore_index=True)
    copies = find_copies(X, np.concatenate([training.y, rows.labels[chosen]]))
    return 0 if copies is None else int(np.isin(copies[len(training) :], copies[: len(training)]).sum())


def describe_scores(scores: pd.DataFrame) -> str:
    main = scores[~scores["score"].str.contains("level")]
    figures = [
        f"{line.score} {line.value:.3f}" + ("" if pd.isna(line.low) else f" ({line.low:.3f} to {line.high:.3f})")
        for line in main.itertuples()
    ]
    intervals = ", with 95% intervals" if main["low"].notna().any() else ""
    scored = f"Scored on {count(scores['rows'][0], 'labelled row')}{intervals}"
    return f"{scored}. {'. '.join(figures)}. {scores['caveats'][0]}".strip()
