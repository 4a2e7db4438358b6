"""What lies under all pages: one owner's tree, data, settings, runs and comparisons, saved as they change."""

from __future__ import annotations

import hashlib
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hierviz.data.dataset import Dataset
from hierviz.data.examples import EXAMPLES
from hierviz.data.matching import Matching, align, match_labels
from hierviz.data.splits import TEST_SHARE, Split, hold_out
from hierviz.data.suggestion import suggest_hierarchy
from hierviz.data.table import ReadOptions, Table, parse_table
from hierviz.errors import InputError
from hierviz.experiments import file as comparison_file
from hierviz.experiments.comparison import Comparison
from hierviz.experiments.study import Study
from hierviz.hierarchy.edits import from_lists, to_lists
from hierviz.hierarchy.tree import Hierarchy
from hierviz.memo import Memo
from hierviz.runs import file as run_file
from hierviz.runs.archive import read_archive
from hierviz.runs.codec import decode_dataset, encode_dataset
from hierviz.runs.run import Run
from hierviz.runs.runner import Runner
from hierviz.runs.store import Store
from hierviz.workspace.shelf import Format, Shelf, is_unsaved

RUNS = Format(
    run_file.KIND,
    partial(run_file.encode_run, with_rows=True, with_checkpoint=True),
    partial(run_file.read_run, own=True),
)
COMPARISONS = Format(comparison_file.KIND, comparison_file.encode_comparison, comparison_file.read_comparison)
FIRST_EXAMPLE = "penguins"


@dataclass(frozen=True)
class Upload:
    name: str
    raw: bytes


class Workspace:
    def __init__(self, store: Store, runner: Runner, owner: str) -> None:
        self.store, self.runner, self.owner = store, runner, owner
        self.runs = Shelf(store, runner, owner, RUNS)
        self.comparisons = Shelf(store, runner, owner, COMPARISONS)
        self.last_seen = time.monotonic()
        self.problems: dict[str, str] = {}
        """Why a file of the workspace could not be saved or opened."""
        self.settings: dict[str, Any] = {}
        """What the controls were set to, as JSON values."""
        self.source = EXAMPLES[FIRST_EXAMPLE].load()
        """The data with their labels as written."""
        self.source_id = FIRST_EXAMPLE
        self.provenance: dict[str, Any] = {"example": FIRST_EXAMPLE}
        self.upload: Upload | None = None
        self.tree = self.source.hierarchy
        self.tree_origin = "data"
        """Where the tree came from: the "data", a "sample", "suggested" by clustering, or the "user"."""
        self.earlier_tree: Hierarchy | None = None
        """The user's own tree, if something has since replaced it."""
        self.tree_epoch, self.tree_author = 0, ""
        """Count the changes of tree, and name the editor in a browser that made the last one."""
        self.derive = Memo()
        self._restore()

    # Changes.

    def set_tree(self, tree: Hierarchy, origin: str = "user", author: str = "") -> None:
        if self.tree_origin == "user" and not author and tree != self.tree:
            self.earlier_tree = self.tree
        self.tree, self.tree_origin = tree, origin
        self.tree_epoch, self.tree_author = self.tree_epoch + 1, author
        self._save_settings()

    def set_data(self, source: Dataset, provenance: dict[str, Any], *, with_tree: bool) -> None:
        """The data's own tree replaces the current one if it is a real tree, or if the current one is of no use."""
        if set(source.y) != set(self.source.y):
            self.settings = self.settings | {"rename": {}, "drop_unmatched": False}
        self.source, self.provenance = source, provenance
        self.source_id = hashlib.sha256(repr(sorted(provenance.items())).encode()).hexdigest()[:16]
        self._save("data", {"data": encode_dataset(source), "id": self.source_id, "provenance": provenance})
        if with_tree or (self.tree_origin in ("data", "suggested") and self.matching.problem):
            self.set_tree(source.hierarchy, "data")
        else:
            self._follow_split()

    def set_upload(self, upload: Upload) -> None:
        self.store.check_room()
        self.upload = upload
        self._save("upload", {"name": upload.name, "bytes": np.frombuffer(upload.raw, dtype=np.uint8)})

    def remember(self, **settings: Any) -> None:
        if any(name not in self.settings or self.settings[name] != value for name, value in settings.items()):
            self.settings = self.settings | settings
            if settings.keys() & {"test_share", "split_seed"}:
                self._follow_split()
            else:
                self._save_settings()

    def forget(self, prefix: str) -> None:
        self.settings = {name: value for name, value in self.settings.items() if not name.startswith(prefix)}

    def suggest_tree(self) -> None:
        """Cluster the training rows. The labels keep their spelling, so the split stays the same."""
        train = self.source._take(self._split(self.source).train)
        own = self.source.hierarchy
        classes = [name for name in own.leaves if name in self.matching.counts]
        self.set_tree(suggest_hierarchy(train.X, train.y, classes), "suggested")

    def start_run(self, estimator: Any, title: str) -> Run:
        run = Run.plan(estimator, self.data, self.split, self.runs.fresh_name(title))
        run.provenance["fingerprint"] = self.fingerprint
        self.runs.start(run)
        self.remember(run=run.id)
        return run

    def keep(self, run: Run, title: str | None = None) -> None:
        """A run from elsewhere: a file, or the Playground."""
        run.name = self.runs.fresh_name(title) if title else run.name
        self.runs.add(run)
        self.remember(run=run.id)

    def start_comparison(self, study: Study, *, on_workspace: bool = True) -> Comparison:
        comparison = Comparison.plan(study, self.comparisons.fresh_name(study.title))
        if on_workspace:
            comparison.provenance["fingerprint"] = self.fingerprint
        self.comparisons.start(comparison)
        self.remember(comparison=comparison.id)
        return comparison

    # What follows from them.

    def table(self, options: ReadOptions) -> Table:
        upload = self.upload
        assert upload is not None
        return self.derive("table", (upload, options), lambda: parse_table(upload.raw, options))

    @property
    def matching(self) -> Matching:
        inputs = (self.source, self.tree, self.settings.get("rename", {}))
        return self.derive("matching", inputs, lambda: match_labels(*inputs))

    @property
    def data(self) -> Dataset:
        """The data on the current tree. Raises `InputError` if the labels do not match it."""
        matching, drop = self.matching, self.settings.get("drop_unmatched", False)
        return self.derive("data", (matching, drop), lambda: align(self.source, matching, drop_unmatched=drop))

    @property
    def split(self) -> Split:
        return self.derive("split", (self.data, self._split_settings), lambda: self._split(self.data))

    @property
    def fingerprint(self) -> str:
        """Changes when the tree, the data or the split does, so that older results can be marked as stale."""
        matching = [self.settings.get("rename") or None, self.settings.get("drop_unmatched", False)]
        parts = (self.source_id, self.tree.labels, self.tree.parents, matching, self._split_settings)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    @property
    def is_needed(self) -> bool:
        """Whether dropping it from memory would stop or lose anything."""
        jobs = [*self.runs.opened(), *self.comparisons.opened()]
        return bool(self.problems) or any(job.is_active or is_unsaved(job) for job in jobs)

    @property
    def resident_bytes(self) -> int:
        """An estimate: the data as uploaded, parsed and typed, and the runs at rest that are open."""
        X = self.source.X
        features = X.data.nbytes * 2 if hasattr(X, "nnz") else 8 * X.size
        resting = sum(run.resident_bytes for run in self.runs.opened() if not run.is_active)
        return int(features + (5 * len(self.upload.raw) if self.upload else 0) + resting)

    @property
    def _split_settings(self) -> tuple[float, int]:
        return self.settings.get("test_share", TEST_SHARE), self.settings.get("split_seed", 0)

    def _split(self, data: Dataset) -> Split:
        return hold_out(data, *self._split_settings)

    def _follow_split(self) -> None:
        """A suggested tree is learnt again, or it would have seen rows that are now held out."""
        if self.tree_origin == "suggested":
            self.suggest_tree()
        else:
            self._save_settings()

    # The store.

    def _save_settings(self) -> None:
        earlier = to_lists(self.earlier_tree) if self.earlier_tree else None
        trees = {"tree": to_lists(self.tree), "tree_origin": self.tree_origin, "earlier_tree": earlier}
        self._save("workspace", {"settings": self.settings, **trees})

    def _save(self, name: str, content: dict[str, Any]) -> None:
        if self.problems.get(name, "").endswith("left as it is."):
            return
        try:
            self.store.write(name, f"hierviz {name}", content)
            self.problems.pop(name, None)
        except InputError as error:
            self.problems[name] = f"Your changes are not being saved. {error}"

    def _restore(self) -> None:
        for name in ("data", "upload", "workspace"):
            if not self.store.names(name):
                continue
            try:
                with read_archive(self.store.path(name), f"hierviz {name}") as content:
                    if name == "data":
                        self.source, self.source_id = decode_dataset(content["data"]), content["id"]
                        self.tree, self.provenance = self.source.hierarchy, content["provenance"]
                    elif name == "upload":
                        self.upload = Upload(content["name"], content["bytes"].tobytes())
                    else:
                        self.tree, self.tree_origin = from_lists(content["tree"]), content["tree_origin"]
                        self.earlier_tree = content["earlier_tree"] and from_lists(content["earlier_tree"])
                        self.settings = dict(content["settings"])
            except InputError as error:
                self.problems[name] = f"{error} Until {self.store.path(name)} is moved away, it is left as it is."
