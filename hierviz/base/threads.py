"""What threads share: the cores, a flag that cancels their work, and BLAS."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, which kernels call, so that it can be limited)
from threadpoolctl import ThreadpoolController

from hierviz.base.arrays import Array

_blas = ThreadpoolController().select(user_api="blas")


def give_way() -> None:
    """Let pages be drawn before this thread's work. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        os.nice(5)


def new_cancel_flag() -> Array:
    return np.zeros(1, dtype=np.uint8)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _SharedLimit:
    """A context that holds BLAS to one thread from its first user's arrival until its last one has left.

    OpenBLAS has one setting for the process, and threadpoolctl lets only the thread that changed it change it back.
    Users come and go in any order, so a thread of its own holds the setting for them.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._n_users == 0:
                is_held, self._is_released = threading.Event(), threading.Event()
                self._holder = threading.Thread(target=self._hold, args=(is_held, self._is_released), daemon=True)
                self._holder.start()
                is_held.wait()
            self._n_users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_users -= 1
            if self._n_users == 0:
                self._is_released.set()
                self._holder.join()

    @staticmethod
    def _hold(is_held: threading.Event, is_released: threading.Event) -> None:
        with _blas.limit(limits=1):
            is_held.set()
            is_released.wait()


_shared_limit = _SharedLimit()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread. With more, side-by-side chains are far slower, and rounding depends on the threads."""
    with _shared_limit, _blas.limit(limits=1):  # the second is for MKL and OpenMP, which have a setting for each thread
        yield
