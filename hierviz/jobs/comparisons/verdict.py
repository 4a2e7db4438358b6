"""Does my tree help? The flat model, the model with the tree and the same with shuffled leaves, on the same splits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hierviz.analysis.checking.findings import CAVEAT, THE_TREE, Findings
from hierviz.base.arguments import check_number, check_whole
from hierviz.base.errors import InputError, listing
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.splits import TEST_SHARE
from hierviz.data.trees import further as further_trees
from hierviz.data.trees.edits import flattened
from hierviz.data.trees.lists import to_outline_lists
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.comparisons import checked, together
from hierviz.jobs.comparisons.decision import decide, explain
from hierviz.jobs.comparisons.gains import explain_addition, ranking
from hierviz.jobs.comparisons.intervals import Difference
from hierviz.jobs.comparisons.report import (
    MEASURES,
    SCALE,
    Chart,
    Outcomes,
    Report,
    ScoreTable,
    convergence_warnings,
    describe_splits,
    difference,
    ends,
    interval_warnings,
    so_far,
    whole_repeats,
)
from hierviz.jobs.comparisons.study import CHECKED, Arm, CheckedRows, Outcome, Study
from hierviz.jobs.comparisons.what_if import INTERVALS, check_arms, score_table
from hierviz.models.catalogue import entry_named
from hierviz.models.lda.model import branch_lengths
from hierviz.models.logit.titles import Wording
from hierviz.models.structure import Structure

MARGIN = 0.02
SPLITS = 12
MOST_TRAINING_ROWS = 1_000
"""The cap on the default training size. A tree matters most with few rows, and an answer should take under a minute."""
_WITH = "with − without {}"
_NO_LENGTHS, _OF_LENGTHS = "Without branch lengths", "with − without lengths"
_ALL_OVER_FLAT, _ALL_OVER_SHUFFLED = "all trees − flat", "all trees − all shuffled"
_OF_TITLES = (
    "The flat model and the shuffled trees start from the classes' titles too, so the tree gets no credit for those. "
    "The Fit page says what the titles gain."
)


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
    mend: bool = False,
    against: Mapping[str, Hierarchy] | None = None,
    also: Sequence[Hierarchy] = (),
    thorough: bool = False,
    protocol: str = "repeated",
    checked_rows: CheckedRows | None = None,
    tree_name: str | None = None,
) -> Study:
    """Plan a verdict. `against` names rival trees, and those in `also` are tried together with the data's own."""
    entry, tree = entry_named(model), data.hierarchy
    if entry.flat is None or not entry.build(tree).gives_probabilities:
        raise InputError(
            f"{entry.title} cannot give a verdict, which needs a model that uses the tree and gives probabilities."
        )
    if tree.collapsed.height < 2 and not (suggest or mend):
        raise InputError(
            "The tree is flat, so there is nothing to compare. Draw or upload one, or ask for a suggestion."
        )
    settings = entry.for_comparing(thorough=thorough)
    name = "Suggested tree" if suggest else "Mended tree" if mend else tree_name or "Your tree"
    with_tree = Arm(name, model, tree, settings, suggest=suggest, mend=mend)
    flat = Arm("Flat", entry.flat, flattened(tree) if entry.flat == model else tree, settings)
    arms = [flat, with_tree, replace(with_tree, name="Shuffled tree", shuffle=True)]
    if mend:
        arms.append(Arm("Your tree", model, tree, settings))
    for name, rival in (against or {}).items():
        is_taken = any(arm.name == name for arm in arms)
        arms.append(Arm(f"{name} (rival)" if is_taken else name, model, rival, settings))
    if (
        entry.taken(use_lengths=False)
        and not with_tree.learns_its_tree
        and branch_lengths(Structure.of(tree)) is not None
    ):
        arms.append(replace(with_tree, name=_NO_LENGTHS, settings={**settings, "use_lengths": False}))
    arms += together.arms_for(with_tree, also)
    arms = [replace(arm, calibrate=True) for arm in arms]
    check_arms(data, arms)
    size, seed = default_train_size(data) if train_size is None else train_size, check_whole("seed", seed, 0)
    options: dict[str, Any] = {
        "margin": check_number("margin", margin, zero=True),
        "check": list(checked_rows or CheckedRows(TEST_SHARE, seed, with_tree.learns_its_tree)),
    }
    called = tree_name or (further_trees.title_of(tree, "") if also and not with_tree.learns_its_tree else "")
    if called or also:
        options["subject"] = f"the tree {listing([called])}" if called else "the main tree"
    title = f"Does {listing([called]) if called else 'the tree'} help {entry.title}?"
    splits = check_whole("splits", splits, 2, 200)
    return Study("verdict", title, data, tuple(arms), protocol, (size,), splits, seed, options)


def check_of(outcomes: Outcomes) -> Findings | None:
    return outcomes[CHECKED].check if CHECKED in outcomes else None


def report(study: Study, outcomes: Outcomes) -> Report:
    check, of_predictions = check_of(outcomes), _prediction_report(study, outcomes)
    if check is None:
        return of_predictions
    is_learnt = CheckedRows(*study.options["check"]).is_learnt
    rows = f"{check.n_rows:,} {'held-out' if is_learnt else 'training'} rows"
    note = " ".join(filter(None, [f"Agreement was checked on {rows}.", check.of_groups, check.of_twins, CAVEAT]))
    return replace(
        of_predictions,
        headline=f"{check.answer_for(_subject(study))}\n{of_predictions.headline}".strip(),
        notes=[*of_predictions.notes, note],
        charts=[*of_predictions.charts[:-1], checked.chart(check), *of_predictions.charts[-1:]],
        tables=[*of_predictions.tables, *checked.tables(check)],
    )


def _subject(study: Study) -> str:
    """Return what sentences call the tree. Beside further trees, that must say which."""
    return str(study.options.get("subject", THE_TREE))


def _prediction_report(study: Study, outcomes: Outcomes) -> Report:
    repeats = whole_repeats(study, outcomes)
    if len(repeats) < 2:
        return Report()
    by_arm: list[Sequence[Outcome]] = list(zip(*repeats, strict=True))
    (flat, tree, *_), margin = by_arm, study.options["margin"]
    found = {measure: _differences(study, by_arm, measure) for measure in MEASURES}
    over_flat, over_shuffled, *_ = found["log_probability"].values()
    headline = "\n".join(so_far(study, len(repeats), own) for own in _answers(study, by_arm, found["log_probability"]))

    rows = [
        {"measure": MEASURES[measure], "difference": name, "mean": SCALE[measure] * d.mean} | ends(d, SCALE[measure])
        for measure, differences in found.items()
        for name, d in differences.items()
    ]
    gains = _gains_by_node(study, list(zip(tree, flat, strict=True)))
    notes = [
        describe_splits(study, flat),
        "The answer holds for that size: a tree usually matters less with more rows.",
    ]
    if _is_centred_on_titles(study):
        notes.append(_OF_TITLES)
    charts = [
        _difference_chart("Gain in log-probability", "Right of zero is better.", found["log_probability"], 1.0, margin),
        _difference_chart("Change in error, in points", "Left of zero is better.", found["error"], 100.0, 0.0),
        Chart(
            "gains",
            "Where the tree gains or loses",
            "Mean gain in log-probability over the flat model. Hollow marks are splits in which the class had no "
            "training rows.",
            {"tree": to_outline_lists(study.tree), "nodes": gains},
        ),
    ]
    tables = [
        ScoreTable("Paired differences, with 95% intervals", rows),
        score_table(study, outcomes, 0),
        ScoreTable("Gain by class and group", gains),
    ]
    warnings = [*interval_warnings([over_flat]), *convergence_warnings(study, outcomes)]
    return Report(headline, decide(over_flat, over_shuffled, margin), notes, warnings, charts, tables)


def _is_centred_on_titles(study: Study) -> bool:
    if study.data is None or not study.data.text_columns or not entry_named(study.arms[1].model).taken(use_names=True):
        return False
    return any(Wording.of(Structure.of(study.tree), study.tree).titles)


def _lacks_lengths(arm: Arm) -> bool:
    return arm.settings.get("use_lengths") is False


def _rivals(study: Study, by_arm: Sequence[Sequence[Outcome]]) -> dict[str, Sequence[Outcome]]:
    return {
        arm.name: own
        for arm, own in zip(study.arms[3:], by_arm[3:], strict=True)
        if not arm.also and not _lacks_lengths(arm)
    }


def _differences(study: Study, by_arm: Sequence[Sequence[Outcome]], measure: str) -> dict[str, Difference]:
    """Return the differences by caption. Each split shuffles afresh, so v is read from the unshuffled arm."""
    (flat, tree, shuffle), between = by_arm[:3], partial(difference, study, measure=measure)
    found = {"tree − flat": (over_flat := between(tree, flat))}
    found["tree − shuffled"] = between(tree, shuffle, most_of_training=over_flat.of_training)
    found["shuffled − flat"] = between(shuffle, flat, most_of_training=over_flat.of_training)
    for name, own in _rivals(study, by_arm).items():
        found |= {f"{listing([name])} − flat": between(own, flat), f"tree − {listing([name])}": between(tree, own)}
    for arm, own in zip(study.arms, by_arm, strict=True):
        if _lacks_lengths(arm):
            found[_OF_LENGTHS] = between(tree, own)
    if joint := together.joint(study, by_arm):
        found[_ALL_OVER_FLAT] = between(joint[0], flat)
        found[_ALL_OVER_SHUFFLED] = between(*joint, most_of_training=found[_ALL_OVER_FLAT].of_training)
    further = together.contrasts(study, by_arm)
    return found | {_WITH.format(listing([name])): between(*arms) for name, arms in further.items()}


def _answers(study: Study, by_arm: Sequence[Sequence[Outcome]], gains: Mapping[str, Difference]) -> list[str]:
    """Give the answers for the tree, its rivals, all the trees together, and each beside the others."""
    (over_flat, over_shuffled, *_), margin = gains.values(), study.options["margin"]
    further = together.contrasts(study, by_arm)
    answers = [explain(over_flat, over_shuffled, margin, f"{_subject(study)} alone" if further else _subject(study))]
    if _OF_LENGTHS in gains:
        answers.append(explain_addition("Using the branch lengths", gains[_OF_LENGTHS], margin, "them"))
    if rivals := _rivals(study, by_arm):
        names = [study.arms[0].name, study.arms[1].name, *rivals]
        answers.append(ranking(study, names, [*by_arm[:2], *rivals.values()]))
    if _ALL_OVER_FLAT in gains:
        answers.append(explain(gains[_ALL_OVER_FLAT], gains[_ALL_OVER_SHUFFLED], margin, "the whole set of trees"))
    for name in (listing([name]) for name in further):
        answers.append(explain_addition(f"Beside the others, {name}", gains[_WITH.format(name)], margin))
    return answers


def _difference_chart(
    title: str, direction: str, found: Mapping[str, Difference], scale: float, margin: float
) -> Chart:
    rows = [{"name": name, "splits": (scale * d.by_split).tolist()} | ends(d, scale) for name, d in found.items()]
    band = " A gain within the grey band is too small to matter." if margin else ""
    return Chart("differences", title, f"{direction} {INTERVALS}{band}", {"rows": rows, "margin": margin})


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
