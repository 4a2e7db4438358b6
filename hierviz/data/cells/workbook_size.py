"""How large a zipped workbook would become, found before it is opened.

Calamine allocates the whole rectangle around a sheet's values, and copies a shared string into every cell that uses
it. So one far-off cell, or one long string, could exhaust memory.
"""

import io
import zipfile
from array import array
from functools import cache
from xml.parsers import expat

from hierviz.base import limits


def check_workbook(raw: bytes, *, names_only: bool = False) -> None:
    """Refuse a workbook that is too large. `names_only` checks no more than is loaded to list the sheets."""
    if not zipfile.is_zipfile(io.BytesIO(raw)):
        return
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        limits.check_unpacked(sum(item.file_size for item in archive.infolist()))
        parts = {name.lower(): name for name in archive.namelist() if name.lower().endswith(".xml")}
        if "content.xml" in parts:
            _OpenDocument().scan(archive, parts["content.xml"])
        if names_only:
            return
        strings = _SharedStrings()
        for part, name in parts.items():
            if part.endswith("sharedstrings.xml"):
                strings.scan(archive, name)
        for part, name in parts.items():
            if "sheet" in part:
                _Sheet(strings.sizes).scan(archive, name)


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


class _Scanner:
    """A reader that streams through one XML part. Tags arrive with whatever prefix the writer chose."""

    _row = _column = _n_rows = _n_columns = _n_bytes = 0

    def scan(self, archive: zipfile.ZipFile, name: str) -> None:
        """Refuse the part as soon as what has been seen of it passes a limit."""
        subject = "From A1 to its last row and column, a sheet"
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self.start, self.text
        with archive.open(name) as part:
            while block := part.read(limits.MB):
                parser.Parse(block)
                limits.check_shape(self._n_rows, self._n_columns, limits.SHEET_CELLS, subject)
                limits.check_text(self._n_bytes)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def text(self, text: str) -> None:
        raise NotImplementedError


class _SharedStrings(_Scanner):
    def __init__(self) -> None:
        self.sizes = array("q")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == "si":
            self.sizes.append(0)

    def text(self, text: str) -> None:
        if self.sizes:
            self.sizes[-1] += len(text.encode())


class _Sheet(_Scanner):
    """A scanner of one sheet. A row or cell with no reference follows the last. Formatting alone takes no room."""

    def __init__(self, string_sizes: "array[int]") -> None:
        self._string_sizes = string_sizes
        self._is_shared = False
        self._string_index = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if self._string_index:
            index = self._string_index.strip()
            if index.isdecimal() and int(index) < len(self._string_sizes):
                self._n_bytes += self._string_sizes[int(index)]
            self._string_index = ""
        if tag == "c":
            self._is_shared = attributes.get("t") == "s"
            if reference := attributes.get("r"):
                letters = reference.rstrip("0123456789")
                self._row, self._column = int(reference[len(letters) :]), _column_number(letters[:4])
            else:
                self._column += 1
        elif tag in ("v", "is"):
            self._n_rows, self._n_columns = max(self._n_rows, self._row), max(self._n_columns, self._column)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0

    def text(self, text: str) -> None:
        if self._is_shared:
            self._string_index += text


class _OpenDocument(_Scanner):
    """A scanner of rows and cells that say how often they repeat. All sheets load at once, so they count as one."""

    _row_copies = _cell_copies = 1

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._row = self._n_rows
        elif tag == "table:table-row":
            self._row_copies = int(attributes.get("table:number-rows-repeated", 1))
            self._row, self._column = self._row + self._row_copies, 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._cell_copies = int(attributes.get("table:number-columns-repeated", 1))
            self._column += self._cell_copies
            if any(name.startswith("office:") for name in attributes):
                self._n_rows, self._n_columns = self._row, max(self._n_columns, self._column)
                self.text(attributes.get("office:string-value", ""))
        elif tag == "text:s":
            self._n_bytes += int(attributes.get("text:c", 1)) * self._row_copies * self._cell_copies

    def text(self, text: str) -> None:
        if text.strip():
            self._n_bytes += len(text.encode()) * self._row_copies * self._cell_copies
