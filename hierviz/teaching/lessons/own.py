"""A lecturer's own lesson: Playground states, each with prose, pictures, controls and perhaps a question."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from hierviz.base.errors import InputError
from hierviz.models.catalogue import CATALOGUE
from hierviz.teaching.lessons.lesson import Lesson, LessonStep, Question, Viewing
from hierviz.teaching.playground.scenario import Scenario
from hierviz.teaching.playground.worlds import OF_THEIR_OWN

MOST_STEPS, MOST_PICTURES, MOST_ANSWERS = 20, 3, 6
LONGEST = {"title": 100, "summary": 200, "text": 1_500, "question": 300, "answers": 200, "explanation": 1_000}
"""The most characters. For answers, it is of each."""
MARK = "[x]"


class Picture(NamedTuple):
    title: str
    kind: str
    """A step has at most one picture of each kind."""


PICTURES = {
    "tree": Picture("The tree, with τ", "tree"),
    "bare tree": Picture("The tree alone", "tree"),
    "checked tree": Picture("The tree, with the check's advice", "tree"),
    "pooling": Picture("Pooling", "pooling"),
    "pooling without truth": Picture("Pooling, without the truth", "pooling"),
    "alone": Picture("The estimates before pooling", "pooling"),
    "means": Picture("The classes' means", "means"),
    "means without truth": Picture("The means, without the truth", "means"),
    "own means": Picture("The means before pooling", "means"),
    "samples": Picture("Twenty samples", "samples"),
    "prior": Picture("Prior and posterior", "prior"),
    "traces": Picture("Traces", "traces"),
    "traces and numbers": Picture("Traces, with R-hat and ESS", "traces"),
    "scores": Picture("Scores", "scores"),
    "maps": Picture("Maps", "maps"),
}
CONTROLS = {
    "τ": "The τ slider",
    "rows": "Training rows",
    "tree": "Moving classes in the tree",
    "source": "Generating model",
    "prior": "Prior",
    "curved": "Curved boundaries",
    "sampler": "Sampler",
    "orthogonality": "The penalty on overlap",
}


@dataclass(frozen=True)
class OwnStep:
    scenario: Scenario
    pictures: tuple[str, ...]
    text: str = ""
    controls: tuple[str, ...] = ()
    question: str = ""
    answers: tuple[str, ...] = ()
    right: int = 0
    """The right answer, counted from 1. With 0 there is none."""
    explanation: str = ""
    pictures_before: tuple[str, ...] = ()
    """The pictures until the question is answered, if they are others."""
    viewing: Viewing = field(default_factory=Viewing)

    @property
    def has_question(self) -> bool:
        return bool(self.question) and len(self.answers) >= 2

    @property
    def possible_pictures(self) -> list[str]:
        kinds = {"tree", "scores", "maps", *self.scenario.pictures}
        return [name for name, picture in PICTURES.items() if picture.kind in kinds]

    @property
    def possible_controls(self) -> list[str]:
        scenario = self.scenario
        settings = {setting.name for key in scenario.models for setting in CATALOGUE[key].settings}
        is_possible = {
            "τ": scenario.pooling_model,
            "rows": scenario.points is None,
            "tree": any(PICTURES[name].kind == "tree" for name in self.pictures),
            "source": scenario.is_simulated and scenario.world not in OF_THEIR_OWN,
            "prior": any(CATALOGUE[key].priors for key in scenario.models),
            "curved": "boundaries" in settings,
            "sampler": "sampler" in settings,
            "orthogonality": "orthogonality" in settings,
        }
        return [name for name in CONTROLS if is_possible[name]]

    def tidied(self) -> Self:
        """Drop what no longer goes with the rest. Of two pictures of a kind, the later takes the earlier's place."""

        def usable(names: tuple[str, ...]) -> tuple[str, ...]:
            by_kind = {PICTURES[name].kind: name for name in names if name in self.possible_pictures}
            return tuple(by_kind.values())[:MOST_PICTURES]

        step = replace(self, pictures=usable(self.pictures) or ("maps",), pictures_before=usable(self.pictures_before))
        focus = self.viewing.focus if self.viewing.focus in self.scenario.tree.index else ""
        return replace(
            step,
            controls=tuple(name for name in self.controls if name in step.possible_controls),
            viewing=self.viewing._replace(focus=focus),
        )

    @property
    def answer_lines(self) -> str:
        """The answers as they are typed: one a line, with a mark before the right one."""
        return "\n".join(f"{MARK} {own}" if n == self.right else own for n, own in enumerate(self.answers, start=1))

    def with_answer_lines(self, lines: str) -> Self:
        """Read typed answers. Blank and repeated lines count for nothing."""
        is_marked: dict[str, bool] = {}
        for line in map(str.strip, lines.splitlines()):
            has_mark = line.lower().startswith(MARK)
            if words := line[len(MARK) :].strip() if has_mark else line:
                is_marked[words] = has_mark or is_marked.get(words, False)
        if sum(is_marked.values()) > 1:
            raise InputError(f"Only one answer can have the mark {MARK}.")
        right = next((number for number, own in enumerate(is_marked.values(), start=1) if own), 0)
        return replace(self, answers=tuple(is_marked), right=right)

    def check(self) -> None:
        _check_lengths(text=self.text, question=self.question, explanation=self.explanation)
        if len(self.answers) > MOST_ANSWERS:
            raise InputError(f"A question can have up to {MOST_ANSWERS} answers.")
        for answer in self.answers:
            _check_lengths(answers=answer)
        if not 0 <= self.right <= len(self.answers):
            raise InputError(f"The right answer is number {self.right}, but there are {len(self.answers)}.")

    def to_teach(self) -> LessonStep:
        question = Question(self.question, self.answers, self.right - 1 if self.right else None)
        return LessonStep(
            self.text,
            self.scenario,
            self.pictures,
            question if self.has_question else None,
            lambda _before, _now: self.explanation,
            veiled=self.pictures_before,
            free_controls=self.controls,
            viewing=self.viewing,
        )


@dataclass(frozen=True)
class OwnLesson:
    title: str
    steps: tuple[OwnStep, ...]
    summary: str = ""

    @classmethod
    def copy_of(cls, lesson: Lesson) -> Self:
        """Copy a built-in lesson. Its results are left out, as their numbers would not follow a changed state."""
        return cls(f"{lesson.title} (copy)", tuple(map(_copied, lesson.steps)), lesson.summary)

    def with_step(self, number: int, step: OwnStep | None) -> Self:
        """Replace a step, add one at the end, or with None remove one."""
        return replace(self, steps=(*self.steps[:number], *([step] if step else []), *self.steps[number + 1 :]))

    def with_moved_step(self, number: int, to: int) -> Self:
        steps = list(self.steps)
        steps.insert(to, steps.pop(number))
        return replace(self, steps=tuple(steps))

    def check(self) -> None:
        _check_lengths(title=self.title, summary=self.summary)
        if not self.title.strip():
            raise InputError("A lesson needs a title.")
        if not 1 <= len(self.steps) <= MOST_STEPS:
            raise InputError(f"A lesson has from 1 to {MOST_STEPS} steps.")
        for step in self.steps:
            step.check()

    def to_teach(self) -> Lesson:
        return Lesson(self.title, self.summary, tuple(step.to_teach() for step in self.steps))


def can_copy(lesson: Lesson) -> bool:
    return all(isinstance(step.start, Scenario) for step in lesson.steps)


def _copied(step: LessonStep) -> OwnStep:
    def separate(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(part for name in names for part in (("maps", "scores") if name == "maps and scores" else (name,)))

    question = step.question
    assert question is not None and question.right is not None
    return OwnStep(
        step.start,
        separate(step.pictures),
        step.text,
        step.controls,
        question.text,
        question.answers,
        question.right + 1,
        f"See for yourself. {step.exercise.task}" if step.exercise else "",
        separate(step.veiled or ()),
        step.viewing,
    )


def _check_lengths(**texts: str) -> None:
    for name, text in texts.items():
        if len(text) > LONGEST[name]:
            raise InputError(f"“{name}” has {len(text):,} characters, and the limit is {LONGEST[name]:,}.")
