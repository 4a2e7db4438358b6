"""Tables in gzip files, zips and JSON, and formats that are only named."""

import bz2
import gzip
import io
import json
import subprocess
import sys
import tarfile
import zipfile
import zlib

import pandas as pd
import pytest

from hierviz import InputError, read_dataset
from hierviz.base import limits
from hierviz.base.notices import Remedy
from hierviz.cli.main import main
from hierviz.data.cells import sheet_names
from hierviz.data.tables.reading import Roles, build_dataset
from hierviz.data.tables.table import ReadOptions, holds_text, parse_table
from tests.helpers import FAULTS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FRAME = pd.DataFrame({"size": [1.234, 2.5, None, 873], "colour": ["red", "grün", "red", "red"], "label": [*"abab"]})
CSV = FRAME.to_csv(index=False).encode()
RECORDS = FRAME.to_json(orient="records")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def written(writer, **options):
    buffer = io.BytesIO()
    getattr(FRAME, writer)(buffer, **options)
    return buffer.getvalue()


def tarred():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("data.csv"))
    return buffer.getvalue()


SAVED = {
    "gzip": gzip.compress(CSV),
    "zip from macOS": zipped({"data/": "", "data/t.csv": CSV, "__MACOSX/data/._t.csv": "x", "data/.DS_Store": "x"}),
    "zip with a note": zipped({"README.txt": "Read me", "t.csv": CSV}),
    "zipped workbook": zipped({"t.xlsx": written("to_excel", index=False)}),
    "gzipped Parquet": gzip.compress(written("to_parquet")),
    "records": RECORDS.encode(),
    "indented records in UTF-16": json.dumps(json.loads(RECORDS), indent=2).encode("utf_16"),
    "records with NaN": json.dumps(FRAME.to_dict("records")).encode(),
    "wrapped records": f'{{"version": 2, "data": {RECORDS}}}'.encode(),
    "lines": FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "lines without their empty keys": FRAME.to_json(orient="records", lines=True).replace('"size":null,', "").encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_when_packed_or_as_json(name):
    expected, found = (build_dataset(parse_table(raw), Roles("label"), "t") for raw in (CSV, SAVED[name]))
    pd.testing.assert_frame_equal(found.X, expected.X)
    assert list(found.y) == [*"abab"]


@pytest.mark.parametrize("name", ["packed.csv.gz", "lines.jsonl"])
def test_the_samples_give_their_rows(name):
    data = read_dataset(FAULTS / name, "label")
    assert (len(data), len(data.hierarchy.leaves)) == (18, 2)


def test_what_is_in_a_zip_can_be_corrected_and_what_went_unread_is_named():
    assert (holds_text(SAVED["gzip"]), holds_text(SAVED["zipped workbook"])) == (True, False)
    assert sheet_names(SAVED["zipped workbook"]) == ("Sheet1",)
    assert "“t.csv” was read, and not “README.txt”" in parse_table(SAVED["zip with a note"]).notices[0]


def test_json_keeps_its_types():
    raw = b"""{"zip": "01234", "n": 1.234, "cost": "1,5", "at": {"x": 1}, "label": 12345678901234567890, "tags": ["a"]}
        {"zip": "7", "n": 873, "cost": "2,5", "at": {"x": 2}, "label": 1.10, "tags": []}"""
    columns = parse_table(raw, ReadOptions(decimal=",")).columns
    numbers = {name: list(column.numbers) for name, column in columns.items() if name in ("n", "cost", "at.x")}
    assert numbers == {"n": [1.234, 873], "cost": [1.5, 2.5], "at.x": [1, 2]} and columns["zip"].numbers is None
    assert columns["label"].cells.to_pylist() == ["12345678901234567890", "1.10"]
    assert columns["tags"].cells.to_pylist() == ["a", ""]


def test_digits_in_quotes_are_queried_and_can_be_numbers():
    rows = [{"age": str(20 + n % 25), "pay": str(900 + 7 * n), "label": "ab"[n % 2]} for n in range(100)]
    table = parse_table(json.dumps(rows).encode())
    offers = [
        found.subject for found in build_dataset(table, Roles("label"), "t").notices if Remedy.NUMBERS in found.remedies
    ]
    assert offers == [("pay",), ("age",)]
    assert list(build_dataset(table, Roles("label", numbers=["age", "pay"]), "t").X.iloc[1]) == [21, 907]


def test_a_vector_in_json_is_not_taken_for_words():
    rows = [{"vector": [n / 7, -n, 0.5, n], "x": n % 5, "label": "ab"[n % 2]} for n in range(30)]
    data = build_dataset(parse_table(json.dumps(rows).encode()), Roles("label"), "t")
    assert list(data.X) == ["x"] and "“vector”: it holds lists of numbers" in data.notices[0]


def test_records_are_read_across_windows_and_one_that_is_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 50)
    rows = [{"x": n, "note": "a" * (n % 25)} for n in range(200)]
    assert parse_table(json.dumps(rows).encode()).columns["x"].numbers.tolist() == list(range(200))
    for long in ("a" * 200, [0] * 200):
        with pytest.raises(InputError, match="A record has more than 50 characters"):
            parse_table(json.dumps([*rows, {"x": long}]).encode())


REFUSED = {
    "a Stata file": written("to_stata"),
    "Stata": written("to_stata", version=118),
    "an SPSS file": b"$FL2@(#) IBM SPSS STATISTICS 64-bit\0\0\0",
    "a Feather file": written("to_feather"),
    "a fastText file": (FAULTS / "fasttext.txt").read_bytes(),
    "a bzip2 file": bz2.compress(CSV),
    "a tar archive": tarred(),
    "holds “train.csv”, “test.csv”": zipped({"train.csv": CSV, "test.csv": CSV}),
    "another method": zipped({"t.csv": CSV}, zipfile.ZIP_BZIP2),
    "packed twice": gzip.compress(gzip.compress(CSV)),
    "damaged": gzip.compress(CSV)[:-12],
    "Line 2 is not valid JSON": b'{"x": 1}\n{"x": }\n',
    "Line 1 is not valid JSON": f"// exported\n{RECORDS}".encode(),
    "never closed": RECORDS[:-5].encode(),
    "Item 1 of the JSON is not a record": FRAME.to_json(orient="values").encode(),
    "no list of records": FRAME.to_json().encode(),
    "several lists of records": f'{{"train": {RECORDS}, "test": {RECORDS}}}'.encode(),
    "“x” appears twice": b'{"x": 1, "x": 2}',
    "nested too deeply": b'{"x": ' + b"[" * 100_000,
    "no rows": b"[]",
    "25,000,000 cells": "".join(f'{{"key {n}": 1}}\n' for n in range(6_000)).encode(),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_format_or_the_cause(cause):
    with pytest.raises(InputError, match=cause):
        parse_table(REFUSED[cause])


def deflated_gigabytes(n):
    """A block that is flushed in full stands by itself, so it can be repeated without being compressed again."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b"1,a\n" * 250_000) + packer.flush(zlib.Z_FULL_FLUSH)
    return block * 1_000 * n + packer.flush()


def zip_bomb(declared_bytes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("t.csv", deflated_gigabytes(3))
        archive.filelist[0].compress_type, archive.filelist[0].file_size = zipfile.ZIP_DEFLATED, declared_bytes
    return buffer.getvalue()


UNDER_A_CAP = """
import re, resource, sys
from pathlib import Path
from hierviz import InputError, read_dataset

in_use = 1024 * int(re.search(r"VmData:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
resource.setrlimit(resource.RLIMIT_DATA, (in_use + 500_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        read_dataset(path, "label")
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory in use is read from /proc")
def test_three_packed_gigabytes_are_refused_within_half_of_one(tmp_path):
    bombs = [gzip.compress(b"")[:10] + deflated_gigabytes(3), zip_bomb(3 * 10**9), zip_bomb(100)]
    for number, bomb in enumerate(bombs):
        (tmp_path / str(number)).write_bytes(bomb)
    command = [sys.executable, "-c", UNDER_A_CAP, *sorted(tmp_path.iterdir())]
    gzipped, honest, lying = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert gzipped == honest == "Unpacked, the file is larger than the limit of 200 MB."
    assert "damaged" in lying


def test_the_command_line_fits_on_gzip_and_predicts_json(tmp_path, capsys):
    frame = pd.read_csv(FAULTS / "dates.csv")
    frame.to_csv(tmp_path / "t.csv.gz", index=False)
    frame.to_json(tmp_path / "new.jsonl.zip", orient="records", lines=True)
    run = str(tmp_path / "run.hierviz")
    assert main(["fit", str(tmp_path / "t.csv.gz"), "--label", "label", "--sampler", "quick", "--out", run]) == 0
    outputs = []
    for name in ("t.csv.gz", "new.jsonl.zip"):
        capsys.readouterr()
        assert main(["predict", run, str(tmp_path / name)]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1] and len(outputs[0].splitlines()) == len(frame) + 1
