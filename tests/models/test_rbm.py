"""The RBM kernels against a machine that is small enough to enumerate."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import logsumexp, softmax
from sklearn.exceptions import ConvergenceWarning

from hierviz import ClassRBM, HierarchicalRBM, Hierarchy, InputError, TopDownRBM, log_probability
from hierviz.analysis.evaluation.rbm import branch_geometry
from hierviz.base.threads import new_cancel_flag
from hierviz.data.tables.examples import EXAMPLES
from hierviz.models.rbm import kernels, sampling
from hierviz.models.rbm.network import Network
from hierviz.models.rbm.rows import as_rows
from hierviz.models.structure import Structure
from tests.helpers import FIGURE_2, begun, blobs, quick, tree_of

BRANCHES = Structure.of(tree_of("(((a,b),c),d);"))
TREE = BRANCHES.tree
X = np.array([[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1], [1, 1, 0, 1], [0, 0, 0, 0]], dtype=float)
Y = np.array([0, 1, 2, 3, 1])
HIDDEN, VISIBLE = (np.array(list(product([0, 1], repeat=n)), dtype=float) for n in (3, 4))


def small(gaussian=False):
    network, rng = Network.single(BRANCHES, 4, 3, gaussian=gaussian), np.random.default_rng(0)
    return network, kernels.Machine(
        *(rng.normal(0, 0.6, array.shape).astype("f") for array in network.sites[0].blank())
    )


def log_weight(machine, x):
    """log Σ exp(−energy) over h, shaped (rows, classes), without the ½‖x‖² of Gaussian units."""
    W, b, c, d, A = machine
    vector = dict(zip(BRANCHES.nodes, A, strict=True))
    U = np.array([sum(vector[node] for node in TREE.path(leaf)) for leaf in TREE.leaf_nodes])
    return logsumexp((x @ W + c)[:, None, :] @ HIDDEN.T + (U @ HIDDEN.T)[None], axis=2) + d + (x @ b)[:, None]


def log_partition(machine, gaussian):
    if not gaussian:
        return logsumexp(log_weight(machine, VISIBLE))
    nodes, weights = np.polynomial.hermite_e.hermegauss(12)
    grid, mass = (np.array(list(product(values, repeat=4))) for values in (nodes, weights))
    return logsumexp(log_weight(machine, grid) + np.log(mass).sum(axis=1, keepdims=True))


def numerical_gradient(machine, objective):
    ends = np.cumsum([array.size for array in machine])[:-1]

    def at(flat):
        return objective([part.reshape(array.shape) for part, array in zip(np.split(flat, ends), machine, strict=True)])

    return approx_fprime(flatten(machine), at, 1e-6)


def flatten(machine):
    return np.concatenate([array.ravel() for array in machine]).astype(float)


def step(network, machine, x, generative=0.0, discriminative=0.0, orthogonality=0.0, cd_steps=1, copies=1):
    """What one step at a rate of 1 adds to the machine."""
    moved, order = kernels.Machine(*(array.copy() for array in machine)), np.tile(np.arange(len(x)), copies)
    recipe = kernels.Recipe(1.0, generative, discriminative, orthogonality, cd_steps, len(order))
    kernels.train(
        moved, network.sites[0].wiring, recipe, as_rows(x), Y, order, np.random.default_rng(0), new_cancel_flag()
    )
    return flatten(moved) - flatten(machine)


def test_class_probabilities_match_brute_force():
    network, machine = small()
    np.testing.assert_allclose(
        network.probabilities([machine], VISIBLE), softmax(log_weight(machine, VISIBLE), axis=1), atol=1e-6
    )


@pytest.mark.parametrize("x", [X, X + 0.3], ids=["sparse rows", "dense rows"])
@pytest.mark.parametrize("shift", [0, 15, -45], ids=["small", "factored", "too large to factor"])
def test_the_discriminative_gradient(x, shift):
    network, machine = small()
    machine.branch_weights[BRANCHES.leaves, 1] += shift
    machine.hidden_bias[1] -= shift
    exact = numerical_gradient(machine, lambda m: np.log(softmax(log_weight(m, x), axis=1)[range(5), Y]).mean())
    np.testing.assert_allclose(step(network, machine, x, discriminative=1.0), exact, atol=1e-5)


@pytest.mark.parametrize("gaussian", [False, True])
def test_contrastive_divergence_approaches_the_exact_gradient(gaussian):
    network, machine = small(gaussian)
    exact = numerical_gradient(machine, lambda m: log_weight(m, X)[range(5), Y].mean() - log_partition(m, gaussian))
    tolerance = 4 * (1.3 if gaussian else 0.5) / np.sqrt(50_000)
    np.testing.assert_allclose(
        step(network, machine, X, generative=1.0, cd_steps=40, copies=10_000), exact, atol=tolerance
    )


def test_the_penalty_gradient():
    network, machine = small()

    def penalty(parameters):
        vector = dict(zip(BRANCHES.nodes, parameters[-1], strict=True))
        return sum(abs(vector[node] @ vector[above]) for node in vector for above in TREE.path(node)[:-1])

    np.testing.assert_allclose(
        step(network, machine, X, orthogonality=0.5), -0.5 * numerical_gradient(machine, penalty), atol=1e-5
    )


def test_label_weights_their_gradient_and_the_penalty_take_in_a_further_tree():
    structure = Structure.of(TREE, (tree_of("((a,c)odd,(b,d)even)parity;"),))
    network, rng = Network.single(structure, 4, 3, gaussian=False), np.random.default_rng(0)
    machine = kernels.Machine(*(rng.normal(0, 0.6, array.shape).astype("f") for array in network.sites[0].blank()))
    added = [-2, -1, -2, -1]  # the branch of each class's parity

    def objective(parameters):
        *others, vectors = parameters
        drawn, own = vectors[:-2].copy(), vectors[BRANCHES.leaves]
        overlaps = sum(abs(drawn[b] @ drawn[above]) for b in range(len(drawn)) for above in BRANCHES.ancestors(b))
        drawn[BRANCHES.leaves] += vectors[added]
        fit = np.log(softmax(log_weight([*others, drawn], X), axis=1)[range(5), Y]).mean()
        return fit - 0.5 * (overlaps + abs((own * vectors[added]).sum(axis=1)).sum())

    found = step(network, machine, X, discriminative=1.0, orthogonality=0.5)
    np.testing.assert_allclose(found, numerical_gradient(machine, objective), atol=1e-5)


@pytest.mark.parametrize("listed_units", [12, 0], ids=["exact", "gibbs"])
def test_samples_follow_the_joint_distribution(listed_units, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_LISTED_UNITS", listed_units)
    monkeypatch.setattr(sampling, "GIBBS_SWEEPS", 30)
    network, machine = small()
    x, y = sampling.sample_joint(machine, network.sites[0].wiring, 40_000, np.random.default_rng(0))
    found = np.bincount((x @ [8, 4, 2, 1]).astype(int) * 4 + y, minlength=64) / len(y)
    exact = softmax(log_weight(machine, VISIBLE)).ravel()
    assert (np.abs(found - exact) < 4 * np.sqrt(exact / len(y))).all()


@pytest.mark.parametrize("objective", ["generative", "discriminative", "hybrid"])
def test_a_star_tree_without_the_penalty_is_the_flat_rbm(objective):
    data, settings = blobs(), {"objective": objective, "epochs": 5, "random_state": 0}
    star = HierarchicalRBM(Hierarchy.flat(FIGURE_2.leaves), orthogonality=0, **settings).fit(data.X, data.y)
    np.testing.assert_array_equal(
        star.predict_proba(data.X), ClassRBM(FIGURE_2, **settings).fit(data.X, data.y).predict_proba(data.X)
    )


def test_the_penalty_makes_branches_orthogonal_on_digits():
    data = EXAMPLES["digits"].load()
    free, penalised = (
        HierarchicalRBM(data.hierarchy, orthogonality=c, epochs=15, random_state=0).fit(data.X[:1200], data.y[:1200])
        for c in (0, 0.1)
    )
    assert np.nanmean(branch_geometry(penalised.fitted_)[1]) < 0.1 < np.nanmean(branch_geometry(free.fitted_)[1])
    assert penalised.score(data.X[1200:], data.y[1200:]) > 0.88
    assert penalised.fitted_.settings["visible"] == "binary"


def test_sparse_input_stays_sparse_and_gives_the_dense_result():
    data = blobs(n_features=20)
    bits = (data.X.to_numpy() > 1).astype(float)
    assert sparse.issparse(begun(quick("hdrbm"), sparse.csr_array(bits), data.y).features)
    np.testing.assert_allclose(
        *(quick("hdrbm").fit(x, data.y).predict_proba(x) for x in (bits, sparse.csr_array(bits))), atol=1e-5
    )


def test_divergence_keeps_the_last_good_state_and_names_the_setting():
    data = blobs()
    with pytest.warns(ConvergenceWarning, match="Lower the learning rate"):
        model = quick("rbm", learning_rate=5.0).fit(data.X, data.y)
    assert np.isfinite(model.predict_proba(data.X)).all()


def test_early_stopping_keeps_the_best_epoch():
    data = blobs(n=100, n_features=30)
    noise = np.random.default_rng(0).permutation(data.y)
    model = quick("drbm", epochs=500, early_stopping=True, validation_share=0.3).fit(data.X, noise)
    curve = model.fitted_.curves["validation_log_probability"]
    assert len(curve) < 500
    assert model.fitted_.arrays["best_epoch"][0] == curve.argmax() + 1


def test_routings():
    data = blobs()
    soft, hard, hidden = (
        TopDownRBM(FIGURE_2, routing=r, n_hidden=[9, 5], epochs=5, random_state=0).fit(data.X, data.y)
        for r in ("soft", "hard", "hidden")
    )
    chances = soft.predict_proba(data.X).reshape(-1, 2, 2)
    side = chances.sum(axis=2).argmax(axis=1)
    assert list(hard.predict(data.X)) == list(hard.classes_[2 * side + chances[range(120), side].argmax(axis=1)])
    assert [machine.weights.shape for machine in hidden.fitted_.machines] == [(3, 9), (9, 5), (9, 5)]
    with pytest.raises(InputError, match="no log-probability"):
        log_probability(hard, data.X, data.y)
