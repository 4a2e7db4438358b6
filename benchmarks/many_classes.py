"""Hundreds of classes with a few rows each. The parts are named at the end of this file.

Scores are means over five seeds. The peer is logistic regression on the same features, with each class's title as one
more row, and one of three penalties chosen on a fifth of the rows. No time includes the sentence vectors.
"""

import os
import resource
import time
import warnings
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.common import chosen, complete, data_folder, even_tree, show
from benchmarks.quick import cpu_seconds
from hierviz import CorMNL, check_tree, read_hierarchy, simulate
from hierviz.base.threads import single_threaded_blas
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.frames import with_types
from hierviz.features.meaning import TYPICAL_WORDS
from hierviz.features.sentences import SentenceModel
from hierviz.features.table import TableEncoder
from hierviz.features.vocabulary import commonest_words
from hierviz.jobs.comparisons import verdict
from hierviz.models.logit.titles import Wording
from hierviz.models.structure import Structure

SEEDS = range(5)
SETS = {
    "isco08": ("words", "meaning"),
    "naics2012": ("meaning",),
    "hwu64": ("words", "meaning"),
    "clinc150": ("words", "meaning"),
}
ROWS, ROWS_AN_INTENT = {"isco08": 2_000, "naics2012": 4_000}, 5
PENALTIES = (3.0, 30.0, 300.0)
"""The peer's C, for features of hierviz's scale."""


def sample(name: str, n_rows: int | None, seed: int):
    """A classification's tree, so many training rows, and 2,000 others."""
    folder = data_folder(name)
    rows = pd.read_csv(folder / "data.csv", dtype=str).sample(frac=1, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        return read_hierarchy(folder / "codes.csv"), rows[2_000:][:n_rows], rows[:2_000]


def usual_sample(name: str, seed: int):
    """Intents get five training rows a class, and are scored on their published test rows."""
    if name in ROWS:
        return sample(name, ROWS[name], seed)
    rows = pd.read_csv(data_folder(name) / "data.csv", dtype=str)
    train = rows[rows["split"] == "train"].groupby("label").sample(ROWS_AN_INTENT, random_state=seed)
    return read_hierarchy(next(data_folder(name).glob("tree.*"))), train, rows[rows["split"] == "test"]


class Peer:
    def __init__(self, tree, text_features: str):
        self.tree, self.text_features, self.classes_ = tree, text_features, np.array(tree.leaves)

    def fit(self, X, y):
        titles = Wording.of(Structure.of(self.tree), self.tree).titles
        titles = [titles[branch] for branch in Structure.of(self.tree).leaves]
        texts = with_types(pd.DataFrame({"text": [*X["text"], *titles]}), ["text"])
        self.encoder = TableEncoder.learn(texts, "standard", text_features=self.text_features)
        features, codes = self.encoder.transform(texts), pd.Index(self.classes_).get_indexer([*y, *self.classes_])
        scored = np.arange(0, len(y), 5)
        fitted = np.setdiff1d(np.arange(len(codes)), scored)

        def on_fold(C):
            model = LogisticRegression(C=C, max_iter=300).fit(features[fitted], codes[fitted])
            return model.predict_log_proba(features[scored])[np.arange(len(scored)), codes[scored]].mean()

        self.model = LogisticRegression(C=max(PENALTIES, key=on_fold), max_iter=300).fit(features, codes)

    def predict_proba(self, X):
        return self.model.predict_proba(self.encoder.transform(X))


def measured(model, train, test) -> dict[str, float]:
    with single_threaded_blas():
        began = time.process_time()
        model.fit(train[["text"]], train.get("label"))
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


def read_ahead(tree, train) -> None:
    """Work out the sentence vectors that a fit will ask for."""
    wording, model = Wording.of(Structure.of(tree), tree), SentenceModel.chosen()
    model.fetch()
    words = commonest_words(train["text"], TYPICAL_WORDS)
    model.vectors([*train["text"], *wording.titles, *wording.descriptions, *words])


def quick(tree, text_features: str, seed: int, **settings) -> CorMNL:
    return CorMNL(tree, sampler="quick", text=["text"], text_features=text_features, random_state=seed, **settings)


def with_shuffled_titles(tree, seed: int):
    return replace(tree, details=tuple(tree.details[n] for n in np.random.default_rng(seed).permutation(len(tree))))


def of_set(name: str, seeds=SEEDS) -> None:
    rows = []
    for way, seed in product(SETS[name], seeds):
        tree, train, test = usual_sample(name, seed)
        models = {"corMNL": quick(tree, way, seed)}
        if way == "meaning":
            read_ahead(tree, train)
        if name == "isco08" and way == "meaning":
            models["no titles"] = quick(tree, way, seed, use_names=False)
            models["shuffled titles"] = quick(with_shuffled_titles(tree, seed), way, seed)
        models["logistic"] = Peer(tree, way)
        rows += [{"by": way, "model": key} | measured(model, train, test) for key, model in models.items()]
    show(pd.DataFrame(rows).groupby(["by", "model"], sort=False).mean().reset_index(), name)


def without_labels() -> None:
    rows = []
    for name, way in product(SETS, ("words", "meaning")):
        tree, _, test = usual_sample(name, 0)
        rows.append({"data": name, "by": way} | measured(quick(tree, way, 0), test[["text"]][:2_000], test))
    show(rows, "From the titles alone")


def analysis() -> None:
    tree, train, test = sample("isco08", None, 0)
    read_ahead(tree, everything := pd.concat([train, test]))
    X = with_types(everything[["text"]].reset_index(drop=True), ["text"])
    data, times = Dataset(X, as_labels(everything["label"]), tree, text_features="meaning"), [time.process_time()]
    with single_threaded_blas():  # a second thread's waiting would count against it
        Peer(tree, "meaning").fit(train[["text"]][:2_000], train["label"][:2_000])
    times.append(time.process_time())
    check_tree(tree, X[:2_000], data.y[:2_000], text_features="meaning", random_state=0)
    times.append(time.process_time())
    print(complete(verdict.plan(data)).report.headline)
    seconds = np.diff([*times, time.process_time()])
    titles = ("logistic, 2,000 rows", "check, 2,000 rows", "default verdict")
    show(pd.DataFrame({"job": titles, "CPU s": seconds, "ratio": seconds / seconds[0]}), "isco08, by meaning")


def whole(way: str) -> None:
    """Run each way in a process of its own, since the peak is the process's."""
    tree, train, test = sample("naics2012", None, 0)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1_000
    row = measured(model := quick(tree, way, 0), train, test) | {"MB before": before}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1_000
    show([row | {"process MB": peak, "estimate MB": model.fitted_.plan.memory // 10**6}], f"naics2012, by {way}")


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
    parts = {f"whole-{way}": partial(whole, way) for way in ("meaning", "words")}
    parts |= {name: partial(of_set, name) for name in SETS} | {"no-labels": without_labels}
    chosen(parts | {"growth": growth, "analysis": analysis})
