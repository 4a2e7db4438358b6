"""A column that says which rows train, and which are held out."""

import numpy as np

from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, count, listing
from hierviz.base.notices import Notice, Remedy
from hierviz.data.tables.levels import spelling
from hierviz.data.tables.table import Column, Table

TRAIN, TEST, VALIDATION = "train", "test", "validation"
WORDS = dict.fromkeys(("train", "training"), TRAIN) | dict.fromkeys(("test", "testing", "holdout"), TEST)
WORDS |= dict.fromkeys(("val", "valid", "validation"), VALIDATION)
USES_OF_VALIDATION = {"unused": "were set aside", TRAIN: "train too", TEST: "are scored with the test rows"}


def read_sides(
    table: Table, name: str, rows: Array, validation: str, test_value: str | None
) -> tuple[Array, Array, list[Notice]]:
    """Return the rows in use, and which of those are held out. `validation` says what validation rows are for."""
    sides, notices = _sides(table, name, rows, test_value), []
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


def names_its_sides(column: Column) -> bool:
    """Return whether a column's values name the sides, so that nobody need say which marks the test rows."""
    return {_word(value) for value in column.text().categories} <= _usual_meanings(column.name).keys()


def is_marked_as_test(table: Table, name: str, test_value: str | None) -> Array:
    """Mark the test rows, whatever the column has in the others."""
    meanings, cells = (
        _usual_meanings(name) if test_value is None else {_word(test_value): TEST},
        table.column(name).text(),
    )
    return np.asarray(cells.isin([value for value in cells.categories if meanings.get(_word(value)) == TEST]))


def _sides(table: Table, name: str, rows: Array, test_value: str | None) -> Array:
    cells = table.column(name).cells.take(rows).dictionary_encode()
    values, codes = cells.dictionary.to_pylist(), cells.indices.to_numpy()
    words, meanings = [_word(value) for value in values], _usual_meanings(name)
    if test_value is not None:
        if _word(test_value) not in words:
            raise InputError(f"Column {listing([name])} has no {listing([test_value])}. It has {listing(values)}.")
        meanings = {word: VALIDATION if WORDS.get(word) == VALIDATION else TRAIN for word in words if word}
        meanings |= {_word(test_value): TEST}
    for code, word in enumerate(words):
        if word not in meanings:
            line = table.lines[rows[codes == code][0]]
            found = f"Column {listing([name])} has {listing([values[code]])} in row {line}"
            advice = "Choose the test value, which marks the held-out rows." if word else "Fill it in."
            raise InputError(f"{found}, not “train” or “test”. {advice}")
    return np.array([meanings[word] for word in words], dtype=object)[codes]


def _usual_meanings(name: str) -> dict[str, str]:
    """Return the sides by their words, and by yes and no under a name that says which side is meant."""
    if ("test" in name.casefold()) == ("train" in name.casefold()):
        return WORDS
    yes, no = (TEST, TRAIN) if "test" in name.casefold() else (TRAIN, TEST)
    return WORDS | dict.fromkeys(("1", "true", "yes"), yes) | dict.fromkeys(("0", "false", "no"), no)


def _word(value: str) -> str:
    return (spelling(value) or "").casefold()
