"""What one server process shares among its visitors: the runner, and each owner's workspace."""

import threading
import time
from pathlib import Path
from weakref import finalize

import filelock

from hierviz.base import limits
from hierviz.base.errors import InputError
from hierviz.features.sentences import SentenceModel
from hierviz.jobs.job import Status
from hierviz.jobs.runner import Runner
from hierviz.jobs.storage.store import Store
from hierviz.workspace.download import ModelDownload
from hierviz.workspace.workspace import Workspace

IDLE_SECONDS = 600.0
"""A workspace that nobody has used for this long leaves memory. It comes back from the store."""
READING_GROWTH = 12
"""Reading a table takes about this many times its size, at the peak."""
RETRY_SHARE = 0.1
"""Trying failed saves again takes no more than this share of the time."""


class Server:
    def __init__(self, folder: Path, *, gives_way: bool = False) -> None:
        self._folder = folder
        self._workspaces: dict[str, Workspace] = {}
        self._held: dict[int, int] = {}
        self._lock = threading.Lock()
        self._folder_lock = filelock.FileLock(folder / "server.lock", timeout=0, thread_local=False)
        self._retrying, self._next_retry = threading.Lock(), 0.0
        self.runner = Runner(resident=self.resident_bytes, gives_way=gives_way)
        self.download: ModelDownload | None = None

    def fetch_model(self) -> None:
        """Begin to download the sentence model, unless it is at hand or on its way."""
        with self._lock:
            if not SentenceModel.chosen().is_at_hand() and not (self.download and self.download.is_active):
                self.download = ModelDownload()
                self.runner.submit(self.download)

    def claim_folder(self) -> None:
        """Lock the folder, unless it is read-only. Two servers on one would overwrite each other's work."""
        try:
            with self._lock:
                if not self._folder_lock.is_locked:
                    self._folder_lock.acquire()
                    for folder in self._folder.glob("workspaces/*"):
                        Store(folder).remove_leftovers()
        except filelock.Timeout:
            raise InputError(
                f"Another hierviz is using {self._folder}. Use that one or stop it, or set HIERVIZ_DATA_DIR to "
                "another folder."
            ) from None
        except OSError:
            pass

    def workspace(self, owner: str) -> Workspace:
        self._retry_saves()
        with self._lock:
            if owner not in self._workspaces:
                fresh = Workspace(Store(self._folder / "workspaces" / owner), self.runner, owner)
                self._workspaces = self._workspaces | {owner: fresh}
            self._workspaces[owner].last_seen = time.monotonic()
            self._evict(IDLE_SECONDS)
            return self._workspaces[owner]

    def peek(self, owner: str) -> Workspace | None:
        """Return a workspace that is in memory. This does not count as using it."""
        self._retry_saves()
        return self._workspaces.get(owner)

    def resident_bytes(self) -> int:
        return sum(workspace.resident_bytes for workspace in self._workspaces.values()) + sum(self._held.values())

    def count_as_held(self, holder: object, n_bytes: int) -> None:
        """Take what a browser tab holds out of the budget, for as long as `holder` lives."""
        if id(holder) not in self._held:
            finalize(holder, self._held.pop, id(holder))
        self._held[id(holder)] = n_bytes

    def check_room(self, upload_bytes: int) -> None:
        """Refuse an upload that the memory budget cannot take, after letting go of what is not in use."""

        def fits() -> bool:
            running = sum(job.memory for job in self.runner.jobs() if job.status == Status.RUNNING)
            return self.resident_bytes() + running + READING_GROWTH * upload_bytes <= limits.server_bytes()

        if not fits():
            with self._lock:
                self._evict(IDLE_SECONDS / 10)
        if not fits():
            raise InputError("The server's memory budget (HIERVIZ_SERVER_MEMORY_MB) has no room for this file now.")

    def _retry_saves(self) -> None:
        """Retry the saves of all owners, as some will have closed their pages. Any open page comes by often."""
        if (began := time.monotonic()) < self._next_retry or not self._retrying.acquire(blocking=False):
            return
        try:
            for workspace in self._workspaces.values():
                workspace.save_again()
        finally:
            self._next_retry = began + (time.monotonic() - began) / RETRY_SHARE
            self._retrying.release()

    def _evict(self, idle_seconds: float) -> None:
        now = time.monotonic()
        self._workspaces = {
            owner: workspace
            for owner, workspace in self._workspaces.items()
            if now - workspace.last_seen <= idle_seconds or workspace.is_needed
        }
