"""Every state that an exported page can reach, as what the app's scripts would be given in it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from latex2mathml.converter import convert as to_mathml

from hierviz.results.exports import markup
from hierviz.results.figures.frames import Slider
from hierviz.teaching.figures.blocks import TREE, Block, Box, Chart, Markup, Tree
from hierviz.teaching.figures.of_lessons import step_blocks
from hierviz.teaching.figures.panels import Panels
from hierviz.teaching.lessons.controls import CONTROLS
from hierviz.teaching.lessons.course import whereabouts
from hierviz.teaching.lessons.foundations import at_each_stop
from hierviz.teaching.lessons.lesson import Lesson, LessonStep, Shown, Viewing
from hierviz.teaching.playground.results import Results
from hierviz.teaching.playground.scenario import ALL_GROUPS, TAU_STOPS, Scenario
from hierviz.teaching.playground.stage import Stage
from hierviz.ui.tree_data import TreeLook, tree_data

Data = dict[str, Any]
MOST_DRAWINGS = 1_500
"""The most states, picks and stops of the slider in one page, whose size then stays within about 8 MB."""
_MOVING, _PICKING = "moving a class", "clicking a class"


def of_playground(scenario: Scenario, picture: str, viewing: Viewing, stage: Stage) -> Data:
    results = stage.final_results(scenario, with_repeats=picture == "samples")

    def draw(clicked: str) -> list[Block]:
        panels = Panels(results, clicked, viewing._replace(focus=""))
        columns = [panels.tree(), panels.middle(picture), [*panels.scores(), *panels.maps()]]
        columns[1] += panels.slider() if scenario.has_slider_under(picture) else []
        return [Box([Box(column) for column in columns], "stage" if len(scenario.models) == 1 else "stage-wide")]

    lacking = ["the models", "the training rows", "the prior", "the data", _MOVING, "painting"]
    views = _views(draw, scenario.tree.names[1:])
    return {"steps": [{"positions": [{"views": views}], "start": 0, "picked": viewing.focus, "note": _note(lacking)}]}


def of_lesson(lesson: Lesson, stages: tuple[Stage, Stage]) -> Data:
    allowance = MOST_DRAWINGS // len(lesson.steps)
    steps = [
        _Step(step, stages, allowance).data() | {"heading": markup.heading(lesson.title, whereabouts(lesson, number))}
        for number, step in enumerate(lesson.steps)
    ]
    return {"steps": steps}


@dataclass
class _Step:
    step: LessonStep
    stages: tuple[Stage, Stage]
    allowance: int
    """Its share of `MOST_DRAWINGS`."""

    def __post_init__(self) -> None:
        step = self.step
        self.before = self._shown(step.start, self.stages[0])
        self.has_slider = any(name.endswith("τ") for name in step.controls)
        self.choices = [CONTROLS[name] for name in step.controls if name in CONTROLS]
        self.choice = None if self.has_slider else next(iter(self.choices), None)
        """The control that works here. Two would multiply the states."""

    def data(self) -> Data:
        step, positions = self.step, self._positions()
        states, picks = [state for _, state in positions], self._picks(len(positions))
        lacking = [f"“{choice.label}”" for choice in self.choices if choice is not self.choice]
        lacking += [_MOVING] if "tree" in step.controls else []
        lacking += [_PICKING] if isinstance(step.start, Scenario) and not picks else []
        return self._words() | {
            "control": self.choice and self.choice.label,
            "start": states.index(step.start),
            "veiled": _views(self._drawer(self.before, is_revealed=False), picks) if step.question else None,
            "positions": [self._position(caption, state, picks) for caption, state in positions],
            "exercise": self._exercise(states),
            "note": _note(lacking),
        }

    def _words(self) -> Data:
        step, question = self.step, self.step.question
        words: Data = {"prose": markup.prose(step.text)}
        if step.equation:
            words["prose"] += to_mathml(step.equation, display="block")
        if question:
            answers = range(len(question.answers))
            words["question"] = markup.prose(f"**Predict:** {question.text}")
            words["answers"] = list(question.answers)
            words |= {"said": list(map(question.said, answers)), "marks": list(map(question.marked, answers))}
        return words

    def _positions(self) -> list[tuple[str, Any]]:
        step = self.step
        if self.choice:
            return self.choice.positions(step)
        if step.exercise and not self.has_slider:
            return [("", step.start), ("", step.exercise.goal(self.before))]
        return [("", step.start)]

    def _picks(self, n_positions: int) -> tuple[str, ...]:
        """Return the nodes that can be clicked: all of them, or none if that would be too many drawings."""
        if not isinstance(self.step.start, Scenario):
            return ()
        names = self.step.start.tree.names[1:]
        n_drawings = len(names) * (1 + n_positions * (len(TAU_STOPS) if self.has_slider else 1))
        return names if n_drawings <= self.allowance else ()

    def _position(self, caption: str, state: Any, picks: Iterable[str]) -> Data:
        now = self.before if state == self.step.start else self._shown(state, self.stages[1])
        views = _views(self._drawer(now, is_revealed=True), picks)
        return {"caption": caption, "views": views, "result": self._result(now)}

    def _exercise(self, states: list[Any]) -> Data | None:
        if (exercise := self.step.exercise) is None:
            return None
        goal = exercise.goal(self.before)
        if not self.has_slider:
            return {"task": exercise.task, "position": states.index(goal)}
        swept = self.before.sweep(ALL_GROUPS)[:-1] if isinstance(self.before, Results) else at_each_stop(self.before)
        stop = [now.state for now in swept].index(goal)
        return {"task": exercise.task, "stop": stop, "results": list(map(self._result, swept))}

    def _result(self, now: Shown) -> str | None:
        """Return a state's result in words, or None if the exercise is not done in it."""
        exercise = self.step.exercise
        is_done = exercise is None or exercise.is_done(self.before, now.state)
        return self.step.result(self.before, now) if is_done else None

    def _drawer(self, now: Shown, *, is_revealed: bool) -> Callable[[str], list[Block]]:
        return lambda clicked: step_blocks(self.step, now, clicked, is_revealed=is_revealed)

    def _shown(self, state: Any, stage: Stage) -> Shown:
        if not isinstance(state, Scenario):
            return state
        return stage.final_results(state, with_repeats="samples" in (*self.step.pictures, *(self.step.veiled or ())))


def _views(draw: Callable[[str], list[Block]], picks: Iterable[str]) -> list[tuple[str, list[Data]]]:
    return [(name, [_as_data(block) for block in draw(name)]) for name in ("", *picks)]


def _as_data(block: Block) -> Data:
    match block:
        case Markup():
            return {"kind": "markup", "html": block.html}
        case Box():
            inside = [_as_data(own) for own in block.blocks]
            return {"kind": "box", "key": block.key, "has_gaps": block.has_gaps, "blocks": inside}
        case Chart():
            data = {"figure": block.figure, "name": block.key, "file": block.file, "view": str(block.view)}
            return {
                "kind": "chart",
                "key": block.key,
                "can_pick": block.can_pick,
                "data": data | {"fills": block.fills, "caption": block.caption},
            }
        case Tree():
            data = tree_data(TREE, block.tree, TreeLook.of(block, is_locked=True), can_pick=True)
            return {"kind": "tree", "key": TREE, "data": data}
        case Slider():
            return {"kind": "slider", "key": "tau-slider", "data": vars(block)}


def _note(lacking: list[str]) -> str:
    return f"Saved from hierviz. These need the app: {', '.join(lacking)}." if lacking else "Saved from hierviz."
