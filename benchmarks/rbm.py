"""The RBMs' accuracy and speed. Parts: mnist, newsgroups, tables, speed."""

import resource
import time

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks import common
from hierviz import ClassRBM, HierarchicalRBM
from hierviz.catalogue import CATALOGUE
from hierviz.catalogue.rbm import PAPER_RBM
from hierviz.data.examples import EXAMPLES
from hierviz.data.splits import hold_out
from hierviz.evaluation.rbm import branch_geometry
from hierviz.machinery.threads import core_count


def error(model, data, seed=0) -> float:
    train, test = (data.take(rows) for rows in hold_out(data, 0.25, seed))
    return 100 * (1 - model.fit(train.X, train.y).score(test.X, test.y))


def mnist() -> None:
    data, rows = common.mnist(), []
    cases = {
        "RBM, the paper's settings": (ClassRBM, PAPER_RBM),
        "Hierarchical RBM, the paper's settings": (HierarchicalRBM, PAPER_RBM),
        "Hierarchical RBM, the app's defaults": (HierarchicalRBM, CATALOGUE["hierarchical-rbm"].presets["Defaults"]),
    }
    for name, (kind, settings) in cases.items():
        models = [kind(data.hierarchy, random_state=seed, **settings) for seed in range(5)]
        errors = [round(error(model, data), 1) for model in models]
        cosine = (
            np.mean([np.nanmean(branch_geometry(model.fitted_)[1]) for model in models])
            if kind is HierarchicalRBM
            else ""
        )
        rows.append({"model": name, "mean error %": float(np.mean(errors)), "by seed": errors, "mean cosine": cosine})
    common.show(rows, "MNIST, seeds 0 to 4")


def newsgroups() -> None:
    """These settings were the best of seven on a 15% validation share of the training posts."""
    data = common.newsgroups()
    model = HierarchicalRBM(data.hierarchy, n_hidden=500, batch_size=50, epochs=45, orthogonality=0.01, random_state=0)
    found = error(model, data)
    common.show(
        [{"error %": found, "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}], "20 Newsgroups"
    )


def tables() -> None:
    rows = {}
    for data, seeds in ((EXAMPLES["penguins"].load(), range(5)), (common.table("anuran"), range(1))):
        models = {
            "Logistic regression": lambda seed: make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
        }
        for entry in (entry for entry in CATALOGUE.values() if entry.family == "RBM"):
            models[entry.title] = lambda seed, e=entry, tree=data.hierarchy: e.build(tree, random_state=seed)
        for name, build in models.items():
            rows.setdefault(name, {"model": name})[data.name] = float(
                np.mean([error(build(seed), data, seed) for seed in seeds])
            )
    common.show(rows.values(), "Error % at default settings, on a quarter of the rows")


def speed() -> None:
    """An epoch's time is the difference between a long and a short fit, so hierviz's includes its learning curves."""
    data = common.mnist()
    X, y = (data.X.to_numpy()[:5000] / 255).astype(np.float32), data.y[:5000]
    fits = {
        "BernoulliRBM": lambda n: BernoulliRBM(100, learning_rate=0.1, batch_size=50, n_iter=n, random_state=0).fit(X),
        "hierviz": lambda n: ClassRBM(data.hierarchy, random_state=0, **PAPER_RBM | {"epochs": n}).fit(X, y),
    }

    def seconds(fit, epochs) -> float:
        began = time.perf_counter()
        fit(epochs)
        return time.perf_counter() - began

    rows = []
    for threads in sorted({1, core_count()}):
        with threadpool_limits(threads):
            each = {
                name: 50 * (min(seconds(fit, 22) for _ in range(3)) - min(seconds(fit, 2) for _ in range(3)))
                for name, fit in fits.items()
            }
        rows.append(
            {
                "threads": threads,
                **{f"{name} ms": ms for name, ms in each.items()},
                "ratio": each["BernoulliRBM"] / each["hierviz"],
            }
        )
    common.show(rows, "One CD-1 epoch on 5,000 MNIST images, 100 hidden units, batches of 50")


if __name__ == "__main__":
    common.chosen({"newsgroups": newsgroups, "mnist": mnist, "tables": tables, "speed": speed})
