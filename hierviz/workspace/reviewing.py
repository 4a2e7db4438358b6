"""Changes to the labels that were given on review, and what a corrected table keeps of the one before it."""

from dataclasses import replace

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, StaleError
from hierviz.base.history import Step
from hierviz.data.tables.versions import successors
from hierviz.workspace.inputs import Inputs
from hierviz.workspace.setup import KeptRows, Reviews, Setup, Upload

LEAST_FOUND, MOST_GROWTH = 0.9, 2
"""A table is a later version of another if it has this share of its rows, and at most so many times as many."""


def review(now: Inputs, file: str, line: int, name: str | None) -> Step[Setup]:
    """Give a class or a group to the row at a line of the uploaded `file`. None takes its review back."""
    if now.setup.ready is not None or now.upload.file != file or line not in now.table.lines:
        raise StaleError("That row is of another table than the one now in use, so its label was not changed.")
    labels = {own: known for own, known in now.reviews.items() if own != line}
    if name is None:
        return Step(f"Took back the review of line {line:,}", _with_reviews(now, labels))
    if not now.tree.index.get(name):
        raise StaleError("The tree no longer has that class or group, so the row's label was not changed.")
    return Step(f"Labelled line {line:,} as {now.tree.mention([name])}", _with_reviews(now, labels | {line: name}))


def _with_reviews(now: Inputs, labels: dict[int, str]) -> Setup:
    return replace(now.setup, upload=replace(now.upload, reviews=Reviews(now.basis_of_reviews, labels)))


def carried_over(now: Inputs, corrected: Upload) -> Upload:
    """Let a corrected table keep the reviews of the rows whose labels it leaves alone, and the held-out rows."""
    blank = replace(corrected, reviews=Reviews(), held_out=KeptRows())
    earlier = replace(now, setup=replace(now.setup, ready=None))
    later = replace(now, setup=replace(now.setup, ready=None, upload=blank))
    try:
        old, roles, reviews = earlier.table, earlier.columns.roles, earlier.reviews
        held_out = _held_out_lines(earlier)
        kept_for, reviewed_for = earlier.basis_of_held_out, earlier.basis_of_reviews
        new = later.table
    except InputError:
        return blank
    if not set(old.columns) - set(roles.of_classes):
        return blank
    rows = successors(old, new, later.columns.roles.of_classes + roles.of_classes)
    is_found = is_unchanged = rows >= 0
    for name in roles.of_classes:
        before, after = (np.asarray(table.column(name).cells.fill_null(""), dtype=object) for table in (old, new))
        is_unchanged = is_unchanged & (before == after[rows])
    lines = dict(zip(old.lines[is_unchanged].tolist(), new.lines[rows[is_unchanged]].tolist(), strict=True))
    kept = Reviews(reviewed_for, {lines[line]: name for line, name in reviews.items() if line in lines})
    blank = replace(blank, reviews=kept if kept.labels else Reviews())
    if not len(held_out) or is_found.mean() < LEAST_FOUND or len(new.lines) > MOST_GROWTH * len(old.lines):
        return blank
    return replace(blank, held_out=KeptRows.of(kept_for, new.lines[rows[is_found & np.isin(old.lines, held_out)]]))


def _held_out_lines(now: Inputs) -> Array:
    """Return the lines that a random split holds out. There are none if the table cannot be used, or marks its own."""
    try:
        return np.zeros(0) if now.source.is_test is not None else np.asarray(now.data.lines)[now.split.test]
    except InputError:
        return np.zeros(0)
