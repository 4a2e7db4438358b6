"""Does my tree help? The flat model, the model with the tree and the same with shuffled leaves, on the same splits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hierviz.arguments import check_number, check_whole
from hierviz.catalogue import entry_named
from hierviz.data.dataset import Dataset
from hierviz.data.splits import TEST_SHARE
from hierviz.errors import InputError
from hierviz.experiments.intervals import Difference
from hierviz.experiments.report import (
    MEASURES,
    SCALE,
    Chart,
    Outcomes,
    Report,
    ScoreTable,
    convergence_warnings,
    describe_splits,
    difference,
    whole_repeats,
)
from hierviz.experiments.study import Arm, Outcome, Study
from hierviz.experiments.what_if import INTERVALS, score_table
from hierviz.hierarchy.edits import to_lists

MARGIN = 0.02
SPLITS = 10
MOST_TRAINING_ROWS = 1_000
"""By default. A tree matters most where rows are few, and the answer should take minutes."""


def default_train_size(data: Dataset) -> int:
    return min(round(len(data) * (1 - TEST_SHARE)), MOST_TRAINING_ROWS)


def plan(
    data: Dataset,
    model: str = "cormnl",
    *,
    train_size: int | None = None,
    splits: int = SPLITS,
    margin: float = MARGIN,
    seed: int = 0,
    suggest: bool = False,
    thorough: bool = False,
    protocol: str = "repeated",
) -> Study:
    entry, tree = entry_named(model), data.hierarchy
    if entry.flat is None or not entry.build(tree).gives_probabilities:
        raise InputError(
            f"{entry.title} cannot give a verdict, which needs a model that uses the tree and gives probabilities."
        )
    if tree.collapsed.height < 2 and not suggest:
        raise InputError(
            "The tree is flat, so there is nothing to compare. Draw or upload one, or ask for a suggestion."
        )
    settings: Mapping[str, Any] = {} if thorough else entry.brief
    with_tree = Arm("Suggested tree" if suggest else "Your tree", model, tree, settings, suggest=suggest)
    arms = (Arm("Flat", entry.flat, tree, settings), with_tree, replace(with_tree, name="Shuffled tree", shuffle=True))
    size = default_train_size(data) if train_size is None else train_size
    options = {"margin": check_number("margin", margin, zero=True)}
    title = f"Does the tree help {entry.title}?"
    return Study(
        "verdict",
        title,
        data,
        arms,
        protocol,
        (size,),
        check_whole("splits", splits, 2, 200),
        check_whole("seed", seed, 0),
        options,
    )


def decide(over_flat: Difference, over_shuffled: Difference, margin: float) -> str:
    if over_flat.low > 0 and over_shuffled.low > 0:
        return "helps"
    if over_flat.high < 0:
        return "hurts"
    return "negligible" if -margin <= over_flat.low and over_flat.high <= margin else "unclear"


def explain(over_flat: Difference, over_shuffled: Difference, margin: float) -> str:
    gain = f"{over_flat.mean:+.3f} in log-probability (95%: {over_flat.low:+.3f} to {over_flat.high:+.3f})"
    match decide(over_flat, over_shuffled, margin):
        case "helps":
            return f"The tree helps: it beats the flat model by {gain}, and beats shuffled trees too."
        case "negligible":
            return (
                f"The tree makes a negligible difference: {gain} against the flat model, which is within ±{margin:g}."
            )
        case "hurts" if over_shuffled.high < 0:
            return f"The tree hurts, by {gain}, and the tree itself is to blame: shuffled trees do better."
        case "hurts":
            cause = "shuffled trees do not do clearly better, so the prior's form is the likelier cause"
            return f"The tree hurts, by {gain}, but {cause}."
    endless = decide(over_flat.at_best(), over_shuffled.at_best(), margin)
    remedy = "only more data could settle it" if endless == "unclear" else "more splits could settle it"
    doubt = " but is not clearly better than shuffled trees," if over_flat.low > 0 else ""
    return f"It is unclear: the tree scores {gain} against the flat model,{doubt} and {remedy}."


def report(study: Study, outcomes: Outcomes) -> Report:
    repeats, data = whole_repeats(study, outcomes), study.data
    if len(repeats) < 2 or data is None:
        return Report()
    flat, tree, shuffle = zip(*repeats, strict=True)
    contrasts = {"tree − flat": (tree, flat), "tree − shuffled": (tree, shuffle), "shuffled − flat": (shuffle, flat)}
    found = {
        measure: {name: difference(study, *arms, measure) for name, arms in contrasts.items()} for measure in MEASURES
    }
    over_flat, over_shuffled, _ = found["log_probability"].values()
    margin = study.options["margin"]
    headline = explain(over_flat, over_shuffled, margin)
    if len(repeats) < study.repeats:
        headline = f"After {len(repeats)} of {study.repeats} splits. {headline}"

    rows = [
        {"measure": MEASURES[measure], "difference": name}
        | {k: SCALE[measure] * getattr(d, k) for k in ("mean", "low", "high")}
        for measure, differences in found.items()
        for name, d in differences.items()
    ]
    gains = _gains_by_node(study, list(zip(tree, flat, strict=True)))
    notes = [
        describe_splits(study, flat),
        "The answer holds for that size: a tree usually matters less with more rows.",
    ]
    charts = [
        _difference_chart("Gain in log-probability", "Right of zero is better.", found["log_probability"], 1.0, margin),
        _difference_chart("Change in error, in points", "Left of zero is better.", found["error"], 100.0, 0.0),
        Chart(
            "gains",
            "Where the tree gains or loses",
            "Mean gain in log-probability over the flat model. Hollow marks are splits in which the class had no "
            "training rows.",
            {"tree": to_lists(study.tree), "nodes": gains},
        ),
    ]
    tables = [
        ScoreTable("Paired differences, with 95% intervals", rows),
        score_table(study, outcomes, 0),
        ScoreTable("Gain by class and group", gains),
    ]
    return Report(
        headline, decide(over_flat, over_shuffled, margin), notes, convergence_warnings(study, outcomes), charts, tables
    )


def _difference_chart(
    title: str, direction: str, found: Mapping[str, Difference], scale: float, margin: float
) -> Chart:
    rows = [
        {"name": name, "splits": (scale * d.by_split).tolist(), "low": scale * d.low, "high": scale * d.high}
        for name, d in found.items()
    ]
    band = " The grey band is the margin." if margin else ""
    return Chart(
        "differences",
        title,
        f"{direction} {INTERVALS}{band}",
        {"rows": rows, "margin": margin},
    )


def _gains_by_node(study: Study, pairs: list[tuple[Outcome, Outcome]]) -> list[dict[str, Any]]:
    tree = study.tree
    gains, counts = np.zeros((2, 2, len(tree.leaves)))  # seen in training or not, and class
    for own, flat in pairs:
        truth = own.predictions.truth
        where = ((own.train_counts[truth] == 0).astype(int), truth)
        np.add.at(gains, where, own.predictions.log_probability - flat.predictions.log_probability)
        np.add.at(counts, where, 1)
    rows = []
    for node, span in enumerate(tree.spans):
        n, total = (values[:, slice(*span)].sum(axis=1) for values in (counts, gains))
        seen, unseen = (float(total[i] / n[i]) if n[i] else None for i in (0, 1))
        rows.append(
            {
                "node": tree.names[node],
                "test rows": int(n[0]),
                "gain": seen,
                "unseen rows": int(n[1]),
                "gain when unseen": unseen,
            }
        )
    return rows
