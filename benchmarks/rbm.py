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
from hierviz.analysis.evaluation.rbm import branch_geometry
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.splits import hold_out
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.catalogue.rbm import PAPER_RBM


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
    """Whole fits on one thread, so hierviz's includes reading the table and drawing its learning curves."""
    data = common.mnist()
    X, y = (data.X.to_numpy()[:5000] / 255).astype(np.float32), data.y[:5000]

    def seconds(model) -> float:
        with threadpool_limits(1):
            began = time.process_time()
            model.fit(X, y)
            return time.process_time() - began

    seconds(ClassRBM(data.hierarchy, epochs=1))  # loads the kernels
    rows = []
    for epochs in (10, PAPER_RBM["epochs"]):
        theirs = seconds(BernoulliRBM(100, learning_rate=0.1, batch_size=50, n_iter=epochs, random_state=0))
        ours = seconds(ClassRBM(data.hierarchy, random_state=0, **PAPER_RBM | {"epochs": epochs}))
        rows.append({"epochs": epochs, "BernoulliRBM": theirs, "hierviz": ours, "ratio": theirs / ours})
    common.show(rows, "CPU seconds for CD-1 on 5,000 MNIST images, 100 hidden units, batches of 50")
    print(f"\nThe hierarchical RBM at its defaults: {seconds(HierarchicalRBM(data.hierarchy, random_state=0)):.1f}")


if __name__ == "__main__":
    common.chosen({"newsgroups": newsgroups, "mnist": mnist, "tables": tables, "speed": speed})
