"""Small loops over arrays that several kernels share."""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.intrinsics import raveled
from hierviz.base.jit import kernel


@kernel
def sum_of_logs(values: Array) -> float:
    """Eight factors share one logarithm, which is the costly part."""
    total = 0.0
    for start in range(0, len(values), 8):
        product = 1.0
        for i in range(start, min(start + 8, len(values))):
            product *= values[i]
        total += np.log(product)
    return total


@kernel
def sum_of_squares(values: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += np.float64(values[i]) ** 2
    return total


@kernel
def folded_sum(terms: Array) -> float:
    """Adds the second half onto the first until few are left, which vectorises in a fixed order. It spoils `terms`."""
    n = len(terms)
    while n >= 32:
        half = n // 2
        low, high = terms[:half], terms[n - half : n]
        for i in range(half):
            low[i] += high[i]
        n -= half
    total = 0.0
    for i in range(n):
        total += terms[i]
    return total


@kernel
def copy(source: Array, target: Array) -> None:
    """Numba's own `target[:] = source` is slow to compile and to run."""
    flat_source, flat_target = raveled(source), raveled(target)
    for i in range(len(flat_source)):
        flat_target[i] = flat_source[i]
