"""The download of the sentence model, as a background job that a page can follow."""

import io
from typing import Any

from tqdm import tqdm

from hierviz.features.sentences import SentenceModel
from hierviz.jobs.job import Job, Status, Task


class ModelDownload(Job):
    def __init__(self) -> None:
        super().__init__("The download", memory=0)
        self.is_transient = True
        self._bars: list[Any] = []

    @property
    def progress(self) -> float:
        total = sum(bar.total or 0 for bar in self._bars)
        return min(self._n_bytes / total, 1.0) if total else 0.0

    def describe(self) -> str:
        return f"Downloading the model: {self._n_bytes / 1e6:.0f} MB"

    @property
    def _n_bytes(self) -> int:
        return int(sum(bar.n for bar in self._bars))

    def _claim(self) -> Task | None:
        return None if self.busy else Task("fetch", self._fetch)

    def _fetch(self) -> None:
        SentenceModel.chosen().fetch(self._silent_bar)
        self.halt(Status.DONE)

    def _silent_bar(self, **options: Any) -> Any:
        self._bars.append(tqdm(**options | {"file": io.StringIO()}))
        return self._bars[-1]

    def _settle(self) -> None:
        """Do nothing, since the hub's client keeps the files."""

    def _release(self) -> None:
        """Do nothing, since it holds no memory."""
