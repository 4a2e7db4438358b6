"""p(y | x) of a classification RBM, and its exact gradient. With net input a = xᵀW + c, equation 3 is

    log p(y | x) = d[y] + Σⱼ softplus(aⱼ + U[y]ⱼ) + constant.

That takes an exponential for every row, class and hidden unit. Training saves nearly all of them, through

    1 + exp(a + U) = (1 + exp(a)) · (σ(−a) + σ(a) exp(U)),

whose first factor is the same for every class.
"""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.jit import fast_exp, kernel
from hierviz.base.loops import folded_sum, sum_of_logs
from hierviz.models.rbm.units import ONE, normalise, sigmoid, softplus

LARGEST_FACTORED = 20.0
"""Up to this |U|, four of the second factors can be multiplied in float32, and 32 in float64."""
NEGLIGIBLE = 1e-6
"""Once training is under way, most classes' residuals add nothing that float32 could hold."""


@kernel
def class_probabilities(net_input: Array, U: Array, class_bias: Array) -> Array:
    probabilities, terms = np.empty((len(net_input), len(U))), np.empty(U.shape[1], dtype=np.float32)
    for i in range(len(net_input)):
        for k in range(len(U)):
            for j in range(U.shape[1]):  # less a part that all classes share, which keeps the float32 sum small
                terms[j] = softplus(net_input[i, j] + U[k, j]) - max(net_input[i, j], np.float32(0))
            probabilities[i, k] = folded_sum(terms) + class_bias[k]
        normalise(probabilities[i])
    return probabilities


@kernel
def add_gradient(
    net_input: Array,
    U: Array,
    class_bias: Array,
    y: Array,
    rate: float,
    input_change: Array,
    U_change: Array,
    class_change: Array,
) -> None:
    """Add `rate` times the gradient of log p(y | x) to the three changes."""
    n_classes, n_hidden = U.shape
    odds, n_large = np.empty_like(U), 0
    for k in range(n_classes):
        for j in range(n_hidden):
            small = fast_exp(-abs(U[k, j]))
            odds[k, j] = ONE / small if U[k, j] > 0 else small
            n_large += abs(U[k, j]) > LARGEST_FACTORED
    on, off, hidden = np.empty_like(U[0]), np.empty_like(U[0]), np.empty_like(U[0])
    for i in range(len(net_input)):
        for j in range(n_hidden):
            on[j], off[j] = sigmoid(net_input[i, j]), sigmoid(-net_input[i, j])
        if n_large:
            probabilities = class_probabilities(net_input[i : i + 1], U, class_bias)[0]
        else:
            probabilities = _factored_probabilities(on, off, odds, class_bias)
        for k in range(n_classes):
            residual = (k == y[i]) - probabilities[k]
            if abs(residual) <= NEGLIGIBLE:
                continue
            if n_large:
                for j in range(n_hidden):
                    hidden[j] = sigmoid(net_input[i, j] + U[k, j])
            else:
                for j in range(n_hidden):
                    hidden[j] = on[j] * odds[k, j] / (off[j] + on[j] * odds[k, j])
            weight = np.float32(rate * residual)
            class_change[k] += weight
            for j in range(n_hidden):
                input_change[i, j] += weight * hidden[j]
            for j in range(n_hidden):  # in one loop they would share a product, which only some compiled forms fuse
                U_change[k, j] += weight * hidden[j]


@kernel
def _factored_probabilities(on: Array, off: Array, odds: Array, class_bias: Array) -> Array:
    """Return p(y | x) for one row, from σ(a), σ(−a) and exp(U)."""
    quarter = (len(on) + 3) // 4
    probabilities, factors = np.empty(len(odds)), np.ones((4, quarter), dtype=np.float32)
    flat, products = factors.ravel(), np.empty(quarter, dtype=np.float32)
    for k in range(len(odds)):
        for j in range(len(on)):
            flat[j] = off[j] + on[j] * odds[k, j]
        for j in range(quarter):
            products[j] = factors[0, j] * factors[1, j] * (factors[2, j] * factors[3, j])
        probabilities[k] = sum_of_logs(products) + class_bias[k]
    normalise(probabilities)
    return probabilities
