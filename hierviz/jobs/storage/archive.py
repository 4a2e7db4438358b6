"""The container for everything stored: a zip of one JSON document and plain NumPy arrays. Nothing is pickled.

A file that may have come from someone else is held to limits on its size, both when it is read and when it is written.
The files in the app's `own` folder are not, so that whatever it has saved opens, even after a limit was lowered.
"""

import io
import json
import math
import os
import secrets
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError

VERSION = 3
SUFFIX = ".hierviz"
UNFINISHED = ".part"
DOCUMENT = "hierviz.json"
DOCUMENT_BYTES = 50 * limits.MB
INLINE_CHARACTERS = 20_000
"""A list of texts that is longer than this in all is stored as arrays, which keeps the document small."""


def write_archive(file: IO[bytes], kind: str, content: dict[str, Any], *, own: bool = False) -> None:
    """Write `content`. Each array becomes a member of its own, which the document refers to as {"$array": name}."""
    with zipfile.ZipFile(file, "w") as archive:

        def set_aside(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            if not isinstance(value, np.ndarray):
                raise TypeError(f"{type(value).__name__} cannot be stored")
            name = f"arrays/{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=value.nbytes > 2**30) as member:
                np.save(member, value, allow_pickle=False)
            return {"$array": name}

        document = json.dumps({"format": kind, "version": VERSION, **_with_texts_packed(content)}, default=set_aside)
        if not own:
            _check_limits(archive, len(document), _subject(kind))
        archive.writestr(DOCUMENT, document, zipfile.ZIP_DEFLATED)


@contextmanager
def read_archive(
    source: Path | bytes, kind: str, *, arrays: bool = True, own: bool = False
) -> Iterator[dict[str, Any]]:
    """Yield the content. Whatever goes wrong while it is read or taken apart becomes a refusal."""
    subject = _subject(kind)
    try:
        with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
            _check_directory(archive)
            with archive.open(DOCUMENT) as member:
                document = member.read(-1 if own else DOCUMENT_BYTES + 1)
            if not own:
                _check_limits(archive, len(document), subject)
            content = json.loads(document)
            if content["format"] != kind:
                raise InputError(f"This is not a {kind} file.")
            if content["version"] > VERSION:
                raise InputError(
                    f"{subject} comes from a newer hierviz (format {content['version']}). Upgrade to open it."
                )
            unread = set(archive.namelist())

            def fetch(name: str) -> Array:
                unread.remove(name)
                return _read_array(archive, name)

            def resolve(value: dict[str, Any]) -> Any:
                match value:
                    case {"$array": str(name)} if arrays and len(value) == 1:
                        return fetch(name)
                    case {"$texts": {"bytes": packed, "bounds": bounds}}:
                        parts = (part if arrays else fetch(part["$array"]) for part in (packed, bounds))
                        return _unpacked_texts(*parts)
                return value

            yield json.loads(document, object_hook=resolve)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except MemoryError as error:
        raise InputError(f"{subject} does not fit in the memory that is free.") from error
    except Exception as error:  # the parsers of zips, arrays and JSON promise no list of errors for damaged bytes
        raise InputError(f"{subject} is damaged, or was not written by hierviz.") from error


def is_sound(path: Path) -> bool:
    """Return whether a file is there and matches its checksums. It is not held in memory."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_directory(archive)
            return DOCUMENT in archive.namelist() and archive.testzip() is None
    except Exception:
        return False


def write_atomically(path: Path, kind: str, content: dict[str, Any], *, own: bool = False) -> None:
    with replacing(path) as file:
        write_archive(file, kind, content, own=own)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside the target and rename, so that a failure or a kill leaves the earlier file whole."""
    with _file_beside(path) as temporary:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # there may be no earlier file, or no modes on this file system
            shutil.copymode(path, temporary)
        temporary.replace(path)


def check_writable(path: Path) -> None:
    """Try what `write_atomically` will need, and leave nothing behind."""
    with _file_beside(path) as temporary:
        temporary.write_bytes(b"\0")


@contextmanager
def _file_beside(path: Path) -> Iterator[Path]:
    """Yield a temporary file beside a path. It is not from `tempfile`, whose files ignore the umask."""
    temporary = path.with_name(secrets.token_hex(8) + UNFINISHED)
    try:
        temporary.touch(exist_ok=False)
        yield temporary
    except OSError as error:
        raise InputError(f"Cannot save to {path.parent}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _subject(kind: str) -> str:
    return f"The {kind.removeprefix('hierviz ')} file"


def _check_limits(archive: zipfile.ZipFile, document_bytes: int, subject: str) -> None:
    limits.check_size(document_bytes, DOCUMENT_BYTES, f"{subject}'s description")
    array_bytes = sum(item.file_size for item in archive.filelist if item.filename != DOCUMENT)
    if document_bytes + array_bytes > (most := limits.fit_bytes()):
        raise InputError(f"{subject} is larger than the limit of {most // limits.MB:,} MB (HIERVIZ_FIT_MEMORY_MB).")


def _check_directory(archive: zipfile.ZipFile) -> None:
    """Refuse a damaged size in a zip's directory, which no checksum covers, lest it pass for a large file."""
    for item in archive.filelist:
        if item.compress_type == zipfile.ZIP_STORED and item.file_size != item.compress_size:
            raise ValueError("a member has two sizes")


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        while member.read(limits.MB):  # the checksum is tested at the end, and NumPy should see no damaged header
            pass
        member.seek(0)
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size - member.tell():
            raise ValueError("the array's header does not match its size")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _with_texts_packed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts_packed(item) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    if not all(isinstance(item, str) for item in value) or sum(map(len, value)) <= INLINE_CHARACTERS:
        return [_with_texts_packed(item) for item in value]
    packed, bounds = bytearray(), [0]
    for text in value:
        packed += text.encode(errors="surrogatepass")
        bounds.append(len(packed))
    return {"$texts": {"bytes": np.frombuffer(packed, dtype=np.uint8), "bounds": np.array(bounds, dtype=np.int64)}}


def _unpacked_texts(packed: Array, bounds: Array) -> list[str]:
    if bounds.dtype != np.int64 or bounds[0] != 0 or bounds[-1] != len(packed) or (bounds[1:] < bounds[:-1]).any():
        raise ValueError("the texts do not follow one another")
    view = packed.data
    return [str(view[start:stop], "utf-8", "surrogatepass") for start, stop in pairwise(bounds.tolist())]
