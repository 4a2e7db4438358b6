"""The experiments of Shahbaba and Neal (2005), beside their published figures."""

from typing import Any

import numpy as np
from scipy import stats

from hierviz.base.errors import InputError, count
from hierviz.data.tables.dataset import Dataset
from hierviz.data.trees.samples import sample_tree
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.comparisons.report import (
    GUESSING,
    Outcomes,
    Report,
    ScoreTable,
    convergence_warnings,
    describe_splits,
    guessing,
    mean_and_error,
    scores,
    whole_repeats,
)
from hierviz.jobs.comparisons.study import Arm, Study
from hierviz.models.logit.presets import paper_prior
from hierviz.models.random_rows import DISTRIBUTIONS

MODELS = {"mnl": "MNL", "treemnl": "treeMNL", "cormnl": "corMNL"}

# Log-probability and error of MNL, treeMNL and corMNL, for data from each of the three in turn.
_TABLE_1_100 = [
    [(-0.7958, 32.9), (-0.8489, 35.0), (-0.7996, 32.9)],
    [(-0.8918, 41.6), (-0.8770, 41.3), (-0.8797, 41.4)],
    [(-0.9168, 40.6), (-0.9113, 40.6), (-0.9075, 40.5)],
]
_TABLE_1_50 = [
    [(-0.8041, 33.6), (-0.8506, 35.1), (-0.8086, 33.7)],
    [(-0.8915, 42.4), (-0.8779, 42.0), (-0.8794, 42.1)],
    [(-0.9248, 41.4), (-0.9227, 41.5), (-0.9167, 41.3)],
]
_TABLE_2 = [
    [(-0.2539, 10.1), (-0.6837, 23.1), (-0.2910, 10.3)],
    [(-0.3473, 12.3), (-0.2898, 9.7), (-0.2854, 9.9)],
    [(-0.3106, 11.3), (-0.3614, 12.1), (-0.2841, 9.7)],
]
_TABLE_3 = [(-0.3998, 9.4), (-0.3602, 9.3), (-0.3598, 9.2), (None, 9.4)]
_TABLE_4 = [(-0.5441, 15.4), (-0.5381, 15.5), (-0.5160, 14.9)]

_STAND_IN = "The paper's document data could not be found. Its figures are for that data, so compare only the ordering."


def table_1(data: None, full: bool, seed: int) -> Study:
    notes = [
        "Erratum: section 3 prints Gamma(1, 20) for the lower nodes, beside percentiles that belong to Gamma(1, "
        "100). This uses 100.",
        "Erratum: the printed levels do not all follow from the stated priors. Compare the differences.",
    ]
    levels = [(source, n_rows, "wide") for n_rows in (100, 50) for source in range(3)]
    options = {"n_features": 2, "published": _TABLE_1_100 + _TABLE_1_50, "notes": notes}
    return _simulated("Table 1", sample_tree("figure2.nwk"), "section 3", levels, options, full, seed)


def table_2(data: None, full: bool, seed: int) -> Study:
    notes = [
        "Erratum: the printed levels cannot come from features uniform on (0, 1), where even the true parameters err "
        "on half of the cases. So this also runs (−5, 5). Compare the orderings."
    ]
    levels = [(source, 100, distribution) for distribution in ("unit", "wide") for source in range(3)]
    options = {"n_features": 4, "published": _TABLE_2 * 2, "notes": notes}
    return _simulated("Table 2", sample_tree("figure3.nwk"), "section 3, three levels", levels, options, full, seed)


def table_3(data: Dataset, full: bool, seed: int) -> Study:
    n_train = min(3_521 if full else 500, len(data) * 3_521 // 5_556)
    arms = (*_arms(data.hierarchy, "section 4", _chains(full)), Arm("Maximum likelihood", "logistic", data.hierarchy))
    options = {"n_sets": 1, "n_test": 2_035, "published": [_TABLE_3]}
    return _on_disjoint_sets("Table 3", data, arms, n_train, options, seed)


def table_4(data: Dataset, full: bool, seed: int) -> Study:
    n_sets = 10 if full else 3
    n_train = min(200, len(data) * 2 // (3 * n_sets))
    if n_train < 5:
        raise InputError(f"{len(data)} rows are too few for {n_sets} training sets that do not overlap.")
    options = {"n_sets": n_sets, "n_test": 3_556, "published": [_TABLE_4]}
    return _on_disjoint_sets("Table 4", data, _arms(data.hierarchy, "section 4", _chains(full)), n_train, options, seed)


def _on_disjoint_sets(
    table: str, data: Dataset, arms: tuple[Arm, ...], n_train: int, options: dict[str, Any], seed: int
) -> Study:
    title, options = f"Shahbaba & Neal, {table}, on {data.name}", options | {"notes": [_STAND_IN]}
    return Study("shahbaba-neal", title, data, arms, "disjoint", (n_train,), options["n_sets"], seed, options)


def _chains(full: bool) -> dict[str, Any]:
    return {"chains": 2, "warmup": 200 if full else 100, "draws": 400 if full else 100}


def _arms(tree: Hierarchy, preset: str, settings: dict[str, Any]) -> tuple[Arm, ...]:
    return tuple(
        Arm(name, key, tree, settings | {"prior": paper_prior(preset, flat=key == "mnl")})
        for key, name in MODELS.items()
    )


def _simulated(
    table: str, tree: Hierarchy, preset: str, levels: list[Any], options: dict[str, Any], full: bool, seed: int
) -> Study:
    arms = _arms(tree, preset, {"standardize": False, "chains": 2, "warmup": 100, "draws": 375 if full else 200})
    options |= {"n_test": 9_900 if full else 1_000}
    title, repeats = f"Shahbaba & Neal, {table}", 100 if full else 10
    return Study("shahbaba-neal", title, None, arms, "simulated", tuple(levels), repeats, seed, options)


def report(study: Study, outcomes: Outcomes) -> Report:
    """Tabulate the differences from the true model, or on real data from corMNL, with the paper's paired t-test."""
    tables: dict[str, list[dict[str, Any]]] = {}
    for index, (level, published) in enumerate(zip(study.levels, study.options["published"], strict=True)):
        logs, errors = (scores(study, outcomes, index, measure) for measure in ("log_probability", "error"))
        simulated = study.data is None
        reference = level[0] if simulated else 2
        title = f"N = {level[1]}, features {DISTRIBUTIONS[level[2]].lower()}" if simulated else "Held-out scores"
        source = {"data from": study.arms[reference].name} if simulated else {}
        for arm, (paper_log, paper_error) in enumerate(published if len(logs) else []):
            log, log_error = mean_and_error(logs[:, arm])
            row: dict[str, Any] = source | {"model": study.arms[arm].name, "log-prob.": log, "s.e.": log_error}
            row |= {"paper": paper_log, "difference": None, "its s.e.": None, "paper's difference": None, "p": None}
            if arm != reference:
                gaps = logs[:, arm] - logs[:, reference]
                row["difference"], row["its s.e."] = mean_and_error(gaps)
                row["paper's difference"] = paper_log and paper_log - published[reference][0]
                row["p"] = float(stats.ttest_1samp(gaps, 0).pvalue) if len(gaps) > 1 else np.nan
            error, uncertainty = mean_and_error(errors[:, arm])
            row |= {"error %": error, "s.e. %": uncertainty, "paper's error %": paper_error}
            tables.setdefault(title, []).append(row)
        if len(logs):
            log, error = (guessing(study, outcomes, index, name).mean() for name in ("log_probability", "error"))
            tables[title].append(source | {"model": GUESSING, "log-prob.": log, "error %": error})
    origin = "the true model" if study.data is None else "corMNL"
    notes = [
        f"{count(study.repeats, 'repeat')}. Differences are from {origin}, and p is from a paired t-test.",
        *study.options["notes"],
    ]
    if study.data is not None and (repeats := whole_repeats(study, outcomes)):
        notes.insert(0, describe_splits(study, [arms[0] for arms in repeats]))
    score_tables = [ScoreTable(title, rows) for title, rows in tables.items()]
    return Report(notes=notes, warnings=convergence_warnings(study, outcomes), tables=score_tables)
