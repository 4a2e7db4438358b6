"""The controls that a lesson's steps name, but for the tree and the τ sliders, which are pictures too."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from hierviz.models.catalogue import CATALOGUE
from hierviz.models.catalogue.logit import PRESETS, SAMPLERS
from hierviz.teaching.lessons.lesson import LessonStep
from hierviz.teaching.lessons.toys import funnel, machine, requests

BELIEFS = {"wide": "Open-minded", "shared": "Groups are alike"}
"""Two priors, in a student's words."""


@dataclass(frozen=True)
class Choice:
    """One field of a state. A switch has two options, off and then on."""

    label: str
    field: str
    options: Callable[[Any], Mapping[Any, str]]
    """The values and their captions, for a step's first state."""
    look: Literal["stops", "segments", "switch"]

    def positions(self, step: LessonStep) -> list[tuple[str, Any]]:
        """Return each state that it can reach, with a caption."""
        return [(words, replace(step.start, **{self.field: own})) for own, words in self.options(step.start).items()]


@dataclass(frozen=True)
class Stepper:
    """Buttons that add to a toy's `moves`, up to those of the exercise's goal."""

    label: str
    strides: Mapping[str, int]
    standing: Callable[[Any], str]

    def positions(self, step: LessonStep) -> list[tuple[str, Any]]:
        """Return the states after a few of each stride, and the last one, with captions."""
        first, last = step.start.moves, self.last(step)
        reached = {min(first + n * stride, last) for stride in self.strides.values() for n in range(6)}
        states = [replace(step.start, moves=moves) for moves in sorted({*reached, last})]
        return [(self.standing(state), state) for state in states]

    @staticmethod
    def last(step: LessonStep) -> int:
        assert step.exercise is not None
        return step.exercise.goal(step.start).moves


def _numbers(*values: float) -> dict[float, str]:
    return {value: f"{value:g}" for value in sorted(values)}


def _switch(label: str, field: str) -> Choice:
    return Choice(label, field, lambda _: {False: "Off", True: "On"}, "switch")


def _sources(start: Any) -> dict[str, str]:
    """Offer the step's own model, and one that differs from it in its use of the tree."""
    other = CATALOGUE[start.source].flat or "cormnl"
    return {key: f"{CATALOGUE[key].title} generates the rows" for key in (start.source, other)}


_PHASES = len(machine.PHASES)
CONTROLS: dict[str, Choice | Stepper] = {
    "rows": Choice("Training rows", "rows", lambda start: _numbers(start.rows, *start.row_stops), "stops"),
    "source": Choice("Generating model", "source", _sources, "segments"),
    "prior": Choice("Prior", "prior", lambda start: {start.prior: PRESETS[start.prior]} | BELIEFS, "segments"),
    "curved": _switch("Curved boundaries", "is_curved"),
    "sampler": Choice(
        "Sampler", "sampler", lambda start: {key: SAMPLERS[key] for key in (start.sampler, "slice", "auto")}, "segments"
    ),
    "orthogonality": Choice(
        "Penalise the overlap", "orthogonality", lambda start: {0.0: "Off", start.orthogonality or 0.1: "On"}, "switch"
    ),
    "spread": Choice(
        "True spread of the colonies, in grams",
        "spread",
        lambda _: _numbers(0.2, 0.4, 0.7, 1.0, 2.0, 3.0, 4.0),
        "stops",
    ),
    "sex": _switch("Also group by sex", "has_sex"),
    "coin": _switch("Also group by a coin", "has_coin"),
    "names": _switch("Let the model read the classes' names", "reads_names"),
    "muddle": _switch("Muddle the names", "has_muddled_names"),
    "examples": Choice("Examples of each class", "n_examples", lambda _: _numbers(*requests.SIZES), "stops"),
    "moves": Stepper(
        "Moves",
        {"One move": 1, "Ten": 10, "A hundred": 100},
        lambda state: f"{state.moves} of {funnel.MOST_MOVES} moves",
    ),
    "phases": Stepper("Phase", {"Next phase": 1}, lambda state: f"Phase {state.phase + 1} of {_PHASES}"),
    "updates": Stepper(
        "Updates",
        {"One update": _PHASES, "Ten": 10 * _PHASES, "A hundred": 100 * _PHASES},
        lambda state: f"{state.updates} of {machine.MOST_UPDATES} updates",
    ),
}
