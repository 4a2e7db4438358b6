"""The Playground's maps. Every model is drawn on one plane, which the data alone decide."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hierviz.analysis.evaluation.regions import Plane, bounds_around, feature_plane, projected_plane
from hierviz.base.arrays import Array
from hierviz.data.tables.labels import locate
from hierviz.models.fitted import AnyFitted
from hierviz.results.figures.common import Figure, Trace, dots_at, text
from hierviz.results.figures.palette import INK, Palette, palette_of
from hierviz.results.figures.regions import chance_image, region_figure
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import Scenario

HEIGHT = 340
DRAWS_BUDGET = 8_000
"""The operations for each point of a map, which comes to about 16 draws. An edit should feel immediate."""
FINEST, COARSE = 64, 36
"""The points along a side: of a map at rest, and of one that follows a slider."""
MOST_UNSEEN_ROWS = 40


class Look(NamedTuple):
    by_group: bool = False
    with_truth: bool = False
    picked: str = ""
    """A class whose own probability is shown."""


@dataclass(frozen=True)
class Maps:
    results: Results
    look: Look = Look()  # noqa: RUF009

    @property
    def plane(self) -> Plane:
        scenario = self.results.scenario
        return _plane(replace(scenario, tree=scenario.true_tree, held=(), models=(), hidden=()))

    @property
    def palette(self) -> Palette:
        return palette_of(self.results.scenario.tree, self.results.scenario.true_tree)

    @cached_property
    def peak(self) -> float:
        """The highest probability that any model gives the picked class. It sets one scale for all the maps."""
        learnt, coarse = self.results.learnt, replace(self.plane, finest=COARSE)
        fits = [learnt[key].fitted for key in self.results.scenario.models if key in learnt]
        return max((float(self.probabilities(fit, coarse)[..., self._picked].max()) for fit in fits), default=1.0)

    def probabilities(self, model: AnyFitted, plane: Plane) -> Array:
        """Predict over a plane, with the classes in the order of the scenario's tree."""
        scenario = self.results.scenario
        order = [model.hierarchy.leaves.index(leaf) for leaf in scenario.tree.leaves]
        return plane.seen_by(model, _truth(scenario)).probabilities(model.thinned(DRAWS_BUDGET))[..., order]

    def figure(self, model: AnyFitted | None, finest: int = FINEST) -> Figure:
        """Draw a model's map or, without a model, just the points."""
        scenario, plane, look = self.results.scenario, replace(self.plane, finest=finest), self.look
        tree, chances = scenario.tree, None if model is None else self.probabilities(model, plane)
        drawn = region_figure(
            plane,
            tree,
            1 if look.by_group and not look.picked else tree.height,
            None if look.picked else chances,
            self._nodes,
            HEIGHT,
            truth=self._true_probabilities if look.with_truth and finest == FINEST else None,
            bare=True,
            palette=self.palette,
        )
        drawn["layout"]["margin"] = dict.fromkeys("lrtb", 2)
        if len(scenario.models) > 1:  # the maps are small
            for trace in drawn["data"]:
                trace.get("marker", {}).update(size=7 if len(self._nodes) <= 300 else 4)
        if look.picked and chances is not None:
            colour = self.palette.rgb[tree.index[look.picked]]
            shade = chance_image(chances[..., self._picked] / max(self.peak, 1e-300), colour, plane.axes())
            drawn["data"] = [shade, *(trace | {"opacity": 0.45} for trace in drawn["data"]), self._picked_rows()]
        return drawn

    def shades(self, models: list[AnyFitted]) -> list[Figure]:
        """Return coarse maps that hold only their first trace, the colours."""
        return [{"data": self.figure(model, COARSE)["data"][:1]} for model in models]

    @property
    def _picked(self) -> int:
        return self.results.scenario.tree.leaves.index(self.look.picked)

    @cached_property
    def _nodes(self) -> Array:
        return locate(self.results.train.y, self.results.scenario.tree)

    @cached_property
    def _true_probabilities(self) -> Array:
        return self.probabilities(_truth(self.results.scenario), replace(self.plane, finest=FINEST))

    def _picked_rows(self) -> Trace:
        """Draw the picked class's training rows. With none, draw some of those held out, as outlines."""
        name, test = self.look.picked, self.results.test
        node = self.results.scenario.tree.index[name]
        marker = {"symbol": self.palette.symbols[node], "size": 10, "line": {"color": INK, "width": 1.2}}
        if (self._nodes == node).any() or self.results.scenario.features > 2:
            return dots_at(
                self.plane.points[self._nodes == node], text(name), marker | {"color": self.palette.colours[node]}
            )
        unseen = test.X.to_numpy()[np.asarray(test.y) == name][:MOST_UNSEEN_ROWS]
        return dots_at(unseen, f"{text(name)}, held out", marker | {"color": "rgba(0,0,0,0)"})


def _truth(scenario: Scenario) -> AnyFitted:
    return scenario.simulated().truth.fitted_


@lru_cache(maxsize=32)
def _plane(scenario: Scenario) -> Plane:
    """Lay the plane in the true model's units. With two features, the frame never moves while points are painted."""
    train, truth = Results(scenario, {}).train, _truth(scenario)
    if scenario.features > 2:
        return projected_plane(truth, train.X, locate(train.y, scenario.tree))
    rows = scenario.simulated().X.iloc[-500:]
    return replace(feature_plane(truth, rows, 0, 1), points=train.X.to_numpy(), bounds=bounds_around(rows.to_numpy()))
