"""The quick fit against the sampler and scikit-learn: its time, its scores, its error in τ, and how it grows."""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import chosen, even_tree, first_rows, show, table
from hierviz import MNL, CorMNL, SharedPrior, TreeMNL
from hierviz.base import limits
from hierviz.base.threads import single_threaded_blas
from hierviz.models.compiling import compile_kernels

SMALL_SETS = {"glass": 100, "anuran": 50, "imclef07d": 200, "imclef07a": 200, "iras_lrs": 200}
MODELS = {
    "corMNL": (CorMNL, None, 5),
    "MNL": (MNL, None, 2),
    "treeMNL": (TreeMNL, None, 2),
    "corMNL with ARD": (CorMNL, SharedPrior(ard=(1, 0.7)), 2),
}
"""Each with its prior, and the number of seeds."""


def cpu_seconds(model, X, y) -> float:
    """With BLAS on one thread, so that waiting threads are not counted."""
    with single_threaded_blas():
        began = time.process_time()
        model.fit(X, y)
        return time.process_time() - began


def score(model, rows) -> float:
    """A class that scikit-learn never saw gets no probability, so its rows are left out."""
    is_known = np.isin(rows.y, model.classes_)
    chances = model.predict_proba(rows.X)[is_known]
    return np.log(chances[np.arange(len(chances)), np.searchsorted(model.classes_, rows.y[is_known])]).mean()


def tau_errors(quick, sampled) -> np.ndarray:
    return np.array([np.log(quick.tau_[node]).mean() - np.log(draws).mean() for node, draws in sampled.tau_.items()])


def speed() -> None:
    compile_kernels()
    data = table("imclef07d")
    train, test = first_rows(data, 3_521, seed=0)
    models = {
        "quick": CorMNL(data.hierarchy, sampler="quick", random_state=0),
        "sampler": CorMNL(data.hierarchy, random_state=0),
        "LogisticRegressionCV": make_pipeline(StandardScaler(), LogisticRegressionCV(scoring="neg_log_loss")),
    }
    rows = [
        {"fit": name, "CPU s": cpu_seconds(model, train.X, train.y), "score": score(model, test)}
        for name, model in models.items()
    ]
    others = [CorMNL(data.hierarchy, sampler="quick", random_state=seed) for seed in range(1, 10)]
    seconds = [rows[0]["CPU s"], *(cpu_seconds(model, train.X, train.y) for model in others)]
    rows[0]["CPU s"] = np.mean(seconds)  # the seed decides how many rounds it takes
    show([row | {"times the quick fit's": row["CPU s"] / rows[0]["CPU s"]} for row in rows], "imclef07d, 3,521 rows")
    print(f"Over ten seeds, the quick fit took from {min(seconds):.2f} to {max(seconds):.2f} s.")
    errors = tau_errors(models["quick"], models["sampler"])
    print(f"Error in log τ: mean {errors.mean():.2f}, largest {abs(errors).max():.2f}.", end=" ")
    print(models["sampler"].diagnostics_.verdict)


def accuracy() -> None:
    for title, (kind, prior, n_seeds) in MODELS.items():
        rows = []
        for name, n_train in SMALL_SETS.items():
            data = table(name)
            for seed in range(n_seeds):
                train, test = first_rows(data, n_train, seed)
                quick = kind(data.hierarchy, prior=prior, sampler="quick", random_state=seed)
                sampled = kind(data.hierarchy, prior=prior, chains=2, draws=500, random_state=seed)
                seconds = [cpu_seconds(model, train.X, train.y) for model in (quick, sampled)]
                scores, errors = [score(model, test) for model in (quick, sampled)], tau_errors(quick, sampled)
                rows.append([name, *seconds, *scores, errors.mean(), abs(errors).max()])
        columns = ["data", "CPU s", "sampler's CPU s", "score", "sampler's score", "error in log τ", "largest"]
        means = pd.DataFrame(rows, columns=columns).groupby("data", sort=False).mean()
        means.loc["mean"] = means.mean()
        show(means.reset_index(), f"{title}, means over {n_seeds} seeds")


def simulated(n_rows: int, n_features: int, n_groups: int, size: int):
    """From corMNL, with logits of standard deviation 1.5. The tree, training rows, test rows, and the truth's score."""
    rng, tree = np.random.default_rng(0), even_tree(n_groups, size)
    weights = rng.normal(size=(n_groups, 1, n_features)) + rng.normal(size=(n_groups, size, n_features))
    weights = weights.reshape(-1, n_features).T * 1.5 / np.sqrt(2 * n_features)
    X = rng.normal(size=(n_rows + 3_000, n_features))
    parts = np.array_split(X, len(X) // 2_000)
    classes = np.concatenate([(rng.gumbel(part @ weights)).argmax(axis=1) for part in parts])
    y, logits = np.array(tree.leaves, dtype=object)[classes], X[n_rows:] @ weights
    best = (logits[np.arange(3_000), classes[n_rows:]] - np.logaddexp.reduce(logits, axis=1)).mean()
    return tree, (X[:n_rows], y[:n_rows]), pd.Series({"X": X[n_rows:], "y": y[n_rows:]}), best


def one_size(n_rows: int, n_features: int, n_groups: int, size: int) -> dict:
    """In a process of its own, so that the peak of memory is this fit's."""
    tree, train, test, best = simulated(n_rows, n_features, n_groups, size)
    model = CorMNL(tree, sampler="quick", random_state=0)
    seconds = cpu_seconds(model, *train)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 // limits.MB
    return {
        "rows × features × classes": f"{n_rows:,} × {n_features:,} × {n_groups * size:,}",
        "CPU s": seconds,
        "LogisticRegression": cpu_seconds(LogisticRegression(), *train),
        "process MB": peak,
        "estimate MB": model.fitted_.plan.memory // limits.MB,
        "score": score(model, test),
        "the truth's": best,
    }


def growth() -> None:
    sizes = [(n_rows, 20, 4, 5) for n_rows in (1_000, 10_000, 100_000, 1_000_000)]
    sizes += [(5_000, 20, 40, 25), (500, 5_000, 4, 5)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        show([pool.submit(one_size, *size).result() for size in sizes], "Simulated")


if __name__ == "__main__":
    chosen({"speed": speed, "accuracy": accuracy, "growth": growth})
