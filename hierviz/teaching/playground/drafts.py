"""Scenarios that are too large for an address. The owner's store holds them, and the address names one."""

import re

from hierviz.base.errors import InputError
from hierviz.jobs.storage.store import Store
from hierviz.teaching.playground import link
from hierviz.teaching.playground.scenario import Scenario

KIND = "hierviz playground"
MOST_DRAFTS = 20
_PREFIX = "playground-"


class Drafts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def write(self, key: str, scenario: Scenario) -> None:
        self._store.write(_PREFIX + key, KIND, {"query": link.to_query(scenario)})
        names = sorted(self._store.names(_PREFIX), key=lambda name: self._store.path(name).stat().st_mtime_ns)
        for name in names[:-MOST_DRAFTS]:
            self._store.delete(name, for_good=False)

    def read(self, key: str) -> tuple[Scenario, list[str]]:
        if not re.fullmatch(r"[0-9a-f]+", key) or _PREFIX + key not in self._store.names(_PREFIX):
            raise InputError("It names a large set-up that is not in this workspace. Such a one travels as a file.")
        return link.from_query(self._store.describe(_PREFIX + key, KIND)["query"])
