"""Small loops over arrays that several kernels share."""

import numpy as np

from hierviz.arrays import Array
from hierviz.machinery.intrinsics import raveled
from hierviz.machinery.jit import kernel, kernel_with_sums


@kernel_with_sums
def sum_of_logs(values: Array) -> float:
    """Eight factors share one logarithm, which is the costly part."""
    total = 0.0
    for start in range(0, len(values), 8):
        product = 1.0
        for i in range(start, min(start + 8, len(values))):
            product *= values[i]
        total += np.log(product)
    return total


@kernel_with_sums
def sum_of_squares(values: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += np.float64(values[i]) ** 2
    return total


@kernel
def copy(source: Array, target: Array) -> None:
    """Numba's own `target[:] = source` is slow to compile and to run."""
    flat_source, flat_target = raveled(source), raveled(target)
    for i in range(len(flat_source)):
        flat_target[i] = flat_source[i]
