"""The container for everything stored: a zip of one JSON document and plain NumPy arrays. Nothing is pickled."""

import io
import json
import math
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from cattrs.errors import CattrsError

from hierviz import limits
from hierviz.arrays import Array
from hierviz.errors import InputError

VERSION = 2
DOCUMENT = "hierviz.json"
DOCUMENT_BYTES = 50 * limits.MB


def write_archive(file: IO[bytes], kind: str, content: dict[str, Any]) -> None:
    """Each array in `content` becomes a member of its own, and the document refers to it as {"$array": name}."""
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

        document = json.dumps({"format": kind, "version": VERSION, **content}, default=set_aside)
        archive.writestr(DOCUMENT, document, zipfile.ZIP_DEFLATED)


@contextmanager
def read_archive(source: Path | bytes, kind: str, *, arrays: bool = True) -> Iterator[dict[str, Any]]:
    """Yield the content. Whatever goes wrong while it is read or taken apart becomes a refusal."""
    subject = f"The {kind.removeprefix('hierviz ')} file"
    try:
        with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
            limits.check_size(sum(item.file_size for item in archive.filelist), limits.fit_bytes(), subject)
            limits.check_size(archive.getinfo(DOCUMENT).file_size, DOCUMENT_BYTES, f"{subject}'s description")
            document = archive.read(DOCUMENT)
            content = json.loads(document)
            if content["format"] != kind:
                raise InputError(f"This is not a {kind} file.")
            if content["version"] > VERSION:
                raise InputError(
                    f"{subject} comes from a newer hierviz (format {content['version']}). Upgrade to open it."
                )
            unread = set(archive.namelist())

            def fetch(value: dict[str, Any]) -> Any:
                if value.keys() != {"$array"} or not isinstance(name := value["$array"], str):
                    return value
                unread.remove(name)
                return _read_array(archive, name)

            yield json.loads(document, object_hook=fetch) if arrays else content
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        CattrsError,
    ) as error:
        raise InputError(f"{subject} is damaged, or was not written by hierviz.") from error


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size - member.tell():
            raise ValueError("the array's header does not match its size")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def write_atomically(path: Path, kind: str, content: dict[str, Any]) -> None:
    """Write beside the target and rename, so that a failure or a kill leaves the earlier file whole."""
    temporary = None
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
            temporary = Path(file.name)
            write_archive(file, kind, content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if temporary is not None:
            temporary.unlink(missing_ok=True)
        raise InputError(f"Cannot save to {path.parent}: {error.strerror}.") from error
