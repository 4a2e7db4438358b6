"""Training as a resumable step. `fit`, background runs, comparisons and checkpoints all drive this one class."""

import sys
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.base.threads import core_count, new_cancel_flag, single_threaded_blas

CHUNK_SECONDS = 0.1
"""How long one call of `step` aims to take. It sets how soon a pause or another fit gets its turn."""

Result = TypeVar("Result")


class Lane(NamedTuple):
    """One independent part of a training: a chain, or one RBM. Neither dictionary changes once it is here."""

    state: Arrays
    """All that the next step needs, the random generator and the number of steps taken included."""
    records: Arrays
    """What the steps so far have produced, along the first axis."""


class Training(ABC):
    """Lanes that each take `n_steps` steps. How steps are cut into chunks, and on which threads, changes nothing."""

    version = 1
    """One version for all subclasses. Raise it here when states from an earlier release can no longer be continued."""

    def __init__(self, n_lanes: int, n_steps: int, seed: int) -> None:
        self.n_steps = n_steps
        self.seed = seed
        self.lanes: list[Lane | None] = [None] * n_lanes
        self._chunks = [1] * n_lanes

    @abstractmethod
    def start(self, lane: int, rng: np.random.Generator) -> Arrays:
        """Return the first state of a lane."""

    @abstractmethod
    def advance(self, state: Arrays, n: int, rng: np.random.Generator, cancel: Array) -> tuple[Arrays, Arrays]:
        """Take up to n steps, and return the new state and new records. Raises `CancelledError` if `cancel[0]`."""

    @abstractmethod
    def results(self) -> Arrays:
        """Return what a fitted model needs, from the steps taken so far."""

    @abstractmethod
    def describe(self) -> str:
        """Say where training stands, in a few words."""

    @abstractmethod
    def extend(self) -> None:
        """Plan more steps."""

    def wants_more(self) -> bool:
        """Return whether training should be extended without anyone asking, once every lane has finished."""
        return False

    def trim(self, records: Arrays) -> Arrays:
        """Drop records that are no longer needed."""
        return records

    def blas_threads(self) -> AbstractContextManager[None]:
        """Return the context that sets up BLAS for a fit that has the machine to itself."""
        return single_threaded_blas()

    def steps_taken(self, lane: int) -> int:
        current = self.lanes[lane]
        return 0 if current is None else int(current.state["step"])

    def remaining(self, lane: int) -> int:
        return self.n_steps - self.steps_taken(lane)

    def is_ready(self, lane: int) -> bool:
        """Return whether a lane can take a step now."""
        return self.remaining(lane) > 0

    @property
    def has_results(self) -> bool:
        return all(lane is not None and lane.records for lane in self.lanes)

    @property
    def is_warming_up(self) -> bool:
        """Return whether its results are not yet worth more than a quick approximation."""
        return False

    @property
    def progress(self) -> float:
        return 1 - sum(map(self.remaining, range(len(self.lanes)))) / (self.n_steps * len(self.lanes))

    @property
    def share_of_work(self) -> float:
        """Return the progress as a share of the time that all the steps take."""
        return self.progress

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

    def steps(self, cancel: Array) -> Generator[None, None, None]:
        """Run to the end on this thread, yielding after every chunk."""
        while True:
            while ready := [lane for lane in range(len(self.lanes)) if self.is_ready(lane)]:
                self.step(ready[0], cancel)
                yield
            if not self.wants_more():
                return
            self.extend()

    def finish(self) -> Arrays:
        """Run to the end on this thread, and return the results."""
        exhaust(self.steps(new_cancel_flag()))

        return self.results()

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
                with self.blas_threads():  # some builds of BLAS keep a setting for each thread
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


class InPieces(Training):
    """A training whose lanes are each one call, which takes the cancel flag. One that is cancelled starts again."""

    def __init__(
        self, pieces: Sequence[Callable[[Array], Arrays]], combine: Callable[[list[Arrays]], Arrays] = itemgetter(0)
    ) -> None:
        super().__init__(n_lanes=len(pieces), n_steps=1, seed=0)
        self._pieces, self._combine = pieces, combine

    def start(self, lane: int, rng: np.random.Generator) -> Arrays:
        return {"piece": np.array(lane)}

    def advance(self, state: Arrays, n: int, rng: np.random.Generator, cancel: Array) -> tuple[Arrays, Arrays]:
        made = self._pieces[int(state["piece"])](cancel)
        return {"step": np.array(1)}, {name: np.asarray(array)[None] for name, array in made.items()}

    def results(self) -> Arrays:
        made = [{name: array[0, ...] for name, array in lane.records.items()} for lane in self.lanes if lane]
        return self._combine(made) if self.has_results else {}

    def describe(self) -> str:
        if self.has_results:
            return "Fitted"
        n_done = sum(lane is not None for lane in self.lanes)
        return f"Fitting: {n_done} of {len(self.lanes)} parts done" if len(self.lanes) > 1 else "Fitting"

    def extend(self) -> None:
        """Do nothing, since the pieces are all the training."""


def run_through(work: Callable[[Array], Generator[None, None, Result]]) -> Result:
    """Finish, on this thread, some work that takes a cancel flag and yields between its chunks."""
    with single_threaded_blas():
        return exhaust(work(new_cancel_flag()))


def exhaust(steps: Generator[None, None, Result]) -> Result:
    try:
        while True:
            next(steps)
    except StopIteration as finished:
        return finished.value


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
