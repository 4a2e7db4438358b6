"""Draw a data set from a model. The model that made it travels with it, as `truth`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hierviz.base import limits
from hierviz.base.arguments import check_choice, check_number, check_whole, resolve_seed
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.models.estimator import TreeClassifier
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.random_rows import DISTRIBUTIONS


def simulate(
    model: TreeClassifier,
    n_rows: int = 100,
    n_features: int = 2,
    random_state: Any = None,
    *,
    tau: Mapping[str, float] | None = None,
    distribution: str = "normal",
    rare: Mapping[str, float] | None = None,
    n_test: int = 0,
) -> Dataset:
    """Draw parameters for a model, and then rows from it.

    Parameters
    ----------
    model : estimator
        A fitted one gives a draw from its posterior, if it has one, and its own features. An unfitted one draws from
        its prior. With `prior=None` that is `SharedPrior()`, and with no `tau` it draws again if the classes would be
        hardly predictable. For draws that follow a prior exactly, as a calibration study needs, pass that prior.
    n_rows : int, default=100
        The number of training rows.
    n_features : int, default=2
        The number of features, for an unfitted model.
    random_state : int, Generator or RandomState, default=None
        An integer fixes the result.
    tau : dict of str to float, default=None
        Scales to fix for inner nodes of an unfitted model, by name.
    distribution : {"normal", "uniform", "wide", "unit", "correlated", "heavy"}, default="normal"
        The features' distribution, except that LDA and a single RBM draw their own, and binary units take bits.
        "uniform" has variance 1, "wide" is uniform on (−5, 5) and "unit" on (0, 1).
    rare : dict of str to float, default=None
        The share of its rows that a class keeps, which may be 0.
    n_test : int, default=0
        The number of further rows, with no class thinned, which `is_test` marks.

    Returns
    -------
    Dataset
        Its `truth` is a fitted estimator that holds the true parameters.
    """
    if not isinstance(model, TreeClassifier) or not model.plan_type.simulates:
        raise InputError("Only the logit, LDA and RBM models can simulate data.")
    check_choice("distribution", distribution, DISTRIBUTIONS)
    n_all = check_whole("n_rows", n_rows, 1) + check_whole("n_test", n_test, 0)
    limits.check_count(n_all, limits.TABLE_ROWS, "The simulation", "rows")
    check_whole("n_features", n_features, 1, limits.FEATURES)
    tree, rng = model.hierarchy, np.random.default_rng(resolve_seed(random_state))
    limits.check_fit_memory(32 * (n_all + len(tree)) * (n_features + len(tree)))
    kept_share = _kept_shares(model, rare or {})

    is_fitted = model.__sklearn_is_fitted__()
    truth = _from_fit(model.fitted_, rng) if is_fitted else draw_truth(model, n_features, tau or {}, rng)
    test_rng, train_rng = rng.spawn(2)  # so that more rows leave the test rows, and the first training rows, alone
    train_X, train_y = _draw_thinned(truth, n_rows, distribution, kept_share, train_rng)
    test_X, test_y = truth.draw_rows(n_test, distribution, test_rng) if n_test else (train_X[:0], train_y[:0])
    encoder = truth.encoder
    X = pd.DataFrame(np.concatenate([train_X, test_X]) * encoder.scale + encoder.offset, columns=encoder.columns)
    y = as_labels(np.array(tree.leaves, dtype=object)[np.concatenate([train_y, test_y])])
    is_test = np.arange(n_all) >= n_rows if n_test else None
    return Dataset(X, y, tree, is_test=is_test, truth=truth.as_estimator(), also=tuple(model.also), name="Simulation")


def draw_truth(model: TreeClassifier, n_features: int, tau: Mapping[str, float], rng: np.random.Generator) -> AnyFitted:
    """Draw a model's parameters once from its prior."""
    groups = model.structure.tau_names
    if unknown := set(tau) - set(groups):
        raise InputError(f"This model has no τ at {listing(sorted(unknown))}. It has one at {listing(groups)}.")
    fixed = np.array([check_number("tau", tau[name]) if name in tau else np.nan for name in groups])
    plan = model.plan_type.for_simulation(model.unfitted().set_params(random_state=0), n_features)
    limits.check_fit_memory(plan.working_bytes(1))
    return model.fitted_type.from_prior(plan, fixed, rng)


def _kept_shares(model: TreeClassifier, rare: Mapping[str, float]) -> Array:
    if unknown := set(rare) - set(model.hierarchy.leaves):
        raise InputError(f"{listing(sorted(unknown))} is not a class of the hierarchy.")
    shares = np.array([check_number("rare", rare.get(leaf, 1.0), zero=True) for leaf in model.hierarchy.leaves])
    if not shares.any():
        raise InputError("Every class is empty. Leave some with rows.")
    return shares


def _from_fit(fitted: AnyFitted, rng: np.random.Generator) -> AnyFitted:
    """Take one draw of a fit, with the indicators of categories as ordinary features."""
    if not fitted.encoder.is_tabular:
        raise InputError("A model that was fitted on text cannot simulate rows.")
    truth = fitted.one_draw(rng)
    encoder = truth.encoder.of_own_features()
    return Fitted.of(replace(truth.plan, encoder=encoder, label_type="text"), truth.arrays)


def _draw_thinned(
    truth: AnyFitted, n: int, distribution: str, shares: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    features, classes = [], []
    drawn = found = 0
    while found < n:
        if drawn > 200 * n + 10_000:
            raise InputError("The classes that are left almost never occur. Make fewer of them rare or empty.")
        size = max(drawn, 256)  # the same sizes whatever n is
        X, y = truth.draw_rows(size, distribution, rng)
        kept = rng.random(size) < shares[y]
        features.append(X[kept])
        classes.append(y[kept])
        drawn, found = drawn + size, found + int(kept.sum())
    return np.concatenate(features)[:n], np.concatenate(classes)[:n]
