"""A lesson's step: its prose, the prediction, the exercise and the result, beside its pictures."""

from functools import partial

import streamlit as st

from hierviz.results.exports import markup
from hierviz.results.exports.names import file_name
from hierviz.teaching.figures.of_lessons import step_blocks
from hierviz.teaching.lessons.course import following, whereabouts
from hierviz.teaching.lessons.lesson import Question, Shown
from hierviz.teaching.playground.scenario import Scenario
from hierviz.ui import controls
from hierviz.ui.components import answer_buttons
from hierviz.ui.learn.step_controls import step_controls
from hierviz.ui.learn.student import Student, student_of
from hierviz.ui.learn.writer import writer_of
from hierviz.ui.playground.bench import new_stage
from hierviz.ui.playground.drawing import Easel
from hierviz.ui.playground.state import playground_of
from hierviz.ui.standalone.page import lesson_page
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, notice, refusals

_TO_THE_TOP = "document.querySelector('[data-testid=stMain]').scrollTo(0, 0)"


def lesson_step(tab: Tab) -> None:
    student = student_of(tab)
    assert student.place is not None
    (key, number), lesson, step, now = student.place, student.lesson, student.step, student.now
    with st.container(key="lesson"):
        prose, figures = st.container(key="prose", gap="xsmall"), st.container(gap="xsmall")
    with prose:
        heading(lesson.title, whereabouts(lesson, number))
        st.html(markup.prose(step.text))
        if step.equation:
            st.latex(step.equation)
        with st.container(key="answers", gap="xsmall"):
            if step.question:
                _prediction(student, student.place, step.question, now)
            elif words := step.result(now, now):
                notice(words)
        _turning(tab, student, key, number)
        with st.container(key="to-the-top"):
            st.html(f"<script>{_TO_THE_TOP} // on reaching {key} {number}</script>", unsafe_allow_javascript=True)
    with figures, refusals():
        can_edit = student.is_revealed and "tree" in step.controls
        blocks = step_blocks(step, now, student.picked, is_revealed=student.is_revealed)
        Easel(student, student.edit_tree if can_edit else None).draw(blocks)
        if student.is_revealed:
            step_controls(student)


def _prediction(student: Student, place: tuple[str, int], question: Question, now: Shown) -> None:
    step, answer, exercise = student.step, student.answer, student.step.exercise
    st.html(markup.prose(f"**Predict:** {question.text}"))
    if answer is None:
        answer_buttons(question.answers, str(place), partial(student.predict, place))
        return
    before, yours, (mark, kind) = student.before if exercise else now, question.said(answer), question.marked(answer)
    if exercise and not student.is_done and place in student.found:
        notice([mark, f"When you had done it: {student.found[place]}"], kind)
    elif exercise and not student.is_done:
        notice([yours, f"Now find out. {exercise.task}"])
        with st.container(horizontal=True):
            show, again = partial(student.show_me, place), partial(student.predict_again, place)
            controls.button("Do it for me", show, f"show {place}", type="tertiary", disabled=not before.is_final)
            controls.button("Predict again", again, f"again {place}", type="tertiary")
    elif (before.is_final and now.is_final) or step.holds is None:  # a lecturer's own words wait for no fit
        notice([line for line in (mark, step.result(before, now)) if line], kind)
    else:
        notice([yours, *(student.stage.problems or ["Fitting…"])])


def _turning(tab: Tab, student: Student, key: str, number: int) -> None:
    def open_in_playground() -> None:
        if isinstance(student.state, Scenario):
            playground_of(tab).open(student.state)
            tab.go_to("playground")

    lesson, name, next_lesson = student.lesson, student.name, following(key)
    is_last = number + 1 == len(lesson.steps)
    onward = (key, number + 1) if not is_last else (next_lesson, 0) if next_lesson else None
    label = "Next" if not is_last else "Next lesson" if next_lesson else "Finish"
    with st.container(key="turning", horizontal=True, vertical_alignment="center", gap="xsmall"):
        controls.button("Back", partial(student.go, (key, number - 1) if number else None), f"back {key} {number}")
        looks = "primary" if student.is_done else "secondary"
        controls.button(label, partial(student.go, onward), f"next {key} {number}", type=looks)
        st.space("stretch")
        with st.container(key="icons", horizontal=True, gap="xsmall", width="content"):
            icon = partial(controls.button, type="tertiary")
            if student.is_author:
                icon("Edit", partial(writer_of(tab).open, name, number), icon=":material/edit:", help="Edit this step")
            if isinstance(student.state, Scenario):
                words = "Open in the Playground"
                icon(words, open_in_playground, icon=":material/toys:", help=words)
            words = "Save the lesson as a web page"
            page = partial(lesson_page, lesson, partial(new_stage, tab))
            controls.download(
                words, page, file_name(lesson.title, "lesson", suffix=".html"), type="tertiary", help=words
            )
        controls.button("All lessons", partial(student.go, None), type="tertiary")
