"""One owner's folder: a file for each run and comparison, and a few for the workspace."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hierviz import limits
from hierviz.errors import InputError
from hierviz.runs.archive import read_archive, write_atomically
from hierviz.runs.file import SUFFIX

BINNED = ".deleted"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._deleted: set[str] = set()

    def remove_leftovers(self) -> None:
        """Of writes that were killed."""
        for leftover in self.folder.glob("*.part"):
            with suppress(OSError):
                leftover.unlink()

    def path(self, name: str) -> Path:
        return self.folder / (name + SUFFIX)

    def names(self, prefix: str) -> list[str]:
        return [path.stem for path in self.folder.glob(f"{prefix}*{SUFFIX}")]

    def size(self, name: str = "*") -> int:
        total = 0
        for path in self.folder.glob(name + SUFFIX):
            with suppress(OSError):
                total += path.stat().st_size
        return total

    def check_room(self) -> None:
        """Asked before anything new is started. What is under way is always saved, and nothing is deleted unasked."""
        if self.size() >= limits.disk_bytes():
            raise InputError(
                f"Saved work has reached the limit of {limits.disk_bytes() // limits.MB:,} MB (HIERVIZ_DISK_MB). "
                "Delete some runs for good on the Runs page."
            )

    def write(self, name: str, kind: str, content: dict[str, Any]) -> None:
        with self._failing_to("save to"):
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(self.path(name), kind, content)
        with self._lock:
            if name in self._deleted:  # while it was being written
                self.path(name).unlink(missing_ok=True)

    def describe(self, name: str, kind: str) -> dict[str, Any]:
        """A file's JSON, without reading its arrays."""
        with read_archive(self.path(name), kind, arrays=False) as content:
            return content

    def delete(self, name: str, *, for_good: bool = True) -> None:
        """`for_good` also undoes a write that is under way, and any later one."""
        with self._lock, self._failing_to("delete from"):
            if for_good:
                self._deleted.add(name)
            self.path(name).unlink(missing_ok=True)
            self._mark(name).unlink(missing_ok=True)

    def set_binned(self, name: str, is_binned: bool) -> None:
        """A binned file stays where it is, with an empty mark beside it, so that it can be restored."""
        with self._failing_to("change"):
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            if is_binned:
                self._mark(name).touch()
            else:
                self._mark(name).unlink(missing_ok=True)

    def binned(self, prefix: str) -> list[str]:
        """The last to be binned comes last."""
        marks = self.folder.glob(f"{prefix}*{BINNED}")
        return [mark.stem for mark in sorted(marks, key=lambda mark: mark.stat().st_mtime_ns)]

    def _mark(self, name: str) -> Path:
        return self.folder / (name + BINNED)

    @contextmanager
    def _failing_to(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot {verb} {self.folder}: {error.strerror}.") from error
