"""An owner's runs, or comparisons: listed from the store, and held in memory only while active or lately opened."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from hierviz.errors import InputError
from hierviz.hierarchy.edits import from_lists
from hierviz.hierarchy.tree import Hierarchy
from hierviz.runs.job import Job, Status, new_id
from hierviz.runs.runner import Runner
from hierviz.runs.store import Store
from hierviz.text import tidy

KEPT_OPEN = 3
_UNSAVED = "This is not saved, and will be lost when the server stops. "

Kept = TypeVar("Kept", bound=Job)


@dataclass(frozen=True)
class Format(Generic[Kept]):
    kind: str
    encode: Callable[[Kept], dict[str, Any]]
    read: Callable[[Path], Kept]

    @property
    def prefix(self) -> str:
        return self.kind.removeprefix("hierviz ") + "-"


@dataclass(frozen=True)
class Card:
    """What a list shows of a job, without opening it."""

    name: str
    created: str
    status: str
    data: str = ""
    scores: list[float] | None = None
    tree: Hierarchy | None = None

    @classmethod
    def of(cls, content: dict[str, Any]) -> "Card":
        data = content.get("provenance", {}).get("data", "")
        tree = from_lists(content["fit"]["tree"]) if "fit" in content else None
        return cls(content["name"], content["created"], content["status"], data, content.get("scores"), tree)


class Shelf(Generic[Kept]):
    def __init__(self, store: Store, runner: Runner, owner: str, form: Format[Kept]) -> None:
        self._store, self._runner, self._owner, self._format = store, runner, owner, form
        self._lock = threading.RLock()
        self._open: dict[str, Kept] = {}
        self._cards: dict[str, Card] = {}
        for name in store.names(form.prefix):
            try:
                card = Card.of(store.describe(name, form.kind))
            except (InputError, KeyError):
                card = Card(name, "", "unreadable")
            self._cards[name.removeprefix(form.prefix)] = card

    def cards(self) -> dict[str, Card]:
        """By id, newest first."""
        with self._lock:
            return dict(sorted(self._cards.items(), key=lambda item: item[1].created, reverse=True))

    def status(self, key: str) -> str:
        if job := self._open.get(key):
            return job.status
        status = self._cards[key].status
        return Status.PAUSED if status in (Status.RUNNING, Status.WAITING) else status

    def opened(self) -> list[Kept]:
        return list(self._open.values())  # without the lock, because the runner asks while it holds its own

    def size(self, key: str) -> int:
        return self._store.size(self._format.prefix + key)

    def open(self, key: str) -> Kept:
        with self._lock:
            job = self._open.pop(key, None) or self._format.read(self._store.path(self._format.prefix + key))
            job.id = key
            self._hold(job)
            return job

    def start(self, job: Kept) -> None:
        self._store.check_room()
        job.save = self._save
        self._runner.submit(job, self._owner)
        with self._lock:
            self._cards.setdefault(job.id, Card(job.name, job.created.isoformat(), job.status))
            self._hold(job)
        if job.status == Status.WAITING:
            self._save(job)

    def add(self, job: Kept) -> None:
        """Keep a job that is at rest, under a new id."""
        job.id, job.notices = new_id(), []
        self._store.check_room()
        self._save(job)
        with self._lock:
            self._hold(job)

    def halt(self, job: Kept, status: Status) -> None:
        self._runner.halt(job, status, self._owner)

    def rename(self, key: str, name: str) -> None:
        job = self.open(key)
        job.name = tidy(name)[:100] or job.name
        self._save(job)

    def delete(self, key: str) -> None:
        self._store.delete(self._format.prefix + key)
        with self._lock:
            if job := self._open.pop(key, None):
                self.halt(job, Status.DISCARDED)
            self._cards.pop(key, None)

    def fresh_name(self, title: str) -> str:
        taken = {card.name for card in self.cards().values()}
        return next(name for name in (title, *(f"{title} ({n + 2})" for n in range(len(taken)))) if name not in taken)

    def _hold(self, job: Kept) -> None:
        job.save = self._save
        self._open[job.id] = job
        for other in list(self._open.values())[:-KEPT_OPEN]:
            if not other.is_active and not is_unsaved(other):
                del self._open[other.id]

    def _save(self, job: Any) -> None:
        with job.saving:  # so that an older state never lands after a newer one
            content = self._format.encode(job)
            try:
                self._store.write(self._format.prefix + job.id, self._format.kind, content)
                problem = []
            except InputError as error:
                problem = [_UNSAVED + str(error)]
            job.notices = [notice for notice in job.notices if not notice.startswith(_UNSAVED)] + problem
            with self._lock:
                if job.status != Status.DISCARDED:
                    self._cards[job.id] = Card.of(content)


def is_unsaved(job: Job) -> bool:
    return any(notice.startswith(_UNSAVED) for notice in job.notices)
