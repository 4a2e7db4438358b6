"""A view: a chart of a run, with the words that go with it and the choices that it offers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.results.figures.common import Figure

Choices = Mapping[str, Any]
HEIGHT = 400


@dataclass(frozen=True)
class Control:
    """A drop-down list, or a switch if it has no options. One without a label is shown by another view."""

    name: str
    label: str
    options: Mapping[Any, str] | None
    default: Any

    def value(self, choices: Choices) -> Any:
        value = choices.get(self.name, self.default)
        return value if self.options is None or value in self.options else self.default


@dataclass(frozen=True)
class Picture:
    title: str
    how_to_read: str
    figure: Figure
    finding: str = ""

    def labelled(self, snapshot: Snapshot) -> "Picture":
        return replace(self, title=f"{self.title} (approximate)") if snapshot.fitted.is_approximate else self


@dataclass(frozen=True)
class Marks:
    """A note and a dot size for each node of the tree that has a number, and what the numbers mean."""

    notes: Mapping[int, str] = field(default_factory=dict)
    sizes: Mapping[int, float] = field(default_factory=dict)
    meaning: str = ""


@dataclass(frozen=True)
class View:
    draw: Callable[[Run, Snapshot, Choices], Picture]
    controls: Callable[[Run, Snapshot, Choices], list[Control]] = lambda run, snapshot, choices: []
    applies: Callable[[Run, Snapshot], bool] = lambda run, snapshot: True
    needs: str = "results"
    """What it lacks where it does not apply."""
    marks: Callable[[Snapshot], Marks] | None = None
    """The view's numbers, to write on the Playground's tree."""
    small: Callable[[Run, Snapshot, int], Picture] | None = None
    """A version of this height, to follow a fit in the Playground."""
    waits_for_rest: bool = False
    """Whether it is drawn only once a fit has ended. The Fit page then has it under Confidence, not Charts."""
    rows_at: Callable[[Run, Snapshot, str], tuple[str, pd.DataFrame] | None] | None = None
    """The rows behind the point that was clicked, with a title. Without this, a click selects a node."""

    def drawing(self, run: Run, snapshot: Snapshot, choices: Choices) -> Picture:
        """Return what pages and reports show."""
        return self.draw(run, snapshot, choices).labelled(snapshot)
