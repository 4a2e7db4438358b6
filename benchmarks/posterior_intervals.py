"""How often a fit's intervals for τ and for its drivers cover the truth: `python -m benchmarks.posterior_intervals`.

Each data set is simulated from `SharedPrior`, and fitted with the default prior.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from benchmarks.common import even_tree, show
from hierviz import CorMNL, SharedPrior, TreeMNL, simulate
from hierviz.analysis.evaluation.drivers import driver_table

DESIGNS = [((2, 2), 40, 3), ((3, 3), 2_000, 5), ((4, 4), 150, 30), ((8, 8), 300, 10), ((3, 3), 60, 200)]
DESIGNS += [((11, 10), 400, 5), ((11, 10), 1_000, 20), ((3, 3), 300, 250)]  # for these it finds the mode
"""The tree's shape, the rows and the features."""


def shares_covered(model, shape, n_rows, n_features, seeds) -> dict[str, float]:
    tree, drivers, taus = even_tree(*shape), [], []
    for seed in seeds:
        data = simulate(model(tree, prior=SharedPrior()), n_rows, n_features, seed)
        fitted, truth = model(tree, sampler="quick", random_state=seed).fit(data.X, data.y).fitted_, data.truth.fitted_
        found, true = (driver_table(own).set_index(["child", "feature"]) for own in (fitted, truth))
        deviations = data.X.std(ddof=0)[found.index.get_level_values("feature")].to_numpy()
        is_covered = (true["effect"][found.index] * deviations).between(found["low"], found["high"])
        drivers += list(is_covered[found["low"].notna()])
        for node, draws in fitted.taus.items():
            low, high = np.quantile(draws, [0.025, 0.975])
            taus.append(low <= truth.taus[node].item() <= high)
    return {"drivers": np.mean(drivers or np.nan), "τ": np.mean(taus)}


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    rows = [
        {"model": model.__name__, "tree": shape, "rows": n_rows, "features": n_features}
        | shares_covered(model, shape, n_rows, n_features, range(100, 130))
        for shape, n_rows, n_features in DESIGNS
        for model in (CorMNL, TreeMNL)
    ]
    show(rows, "Quick fits of 30 data sets each")
