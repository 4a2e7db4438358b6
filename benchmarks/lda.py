"""corLDA and the blend, on five seeds. Parts: scores, rare, blend, coverage, novelty, growth, clades."""

import time
import warnings

import numpy as np
import pandas as pd

from benchmarks.common import chosen, data_folder, even_tree, first_rows, show, table
from benchmarks.quick import SMALL_SETS
from hierviz import LDA, Blend, CorLDA, CorMNL, Hierarchy, check_tree, log_probability, simulate
from hierviz.base.threads import single_threaded_blas
from hierviz.data.trees.details import Details
from hierviz.data.trees.edits import members
from hierviz.models.baselines import Baseline

SEEDS = range(5)


def by_class(data, fewest: int, most: int, seed: int):
    """So many rows of each class train, and all the others test."""
    rng, is_train = np.random.default_rng(seed), np.zeros(len(data), dtype=bool)
    for rows in data.y.groupby(data.y.to_numpy()).indices.values():
        is_train[rng.permutation(rows)[: rng.integers(fewest, most + 1)]] = True
    return data.take(np.flatnonzero(is_train)), data.take(np.flatnonzero(~is_train))


def scored(model, train, test) -> dict:
    began = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        model.fit(train.X, train.y)
    seconds = time.process_time() - began
    return {"score": log_probability(model, test.X, test.y), "right": model.score(test.X, test.y), "CPU s": seconds}


def means(models: dict, splits: list) -> list[dict]:
    rows = [
        {"model": name} | scored(model.set_params(random_state=seed), *split)
        for seed, split in zip(SEEDS, splits, strict=True)
        for name, model in models.items()
    ]
    return pd.DataFrame(rows).groupby("model", sort=False).mean().reset_index().to_dict("records")


def scores() -> None:
    for name, n_train in {"cichlids": None, "iras_lrs": 200, "mice_protein": 100}.items():
        data = table(name)
        splits = [first_rows(data, n_train, seed) if n_train else by_class(data, 3, 3, seed) for seed in SEEDS]
        tree = data.hierarchy
        models = {"corLDA": CorLDA(tree), "LDA": LDA(tree), "quick corMNL": CorMNL(tree, sampler="quick")}
        models["scikit-learn's LDA"] = Baseline(tree, kind="shrunk-lda")
        for model in models.values():  # so that loading kernels is not timed
            scored(model, *splits[0])
        show(means(models, splits), f"{name}, {n_train or '3 a species'}")


def rare() -> None:
    data = table("cichlids")
    tree = data.hierarchy
    models = {"LDA": LDA(tree), "corLDA, no lengths": CorLDA(tree, use_lengths=False), "corLDA": CorLDA(tree)}
    show(means(models, [by_class(data, 0, 3, seed) for seed in SEEDS]), "cichlids, 0 to 3 a species")


def blend() -> None:
    lines = []
    for name, n_train in (SMALL_SETS | {"mice_protein": 100}).items():
        data, rows = table(name), []
        for seed in SEEDS:
            train, test = first_rows(data, n_train, seed)
            models = {"Blend": Blend(data.hierarchy), "straight": CorMNL(data.hierarchy, sampler="quick")}
            models["forest"] = Baseline(data.hierarchy, kind="forest")
            row = {key: scored(own.set_params(random_state=seed), train, test)["score"] for key, own in models.items()}
            rows.append(
                row | {key: log_probability(own, test.X, test.y) for key, own in models["Blend"].members_.items()}
            )
        lines.append({"data": f"{name}, {n_train}"} | pd.DataFrame(rows).mean().to_dict())
    of_five = pd.DataFrame(lines[: len(SMALL_SETS)]).mean(numeric_only=True).to_dict()
    show([*lines, {"data": "the first five"} | of_five], "Held-out log-probability")


def random_binary_tree(names: list[str], rng: np.random.Generator) -> Hierarchy:
    """A dated tree, in which random pairs of lineages join at a rate in proportion to their number."""
    labels, parents, heights = list(names), [-1] * len(names), [0.0] * len(names)
    free = list(range(len(names)))
    while len(free) > 1:
        heights.append(heights[-1] + rng.exponential(1 / len(free)))
        for _ in range(2):
            parents[free.pop(rng.integers(len(free)))] = len(labels)
        free.append(len(labels))
        labels.append("")
        parents.append(-1)
    details = [Details(length=heights[parent] - own) for own, parent in zip(heights, parents, strict=True)]
    return Hierarchy.from_parents(labels, parents, details=details)


def pagel_world(tree: Hierarchy, pagel: float, n_features: int, rows_a_class: int, rng: np.random.Generator):
    """Rows from Pagel's model, drawn through dense matrices, with correlations both between and within classes."""
    nodes, positions = range(1, len(tree)), np.arange(len(tree.leaves))[:, None]
    under = (tree.spans[1:, 0] <= positions) & (positions < tree.spans[1:, 1])
    lengths = np.array([tree.lengths.get(tree.names[node], float(bool(tree.children[node]))) for node in nodes])
    shared = (under * lengths) @ under.T
    shared /= np.diag(shared).mean() or 1
    between = pagel * shared + (1 - pagel) * np.diag(np.diag(shared) if tree.lengths else np.ones(len(shared)))
    mixing = rng.normal(size=(2, n_features, n_features)) * np.geomspace(1, 0.1, n_features)[:, None]
    mixing = np.eye(n_features) * 0.5 + mixing / np.sqrt(n_features) * 2
    root = np.linalg.cholesky(between + 1e-10 * np.eye(len(between)))
    class_means = root @ rng.normal(size=(len(between), n_features)) @ mixing[0]
    classes = np.repeat(np.arange(len(between)), rows_a_class)
    X = class_means[classes] + rng.normal(size=(len(classes), n_features)) @ mixing[1]
    return X, np.array(tree.leaves)[classes]


def coverage() -> None:
    rows, rng = [], np.random.default_rng(0)
    designs = [(20, 2, 5), (30, 40, 3), (64, 5, 3), (64, 20, 2), (200, 10, 3), (200, 40, 3)]
    for n_classes, n_features, rows_a_class in designs:
        for has_lengths in (True, False):
            found = []
            for pagel in np.tile([0, 0.2, 0.5, 0.8, 0.95, 1], 25):
                dated = random_binary_tree([f"c{k}" for k in range(n_classes)], rng)
                tree = dated if has_lengths else even_tree(n_classes // 5, 5)
                model = CorLDA(tree, random_state=0).fit(*pagel_world(tree, pagel, n_features, rows_a_class, rng))
                low, high = model.lambda_interval_
                found.append({"covered": low <= pagel <= high, "width": high - low, "bias": model.lambda_ - pagel})
            design = {"classes": n_classes, "features": n_features, "rows each": rows_a_class, "lengths": has_lengths}
            rows.append(design | pd.DataFrame(found).mean().to_dict())
    show(rows, "The 95% interval for λ")
    rows = []
    for n_groups, n_features, n_rows in ((4, 2, 100), (4, 10, 100), (20, 10, 300), (20, 30, 1_000)):
        tree, covered = even_tree(n_groups, 5), []
        for seed in range(50):
            data = simulate(CorLDA(tree), n_rows, n_features, seed)
            for name, own in CorLDA(tree, random_state=0).fit(data.X, data.y).tau_.items():
                covered.append(np.quantile(own, 0.025) <= data.truth.tau_[name].mean() <= np.quantile(own, 0.975))
        rows.append({"classes": 5 * n_groups, "features": n_features, "rows": n_rows, "covered": np.mean(covered)})
    show(rows, "The 95% intervals for τ")


def novelty() -> None:
    """A tenth of the species are taken out of the tree, with their rows."""
    data, rows = table("cichlids"), []
    tribes = pd.read_csv(data_folder("cichlids") / "taxonomy.csv").set_index("SpeciesID")["Tribe"]
    for seed in SEEDS:
        graph, rng = data.hierarchy.to_networkx(), np.random.default_rng(seed)
        new = set(rng.choice(data.hierarchy.leaves, len(data.hierarchy.leaves) // 10, replace=False))
        known = set(data.hierarchy.leaves) - new
        while bare := [node for node in graph if not graph.out_degree(node) and node not in known]:
            graph.remove_nodes_from(bare)
        tree, (train, test) = Hierarchy.from_networkx(graph), by_class(data, 3, 3, seed)
        is_kept, is_new = train.y.isin(known), test.y.isin(new).to_numpy()
        found = CorLDA(tree, random_state=seed).fit(train.X[is_kept], train.y[is_kept]).novelty(test.X)
        named = [set(tribes.reindex(list(members(tree, tree.index[group])))) for group in found["group if new"][is_new]]
        own = tribes.reindex(test.y[is_new]).to_numpy()
        rows.append(
            {
                "known called unlike": found["unlike every class"][~is_new].mean(),
                "new called unlike": found["unlike every class"][is_new].mean(),
                "group has its tribe": np.mean([tribe in held for tribe, held in zip(own, named, strict=True)]),
                "and no other": np.mean([{tribe} == held for tribe, held in zip(own, named, strict=True)]),
            }
        )
    show([pd.DataFrame(rows).mean()], "cichlids, with new species")


def growth() -> None:
    rows = []
    for n_groups in (2, 10, 100, 1_000):
        tree = even_tree(n_groups, 10)
        X, y = np.random.default_rng(0).normal(size=(30 * n_groups, 20)), np.repeat(tree.leaves, 3)
        began = time.process_time()
        CorLDA(tree, random_state=0).fit(X, y)
        rows.append({"classes": 10 * n_groups, "CPU s": time.process_time() - began})
    show(rows[1:], "Three rows a class, of 20 features")


def clades() -> None:
    data, rows = table("cichlids"), []
    tree, taxonomy = data.hierarchy, pd.read_csv(data_folder("cichlids") / "taxonomy.csv")
    tribes = {frozenset(species) & set(tree.leaves) for _, species in taxonomy.groupby("Tribe")["SpeciesID"]}
    are_tribes = [tree.names[node] for node in tree.inner_nodes if members(tree, node) in tribes]
    for name, train in (("all rows", data), ("3 a species", by_class(data, 3, 3, 0)[0])):
        groups = check_tree(tree, train.X, train.y, random_state=0).groups.set_index("group")["standing"]
        of_tribes = f"{(groups[are_tribes] == 'supported').sum()} of {len(are_tribes)}"
        rows.append({"rows": name, "tribes supported": of_tribes} | groups.value_counts().to_dict())
    show(rows, "The clades of cichlids")
    rows, rng = [], np.random.default_rng(0)
    for n_classes, n_features, rows_a_class in ((12, 5, 20), (30, 10, 5), (60, 20, 10), (120, 40, 3)):
        found = []
        for _ in range(50):
            names = [f"c{k}" for k in range(n_classes)]
            X, y = pagel_world(Hierarchy.flat(names), 0, n_features, rows_a_class, rng)
            found.append("supported" in set(check_tree(random_binary_tree(names, rng), X, y).groups["standing"]))
        rows.append({"classes": n_classes, "features": n_features, "any supported": np.mean(found)})
    show(rows, "Random binary trees, on data with no structure")
    real, found = even_tree(8, 5), []
    labels, parents = [*real.labels, *(f"union {n}" for n in range(4))], [*real.parents, 0, 0, 0, 0]
    for number, group in enumerate(real.children[0]):
        parents[group] = len(real) + number // 2
    for _ in range(25):
        groups = check_tree(Hierarchy.from_parents(labels, parents), *pagel_world(real, 0.7, 20, 10, rng)).groups
        found += list(groups["finding"][groups["group"].str.startswith("union")])
    show([pd.Series(found).value_counts(normalize=True)], "False unions of two real groups")


if __name__ == "__main__":
    parts = (scores, rare, blend, coverage, novelty, growth, clades)
    with single_threaded_blas():  # a second thread's waiting would count as CPU time
        chosen({part.__name__: part for part in parts})
