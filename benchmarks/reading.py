"""The time and memory that large tables take to read, and small files that unpack into large ones.

Each file is read by `read_dataset` in a process of its own. Peak memory includes Python and its libraries.
"""

import multiprocessing
import re
import sys
import tempfile
import time
import warnings
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from hierviz import InputError, read_dataset

LONG = "x" * 30_000


def measure(path: Path) -> dict:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_read, path).result()


def _read(path: Path) -> dict:
    warnings.simplefilter("ignore")
    began = time.process_time()
    try:
        outcome = f"{len(read_dataset(path, 'label')):,} rows"
    except InputError as error:
        outcome = str(error)
    seconds = time.process_time() - began
    return {"MB": path.stat().st_size / 1e6, "CPU seconds": seconds, "peak MB": _peak_mb(), "outcome": outcome}


def _peak_mb() -> int:
    """Not from `getrusage`, which on Linux starts from the peak of the parent process."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 // 1_000_000


def write_csv(path: Path, megabytes: float, n_columns: int, labels: list[str]) -> None:
    rng, names = np.random.default_rng(0), [*(f"x{n}" for n in range(n_columns)), "label"]
    with path.open("wb") as file:
        file.write(f"{','.join(names)}\n".encode())
        while file.tell() < megabytes * 1e6:
            numbers = rng.normal(size=(n_columns, 100_000 // n_columns)).round(6)
            block = pa.table([*numbers, rng.choice(labels, numbers.shape[1])], names)
            csv.write_csv(block, file, csv.WriteOptions(include_header=False, quoting_style="none"))


def write_workbook(path: Path, rows: str, strings: list[str]) -> None:
    """From the XML of its rows, because openpyxl would take long and write each string out."""
    schemas = "http://schemas.openxmlformats.org"
    main, relation = f'xmlns="{schemas}/spreadsheetml/2006/main"', f"{schemas}/officeDocument/2006/relationships"

    def link(kind: str, target: str) -> str:
        relationship = f'<Relationship Id="rId1" Type="{relation}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{schemas}/package/2006/relationships">{relationship}</Relationships>'

    sheets = '<sheets><sheet name="data" sheetId="1" r:id="rId1"/></sheets>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        archive.writestr("xl/workbook.xml", f'<workbook {main} xmlns:r="{relation}">{sheets}</workbook>')
        archive.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml"))
        items = "".join(f"<si><t>{text}</t></si>" for text in strings)
        archive.writestr("xl/sharedStrings.xml", f"<sst {main}>{items}</sst>")
        archive.writestr("xl/worksheets/sheet1.xml", f"<worksheet {main}>{rows}</worksheet>")


def long_string_workbook(path: Path, n_rows: int = 40_000, *, is_merged: bool = False) -> None:
    def shared(reference: str, index: int) -> str:
        return f'<c r="{reference}" t="s"><v>{index}</v></c>'

    rows = [f'<row r="1">{shared("A1", 0)}{shared("B1", 1)}{shared("C1", 2)}</row>']
    for row in range(2, n_rows + 2):
        note = "" if is_merged and row > 2 else shared(f"C{row}", 5)
        rows.append(f'<row r="{row}"><c r="A{row}"><v>{row % 7}</v></c>{shared(f"B{row}", 3 + row % 2)}{note}</row>')
    merges = f'<mergeCells><mergeCell ref="C2:C{n_rows + 1}"/></mergeCells>' if is_merged else ""
    write_workbook(path, f"<sheetData>{''.join(rows)}</sheetData>{merges}", ["x", "label", "note", "a", "b", LONG])


def _write_parquet(path: Path, values: pa.Array, name: str = "note", **options) -> None:
    rows = np.arange(len(values))
    pq.write_table(pa.table({"x": rows % 7, "label": np.where(rows % 2, "a", "b"), name: values}), path, **options)


def long_category_parquet(path: Path, **options) -> None:
    _write_parquet(path, pa.DictionaryArray.from_arrays(np.zeros(1_000, np.int32), ["x" * 3_000_000]), **options)


def long_delta_parquet(path: Path) -> None:
    """Each value is stored as its difference from the one before, which is nothing."""
    note = pa.chunked_array([pa.array([LONG] * 100)] * 400)
    _write_parquet(path, note, use_dictionary=False, column_encoding={"note": "DELTA_BYTE_ARRAY"})


def many_ids_parquet(path: Path) -> None:
    ids = [f"{number:032x}" for number in range(40_000)]
    _write_parquet(path, pa.DictionaryArray.from_arrays(np.arange(300_000) % 40_000, ids), "patient_id")


PACKED = {
    "xlsx, a long string in 40,000 rows": long_string_workbook,
    "xlsx, the same in 6,000 rows": lambda path: long_string_workbook(path, 6_000),
    "xlsx, a long string merged over 40,000 rows": lambda path: long_string_workbook(path, is_merged=True),
    "Parquet, a long category": long_category_parquet,
    "Parquet, a long repeated string": lambda path: long_category_parquet(path, store_schema=False),
    "Parquet, a long string as differences": long_delta_parquet,
    "Parquet, 40,000 IDs in 300,000 rows": many_ids_parquet,
}


def packed() -> list[dict]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, write in PACKED.items():
            write(path := Path(folder, "table"))
            rows.append({"file": name} | measure(path))
    return rows


def large() -> list[dict]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for n_columns, labels in ((21, ["owl", "gull", "cod"]), (100, ["сова", "чайка", "🐟"])):
            results = []
            for megabytes in (19.8, 198):
                write_csv(path := Path(folder, "table"), megabytes, n_columns, labels)
                results.append(measure(path))
            tenth = results[0]["CPU seconds"]
            rows += [{"columns": n_columns} | result | {"×": result["CPU seconds"] / tenth} for result in results]
    return rows


if __name__ == "__main__":
    from benchmarks import common  # here, so that the measured processes do not import the models

    if sys.platform != "linux":
        sys.exit("This reads peak memory from /proc, so it needs Linux.")
    common.chosen(
        {
            "packed": lambda: common.show(packed(), "Small files that unpack into large ones"),
            "large": lambda: common.show(large(), "Large CSV files"),
        }
    )
