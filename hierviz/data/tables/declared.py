"""A column read as what a person says it holds, or as what it held in training, whatever its cells suggest."""

from dataclasses import dataclass

import numpy as np

from hierviz.base.errors import InputError, listing
from hierviz.data.tables.columns import Column, with_dates, with_numbers
from hierviz.data.tables.dates import ORDERS, Dates
from hierviz.data.tables.units import find_units


@dataclass(frozen=True)
class Conventions:
    """What is known of how a file writes its values."""

    decimal: str | None = None
    """The decimal mark as the user chose it, like `date_order`."""
    date_order: str | None = None
    usual_decimal: str | None = None
    """The decimal mark as other cells show it. It settles only what a column's own leave open."""
    delimiter: str | None = None


def as_measurements(column: Column, known: Conventions, unit: str | None = None) -> Column:
    """Read numbers, with words as strays. A `unit` of None is the one that the cells have, and "" is none."""
    if column.holds_plain_numbers:
        return column
    found = list(find_units(column.cells, even_codes=True)) if unit != "" else []
    if unit is None and len(found) > 1:
        raise InputError(f"Column {listing([column.name])} mixes the units {listing(found)}. Convert them to one.")
    if others := [other for other in found if unit and other != unit]:
        raise InputError(
            f"Column {listing([column.name])} was in {listing([unit])} in training, but here it has {listing(others)}. "
            "Convert those values."
        )
    unit = unit or next(iter(found), "")
    if not unit and column.numbers is not None and not column.unit and not column.date_order:
        return column
    plain = Column(column.name, column.stored, None, unit=unit)
    return with_numbers(plain, known.decimal, known.usual_decimal, known.delimiter)


def as_dates(column: Column, known: Conventions, trained_order: str | None = None) -> Column:
    """Read dates. The order of day and month is the user's, else that of training, else what the cells show."""
    dates = Dates.of(column.cells, even_codes=True)
    order = known.date_order or (trained_order if trained_order in ORDERS else None)
    if order and not known.date_order and dates.evident_order not in (None, order):
        row = int((dates.is_date & np.isnan(dates.years[order])).argmax())
        raise InputError(
            f"Column {listing([column.name])} had the {ORDERS[order]} in training, but here it has "
            f"{listing([column.cells[row].as_py()])}. Choose the order of dates, or write them as 2023-01-14."
        )
    return with_dates(Column(column.name, column.stored, None), dates, order)


def as_in_training(column: Column, known: Conventions, date_order: str | None, unit: str, *, lenient: bool) -> Column:
    """Read a numeric feature as in training. Unless `lenient`, refuse a column that mostly holds something else."""
    read = as_dates(column, known, date_order) if date_order else as_measurements(column, known, unit)
    assert read.numbers is not None
    is_mostly_words = len(read.strays) > np.count_nonzero(~np.isnan(read.numbers))
    if column.unit and not unit:
        now = f"numbers in {listing([column.unit])}. If that was their unit, remove it"
    elif column.date_order and not date_order:
        now = "dates"
    elif is_mostly_words and (not lenient or (date_order and column.holds_plain_numbers)):
        now = f"text, such as {listing([column.cells[int(read.strays[0])].as_py()])}"
    else:
        return read
    held = "dates" if date_order else "numbers"
    raise InputError(f"Column {listing([column.name])} held {held} in training, but here it holds {now}.")


def as_declared(column: Column, known: Conventions, *, is_date: bool) -> Column:
    read = as_dates(column, known) if is_date else as_measurements(column, known)
    if read.numbers is None or np.isnan(read.numbers).all():
        kind = "dates, such as 2023-01-14" if is_date else "numbers"
        raise InputError(f"Column {listing([column.name])} holds no {kind}. Take it as something else.")
    return read
