import csv
import io
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.reading import LONG, PACKED, measure, write_workbook
from hierviz import InputError
from hierviz.base import limits
from hierviz.data.tables.table import parse_table

TOO_MUCH_TEXT = "Written out in full, the text in the table is larger than the limit of 200 MB."
READABLE = {"xlsx, the same in 6,000 rows": "6,000 rows", "Parquet, 40,000 IDs in 300,000 rows": "300,000 rows"}


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
@pytest.mark.parametrize("name", PACKED)
def test_a_small_file_cannot_take_a_gigabyte(name, tmp_path):
    PACKED[name](tmp_path / "table")
    result = measure(tmp_path / "table")
    assert result["outcome"] == READABLE.get(name, TOO_MUCH_TEXT)
    assert result["peak MB"] < 1000


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("<row><c><v>1</v></c></row><row><c t='n' r='ZZ90000'><v>1</v></c></row>", "10,000,000 cells"),
        ("<row>" + "<c><v>1</v></c>" * 2_000 + "</row>" + "<row><c><v>1</v></c></row>" * 6_000, "10,000,000 cells"),
        ("<row><c r='A1040000'><v>1</v></c></row>", "1,000,000 rows"),
        ("<row><c t='s' s='0'>\n<v>0</v>\n</c></row>" * 7_000, "Written out in full"),
    ],
    ids=["a far-off cell", "no references", "a far-down cell", "a shared string"],
)
def test_a_sheet_is_measured_however_its_xml_is_written(rows, cause, tmp_path, monkeypatch):
    monkeypatch.delattr("python_calamine.load_workbook")  # the refusal must come first
    write_workbook(tmp_path / "book", f"<sheetData>{rows}</sheetData>", [LONG])
    with pytest.raises(InputError, match=cause):
        parse_table((tmp_path / "book").read_bytes())


def test_cells_that_are_only_formatted_do_not_count(tmp_path):
    rows = '<row><c t="s"><v>0</v></c></row><row><c><v>7</v></c></row><row r="1048576"><c r="XFD1048576" s="0"/></row>'
    write_workbook(tmp_path / "book", f"<sheetData>{rows}</sheetData>", ["x"])
    assert parse_table((tmp_path / "book").read_bytes()).columns["x"].numbers.tolist() == [7]


def open_document(text, n_copies):
    def row(text, n_rows):
        cell = f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        rest = '<table:table-cell table:number-columns-repeated="16000"/>'
        return f'<table:table-row table:number-rows-repeated="{n_rows}">{cell}{rest}</table:table-row>'

    sheet = f'<table:table table:name="data">{row("name", 1)}{row(text, n_copies)}</table:table>'
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:document-content>{sheet}</office:document-content>")
    return buffer.getvalue()


def test_the_repeats_of_an_open_document_count():
    assert parse_table(open_document("owl", 3)).columns["name"].cells.to_pylist() == ["owl"] * 3
    with pytest.raises(InputError, match="Written out in full"):
        parse_table(open_document(LONG, 7_000))


def test_parquet_cells_count_though_they_take_no_room():
    buffer, zeros = io.BytesIO(), pa.array(np.zeros(1_000_000, np.int8))
    pq.write_table(pa.table({f"x{number}": zeros for number in range(26)}), buffer)
    with pytest.raises(InputError, match="25,000,000 cells"):
        parse_table(buffer.getvalue())


def test_a_long_cell_is_refused_for_its_length_and_not_for_its_commas():
    assert csv.field_size_limit() == limits.CELL_CHARACTERS
    with pytest.raises(InputError, match="Line 2 has a cell that is longer than the limit of 131,072 characters"):
        parse_table(b"x,note\n1," + b"a" * 131_073)
    assert len(parse_table(b'x,note\n1,"' + b"a," * 30_000 + b'"').columns) == 2
