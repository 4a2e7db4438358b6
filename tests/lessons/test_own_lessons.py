from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from hierviz import InputError
from hierviz.cli.main import main
from hierviz.data.tables.examples import EXAMPLES
from hierviz.jobs.storage.store import Store
from hierviz.results.exports import markup
from hierviz.teaching.figures.of_lessons import step_blocks
from hierviz.teaching.lessons import own_file
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.lessons.library import Library
from hierviz.teaching.lessons.own import PICTURES, OwnLesson, OwnStep, can_copy
from hierviz.teaching.playground.scenario import Scenario
from hierviz.teaching.playground.stage import Stage
from tests.helpers import STORED

STEP = OwnStep(Scenario(), ("pooling",), "Look.", ("τ",), "Which?", ("one", "two"), 2, "So.")
LESSON = OwnLesson("Mine", (STEP,))


@pytest.mark.parametrize("key", [key for key, lesson in LESSONS.items() if can_copy(lesson)])
def test_a_copy_of_a_built_in_lesson_comes_back_from_its_file(key):
    copy = OwnLesson.copy_of(LESSONS[key])
    assert own_file.read(own_file.write(copy)) == copy
    assert [step.question for step in copy.to_teach().steps] == [step.question for step in LESSONS[key].steps]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(some.text(max_size=60).filter(lambda text: "\r" not in text))
def test_any_words_come_back_from_a_file_and_stay_text(words):
    lesson = OwnLesson("Mine", (replace(STEP, text=words, answers=(words, "other")),))
    assert own_file.read(own_file.write(lesson)) == lesson == own_file.from_bytes(own_file.write(lesson).encode())
    markings = ('<div class="prose">', "</div>", "<p>", "</p>", "<b>", "</b>")
    html = markup.prose(f"<{words}>")
    assert html.count("<") == sum(map(html.count, markings))


@pytest.mark.parametrize("pasted", ["page\fnext", "a\bbc", "one\rtwo", "a\tbc", "\\\fnext", r"\frac \beta \rho \nu"])
def test_a_pasted_control_character_is_not_taken_for_latex(pasted):
    lesson = OwnLesson("Mine", (replace(STEP, text=pasted, explanation=f"Two\nlines: {pasted}"),))
    assert own_file.from_bytes(own_file.write(lesson).encode()) == lesson


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_opens_as_windows_saves_it(encoding):
    assert own_file.from_bytes(own_file.write(LESSON).replace("\n", "\r\n").encode(encoding)) == LESSON


def test_a_table_is_written_once_for_all_the_steps():
    step = replace(STEP, scenario=Scenario().with_table(EXAMPLES["penguins"].load())[0])
    text = own_file.write(lesson := OwnLesson("Penguins", (step, step)))
    assert text.count(",class") == 1 and own_file.read(text) == lesson


def test_the_stored_file_and_the_stored_lesson_open():
    lesson = own_file.from_bytes((STORED / "v3" / "lesson.toml").read_bytes())
    assert [step.scenario.rows for step in lesson.steps] == [60, 10] and lesson.steps[0].right == 2
    assert list(lesson.steps[1].scenario.data().X.columns) == ["length", "depth"]
    assert list(Library(Store(STORED / "v3" / "lecturer")).own().values()) == [lesson]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("hierviz_lesson = 3", "", "not a lesson's file"),
        ("hierviz_lesson = 3", "hierviz_lesson = 4", "is of version 4"),
        ("hierviz_lesson = 3", 'hierviz_lesson = "3"', "whole number"),
        ('title = "Mine"', "title = Mine", "line 2"),
        ('title = "Mine"', 'title = " "', "needs a title"),
        ("right = 2", "right = 3", "Step 1: The right answer is number 3"),
        ("right = 2", 'right = "two"', "whole number"),
        ("explanation", "explaination", "explaination"),
        ('"pooling"', '"means"', "cannot have the picture"),
        ('"pooling"', '"pooling", "alone"', "no two of one kind"),
        ('"τ"', '"tree"', "cannot have the control"),
        ('rows = "60"', 'rows = "6000"', "limit of 1,000"),
        ('rows = "60"', 'row = "60"', "has no “row”"),
        ('rows = "60"', 'table = "mine"', "no table of rows"),
        ("[end]", '[end]\nheld = "all_1"', "last line must be"),
        ('"Look."', r'"Look at \tau."', "Unescaped .* line 6"),
        ('"Look."', r'"Look at $\beta$."', "Unescaped .* line 6"),
        ('"Look."', f'"{"x" * 1501}"', "limit is 1,500"),
        ('"Look."', "[" * 5_000, "damaged"),
        ('"Look."', f'"{"x" * 6_000_000}"', "5 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_damaged_or_oversized_file_names_the_cause(old, new, words):
    with pytest.raises(InputError, match=words):
        own_file.from_bytes(own_file.write(LESSON).replace(old, new).encode())


def test_a_file_that_is_cut_short_anywhere_never_opens_as_another_lesson():
    whole = own_file.write(OwnLesson("Mine", (STEP, replace(STEP, scenario=Scenario(rows=300))))).rstrip().encode()
    for length in range(len(whole)):
        with pytest.raises(InputError, match="cut short" if length >= len(own_file.MARK) else "not a lesson's file"):
            own_file.from_bytes(whole[:length])


@pytest.mark.parametrize("typed", [r"'\tau'", r'"\\tau"'])
def test_a_backslash_that_is_typed_as_toml_asks_stays_one(typed):
    assert own_file.from_bytes(own_file.write(LESSON).replace('"Look."', typed).encode()).steps[0].text == r"\tau"


def test_the_manuals_lesson_opens():
    manual = (Path(__file__).parents[2] / "docs" / "run-format.md").read_text()
    text = manual.split("```toml\n")[1].split("```")[0]
    assert [step.pictures for step in own_file.from_bytes(text.encode()).steps] == [("pooling", "scores")]


@pytest.mark.parametrize(
    ("lines", "answers", "right"),
    [
        ("one\n[x] two", ("one", "two"), 2),
        (" [X]two \r\n\none\n[x]", ("two", "one"), 1),
        ("one\nthree", ("one", "three"), 0),
        ("one\ntwo\n[x] one\na[x]", ("one", "two", "a[x]"), 1),
    ],
)
def test_the_right_answer_is_the_one_that_is_marked_and_never_another(lines, answers, right):
    step = STEP.with_answer_lines(lines)
    assert (step.answers, step.right) == (answers, right) and STEP.with_answer_lines(step.answer_lines) == step


def test_two_marks_are_refused_as_neither_is_surely_meant():
    with pytest.raises(InputError, match="Only one answer"):
        STEP.with_answer_lines("[x] one\n[x] two")


def test_a_link_follows_its_authors_edits_and_answers_belong_to_the_questions_they_were_for(tmp_path):
    lecturer, student = (Library(Store(tmp_path / owner)) for owner in ("lecturer", "student"))
    first = student.find(name := lecturer.add(LESSON))
    assert lecturer.add(LESSON) == name and not student.owns(name) and not student.own()
    lecturer.write(name, LESSON.with_step(0, replace(STEP, text="Look again.")))
    assert (student.find(name).key, student.find(first.key).lesson.steps[0].text) == (first.key, "Look again.")
    lecturer.write(name, LESSON.with_step(0, STEP.with_answer_lines("[x] two\none")))
    assert student.find(name).key != first.key
    assert [student.find(other) for other in ("own-*", "own-../lecturer/" + name)] == [None, None]
    lecturer.delete(name)
    assert student.find(name) is None


def test_every_picture_can_be_drawn(runner):
    scenario = Scenario(models=("cormnl", "corlda"))
    results = Stage(runner, "").final_results(scenario, with_repeats=True)
    for name in PICTURES:
        blocks = step_blocks(OwnStep(scenario, (name,), controls=("τ",)).to_teach(), results, "", is_revealed=True)
        assert "Fitting…" not in str(blocks) and blocks[-1].scores


def test_the_course_overwrites_only_its_own_pages(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert [main(["course", str(tmp_path), lesson]) for lesson in ("priors", "prior")] == [2, 2]
    assert "will not overwrite" in capsys.readouterr().err and (tmp_path / "index.html").read_text() == "mine"
