"""A table's columns: their names, and whether they hold numbers, dates or text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.base.arrays import Array
from hierviz.base.errors import listing
from hierviz.base.notices import Notice
from hierviz.base.text import tidy
from hierviz.data.cells.parquet import as_text
from hierviz.data.tables.dates import SELF_EVIDENT, Dates, mostly_look_like_dates
from hierviz.data.tables.numbers import SPREADSHEET_ERRORS, Spelling
from hierviz.data.tables.prose import MANY_LEVELS
from hierviz.data.tables.units import find_units, without_unit

_SAMPLE_CELLS = 200


@dataclass(frozen=True)
class Column:
    name: str
    stored: pa.Array
    """Text, or the numbers of a file that has types."""
    numbers: Array | None
    """The values, or None for a text column. Dates are counted in years."""
    strays: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    """The rows of a numeric column that hold something else."""
    doubt: int | None = None
    """A row like 1,234, where nothing in the file tells decimals from thousands, or like 01/02/2023."""
    unnamed: bool = False
    percentages: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    """The rows whose number has a per cent sign."""
    unit: str = ""
    """What is written after its numbers."""
    date_order: str | None = None
    """The order of day and month, or None unless it holds dates."""

    @property
    def holds_plain_numbers(self) -> bool:
        return self.numbers is not None and not (len(self.strays) or self.unit or self.date_order)

    @property
    def kind_of_values(self) -> str:
        return "dates" if self.date_order else "numbers"

    @property
    def cells(self) -> pa.Array:
        """The text as it stands."""
        return as_text(self.stored)

    def text(self) -> pd.Categorical:
        """Return tidied text, with empty cells missing."""
        encoded = self.cells.dictionary_encode()
        tidied = map(tidy, encoded.dictionary.to_pylist())
        names = [name if name and name.lower() not in SPREADSHEET_ERRORS else None for name in tidied]
        codes, distinct = pd.factorize(np.array(names, dtype=object), sort=True)
        return pd.Categorical.from_codes(codes[encoded.indices.to_numpy()], pd.Index(distinct))


def named_columns(names: Sequence[str], values: Sequence[pa.Array]) -> tuple[list[Column], list[Notice]]:
    """Return columns of text, each under a name of its own. One with no name goes by its position."""
    columns, renamed = [], {}
    taken, copies = set(names), dict.fromkeys(names, 0)
    for position, (name, stored) in enumerate(zip(names, values, strict=True), start=1):
        copies[name] += 1
        own_name = name
        if not name or copies[name] > 1:
            own_name = f"{name} ({copies[name]})" if name else f"column {position}"
            while own_name in taken:
                own_name += "′"
            taken.add(own_name)
        if name and own_name != name:
            renamed[own_name] = name
        columns.append(Column(own_name, stored, None, unnamed=not name))
    if not renamed:
        return columns, []
    repeated = listing(dict.fromkeys(renamed.values()))
    text = f"More than one column is named {repeated}. All were kept, the later ones as {listing(renamed)}."
    return columns, [Notice(text, "warning", renamed)]


def with_stored_numbers(column: Column, decimal: str | None = None, date_order: str | None = None) -> Column:
    """Type a column of a file or frame with types. Text is read as a CSV's is, but plain digits are codes."""
    if pa.types.is_dictionary(column.stored.type):
        return replace(column, stored=column.cells)
    if pa.types.is_string(column.stored.type):
        if pc.all(pc.match_substring_regex(column.stored, r"^\d*$")).as_py():
            return column
        [spelt], _ = with_spelled_numbers([replace(column, unnamed=False)], decimal, date_order)
        return spelt
    values = column.stored
    if values.type != pa.float64():
        values = values.cast(pa.string()).cast(pa.float64())  # through text, so that a 32-bit 0.1 stays 0.1
    return replace(column, numbers=values.to_numpy(zero_copy_only=False))


def with_spelled_numbers(
    columns: Sequence[Column],
    decimal: str | None,
    date_order: str | None,
    *,
    is_text_file: bool = True,
    delimiter: str | None = None,
) -> tuple[list[Column], str]:
    """Return the columns that are in use, and the file's decimal mark.

    A column's own cells settle its mark where they can. Otherwise the other columns do.
    """
    typed: list[Column] = []
    evidence, unsettled = set(), []
    for column in columns:
        spelling = _spelling(column)
        if column.unnamed and spelling.missing.all():
            continue
        if not spelling.is_numeric:
            column, spelling = _with_dates_or_unit(column, spelling, date_order)
        if spelling.is_numeric:
            if spelling.evident_mark:
                evidence.add(spelling.evident_mark)
            elif not decimal and any(spelling.first_with(sign) is not None for sign in ".,"):
                unsettled.append(len(typed))
            column = _read_with(column, spelling, decimal or spelling.evident_mark or ".")
        typed.append(column)

    usual = decimal or ("," if evidence == {","} and is_text_file else ".")
    for position in unsettled:  # spelt out again, because keeping every spelling would double the memory
        column = typed[position]
        typed[position] = _settled(column, _spelling(column), usual, evidence, delimiter, is_text_file=is_text_file)
    return typed, usual


def with_numbers(column: Column, decimal: str | None, usual: str | None = None, delimiter: str | None = None) -> Column:
    """Read a column as numbers, however few of its cells are. `usual` is the decimal mark that others have shown."""
    spelling = _spelling(column)
    if mark := decimal or spelling.evident_mark:
        return _read_with(column, spelling, mark)
    return _settled(column, spelling, usual or ".", {usual} if usual else set(), delimiter, is_text_file=True)


def with_dates(column: Column, dates: Dates, order: str | None) -> Column:
    """Read a column as dates. With no `order`, its cells must show whether the day or the month comes first."""
    order, matters = order or dates.evident_order, dates.order_matters
    years = dates.years[order or "dmy"]
    strays = np.flatnonzero(np.isnan(years) & ~Spelling.of(column.cells).missing)
    doubt = int(matters.argmax()) if order is None and matters.any() else None
    return replace(column, numbers=years, strays=strays, doubt=doubt, date_order=order or SELF_EVIDENT)


def _spelling(column: Column) -> Spelling:
    return Spelling.of(without_unit(column.cells, column.unit)).with_truths_as_numbers()


def _with_dates_or_unit(column: Column, spelling: Spelling, date_order: str | None) -> tuple[Column, Spelling]:
    """Find dates or one unit. A few measurements beside words (`5 mg`, `placebo`), or mixed units, stay categories."""
    filled = np.flatnonzero(~spelling.missing)
    sample = column.cells.take(filled[:: 1 + len(filled) // _SAMPLE_CELLS])
    if mostly_look_like_dates(sample):
        dates = Dates.of(column.cells)
        return with_dates(column, dates, date_order) if 2 * dates.is_date.sum() > len(filled) else column, spelling
    if len(find_units(sample)) == 1 and len(units := find_units(column.cells)) == 1:
        measured = replace(column, unit=next(iter(units)))
        bare = _spelling(measured)
        if bare.is_numeric and (bare.is_number[filled].all() or len(sample.unique()) > MANY_LEVELS):
            return measured, bare
    return column, spelling


def _settled(
    column: Column, spelling: Spelling, mark: str, evidence: set[str], delimiter: str | None, *, is_text_file: bool
) -> Column:
    """Read a column whose marks all stand before three digits, and so could also group thousands."""
    read = _read_with(column, spelling, mark)
    if evidence == {mark}:
        return read
    doubts_points = "," in evidence or delimiter == ";" or (is_text_file and spelling.has_bare_hundreds)
    rows = (spelling.first_with(sign) for sign in (",." if doubts_points else ","))
    return replace(read, doubt=next((row for row in rows if row is not None), None))


def _read_with(column: Column, spelling: Spelling, mark: str) -> Column:
    strays = np.flatnonzero(~spelling.valid[mark] & ~spelling.missing)
    percentages = np.flatnonzero(spelling.percentages)
    return replace(column, numbers=spelling.values(mark), strays=strays, percentages=percentages)
