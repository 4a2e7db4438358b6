"""How often the check of a tree is right, and what it costs. Parts: agreement, many, mending, repeats, real, size."""

import time
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import chosen, even_tree, first_rows, show, table
from hierviz import CorMNL, check_tree, log_probability
from hierviz.analysis.checking.check import Check, ClassSummary, check_rows
from hierviz.analysis.checking.covariance import FittedTree
from hierviz.analysis.checking.flat_fit import FlatFit
from hierviz.analysis.checking.moves import Move, mend
from hierviz.base.threads import single_threaded_blas

FIRST_SEED = 0
"""The thresholds were chosen on seeds from 10,000."""
TREE, MANY_CLASSES = even_tree(4, 5), even_tree(12, 10)


class World(NamedTuple):
    """Plain NumPy, so that it shares no fault with the models."""

    group_tau: float
    class_tau: float
    n_rows: int
    is_awkward: bool = False
    """Classes grow tenfold from the first group to the last, and features correlate at 0.7."""
    n_features: int = 10

    def rows(self, seed: int, tree=TREE, n_test: int = 0) -> tuple[np.ndarray, np.ndarray]:
        rng, n_classes = np.random.default_rng([FIRST_SEED + seed, 7]), len(tree.leaves)
        branches = rng.normal(size=(len(tree), self.n_features))
        parents = [tree.parents[leaf] for leaf in tree.leaf_nodes]
        weights = self.group_tau * branches[parents] + self.class_tau * branches[list(tree.leaf_nodes)]
        X, intercepts = rng.normal(size=(self.n_rows + n_test, self.n_features)), np.zeros(n_classes)
        if self.is_awkward:
            X, intercepts = np.sqrt(0.3) * X + np.sqrt(0.7) * rng.normal(size=(len(X), 1)), np.linspace(0, 5, n_classes)
        return X, np.array(tree.leaves, dtype=object)[rng.gumbel(X @ weights.T + intercepts).argmax(axis=1)]


class Repeated(NamedTuple):
    """Units of one class each, whose measurements scatter about the unit's own mean."""

    correlation: float
    """Between two measurements of a unit, about the mean of its class."""
    n_units: int = 80
    n_repeats: int = 20
    n_features: int = 10

    def rows(self, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Features, labels and units."""
        rng, n_classes = np.random.default_rng([FIRST_SEED + seed, 9]), len(TREE.leaves)
        branches = rng.normal(size=(len(TREE), self.n_features))
        means = branches[[TREE.parents[leaf] for leaf in TREE.leaf_nodes]] + 0.4 * branches[list(TREE.leaf_nodes)]
        units = np.arange(self.n_units).repeat(self.n_repeats)
        lasting, is_transient = (rng.normal(size=(n, self.n_features)) for n in (self.n_units, len(units)))
        noise = np.sqrt(self.correlation) * lasting[units] + np.sqrt(1 - self.correlation) * is_transient
        return means[units % n_classes] + noise, np.array(TREE.leaves, dtype=object)[units % n_classes], units


class Remeasured(NamedTuple):
    """Each unit is a row of a `World`, and its measurements add noise to that."""

    noise: float
    n_units: int = 80
    n_repeats: int = 20

    def rows(self, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (X, y), units = World(1, 0.4, self.n_units).rows(seed), np.arange(self.n_units).repeat(self.n_repeats)
        return np.random.default_rng([FIRST_SEED + seed, 10]).normal(X[units], self.noise), y[units], units


def misplaced(tree, n: int, seed: int):
    """The tree with n classes in wrong groups, and their names."""
    rng = np.random.default_rng([FIRST_SEED + seed, 8])
    nodes = rng.choice(tree.leaf_nodes, n, replace=False).tolist()
    targets = [rng.choice([group for group in tree.inner_nodes[1:] if group != tree.parents[node]]) for node in nodes]
    moves = [Move("move", (node,), int(to), 0.0) for node, to in zip(nodes, targets, strict=True)]
    return mend(tree, moves).tree, [tree.names[node] for node in nodes]


def group_of(tree, name: str) -> str:
    """At the top level."""
    return tree.names[tree.path(tree.index[name])[0]]


def agreement(n_sets: int = 200) -> None:
    worlds = {
        "No structure, 100 rows": World(0, 1, 100),
        "No structure, 1,000 rows": World(0, 1, 1_000),
        "No structure, awkward, 100 rows": World(0, 1, 100, True),
        "No structure, awkward, 1,000 rows": World(0, 1, 1_000, True),
        "τ = 0.5 and 0.7, 100 rows": World(0.5, 0.7, 100),
        "τ = 1 and 0.4, 300 rows": World(1, 0.4, 300),
    }
    rows = []
    for name, world in worlds.items():
        checks = [check_tree(TREE, *world.rows(seed), random_state=seed) for seed in range(n_sets)]
        found = [
            {"agree": check.p_value <= 0.05}
            | {f"any group {word}": (check.groups.standing == word).any() for word in ("supported", "contradicted")}
            | {"any advice": not check.moves.empty, "any twins": bool(check.twins)}
            for check in checks
        ]
        rows.append({"world": name} | (100 * pd.DataFrame(found).mean()).to_dict())
    show(rows, f"Per cent of {n_sets} data sets")


def of_many_classes(world: World, seeds) -> dict[str, float]:
    """With 120 classes, the check is made from the mode."""
    found = []
    for seed in seeds:
        check = check_tree(MANY_CLASSES, *world.rows(seed, MANY_CLASSES), random_state=seed)
        is_supported = (check.groups.standing == "supported").any()
        found.append(
            {"agree": check.p_value <= 0.05, "any supported": is_supported, "any advice": not check.moves.empty}
        )
    return (100 * pd.DataFrame(found).mean()).to_dict()


def many(n_sets: int = 100) -> None:
    worlds = [
        World(0, 1, 400),
        World(0, 0.3, 400, n_features=250),
        World(1, 0.4, 400),
        World(1, 0.4, 1_500, n_features=20),
    ]
    show(
        [{"world": repr(world)} | of_many_classes(world, range(n_sets)) for world in worlds],
        f"Per cent of {n_sets} data sets",
    )


def mending(n_sets: int = 100) -> None:
    rows = []
    for world in (World(1, 0.4, 300), World(1, 0.4, 100)):
        found = []
        for seed in range(n_sets):
            (X, y), n = world.rows(seed, n_test=2_000), world.n_rows
            wrong, names = misplaced(TREE, 2, seed)
            check = check_tree(wrong, X[:n], y[:n], random_state=seed)
            trees = {"right": TREE, "wrong": wrong, "mended": check.mended}
            fits = {
                key: CorMNL(tree, sampler="quick", random_state=seed).fit(X[:n], y[:n]) for key, tree in trees.items()
            }
            found.append(
                {"put back, %": 100 * np.mean([group_of(check.mended, name) == group_of(TREE, name) for name in names])}
                | {"other advice, %": 100 * (not set(check.moves.node) <= set(names))}
                | {f"score, {key} tree": log_probability(fit, X[n:], y[n:]) for key, fit in fits.items()}
            )
        rows.append({"rows": world.n_rows} | pd.DataFrame(found).mean().to_dict())
    show(rows, f"2 of 20 classes misplaced, τ = 1 and 0.4, {n_sets} data sets")


def repeats(n_sets: int = 50) -> None:
    rows = []
    for world in (Remeasured(0, n_repeats=1), Remeasured(0.1), Remeasured(0.5), Repeated(0.9), Repeated(0.1)):
        found = []
        for seed in range(n_sets):
            (X, y, units), (wrong, [name]) = world.rows(seed), misplaced(TREE, 1, seed)
            ignored, right = (check_rows(TREE, X, y, seed, given) for given in (None, units))
            found.append(
                {"advice, units ignored": bool(ignored.moves), "advice": bool(right.moves)}
                | {"put back": group_of(right.for_tree(wrong).mended, name) == group_of(TREE, name)}
            )
        rows.append({"world": repr(world)} | (100 * pd.DataFrame(found).mean()).to_dict())
    show(rows, f"Per cent of {n_sets} data sets: advice for the right tree, and a misplaced class put back")


def real() -> None:
    sizes = {"iras_lrs": 200, "imclef07a": 200, "imclef07d": 200, "glass": 100, "mice_protein": 200}
    rows = []
    for name, n_rows in [*sizes.items(), ("anuran", 50), ("anuran", 1_000), ("imclef07a", 5_000)]:
        data = table(name)
        samples = [first_rows(data, n_rows, seed)[0] for seed in range(5)]
        checks = [check_tree(data.hierarchy, rows.X, rows.y, random_state=0) for rows in samples]
        rows.append(
            {"data": name, "rows": n_rows, "p": ", ".join(f"{check.p_value:.2g}" for check in checks)}
            | {"advised changes": ", ".join(str(len(check.moves)) for check in checks)}
        )
    show(rows, "Five samples each")


def size() -> None:
    rows = []
    for n_groups, group_size, world in (
        (10, 15, World(1, 0.4, 1_500, False, 50)),
        (40, 25, World(1, 0.4, 5_000, False, 20)),
    ):
        tree = even_tree(n_groups, group_size)
        (wrong, names), times = misplaced(tree, 10, 0), [time.process_time()]
        with single_threaded_blas():
            evidence = FlatFit(*world.rows(0, tree), tree.leaves, 0).finish()
            times.append(time.process_time())
            fitted = FittedTree(evidence, wrong)
            times.append(time.process_time())
            check = Check.of(ClassSummary(evidence), fitted)
            times.append(time.process_time())
        home = sum(group_of(check.mended, name) == group_of(tree, name) for name in names)
        rows.append(
            {"classes": len(tree.leaves)}
            | dict(zip(("flat fit, s", "score, s", "the rest, s"), np.diff(times), strict=True))
            | {"whole check / fit": (times[-1] - times[0]) / (times[1] - times[0])}
            | {"of 10 put back": home, "advised changes": len(check.moves)}
        )
    show(rows, "CPU time")


if __name__ == "__main__":
    chosen({"agreement": agreement, "many": many, "mending": mending, "repeats": repeats, "real": real, "size": size})
