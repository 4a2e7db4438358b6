"""Lines of text into cells, at a delimiter that is given or found."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from hierviz.base import limits
from hierviz.base.errors import InputError
from hierviz.data.cells.grid import Cells, Record, collect

SPACES = " "
"""The delimiter that stands for any run of spaces and tabs."""
ONE_COLUMN = "\x1f"
"""The delimiter of a file of one column, which no text holds."""
DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", SPACES: "spaces", ONE_COLUMN: "none: one column"}
"""The delimiters, in order of preference where two fit equally well, as with semicolons between decimal commas."""

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 100_000
_DECLARATION = re.compile(r'\s*"?sep=(.)"?\n')  # Excel's way to name the delimiter
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?")
_OTHER_DELIMITER = re.compile(r"[\t;,|]")


def split_text(text: str, delimiter: str | None = None) -> Cells:
    return split_lines((match[0] for match in re.finditer(r"[^\n]+\n?|\n", text)), delimiter)


def split_lines(lines: Iterator[str], delimiter: str | None = None, *, try_spaces: bool = False) -> Cells:
    head = list(islice(lines, _SAMPLE_LINES))
    first = next((number for number, line in enumerate(head) if line.strip()), None)
    if first is not None and (declared := _DECLARATION.fullmatch(head[first])):
        head[first], delimiter = "\n", delimiter or declared[1]
    delimiter = delimiter or _likeliest_delimiter(head, try_spaces)
    return replace(collect(_records(chain(head, lines), delimiter)), delimiter=delimiter)


def _likeliest_delimiter(head: list[str], try_spaces: bool) -> str:
    sample = [line[:_SAMPLE_CHARACTERS] for line in head if line.strip()]
    scores = {delimiter: _regularity(sample, delimiter) for delimiter in DELIMITERS if delimiter != SPACES}
    if try_spaces:
        scores[SPACES] = _regularity(_spaced_rows(sample), SPACES)
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def _regularity(sample: list[str], delimiter: str) -> int:
    """Count the lines that a delimiter splits, plus those that it splits into the commonest number of cells.

    A row counts for all the lines of its quoted cells, which another delimiter would take for rows.
    """
    reader, n_read = csv.reader(sample, delimiter=delimiter, skipinitialspace=True), 0
    lines_by_width = Counter[int]()
    try:
        for row in reader:
            if len(row) > 1:
                lines_by_width[len(row)] += reader.line_num - n_read
            n_read = reader.line_num
    except csv.Error:
        return 0
    return lines_by_width.total() + max(lines_by_width.values(), default=0)


def _spaced_rows(sample: list[str]) -> list[str]:
    """Return the lines that speak for spaces. Names hold spaces too, so rows must hold numbers or quoted cells."""
    rows, n_with_values = [], 0
    for line in sample:
        words = _QUOTED.sub("0", line).strip().split(" ")
        others = [word for word in words if not _NUMBER.fullmatch(word)]
        if not _OTHER_DELIMITER.search("".join(others)):
            rows.append(line.strip())
            n_with_values += len(others) < len(words)
    is_one_column = bool(rows) and " " not in rows[0] and all(len(row.split()) <= 2 for row in rows)
    return rows if 2 * n_with_values >= len(sample) and not is_one_column else []


def _records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    has_ended = False

    def checked_lines() -> Iterator[str]:
        nonlocal has_ended
        for line in lines:
            if delimiter == SPACES:
                line = line.replace("\t", " ").strip() + "\n"
            if len(line) > limits.FEATURES:  # before it becomes millions of strings
                limits.check_shape(0, _count_cells(line, delimiter))
            yield line
        has_ended = True

    reader = csv.reader(checked_lines(), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if has_ended:  # the reader looked past the last line for the end of a quoted cell
                raise InputError(f"Line {line} opens a quotation mark that is never closed.")
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        limit = f"the limit of {limits.CELL_CHARACTERS:,} characters"
        if reader.line_num > line:
            raise InputError(f"Line {line} opens a quotation mark that is not closed within {limit}.") from error
        raise InputError(f"Line {line} has a cell that is longer than {limit}.") from error


def _count_cells(line: str, delimiter: str) -> int:
    bare = _QUOTED.sub("x", line)
    if delimiter == SPACES:
        bare = re.sub("  +", " ", bare)
    return bare.count(delimiter) + 1
