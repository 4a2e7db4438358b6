"""Classifying rows: the accuracy of those accepted, finding wrong labels, and predicting many. See the parts below.

Every threshold and list comes from a run's own rows. Only `accepted` reads other rows, to score the threshold.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import chosen, show, table
from benchmarks.many_classes import sample, usual_sample
from hierviz import CorMNL
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.frames import with_types
from hierviz.data.tables.splits import Split, hold_out
from hierviz.jobs import fitting
from hierviz.jobs.runner import Runner
from hierviz.jobs.runs import refits
from hierviz.jobs.runs.file import run_bytes
from hierviz.jobs.runs.follow_ups import FollowUp
from hierviz.jobs.runs.run import Run
from hierviz.models.training import run_through

TEXTS = ("isco08", "naics2012", "hwu64", "clinc150")
NUMBERS = {"anuran": 1_000, "imclef07d": 1_500}
SEEDS = range(10, 20)
"""The level of the threshold's bound was chosen on seeds 0 to 9."""
TARGETS, NOISE = (0.9, 0.95), 0.05


def as_data(tree, rows) -> Dataset:
    X = with_types(rows[["text"]].reset_index(drop=True), ["text"])
    return Dataset(X, as_labels(rows["label"]), tree, text_features="meaning")


def fitted(data: Dataset, split: Split, seed: int, text_features: str = "meaning") -> Run:
    run = Run.of(
        CorMNL(data.hierarchy, sampler="quick", text_features=text_features, random_state=seed), data, split, ""
    )
    run.complete()
    return run


def with_folds(run: Run) -> Run:
    runner, folds = Runner(), FollowUp.of_folds(run)
    runner.submit(folds)
    runner.wait(folds)
    return run


def with_fresh_rows(name: str, seed: int) -> tuple[Dataset, Split, Dataset]:
    """Training rows, a third as many that are held out, and 2,000 others. All are dealt from one pool."""
    if name in NUMBERS:
        whole, n_train = table(name), NUMBERS[name]
    elif name in ("isco08", "naics2012"):
        tree, *parts = sample(name, None, 0)
        whole, n_train = as_data(tree, pd.concat(parts)[:8_000]), 2_000
    else:
        tree, train, _ = usual_sample(name, 0)
        rows = pd.read_csv(Path(os.environ["HIERVIZ_TEST_DATA"], "data", name, "data.csv"), dtype=str)
        whole, n_train = as_data(tree, rows[rows["split"] == "train"].sample(6_000, random_state=0)), 2 * len(train)
    order, n_own = np.random.default_rng(seed).permutation(len(whole)), n_train * 4 // 3
    data = whole.take(order[:n_own])
    return data, hold_out(data, 0.25, seed), whole.take(order[n_own:][:2_000])


def accepted(name: str) -> None:
    lines = []
    for seed in SEEDS:
        data, split, fresh = with_fresh_rows(name, seed)
        run = with_folds(fitted(data, split, seed))
        scored = Predictions.of(run.fitted, fresh.X, fresh.y)
        for target in TARGETS:
            is_accepted = refits.acceptance_of(run, target).accepts(scored.confidence)
            right = (scored.truth == scored.predicted)[is_accepted].mean() if is_accepted.any() else np.nan
            outcome = {"refused": not is_accepted.any(), "fell short": right < target, "right": right}
            lines.append({"asked": target, "accepted": is_accepted.mean(), "least": is_accepted.mean()} | outcome)
    how = {"refused": "sum", "fell short": "sum", "right": "mean", "accepted": "mean", "least": "min"}
    show(pd.DataFrame(lines).groupby("asked").agg(how).reset_index(), f"{name}, {len(split.train):,} rows, ten seeds")


def noisy(name: str, seed: int) -> tuple[Dataset, np.ndarray]:
    if name == "anuran":
        data = table(name)
    else:
        rows = pd.read_csv(Path(os.environ["HIERVIZ_TEST_DATA"], "data", name, "data.csv"), dtype=str)
        data = as_data(usual_sample(name, 0)[0], rows.groupby("label").sample(10, random_state=seed))
    rng, leaves = np.random.default_rng(seed), pd.Index(data.hierarchy.leaves)
    planted, codes = rng.permutation(len(data))[: round(NOISE * len(data))], leaves.get_indexer(data.y)
    codes[planted] = (codes[planted] + rng.integers(1, len(leaves), len(planted))) % len(leaves)
    return replace(data, y=as_labels(leaves[codes])), planted


def unseen_probabilities(run: Run) -> np.ndarray:
    """Give each row the probabilities that the list of suspects had for it."""
    data, found = run.data, np.zeros((len(run.data), len(run.data.hierarchy.leaves)))
    for fold in refits.folds_of(run):
        train = data.take(fold.fitted)
        plan = run_through(lambda cancel, rows=train: fitting.prepare(refits.quick_estimator(run), rows, cancel))
        model = run_through(lambda cancel, rows=train, own=plan: fitting.fit(own, rows, cancel))
        found[fold.scored] = model.predict(data.take(fold.scored).X)
    found[run.split.test] = run.fitted.predict(data.take(run.split.test).X)
    return found


def wrong_labels() -> None:
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    lines = []
    for name, seed in ((name, seed) for name in ("clinc150", "anuran") for seed in range(5)):
        data, planted = noisy(name, seed)
        run = with_folds(fitted(data, hold_out(data, 0.25, seed), seed))
        ours, most = refits.suspects_of(run, run.snapshot).rows, 2 * len(planted)
        codes, chances = pd.Index(data.hierarchy.leaves).get_indexer(data.y), unseen_probabilities(run)
        flagged = find_label_issues(codes, chances, return_indices_ranked_by="self_confidence", n_jobs=1)
        lists = {"ours": ours, "cleanlab's issues": flagged}
        lists["cleanlab's ranking"] = np.argsort(get_label_quality_scores(codes, chances))
        for by, rows in lists.items():
            found = {"listed": min(len(rows), most), "found": np.isin(planted, rows[:most]).mean()}
            lines.append({"data": name, "list": by, "planted": len(planted)} | found)
    show(pd.DataFrame(lines).groupby(["data", "list"], sort=False).mean().reset_index(), "Five seeds")


def many_rows() -> None:
    """Each text is a job title and a number, so that all differ. The peak is the process's own."""
    tree, train, test = sample("isco08", 2_000, 0)
    data, lines = as_data(tree, train), []
    with tempfile.TemporaryDirectory() as folder:
        run, rows = Path(folder, "run.hierviz"), Path(folder, "rows.csv")
        run.write_bytes(run_bytes(fitted(data, hold_out(data, 0, 0), 0, "words")))
        for n_rows in (20_000, 100_000, 1_000_000):
            texts = pd.Series(np.resize(test["text"].to_numpy(), n_rows)) + " " + pd.Series(range(n_rows)).astype(str)
            texts.rename("text").to_csv(rows, index=False)
            command, began = [sys.executable, "-m", "hierviz", "predict", run, rows, "--top", "5"], time.monotonic()
            process = subprocess.Popen(
                ["/usr/bin/time", "-f", "%U %M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
            seconds, kilobytes = process.communicate()[1].split()[-2:]
            lines.append(
                {
                    "rows": n_rows,
                    "s": time.monotonic() - began,
                    "CPU s": float(seconds),
                    "MB": int(kilobytes) * 1024 // 10**6,
                }
            )
    show(lines, "hierviz predict --top 5, in 433 classes, by words")


if __name__ == "__main__":
    parts = {name: lambda own=name: accepted(own) for name in (*TEXTS, *NUMBERS)}
    chosen(parts | {"wrong-labels": wrong_labels, "many-rows": many_rows})
