"""Peak memory of large fits and charts, each in a process of its own: `python -m benchmarks.memory [CASE …]`.

It reads Linux's record of the peak resident size. "Added" is the peak less what the process held before the work, with
its libraries, kernels and data loaded. That is what an estimate stands for.
"""

import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import isco08
from hierviz.base import limits
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.splits import hold_out
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.run import Run
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.compiling import compile_kernels
from hierviz.models.logit.estimators import CorMNL
from hierviz.models.simulation import draw_truth
from hierviz.results.figures.views.predictions import VIEWS

Work = Callable[[], str]


def grouped_tree(n_groups: int, size: int) -> Hierarchy:
    names, parents = ["root"], [-1]
    for group in range(n_groups):
        parents += [0, *[len(names)] * size]
        names += [f"group {group}", *(f"class {group}.{leaf}" for leaf in range(size))]
    return Hierarchy(tuple(names), tuple(parents))


def numbers(n_rows: int, n_features: int) -> Dataset:
    rng, tree = np.random.default_rng(0), grouped_tree(2, 5)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_features))).add_prefix("f")
    return Dataset(X, as_labels(rng.choice(np.array(tree.leaves, dtype=object), n_rows)), tree)


def fitting(key: str, data: Dataset, **settings: object) -> Work:
    def work() -> str:
        model = CATALOGUE[key].build(data.hierarchy, random_state=0, **settings)
        try:
            run = Run.of(model, data, hold_out(data, 0.25, 0), key)
        except InputError as error:
            return f"refused: {error}"
        run.complete()
        return f"estimated at {run.memory // limits.MB:,} MB"

    return work


def many_categories(n_levels: int) -> Work:
    data = numbers(100_000, 3)
    data.X["kind"] = pd.Categorical([f"kind {row % n_levels}" for row in range(len(data))])
    return fitting("cormnl", data, chains=2, warmup=2, draws=2)


def rbm(key: str, **settings: object) -> Work:
    return fitting(key, numbers(100_000, 50), epochs=2, **settings)


def regions() -> Work:
    """10,000 classes, with all that the chart can show: single draws and the true boundaries."""
    model = CorMNL(grouped_tree(100, 100), chains=2, warmup=2, draws=4, random_state=0)
    truth = draw_truth(model, 2, {}, rng := np.random.default_rng(0)).as_estimator()
    X = pd.DataFrame(rng.normal(size=(400, 2)), columns=["x1", "x2"])
    data = Dataset(X, as_labels(truth.predict(X)), model.hierarchy, truth=truth)
    run = Run.of(model, data, hold_out(data, 0.25, 0), "")
    run.complete()

    def work() -> str:
        VIEWS["regions"].draw(run, run.snapshot, {"node": "root", "region_level": 2, "single_draws": True})
        return "drawn"

    return work


def job_titles(n_rows: int, **settings: object) -> Work:
    """Text in 433 classes. It needs the public data."""
    data = isco08()
    return fitting("cormnl", data.take(np.random.default_rng(0).permutation(len(data))[:n_rows]), **settings)


CASES: dict[str, Callable[[], Work]] = {
    "categories-1500": partial(many_categories, 1_500),
    "categories-400": partial(many_categories, 400),
    "job-titles": partial(job_titles, 7_000, sampler="quick"),
    "job-titles-few": partial(job_titles, 1_000, sampler="quick"),
    "job-titles-sampler": partial(job_titles, 400, chains=2, warmup=10, draws=50),
    "regions": regions,
    "rbm": partial(rbm, "hierarchical-rbm"),
    "rbm-wide": partial(rbm, "hierarchical-rbm", n_hidden=800, early_stopping=True),
    "rbm-stacked": partial(rbm, "hhrbm"),
}


def megabytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 // limits.MB


def measure(name: str) -> None:
    compile_kernels()
    work = CASES[name]()
    Path("/proc/self/clear_refs").write_text("5")  # starts the record of the peak anew
    before = megabytes("VmRSS")
    outcome = work()
    print(f"{name}: peak {megabytes('VmHWM'):,} MB, added {megabytes('VmHWM') - before:,} MB; {outcome}")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        measure(sys.argv[1])
    else:
        for case in sys.argv[1:] or CASES:
            subprocess.run([sys.executable, "-m", "benchmarks.memory", case], check=True)
