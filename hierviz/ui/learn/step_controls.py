"""The controls under a step's pictures."""

from functools import partial

import streamlit as st

from hierviz.teaching.lessons.controls import CONTROLS, Choice, Stepper
from hierviz.ui import controls
from hierviz.ui.learn.student import Student
from hierviz.ui.words import plain


def step_controls(student: Student) -> None:
    if shown := [CONTROLS[name] for name in student.step.controls if name in CONTROLS]:
        with st.container(horizontal=True, vertical_alignment="center", key="step-controls"):
            for control in shown:
                if isinstance(control, Choice):
                    _choice(student, control)
                else:
                    _stepper(student, control)


def _choice(student: Student, choice: Choice) -> None:
    options, value = choice.options(student.step.start), getattr(student.state, choice.field)
    choose = partial(student.choose, student.place, choice)
    match choice.look:
        case "stops":
            controls.stops(choice.label, value, options, choose)
        case "segments":
            controls.segments(choice.label, value, options, choose)
        case "switch":
            off, on = options
            controls.toggle(choice.label, value == on, lambda is_on: choose(on if is_on else off))


def _stepper(student: Student, stepper: Stepper) -> None:
    last = stepper.last(student.step)
    for label, moves in stepper.strides.items():
        advance = partial(student.advance, student.place, moves, last)
        controls.button(label, advance, f"{label} {student.place}", disabled=student.state.moves >= last)
    restart = partial(student.set, "Started again", student.step.start)
    controls.button("From the start", restart, f"restart {student.place}", type="tertiary")
    plain(stepper.standing(student.state))
