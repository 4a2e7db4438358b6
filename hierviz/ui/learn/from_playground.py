"""Making what the Playground shows into a step of a lesson."""

from dataclasses import replace

import streamlit as st

from hierviz.teaching.lessons.own import OwnStep
from hierviz.ui import controls
from hierviz.ui.learn.writer import writer_of
from hierviz.ui.playground.state import Playground
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint


def into_a_lesson(tab: Tab, play: Playground) -> None:
    writer, own = writer_of(tab), writer_of(tab).library.own()
    lessons = {name: lesson.title for name, lesson in own.items()} | {"": "A new lesson"}
    name, choose = controls.view_choice("lesson to write", lessons)
    hint("What you see becomes a step of a lesson. Next you write its prose and its question.")
    if own:
        controls.select("Lesson", name, lessons, choose)
    with st.container(horizontal=True, gap="xsmall"):
        controls.button("Add as a step", lambda: writer.add_step(name, _as_step(play)), type="primary")
        if name and name == writer.name:
            number = min(tab.view.get("step to write", 0), len(own[name].steps) - 1)
            label = f"Replace the state of step {number + 1}"
            controls.button(label, lambda: writer.replace_state(name, number, _as_step(play)))


def _as_step(play: Playground) -> OwnStep:
    scenario, picture = replace(play.scenario, hidden=()), play.picture
    return OwnStep(scenario, (picture or "tree", "scores", "maps"), controls=("τ",), viewing=play.viewing).tidied()
