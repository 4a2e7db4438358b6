"""The list of lessons: the built-in ones, a lecturer's own, and those that a student has opened by a link."""

from contextlib import suppress
from functools import partial
from html import escape

import streamlit as st

from hierviz.base.errors import InputError, count, listing
from hierviz.teaching.lessons import own_file
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.lessons.library import Edition
from hierviz.teaching.lessons.own import OwnLesson, can_copy
from hierviz.ui import controls
from hierviz.ui.learn.student import Student, student_of
from hierviz.ui.learn.writer import writer_of
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, notice


def lesson_list(tab: Tab) -> None:
    student = student_of(tab)
    library, own = student.library, student.library.own()
    problems = [student.problem, student.progress.problem]
    if damaged := library.damaged():
        problems.append(f"A lesson in your workspace cannot be read, and is left as it is: {listing(damaged)}.")
    notice([problem for problem in problems if problem], "warning")

    editions = {}
    for key in (*own, *student.progress.places, *LESSONS):
        with suppress(InputError):
            if edition := library.find(key):
                editions[edition.name] = edition
    with st.container(key="lessons"):
        for name in (name for name in editions if name not in LESSONS):
            _card(tab, student, editions[name], editions[name].lesson.title, is_own=name in own)
        for number, name in enumerate(LESSONS, start=1):
            _card(tab, student, editions[name], f"{number}. {LESSONS[name].title}", is_own=False)
        with st.container(border=True, gap="xsmall"):
            _writing(tab, student)


def _card(tab: Tab, student: Student, edition: Edition, title: str, *, is_own: bool) -> None:
    (name, key, lesson), progress = edition, student.progress
    n_steps, n_done = len(lesson.steps), sum(own == key for own, _ in progress.done)
    with st.container(border=True, gap="xsmall"):
        st.html(f"<h3>{escape(title)}</h3>")
        hint(lesson.summary)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            if n_done == n_steps:
                controls.button("Review", partial(student.go, (key, 0)), f"open {key}")
                hint("✓ Done")
                question = f"Erase your answers to “{lesson.title}”, and start again?"
                ask = partial(tab.tell, question, "Erase them", partial(student.start_again, key))
                controls.button("Start again", ask, f"again {key}", type="tertiary")
            else:
                go = partial(student.go, (key, min(progress.places.get(key, 0), n_steps - 1)))
                label, looks = ("Go on", "primary") if key in progress.places else ("Start", "secondary")
                controls.button(label, go, f"open {key}", type=looks)
                hint(f"{n_done} of {n_steps} done" if n_done else count(n_steps, "step"))
            if is_own:
                controls.button("Edit", partial(writer_of(tab).open, name), f"edit {name}", type="tertiary")


def _writing(tab: Tab, student: Student) -> None:
    def copy(name: str) -> None:
        writer_of(tab).open(student.library.add(OwnLesson.copy_of(LESSONS[name])))

    def open_file(_name: str, raw: bytes) -> None:
        student.go((student.library.add(own_file.from_bytes(raw)), 0))

    st.html("<h3>Your own lesson</h3>")
    hint("Set up the Playground and press Lesson there, or start from one of these.")
    with st.popover("Copy or open", key="learn.own"), st.container(width=420):  # filled first, to open where it fits
        copies = {name: lesson.title for name, lesson in LESSONS.items() if can_copy(lesson)}
        controls.select("Copy a lesson", None, copies, copy)
        hint("These are the lessons made of Playground states. A copy loses its equations, exercises and results.")
        controls.uploader("Open a lesson's file", open_file, own_file.LARGEST)
