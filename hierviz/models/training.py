"""Training as a resumable step. `fit`, background runs, comparisons and checkpoints all drive this one class."""

from __future__ import annotations

import os
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, which kernels call, so that it can be limited)
from threadpoolctl import ThreadpoolController

from hierviz.arrays import Array, Arrays

CHUNK_SECONDS = 0.1
"""How long one call of `step` aims to take. It sets how soon a pause or another fit gets its turn."""


class Lane(NamedTuple):
    """One independent part of a training: a chain, or one RBM. Neither dictionary changes once it is here."""

    state: Arrays
    """All that the next step needs, the random generator and the number of steps taken included."""
    records: Arrays
    """What the steps so far have produced, along the first axis."""


class Training(ABC):
    """Lanes that each take `n_steps` steps. How steps are cut into chunks, and on which threads, changes nothing."""

    version = 1
    """Raised when states from an earlier release can no longer be continued."""

    def __init__(self, n_lanes: int, n_steps: int, seed: int) -> None:
        self.n_steps = n_steps
        self.seed = seed
        self.lanes: list[Lane | None] = [None] * n_lanes
        self._chunks = [1] * n_lanes

    @abstractmethod
    def start(self, lane: int, rng: np.random.Generator) -> Arrays:
        """The first state of a lane."""

    @abstractmethod
    def advance(self, state: Arrays, n: int, rng: np.random.Generator, cancel: Array) -> tuple[Arrays, Arrays]:
        """Take up to n steps, and return the new state and new records. Raises `CancelledError` if `cancel[0]`."""

    @abstractmethod
    def results(self) -> Arrays:
        """What a fitted model needs, from the steps taken so far."""

    @abstractmethod
    def describe(self) -> str:
        """Where training stands, in a few words."""

    @abstractmethod
    def extend(self) -> None:
        """Plan more steps."""

    def wants_more(self) -> bool:
        """Asked when every lane has finished: should training be extended without anyone asking?"""
        return False

    def trim(self, records: Arrays) -> Arrays:
        """Drop records that are no longer needed."""
        return records

    def blas_threads(self) -> AbstractContextManager[None]:
        """How BLAS is set up for a fit that has the machine to itself."""
        return single_threaded_blas()

    def steps_taken(self, lane: int) -> int:
        current = self.lanes[lane]
        return 0 if current is None else int(current.state["step"])

    def remaining(self, lane: int) -> int:
        return self.n_steps - self.steps_taken(lane)

    def is_ready(self, lane: int) -> bool:
        """Whether a lane can take a step now."""
        return self.remaining(lane) > 0

    @property
    def has_results(self) -> bool:
        return all(lane is not None and lane.records for lane in self.lanes)

    @property
    def progress(self) -> float:
        return 1 - sum(map(self.remaining, range(len(self.lanes)))) / (self.n_steps * len(self.lanes))

    def step(self, lane: int, cancel: Array, most: int = sys.maxsize) -> None:
        """Advance one lane for about `CHUNK_SECONDS`, by `most` steps at most. One thread at a time steps a lane."""
        current = self.lanes[lane]
        if current is None:
            rng = np.random.default_rng([self.seed, lane])
            current = Lane(self.start(lane, rng) | {"step": np.array(0)}, {})
        else:
            rng = _unpack_generator(current.state["rng"])
        began = time.perf_counter()
        state, new = self.advance(current.state, min(most, self._chunks[lane], self.remaining(lane)), rng, cancel)
        records = current.records | {
            name: np.concatenate([current.records[name], values]) if name in current.records else values
            for name, values in new.items()
        }
        self.lanes[lane] = Lane(state | {"rng": _pack_generator(rng)}, self.trim(records))
        pace = int(state["step"] - current.state["step"]) / (time.perf_counter() - began)
        self._chunks[lane] = int(np.clip(pace * CHUNK_SECONDS, 1, 8 * self._chunks[lane]))

    def steps(self, cancel: Array) -> Iterator[None]:
        """Run to the end on this thread, yielding after every chunk."""
        while True:
            while ready := [lane for lane in range(len(self.lanes)) if self.is_ready(lane)]:
                self.step(ready[0], cancel)
                yield
            if not self.wants_more():
                return
            self.extend()

    def run(self, threads: int | None = None, report: Callable[[], object] = lambda: None) -> None:
        """Run to the end, with lanes side by side. `report` is called after every chunk.

        Lanes take turns, so that each has something to show if Ctrl-C ends the run early.
        """
        cancel, n_threads = new_cancel_flag(), threads or core_count()

        def take_turns(queue: deque[int]) -> None:
            while not cancel[0]:
                try:
                    lane = queue.popleft()
                except IndexError:
                    return
                self.step(lane, cancel)
                report()
                if self.is_ready(lane):
                    queue.append(lane)

        with self.blas_threads(), ThreadPoolExecutor(n_threads) as pool:
            try:
                while True:
                    while ready := deque(lane for lane in range(len(self.lanes)) if self.is_ready(lane)):
                        working = {pool.submit(take_turns, ready) for _ in range(min(n_threads, len(ready)))}
                        while working:  # Windows delivers Ctrl-C only to a wait with a timeout
                            ended, working = wait(working, CHUNK_SECONDS, FIRST_EXCEPTION)
                            for future in ended:
                                future.result()
                    if not self.wants_more():
                        return
                    self.extend()
            finally:
                cancel[0] = 1  # so that Ctrl-C or one lane's failure does not wait for the others


def new_cancel_flag() -> Array:
    return np.zeros(1, dtype=np.uint8)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_blas = ThreadpoolController()
_blas_lock = threading.Lock()
_blas_limits: list[Callable[[], None]] = []


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Threaded BLAS under side-by-side chains is many times slower. The setting is global, so users are counted."""
    with _blas_lock:
        _blas_limits.append(_blas.limit(limits=1, user_api="blas").restore_original_limits)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop()()  # the last to leave takes the first entry, which holds the original setting


def _pack_generator(rng: np.random.Generator) -> Array:
    state = rng.bit_generator.state
    words = (*divmod(state["state"]["state"], 2**64), *divmod(state["state"]["inc"], 2**64))
    return np.array([*words, state["has_uint32"], state["uinteger"]], dtype=np.uint64)


def _unpack_generator(packed: Array) -> np.random.Generator:
    high, low, increment_high, increment_low, has_spare, spare = map(int, packed)
    generator = np.random.PCG64(0)
    generator.state = {
        "bit_generator": "PCG64",
        "state": {"state": high << 64 | low, "inc": increment_high << 64 | increment_low},
        "has_uint32": has_spare,
        "uinteger": spare,
    }
    return np.random.Generator(generator)
