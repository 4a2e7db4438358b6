"""Short lessons that open in the Playground."""

from functools import partial

import streamlit as st

from hierviz.playground.lessons import LESSONS, Lesson
from hierviz.ui import controls
from hierviz.ui.page import open_page
from hierviz.ui.sections.playground_state import playground_of

tab = open_page("learn", playground_of)


def open_lesson(lesson: Lesson) -> None:
    playground_of(tab).open(lesson.scenario)
    tab.go_to("playground")


cells = [cell for _ in range(0, len(LESSONS), 2) for cell in st.columns(2, border=True)]

for number, (cell, (key, lesson)) in enumerate(zip(cells, LESSONS.items(), strict=False), start=1):
    with cell:
        st.subheader(f"{number}. {lesson.question}", anchor=key)
        st.markdown(lesson.text)
        st.latex(lesson.equation)
        st.caption(f"**Try:** {lesson.exercise}")
        controls.button("Open in the Playground", partial(open_lesson, lesson), key, icon=":material/toys:")
