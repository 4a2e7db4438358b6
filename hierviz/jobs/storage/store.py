"""One owner's folder: a file for each run and comparison, the rows that they share, and a few for the workspace."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hierviz.base import limits
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.jobs.storage import rows
from hierviz.jobs.storage.archive import SUFFIX, UNFINISHED, is_sound, read_archive, write_atomically
from hierviz.jobs.storage.codec import encode_rows

BINNED = ".deleted"
NAMING_ROWS = {"run-": "hierviz run", "comparison-": "hierviz comparison", "data-": "hierviz data"}
"""The files that can name shared rows: their prefixes and kinds."""


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._deleted: set[str] = set()
        self._rows_lock = threading.Lock()
        self._rows_in_hand: Counter[str] = Counter()
        """The files of rows that a write under way is about to name."""

    def remove_leftovers(self) -> None:
        """Remove the temporary files of writes that were killed."""
        for leftover in self.folder.glob("*" + UNFINISHED):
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
        """Refuse new work if the disk limit is reached. Work under way is always saved, and none is deleted unasked."""
        if self.size() >= limits.disk_bytes():
            raise InputError(
                f"Saved work has reached the limit of {limits.disk_bytes() // limits.MB:,} MB (HIERVIZ_DISK_MB). "
                "Delete some runs for good on the Runs page."
            )

    def write(self, name: str, kind: str, content: dict[str, Any]) -> None:
        with self._failing_to("save to"):
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(self.path(name), kind, content, own=True)
        with self._lock:
            if name in self._deleted:  # while it was being written
                self.path(name).unlink(missing_ok=True)

    def write_with_rows(
        self, name: str, kind: str, content: dict[str, Any], data: Dataset | None, *, mend: bool = False
    ) -> None:
        """Write `content`, naming the rows of `data`. They go first, unless they are there.

        Rows that are there are tested, and written anew if damaged, for a new file or when asked to `mend`.
        """
        if data is None:
            self.write(name, kind, content)
            return
        shared = rows.rows_name(data)
        with self._rows_lock:
            self._rows_in_hand[shared] += 1
        try:
            with self._failing_to("save to"):
                is_new = mend or not self.path(name).exists()
                is_there = is_sound(self.path(shared)) if is_new else self.path(shared).exists()
            if not is_there:
                self.write(shared, rows.KIND, {"rows": encode_rows(data)})
            self.write(name, kind, content | {rows.KEY: shared})
        finally:
            with self._rows_lock:
                self._rows_in_hand[shared] -= 1
        if name in self._deleted:  # while it was being written
            self.remove_unnamed_rows()

    def remove_unnamed_rows(self) -> None:
        """Delete the rows that no file names. An unreadable file might name any, so all stay until it is gone."""
        with self._rows_lock, suppress(InputError):
            unnamed = {name for name in self.names(rows.PREFIX) if not self._rows_in_hand[name]}
            for prefix, kind in NAMING_ROWS.items():
                for name in self.names(prefix):
                    if not unnamed:
                        return
                    unnamed.discard(self.describe(name, kind).get(rows.KEY, ""))
            for name in unnamed:
                self.delete(name, for_good=False)

    def describe(self, name: str, kind: str) -> dict[str, Any]:
        """Return a file's JSON, without reading its arrays."""
        with read_archive(self.path(name), kind, arrays=False, own=True) as content:
            return content

    def delete(self, name: str, *, for_good: bool = True) -> None:
        """Delete a file. `for_good` also undoes a write that is under way, and any later one."""
        with self._lock, self._failing_to("delete from"):
            if for_good:
                self._deleted.add(name)
            self.path(name).unlink(missing_ok=True)
            self._mark(name).unlink(missing_ok=True)

    def set_binned(self, name: str, is_binned: bool) -> None:
        """Bin or restore a file. A binned one stays where it is, with an empty mark beside it."""
        with self._failing_to("change"):
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            if is_binned:
                self._mark(name).touch()
            else:
                self._mark(name).unlink(missing_ok=True)

    def binned(self, prefix: str) -> list[str]:
        """Name the binned files, in the order in which they were binned."""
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
