"""The progress bar and the buttons of a run or a comparison."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from hierviz.models.warm_up import is_compiled
from hierviz.runs.job import Job, Status
from hierviz.ui.serving import kernels_ready
from hierviz.ui.session import workspace
from hierviz.ui.text import duration, notice, refusals
from hierviz.workspace.shelf import Shelf

POLL_SECONDS = 0.5
"""Any faster only saturates the browser."""
COMPILING = "First start: compiling the samplers, which takes about half a minute. Later starts skip this."


def is_compiling() -> bool:
    return not kernels_ready.is_set() and not is_compiled()


def wait_for_kernels() -> None:
    """For a page that calls a kernel itself. It would wait for the compiler, and show nothing until then."""

    @st.fragment(run_every=POLL_SECONDS)
    def waiting() -> None:
        if not is_compiling():
            st.rerun()
        notice(COMPILING)

    if is_compiling():
        waiting()
        st.stop()


def live(
    draw: Callable[[], None],
    is_active: Callable[[], bool],
    inputs: Callable[[], object] = tuple,
    *,
    interval: float = POLL_SECONDS,
) -> None:
    """Redraw a part of the page for as long as it is active, and the whole page when that or `inputs` changes."""
    was_active, before = is_active(), inputs()

    @st.fragment(run_every=interval if was_active else None)
    def part() -> None:
        workspace()  # counts as a visit
        if is_active() != was_active or inputs() != before:
            st.rerun()
        draw()

    part()


def standing(job: Job) -> str:
    match job.status:
        case Status.WAITING:
            return "Waiting for its turn"
        case Status.RUNNING:
            left = job.seconds_left
            return (job.describe() or "Starting") + ("" if left is None else f" · about {duration(left)} left")
        case _ if job.is_active:
            return "Scoring"
        case Status.DONE:
            return f"Finished in {duration(job.seconds)} · {job.describe()}"
    return f"{job.status.title()} · {job.describe()}"


def job_controls(job: Job, shelf: Shelf[Any], more: str | None, *, can_resume: bool = True) -> None:
    """`more` labels the button that extends a finished job."""
    bar, buttons = st.columns([2, 3], vertical_alignment="bottom")
    bar.progress(min(max(job.progress, 0.0), 1.0), standing(job))
    running, problems = job.status in (Status.RUNNING, Status.WAITING), st.container()
    actions: list[tuple[str, str, bool, Callable[[], None]]] = [
        ("Pause", "pause", running, lambda: shelf.halt(job, Status.PAUSED)),
        (
            "Resume",
            "play_arrow",
            can_resume and job.status in (Status.PAUSED, Status.STOPPED, Status.FAILED),
            lambda: shelf.start(job),
        ),
        ("Stop and keep", "stop", running or job.status == Status.PAUSED, lambda: shelf.halt(job, Status.STOPPED)),
        (more or "", "add", can_resume and bool(more) and job.status == Status.DONE, lambda: shelf.start(job)),
    ]
    with buttons.container(horizontal=True, horizontal_alignment="right"):
        for label, icon, shown, act in actions:
            if shown and st.button(label, icon=f":material/{icon}:", key=f"{label} {job.id}"):
                with problems, refusals():
                    act()
                    st.rerun()
        with st.popover("Discard", icon=":material/delete:", key=f"discard {job.id}"):
            if st.button("Discard it for good", type="primary", key=f"really discard {job.id}"):
                with problems, refusals():
                    shelf.delete(job.id)
                    st.rerun()
    with problems:
        if job.status == Status.FAILED:
            notice(f"{job.name} failed. {job.error}", "error")
        notice(job.notices, "warning")
