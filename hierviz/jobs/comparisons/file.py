"""A comparison as one file: its study, and the fits that have finished. The store keeps its rows apart."""

from pathlib import Path

import numpy as np

from hierviz.analysis.checking.findings import Findings
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.data.trees.lists import from_lists, to_lists
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.comparisons.study import CHECKED, Arm, Cell, Outcome, Study
from hierviz.jobs.comparisons.verdict import check_of
from hierviz.jobs.runs.file import encode_job, restore_job
from hierviz.jobs.runs.provenance import inputs_of
from hierviz.jobs.storage.archive import read_archive
from hierviz.jobs.storage.codec import Json, decode_dataset, decode_settings, encode_dataset, encode_settings
from hierviz.jobs.storage.rows import shared_rows

KIND = "hierviz comparison"
_BY_ROW = ("truth", "predicted", "log_probability", "confidence")


def encode_comparison(comparison: Comparison) -> Json:
    """Encode a comparison. The rows of all outcomes are joined, because a study can have thousands."""
    study, outcomes = comparison.study, dict(comparison.outcomes)
    arms = [_encode_arm(arm) for arm in study.arms]
    content = encode_job(comparison) | {
        "provenance": comparison.provenance,
        "study": vars(study) | {"data": study.data and encode_dataset(study.data, rows_apart=True), "arms": arms},
        "fits": [[*cell, len(outcome.rows), outcome.converged] for cell, outcome in outcomes.items()],
    }
    if check := check_of(outcomes):
        content["check"] = vars(check)
    if outcomes:
        content["train_counts"] = np.array([outcome.train_counts for outcome in outcomes.values()])
        content["rows"] = np.concatenate([outcome.rows for outcome in outcomes.values()])
        content |= {name: np.concatenate([getattr(o.predictions, name) for o in outcomes.values()]) for name in _BY_ROW}
    return content


def read_comparison(path: Path) -> Comparison:
    with read_archive(path, KIND, own=True) as content:
        stored = content["study"]
        arms = tuple(map(_decode_arm, stored["arms"]))
        data = stored["data"] and decode_dataset(stored["data"] | shared_rows(content, path.parent, own=True))
        comparison = Comparison(Study(**stored | {"data": data, "arms": arms, "levels": tuple(stored["levels"])}), "")
        restore_job(comparison, content)
        comparison.provenance = content["provenance"]
        if comparison.provenance.pop("fingerprint", None):  # version 1's mark of a study on the workspace's data
            comparison.provenance["inputs"] = inputs_of(data, None)
        start = 0
        for index, (*cell, n_rows, converged) in enumerate(content["fits"]):
            own, start = slice(start, start + n_rows), start + n_rows
            predictions = Predictions(*(content[name][own] for name in _BY_ROW))
            check = _decode_check(content["check"]) if "check" in content and Cell(*cell) == CHECKED else None
            comparison.outcomes[Cell(*cell)] = Outcome(
                predictions, content["rows"][own], content["train_counts"][index], converged, check
            )
        comparison.update_report()
        return comparison


def _decode_check(check: Json) -> Findings:
    """Decode a check. Version 2 gave one reason, `lacking`, for all the undecided groups."""
    values, words = dict(check), {"undecided": f"too few {check.get('lacking')} to say"}
    values.pop("lacking", None)
    values["groups"] = [{"finding": words.get(row["standing"], row["standing"])} | row for row in check["groups"]]
    return Findings(**values)


def _encode_arm(arm: Arm) -> Json:
    trees = {"tree": to_lists(arm.tree), "also": [to_lists(tree) for tree in arm.also]}
    return vars(arm) | trees | {"settings": encode_settings(dict(arm.settings))}


def _decode_arm(arm: Json) -> Arm:
    trees: Json = {"tree": from_lists(arm["tree"]), "also": tuple(map(from_lists, arm.get("also", ())))}
    values: Json = (
        arm | trees | {"settings": decode_settings(arm["settings"]), "without": tuple(arm.get("without", ()))}
    )
    return Arm(**values)
