"""A student's place in each lesson, their predictions, and the steps that they have finished."""

import threading
from pathlib import Path
from weakref import WeakValueDictionary

from hierviz.base.errors import InputError
from hierviz.jobs.storage.store import Store

NAME, KIND = "lessons", "hierviz lessons"

_IN_USE: WeakValueDictionary[Path, "Progress"] = WeakValueDictionary()
_OPENING = threading.Lock()


class Progress:
    """One owner's progress. Steps go by their lesson's key and their number from 0."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self.places: dict[str, int] = {}
        self.answers: dict[tuple[str, int], int] = {}
        self.done: set[tuple[str, int]] = set()
        self.problem: str | None = None
        """Why the stored progress could not be opened. It is then left as it is."""
        try:
            if store.path(NAME).exists():
                stored = store.describe(NAME, KIND)
                self.places, self.done = stored["places"], {(key, step) for key, step in stored["done"]}
                self.answers = {(key, step): answer for key, step, answer in stored["answers"]}
        except InputError as error:
            self.problem = f"{error} Your place is not saved until {store.path(NAME)} is moved away."

    @classmethod
    def of(cls, store: Store) -> "Progress":
        """Return the progress that all of an owner's tabs share, so that none overwrites another's answers."""
        with _OPENING:
            return _IN_USE.setdefault(store.path(NAME), cls(store))

    def note(self, key: str, step: int, answer: int | None = None, *, is_done: bool = False) -> None:
        with self._lock:
            self.places[key] = step
            if answer is not None:
                self.answers[key, step] = answer
            if is_done:
                self.done.add((key, step))
            self._save()

    def withdraw_answer(self, key: str, step: int) -> None:
        with self._lock:
            self.answers.pop((key, step), None)
            self._save()

    def forget(self, key: str) -> None:
        with self._lock:
            self.places.pop(key, None)
            self.answers = {place: answer for place, answer in self.answers.items() if place[0] != key}
            self.done = {place for place in self.done if place[0] != key}
            self._save()

    def _save(self) -> None:
        answers = [[*place, answer] for place, answer in self.answers.items()]
        if self.problem is None:
            self._store.write(NAME, KIND, {"places": self.places, "answers": answers, "done": sorted(self.done)})
