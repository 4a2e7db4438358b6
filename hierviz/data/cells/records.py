"""JSON Lines, or a JSON list of records, as cells. Records are parsed one at a time, to bound the memory they take."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.data.cells.grid import Cells, Record, collect

_OPENING = re.compile(r'\s*(?:\{\s*"|\[\s*(?:\{|\]\s*$|\[\s*["\d-]))')
_BETWEEN = re.compile(r"\s*,?\s*")
_SHAPE = 'Give one record a row, such as {"size": 1.5, "label": "owl"}, in a list or one a line.'


class _Number(str):
    """A number as it was written, so that a long code keeps its digits."""


@dataclass(frozen=True)
class Records:
    names: list[str]
    """The keys, in the order in which they first appear. That of a record within a record is `outer.inner`."""
    cells: Cells
    """The values as text. Their lines count the records."""
    with_strings: set[str]
    """The columns that hold strings or lists. The others hold only numbers, true, false and null."""


def is_json(start: str) -> bool:
    return bool(_OPENING.match(start))


def read_records(text: str) -> Records:
    positions: dict[str, int] = {}
    with_strings: set[str] = set()

    def rows() -> Iterator[Record]:
        for number, record in enumerate(_records(text), start=1):
            if not isinstance(record, dict):
                raise InputError(f"Item {number:,} of the JSON is not a record. {_SHAPE}")
            row = [""] * len(positions)
            for name, value in _flattened(record):
                if name not in positions:
                    positions[name] = len(row)
                    row.append("")
                if type(value) in (str, list):
                    with_strings.add(name)
                row[positions[name]] = _cell_text(value)
            limits.check_shape(number, len(row), limits.PARQUET_CELLS)
            yield number, row

    try:
        cells = collect(rows())
    except RecursionError as error:
        raise InputError(f"The JSON is nested too deeply. {_SHAPE}") from error
    return Records(list(positions)[: len(cells.columns)], cells, with_strings)


def _records(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(
        parse_float=_Number,
        parse_int=_Number,
        parse_constant=lambda word: None if word == "NaN" else _Number(word),
        object_pairs_hook=without_repeats,
    )
    first, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if is_list := text[first] == "[":
        if text[end - 1] != "]":
            raise InputError("The JSON list is never closed. The file may have been cut short.")
        first, end = first + 1, end - 1
    position, offset, window = _skip(text, first), 0, ""
    while position < end:
        if not window or position - offset > limits.RECORD_CHARACTERS:
            offset, window = position, text[position : position + 2 * limits.RECORD_CHARACTERS]
        try:
            record, length = decoder.raw_decode(window, position - offset)
        except json.JSONDecodeError as error:
            if offset + len(window) < len(text):  # the record may only have run past the window
                reached = len(window) if error.msg.startswith("Unterminated") else error.pos
                limits.check_count(offset + reached - position, limits.RECORD_CHARACTERS, "A record", "characters")
            line = text.count("\n", 0, offset + error.pos) + 1
            raise InputError(f"Line {line} is not valid JSON: {error.msg.removesuffix(' at')}.") from error
        is_whole_file = not is_list and position == first and offset + length == end
        yield from _unwrapped(record) if is_whole_file else [record]
        position = _skip(text, offset + length)


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object. The parser alone would silently keep the last value of a repeated key."""
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise InputError(f"{listing([key])} appears twice in one object. Rename or remove one.")
        record[key] = value
    return record


def _unwrapped(whole: dict[str, Any]) -> list[Any]:
    """Return the records of a file that is one object, such as `{"data": […]}`. It may also be a single row."""
    lists = {key: value for key, value in whole.items() if isinstance(value, list) and value}
    tables = [key for key, items in lists.items() if isinstance(items[0], dict)]
    if len(tables) > 1:
        raise InputError(f"The JSON holds several lists of records, {listing(tables)}. Save one of them alone.")
    if not tables and all(isinstance(value, list | dict) for value in whole.values()):
        raise InputError(f"The JSON holds no list of records. {_SHAPE}")
    return lists[tables[0]] if tables else [whole]


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a record's values by their dotted keys. A list of one value stands for that value."""
    for key, value in record.items():
        if isinstance(value, list) and len(value) < 2:
            value = value[0] if value else None
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _cell_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
