"""Short lessons that open in the Playground."""

import streamlit as st

from hierviz.playground.lessons import LESSONS
from hierviz.ui.session import open_page, page_file
from hierviz.ui.views import playground_state

open_page()
cells = [cell for _ in range(0, len(LESSONS), 2) for cell in st.columns(2, border=True)]

for number, (cell, (key, lesson)) in enumerate(zip(cells, LESSONS.items(), strict=False), start=1):
    with cell:
        st.subheader(f"{number}. {lesson.question}", anchor=key)
        st.markdown(lesson.text)
        st.latex(lesson.equation)
        st.caption(f"**Try:** {lesson.exercise}")
        if st.button("Open in the Playground", key=key, icon=":material/toys:"):
            playground_state.adopt(lesson.scenario)
            st.switch_page(page_file("playground"))
