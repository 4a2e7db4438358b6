"""How often the verdict is right, how often its intervals cover, and what it costs.

Parts: real, brief, simulated, many.
"""

import itertools
import time
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.checking import MANY_CLASSES, TREE, World
from benchmarks.common import chosen, complete, show, table
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.jobs.comparisons import verdict

WORLDS = {"No structure": (0, 1), "τ = 0.5 and 0.7": (0.5, 0.7), "τ = 1 and 0.2": (1, 0.2)}
SIZES = ((500, 100), (160, 120))
"""All rows, and training rows."""
VERDICTS = ("helps", "hurts", "negligible", "unclear")


def of_one_truth(taus, n_rows: int, n_train: int, seed: int, n_sets: int) -> tuple[list[str], np.ndarray]:
    """The verdicts of data sets from the same coefficients, and whether each interval covers their true gain.

    The mean of the other sets stands in for that gain, and the comparison allows for its own error.
    """
    X, y = World(*taus, n_rows * n_sets).rows(seed)
    sets = [Dataset(pd.DataFrame(X[n::n_sets]), as_labels(y[n::n_sets]), TREE) for n in range(n_sets)]
    reports = [complete(verdict.plan(data, train_size=n_train, seed=n)).report for n, data in enumerate(sets)]
    gains = pd.DataFrame([report.tables[0].rows[0] for report in reports])
    errors = (gains["mean"] - gains["mean"].mean()) * np.sqrt(n_sets / (n_sets - 1))
    return [report.verdict for report in reports], (errors.abs() <= gains["high"] - gains["mean"]).to_numpy()


def simulated(n_truths: int = 2, n_sets: int = 20) -> None:
    rows, seeds = [], itertools.count()
    for (name, taus), (n_rows, n_train) in itertools.product(WORLDS.items(), SIZES):
        verdicts, covered = zip(
            *(of_one_truth(taus, n_rows, n_train, next(seeds), n_sets) for _ in range(n_truths)), strict=True
        )
        found = Counter(itertools.chain(*verdicts))
        row = {"world": name, "training rows": f"{n_train} of {n_rows}"} | {key: found[key] for key in VERDICTS}
        rows.append(row | {"covered": int(np.sum(covered))})
    show(rows, f"{n_truths * n_sets} data sets each: 4 groups of 5 classes, 10 features")
    print(f"Coverage: {sum(row['covered'] for row in rows) / (len(rows) * n_truths * n_sets):.1%}")


def many(n_sets: int = 20) -> None:
    """With 120 classes, every arm is a mode."""
    rows = []
    for name, taus in WORLDS.items():
        sets = (World(*taus, 800).rows(seed, MANY_CLASSES) for seed in range(n_sets))
        plans = (verdict.plan(Dataset(pd.DataFrame(X), as_labels(y), MANY_CLASSES), train_size=400) for X, y in sets)
        found = Counter(complete(plan).report.verdict for plan in plans)
        rows.append({"world": name} | {key: found[key] for key in VERDICTS})
    show(rows, f"{n_sets} data sets each: 120 classes, with 400 of 800 rows training")


def real() -> None:
    for name in ("glass", "anuran", "iras_lrs", "imclef07d"):
        data, began = table(name), time.process_time()
        report = complete(verdict.plan(data)).report
        print(f"\n{name}, {time.process_time() - began:.0f} CPU s", report.headline, *report.warnings, sep="\n")
    data = table("iras_lrs")
    found = Counter(complete(verdict.plan(data, train_size=200, seed=seed)).report.verdict for seed in range(10))
    print(f"\niras_lrs with 200 training rows, over ten seeds: {dict(found)}")


if __name__ == "__main__":
    chosen({"real": real, "brief": partial(simulated, 1, 10), "simulated": simulated, "many": many})
