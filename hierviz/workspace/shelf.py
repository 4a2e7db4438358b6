"""An owner's runs, or comparisons: listed from the store, and held in memory only while active or lately opened."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from hierviz.base.errors import InputError
from hierviz.base.text import fresh, tidy
from hierviz.data.tables.dataset import Dataset
from hierviz.data.trees.lists import from_lists
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.job import Job, Status, new_id
from hierviz.jobs.runner import Runner
from hierviz.jobs.storage.store import Store

KEPT_OPEN = 3
KEPT_DELETED = 10
LONGEST_NAME = 100

Kept = TypeVar("Kept", bound=Job)


@dataclass(frozen=True)
class Format(Generic[Kept]):
    kind: str
    encode: Callable[[Kept], dict[str, Any]]
    read: Callable[[Path], Kept]
    data: Callable[[Kept], Dataset | None]
    """A job's data, whose rows the store keeps apart from what `encode` gives."""

    @property
    def noun(self) -> str:
        return self.kind.removeprefix("hierviz ")

    @property
    def prefix(self) -> str:
        return self.noun + "-"


@dataclass(frozen=True)
class Card:
    """What a list shows of a job, without opening it."""

    name: str
    created: str
    status: str
    data: str = ""
    scores: list[float] | None = None
    guess_scores: list[float] | None = None
    flaw: str = ""
    tree: Hierarchy | None = None
    has_learnt_tree: bool = False
    origin: str = ""
    """Names the Playground's fit that it is a copy of."""

    @classmethod
    def of(cls, content: dict[str, Any]) -> "Card":
        provenance = content.get("provenance", {})
        return cls(
            content["name"],
            content["created"],
            content["status"],
            provenance.get("data", ""),
            content.get("scores"),
            content.get("guess_scores"),
            content.get("flaw", ""),
            from_lists(content["fit"]["tree"]) if "fit" in content else None,
            provenance.get("learnt_tree", False),
            provenance.get("origin", ""),
        )

    @property
    def title(self) -> str:
        return self.name if self.data in self.name else f"{self.name} · {self.data}"


class Shelf(Generic[Kept]):
    def __init__(self, store: Store, runner: Runner, owner: str, form: Format[Kept]) -> None:
        self._store, self._runner, self._owner, self._format = store, runner, owner, form
        self.noun = form.noun
        self._lock = threading.RLock()
        self._open: dict[str, Kept] = {}
        self._cards = {name.removeprefix(form.prefix): self._read_card(name) for name in store.names(form.prefix)}
        binned = (name.removeprefix(form.prefix) for name in store.binned(form.prefix))
        self._deleted = [key for key in binned if key in self._cards]

    def cards(self) -> dict[str, Card]:
        """Return the cards by id, newest first."""
        with self._lock:
            listed = [(key, card) for key, card in self._cards.items() if key not in self._deleted]
        return dict(sorted(listed, key=lambda item: item[1].created, reverse=True))

    def deleted_cards(self) -> dict[str, Card]:
        """Return the cards of the jobs that can be restored, the last deleted first."""
        with self._lock:
            return {key: self._cards[key] for key in reversed(self._deleted)}

    def standings(self) -> dict[str, str]:
        """Return each job's status, with its gravest flaw once it is at rest."""
        return {key: _standing(card, self._open.get(key)) for key, card in self.cards().items()}

    def opened(self) -> list[Kept]:
        return list(self._open.values())  # without the lock, because the runner asks while it holds its own

    def size(self, key: str) -> int:
        return self._store.size(self._format.prefix + key)

    def open(self, key: str) -> Kept:
        with self._lock:
            if key not in self._cards or key in self._deleted:
                raise InputError("That has been deleted.")
            job = self._open.pop(key, None) or self._format.read(self._store.path(self._format.prefix + key))
            job.id = key
            self._hold(job)
            return job

    def start(self, job: Kept) -> None:
        self._store.check_room()
        job.save = self._save
        self._runner.submit(job, self._owner)
        with self._lock:
            self._cards.setdefault(
                job.id, Card(job.name, job.created.isoformat(), job.status, origin=job.provenance.get("origin", ""))
            )
            self._hold(job)
        if job.status == Status.WAITING:
            self._save(job)

    def add(self, job: Kept) -> None:
        """Keep a job that is at rest, under a new id and a name that no other has."""
        job.id, job.name, job.notices = new_id(), self.fresh_name(job.name), []
        self._store.check_room()
        self._save(job)
        with self._lock:
            self._hold(job)

    def halt(self, job: Kept, status: Status) -> None:
        self._runner.halt(job, status, self._owner)

    def rename(self, key: str, name: str) -> None:
        job, name = self.open(key), tidy(name)[:LONGEST_NAME]
        if name and name != job.name:
            job.name = self.fresh_name(name)
            self._save(job)

    def delete(self, key: str) -> None:
        """Delete a job, which pauses if it is running. It can be restored until `KEPT_DELETED` others follow it."""
        with self._lock:
            if key not in self._cards or key in self._deleted:
                return
            self._store.set_binned(self._format.prefix + key, True)
            self._deleted.append(key)
            job, oldest = self._open.get(key), self._deleted[:-KEPT_DELETED]
        if job is not None and job.status in (Status.RUNNING, Status.WAITING):
            self.halt(job, Status.PAUSED)
        for old in oldest:
            self.destroy(old)

    def restore(self, key: str) -> None:
        with self._lock:
            if key not in self._cards:
                raise InputError("That has been deleted for good.")
            self._store.set_binned(self._format.prefix + key, False)
            self._deleted = [other for other in self._deleted if other != key]

    def destroy(self, key: str) -> None:
        """Remove a job for good, but only one that is already deleted."""
        with self._lock:
            if key not in self._deleted:
                return
            self._store.delete(self._format.prefix + key)
            self._deleted.remove(key)
            del self._cards[key]
            if job := self._open.pop(key, None):
                self.halt(job, Status.DISCARDED)
        self._store.remove_unnamed_rows()

    def save_again(self) -> None:
        """Save the jobs at rest whose last save failed. One that is active saves itself."""
        for job in self.opened():
            if job.save_problem and not job.is_active:
                self._save(job)

    def fresh_name(self, title: str) -> str:
        """Return a name that no job has. Deleted jobs keep their names, in case they are restored."""
        with self._lock:
            taken = {card.name for card in self._cards.values()}
        return fresh(title, taken)

    def _read_card(self, name: str) -> Card:
        try:
            content = self._store.describe(name, self._format.kind)
            if content["version"] == 1 and "fit" in content:  # it lacks the baseline and the flaw
                content = self._format.encode(self._format.read(self._store.path(name)))
            return Card.of(content)
        except (InputError, KeyError):
            return Card(name, "", "unreadable")

    def _hold(self, job: Kept) -> None:
        job.save = self._save
        self._open[job.id] = job
        for other in list(self._open.values())[:-KEPT_OPEN]:
            if not other.is_active and not other.has_follow_ups and other.save_problem is None:
                del self._open[other.id]

    def _save(self, job: Any) -> None:
        if job.status == Status.DISCARDED:  # as a follow-up may find
            return
        with job.saving:  # so that an older state never lands after a newer one
            form, content = self._format, self._format.encode(job)
            try:
                self._store.write_with_rows(form.prefix + job.id, form.kind, content, form.data(job))
                job.save_problem = None
            except InputError as error:
                job.save_problem = f"This is not saved yet, and will be lost if the server stops first. {error}"
            with self._lock:
                if job.status != Status.DISCARDED:
                    self._cards[job.id] = Card.of(content)


def _standing(card: Card, job: Job | None) -> str:
    status = job.status if job else card.status
    if status in (Status.RUNNING, Status.WAITING):
        return str(status if job else Status.PAUSED)
    if job is not None and job.is_active:
        return "scoring"
    if status == Status.DONE:
        return card.flaw or str(status)
    return f"{status}, {card.flaw}" if card.flaw else str(status)
