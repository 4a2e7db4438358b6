"""Hundreds of classes with a few rows each. Parts: words, meaning, peer, whole, growth.

Every figure is a mean over five seeds, but for the times of `peer` and `whole`. The peer is logistic regression on the
same features, with each class's title as one more row, and its penalty chosen on one fold.
"""

import os
import resource
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.common import chosen, data_folder, even_tree, show
from benchmarks.quick import cpu_seconds
from hierviz import CorMNL, read_hierarchy, simulate
from hierviz.base.threads import single_threaded_blas
from hierviz.models.baselines import Baseline

SEEDS = range(5)


def sample(name: str, n_rows: int | None, seed: int):
    """The tree, so many training rows, and 2,000 others."""
    folder = data_folder(name)
    rows = pd.read_csv(folder / "data.csv", dtype=str).sample(frac=1, random_state=seed)
    return read_hierarchy(folder / "codes.csv"), rows[2_000:][:n_rows], rows[:2_000]


def measured(model, train, test) -> dict[str, float]:
    with single_threaded_blas():
        began = time.process_time()
        model.fit(train[["text"]], train["label"])
        seconds = time.process_time() - began
    probabilities = model.predict_proba(test[["text"]])
    truth, confidence = pd.Index(model.classes_).get_indexer(test["label"]), probabilities.max(axis=1)
    is_right = probabilities.argmax(axis=1) == truth
    return {
        "score": np.log(probabilities[np.arange(len(truth)), truth]).mean(),
        "right": is_right.mean(),
        "right above 0.9": is_right[confidence > 0.9].mean(),
        "calibration error": abs(np.bincount((10 * confidence).astype(int), is_right - confidence)).sum() / len(truth),
        "CPU s": seconds,
    }


def quick(tree, text_features: str, seed: int, **settings) -> CorMNL:
    return CorMNL(tree, sampler="quick", text=["text"], text_features=text_features, random_state=seed, **settings)


def with_shuffled_titles(tree, seed: int):
    return replace(tree, details=tuple(tree.details[n] for n in np.random.default_rng(seed).permutation(len(tree))))


def text(text_features: str) -> None:
    rows = []
    for seed in SEEDS:
        tree, train, test = sample("isco08", 2_000, seed)
        models = {"titles": quick(tree, text_features, seed)}
        if text_features == "meaning":
            models["no titles"] = quick(tree, text_features, seed, use_names=False)
            models["shuffled titles"] = quick(with_shuffled_titles(tree, seed), text_features, seed)
        rows += [{"with": name} | measured(model, train, test) for name, model in models.items()]
    means = pd.DataFrame(rows).groupby("with", sort=False).mean().reset_index()
    show(means, f"2,000 rows of isco08, by {text_features}")


def peer() -> None:
    """The times leave out the sentence vectors, which a first fit has worked out."""
    tree, train, test = sample("isco08", 2_000, 0)
    titles = pd.DataFrame({"text": [tree.titles[leaf] for leaf in tree.leaves], "label": tree.leaves})
    measured(quick(tree, "meaning", 0), train, test)
    theirs = Baseline(tree, text_features="meaning", random_state=0)
    rows = [
        {"model": "corMNL"} | measured(quick(tree, "meaning", 0), train, test),
        {"model": "logistic"} | measured(theirs, pd.concat([train, titles]), test),
    ]
    show(rows, "2,000 rows of isco08, by meaning")


def whole() -> None:
    tree, train, test = sample("naics2012", None, 0)
    row = measured(model := quick(tree, "words", 0), train, test)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1_000
    show([row | {"process MB": peak, "estimate MB": model.fitted_.plan.memory // 10**6}], "naics2012, by words")


def growth() -> None:
    os.environ["HIERVIZ_FIT_MEMORY_MB"] = "6000"  # to simulate 10,000 classes
    rows = []
    for shape, seeds in (((40, 25), SEEDS), ((400, 25), [0])):
        for seed in seeds:
            tree, rng = even_tree(*shape), np.random.default_rng(seed)
            taus = {tree.names[node]: 0.3 * np.exp(0.5 * rng.normal()) for node in tree.inner_nodes}
            data = simulate(CorMNL(tree), 5_000, 20, seed, tau=taus)
            seconds = cpu_seconds(model := CorMNL(tree, sampler="quick", random_state=seed), data.X, data.y)
            found, true = np.log([np.median(model.tau_[name]) for name in taus]), np.log(list(taus.values()))
            theirs = cpu_seconds(LogisticRegression(), data.X, data.y) if seed == 0 and shape[0] == 40 else np.nan
            of_taus = {"correlation of log τ": np.corrcoef(found, true)[0, 1], "its bias": np.mean(found - true)}
            rows.append({"classes": len(tree.leaves), "CPU s": seconds, "LogisticRegression": theirs} | of_taus)
    show(pd.DataFrame(rows).groupby("classes").mean().reset_index(), "5,000 simulated rows of 20 features")


if __name__ == "__main__":
    texts = {way: partial(text, way) for way in ("words", "meaning")}
    chosen(texts | {"peer": peer, "whole": whole, "growth": growth})
