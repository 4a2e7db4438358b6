"""The uploads and data sets that set-ups refer to. Each is stored once, under a name that never gets other content."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hierviz.base.digests import digest
from hierviz.base.errors import InputError
from hierviz.base.memo import Memo
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.examples import EXAMPLES
from hierviz.jobs.storage import rows
from hierviz.jobs.storage.archive import read_archive
from hierviz.jobs.storage.codec import decode_dataset, encode_dataset
from hierviz.jobs.storage.store import Store
from hierviz.workspace.setup import Ready

UPLOAD = "hierviz upload"
DATA = "hierviz data"


class _Upload(NamedTuple):
    name: str
    raw: bytes


class Sources:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: dict[str, _Upload | Dataset] = {}
        self._last_read = Memo()

    def add_upload(self, name: str, raw: bytes) -> str:
        return self._add(f"upload-{digest(raw)}", _Upload(name, raw))

    def add_dataset(self, data: Dataset) -> str:
        return self._add(f"data-{digest(data.digest, data.is_test, data.name)}", data)

    def raw(self, file: str) -> bytes:
        def load() -> bytes:
            if isinstance(upload := self._unsaved.get(file), _Upload):
                return upload.raw
            with read_archive(self._store.path(file), UPLOAD, own=True) as content:
                return content["bytes"].tobytes()

        return self._last_read("upload", file, load)

    def dataset(self, ready: Ready) -> Dataset:
        def load() -> Dataset:
            if ready.file is None:
                return EXAMPLES[str(ready.example)].load()
            if isinstance(data := self._unsaved.get(ready.file), Dataset):
                return decode_dataset(encode_dataset(data))  # just as it will come back from the store
            with read_archive(self._store.path(ready.file), DATA, own=True) as content:
                return decode_dataset(content["data"] | rows.shared_rows(content, self._store.folder, own=True))

        return self._last_read("data", ready, load)

    def save(self, needed: Collection[str]) -> None:
        """Write what is new. Whatever cannot be written stays in memory, for the next try."""
        for file, source in list(self._unsaved.items()):
            if file not in needed:
                continue
            if isinstance(source, Dataset):
                content = {"data": encode_dataset(source, rows_apart=True)}
                self._store.write_with_rows(file, DATA, content, source, mend=True)
            else:
                self._store.write(file, UPLOAD, {"name": source.name, "bytes": np.frombuffer(source.raw, np.uint8)})
            del self._unsaved[file]

    def remove(self, files: Collection[str]) -> None:
        for file in files:
            self._unsaved.pop(file, None)
            self._store.delete(file, for_good=False)
        if files:
            self._store.remove_unnamed_rows()

    def size(self, file: str) -> int:
        """Return a source's size on disk, with the rows that it names."""
        size = self._store.size(file)
        if size and file.startswith("data-"):
            with suppress(InputError):
                content = self._last_read("description", file, lambda: self._store.describe(file, DATA))
                size += self._store.size(content[rows.KEY]) if rows.KEY in content else 0
        return size

    def _add(self, file: str, source: _Upload | Dataset) -> str:
        """Queue a source for writing even if it is there, so that uploading a file again mends a damaged copy."""
        self._store.check_room()
        self._unsaved[file] = source
        self._last_read = Memo()
        return file
