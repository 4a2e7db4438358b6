"""The list of lessons, and a lesson's prose: its step, the prediction, the exercise and the result."""

from functools import partial

import streamlit as st

from hierviz.base.errors import count
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.lessons.lesson import Shown
from hierviz.teaching.playground.scenario import Scenario
from hierviz.ui import controls
from hierviz.ui.learn.pictures import control, pictures
from hierviz.ui.learn.student import Student, student_of
from hierviz.ui.playground.state import playground_of
from hierviz.ui.tab import Tab
from hierviz.ui.words import heading, hint, notice, refusals

_TO_THE_TOP = "document.querySelector('[data-testid=stMain]').scrollTo(0, 0)"


def lesson_list(tab: Tab) -> None:
    student = student_of(tab)
    progress = student.progress
    notice([problem for problem in (student.problem, progress.problem) if problem], "warning")
    with st.container(key="lessons"):
        for number, (key, lesson) in enumerate(LESSONS.items(), start=1):
            n_steps, n_done = len(lesson.steps), sum(own == key for own, _ in progress.done)
            with st.container(border=True, gap="xsmall"):
                st.subheader(f"{number}. {lesson.title}", anchor=key)
                hint(lesson.summary)
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    if n_done == n_steps:
                        controls.button("Start again", partial(student.start_again, key), f"open {key}")
                        hint("✓ Done")
                    else:
                        go = partial(student.go, (key, min(progress.places.get(key, 0), n_steps - 1)))
                        label, looks = ("Go on", "primary") if key in progress.places else ("Start", "secondary")
                        controls.button(label, go, f"open {key}", type=looks)
                        hint(f"{n_done} of {n_steps} done" if n_done else count(n_steps, "step"))


def lesson_step(tab: Tab) -> None:
    student = student_of(tab)
    assert student.place is not None
    (key, number), step, now = student.place, student.step, student.now
    with st.container(key="lesson"):
        prose, figures = st.container(key="prose", gap="xsmall"), st.container(gap="xsmall")
    with prose:
        place = f"Lesson {list(LESSONS).index(key) + 1} · step {number + 1} of {len(LESSONS[key].steps)}"
        heading(LESSONS[key].title, place)
        st.markdown(step.text)
        if step.equation:
            st.latex(step.equation)
        with st.container(key="answers", gap="xsmall"):
            _prediction(student, student.place, now)
        _turning(tab, student, key, number)
        with st.container(key="to-the-top"):
            st.html(f"<script>{_TO_THE_TOP} // on reaching {key} {number}</script>", unsafe_allow_javascript=True)
    with figures, refusals():
        panels = pictures(student, step.pictures if student.answer is not None else step.veiled or step.pictures, now)
        if step.exercise and student.answer is not None:
            control(student, step.exercise.control, panels)


def _prediction(student: Student, place: tuple[str, int], now: Shown) -> None:
    step, answer = student.step, student.answer
    question, exercise = step.question, step.exercise
    st.markdown(f"**Predict:** {question.text}")
    if answer is None:
        for option, words in enumerate(question.answers):
            controls.button(words, partial(student.predict, place, option), f"answer {place} {option}", width="stretch")
        return
    before, yours = student.before if exercise else now, f"You said: {question.answers[answer]}."
    is_right = answer == question.right
    mark = f"✓ {yours} Right." if is_right else f"{yours} The answer: {question.answers[question.right]}."
    if exercise and not student.is_done and place in student.found:
        notice([mark, f"When you had done it: {student.found[place]}"], "good" if is_right else "warning")
    elif exercise and not student.is_done:
        notice([yours, f"Now find out. {exercise.task}"])
        with st.container(horizontal=True):
            show, again = partial(student.show_me, place), partial(student.predict_again, place)
            controls.button("Do it for me", show, f"show {place}", type="tertiary", disabled=not before.is_final)
            controls.button("Predict again", again, f"again {place}", type="tertiary")
    elif before.is_final and now.is_final:
        notice([mark, step.result(before, now)], "good" if is_right else "warning")
    else:
        notice([yours, *(student.stage.problems or ["Fitting…"])])


def _turning(tab: Tab, student: Student, key: str, number: int) -> None:
    def open_in_playground() -> None:
        if isinstance(student.state, Scenario):
            playground_of(tab).open(student.state)
            tab.go_to("playground")

    following = next(iter(list(LESSONS)[list(LESSONS).index(key) + 1 :]), None)
    is_last = number + 1 == len(LESSONS[key].steps)
    onward = (key, number + 1) if not is_last else (following, 0) if following else None
    label = "Next" if not is_last else "Next lesson" if following else "Finish"
    with st.container(key="turning", horizontal=True, vertical_alignment="center", gap="xsmall"):
        controls.button("Back", partial(student.go, (key, number - 1) if number else None), f"back {key} {number}")
        looks = "primary" if student.is_done else "secondary"
        controls.button(label, partial(student.go, onward), f"next {key} {number}", type=looks)
        st.space("stretch")
        if isinstance(student.state, Scenario):
            controls.button(
                "",
                open_in_playground,
                "to-playground",
                icon=":material/toys:",
                type="tertiary",
                help="Open in the Playground",
            )
        controls.button("All lessons", partial(student.go, None), type="tertiary")
