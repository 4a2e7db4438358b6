"""A study's fits on a Dask cluster. Each is one task, and gives the same outcome as it would here."""

import secrets
import time
from collections.abc import Iterable
from typing import Any

from hierviz.base.errors import InputError
from hierviz.base.threads import new_cancel_flag, single_threaded_blas
from hierviz.jobs.comparisons.study import Cell, Outcome, Study

WORKERLESS_SECONDS = 15.0
"""How long to wait for a worker to join, or to be started again after it died."""


class Cluster:
    def __init__(self, address: str, study: Study, cells: Iterable[Cell]) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("A cluster needs Dask. Install hierviz with its `dask` extra.") from None
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}.") from error
        self._address, self._last_staffed = address, time.monotonic()
        name = f"hierviz-{secrets.token_hex(8)}"
        # As a task, not scattered data, the study can be made again after the worker that held it dies.
        self._study = self._client.submit(_unbox, _Box(study), key=name)
        self._futures = {
            cell: self._client.submit(
                _fit, self._study, *cell, f"{name}-stop", key=f"{name}-fit-{order}", priority=-order
            )
            for order, cell in enumerate(cells)
        }
        self._stop = distributed.Event(f"{name}-stop", self._client)

    def collect(self) -> dict[Cell, Outcome]:
        """Return the fits that have finished since the last call. One that a dead worker held is made again by Dask."""
        if self._client.status != "running":
            raise InputError("The connection to the Dask scheduler was lost.")
        finished: dict[Cell, Any] = {}
        for cell, future in list(self._futures.items()):
            if future.done():
                try:
                    finished[cell] = future.result(timeout=2)
                except TimeoutError:
                    continue
                except Exception:
                    if finished:  # hand these over first; the next call raises
                        break
                    raise
                del self._futures[cell]
        if not finished:
            self._check_workers()
        return finished

    def _check_workers(self) -> None:
        if self._client.nthreads():
            self._last_staffed = time.monotonic()
        elif time.monotonic() - self._last_staffed >= WORKERLESS_SECONDS:
            raise InputError(
                f"The Dask cluster at {self._address} has no workers. Start one with `dask worker {self._address}`, "
                "and try again."
            )

    def close(self) -> None:
        """Stop the tasks and disconnect. Cancelling a future does not stop a running task, so tasks watch an event."""
        if self._futures and self._client.status == "running":
            self._stop.set()
            self._client.cancel(list(self._futures.values()))
        self._client.close()


class _Box:
    """A wrapper that keeps Dask from looking inside a dataclass for futures, which would rebuild it."""

    def __init__(self, study: Study) -> None:
        self.study = study


def _unbox(box: _Box) -> Study:
    return box.study


def _fit(study: Study, arm: int, level: int, repeat: int, stop_name: str) -> Outcome | None:
    import distributed

    stop, steps = distributed.Event(stop_name), study.fit(Cell(arm, level, repeat), new_cancel_flag())
    with single_threaded_blas():
        try:
            while not stop.is_set():
                next(steps)
        except StopIteration as finished:
            return finished.value
    return None
