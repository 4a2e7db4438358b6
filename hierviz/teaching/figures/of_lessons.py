"""The pictures that a lesson's steps name, and the τ slider under them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hierviz.results.exports.names import file_name
from hierviz.results.figures.check_marks import check_marks
from hierviz.results.figures.common import Figure
from hierviz.results.figures.frames import Slider, frames_of
from hierviz.results.figures.relevance import shares_figure
from hierviz.teaching.figures import requests, toys
from hierviz.teaching.figures.blocks import Block, Box, Chart
from hierviz.teaching.figures.panels import Panels, captioned
from hierviz.teaching.lessons.foundations import at_each_stop
from hierviz.teaching.lessons.lesson import LessonStep, Shown
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import TAU_STOPS

TOYS: dict[str, tuple[str, Callable[[Shown], Figure]]] = {
    "averages": (
        "Dots: single eggs. Rings: each colony's own average.",
        partial(toys.colonies_figure, with_pooled=False, with_truth=False),
    ),
    "averages and truth": (
        "Rings: each colony's own average. Crosses: its true mean.",
        partial(toys.colonies_figure, with_pooled=False),
    ),
    "colonies": ("Hollow: own average. Filled: pooled. Crosses: the truth. Band: ±τ.", toys.colonies_figure),
    "imagined": ("Each dot is a colony's mean, drawn from the prior. Band: ±τ.", toys.imagined_figure),
    "prior belief": ("How plausible each τ is.", partial(toys.belief_figure, with_posterior=False)),
    "belief": ("How plausible each τ is.", toys.belief_figure),
    "funnel": (
        "Blue: where the probability is. Dots: draws. Orange: the last move. Red: divergences.",
        toys.funnel_figure,
    ),
    "measured bills": ("Each mark is a bird that was measured.", partial(toys.bills_figure, with_estimates=False)),
    "bills": ("Large marks: the estimates. Crosses: the true means. Orange: the miss in depth.", toys.bills_figure),
    "relevance": ("Each tree's relevance, with 95% intervals.", lambda now: shares_figure(now.relevances)),
    "requests": (
        "Each mark is a new request. Dots are right answers. Point to read one.",
        requests.requests_figure,
    ),
    "curves": ("How often it is right.", requests.curves_figure),
    "machine": (
        "Above the line, a tile for each image. Below it, one for each hidden unit: blue is positive.",
        toys.machine_figure,
    ),
}


def step_blocks(step: LessonStep, now: Shown, clicked: str, *, is_revealed: bool) -> list[Block]:
    """Return a step's pictures, and its slider if it has one. Two stand side by side, and a third under the second."""
    names, controls = (step.pictures, step.controls) if is_revealed else (step.veiled or step.pictures, ())
    if isinstance(now, Results):
        panels = Panels(now, clicked, step.viewing, step.start.tree if step.viewing.is_disguised else None)
        pictures = [_of_scenario(panels, name) for name in names]
        sliders = panels.slider() if "τ" in controls else []
    else:
        pictures = [_of_toy(now, name) for name in names]
        sliders = [_toy_slider(now, names[0], name) for name in controls if name.endswith("τ")]
    columns = [pictures[0], [block for picture in pictures[1:] for block in picture]]
    return [Box([Box(column) for column in columns if column], "pictures"), *sliders]


def _of_scenario(panels: Panels, name: str) -> list[Block]:
    match name:
        case "tree":
            return panels.tree()
        case "bare tree":
            return panels.tree(with_marks=False)
        case "checked tree":
            badges = check_marks(panels.results.check)["badges"]
            advised = {node: badge for node, badge in badges.items() if badge["kind"] == "misplaced"}
            return panels.tree(check={"badges": advised, "fits": []})
        case "alone":
            return panels.pooling(with_pooled=False, with_truth=False)
        case "pooling":
            return panels.pooling()
        case "pooling without truth":
            return panels.pooling(with_truth=False)
        case "own means":
            return panels.means(with_pooled=False, with_truth=False)
        case "means" | "means without truth":
            return panels.means(with_truth=name == "means")
        case "samples":
            return panels.spread()
        case "prior":
            return panels.prior()
        case "scores":
            return panels.scores()
        case "maps" | "maps and scores":
            return panels.maps(with_scores=name != "maps")
        case "traces" | "traces and numbers":
            return [*panels.traces(), *panels.status(with_diagnostics=name != "traces")]
        case _:
            raise KeyError(name)


def _of_toy(toy: Shown, name: str) -> list[Block]:
    words, draw = TOYS[name]
    return captioned(words, Chart(draw(toy), _key(name), file_name("lesson", name)))


def _key(name: str) -> str:
    """Return a chart's key. A picture and its veiled form share one, so that it is redrawn in place."""
    return next((f"toy-{beside}" for beside in ("belief", "relevance", "curves") if beside in name), "toy")


def _toy_slider(toy: Shown, picture: str, control: str) -> Block:
    swept = at_each_stop(replace(toy, tau=None))
    scores = [held.score(held.estimates) for held in swept] if control == "scored τ" else None
    frames = {_key(picture): frames_of([TOYS[picture][1](held) for held in swept])}
    return Slider("τ", toy.tau, TAU_STOPS, can_learn=False, scores=scores, frames=frames)
