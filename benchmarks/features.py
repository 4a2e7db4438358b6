"""Text, curved boundaries and the default prior, on five seeds. Parts: text, misplaced, whole, small, larger."""

import resource
import warnings

import numpy as np
import pandas as pd

from benchmarks.common import chosen, data_folder, first_rows, show, table
from benchmarks.quick import SMALL_SETS, cpu_seconds
from hierviz import MNL, CorMNL, Hierarchy, check_tree, log_probability, read_dataset, read_hierarchy
from hierviz.base import limits
from hierviz.models.baselines import Baseline

SEEDS = range(5)
ROWS_A_CLASS, MISPLACED, BEST_MOVES = 10, 10, 15
SAMPLED = {"chains": 2, "warmup": 150, "draws": 400}


def clinc(seed: int | None):
    """Training rows, ten a class unless the seed is None, and all the test rows."""
    folder = data_folder("clinc150")
    with warnings.catch_warnings(action="ignore"):
        data = read_dataset(
            folder / "data.csv", "label", read_hierarchy(folder / "tree.nwk"), features=[], text=["text"], split="split"
        )
    labels = data.y[~data.is_test]
    rows = labels.index if seed is None else labels.groupby(labels).sample(ROWS_A_CLASS, random_state=seed).index
    return data.take(np.sort(rows)), data.take(np.flatnonzero(data.is_test))


def scored(model, train, test) -> dict:
    with warnings.catch_warnings(action="ignore"):  # short chains
        seconds = cpu_seconds(model, train.X, train.y)
    return {"score": log_probability(model, test.X, test.y), "error": 1 - model.score(test.X, test.y), "CPU s": seconds}


def text() -> None:
    rows = []
    for seed in SEEDS:
        train, test = clinc(seed)
        models = {
            "quick corMNL": CorMNL(train.hierarchy, sampler="quick", random_state=seed),
            "quick MNL": MNL(train.hierarchy, sampler="quick", random_state=seed),
            "tuned logistic": Baseline(train.hierarchy, random_state=seed),
        }
        rows += [{"model": name, "seed": seed} | scored(model, train, test) for name, model in models.items()]
        show(rows[-len(models) :])
    show(pd.DataFrame(rows).drop(columns="seed").groupby("model", sort=False).mean().reset_index(), "clinc150, means")


def misplaced() -> None:
    rows = []
    for seed in SEEDS:
        (train, _), rng = clinc(seed), np.random.default_rng(seed)
        tree, parents = train.hierarchy, list(train.hierarchy.parents)
        moved = rng.choice(tree.leaf_nodes, MISPLACED, replace=False)
        for leaf in moved:
            parents[leaf] = rng.choice([group for group in tree.children[0] if group != parents[leaf]])
        places = check_tree(Hierarchy.from_parents(tree.labels, parents), train.X, train.y, random_state=seed).places
        best = places.nlargest(BEST_MOVES, "evidence")
        homes = {tree.names[leaf]: tree.names[tree.parents[leaf]] for leaf in moved}
        sent_home = sum(homes.get(node) == to for node, to in zip(best["node"], best["best"], strict=True))
        rows.append(
            {"seed": seed, "among the best moves": len(homes.keys() & set(best["node"])), "sent home": sent_home}
        )
    show(rows, f"clinc150, {MISPLACED} classes misplaced")


def whole() -> None:
    """Run it alone, so that the peak of memory is this fit's."""
    train, test = clinc(None)
    row = scored(model := CorMNL(train.hierarchy, sampler="quick", random_state=0), train, test)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 // limits.MB
    show([row | {"process MB": peak, "estimate MB": model.fitted_.plan.memory // limits.MB}], "clinc150, all rows")


def against_baselines(sizes: dict, settings: dict) -> None:
    means = []
    for name, n_train in sizes.items():
        data, rows = table(name), []
        for seed in SEEDS:
            train, test = first_rows(data, n_train, seed)
            models = {kind: Baseline(data.hierarchy, kind=kind) for kind in ("tuned", "forest", "boosting")}
            models |= {"MNL": MNL(data.hierarchy, **settings), "corMNL": CorMNL(data.hierarchy, **settings)}
            models["corMNL, auto"] = auto = CorMNL(data.hierarchy, boundaries="auto", **settings)
            scores = {
                key: scored(own.set_params(random_state=seed), train, test)["score"] for key, own in models.items()
            }
            rows.append(scores | {"share curved": float(auto.fitted_.plan.is_curved)})
        means.append({"data": f"{name}, {n_train:,}"} | pd.DataFrame(rows).mean().to_dict())
        show(means[-1:])
    show([*means, {"data": "mean"} | pd.DataFrame(means).mean(numeric_only=True).to_dict()], "Held-out log-probability")


def small() -> None:
    against_baselines(SMALL_SETS, SAMPLED)


def larger() -> None:
    against_baselines({"imclef07d": 1_500}, {"sampler": "quick"})


if __name__ == "__main__":
    chosen({"text": text, "misplaced": misplaced, "whole": whole, "small": small, "larger": larger})
