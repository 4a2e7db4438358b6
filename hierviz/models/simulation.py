"""Draw a data set from a model. The model that made it travels with it, as `truth`."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import entropy

from hierviz import limits
from hierviz.arrays import Array, Arrays
from hierviz.data.dataset import Dataset, as_labels
from hierviz.data.labels import leaf_classes
from hierviz.data.preprocessing import Preprocessor
from hierviz.errors import InputError, listing
from hierviz.models.base import TreeClassifier, check_choice, check_number, check_whole, resolve_seed
from hierviz.models.logit.estimators import LogitModel
from hierviz.models.rbm.estimators import RBMModel, TopDownRBM
from hierviz.models.rbm.network import Site, drive, stored
from hierviz.models.rbm.sampling import draw_classes, log_class_shares, sample_joint

DISTRIBUTIONS = {
    "normal": "Normal",
    "uniform": "Uniform, with variance 1",
    "wide": "Uniform on (−5, 5)",
    "unit": "Uniform on (0, 1)",
    "correlated": "Normal, correlated",
    "heavy": "Heavy-tailed",
}
LEAST_INFORMATION = 0.15
SIMULATED_HIDDEN_UNITS = 8
JOINT_SCALE, TOP_DOWN_SCALE = 9.0, 3.0
"""Of an RBM's branch vectors at the root, with `SIMULATED_HIDDEN_UNITS`. They make the classes differ visibly."""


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
    """Draw parameters for `model`, and then rows.

    An unfitted model draws its parameters from its prior, but for the inner nodes whose scale `tau` fixes. A fitted
    one uses a draw from its posterior, and its own features. `distribution` is that of the features, except that a
    single RBM draws them itself. `rare` maps a class to the share of its rows to keep, which may be 0. `n_test`
    more rows, with no class thinned, are marked in `is_test`.

    A logit model with `prior=None` and no `tau` draws again if its classes would be hardly predictable. For draws
    that follow the default prior exactly, as a calibration study needs, pass `prior=SharedPrior()`.

    The result's `truth` is a fitted model that holds the true parameters.
    """
    if not isinstance(model, LogitModel | RBMModel):
        raise InputError("Only the logit and RBM models can simulate data.")
    check_choice("distribution", distribution, tuple(DISTRIBUTIONS))
    n_all = check_whole("n_rows", n_rows, 1) + check_whole("n_test", n_test, 0)
    limits.check_count(n_all, limits.TABLE_ROWS, "The simulation", "rows")
    check_whole("n_features", n_features, 1, limits.FEATURES)
    tree, rng = model.hierarchy, np.random.default_rng(resolve_seed(random_state))
    limits.check_fit_memory(32 * (n_all + len(tree)) * (n_features + len(tree)))
    kept_share = _kept_shares(model, rare or {})

    truth = _from_fit(model, rng) if model.__sklearn_is_fitted__() else _from_prior(model, n_features, tau or {}, rng)
    test_rng, train_rng = rng.spawn(2)  # so that more rows leave the test rows, and the first training rows, alone
    train_X, train_y = _draw_thinned(truth, n_rows, distribution, kept_share, train_rng)
    test_X, test_y = _draw_rows(truth, n_test, distribution, test_rng) if n_test else (train_X[:0], train_y[:0])
    encoder = truth._preprocessor
    X = pd.DataFrame(np.concatenate([train_X, test_X]) * encoder.scale + encoder.offset, columns=encoder.columns)
    y = as_labels(np.array(tree.leaves, dtype=object)[np.concatenate([train_y, test_y])])
    return Dataset(X, y, tree, is_test=np.arange(n_all) >= n_rows if n_test else None, truth=truth, name="Simulation")


def draw_truth(model: LogitModel | RBMModel, n_features: int, rng: np.random.Generator) -> TreeClassifier:
    """One draw of a model's parameters from its prior, as a fitted model."""
    return _from_prior(model, n_features, {}, rng)


def _kept_shares(model: TreeClassifier, rare: Mapping[str, float]) -> Array:
    if unknown := set(rare) - set(model.hierarchy.leaves):
        raise InputError(f"{listing(sorted(unknown))} is not a class of the hierarchy.")
    shares = np.array([check_number("rare", rare.get(leaf, 1.0), zero=True) for leaf in model.hierarchy.leaves])
    if not shares.any():
        raise InputError("Every class is empty. Leave some with rows.")
    return shares


def _from_fit(model: LogitModel | RBMModel, rng: np.random.Generator) -> TreeClassifier:
    """Indicators of text columns become ordinary features."""
    truth = copy.copy(model)
    truth._preprocessor = replace(model._preprocessor, columns=model._preprocessor.features, categories={})
    truth._leaf_classes = leaf_classes([""], model.hierarchy)
    if isinstance(model, LogitModel):
        chain, kept = (int(rng.integers(size)) for size in model._results["weights"].shape[:2])
        iteration = int(model._results["kept"][kept])
        truth._results = _one_draw(
            model._results["log_scales"][chain, iteration], model._results["weights"][chain, kept]
        )
    return truth


def _from_prior(
    model: LogitModel | RBMModel, n_features: int, tau: Mapping[str, float], rng: np.random.Generator
) -> TreeClassifier:
    truth, groups = copy.copy(model), model._branches.group_names
    if unknown := set(tau) - set(groups):
        raise InputError(f"This model has no τ at {listing(sorted(unknown))}. It has one at {listing(groups)}.")
    fixed = np.array([check_number("tau", tau[name]) if name in tau else np.nan for name in groups])
    is_gaussian = isinstance(model, RBMModel) and model.visible != "binary"
    zeros, names = [0.0] * n_features, [f"x{i + 1}" for i in range(n_features)]
    truth._preprocessor = Preprocessor(
        names, True, {}, zeros, zeros, [1.0] * n_features, "standard" if is_gaussian else "none"
    )
    truth._leaf_classes, truth._seed = leaf_classes([""], model.hierarchy), 0
    if isinstance(truth, RBMModel):
        truth.n_hidden = SIMULATED_HIDDEN_UNITS if truth.n_hidden is None else truth.n_hidden
    limits.check_fit_memory(truth._check_settings(1, n_features))
    if isinstance(truth, RBMModel):
        return truth._with_results(_rbm_parameters(truth, fixed, rng))
    for _ in range(100):
        truth._results = _logit_parameters(truth, fixed, rng)
        if truth.prior is not None or tau or _information(truth, rng) >= LEAST_INFORMATION:
            break
    return truth


def _information(truth: LogitModel, rng: np.random.Generator) -> float:
    """How far the best attainable log-probability lies above that of the class frequencies."""
    chances = truth._probabilities(_draw_features(truth, 300, "normal", rng))
    return float(entropy(chances.mean(axis=0)) - entropy(chances, axis=1).mean())


def _logit_parameters(model: LogitModel, fixed: Array, rng: np.random.Generator) -> Arrays:
    branches, n_features = model._branches, len(model._preprocessor.fill)
    log_scales = model._draw_log_scales(n_features, 1, rng)[0]
    taus = log_scales[1 : len(fixed) + 1]
    taus[:] = np.where(np.isnan(fixed), taus, np.log(fixed))
    sigma = log_scales[len(fixed) + 1 :] if model._prior.ard else np.zeros(n_features)
    has_intercept = model._nested | np.isin(np.arange(len(branches)), branches.leaves)
    deviations = np.column_stack([np.exp(log_scales[0]) * has_intercept, np.exp(taus[branches.group, None] + sigma)])
    return _one_draw(log_scales, deviations * rng.standard_normal(deviations.shape))


def _one_draw(log_scales: Array, weights: Array) -> Arrays:
    return {
        "log_scales": log_scales[None, None],
        "weights": weights[None, None].astype(np.float32),
        "kept": np.array([0]),
        "log_likelihood": np.zeros((1, 1)),
        "diverged": np.zeros((1, 1), dtype=bool),
        "warmup": np.array(0),
    }


def _rbm_parameters(model: RBMModel, fixed: Array, rng: np.random.Generator) -> Arrays:
    """Normal weights. Biases centre the units and even out the classes, or one class would take nearly every row."""
    network, is_top_down = model._network, isinstance(model, TopDownRBM)
    branches = network.branches
    depths = np.array(branches.tree.depths)[list(branches.tree.inner_nodes)]
    scales = np.where(np.isnan(fixed), TOP_DOWN_SCALE if is_top_down else JOINT_SCALE * 0.8**depths, fixed)
    probe = _draw_features(model, 500, "normal", rng)
    machines = [site.blank() for site in network.sites]
    for number, (site, machine) in enumerate(zip(network.sites, machines, strict=True)):
        own = scales[number] if is_top_down else scales[branches.group, None]
        machine.branch_weights[:] = rng.normal(
            0, own * np.sqrt(SIMULATED_HIDDEN_UNITS / site.n_hidden), machine.branch_weights.shape
        )
        machine.weights[:] = rng.normal(0, _weight_scale(site, joint=not is_top_down), machine.weights.shape)
        if is_top_down:
            inputs = network.inputs(number, machines, probe)
            machine.hidden_bias[:] = -inputs.mean(axis=0) @ machine.weights
        else:
            machine.visible_bias[:] = -machine.weights.sum(axis=1) / 2
            machine.hidden_bias[:] = 0 if site.wiring.gaussian else -machine.weights.sum(axis=0) / 2
        for _ in range(20):
            if is_top_down:
                machine.class_bias[:] -= np.log(site.probabilities(machine, drive(machine, inputs)).mean(axis=0))
            else:
                machine.class_bias[:] -= log_class_shares(machine, site.wiring, rng)
            machine.class_bias[:] -= machine.class_bias.mean()
    return stored(machines) | {"outcome": np.zeros(len(machines), dtype=int)}


def _weight_scale(site: Site, *, joint: bool) -> float:
    """Enough for x to tell the hidden units apart. In a joint model, any more would collapse x onto two modes."""
    binary_boost = 1.0 if site.wiring.gaussian else 2.0
    if not joint:
        return binary_boost * 1.5 / np.sqrt(site.n_visible)
    return binary_boost * 9 / np.sqrt(site.n_hidden) / (np.sqrt(site.n_hidden) + np.sqrt(site.n_visible))


def _draw_thinned(
    truth: TreeClassifier, n: int, distribution: str, shares: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    features, classes = [], []
    drawn = found = 0
    while found < n:
        if drawn > 200 * n + 10_000:
            raise InputError("The classes that are left almost never occur. Make fewer of them rare or empty.")
        size = max(drawn, 256)  # the same sizes whatever n is
        X, y = _draw_rows(truth, size, distribution, rng)
        kept = rng.random(size) < shares[y]
        features.append(X[kept])
        classes.append(y[kept])
        drawn, found = drawn + size, found + int(kept.sum())
    return np.concatenate(features)[:n], np.concatenate(classes)[:n]


def _draw_rows(truth: TreeClassifier, n: int, distribution: str, rng: np.random.Generator) -> tuple[Array, Array]:
    """Encoded features, and positions among the leaves."""
    if isinstance(truth, RBMModel) and not isinstance(truth, TopDownRBM):
        return sample_joint(truth._machines[0], truth._network.sites[0].wiring, n, rng)
    features = _draw_features(truth, n, distribution, rng)
    return features, draw_classes(np.log(np.maximum(truth._probabilities(features), 1e-300)), rng)


def _draw_features(model: TreeClassifier, n: int, distribution: str, rng: np.random.Generator) -> Array:
    shape = (n, len(model._preprocessor.fill))
    if isinstance(model, RBMModel) and not model._gaussian:
        return (rng.random(shape) < 0.5).astype(float)
    if distribution == "correlated":
        return np.sqrt(0.4) * rng.standard_normal(shape) + np.sqrt(0.6) * rng.standard_normal((n, 1))
    if distribution == "heavy":
        return rng.standard_t(4, shape) / np.sqrt(2)
    ranges = {"uniform": (-np.sqrt(3), np.sqrt(3)), "wide": (-5, 5), "unit": (0, 1)}
    return rng.uniform(*ranges[distribution], shape) if distribution in ranges else rng.standard_normal(shape)
