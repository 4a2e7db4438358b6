"""What runs and comparisons share on a page: choosing one, its progress, its buttons, and whether it is stale."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from hierviz.base.errors import InputError, listing
from hierviz.jobs.job import Job, Status
from hierviz.ui import controls
from hierviz.ui.page import POLL_SECONDS, live, placeholder
from hierviz.ui.shared.compiling import is_compiling
from hierviz.ui.tab import Tab
from hierviz.ui.words import duration, heading, hint, notice, plain, refusals
from hierviz.workspace import comparing, named_trees
from hierviz.workspace.shelf import Kept, Shelf


def chosen_key(tab: Tab, shelf: Shelf[Any]) -> str | None:
    """Return the job that this tab looks at. It stays on it when another tab adds a newer one."""
    tab.view[shelf.noun] = controls.viewed(tab, shelf.noun, list(shelf.cards()))
    return tab.view[shelf.noun]


def chosen(tab: Tab, shelf: Shelf[Kept]) -> Kept | None:
    if key := chosen_key(tab, shelf):
        with refusals():
            return shelf.open(key)
    return None


def follow_chosen(
    tab: Tab,
    shelf: Shelf[Kept],
    draw: Callable[[Tab, Kept | None], None],
    interval: float = POLL_SECONDS,
    follow_up: Callable[[Kept], None] = lambda job: None,
) -> None:
    """Draw the chosen job live. Each redraw looks it up again, as Streamlit can run a timer from an earlier draw.

    A job at rest is given to `follow_up`, in the same breath as it is found so, lest the page stop following it.
    """

    def is_active() -> bool:
        with suppress(InputError):  # `chosen` says why a job cannot be opened
            if key := chosen_key(tab, shelf):
                if (job := shelf.open(key)).is_active:
                    return True
                follow_up(job)
                return job.has_follow_ups or is_compiling()
        return is_compiling()

    live(lambda: draw(tab, chosen(tab, shelf)), is_active, interval=interval)


def picker(tab: Tab, shelf: Shelf[Any], width: int = 260, **options: Any) -> None:
    if titles := {key: card.title for key, card in shelf.cards().items()}:
        look = partial(tab.look, shelf.noun)
        controls.select(shelf.noun.title(), chosen_key(tab, shelf), titles, look, width=width, **options)


def staleness(tab: Tab, job: Job) -> None:
    changed = tab.now.changed_since(job)
    if not changed and named_trees.have_changed_since(tab.now, job):
        changed = ["further trees"]
    if not changed and comparing.rivals_have_changed_since(tab.now, job):
        changed = ["rival trees"]
    if changed:
        parts = " and ".join(f"the {part}" for part in changed)
        notice(f"Stale: this was not made with {parts} now in use.", "warning")


def standing(job: Job) -> str:
    match job.status:
        case Status.WAITING:
            return "Waiting for its turn"
        case Status.RUNNING:
            left, doing = job.seconds_left, job.describe() or "Starting"
            return doing if left is None or left < 1 else f"{doing} · about {duration(left)} left"
        case _ if job.is_active:
            return "Scoring"
        case Status.DONE:
            return f"Finished in {duration(job.seconds)} · {job.describe()}"
    return f"{job.status.title()} · {job.describe()}"


def wait_for(job: Job) -> None:
    """Show where a job stands, until it comes to rest."""
    placeholder(lambda: hint(f"{standing(job)}…"), lambda: job.is_active)


def job_controls(
    tab: Tab,
    job: Job,
    shelf: Shelf[Any],
    about: str,
    going_on: Callable[[], None],
    stopping: Callable[[], None] | None = None,
) -> None:
    """Show a job's progress and buttons. `going_on` draws one that takes it further, and `stopping` replaces Stop."""

    def halt(status: Status) -> None:
        shelf.halt(shelf.open(job.id), status)

    title, bar, buttons = st.columns([9, 5, 7], vertical_alignment="center")
    with title:
        heading(job.name, about)
    bar.progress(min(max(job.progress, 0.0), 1.0), standing(job))
    is_running = job.status in (Status.RUNNING, Status.WAITING)
    with buttons.container(horizontal=True, horizontal_alignment="right"):
        if is_running:
            controls.button("Pause", partial(halt, Status.PAUSED), f"pause {job.id}", icon=":material/pause:")
        else:
            going_on()
        can_stop = is_running or job.status == Status.PAUSED
        if can_stop and stopping:
            stopping()
        elif can_stop:
            controls.button("Stop and keep", partial(halt, Status.STOPPED), f"stop {job.id}", icon=":material/stop:")
        delete_button(tab, shelf, job.id, "Discard")
    with st.container():
        if job.status == Status.FAILED:
            notice(f"{job.name} failed. {job.error}", "error")
        notice([*job.notices, *filter(None, [job.save_problem])], "warning")


def resume(shelf: Shelf[Any], key: str) -> None:
    shelf.start(shelf.open(key))


def delete_button(tab: Tab, shelf: Shelf[Any], key: str, verb: str) -> None:
    """Offer to delete a job. It asks first, so that the second half of a double click cannot reach the next one."""
    if (card := shelf.cards().get(key)) is None:
        return

    def restore() -> None:
        shelf.restore(key)
        tab.look(shelf.noun, key)
        tab.tell(f"Restored {listing([card.title])}.")

    def delete() -> None:
        shelf.delete(key)
        tab.note_deletion(f"Deleted {listing([card.title])}.", restore)

    with st.popover(verb, icon=":material/delete:", key=f"{verb} {key}"):
        plain(f"{verb} {listing([card.title])}? You can undo this.")
        controls.button(f"{verb} it", delete, f"really {verb} {key}", type="primary")
