"""How long the mode takes, from the size of the problem and the speed of this machine.

The constants are fitted to the times of `python -m benchmarks.many_classes estimates`.
"""

import time
from functools import cache

import numpy as np

from hierviz.base.threads import single_threaded_blas

A_LOGIT, A_PRODUCT, A_WEIGHT = 3.5e4, 180.0, 5.0e5
"""The cost, in multiplications, of each row's logit, of each feature in that, and of each weight."""
PROBED_SIZE = 256


def mode_seconds(n_rows: int, n_classes: int, n_branches: int, n_features: int) -> float:
    cost = n_rows * n_classes * (A_LOGIT + A_PRODUCT * n_features) + A_WEIGHT * n_branches * n_features
    return cost * seconds_a_multiplication()


@cache
def seconds_a_multiplication() -> float:
    """Time a product of matrices, for a few milliseconds."""
    matrix, times = np.ones((PROBED_SIZE, PROBED_SIZE), dtype=np.float32), []
    with single_threaded_blas():
        for _ in range(10):
            began = time.perf_counter()
            np.dot(matrix, matrix)
            times.append(time.perf_counter() - began)
    return min(times) / PROBED_SIZE**3
