"""What the catalogue says of a model. Only its title, its summary and its estimator are needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, NamedTuple

from hierviz.data.trees.tree import Hierarchy
from hierviz.models.cost import Size, Wait
from hierviz.models.estimator import TreeClassifier
from hierviz.models.logit.presets import preset_prior


@dataclass(frozen=True)
class Setting:
    """An estimator's argument, as a control: a choice if it has options, a switch if it has no range, else a number."""

    name: str
    label: str
    help: str
    options: Mapping[str, str] = field(default_factory=dict)
    range: tuple[float, float] | None = None
    """The bounds of a number, which is whole if they are. An empty field stands for None, the automatic value."""
    per_level: bool = False
    when: tuple[str, tuple[str, ...]] | None = None
    """An earlier setting, and its values under which this one matters."""

    def matters(self, values: Mapping[str, Any]) -> bool:
        return self.when is None or values[self.when[0]] in self.when[1]

    @staticmethod
    def parse_levels(text: str) -> list[int | str] | None:
        """Parse a value `per_level`, as it is typed. What is not a number is left for the estimator to refuse."""
        return [int(size) if size.isdecimal() else size for size in text.replace(",", " ").split()] or None


class Paper(NamedTuple):
    short: str
    reference: str


EVERY_MODELS_VIEWS = ("regions", "confusion", "calibration", "coverage")
USE_NAMES = Setting(
    "use_names", "Use the tree's titles", "With a column of text, each class starts from what it is called."
)


@dataclass(frozen=True)
class Entry:
    title: str
    summary: str
    estimator: type[TreeClassifier]
    family: str = ""
    """The name of its family, whose models share the values of their settings."""
    settings: tuple[Setting, ...] = ()
    views: tuple[str, ...] = EVERY_MODELS_VIEWS
    """The charts of a fit, in order."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    priors: Mapping[str, str] = field(default_factory=dict)
    """The titles of the named priors that it takes."""
    brief: Mapping[str, Any] = field(default_factory=dict)
    """Settings for when many fits are wanted, and only their predictions matter."""
    quick: Mapping[str, Any] | None = None
    """Settings for an approximation that a comparison takes in place of `brief`, if there is one."""
    wait: Callable[[Any, Size], Wait] = lambda estimator, size: Wait()
    """How long a fit of one of its estimators will take."""
    playground_settings: Callable[[int], Mapping[str, Any]] = lambda n_rows: {}
    """Settings for the Playground, where a fit should take a few seconds."""
    simulated_tau: float = 1.0
    """Where the τ sliders of a simulation start."""
    playground_tau: float = 1.0
    """The unit in which the Playground's worlds give their τ."""
    flat: str | None = None
    """The model that does without the tree, for one that uses it. A model that names itself is given a flat tree."""
    more: str = "Train more"
    paper: Paper | None = None

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: argument.default for name, argument in signature(self.estimator).parameters.items()}

    @property
    def simulates(self) -> bool:
        return self.estimator.plan_type.simulates

    def build(self, tree: Hierarchy, **settings: Any) -> TreeClassifier:
        return self.estimator(tree, **{**settings, **self.fixed})

    def for_comparing(self, *, thorough: bool) -> Mapping[str, Any]:
        return {} if thorough else self.quick or self.brief

    def taken(self, **offered: Any) -> dict[str, Any]:
        """Return those of some settings that this model has."""
        return {setting.name: offered[setting.name] for setting in self.settings if setting.name in offered}

    def with_trees(self, also: Sequence[Hierarchy]) -> dict[str, Any]:
        """Return the argument that gives it further trees, if it takes them."""
        return {"also": list(also)} if also and self.estimator.sums_groups else {}

    def named_prior(self, name: str | None) -> dict[str, Any]:
        """Return the argument that gives it a named prior, if it takes that one."""
        if not name or name not in self.priors:
            return {}
        model: Any = self.estimator
        return {"prior": model.default_prior if name == "default" else preset_prior(name, flat=not model.uses_tree)}
