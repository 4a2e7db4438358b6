"""The rows in use, classified: which can be accepted, which labels are in doubt, and the table to review them in."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from hierviz.analysis.evaluation.acceptance import Acceptance
from hierviz.analysis.evaluation.suspects import Suspects
from hierviz.base.errors import InputError, count, listing
from hierviz.jobs.job import Job
from hierviz.jobs.runs.findings import cautions
from hierviz.jobs.runs.refits import suspects_of
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.results.exports.classified import Classified, reviewed_csv
from hierviz.results.exports.names import file_name
from hierviz.results.exports.review import Queue
from hierviz.ui import controls
from hierviz.ui.components import review_table
from hierviz.ui.page import page_file
from hierviz.ui.shared import accuracy
from hierviz.ui.tab import Tab
from hierviz.ui.words import grid, heading, hint, lead_sentence, notice, notices
from hierviz.workspace import reviewing
from hierviz.workspace.classifying import Classifying
from hierviz.workspace.following_up import is_at_rest

PAGE = 50
OPEN, ACCEPTED, DOUBTFUL, DONE = "open", "accepted", "doubtful", "done"
_TITLES = {OPEN: "To review", ACCEPTED: "Accepted", DOUBTFUL: "Doubtful labels", DONE: "Reviewed"}
_OF_DOUBTS = "A model that never saw the row finds its label unlikely. For the first, it is surest of another class."
_TO_ACCEPT_MORE = "To accept more, ask for less, or review some rows and fit again."
_OF_SCORES = "Held-out rows stay held out, and are scored by the file's labels."


def is_of_upload(tab: Tab, run: Run) -> bool:
    """Return whether the run was fitted to the labelled rows of the table in use."""
    return tab.now.setup.ready is None and set(tab.now.changed_since(run)).isdisjoint({"data", "set-up"})


def seek(tab: Tab, run: Run) -> tuple[Classifying | None, Job | None]:
    """Start what this part needs. Return the work on the rows without labels, and that on the folds."""
    if not is_at_rest(run) or not run.fitted.gives_probabilities:
        return None, None
    has_rows = is_of_upload(tab, run) and len(tab.now.rows_without_class)
    classifying = tab.space.follow_ups.classify(run, tab.now.table, tab.now.rows_without_class) if has_rows else None
    return classifying, tab.space.follow_ups.seek_folds(run)


def rows(tab: Tab, run: Run, snapshot: Snapshot) -> None:
    if not snapshot.fitted.gives_probabilities:
        return hint("This model gives no probabilities, so it cannot say which rows are in doubt.")
    classifying, folds = seek(tab, run)
    classified = classifying.result if classifying else None
    suspects = snapshot.cached("suspects", run.out_of_fold, partial(suspects_of, run, snapshot))
    is_waiting = folds is not None and folds.is_active
    with st.container(gap="xsmall"):
        acceptance = _acceptance(tab, run, classified, is_waiting=is_waiting) if classifying else None
        if classifying and classifying.is_active:
            st.progress(classifying.progress, classifying.describe())
        elif folds and is_waiting:
            accuracy.folds_progress(folds)
        notice([job.error for job in (classifying, folds) if job and job.error], "error")
        notices([own for own in classified.notices if own.kind == "warning"] if classified else [])
        if not classifying:
            _about_new_rows(tab, run)
    if not is_of_upload(tab, run):
        return _suspects_alone(run, suspects)
    if is_waiting or (classifying and classifying.is_active):
        return None
    with st.container(gap="xsmall"):
        _review(tab, run, _queues(tab, run, classified, acceptance, suspects))
    return _downloads(tab, run, classified, acceptance)


def _acceptance(tab: Tab, run: Run, classified: Classified | None, *, is_waiting: bool) -> Acceptance | None:
    with st.container(horizontal=True, vertical_alignment="center"):
        accuracy.accuracy_control(tab)
        if classified is None or is_waiting:
            return None
        try:
            found = accuracy.acceptance(tab, run)
        except InputError as error:
            notice(str(error), "warning")
            return None
        if not found.is_met:
            notice(found.grounds, "warning")
            return found
        is_accepted = classified.is_accepted(found)[~np.isin(classified.lines, list(tab.now.reviews))]
        n_accepted, n_open = int(is_accepted.sum()), len(is_accepted)
        lead_sentence(found.outcome(n_accepted, n_open) if n_open else "You have reviewed every row.")
    hint(f"{found.grounds} {_TO_ACCEPT_MORE}" if n_accepted < n_open / 2 else found.grounds)
    return found


def _about_new_rows(tab: Tab, run: Run) -> None:
    words = "Every row has a label. Rows that you leave without one are classified here."
    if tab.now.setup.ready is None and not is_of_upload(tab, run):
        words = "This run is of other data than the table in use. Press Fit to classify that table's rows."
    with st.container(horizontal=True, vertical_alignment="center"):
        hint(words)
        st.page_link(page_file("runs"), label="Classify another file", icon=":material/arrow_forward:")


def _suspects_alone(run: Run, suspects: Suspects | None) -> None:
    """List the doubtful labels of rows that cannot be reviewed, such as an example's."""
    if suspects is None or run.data is None:
        return
    heading(_TITLES[DOUBTFUL], f"{_OF_DOUBTS} Labels can be changed here only in a table that you upload.")
    own = {"row": suspects.rows + 1} if run.data.lines is None else {"line in the file": run.data.lines[suspects.rows]}
    own |= {"label": run.data.y.to_numpy()[suspects.rows], "label's probability": suspects.label_probability}
    grid(pd.concat([pd.DataFrame(own), suspects.shortlist.table(run.fitted.hierarchy)], axis=1))


def _queues(
    tab: Tab, run: Run, classified: Classified | None, acceptance: Acceptance | None, suspects: Suspects | None
) -> dict[str, Queue]:
    now, queues = tab.now, {}
    if classified is not None:
        no_labels = np.full(len(classified.rows), "", dtype=object)
        whole = Queue(classified.rows, classified.confidence, no_labels, classified.shortlist)
        is_accepted = classified.is_accepted(acceptance)
        queues = {OPEN: whole.take(~is_accepted), ACCEPTED: whole.take(is_accepted)}
    if suspects is not None:
        data = now.as_given[0]  # whose rows come first in the run's data too
        positions = pd.Index(now.table.lines).get_indexer(np.asarray(data.lines)[suspects.rows])
        labels = data.y.to_numpy()[suspects.rows]
        queues[DOUBTFUL] = Queue(positions, suspects.label_probability, labels, suspects.shortlist)
    return queues


def _review(tab: Tab, run: Run, queues: dict[str, Queue]) -> None:
    if not queues:
        return None
    now, table, reviews = tab.now, tab.now.table, tab.now.reviews
    everything = Queue.joined(list(queues.values()))
    queues[DONE] = everything.take(np.isin(table.lines[everything.rows], list(reviews)))
    sizes = {name: len(queue if name == DONE else queue.without(table, reviews)) for name, queue in queues.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = controls.view_tabs("Rows to show", {name: _TITLES[name] for name in queues})
        hint(" · ".join(f"{_TITLES[name]}: {n:,}" for name, n in sizes.items()))
        queue, start = _place(tab, run, kind, queues[kind])
    if not len(queue):
        return hint("There are none.")
    tree, file = run.fitted.hierarchy, now.upload.file
    columns = [*run.data.text_columns, *run.fitted.encoder.columns] if run.data else run.fitted.encoder.columns
    shown = [table.column(name).name for name in dict.fromkeys(columns)]
    entries = queue.page(start, PAGE).entries(table, shown, tree, reviews)

    def choose(of_file: str, line: int, name: str | None) -> None:
        tab.change(reviewing.review, of_file, line, name)

    review_table(entries, now.tree, file, (run.id, kind, start), choose)
    hint(f"{_OF_DOUBTS} {_OF_SCORES}" if kind == DOUBTFUL else f"Least sure first. {_OF_SCORES}")
    if lost := {name for name in reviews.values() if name not in now.tree.index}:
        notice(f"No fit uses the rows that you labelled {listing(sorted(lost))}, which the tree now lacks.", "warning")
    return None


def _place(tab: Tab, run: Run, kind: str, queue: Queue) -> tuple[Queue, int]:
    """Show the buttons that turn the page. Rows that are reviewed meanwhile stay in place, so that nothing shifts."""
    of_list, hidden, start = tab.held.get("review place", (None, (), 0))
    if of_list != (run.id, kind):
        hidden, start = () if kind == DONE else tuple(tab.now.reviews), 0
    queue = queue.without(tab.now.table, hidden)
    start = min(start, max(len(queue) - 1, 0) // PAGE * PAGE)
    tab.held["review place"] = ((run.id, kind), hidden, start)
    for label, to in (("Previous", start - PAGE), ("Next", start + PAGE)) if len(queue) > PAGE else ():
        turn = partial(tab.held.__setitem__, "review place", ((run.id, kind), hidden, to))
        controls.button(f"{label} {PAGE}", turn, f"{label} rows", type="tertiary", disabled=not 0 <= to < len(queue))
    return queue, start


def _downloads(tab: Tab, run: Run, classified: Classified | None, acceptance: Acceptance | None) -> None:
    now = tab.now
    with st.container(horizontal=True):
        if classified is not None:
            make = partial(classified.csv, acceptance, now.reviews, cautions(run))
            name = file_name(now.upload.name, run.name, "classified", suffix=".csv")
            meaning = f"The {count(len(classified.rows), 'row')} without labels, each with its status and top five."
            controls.download("Classified rows", make, name, type="primary", help=meaning)
            make = partial(classified.whole_csv, acceptance, now.reviews, now.as_given[0], cautions(run))
            name = file_name(now.upload.name, run.name, "all rows", suffix=".csv")
            controls.download("All rows", make, name, help="Every row with its class, and where that came from.")
        make, name = partial(reviewed_csv, now.table, now.columns.roles, now.reviews), now.upload.name
        meaning = "Your table with the labels that you gave here, and none of the model's. It can be uploaded again."
        file = file_name(name, "reviewed", suffix=".csv")
        controls.download("Table with your labels", make, file, disabled=not now.reviews, help=meaning)
