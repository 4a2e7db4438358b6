"""Two iterative solvers, each with a preconditioner. SciPy's L-BFGS takes none, and needs five times the memory."""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from hierviz.base.arrays import Array

Operator = Callable[[Array], Array]

MEMORY = 5
"""L-BFGS remembers so many steps."""
SUFFICIENT_DECREASE, BACKTRACKING, SHORTEST_STEP = 1e-4, 0.3, 1e-6


def lbfgs(
    objective: Callable[[Array], tuple[float, Array]], start: Array, solve: Operator, n_steps: int, tolerance: float
) -> tuple[Array, float]:
    """Minimise an objective that gives its value and gradient. Stop early once a step gains less than `tolerance`."""
    point, (value, gradient) = start, objective(start)
    history: deque[tuple[Array, Array]] = deque(maxlen=MEMORY)
    for _ in range(n_steps):
        direction = _two_loop_recursion(gradient, history, solve)
        slope, length = _dot(gradient, direction), 1.0
        while True:
            step = np.float32(-length) * direction
            new_value, new_gradient = objective(point + step)
            if new_value <= value - SUFFICIENT_DECREASE * length * slope:
                break
            if (length := BACKTRACKING * length) < SHORTEST_STEP:
                return point, value
        if _dot(step, change := new_gradient - gradient) > 0:
            history.append((step, change))
        gain, point, value, gradient = value - new_value, point + step, new_value, new_gradient
        if gain < tolerance:
            break
    return point, value


def _two_loop_recursion(gradient: Array, history: deque[tuple[Array, Array]], solve: Operator) -> Array:
    """Multiply a gradient by the estimate of the inverse Hessian (Nocedal and Wright, 2006, algorithm 7.4)."""
    direction, amounts = gradient.copy(), []
    for step, change in reversed(history):
        amounts.append(_dot(step, direction) / _dot(step, change))
        direction -= amounts[-1] * change
    direction = solve(direction)
    if history:
        step, change = history[-1]
        direction *= _dot(step, change) / _dot(change, solve(change))
    for (step, change), amount in zip(history, reversed(amounts), strict=True):
        direction += (amount - _dot(change, direction) / _dot(step, change)) * step
    return direction


def conjugate_gradients(multiply: Operator, target: Array, solve: Operator, n_steps: int) -> Array:
    """Roughly invert a positive definite operator, in a fixed number of steps."""
    shape, size = target.shape, target.size

    def flat(operator: Operator) -> LinearOperator:
        return LinearOperator((size, size), lambda vector: operator(vector.reshape(shape)).ravel(), dtype=target.dtype)

    return cg(flat(multiply), target.ravel(), maxiter=n_steps, M=flat(solve))[0].reshape(shape)


def _dot(first: Array, second: Array) -> float:
    return float(np.vdot(first, second))
