"""The table inside a gzip file or a zip, unpacked no further than the limit on a table."""

import gzip
import io
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Notice

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_WORKBOOK_PARTS = ("xl/", "[Content_Types].xml", "content.xml")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".data", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods")
UNPACKING_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


def unpack(raw: bytes) -> tuple[bytes, list[Notice]]:
    """Unpack a gzip file or a zip. Any other file comes back as it is, and so does a workbook, though it is a zip."""
    notices: list[Notice] = []
    try:
        if not _is_packed(raw):
            return raw, notices
        if raw.startswith(_GZIP):
            stream: IO[bytes] | gzip.GzipFile = gzip.GzipFile(fileobj=io.BytesIO(raw))
        else:
            stream, notices = _open_only_table(zipfile.ZipFile(io.BytesIO(raw)))
        content = io.BytesIO()
        while block := stream.read(limits.MB):
            limits.check_unpacked(content.tell() + len(block))
            content.write(block)
        if _is_packed(table := content.getvalue()):
            raise InputError("The file is packed twice over. Unpack it first.")
    except InputError:
        raise
    except UNPACKING_ERRORS as error:
        raise InputError(f"The file is damaged, and cannot be unpacked ({error}).") from error
    return table, notices


def _is_packed(raw: bytes) -> bool:
    if raw.startswith(_ZIP):
        return not any(name.startswith(_WORKBOOK_PARTS) for name in zipfile.ZipFile(io.BytesIO(raw)).namelist())
    return raw.startswith(_GZIP)


def _open_only_table(archive: zipfile.ZipFile) -> tuple[IO[bytes], list[Notice]]:
    """Open the one table in a zip. Hidden files do not count, such as those that macOS adds."""
    files = [item for item in archive.infolist() if not item.is_dir() and not _is_hidden(item.filename)]
    tables = [item for item in files if item.filename.lower().endswith(_TABLE_SUFFIXES)] or files
    if len(tables) != 1:
        found = listing(item.filename for item in tables) or "no file"
        raise InputError(f"A zip must hold one table, but this holds {found}. Unpack it, and choose one.")
    [table] = tables
    if table.flag_bits & 1:
        raise InputError("The zip needs a password. Unpack it first.")
    if table.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
        raise InputError("The zip is packed by another method than the usual Deflate. Unpack it first.")
    limits.check_unpacked(table.file_size)
    others = [item.filename for item in files if item is not table]
    notices = [Notice(f"In the zip, {listing([table.filename])} was read, and not {listing(others)}.")]
    return archive.open(table), notices if others else []


def _is_hidden(path: str) -> bool:
    return PurePosixPath(path).name.startswith(".")
