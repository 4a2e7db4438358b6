"""The pictures of a scenario. The Playground shows them together, and a lesson one or two at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from hierviz.base.errors import listing
from hierviz.data.trees.tree import Hierarchy
from hierviz.models.catalogue import CATALOGUE
from hierviz.results.exports import markup
from hierviz.results.exports.names import file_name
from hierviz.results.figures.common import Figure
from hierviz.results.figures.frames import Frames, Path, Slider, frames_of
from hierviz.results.figures.palette import Palette, palette_of
from hierviz.results.figures.pooled_means import pooled_means_figure
from hierviz.results.figures.pooling import HOW_TO_READ, OF_TRUTH, pooling_figure, spread_figure
from hierviz.results.figures.views.base import Marks
from hierviz.teaching.figures.blocks import SCORES, TREE, Block, Box, Chart, Markup, Tree
from hierviz.teaching.figures.maps import Look, Maps
from hierviz.teaching.figures.playground import HEIGHT, prior_figure, progress_drawing, strip_figure, tree_marks
from hierviz.teaching.figures.scores import score_bars
from hierviz.teaching.lessons.lesson import Viewing
from hierviz.teaching.playground.holding import TOO_LARGE
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import ALL_GROUPS, TAU_STOPS

POOLING, MEANS = "play-pooling", "play-means"
_PLACING = [("data", 0, name) for name in ("x0", "y0", "dx", "dy")]
_RANGES = [("layout", axis, "range") for axis in ("xaxis", "yaxis")]


class _Follower(NamedTuple):
    """A picture that τ changes."""

    draw: Callable[[Results], Figure]
    always: Sequence[Path]
    inputs: object
    """All else that it depends on."""


def hint(words: str) -> Markup:
    return Markup(markup.hint(words))


def captioned(words: str, chart: Chart) -> list[Block]:
    return [hint(words), chart._replace(caption=words)]


@dataclass
class Panels:
    results: Results
    clicked: str = ""
    """The name of the node that was last clicked. It may have gone since."""
    viewing: Viewing = field(default_factory=Viewing)
    disguise: Hierarchy | None = None
    """A tree for the colours to follow, in place of the true one."""

    def __post_init__(self) -> None:
        self.scenario = self.results.scenario
        self._followers: dict[str, _Follower] = {}

    @cached_property
    def palette(self) -> Palette:
        return palette_of(self.scenario.tree, self.disguise or self.scenario.true_tree)

    @property
    def picked(self) -> str:
        """The picked node's name. The top stands for no choice."""
        return self.clicked if self.scenario.tree.index.get(self.clicked) else self.viewing.focus

    @cached_property
    def look(self) -> Look:
        picked = self.picked if self.picked in self.scenario.tree.leaves else ""
        return Look(self.viewing.by_group, self.viewing.with_true_boundaries and self.scenario.is_simulated, picked)

    def tree(self, *, with_marks: bool = True, check: Mapping[str, Any] | None = None) -> list[Block]:
        def marks_at(results: Results) -> Figure:
            own = tree_marks(results)
            return {"notes": _by_number(own.notes), "sizes": _by_number({n: round(s, 1) for n, s in own.sizes.items()})}

        marks, words = tree_marks(self.results) if with_marks else Marks(), "Classes are its leaves."
        if marks.notes:
            words = f"{CATALOGUE[self.results.lead or ''].title}: {marks.meaning}"
            self._followers[TREE] = _Follower(marks_at, (), None)
        return [
            Markup(markup.heading("The tree", words)),
            Tree(self.scenario.tree, self.palette, marks, self.picked, check),
        ]

    def scores(self) -> list[Block]:
        others = [snapshot for key, snapshot in self.results.learnt.items() if key != self.scenario.pooling_model]
        self._followers[SCORES] = _Follower(lambda own: {"html": score_bars(own)}, (), (self.scenario.models, others))
        return [Markup(score_bars(self.results))]

    def pooling(self, *, with_pooled: bool = True, with_truth: bool = True) -> list[Block]:
        results, scenario = self.results, self.scenario
        if not results.has_pooling:
            return self._waiting(POOLING)

        def draw(own: Results) -> Figure:
            drawn = pooling_figure(own.pooling, self.palette, HEIGHT, frame=results.learnt_pooling, **shown)
            return _noting_held(drawn, own)

        shown: dict[str, Any] = {"picked": self.picked, "with_pooled": with_pooled, "with_truth": with_truth}
        self._followers[POOLING] = _Follower(draw, _RANGES, (shown, self.disguise, results.learnt_pooling))
        has_truth = with_truth and results.learnt_pooling.truth is not None
        words = HOW_TO_READ if with_pooled else "Each class's estimate without the tree, sized by its rows."
        view = (scenario.seed, scenario.features)
        chart = Chart(draw(results), POOLING, file_name("Playground", "pooling"), view, can_pick=True)
        return captioned(words + (OF_TRUTH if has_truth else ""), chart)

    def means(self, *, with_pooled: bool = True, with_truth: bool = True) -> list[Block]:
        results, scenario, key = self.results, self.scenario, self.scenario.model_with("means")
        if key is None or key not in results.learnt:
            return self._waiting(MEANS)

        def draw(own: Results) -> Figure:
            drawn = pooled_means_figure(own.means, scenario.tree, HEIGHT, self.palette, **shown)
            return _noting_held(drawn, own) if key == scenario.pooling_model else drawn

        shown: dict[str, Any] = {"picked": self.picked, "with_pooled": with_pooled, "with_truth": with_truth}
        if key == scenario.pooling_model:
            self._followers[MEANS] = _Follower(draw, _RANGES, (shown, self.disguise))
        words = "Faint: single rows. Hollow: a class's own mean."
        words += f" Filled: {CATALOGUE[key].title}'s." if with_pooled else ""
        words += OF_TRUTH if with_truth and results.means.true_means else ""
        words += f" A projection of {scenario.features} features." if scenario.features > 2 else ""
        view = (scenario.seed, scenario.features)
        return captioned(words, Chart(draw(results), MEANS, file_name("Playground", "means"), view, can_pick=True))

    def middle(self, picture: str, seed: int = 0) -> list[Block]:
        """Return one of the scenario's `pictures`. The `seed` is of the worlds that the prior draws."""
        makers = {"pooling": self.pooling, "means": self.means, "samples": self.spread, "traces": self.traces}
        return self.prior(seed) if picture == "prior" else makers[picture]() if picture else []

    def spread(self) -> list[Block]:
        if "samples" not in self.scenario.pictures:
            return [hint("More samples need simulated rows, and straight boundaries.")]
        if (spread := self.results.spread) is None:
            return self._waiting("play-spread")
        alone, pooled = spread.widths
        centre = "their average" if spread.shown.truth is None else "the truth (crosses)"
        words = (
            f"Estimates from {len(spread.alone)} fresh samples. They scatter about {centre} by {alone:.2f} without "
            f"the tree, and by {pooled:.2f} with it."
        )
        figure = spread_figure(spread.shown, spread.alone, spread.pooled, self.palette, HEIGHT)
        return captioned(words, Chart(figure, "play-spread", file_name("Playground", "samples")))

    def prior(self, seed: int = 0) -> list[Block]:
        if (lead := self.results.lead) is None or not CATALOGUE[lead].priors:
            return self._waiting("play-prior")
        draw = partial(prior_figure, self.results, seed)
        figure = self.results.shown[lead].cached("worlds", (seed, self.scenario), draw)
        words = f"Worlds that {CATALOGUE[lead].title} finds plausible, and which classes it takes to be alike (blue)."
        return captioned(words, Chart(figure, "play-prior", file_name("Playground", "prior")))

    def traces(self, *, as_strip: bool = False) -> list[Block]:
        run = self.results.traced
        if run is None or run.snapshot is None or not (drawing := progress_drawing(run, run.snapshot)):
            return [] if as_strip else self._waiting("play-traces")
        file = file_name("Playground", run.name, drawing.title)
        if as_strip:
            return [Chart(strip_figure(drawing.figure), "play-strip", file, run.id, fills=False)]
        words = f"{drawing.title} of {run.name}. {drawing.how_to_read}"
        return captioned(words, Chart(drawing.figure, "play-traces", file, run.id))

    def status(self, *, with_diagnostics: bool = True) -> list[Block]:
        run = self.results.traced or self.results.runs.get(self.results.lead or "")
        if run is None or run.snapshot is None:
            return [hint("Nothing to fit" if self.results.problem else "Starting")]
        if self.results.problem:
            return [Markup(markup.notice([self.results.problem], "warning"))]
        words, found = run.describe(), run.snapshot.diagnostics
        if with_diagnostics and found.quantities is not None:
            words += f" · R-hat {found.max_rhat:.2f} · ESS {found.min_ess:,.0f}"
        return [hint(words)]

    def maps(self, *, with_scores: bool = False) -> list[Block]:
        """Draw each model's map. The scores take the fourth quarter beside three maps."""
        maps, scenario, look = Maps(self.results, self.look), self.scenario, self.look
        inputs, boxes = (scenario.tree, scenario.models, look, look.picked and maps.peak), []
        about = self._about(maps)
        for number, key in enumerate(scenario.models):
            snapshot, name, title = self.results.shown.get(key), f"play-map-{number}", CATALOGUE[key].title
            figure = (
                snapshot.cached("map", inputs, partial(maps.figure, snapshot.fitted)) if snapshot else maps.figure(None)
            )
            view = (scenario.seed, scenario.source, scenario.features)
            file = file_name("Playground", title, look.picked, "map")
            above = [Markup(markup.heading(title))] if len(scenario.models) > 1 else []
            if key == scenario.pooling_model:
                figure = _noting_held(figure, self.results)
                self._followers[name] = _Follower(partial(_shades, maps, key), _PLACING, inputs)
            chart = Chart(figure, name, file, view, can_pick=True, is_map=True, caption=f"{title}. {about}")
            boxes.append(Box([*above, chart], has_gaps=False))
        if with_scores:
            boxes.append(Box(self.scores(), "centred"))
        invitation = "" if look.picked else " Click a class for its own probability."
        return [hint(about + invitation), Box(boxes, "quarters" if with_scores else "maps")]

    def _about(self, maps: Maps) -> str:
        features, picked = self.scenario.features, self.look.picked
        words = f"The likeliest {'group' if self.look.by_group else 'class'}."
        if picked:
            words = f"The probability of {picked}, full colour from {maps.peak:.0%}."
            if features == 2 and self.scenario.points is None and picked not in set(self.results.train.y):
                words += " Outlines: held-out rows."
        return words + (f" A projection of {features} features." if features > 2 else "")

    def slider(self, *, with_frames: bool = True) -> list[Block]:
        """Return the τ slider. Call this after the pictures that follow it."""
        results, key = self.results, self.scenario.pooling_model or ""
        if not results.can_hold:
            return [hint("The τ slider needs straight boundaries." if self.scenario.is_curved else TOO_LARGE)]
        groups = self.scenario.holding(ALL_GROUPS, 1.0).held_taus()
        group = self.picked if self.picked in groups else ALL_GROUPS
        governed = [group] if group else list(groups)
        held = {results.held.get(name) for name in governed}
        title, is_mixed = f"τ of {group or 'every group'}", len(held) > 1
        slider = Slider(title, None if is_mixed else held.pop(), TAU_STOPS, group, is_mixed=is_mixed)
        if key in results.learnt:
            slider = replace(slider, learnt=float(np.exp(np.mean([np.log(results.taus[name]) for name in governed]))))
        if not (with_frames and results.can_sweep):
            return [slider]
        sweep = results.sweep(group)
        slider = replace(slider, frames={name: self._frames(name, sweep) for name in self._followers})
        if CATALOGUE[key].priors:
            slider = replace(slider, past_flat="MNL pools all classes a little")
        if flat := results.scores.get(CATALOGUE[key].flat or ""):
            slider = replace(slider, scores=results.sweep_scores(group), flat=flat.log_probability)
        return [slider]

    def _frames(self, name: str, sweep: list[Results]) -> Frames:
        (draw, always, inputs), key = self._followers[name], self.scenario.pooling_model or ""
        fits = [results.shown[key] for results in sweep]
        return self.results.runs[key].cached(
            ("frames", name), (fits, inputs), lambda: frames_of([draw(results) for results in sweep], always)
        )

    def _waiting(self, key: str) -> list[Block]:
        """Keep a chart's place, so that nothing jumps when it comes."""
        blank = {"data": [], "layout": {"height": HEIGHT, "xaxis": {"visible": False}, "yaxis": {"visible": False}}}
        problem = self.results.problem
        return [Markup(markup.notice([problem], "warning")) if problem else hint("Fitting…"), Chart(blank, key, "")]


def _shades(maps: Maps, key: str, results: Results) -> Figure:
    return _noting_held(maps.shades(results.shown[key].fitted), results)


def _noting_held(figure: Figure, results: Results) -> Figure:
    """Say which τ are held, for a printed caption. It is part of the figure, so that the slider's frames carry it."""
    held = results.held
    parts = [f"{tau:g} for {listing(n for n in held if held[n] == tau)}" for tau in dict.fromkeys(held.values())]
    words = f"τ is held at {', and '.join(parts)}." if held else ""
    return figure | {"layout": figure.get("layout", {}) | {"meta": words}}


def _by_number(of_nodes: Mapping[int, Any]) -> dict[str, Any]:
    return {str(node): value for node, value in of_nodes.items()}
