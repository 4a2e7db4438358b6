"""The Playground's maps. Every model is drawn on one plane, which the data alone decide."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hierviz.analysis.evaluation.metrics import fold
from hierviz.analysis.evaluation.regions import Plane, bounds_around, feature_plane, projected_plane
from hierviz.base.arrays import Array
from hierviz.data.tables.labels import locate
from hierviz.models.fitted import AnyFitted
from hierviz.results.figures.common import Figure, Trace, dots_at, text
from hierviz.results.figures.palette import INK, Palette, palette_of
from hierviz.results.figures.regions import chance_image, region_figure, region_image
from hierviz.teaching.playground import own_table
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
        return _plane(self.results.scenario.world_alone)

    @property
    def palette(self) -> Palette:
        return palette_of(self.results.scenario.tree, self.results.scenario.true_tree)

    @cached_property
    def peak(self) -> float:
        """The picked class's highest probability with τ learnt. It sets one scale, for every model and every held τ."""
        learnt, coarse = self.results.learnt, replace(self.plane, finest=COARSE)
        fits = [learnt[key].fitted for key in self.results.scenario.models if key in learnt]
        return max((float(self.probabilities(fit, coarse)[..., self._picked].max()) for fit in fits), default=1.0)

    def probabilities(self, model: AnyFitted, plane: Plane) -> Array:
        """Predict over a plane, with the classes in the order of the scenario's tree."""
        scenario = self.results.scenario
        order = [model.hierarchy.leaves.index(leaf) for leaf in scenario.tree.leaves]
        return plane.seen_by(model, _truth(scenario)).probabilities(model.thinned(DRAWS_BUDGET))[..., order]

    def figure(self, model: AnyFitted | None) -> Figure:
        """Draw a model's map or, without a model, just the points."""
        scenario, plane = self.results.scenario, replace(self.plane, finest=FINEST)
        truth = self.probabilities(_truth(scenario), plane) if self.look.with_truth else None
        drawn = region_figure(
            plane,
            scenario.tree,
            self._depth,
            None,
            self._nodes,
            HEIGHT,
            truth=truth,
            bare=True,
            can_pick=True,
            palette=self.palette,
        )
        drawn["layout"]["margin"] = dict.fromkeys("lrtb", 2)
        if len(scenario.models) > 1:  # the maps are small
            for trace in drawn["data"]:
                trace.get("marker", {}).update(size=7 if len(self._nodes) <= 300 else 4)
        if model is not None:
            if self.look.picked:
                faded = {"opacity": 0.45, "showlegend": False}
                drawn["data"] = [*(trace | faded for trace in drawn["data"]), self._picked_rows()]
            drawn["data"].insert(0, self._colours(self.probabilities(model, plane), plane))
        return drawn

    def shades(self, model: AnyFitted) -> Figure:
        """Return a coarse map that holds only its first trace, the colours."""
        plane = replace(self.plane, finest=COARSE)
        return {"data": [self._colours(self.probabilities(model, plane), plane)]}

    def _colours(self, chances: Array, plane: Plane) -> Trace:
        tree, rgb = self.results.scenario.tree, self.palette.rgb
        if self.look.picked:
            shares = chances[..., self._picked] / max(self.peak, 1e-300)
            return chance_image(shares, rgb[tree.index[self.look.picked]], plane.axes())
        return region_image(fold(chances, tree, self._depth), rgb[tree.level(self._depth)], plane.axes())

    @property
    def _depth(self) -> int:
        return 1 if self.look.by_group and not self.look.picked else self.results.scenario.tree.height

    @property
    def _picked(self) -> int:
        return self.results.scenario.tree.leaves.index(self.look.picked)

    @cached_property
    def _nodes(self) -> Array:
        return locate(self.results.train.y, self.results.scenario.tree)

    def _picked_rows(self) -> Trace:
        """Draw the picked class's training rows. With none, draw some of those held out, as outlines."""
        name, test = self.look.picked, self.results.test
        node = self.results.scenario.tree.index[name]
        marker = {"symbol": self.palette.symbols[node], "size": 10, "line": {"color": INK, "width": 1.2}}
        if (self._nodes == node).any() or self.results.scenario.features > 2:
            own = self.plane.points[self._nodes == node]
            marker |= {"color": self.palette.colours[node]}
            return dots_at(own, text(name), marker, name=text(name, 18), customdata=[name] * len(own))
        unseen = test.X.to_numpy()[np.asarray(test.y) == name][:MOST_UNSEEN_ROWS]
        words = f"{text(name, 18)}, held out"
        return dots_at(unseen, words, marker | {"color": "rgba(0,0,0,0)"}, name=words)


def _truth(scenario: Scenario) -> AnyFitted:
    """Return the simulation's true model. For other rows it only gives the units."""
    return scenario.simulated().truth.fitted_


@lru_cache(maxsize=32)
def _plane(scenario: Scenario) -> Plane:
    """Lay the plane in the true model's units. With two features, the frame never moves while points are painted."""
    train, truth = Results(scenario, {}).train, _truth(scenario)
    columns = truth.encoder.columns
    if scenario.features > 2:
        return projected_plane(truth, train.X.set_axis(columns, axis=1), locate(train.y, scenario.tree))
    rows = own_table.read(scenario.table)[0] if scenario.table else scenario.simulated().X.iloc[-500:]
    rows = rows.set_axis(columns, axis=1)
    return replace(feature_plane(truth, rows, 0, 1), points=train.X.to_numpy(), bounds=bounds_around(rows.to_numpy()))
