"""Gradient steps for a classification RBM (Chen and Srihari, 2014). With visible x, hidden h and class y,

    −energy = xᵀW h + b·x + c·h + d[y] + U[y]·h    (less ½‖x‖² for Gaussian units),

and U[y] is the sum of the vectors of all the branches that hold y. `discriminative.py` sums out h.
"""

from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.jit import kernel
from hierviz.base.loops import folded_sum
from hierviz.models.passes import gather_up, sum_down
from hierviz.models.rbm.discriminative import add_gradient
from hierviz.models.rbm.rows import SparseRows, add_outer, compress, expand, project, reconstruct, select
from hierviz.models.rbm.units import activate, normalise, sample_bits


class Machine(NamedTuple):
    weights: Array
    """The paper's W, as visible × hidden units."""
    visible_bias: Array
    hidden_bias: Array
    class_bias: Array
    branch_weights: Array
    """The paper's A, as branches × hidden units."""


class Wiring(NamedTuple):
    above: Array
    links: Array
    """The branches that hold a class without lying above it. With `above`, these are a `Structure`'s."""
    leaves: Array
    """The branch that ends in each class."""
    gaussian: bool


class Recipe(NamedTuple):
    learning_rate: float
    generative: float
    discriminative: float
    """The weights of log p(x, y) and of log p(y | x) in the objective."""
    orthogonality: float
    cd_steps: int
    batch_size: int


@kernel
def train(
    machine: Machine,
    wiring: Wiring,
    recipe: Recipe,
    rows: SparseRows,
    y: Array,
    order: Array,
    rng: np.random.Generator,
    cancel: Array,
) -> float:
    """Take one step for each batch of `order`, in place. Return the summed squared error of reconstructions."""
    error = 0.0
    for start in range(0, len(order), recipe.batch_size):
        if cancel[0]:
            break
        chosen = order[start : start + recipe.batch_size]
        error += _step(machine, wiring, recipe, select(rows, chosen), y[chosen], rng)
    return error


@kernel
def _step(
    machine: Machine, wiring: Wiring, recipe: Recipe, batch: SparseRows, y: Array, rng: np.random.Generator
) -> float:
    U = label_weights(machine, wiring)
    net_input = project(batch, machine.weights, machine.hidden_bias)
    # Changes are gathered first, so that every term sees the same machine.
    input_change, U_change, class_change = np.zeros_like(net_input), np.zeros_like(U), np.zeros_like(machine.class_bias)
    rate, error = recipe.learning_rate / len(y), 0.0

    if recipe.discriminative > 0:
        add_gradient(
            net_input, U, machine.class_bias, y, rate * recipe.discriminative, input_change, U_change, class_change
        )
    if recipe.generative > 0:
        rate *= recipe.generative
        hidden = _hidden_given(net_input, U, y)
        _add_phase(hidden, y, rate, input_change, U_change, class_change)
        data = expand(batch, len(machine.weights))
        fantasy, fantasy_y, hidden, error = _run_chain(machine, wiring, U, data, hidden, recipe.cd_steps, rate, rng)
        fantasy_change = np.zeros_like(net_input)
        _add_phase(hidden, fantasy_y, -rate, fantasy_change, U_change, class_change)
        _apply(machine, fantasy, fantasy_change)
    _apply(machine, batch, input_change)

    branch_change = np.zeros_like(machine.branch_weights)
    for k in range(len(U)):
        machine.class_bias[k] += class_change[k]
        _add(U_change[k], 1.0, branch_change[wiring.leaves[k]])
    gather_up(wiring.above, wiring.links, branch_change)
    penalty(machine.branch_weights, wiring, -recipe.learning_rate * recipe.orthogonality, branch_change)
    _add(branch_change.ravel(), 1.0, machine.branch_weights.ravel())
    return error


@kernel
def label_weights(machine: Machine, wiring: Wiring) -> Array:
    sums = machine.branch_weights.copy()
    sum_down(wiring.above, wiring.links, sums)
    U = np.zeros((len(wiring.leaves), sums.shape[1]), dtype=np.float32)
    for k in range(len(U)):
        _add(sums[wiring.leaves[k]], 1.0, U[k])
    return U


@kernel
def penalty(branch_weights: Array, wiring: Wiring, factor: float, change: Array) -> float:
    """Return Σ |A·A′| over each branch and those above or linked to it. Add `factor` times its gradient to `change`.

    The paper prints the signed product, which has no lower bound.
    """
    total, terms = 0.0, np.empty(branch_weights.shape[1], dtype=np.float32)
    for branch in range(len(wiring.above)):
        ancestor = wiring.above[branch]
        while ancestor >= 0:
            total += _overlap(branch_weights, branch, ancestor, factor, change, terms)
            ancestor = wiring.above[ancestor]
    for link in range(len(wiring.links)):
        total += _overlap(branch_weights, wiring.links[link, 0], wiring.links[link, 1], factor, change, terms)
    return total


@kernel
def _overlap(branch_weights: Array, first: int, second: int, factor: float, change: Array, terms: Array) -> float:
    for j in range(branch_weights.shape[1]):
        terms[j] = branch_weights[first, j] * branch_weights[second, j]
    overlap = folded_sum(terms)
    _add(branch_weights[second], factor * np.sign(overlap), change[first])
    _add(branch_weights[first], factor * np.sign(overlap), change[second])
    return abs(overlap)


@kernel
def _run_chain(
    machine: Machine,
    wiring: Wiring,
    U: Array,
    data: Array,
    hidden: Array,
    n_steps: int,
    rate: float,
    rng: np.random.Generator,
) -> tuple[SparseRows, Array, Array, float]:
    """Take Gibbs steps from the data. Update the visible bias, and return the last x, y and hidden probabilities."""
    y, visible, error = np.empty(len(data), dtype=np.int64), np.empty_like(data), 0.0
    bits, step = np.empty_like(hidden), 0
    while True:
        sample_bits(hidden, bits, rng)
        scores = np.dot(bits, U.T)
        for i in range(len(y)):
            y[i] = _draw_class(scores[i], machine.class_bias, rng)
        means = reconstruct(bits, machine.weights)
        for i in range(len(y)):
            _add(machine.visible_bias, 1.0, means[i])
        if wiring.gaussian:
            for i in range(len(y)):
                for j in range(data.shape[1]):
                    visible[i, j] = means[i, j] + rng.standard_normal()
        else:
            activate(means)
            sample_bits(means, visible, rng)
        if step == 0:
            error = _squared_distance(data.ravel(), means.ravel())
        fantasy = compress(visible)
        hidden = _hidden_given(project(fantasy, machine.weights, machine.hidden_bias), U, y)
        step += 1
        if step == n_steps:
            break
    for i in range(len(y)):
        _add(data[i], rate, machine.visible_bias)
        _add(visible[i], -rate, machine.visible_bias)
    return fantasy, y, hidden, error


@kernel
def _draw_class(scores: Array, class_bias: Array, rng: np.random.Generator) -> int:
    probabilities = np.empty(len(scores))
    for k in range(len(scores)):
        probabilities[k] = scores[k] + class_bias[k]
    normalise(probabilities)
    left = rng.random()
    for k in range(len(scores)):
        left -= probabilities[k]
        if left < 0:
            return k
    return len(scores) - 1


@kernel
def _hidden_given(net_input: Array, U: Array, y: Array) -> Array:
    hidden = net_input.copy()
    for i in range(len(y)):
        _add(U[y[i]], 1.0, hidden[i])
    activate(hidden)
    return hidden


@kernel
def _add_phase(hidden: Array, y: Array, rate: float, input_change: Array, U_change: Array, class_change: Array) -> None:
    """Add the statistics of one phase of contrastive divergence, as in equation 4."""
    for i in range(len(y)):
        _add(hidden[i], rate, input_change[i])
        _add(hidden[i], rate, U_change[y[i]])
        class_change[y[i]] += rate


@kernel
def _apply(machine: Machine, rows: SparseRows, input_change: Array) -> None:
    add_outer(rows, input_change, machine.weights)
    for i in range(len(input_change)):
        _add(input_change[i], 1.0, machine.hidden_bias)


@kernel
def _add(source: Array, factor: float, target: Array) -> None:
    for i in range(len(source)):
        target[i] += np.float32(factor) * source[i]


@kernel
def _squared_distance(a: Array, b: Array) -> float:
    terms = np.empty(len(a), dtype=np.float32)
    for i in range(len(a)):
        terms[i] = (a[i] - b[i]) * (a[i] - b[i])
    return folded_sum(terms)
