"""Each lesson's claim, and the Playground's opening picture, over 25 seeds."""

from dataclasses import replace

import numpy as np

from benchmarks import common
from hierviz.evaluation.metrics import Predictions
from hierviz.evaluation.rbm import branch_geometry
from hierviz.hierarchy.reading import parse_hierarchy
from hierviz.playground.lessons import LESSONS
from hierviz.playground.scenario import Scenario

SEEDS = range(25)


def fit(scenario, key):
    data = scenario.data()
    train, test = (data.take(np.flatnonzero(data.is_test == side)) for side in (False, True))
    model = scenario.estimator(key).fit(train.X, train.y)
    return model, Predictions.of(model.fitted_.lightened(50_000), test.X, test.y)


def gain(scenario, key="cormnl", over="mnl"):
    return fit(scenario, key)[1].mean_log_probability - fit(scenario, over)[1].mean_log_probability


def tau(scenario):
    return {name: np.median(draws) for name, draws in fit(scenario, "cormnl")[0].tau_.items()}


def on_absent(scenario, key):
    scores = fit(scenario, key)[1]
    own = scores.truth == scenario.tree.leaves.index(scenario.absent)
    return scores.log_probability[own].mean() if own.any() else np.nan


def claims(seed):
    """Numbers that the lessons say are above zero, or near it."""
    three, little, absent, wrong, traces, orthogonal = (
        replace(lesson.scenario, seed=seed) for lesson in LESSONS.values()
    )
    opening, right, mixed = tau(Scenario(seed=seed)), tau(replace(wrong, tree=wrong.true_tree)), tau(wrong)
    moved = parse_hierarchy(
        "((twite,siskin,redpoll),(puffin,gannet,tern,skua),(hobby,merlin,kestrel,saker,linnet));"
    ).hierarchy
    ess = [fit(replace(traces, sampler=sampler), "cormnl")[0].diagnostics_.min_ess for sampler in ("auto", "slice")]
    (penalised, with_c), (free, without_c) = (
        fit(replace(orthogonal, orthogonality=c), "hierarchical-rbm") for c in (0.1, 0.0)
    )
    unseen = on_absent(absent, "cormnl")
    return {
        "opening: log of τ(seabirds) / 3 τ(finches)": np.log(opening["seabirds"] / opening["finches"] / 3),
        "1: corMNL − MNL": gain(three),
        "1: treeMNL − MNL": gain(three, "treemnl"),
        "1: corMNL − treeMNL": gain(three, over="treemnl"),
        "1: corMNL − MNL, on MNL's data": gain(replace(three, source="mnl")),
        "2: corMNL − MNL, 40 rows": gain(little),
        "2: corMNL − MNL, 1,000 rows": gain(replace(little, rows=1000)),
        "3: corMNL − MNL, on the absent class": unseen - on_absent(absent, "mnl"),
        "3: right − wrong group, on it": unseen - on_absent(replace(absent, tree=moved), "cormnl"),
        "4: root's log τ, right − wrong tree": np.log(right["birds"] / mixed["birds"]),
        "4: a group's log τ, wrong − right tree": np.log(mixed["group A"] / right["finches"]),
        "4: corMNL − MNL, wrong tree": gain(wrong),
        "5: log of ESS, self-tuning / slice": np.log(ess[0] / ess[1]),
        "6: cosine, C = 0": np.nanmean(branch_geometry(free.fitted_)[1]),
        "6: cosine, C = 0.1": np.nanmean(branch_geometry(penalised.fitted_)[1]),
        "6: error, C = 0.1 − C = 0": with_c.error_rate - without_c.error_rate,
    }


if __name__ == "__main__":
    found = [claims(seed) for seed in SEEDS]
    columns = {name: np.array([row[name] for row in found]) for name in found[0]}
    common.show(
        {
            "quantity": name,
            "mean": round(np.nanmean(v), 3),
            "seeds above 0": f"{(v > 0).sum()} of {np.isfinite(v).sum()}",
        }
        for name, v in columns.items()
    )
