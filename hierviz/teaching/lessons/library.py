"""The lessons that a visitor can open: the built-in ones, their own, and any other owner's whose link they have."""

import re
import secrets
from contextlib import suppress
from typing import NamedTuple

from hierviz.base.digests import digest
from hierviz.base.errors import InputError
from hierviz.jobs.storage.store import Store
from hierviz.teaching.lessons import own_file
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.lessons.lesson import Lesson
from hierviz.teaching.lessons.own import OwnLesson
from hierviz.teaching.playground import link

KIND, PREFIX = "hierviz own lesson", "own-"
MOST_LESSONS = 50


class Edition(NamedTuple):
    name: str
    """What a link calls the lesson. Nobody can guess that of an own one."""
    key: str
    """What progress is kept under. It changes with the states and the questions, to which earlier answers belong."""
    lesson: Lesson


class Library:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, key: str) -> Edition | None:
        """Return a lesson as it is now, from its name or from the key of any of its editions."""
        if (name := key.partition(".")[0]) in LESSONS:
            return Edition(name, name, LESSONS[name])
        if not re.fullmatch(f"{PREFIX}[0-9a-f]+", name):
            return None
        for path in self._store.folder.parent.glob(f"*/{self._store.path(name).name}"):
            own = _read(Store(path.parent), name)
            asked = [(link.to_query(step.scenario), step.has_question, step.answers, step.right) for step in own.steps]
            return Edition(name, f"{name}.{digest(asked)[:8]}", own.to_teach())
        return None

    def own(self) -> dict[str, OwnLesson]:
        """Return this owner's lessons that can be read, by name, in the order of their titles."""
        lessons = {}
        for name in self._store.names(PREFIX):
            with suppress(InputError):
                lessons[name] = _read(self._store, name)
        return dict(sorted(lessons.items(), key=lambda item: (item[1].title.casefold(), item[0])))

    def owns(self, name: str) -> bool:
        return name.startswith(PREFIX) and self._store.path(name).exists()

    def damaged(self) -> list[str]:
        return sorted(self._store.path(name).name for name in set(self._store.names(PREFIX)) - set(self.own()))

    def add(self, lesson: OwnLesson) -> str:
        """Keep a lesson, unless the same one is there, and return its name."""
        own = self.own()
        if same := [name for name, other in own.items() if other == lesson]:
            return same[0]
        if len(own) >= MOST_LESSONS:
            raise InputError(f"You have {MOST_LESSONS} lessons, which is the limit. Delete one first.")
        self._store.check_room()
        self.write(name := PREFIX + secrets.token_hex(8), lesson)
        return name

    def write(self, name: str, lesson: OwnLesson) -> None:
        lesson.check()
        self._store.write(name, KIND, {"file": own_file.write(lesson)})

    def delete(self, name: str) -> None:
        self._store.delete(name, for_good=False)


def _read(store: Store, name: str) -> OwnLesson:
    return own_file.read(store.describe(name, KIND)["file"])
