"""Any models and trees side by side: at one training size, along a learning curve, or with a rare class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hierviz.data.dataset import Dataset
from hierviz.errors import InputError, count, listing
from hierviz.experiments import protocols
from hierviz.experiments.intervals import paired_difference
from hierviz.experiments.report import (
    MEASURES,
    SCALE,
    Chart,
    Outcomes,
    Report,
    Table,
    convergence_warnings,
    mean_and_error,
    scores,
    whole_repeats,
)
from hierviz.experiments.study import Arm, Outcome, Study

INTERVALS = "Small dots are splits; bars are 95% intervals."
CALIBRATION_BINS = 10
MOST_RARE_CLASSES = 10


def side_by_side(data: Dataset, arms: Sequence[Arm], sizes: Sequence[int], splits: int, seed: int) -> Study:
    """Several training sizes make a learning curve."""
    _check_arms(data, arms)
    if len(sizes) > 1:
        return Study(
            "curve",
            "Learning curves",
            data,
            tuple(arms),
            "repeated",
            tuple(sizes),
            splits,
            seed,
            {"across": "training rows"},
        )
    return Study("side by side", "Side by side", data, tuple(arms), "repeated", tuple(sizes), splits, seed)


def rare_classes(
    data: Dataset, arms: Sequence[Arm], sizes: Sequence[int], seed: int, most_per_class: int = 500
) -> Study:
    """Each of the commonest classes in turn keeps only a few training rows."""
    _check_arms(data, arms)
    tested = data.y.iloc[protocols.fixed(data, None, 0, seed, {}).test].value_counts()
    classes = [name for name in tested.index if name in data.hierarchy.leaves][:MOST_RARE_CLASSES]
    options = {"classes": classes, "most_per_class": most_per_class, "across": "training rows of the rare class"}
    return Study("curve", "Rare classes", data, tuple(arms), "rare", tuple(sizes), len(classes), seed, options)


def curve_sizes(largest: int, n: int = 5) -> list[int]:
    return sorted(
        {int(float(f"{size:.2g}")) for size in np.geomspace(max(largest / 16, min(12, largest)), largest, n)[:-1]}
        | {largest}
    )


def _check_arms(data: Dataset, arms: Sequence[Arm]) -> None:
    if not arms:
        raise InputError("Choose at least one model.")
    for arm in arms:
        if differing := set(arm.tree.leaves) ^ set(data.hierarchy.leaves):
            raise InputError(f"The trees must hold the same classes, but they differ in {listing(sorted(differing))}.")


def score_table(study: Study, outcomes: Outcomes, level: int) -> Table:
    by_measure = {measure: scores(study, outcomes, level, measure) for measure in MEASURES}
    repeats = whole_repeats(study, outcomes, level)
    rows = [
        {"model": arm.name}
        | {MEASURES[measure]: mean_and_error(values[:, index])[0] for measure, values in by_measure.items()}
        | {"unconverged fits": sum(not arms[index].converged for arms in repeats)}
        for index, arm in enumerate(study.arms)
    ]
    return Table("Mean held-out scores", rows)


def report(study: Study, outcomes: Outcomes) -> Report:
    repeats, data = whole_repeats(study, outcomes), study.data
    if not repeats or data is None:
        return Report()
    by_arm, names = list(zip(*repeats, strict=True)), [arm.name for arm in study.arms]
    charts, rows = [], []
    for measure, title in MEASURES.items():
        shown = []
        for name, own in zip(names[1:], by_arm[1:], strict=True):
            found, scale = paired_difference(data, list(zip(own, by_arm[0], strict=True)), measure), SCALE[measure]
            if np.isfinite(found.mean):
                ends = {"low": scale * found.low, "high": scale * found.high}
                shown.append({"name": name, "splits": (scale * found.by_split).tolist()} | ends)
                rows.append({"measure": title, "model": name, "mean": scale * found.mean} | ends)
        if shown:
            how = f"{'Left' if measure == 'error' else 'Right'} of zero is better. {INTERVALS}"
            charts.append(Chart("differences", f"Against {names[0]}: {title}", how, {"rows": shown, "margin": 0.0}))
    calibration = {name: _calibration(own) for name, own in zip(names, by_arm, strict=True)}
    how = "A model whose confidence can be trusted follows the diagonal. Below it, the model is overconfident."
    charts.append(
        Chart(
            "calibration", "Calibration", how, {name: bins for name, bins in calibration.items() if bins["confidence"]}
        )
    )
    tables = [
        score_table(study, outcomes, 0),
        *[Table(f"Paired differences from {names[0]}, with 95% intervals", rows)] * bool(rows),
    ]
    note = f"{count(len(repeats), 'split')} of {data.name}, each with {study.levels[0]:,} training rows."
    return Report("", None, [note], convergence_warnings(study, outcomes), charts, tables)


def curve_report(study: Study, outcomes: Outcomes) -> Report:
    across, levels = study.options["across"], range(len(study.levels))
    rows: list[dict[str, Any]] = [{across: size, "model": arm.name} for size in study.levels for arm in study.arms]
    charts = []
    for measure, title in MEASURES.items():
        found = np.array(
            [[mean_and_error(column) for column in scores(study, outcomes, level, measure).T] for level in levels]
        )
        for row, (mean, error) in zip(rows, found.reshape(-1, 2).tolist(), strict=True):
            row |= {title: mean, f"± {title}": error}
        lines = {
            arm.name: found[:, index].T.tolist()
            for index, arm in enumerate(study.arms)
            if np.isfinite(found[:, index, 0]).any()
        }
        if lines:
            values = {"x": list(study.levels), "across": across, "up": title, "lines": lines}
            charts.append(
                Chart("curves", f"Held-out {title}", "Means, with one standard error between repeats.", values)
            )
    notes = list(study.options.get("notes", []))
    if study.protocol == "rare":
        notes.append(
            f"Each of {listing(study.options['classes'], 10)} was made rare in turn, and only its own test rows were "
            "scored."
        )
    return Report("", None, notes, convergence_warnings(study, outcomes), charts, [Table(study.title, rows)])


def _calibration(outcomes: Sequence[Outcome]) -> dict[str, list[float]]:
    """Accuracy against confidence in the predicted class, in bins that hold equally many rows."""
    confidence = np.concatenate([outcome.predictions.confidence for outcome in outcomes])
    correct = np.concatenate([outcome.predictions.truth == outcome.predictions.predicted for outcome in outcomes])
    bins = [
        rows
        for rows in np.array_split(np.argsort(confidence), CALIBRATION_BINS)
        if len(rows) and np.isfinite(confidence[rows]).all()
    ]
    return {
        "confidence": [float(confidence[rows].mean()) for rows in bins],
        "accuracy": [float(correct[rows].mean()) for rows in bins],
    }
