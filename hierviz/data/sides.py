"""A column that says which rows train, and which are held out."""

from collections.abc import Mapping

import numpy as np

from hierviz.arrays import Array
from hierviz.data.table import Table
from hierviz.errors import InputError, count, listing
from hierviz.notices import Notice, Remedy

TRAIN, TEST, VALIDATION = "train", "test", "validation"
WORDS = dict.fromkeys(("train", "training"), TRAIN) | dict.fromkeys(("test", "testing", "holdout"), TEST)
WORDS |= dict.fromkeys(("val", "valid", "validation"), VALIDATION)
USES_OF_VALIDATION = {"unused": "were set aside", TRAIN: "train too", TEST: "are scored with the test rows"}


def read_sides(table: Table, name: str, rows: Array, validation: str) -> tuple[Array, Array, list[Notice]]:
    """The rows that are in use, and which of those are held out. `validation` says what validation rows are for."""
    sides, notices = _sides(table, name, rows), []
    if n_validation := int((sides == VALIDATION).sum()):
        marked = f"The {count(n_validation, 'row')} that {listing([name])} marks for validation"
        if validation == "unused" and TEST not in sides:
            validation, words = TEST, f"{marked} are held out and scored, as it marks none for testing."
        else:
            words = f"{marked} {USES_OF_VALIDATION[validation]}."
        notices.append(Notice(words, "info", [name], {Remedy.VALIDATION: "You can choose what they are for."}))
        sides[sides == VALIDATION] = validation
    if TRAIN not in sides:
        raise InputError(f"Column {listing([name])} marks no row for training.")
    is_used = sides != "unused"
    return rows[is_used], sides[is_used] == TEST, notices


def _sides(table: Table, name: str, rows: Array) -> Array:
    """Words, or yes and no under a name that says which side is meant."""
    meanings: Mapping[str, str] = WORDS
    if ("test" in name.casefold()) != ("train" in name.casefold()):
        yes, no = (TEST, TRAIN) if "test" in name.casefold() else (TRAIN, TEST)
        meanings = (
            WORDS | dict.fromkeys(("1", "1.0", "true", "yes"), yes) | dict.fromkeys(("0", "0.0", "false", "no"), no)
        )
    words = [word.casefold() for word in table.column(name).cells.take(rows).to_pylist()]
    for row, word in zip(rows, words, strict=True):
        if word not in meanings:
            raise InputError(
                f"Column {listing([name])} has {listing([word])} in row {table.lines[row]}, not “train” or “test”."
            )
    return np.array([meanings[word] for word in words], dtype=object)
