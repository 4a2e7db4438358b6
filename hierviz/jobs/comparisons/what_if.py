"""Any models and trees side by side: at one training size, along a learning curve, or with a rare class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hierviz.base.errors import InputError, listing
from hierviz.data.tables.dataset import Dataset
from hierviz.jobs.comparisons import protocols
from hierviz.jobs.comparisons.gains import ranking
from hierviz.jobs.comparisons.intervals import Difference
from hierviz.jobs.comparisons.report import (
    GUESSING,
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
    guessed,
    guessing,
    interval_warnings,
    mean_and_error,
    scores,
    so_far,
    whole_repeats,
)
from hierviz.jobs.comparisons.study import Arm, Outcome, Study

INTERVALS = "Small dots are splits; bars are 95% intervals."
_CURVES = "Means, with 95% intervals. The models share their rows, so two can differ clearly while their bars overlap."
CALIBRATION_BINS = 10
MOST_RARE_CLASSES = 10


def side_by_side(
    data: Dataset, arms: Sequence[Arm], sizes: Sequence[int], splits: int, seed: int, protocol: str = "repeated"
) -> Study:
    """Plan a study of some arms on the same splits. Several training sizes make a learning curve."""
    check_arms(data, arms)
    if len(sizes) > 1:
        options = {"across": "training rows"}
        return Study("curve", "Learning curves", data, tuple(arms), protocol, tuple(sizes), splits, seed, options)
    return Study("side by side", "Side by side", data, tuple(arms), protocol, tuple(sizes), splits, seed)


def rare_classes(
    data: Dataset, arms: Sequence[Arm], sizes: Sequence[int], seed: int, most_per_class: int = 500
) -> Study:
    """Plan a study in which each of the commonest classes in turn keeps few rows. No size passes what they all have."""
    check_arms(data, arms)
    train, test = protocols.fixed(data, None, 0, seed, {})
    tested = set(data.y.iloc[test]) & set(data.hierarchy.leaves)
    available = data.y.iloc[train].value_counts()
    available = available[available.index.isin(tested)][:MOST_RARE_CLASSES]
    if available.empty:
        raise InputError("No class has both training and test rows.")
    levels = tuple(sorted({min(size, int(available.median())) for size in sizes}))
    classes = list(available.index[available >= levels[-1]])
    options = {"classes": classes, "most_per_class": most_per_class, "across": "training rows of the rare class"}
    return Study("curve", "Rare classes", data, tuple(arms), "rare", levels, len(classes), seed, options)


def curve_sizes(largest: int, n: int = 5) -> list[int]:
    smaller = np.geomspace(max(largest / 16, min(12, largest)), largest, n)[:-1]
    return sorted({int(float(f"{size:.2g}")) for size in smaller} | {largest})


def check_arms(data: Dataset, arms: Sequence[Arm]) -> None:
    if not arms:
        raise InputError("Choose at least one model.")
    for arm in arms:
        if differing := set(arm.tree.leaves) ^ set(data.hierarchy.leaves):
            fault = f"{listing([arm.name])} differs in {listing(sorted(differing))}"
            raise InputError(f"The trees must hold the same classes, but {fault}.")


def score_table(study: Study, outcomes: Outcomes, level: int) -> ScoreTable:
    by_measure = {measure: scores(study, outcomes, level, measure) for measure in MEASURES}
    repeats = whole_repeats(study, outcomes, level)
    rows = [
        {"model": arm.name}
        | {MEASURES[measure]: mean_and_error(values[:, index])[0] for measure, values in by_measure.items()}
        | {"unconverged fits": sum(not arms[index].converged for arms in repeats)}
        for index, arm in enumerate(study.arms)
    ]
    guess = {MEASURES[measure]: mean_and_error(guessing(study, outcomes, level, measure))[0] for measure in MEASURES}
    return ScoreTable("Mean held-out scores", [*rows, {"model": GUESSING} | guess | {"unconverged fits": 0}])


def report(study: Study, outcomes: Outcomes) -> Report:
    repeats = whole_repeats(study, outcomes)
    if not repeats:
        return Report()
    by_arm, names = list(zip(*repeats, strict=True)), [arm.name for arm in study.arms]
    charts, rows, differences = [], [], []
    for measure, title in MEASURES.items():
        shown = []
        for name, own in zip(names[1:], by_arm[1:], strict=True):
            found, scale = difference(study, own, by_arm[0], measure), SCALE[measure]
            if np.isfinite(found.mean):
                differences.append(found)
                shown.append({"name": name, "splits": (scale * found.by_split).tolist()} | ends(found, scale))
                row = {"measure": title, "model": name, "less": names[0], "mean": scale * found.mean}
                rows.append(row | ends(found, scale))
        if shown:
            how = f"{'Left' if measure == 'error' else 'Right'} of zero is better. {INTERVALS}"
            charts.append(Chart("differences", f"Against {names[0]}: {title}", how, {"rows": shown, "margin": 0.0}))
    calibration = {name: _calibration(own) for name, own in zip(names, by_arm, strict=True)}
    curves = {name: bins for name, bins in calibration.items() if bins["confidence"]}
    how = "A model whose confidence can be trusted follows the diagonal. Below it, the model is overconfident."
    charts.append(Chart("calibration", "Calibration", how, curves))
    tables = [score_table(study, outcomes, 0), ScoreTable("Paired differences, with 95% intervals", rows)]
    note = describe_splits(study, by_arm[0])
    headline = so_far(study, len(repeats), ranking(study, names, by_arm))
    warnings = [*interval_warnings(differences), *convergence_warnings(study, outcomes)]
    return Report(headline, None, [note], warnings, charts, [t for t in tables if t.rows])


def curve_report(study: Study, outcomes: Outcomes) -> Report:
    across, levels = study.options["across"], range(len(study.levels))
    sizes = [_rows_used(study, outcomes, level) for level in levels]
    names = [*(arm.name for arm in study.arms), GUESSING]
    rows: list[dict[str, Any]] = [{across: size, "model": name} for size in sizes for name in names]
    charts, shown = [], []
    for measure, title in MEASURES.items():
        by_level = [_own_scores(study, outcomes, level, measure) for level in levels]
        shown += [score for own in by_level for score in own if score]
        found = SCALE[measure] * np.array([[_mean_and_half_width(score) for score in own] for own in by_level])
        for row, (mean, error) in zip(rows, found.reshape(-1, 2).tolist(), strict=True):
            row |= {title: mean, f"± {title}": error}
        lines = {
            name: found[:, index].T.tolist()
            for index, name in enumerate(names)
            if np.isfinite(found[:, index, 0]).any()
        }
        if lines:
            values = {"x": sizes, "across": across, "up": title, "lines": lines}
            charts.append(Chart("curves", f"Held-out {title}", _CURVES, values))
    notes = list(study.options.get("notes", []))
    if study.protocol == "rare":
        rare = listing(study.options["classes"], 10)
        notes.append(f"Each of {rare} was made rare in turn, and only its own test rows were scored.")
    headline = _curve_headline(study, outcomes, sizes)
    warnings = [*interval_warnings(shown), *convergence_warnings(study, outcomes)]
    return Report(headline, None, notes, warnings, charts, [ScoreTable(study.title, rows)])


def _own_scores(study: Study, outcomes: Outcomes, level: int, measure: str) -> list[Difference | None]:
    """Return each arm's own score, and then that of guessing. One that has no such score, or none yet, gets None."""
    if not (repeats := whole_repeats(study, outcomes, level)):
        return [None] * (len(study.arms) + 1)
    by_arm = [*zip(*repeats, strict=True), [guessed(arms[0]) for arms in repeats]]
    found = [difference(study, own, None, measure) for own in by_arm]
    return [score if np.isfinite(score.mean) else None for score in found]


def _mean_and_half_width(score: Difference | None) -> tuple[float, float]:
    if score is None:
        return np.nan, np.nan
    return score.mean, np.nan if score.obstacle else score.half_width


def _curve_headline(study: Study, outcomes: Outcomes, sizes: Sequence[int]) -> str:
    """Say which arm is best at each end of a curve."""
    names, lines = [arm.name for arm in study.arms], []
    for level in sorted({0, len(sizes) - 1}):
        repeats = whole_repeats(study, outcomes, level)
        if repeats and (words := ranking(study, names, list(zip(*repeats, strict=True)))):
            lines.append(f"With {sizes[level]:,} {study.options['across']}: {words}")
    return "\n".join(lines)


def _rows_used(study: Study, outcomes: Outcomes, level: int) -> int:
    """Return the finished fits' mean training size. Small classes and whole units can leave it short of the level."""
    used = []
    for cell, outcome in outcomes.items():
        if cell.level == level and study.protocol == "rare":
            used.append(outcome.train_counts[study.tree.leaves.index(study.options["classes"][cell.repeat])])
        elif cell.level == level:
            used.append(outcome.train_counts.sum())
    return round(float(np.mean(used))) if used else int(study.levels[level])


def _calibration(outcomes: Sequence[Outcome]) -> dict[str, list[float]]:
    """Return accuracy against confidence in the predicted class, in bins that hold equally many rows."""
    confidence = np.concatenate([outcome.predictions.confidence for outcome in outcomes])
    correct = np.concatenate([outcome.predictions.truth == outcome.predictions.predicted for outcome in outcomes])
    bins = np.array_split(np.argsort(confidence), CALIBRATION_BINS)
    bins = [rows for rows in bins if len(rows) and np.isfinite(confidence[rows]).all()]
    return {
        "confidence": [float(confidence[rows].mean()) for rows in bins],
        "accuracy": [float(correct[rows].mean()) for rows in bins],
    }
