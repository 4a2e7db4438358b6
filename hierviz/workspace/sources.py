"""The uploads and data sets that set-ups refer to. Each is stored once, under a name that never gets other content."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

import numpy as np

from hierviz.data.dataset import Dataset
from hierviz.data.examples import EXAMPLES
from hierviz.digests import digest
from hierviz.memo import Memo
from hierviz.runs.archive import read_archive
from hierviz.runs.codec import decode_dataset, encode_dataset
from hierviz.runs.store import Store
from hierviz.workspace.setup import Ready

_KINDS = {"upload": "hierviz upload", "data": "hierviz data"}

Content = TypeVar("Content")


class Sources:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: dict[str, dict[str, Any]] = {}
        self._last_read = Memo()

    def add_upload(self, name: str, raw: bytes) -> str:
        return self._add(f"upload-{digest(raw)}", {"name": name, "bytes": np.frombuffer(raw, dtype=np.uint8)})

    def add_dataset(self, data: Dataset) -> str:
        return self._add(f"data-{digest(data._digest, data.is_test, data.name)}", {"data": encode_dataset(data)})

    def raw(self, file: str) -> bytes:
        return self._last_read("upload", file, lambda: self._read(file, lambda content: content["bytes"].tobytes()))

    def dataset(self, ready: Ready) -> Dataset:
        def load() -> Dataset:
            if ready.file is None:
                return EXAMPLES[str(ready.example)].load()
            return self._read(ready.file, lambda content: decode_dataset(content["data"]))

        return self._last_read("data", ready, load)

    def save(self, needed: Collection[str]) -> None:
        """Write what is new. Whatever cannot be written stays in memory, for the next try."""
        for file, content in list(self._unsaved.items()):
            if file in needed:
                self._store.write(file, _kind(file), content)
                del self._unsaved[file]

    def remove(self, files: Collection[str]) -> None:
        for file in files:
            self._unsaved.pop(file, None)
            self._store.delete(file, for_good=False)

    def size(self, file: str) -> int:
        return self._store.size(file)

    def _add(self, file: str, content: dict[str, Any]) -> str:
        """It is written even if it is there, so that uploading a file again mends a damaged copy."""
        self._store.check_room()
        self._unsaved[file] = content
        self._last_read = Memo()
        return file

    def _read(self, file: str, decode: Callable[[dict[str, Any]], Content]) -> Content:
        if (content := self._unsaved.get(file)) is not None:
            return decode(content)
        with read_archive(self._store.path(file), _kind(file)) as content:
            return decode(content)


def _kind(file: str) -> str:
    return _KINDS[file.partition("-")[0]]
