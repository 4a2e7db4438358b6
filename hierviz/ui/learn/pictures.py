"""The pictures and the controls that a lesson's steps name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from hierviz.analysis.checking.findings import Findings
from hierviz.models.catalogue.logit import SAMPLERS
from hierviz.results.exports.names import file_name
from hierviz.results.figures.common import Figure
from hierviz.results.figures.frames import frames_of
from hierviz.results.figures.relevance import shares_figure
from hierviz.teaching.figures import toys
from hierviz.teaching.lessons.foundations import at_each_stop
from hierviz.teaching.lessons.lesson import Shown
from hierviz.teaching.lessons.toys import funnel, machine
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import TAU_STOPS
from hierviz.ui import controls
from hierviz.ui.components import chart, tau_slider
from hierviz.ui.hierarchy import checking
from hierviz.ui.learn.student import Student
from hierviz.ui.playground.controls import rows_slider
from hierviz.ui.playground.panels import Panels
from hierviz.ui.playground.score_bars import score_bars
from hierviz.ui.words import hint, plain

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
    "machine": (
        "Above the line, a tile for each image. Below it, one for each hidden unit: blue is positive.",
        toys.machine_figure,
    ),
}


def pictures(student: Student, names: tuple[str, ...], now: Shown) -> Panels | None:
    """Show a step's pictures. Two stand side by side, and a third under the second."""
    panels = None
    if isinstance(now, Results):
        is_disguised = any(name.startswith(("disguised", "checked")) for name in names)
        about_linnet = any(name.startswith("linnet") for name in names)
        disguise = student.step.start.tree if is_disguised else None
        panels = Panels(student, now, disguise=disguise, focus="linnet" if about_linnet else "")
    with st.container(key="pictures"):
        columns = [st.container(gap="xsmall") for _ in names[:2]]
        for position, name in enumerate(names):
            with columns[min(position, 1)]:
                if panels:
                    _of_scenario(student, panels, name)
                else:
                    hint(TOYS[name][0])
                    chart(TOYS[name][1](now), _key(name), file_name("lesson", name), fills=True)
    return panels


def _key(name: str) -> str:
    """Return a chart's key. A picture and its veiled form share one, so that it is redrawn in place."""
    return next((f"toy-{beside}" for beside in ("belief", "relevance") if beside in name), "toy")


def _of_scenario(student: Student, panels: Panels, name: str) -> None:
    exercise = student.step.exercise
    can_edit = exercise is not None and exercise.control == "tree" and student.answer is not None
    tree = partial(panels.tree, student.edit_tree if can_edit else None, tools=False)
    match name:
        case "tree":
            tree()
        case "bare tree" | "disguised tree":
            tree(with_marks=False)
        case "checked tree":
            check = panels.results.check
            marks = checking.marks(checking.Shown(True, check, Findings.of(check))) or {"badges": {}}
            advised = {node: badge for node, badge in marks["badges"].items() if badge["kind"] == "misplaced"}
            tree(check={"badges": advised, "fits": []})
        case "alone" | "disguised alone" | "linnet alone":
            panels.pooling(with_pooled=False, with_truth=False)
        case "pooling" | "linnet's pooling":
            panels.pooling()
        case "pooling without truth" | "disguised pooling":
            panels.pooling(with_truth=False)
        case "samples":
            panels.spread()
        case "scores":
            score_bars(panels.results)
        case "maps":
            panels.maps()
        case "maps and scores":
            panels.maps(with_scores=True)
        case "scores and maps" | "linnet's maps":
            score_bars(panels.results)
            panels.maps()
        case "traces" | "traces and numbers":
            panels.traces()
            panels.status(with_diagnostics=name != "traces")
        case _:
            raise KeyError(name)


def control(student: Student, name: str, panels: Panels | None) -> None:
    state = student.state
    match name:
        case "tree":
            pass  # the picture is the control
        case "τ":
            assert panels is not None
            panels.slider()
        case "plain τ" | "scored τ":
            _toy_slider(student, is_scored=name == "scored τ")
        case "spread":
            spreads = (0.2, 0.4, 0.7, 1.0, 2.0, 3.0, 4.0)
            controls.stops(
                "True spread of the colonies, in grams", state.spread, spreads, student.setter("Spread", "spread")
            )
        case "rows":
            rows_slider(student)
        case "source":
            sources = {"cormnl": "corMNL generates the rows", "mnl": "MNL generates the rows"}
            controls.segments("Generating model", state.source, sources, student.setter("Generating model", "source"))
        case "sampler":
            samplers = {sampler: SAMPLERS[sampler] for sampler in ("slice", "auto")}
            controls.segments("Sampler", state.sampler, samplers, student.setter("Sampler", "sampler"))
        case "orthogonality":
            controls.toggle(
                "Penalise the overlap",
                state.orthogonality > 0,
                lambda on: student.change("Changed the penalty", orthogonality=0.1 if on else 0.0),
            )
        case "sex":
            controls.toggle("Also group by sex", state.has_sex, student.setter("Also group by sex", "has_sex"))
        case "coin":
            controls.toggle("Also group by a coin", state.has_coin, student.setter("Also group by a coin", "has_coin"))
        case "moves":
            strides = {"One move": 1, "Ten": 10, "A hundred": 100}
            _stepper(student, strides, funnel.MOST_MOVES, f"{state.moves} of {funnel.MOST_MOVES} moves")
        case "phases":
            goal = student.step.exercise and student.step.exercise.goal(student.step.start)
            _stepper(student, {"Next phase": 1}, goal.moves if goal else 0, "")
        case "updates":
            n = len(machine.PHASES)
            strides = {"One update": n, "Ten": 10 * n, "A hundred": 100 * n}
            _stepper(student, strides, machine.LAST_MOVE, f"{state.updates} of {machine.MOST_UPDATES} updates")
        case _:
            raise KeyError(name)


def _toy_slider(student: Student, *, is_scored: bool) -> None:
    [name], state = student.step.pictures, student.state
    swept = at_each_stop(replace(state, tau=None))
    tau_slider(
        "τ",
        state.tau,
        lambda _group, stop: student.change("Moved the τ slider", tau=None if stop is None else TAU_STOPS[stop]),
        stops=TAU_STOPS,
        can_learn=False,
        scores=[held.score(held.estimates) for held in swept] if is_scored else None,
        frames={_key(name): frames_of([TOYS[name][1](held) for held in swept])},
    )


def _stepper(student: Student, strides: dict[str, int], last: int, standing: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, moves in strides.items():
            advance = partial(student.advance, student.place, moves, last)
            controls.button(label, advance, f"{label} {student.place}", disabled=student.state.moves >= last)
        restart = partial(student.set, "Started again", student.step.start)
        controls.button("From the start", restart, f"restart {student.place}", type="tertiary")
        plain(standing)
