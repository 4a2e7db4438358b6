"""A table's columns: their names, and whether they hold numbers or text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.arrays import Array
from hierviz.cells.parquet import as_text
from hierviz.data.numbers import SPREADSHEET_ERRORS, Spelling
from hierviz.errors import listing
from hierviz.notices import Notice
from hierviz.text import tidy


@dataclass(frozen=True)
class Column:
    name: str
    stored: pa.Array
    """Text, or the numbers of a file that has types."""
    numbers: Array | None
    """None for a text column."""
    strays: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    """The rows of a numeric column that hold something else."""
    doubt: int | None = None
    """A row like 1,234, where nothing in the file tells decimals from thousands."""
    unnamed: bool = False
    percentages: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    """The rows whose number has a per cent sign."""

    @property
    def cells(self) -> pa.Array:
        """The text as it stands."""
        return as_text(self.stored)

    def text(self) -> pd.Categorical:
        """Tidied text, with empty cells missing."""
        encoded = self.cells.dictionary_encode()
        tidied = map(tidy, encoded.dictionary.to_pylist())
        names = [name if name and name.lower() not in SPREADSHEET_ERRORS else None for name in tidied]
        codes, distinct = pd.factorize(np.array(names, dtype=object), sort=True)
        return pd.Categorical.from_codes(codes[encoded.indices.to_numpy()], pd.Index(distinct))


def named_columns(names: Sequence[str], values: Sequence[pa.Array]) -> tuple[list[Column], list[Notice]]:
    """Columns of text, each under a name of its own. One with no name goes by its position."""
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


def with_stored_numbers(column: Column) -> Column:
    """For a file or a frame that has types. Its text is read as a CSV's is, but for plain digits, which are codes."""
    if pa.types.is_dictionary(column.stored.type):
        return replace(column, stored=column.cells)
    if pa.types.is_string(column.stored.type):
        [spelt], _ = with_spelled_numbers([replace(column, unnamed=False)], None, is_text_file=True, delimiter=None)
        are_codes = pc.all(pc.match_substring_regex(column.stored, r"^\d*$")).as_py()
        return column if are_codes else spelt
    values = column.stored
    if values.type != pa.float64():
        values = values.cast(pa.string()).cast(pa.float64())  # through text, so that a 32-bit 0.1 stays 0.1
    return replace(column, numbers=values.to_numpy(zero_copy_only=False))


def with_spelled_numbers(
    columns: Sequence[Column], decimal: str | None, *, is_text_file: bool, delimiter: str | None
) -> tuple[list[Column], str]:
    """The columns that are in use, and the file's decimal mark.

    A column's own cells settle its mark where they can. Otherwise the other columns do.
    """
    typed: list[Column] = []
    evidence, unsettled = set(), []
    for column in columns:
        spelling = Spelling.of(column.cells).with_truths_as_numbers()
        if column.unnamed and spelling.missing.all():
            continue
        if spelling.is_numeric:
            if spelling.evident_mark:
                evidence.add(spelling.evident_mark)
            elif not decimal and any(spelling.first_with(sign) is not None for sign in ".,"):
                unsettled.append(len(typed))
            column = _with_numbers(column, spelling, decimal or spelling.evident_mark or ".")
        typed.append(column)

    usual = decimal or ("," if evidence == {","} and is_text_file else ".")
    # A mark before three digits could also group thousands. Say which marks the file leaves in doubt.
    doubtful = "" if evidence == {usual} else ",." if "," in evidence or delimiter == ";" else ","
    for position in unsettled:
        spelling = Spelling.of(typed[position].cells)  # again, because keeping them all would double the memory
        doubt = next((row for sign in doubtful if (row := spelling.first_with(sign)) is not None), None)
        typed[position] = replace(_with_numbers(typed[position], spelling, usual), doubt=doubt)
    return typed, usual


def _with_numbers(column: Column, spelling: Spelling, mark: str) -> Column:
    strays = np.flatnonzero(~spelling.valid[mark] & ~spelling.missing)
    return replace(
        column, numbers=spelling.values(mark), strays=strays, percentages=np.flatnonzero(spelling.percentages)
    )
