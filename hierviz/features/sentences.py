"""The pretrained model that gives a text's meaning as a vector: which one it is, fetching it, and running it.

Only `fetch` contacts another host. The text itself never leaves the machine.
"""

import json
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import file_digest
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing, shorten

SETTING = "HIERVIZ_SENTENCE_MODEL"
DEFAULT = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_MEGABYTES = 91
WEIGHTS = "onnx/model.onnx"
"""These are in full precision. With 8-bit weights, a text's vector depends on the others in its batch."""
FILES = (WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json")
LONGEST_TEXT = 2_000
"""Only so many characters are read, which is more than such models take."""
BATCH, MOST_REMEMBERED = 32, 100_000

_REMEMBERED: OrderedDict[tuple[Path, str], Array] = OrderedDict()
_LOCK = threading.Lock()


@dataclass(frozen=True)
class SentenceModel:
    source: str
    """A folder, or a repository on the Hugging Face Hub with an optional `@revision`."""

    @classmethod
    def chosen(cls) -> "SentenceModel":
        return cls(os.environ.get(SETTING) or DEFAULT)

    @property
    def is_default(self) -> bool:
        return self.source == DEFAULT

    @property
    def identity(self) -> str:
        """Name the model and its exact revision, as a run records them. It holds no path."""
        folder = self._folder()
        if Path(self.source).is_dir():
            return f"{folder.name}@{_digest(folder / WEIGHTS, (folder / WEIGHTS).stat().st_mtime_ns)}"
        return f"{self._on_hub[0]}@{folder.name}"

    @property
    def width(self) -> int:
        return int(json.loads((self._folder() / "config.json").read_bytes())["hidden_size"])

    def is_at_hand(self) -> bool:
        try:
            return bool(self._folder())
        except InputError:
            return False

    def fetch(self, progress_bar: Any = None) -> None:
        """Download it, unless it is at hand. `progress_bar` makes a `tqdm` for each file."""
        _check_installed()
        if self.is_at_hand() or (
            Path(self.source).is_dir() and self._folder()
        ):  # a folder that lacks a file is refused
            return
        from huggingface_hub import hf_hub_download

        repository, revision = self._on_hub
        try:
            for name in FILES:
                hf_hub_download(repository, name, revision=revision, tqdm_class=progress_bar)
        except Exception as error:  # each library under the hub's client raises its own kinds
            raise InputError(
                f"The sentence model {listing([repository])} could not be downloaded: "
                f"{shorten(' '.join(str(error).split()), 160)} Try again, or set {SETTING} to a folder that holds it."
            ) from error

    def vectors(self, texts: Sequence[str]) -> Array:
        """Return a vector of length 1 for each text, or of zeros for an empty one."""
        found = {text: vector for batch in self._batches(texts) for text, vector in batch.items()}
        vectors = np.zeros((len(texts), self.width), dtype=np.float32)
        for row, text in enumerate(texts):
            if text:
                vectors[row] = found[text]
        return vectors

    def count_unread(self, texts: Sequence[str]) -> int:
        """Count the characters of those texts whose vectors are not remembered."""
        folder = self._folder() if self.is_at_hand() else None
        return sum(min(len(text), LONGEST_TEXT) for text in set(texts) if (folder, text) not in _REMEMBERED)

    def read_ahead(self, texts: Sequence[str]) -> Iterator[float]:
        """Work out and remember vectors, if there is room for them all. Yield the share done, until it is all."""
        distinct, n_done = set(texts) - {""}, 0
        if len(distinct) <= MOST_REMEMBERED:
            for batch in self._batches(list(distinct)):
                if (n_done := n_done + len(batch)) < len(distinct):
                    yield n_done / len(distinct)

    def _batches(self, texts: Sequence[str]) -> Iterator[dict[str, Array]]:
        """Yield the vectors of the different texts, first all that are remembered, and then a few at a time."""
        folder, distinct = self._folder(), sorted(set(texts) - {""}, key=lambda text: (len(text), text))
        with _LOCK:
            known = {text: _REMEMBERED[folder, text] for text in distinct if (folder, text) in _REMEMBERED}
        yield known
        new = [text for text in distinct if text not in known]
        for start in range(0, len(new), BATCH):
            some = new[start : start + BATCH]
            with _LOCK:
                vectors = _loaded(folder, self.width).embed([text[:LONGEST_TEXT] for text in some], batch_size=BATCH)
                batch = {text: vector.astype(np.float32) for text, vector in zip(some, vectors, strict=True)}
                _REMEMBERED.update({(folder, text): vector for text, vector in batch.items()})
                while len(_REMEMBERED) > MOST_REMEMBERED:
                    _REMEMBERED.popitem(last=False)
            yield batch

    def _folder(self) -> Path:
        _check_installed()
        if (folder := Path(self.source)).is_dir():
            if missing := [name for name in FILES if not (folder / name).is_file()]:
                raise InputError(f"The folder that {SETTING} names lacks {listing(missing)}.")
            return folder.resolve()
        from huggingface_hub import try_to_load_from_cache  # a download contacts the hub even if told to stay local

        repository, revision = self._on_hub
        found = [try_to_load_from_cache(repository, name, revision=revision) for name in FILES]
        if not all(isinstance(path, str) for path in found):
            raise InputError("The sentence model has not been downloaded. Run `hierviz fetch-model`.")
        return Path(str(found[-1])).parent

    @property
    def _on_hub(self) -> tuple[str, str | None]:
        repository, _, revision = self.source.partition("@")
        return repository, revision or None


def _check_installed() -> None:
    if find_spec("fastembed") is None:
        raise InputError("Reading text by its meaning needs fastembed, which is not installed. Read it by words.")


@cache
def _digest(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]


@cache
def _loaded(folder: Path, width: int) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = f"hierviz/{folder.as_posix()}"
    if not any(own["model"] == name for own in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), width, WEIGHTS)
    try:
        return TextEmbedding(name, cache_dir=str(folder), specific_model_path=str(folder), threads=1)
    except Exception as error:  # ONNX Runtime and the tokeniser raise their own kinds
        raise InputError(
            f"The sentence model cannot be loaded: {shorten(' '.join(str(error).split()), 160)}"
        ) from error
