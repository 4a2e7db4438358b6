"""Rows of text, held as Arrow columns, because millions of Python strings would exhaust memory."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError
from hierviz.base.notices import Notice

Record = tuple[int, Sequence[str]]
"""A row's line, and its cells."""

_BATCH_CELLS = 200_000
_BATCH_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class Cells:
    """The rows that are not blank. Every cell is stripped of surrounding spaces."""

    columns: list[pa.Array]
    lines: Array
    """Each row's line in the file, counted from 1."""
    widths: Array
    """How many cells each row had before it was padded."""
    kind: str = "text"
    encoding: str | None = None
    delimiter: str | None = None
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    notices: tuple[Notice, ...] = ()
    """What had to be assumed to get this far."""

    def rows(self, stop: int | None = None, *, start: int = 0) -> list[list[str]]:
        return [list(row) for row in zip(*(column[start:stop].to_pylist() for column in self.columns), strict=True)]


def collect(records: Iterable[Record]) -> Cells:
    """Gather rows a batch at a time, and stop at the first batch that passes a limit."""
    lines, widths = array("q"), array("q")
    grid = _Grid()
    batch: list[str] = []
    n_characters = width = 0
    for line, row in records:
        joined = "".join(row)
        if not joined.strip():
            continue
        width = max(width, len(row))
        if (len(lines) - grid.n_rows) * width > _BATCH_CELLS or n_characters > _BATCH_CHARACTERS:
            grid.add(batch, np.array(widths[grid.n_rows :]))
            batch, n_characters = [], 0
        lines.append(line)
        widths.append(len(row))
        batch.extend(row)
        n_characters += len(joined)
    grid.add(batch, np.array(widths[grid.n_rows :]))
    return Cells(grid.columns(), np.array(lines), np.array(widths))


class _Grid:
    """Each column's text and offsets grow in place and then become its array, so that no cell is ever held twice."""

    def __init__(self) -> None:
        self.n_rows = 0
        self._n_bytes = 0
        self._texts: list[bytearray] = []
        self._offsets: list[bytearray] = []

    def add(self, batch: list[str], widths: Array) -> None:
        """Append a batch, which holds the cells of several rows, one row after another."""
        width = max(len(self._texts), int(widths.max(initial=0)))
        limits.check_shape(self.n_rows + len(widths), width)
        while len(self._texts) < width:
            self._texts.append(bytearray())
            self._offsets.append(bytearray(4 * (self.n_rows + 1)))
        if not batch:
            return
        cells = _by_column(batch, widths, width)
        bounds = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1)
        self._n_bytes += int(bounds[-1])
        limits.check_text(self._n_bytes)

        text, starts = memoryview(cells.buffers()[2]), bounds[:: len(widths)]
        shifts = np.array([len(held) for held in self._texts], np.int32) - starts[:-1]
        offsets = bounds[1:].reshape(width, -1) + shifts[:, None]
        for position in range(width):
            self._texts[position] += text[starts[position] : starts[position + 1]]
            self._offsets[position] += offsets[position].data
        self.n_rows += len(widths)

    def columns(self) -> list[pa.Array]:
        return [
            pa.StringArray.from_buffers(self.n_rows, pa.py_buffer(offsets), pa.py_buffer(text))
            for offsets, text in zip(self._offsets, self._texts, strict=True)
        ]


def _by_column(batch: list[str], widths: Array, width: int) -> pa.Array:
    """Return the cells of one column after another, stripped, with short rows padded."""
    try:
        cells = pc.utf8_trim_whitespace(pa.array([*batch, ""], pa.string()))
    except UnicodeError as error:
        raise InputError("The text holds half of a character. Save the file as UTF-8.") from error
    positions = np.arange(width)[:, None]
    return cells.take(np.where(positions < widths, widths.cumsum() - widths + positions, len(batch)).ravel())
