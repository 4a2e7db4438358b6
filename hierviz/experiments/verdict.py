"""Does my tree help? The flat model, the model with the tree and the same with shuffled leaves, on the same splits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hierviz.arguments import check_number, check_whole
from hierviz.catalogue import entry_named
from hierviz.checking.findings import CAVEAT, Findings
from hierviz.data.dataset import Dataset
from hierviz.data.splits import TEST_SHARE
from hierviz.errors import InputError, listing
from hierviz.experiments import checked, together
from hierviz.experiments.gains import more_probability, per_cent, ranking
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
    so_far,
    whole_repeats,
)
from hierviz.experiments.study import CHECKED, Arm, CheckedRows, Outcome, Study
from hierviz.experiments.what_if import INTERVALS, check_arms, score_table
from hierviz.hierarchy.edits import to_lists
from hierviz.hierarchy.tree import Hierarchy

MARGIN = 0.02
SPLITS = 12
MOST_TRAINING_ROWS = 1_000
"""By default. A tree matters most where rows are few, and the answer should take under a minute."""
_WITH = "with − without {}"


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
    """`against` names rival trees of the same classes. Those in `also` are tried together with the data's own."""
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
    arms = [Arm("Flat", entry.flat, tree, settings), with_tree, replace(with_tree, name="Shuffled tree", shuffle=True)]
    if mend:
        arms.append(Arm("Your tree", model, tree, settings))
    for name, rival in (against or {}).items():
        is_taken = any(arm.name == name for arm in arms)
        arms.append(Arm(f"{name} (rival)" if is_taken else name, model, rival, settings))
    arms += together.arms_for(with_tree, also)
    check_arms(data, arms)
    size, seed = default_train_size(data) if train_size is None else train_size, check_whole("seed", seed, 0)
    options = {
        "margin": check_number("margin", margin, zero=True),
        "check": list(checked_rows or CheckedRows(TEST_SHARE, seed, with_tree.learns_its_tree)),
    }
    title = f"Does {listing([tree_name]) if tree_name else 'the tree'} help {entry.title}?"
    splits = check_whole("splits", splits, 2, 200)
    return Study("verdict", title, data, tuple(arms), protocol, (size,), splits, seed, options)


def decide(over_flat: Difference, over_shuffled: Difference, margin: float) -> str:
    if over_flat.low > 0 and over_shuffled.low > 0:
        return "helps"
    if over_flat.high < 0:
        return "hurts"
    return "negligible" if -margin <= over_flat.low and over_flat.high <= margin else "unclear"


def explain(over_flat: Difference, over_shuffled: Difference, margin: float) -> str:
    """What the tree does for prediction."""
    gain = f"gives the right class {more_probability(over_flat, 'the flat model')}"
    match decide(over_flat, over_shuffled, margin):
        case "helps":
            return f"The tree helps: it {gain}, and beats shuffled trees too."
        case "negligible":
            return f"The tree makes a negligible difference, within ±{per_cent(margin)}: it {gain}."
        case "hurts" if over_shuffled.high < 0:
            return f"The tree hurts: it {gain}. The tree itself is to blame, as shuffled trees do better."
        case "hurts":
            cause = "Shuffled trees do not do clearly better, so the prior's form is the likelier cause"
            return f"The tree hurts: it {gain}. {cause}."
    endless = decide(over_flat.at_best(), over_shuffled.at_best(), margin)
    remedy = "Only more data could say more." if endless == "unclear" else "More splits could say more."
    if over_flat.low > 0:
        return f"The tree {gain}, but shuffled trees may do as well, so the prior's form may be the cause. {remedy}"
    limits = f"a gain above {per_cent(over_flat.high)} and a loss above {per_cent(over_flat.low)}"
    guess = f"{per_cent(over_flat.mean)} {'less' if over_flat.mean < 0 else 'more'} probability for the right class"
    return f"No gain is proven. The best guess is {guess}, and the data rule out {limits}. {remedy}"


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
        headline=f"{check.answer}\n{of_predictions.headline}".strip(),
        notes=[*of_predictions.notes, note],
        charts=[*of_predictions.charts[:-1], checked.chart(check), *of_predictions.charts[-1:]],
        tables=[*of_predictions.tables, *checked.tables(check)],
    )


def _prediction_report(study: Study, outcomes: Outcomes) -> Report:
    repeats = whole_repeats(study, outcomes)
    if len(repeats) < 2:
        return Report()
    by_arm: list[Sequence[Outcome]] = list(zip(*repeats, strict=True))
    (flat, tree, shuffle), further = by_arm[:3], together.contrasts(study, by_arm)
    rivals = {arm.name: own for arm, own in zip(study.arms[3:], by_arm[3:], strict=True) if not arm.also}
    contrasts = {"tree − flat": (tree, flat), "tree − shuffled": (tree, shuffle), "shuffled − flat": (shuffle, flat)}
    for name, own in rivals.items():
        contrasts |= {f"{listing([name])} − flat": (own, flat), f"tree − {listing([name])}": (tree, own)}
    contrasts |= {_WITH.format(listing([name])): arms for name, arms in further.items()}
    found = {
        measure: {name: difference(study, *arms, measure) for name, arms in contrasts.items()} for measure in MEASURES
    }
    over_flat, over_shuffled, *_ = found["log_probability"].values()
    margin = study.options["margin"]
    answers = [so_far(study, len(repeats), explain(over_flat, over_shuffled, margin))]
    if rivals:
        answers.append(
            ranking(study, [study.arms[0].name, study.arms[1].name, *rivals], [flat, tree, *rivals.values()])
        )
    for name in further:
        gain = found["log_probability"][_WITH.format(listing([name]))]
        answers.append(so_far(study, len(repeats), together.explain(name, gain, margin)))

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
    verdict, warnings = decide(over_flat, over_shuffled, margin), convergence_warnings(study, outcomes)
    return Report("\n".join(answers), verdict, notes, warnings, charts, tables)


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
