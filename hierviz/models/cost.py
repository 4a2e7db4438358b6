"""What estimates of time are made from: the size of a problem, and the speed of this machine."""

import time
from functools import cache
from typing import NamedTuple

import numpy as np

from hierviz.base.threads import single_threaded_blas

PROBED_SIZE = 256


class Size(NamedTuple):
    n_rows: int
    n_classes: int
    n_branches: int
    n_features: int
    text_features: str | None = None
    """How its text is read, if it has any."""


class Wait(NamedTuple):
    """A fit's seconds until its first whole answer, and then for its sampler. None is no wait to announce."""

    answer: float | None = None
    sampler: float | None = None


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
