"""The pictures of a scenario. The Playground shows them together, and a lesson one or two at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import streamlit as st

from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.catalogue import CATALOGUE
from hierviz.results.exports.names import file_name
from hierviz.results.figures.common import Figure
from hierviz.results.figures.frames import Frames, frames_of
from hierviz.results.figures.palette import Palette, palette_of
from hierviz.results.figures.pooling import HOW_TO_READ, OF_TRUTH, pooling_figure, spread_figure
from hierviz.teaching.figures.maps import Look, Maps
from hierviz.teaching.figures.playground import HEIGHT, prior_figure, progress_drawing, strip_figure, tree_marks
from hierviz.teaching.playground.holding import TOO_LARGE
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import ALL_GROUPS, TAU_STOPS, Scenario
from hierviz.ui.components import chart, tau_slider, tree_editor
from hierviz.ui.playground.bench import Bench
from hierviz.ui.playground.score_bars import score_bars
from hierviz.ui.words import heading, hint

POOLING = "play-pooling"
_PLACING = [("data", 0, name) for name in ("x0", "y0", "dx", "dy")]
_RANGES = [("layout", axis, "range") for axis in ("xaxis", "yaxis")]


@dataclass
class Panels:
    bench: Bench[Scenario]
    results: Results
    by_group: bool = False
    with_true_boundaries: bool = False
    disguise: Hierarchy | None = None
    """A tree for the colours to follow, so that they do not give the true one away."""
    focus: str = ""
    """A class that counts as picked until another node is."""

    def __post_init__(self) -> None:
        self.scenario = self.results.scenario
        self._followers: dict[str, Callable[[list[Snapshot]], Frames]] = {}
        """For each chart that has been drawn and that τ changes, how to make its frames."""

    @cached_property
    def palette(self) -> Palette:
        return palette_of(self.scenario.tree, self.disguise or self.scenario.true_tree)

    @property
    def picked(self) -> str:
        """The picked node's name. The top stands for no choice."""
        return self.bench.picked if self.scenario.tree.index.get(self.bench.picked) else self.focus

    @cached_property
    def look(self) -> Look:
        picked = self.picked if self.picked in self.scenario.tree.leaves else ""
        return Look(self.by_group, self.with_true_boundaries and self.scenario.points is None, picked)

    def tree(self, on_edit: Callable[[Hierarchy | None], None] | None, *, with_marks: bool = True, **more: Any) -> None:
        marks, lead = tree_marks(self.results), self.results.lead
        has_marks = with_marks and bool(marks.notes)
        heading(
            "The tree", f"{CATALOGUE[lead or ''].title}: {marks.meaning}" if has_marks else "Classes are its leaves."
        )
        tree_editor(
            "play-tree",
            lambda: self.bench.state.tree,
            lambda tree, _identities: on_edit(tree) if on_edit else None,
            height=None,
            palette=self.palette,
            notes=marks.notes if has_marks else None,
            sizes=marks.sizes if has_marks else None,
            compact=True,
            locked=on_edit is None,
            picked=self.picked,
            on_pick=self.bench.pick,
            **more,
        )

    def pooling(self, *, with_pooled: bool = True, with_truth: bool = True) -> None:
        results, scenario = self.results, self.scenario
        if not results.has_pooling:
            return _wait(POOLING)

        def draw(snapshot: Snapshot) -> Figure:
            shown: dict[str, Any] = {"picked": self.picked, "with_pooled": with_pooled, "with_truth": with_truth}
            return pooling_figure(
                results.pooling_of(snapshot), self.palette, HEIGHT, frame=results.learnt_pooling, **shown
            )

        has_truth = with_truth and results.learnt_pooling.truth is not None
        words = HOW_TO_READ if with_pooled else "Each class's estimate without the tree, sized by its rows."
        hint(words + (OF_TRUTH if has_truth else ""))
        figure, view = draw(results.shown[scenario.pooling_model or ""]), (scenario.seed, scenario.features)
        chart(figure, POOLING, file_name("Playground", "pooling"), view=view, fills=True, on_click=self.bench.pick)
        self._followers[POOLING] = lambda sweep: frames_of([draw(snapshot) for snapshot in sweep], _RANGES)
        return None

    def spread(self) -> None:
        if self.scenario.points is not None:
            return hint("Painted rows come from no world that more samples could be drawn from.")
        if (spread := self.results.spread) is None:
            return _wait("play-spread")
        alone, pooled = spread.widths
        centre = "their average" if spread.shown.truth is None else "the truth (crosses)"
        hint(
            f"Estimates from {len(spread.alone)} fresh samples. They scatter about {centre} by {alone:.2f} without "
            f"the tree, and by {pooled:.2f} with it."
        )
        figure = spread_figure(spread.shown, spread.alone, spread.pooled, self.palette, HEIGHT)
        return chart(figure, "play-spread", file_name("Playground", "samples"), fills=True)

    def prior(self, seed: int) -> None:
        if (lead := self.results.lead) is None:
            return _wait("play-prior")
        hint(f"Worlds that {CATALOGUE[lead].title} finds plausible, and which classes it takes to be alike (blue).")
        figure = self.results.shown[lead].cached(
            "worlds", (seed, self.scenario), partial(prior_figure, self.results, seed)
        )
        return chart(figure, "play-prior", file_name("Playground", "prior"), fills=True)

    def traces(self, *, as_strip: bool = False) -> None:
        lead = self.results.lead or ""
        run, snapshot = self.results.runs.get(lead), self.results.learnt.get(lead)
        if run is None or snapshot is None or not (drawing := progress_drawing(run, snapshot)):
            return None if as_strip else _wait("play-traces")
        file = file_name("Playground", run.name, drawing.title)
        if as_strip:
            return chart(strip_figure(drawing.figure), "play-strip", file, view=run.id)
        hint(f"{drawing.title} of {run.name}. {drawing.how_to_read}")
        return chart(drawing.figure, "play-traces", file, view=run.id, fills=True)

    def status(self, *, with_diagnostics: bool = True) -> None:
        lead, words = self.results.lead, "Starting"
        if lead is not None:
            words, found = self.results.runs[lead].describe(), self.results.learnt[lead].diagnostics
            if with_diagnostics and found.quantities is not None:
                words += f" · R-hat {found.max_rhat:.2f} · ESS {found.min_ess:,.0f}"
        hint(words)

    def maps(self, *, with_scores: bool = False, **painting: Any) -> None:
        """Draw each model's map. The scores take the fourth quarter beside three maps."""
        maps, scenario, look = Maps(self.results, self.look), self.scenario, self.look
        hint(self._about(maps))
        with st.container(key="quarters" if with_scores else "maps", gap="xsmall"):
            for number, key in enumerate(scenario.models):
                snapshot, name = self.results.shown.get(key), f"play-map-{number}"
                draw = partial(maps.figure, snapshot.fitted if snapshot else None)
                inputs = (scenario.tree, scenario.models, look, look.picked and maps.peak)
                with st.container(gap=None):
                    if len(scenario.models) > 1:
                        heading(CATALOGUE[key].title)
                    chart(
                        snapshot.cached("map", inputs, draw) if snapshot else draw(),
                        name,
                        file_name("Playground", CATALOGUE[key].title, "map"),
                        view=(scenario.seed, scenario.source, scenario.features, bool(painting)),
                        fills=True,
                        on_click=self.bench.pick,
                        **painting,
                    )
                if key == scenario.pooling_model:
                    self._followers[name] = lambda sweep: frames_of(maps.shades([s.fitted for s in sweep]), _PLACING)
            if with_scores:
                with st.container(vertical_alignment="center"):
                    score_bars(self.results)

    def _about(self, maps: Maps) -> str:
        features, picked = self.scenario.features, self.look.picked
        words = f"The likeliest {'group' if self.by_group else 'class'}. Click a class for its own probability."
        if picked:
            is_unseen = features == 2 and self.scenario.points is None and picked not in set(self.results.train.y)
            words = f"The probability of {picked}, up to {maps.peak:.0%}."
            if is_unseen:
                words += " Outlines: held-out rows."
        return words + (f" A projection of {features} features." if features > 2 else "")

    def slider(self) -> None:
        """Show the τ slider. Call this after the charts that follow it."""
        results, key = self.results, self.scenario.pooling_model or ""
        if not results.can_hold:
            return hint("The τ slider needs straight boundaries." if self.scenario.is_curved else TOO_LARGE)
        groups = self.scenario.holding(ALL_GROUPS, 1.0).held_taus()
        group = self.picked if self.picked in groups else ALL_GROUPS
        governed = [group] if group else list(groups)
        held = {results.held.get(name) for name in governed}
        more: dict[str, Any] = {}
        if key in results.learnt:
            more["learnt"] = float(np.exp(np.mean([np.log(results.taus[name]) for name in governed])))
        if results.can_sweep:
            sweep, flat = results.sweep(group), results.learnt[CATALOGUE[key].flat or ""].held_out
            if flat is not None:
                more |= {"scores": results.sweep_scores(group), "flat": flat.mean_log_probability}
            inputs = (sweep, self.look, self.picked, list(self._followers), results.learnt[CATALOGUE[key].flat or ""])
            more["frames"] = results.runs[key].cached(
                "frames", inputs, lambda: {n: f(sweep) for n, f in self._followers.items()}
            )

        def hold(group: str, stop: int | None) -> None:
            tau = None if stop is None else TAU_STOPS[stop]
            if group == ALL_GROUPS or group in self.bench.state.tree.index:
                self.bench.set("Moved the τ slider", self.bench.state.holding(group, tau))

        more |= {"stops": TAU_STOPS, "group": group, "is_mixed": len(held) > 1}
        return tau_slider(f"τ of {group or 'every group'}", held.pop() if len(held) == 1 else None, hold, **more)


def _wait(key: str) -> None:
    """Keep a chart's place, so that nothing jumps when it comes."""
    hint("Fitting…")
    blank = {"data": [], "layout": {"height": HEIGHT, "xaxis": {"visible": False}, "yaxis": {"visible": False}}}
    chart(blank, key, "", fills=True)
