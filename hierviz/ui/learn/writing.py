"""Writing a lesson: its title and steps, one step's words, and that step's pictures."""

from functools import partial
from typing import Any

import streamlit as st

from hierviz.base.errors import InputError, shorten
from hierviz.results.exports.names import file_name
from hierviz.teaching.figures.of_lessons import step_blocks
from hierviz.teaching.lessons import own_file
from hierviz.teaching.lessons.own import CONTROLS, LONGEST, MARK, MOST_ANSWERS, MOST_PICTURES, PICTURES, OwnStep
from hierviz.ui import address, controls
from hierviz.ui.components import autosave
from hierviz.ui.learn.student import student_of
from hierviz.ui.learn.writer import Writer, writer_of
from hierviz.ui.page import live, page_file
from hierviz.ui.playground.bench import new_stage
from hierviz.ui.playground.drawing import Easel
from hierviz.ui.playground.state import playground_of
from hierviz.ui.serving import is_classroom
from hierviz.ui.shared.compiling import wait_for_kernels
from hierviz.ui.standalone.page import lesson_page
from hierviz.ui.tab import Tab
from hierviz.ui.words import hint, notice, refusals


def writing(tab: Tab) -> None:
    writer = writer_of(tab)
    writer.follow_store()
    if writer.state is None:
        notice("No lesson is open. Press Lesson in the Playground to begin one, or Edit on the Learn page.")
        st.page_link(page_file("learn"), label="All lessons", icon=":material/school:")
        return
    step = writer.lesson.steps[writer.number]
    writer.stage.lacks_kernels = wait_for_kernels(step.scenario)
    writer.stage.show(step.scenario, with_repeats="samples" in step.pictures)
    _of_lesson(tab, writer)
    words, pictures = st.columns([2, 3], gap="medium")
    with words, st.container(gap="xsmall", key="draft-words"):
        _words(writer, step)
        autosave("draft-words")
    with pictures, st.container(gap="xsmall"):
        _choices(writer, step)
        live(partial(_pictures, writer, step), lambda: writer.stage.is_active)


def _of_lesson(tab: Tab, writer: Writer) -> None:
    def preview() -> None:
        student_of(tab).preview(writer.name, writer.number)
        tab.go_to("learn")

    def to_playground() -> None:
        playground_of(tab).open(writer.lesson.steps[writer.number].scenario)
        tab.go_to("playground")

    lesson, number = writer.lesson, writer.number
    steps = {n: f"{n + 1}. {shorten(own.text or own.question, 40)}" for n, own in enumerate(lesson.steps)}
    steps[number] = f"{number + 1}. This step"  # its words change as they are typed, which would close the list
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        _title_and_summary(writer)
        controls.select(f"Step, of {len(steps)}", number, steps, writer.show_step, "step to write", width=230)
        with st.container(key="icons", horizontal=True, gap="xxsmall", width="content", wrap=False):
            for label, icon, act, is_possible in (
                ("Move earlier", "arrow_upward", partial(writer.move_step, -1), number > 0),
                ("Move later", "arrow_downward", partial(writer.move_step, 1), number + 1 < len(steps)),
                ("Remove the step", "delete", writer.remove_step, len(steps) > 1),
            ):
                name = f"{label} {writer.history.revision if icon == 'delete' else ''}"
                controls.button(label, act, name, icon=f":material/{icon}:", help=label, disabled=not is_possible)
        about = (
            "Open this step's state there. Change it, and press Lesson to add a step or to replace this one's state."
        )
        controls.button("To the Playground", to_playground, icon=":material/toys:", help=about)
        controls.button("Preview", preview, type="primary", help="Open it as a student who has yet to answer.")
        if (panel := st.popover("Share", key="write.share", on_change="rerun")).open:
            with panel, st.container(width=440):
                _sharing(tab, writer)


def _title_and_summary(writer: Writer) -> None:
    lesson = writer.lesson

    def title_of(typed: str) -> str:
        """Keep the last title while the field is empty, as it is before a new one is typed."""
        return typed if typed.strip() else lesson.title

    def set_title(typed: str) -> None:
        writer.type_about("title", title_of(typed))

    looks: dict[str, Any] = {"max_chars": LONGEST["title"], "placeholder": lesson.title, "width": 240}
    controls.text("Title", lesson.title, set_title, same=title_of, live=True, **looks)
    looks = {"max_chars": LONGEST["summary"], "placeholder": "For the list of lessons"}
    controls.text("Summary", lesson.summary, partial(writer.type_about, "summary"), live=True, **looks)


def _sharing(tab: Tab, writer: Writer) -> None:
    lesson = writer.lesson
    if is_classroom():
        hint("Whoever has this link can take the lesson, with your later changes. Only you can edit it.")
    else:
        hint("This link opens on this computer alone. For students, send a file or serve a class.")
    st.code(address.link_to("learn", {"lesson": writer.name}), language=None)
    with st.container(horizontal=True):
        named = partial(file_name, lesson.title, "lesson")
        about = "Text that you can edit, and open on the Learn page of any hierviz."
        controls.download("Lesson file", partial(own_file.write, lesson), named(suffix=".toml"), help=about)
        page = partial(lesson_page, lesson.to_teach(), partial(new_stage, tab))
        controls.download("Web page", page, named(suffix=".html"), help="One file that needs no server or network.")
        controls.button("Delete the lesson", writer.delete, type="tertiary")


def _words(writer: Writer, step: OwnStep) -> None:
    own = f"{writer.name} {writer.number}"

    def field(label: str, name: str, height: int, about: str) -> None:
        looks = {"height": height, "max_chars": LONGEST[name], "placeholder": about}
        controls.paragraphs(label, getattr(step, name), writer.typist(name), f"{name} {own}", **looks)

    field("Prose", "text", 135, "What should students notice? Put ** about words to make them bold.")
    field("Question", "question", 68, "What should they predict? A step can do without.")
    _answers(writer, step, f"answers {own}")
    field("Explanation", "explanation", 90, "Shown once they have answered.")


def _answers(writer: Writer, step: OwnStep, name: str) -> None:
    def tidy(lines: str) -> str:
        try:
            return step.with_answer_lines(lines).answer_lines
        except InputError:
            return lines

    refused, take = writer.refused_answers, partial(writer.type_answers, writer.number)
    label = f"Answers, one a line, up to {MOST_ANSWERS}. Put {MARK} before the right one"
    looks = {"height": 150, "placeholder": f"The common classes\n{MARK} The rare classes"}
    controls.paragraphs(label, refused.lines if refused else step.answer_lines, take, name, tidy, **looks)
    with st.container():
        if refused:
            notice(f"These answers are not saved yet. {refused.reason}", "warning")
        elif step.question and not step.has_question:
            notice("Students see the question once it has two answers.", "warning")
        elif step.right:
            hint(f"The right answer is “{step.answers[step.right - 1]}”.")
        elif step.answers:
            hint("None is marked, so no answer counts as right or wrong.")


def _choices(writer: Writer, step: OwnStep) -> None:
    def choose(label: str, field: str, options: dict[str, str], **more: object) -> None:
        name = f"{field} {writer.name} {writer.number}"
        controls.multiselect(label, getattr(step, field), options, writer.step_setter(field), name, **more)

    pictures = {name: PICTURES[name].title for name in step.possible_pictures}
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        choose("Pictures", "pictures", pictures, max_selections=MOST_PICTURES)
        choose("Until they answer", "pictures_before", pictures, max_selections=MOST_PICTURES, placeholder="The same")
        choose("Controls", "controls", {name: CONTROLS[name] for name in step.possible_controls}, placeholder="None")


def _pictures(writer: Writer, step: OwnStep) -> None:
    with st.container(key="draft-pictures", gap="xsmall"), refusals():
        pictures, *_slider = step_blocks(step.to_teach(), writer.stage.results(), writer.picked, is_revealed=True)
        Easel(writer).draw([pictures])
