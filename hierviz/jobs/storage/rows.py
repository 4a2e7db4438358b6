"""Rows that the files of one folder share: features, labels and groups, in a file that is named after them.

A run, comparison or data set names that file under `rows_file`, and holds the rest itself, such as its tree.
"""

import re
from pathlib import Path

from hierviz.base.digests import digest
from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.jobs.storage.archive import SUFFIX, read_archive
from hierviz.jobs.storage.codec import Json

KIND = "hierviz rows"
PREFIX = "rows-"
KEY = "rows_file"


def rows_name(data: Dataset) -> str:
    return PREFIX + digest(data.digest, data.X.shape, *([] if data.lines is None else [data.lines]))


def rows_path(content: Json, folder: Path) -> Path | None:
    """Return the path of the file of rows that `content` names, if it names one."""
    if (name := content.get(KEY)) is None:
        return None
    if not re.fullmatch(PREFIX + "[0-9a-f]+", name):
        raise ValueError("that is no name for a file of rows")
    return folder / (name + SUFFIX)


def shared_rows(content: Json, folder: Path, *, own: bool) -> Json:
    """Return what completes the data set in `content`. That is nothing, if it holds its rows itself."""
    if (path := rows_path(content, folder)) is None:
        return {}
    if not path.exists():
        raise InputError(f"The saved work is damaged: its rows were in {path}, which is missing.")
    with read_archive(path, KIND, own=own) as stored:
        return dict(stored["rows"])
