"""How the sampler scales. Parts: gradient, cores, growth, defaults."""

import time
import timeit
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import common
from benchmarks.speed import WORKLOADS, workload
from hierviz import CorMNL, SharedPrior
from hierviz.base.threads import new_cancel_flag


def seconds_a_gradient(model, X, y) -> float:
    """Whole iterations after warm-up, so this counts everything that the sampler does beside the gradient."""
    training, cancel, times = model.plan(X, y).begin(X, y), new_cancel_flag(), []
    with threadpool_limits(1):
        while training.remaining(0):
            before, began = training.steps_taken(0), time.thread_time()
            training.step(0, cancel)
            if before >= model.warmup:
                times.append((time.thread_time() - began) / training.lanes[0].records["evaluations"][before:].sum())
    return float(np.median(times))


def gradient() -> None:
    model, data = workload("imclef3521")
    own = seconds_a_gradient(model.set_params(chains=1, warmup=70, draws=40), data.X, data.y)
    X = np.ones((len(data), data.X.shape[1] + 1), dtype=np.float32)
    weights, columns = X[: len(data.hierarchy.leaves)].copy(), X.T.copy()
    logits, slopes = weights @ columns, weights.copy()
    with threadpool_limits(1):
        products = min(timeit.repeat(lambda: np.dot(np.dot(weights, columns, logits), X, slopes), number=100)) / 100
    common.show([{"gradient µs": 1e6 * own, "two products µs": 1e6 * products, "ratio": own / products}], "3,521 rows")


def cores() -> None:
    model, data = workload("imclef3521")
    seconds = {}
    for threads in (1, 2):
        plan = model.set_params(chains=2, warmup=60, draws=100, random_state=0).plan(data.X, data.y)
        training = plan.begin(data.X, data.y)
        began = time.perf_counter()
        training.run(threads)
        seconds[f"{threads} thread s"] = time.perf_counter() - began
    common.show([seconds | {"ratio": seconds["1 thread s"] / seconds["2 thread s"]}], "Two chains")


def growth() -> None:
    rows = []
    for n_rows, n_features, n_groups in ((500, 20, 10), (5000, 20, 10), (500, 200, 10), (500, 20, 100)):
        tree, rng = common.even_tree(n_groups, 10), np.random.default_rng(0)
        X, y = rng.normal(size=(n_rows, n_features)), rng.choice(tree.leaves, n_rows)
        model = CorMNL(tree, prior=SharedPrior(ard=(1, 0.7)), chains=1, warmup=70, draws=40, random_state=0)
        seconds = seconds_a_gradient(model, X, y)
        tracemalloc.start()
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        rows.append({"rows": n_rows, "features": n_features, "classes": 10 * n_groups, "µs": 1e6 * seconds, "MB": peak})
    common.show([row | {"time ×": row["µs"] / rows[0]["µs"], "memory ×": row["MB"] / rows[0]["MB"]} for row in rows])


def defaults() -> None:
    """Default settings and the default prior."""
    sets = {name: workload(name)[1] for name in WORKLOADS} | {"anuran": common.table("anuran")}
    rows = []
    for name, data in sets.items():
        began = time.perf_counter()
        model = CorMNL(data.hierarchy, random_state=0).fit(data.X, data.y)
        found, seconds = model.diagnostics_, time.perf_counter() - began
        numbers = {"R-hat": found.max_rhat, "least ESS": found.min_ess, "diverged %": 100 * found.divergent_share}
        rows.append({"data": name, "seconds": seconds, "draws": model.tau0_.shape[1]} | numbers)
    common.show(rows, "corMNL at default settings")


if __name__ == "__main__":
    common.chosen({part.__name__: part for part in (gradient, cores, growth, defaults)})
