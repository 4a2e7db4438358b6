"""The set-up: all that the owner of a workspace has chosen, as one immutable value.

`changes` leads from one set-up to the next, and `inputs` derives from it what a fit receives.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from hierviz.base.arrays import Array
from hierviz.data.tables.splits import TEST_SHARE
from hierviz.data.tables.table import ReadOptions
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.comparisons import verdict
from hierviz.workspace.columns import Columns

Origin = Literal["data", "sample", "user", "suggested", "reworked"]


@dataclass(frozen=True)
class Reviews:
    """The labels that were given on review. They hold while the table's sheet and column of labels stay the same."""

    made_for: str = ""
    labels: Mapping[int, str] = field(default_factory=dict)
    """A class or a group, by the row's line in the file."""


@dataclass(frozen=True)
class KeptRows:
    """The rows that an earlier version of a table held out. They hold while the split's settings stay the same."""

    made_for: str = ""
    bits: str = ""
    """A bit for each line of the file, in Base64."""

    @classmethod
    def of(cls, made_for: str, lines: Array) -> "KeptRows":
        return cls(made_for, b64encode(np.packbits(np.bincount(lines) > 0).tobytes()).decode())

    @property
    def lines(self) -> Array:
        return np.flatnonzero(np.unpackbits(np.frombuffer(b64decode(self.bits), np.uint8)))


@dataclass(frozen=True)
class Upload:
    name: str
    file: str
    """Where the store has its bytes."""
    options: ReadOptions = field(default_factory=ReadOptions)
    columns: Columns = Columns()
    reviews: Reviews = Reviews()
    held_out: KeptRows = KeptRows()


@dataclass(frozen=True)
class Ready:
    """A data set that needs no reading: an example or a simulation."""

    file: str | None = None
    """Where the store has it. None for an example that comes with the app."""
    example: str | None = None


@dataclass(frozen=True)
class Labels:
    """Decisions about labels. They hold for the data that they were made for, and for a corrected table of those."""

    made_for: str = ""
    classes: Mapping[str, str | None] = field(default_factory=dict)
    """A label's class, or None to set its rows aside."""
    set_aside_unmatched: bool = False
    first_names: Mapping[str, str] = field(default_factory=dict)
    """What each renamed class was first called."""
    sample: tuple[str, ...] = ()
    """Some of the labels that they were made for. A table with half of these is a corrected one."""


@dataclass(frozen=True)
class Tree:
    """A tree, and where it came from.

    A "data" tree gives way to the source's own when it is None, or does not match the labels. A "suggested" one has
    learnt from the training rows in a way that a split can repeat. A "reworked" one has learnt in a way that none can:
    it followed advice, or was regrouped while its score showed or after it was suggested. A "user" tree is None while
    the editor is empty.
    """

    origin: Origin = "data"
    hierarchy: Hierarchy | None = None
    learnt_from: str = ""
    """The digest of the training rows that it saw."""
    file: str = ""
    """The digest of the file that it was read from, until it is edited."""
    learnt_labels: tuple[str, ...] = ()
    """A few labels of the data that it learnt from. It has learnt nothing of data that have none of them."""
    began_as: str = ""
    """The identity of the tree that it was before it learnt anything, to know an edit that takes all back."""
    edit_of: str = ""
    """The key of the named tree that it was regrouped from. It stands in for that one among a fit's trees."""
    identities: Mapping[str, str] = field(default_factory=dict)
    """The identity of each node whose identity is not its name, by that name. See `identities`."""
    ties: Mapping[str, str] = field(default_factory=dict)
    """By its path, the identity of a label's node, where the label's spelling would not find it."""
    advice: tuple[str, ...] = ()
    """The check's advice that it has followed, in words."""

    @property
    def node_identities(self) -> list[str]:
        return [] if self.hierarchy is None else [self.identities.get(n, n) for n in self.hierarchy.all_names]

    @property
    def tied_names(self) -> dict[str, str | None]:
        """The `ties`, with the nodes' present names, or None for a node that has gone."""
        if self.hierarchy is None or not self.ties:
            return {}
        names = dict(zip(self.node_identities, self.hierarchy.names, strict=False))
        return {path: names.get(identity) for path, identity in self.ties.items()}

    @property
    def is_learnt(self) -> bool:
        return self.origin in ("suggested", "reworked")


@dataclass(frozen=True)
class HoldOut:
    share: float = TEST_SHARE
    seed: int = 0


@dataclass(frozen=True)
class OwnPrior:
    """Gamma priors on the precisions, each as a shape and a scale."""

    scope: Literal["tree", "depth", "node"] = "tree"
    nodes: tuple[str, ...] | None = None
    """The nodes with a prior of their own. None is the root."""
    pairs: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The pairs, under "all", "intercept", "depth.0" or "node.birds"."""


@dataclass(frozen=True)
class FitSettings:
    model: str = "cormnl"
    also: tuple[str, ...] | None = None
    """The keys of the further trees, which the verdict tries too. None takes those that came with the data."""
    seed: int = 0
    prior: str = "default"
    """A preset, or "own"."""
    ard: bool | None = None
    """Whether to use ARD. None leaves it to the preset."""
    own_prior: OwnPrior = OwnPrior()
    presets: Mapping[str, str] = field(default_factory=dict)
    """What each family of models starts from."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """The values that differ from the preset, under "family.preset.setting", so that similar models share them."""


@dataclass(frozen=True)
class CompareSettings:
    model: str = "cormnl"
    margin: float = verdict.MARGIN
    splits: int = verdict.SPLITS
    seed: int = 0
    thorough: bool = False
    train_size: int | None = None
    """The number of training rows. None goes by the size of the data."""
    models: tuple[str, ...] = ("mnl", "cormnl", "tuned")
    trees: tuple[str, ...] = ("current",)
    against: tuple[str, ...] = ()
    """The keys of the rival trees that the verdict also tries."""
    design: Literal["side", "curve", "rare"] = "side"
    paper: str = "shahbaba-table1"
    full_size: bool = False
    on_my_data: bool = False


@dataclass(frozen=True)
class SimulationSettings:
    """A simulation's settings. They take effect when the user asks for a simulation."""

    origin: Literal["prior", "tau", "run"] = "prior"
    model: str = "cormnl"
    prior: str = "default"
    visible: str = "gaussian"
    run: str | None = None
    nodes: tuple[str, ...] | None = None
    """Of a large tree, the groups whose τ is set. None is the first few."""
    taus: Mapping[str, float] = field(default_factory=dict)
    rows: int = 100
    test_rows: int = 1_000
    features: int = 2
    distribution: str = "normal"
    seed: int = 0
    rare: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()


@dataclass(frozen=True)
class Setup:
    ready: Ready | None = Ready(example="penguins")
    """The data in use. None means the upload."""
    upload: Upload | None = None
    """The last upload, which is kept with its choices while other data are in use."""
    labels: Labels = Labels()
    tree: Tree = Tree()
    last_tree: Tree | None = None
    """The user's own tree, if something has since replaced it."""
    learnt: Mapping[str, Tree] = field(default_factory=dict)
    """Recent trees that were learnt from data, without their nodes and by identity, to know one that returns."""
    kept: Mapping[str, Tree] = field(default_factory=dict)
    """Trees that the user has put by, under their names."""
    text_features: str = "words"
    shows_check: bool = True
    hold_out: HoldOut = HoldOut()
    fit: FitSettings = FitSettings()
    compare: CompareSettings = CompareSettings()
    simulation: SimulationSettings = SimulationSettings()

    @property
    def files(self) -> set[str]:
        """What it needs from the store."""
        return {part.file for part in (self.ready, self.upload) if part is not None and part.file is not None}
