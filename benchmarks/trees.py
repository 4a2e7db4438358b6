"""Several trees at once. Parts: simulated, mice. Add `quick` to either, as in `mice-quick`, for the quick fit."""

import warnings
from functools import partial

import numpy as np

from benchmarks import common
from hierviz import MNL, CorMNL, Hierarchy, log_probability, simulate

ROWS, COLUMNS = 4, 5
CLASSES = [f"{row}{column}" for row in "abcd" for column in range(COLUMNS)]
N_ROWS, N_FEATURES = 200, 10
GROUP_TAU, OWN_TAU = 0.6, 0.2


def grouping(name, classes, groups):
    """The tree in which each class lies in the group beside it."""
    titles = sorted(set(groups))
    labels = [name, *(f"{name} {title}" for title in titles), *classes]
    return Hierarchy(tuple(labels), (-1, *[0] * len(titles), *(1 + titles.index(group) for group in groups)))


def crossed(seed):
    """Classes in 4 rows and 5 columns, and a grouping that is drawn at random and has no effect."""
    rows, columns = (grouping(name, CLASSES, [own[at] for own in CLASSES]) for at, name in enumerate(["row", "column"]))
    useless = grouping("useless", CLASSES, np.random.default_rng([seed, 9]).permutation(len(CLASSES)) % ROWS)
    taus = {"row": GROUP_TAU, "column": GROUP_TAU} | {rows.names[group]: OWN_TAU for group in rows.children[0]}
    data = simulate(CorMNL(rows, also=[columns]), N_ROWS, N_FEATURES, seed, tau=taus, n_test=3_000)
    return rows, columns, useless, data.take(np.arange(N_ROWS)), data.take(np.arange(N_ROWS, len(data)))


def scored(model, train, test):
    with warnings.catch_warnings(action="ignore"):
        return log_probability(model.fit(train.X, train.y), test.X, test.y)


def summary(scores, base):
    """Each model's mean, and its paired difference from one of them."""
    for name, own in scores.items():
        gains = np.subtract(own, scores[base])
        yield {
            "model": name,
            "log-probability": np.mean(own),
            f"less {base}": gains.mean(),
            "standard error": gains.std(ddof=1) / np.sqrt(len(gains)),
        }


def simulated(sampler, seeds=range(20)):
    scores, shares = {}, []
    for seed in seeds:
        rows, columns, useless, train, test = crossed(seed)
        settings = {"sampler": sampler, "random_state": seed}
        models = {
            "flat": MNL(rows, **settings),
            "rows": CorMNL(rows, **settings),
            "columns": CorMNL(columns, **settings),
            "rows and useless": CorMNL(rows, also=[useless], **settings),
            "rows and columns": CorMNL(rows, also=[columns], **settings),
            "all three": CorMNL(rows, also=[columns, useless], **settings),
        }
        for name, model in models.items():
            scores.setdefault(name, []).append(scored(model, train, test))
        shares.append(models["all three"].relevance_)
    scores["the better single tree"] = np.maximum(scores["rows"], scores["columns"])
    common.show(summary(scores, "the better single tree"), f"Simulated, {len(seeds)} seeds, sampler {sampler}")
    n_least = sum(np.argmin(own) == 2 for own in shares)
    print(f"Mean relevance {np.mean(shares, axis=0).round(3)}. The useless tree has the least at {n_least} seeds.")


def mice(sampler, n_train=40, seeds=range(10)):
    """A class's name, such as c-CS-m, gives its genotype, its behaviour and its treatment."""
    data, scores, shares = common.table("mice_protein"), {}, []
    classes, names = data.hierarchy.leaves, ["genotype", "behaviour", "treatment"]
    first, *others = (grouping(name, classes, [own.split("-")[at] for own in classes]) for at, name in enumerate(names))
    for seed in seeds:
        settings = {"sampler": sampler, "random_state": seed}
        models = {
            "flat": MNL(data.hierarchy, **settings),
            "nested": CorMNL(data.hierarchy, **settings),
            "crossed": CorMNL(first, also=others, **settings),
        }
        for name, model in models.items():
            scores.setdefault(name, []).append(scored(model, *common.first_rows(data, n_train, seed)))
        shares.append(models["crossed"].relevance_)
    common.show(summary(scores, "nested"), f"mice_protein, {n_train} rows, {len(seeds)} seeds, sampler {sampler}")
    print("Mean relevance:", dict(zip(names, np.mean(shares, axis=0).round(2).tolist(), strict=True)))


if __name__ == "__main__":
    parts = {"simulated": simulated, "mice": mice}
    common.chosen(
        {name: partial(part, "auto") for name, part in parts.items()}
        | {f"{name}-quick": partial(part, "quick") for name, part in parts.items()}
    )
