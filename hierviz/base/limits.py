"""Every limit on input, in one place. Past one, the answer is a quick refusal that names it."""

import os

from hierviz.base.errors import InputError, LimitError, MemoryLimitError

MB = 1_000_000

TABLE_BYTES = 200 * MB
"""The largest size of the file, of its parts once unpacked, and of its text with every repeated value written out."""
TABLE_ROWS = 1_000_000
FEATURES = 20_000
TABLE_CELLS = 100_000_000
"""The most cells in a table: what the largest CSV could hold."""
PARQUET_CELLS = 25_000_000
"""The most cells in Parquet or JSON. A cell can take no room in the file, but takes 8 bytes as a number."""
SHEET_CELLS = 10_000_000
"""The most cells from A1 to a sheet's last row and column, filled or not."""
CELL_CHARACTERS = 131_072
"""The most characters in a cell of a text file. It is the limit of Python's `csv` module."""
RECORD_CHARACTERS = 5_000_000
"""The most characters of one JSON record, which is parsed whole. So is a file that wraps its records in an object."""
SPARE = 100
"""Room past the limits for titles, labels and other rows and columns that are not data."""
DOWNLOAD_BYTES = 400 * MB
"""The largest table of predictions from the app, which holds a download in memory. The command line streams."""

HIERARCHY_BYTES = 10 * MB
YAML_BYTES = 1 * MB
"""The largest YAML file. Its parser is a hundred times slower than the others."""
HIERARCHY_NODES = 20_000
HIERARCHY_ROWS = 200_000
"""The most rows of a table that holds a tree, without rows that repeat others."""
HIERARCHY_DEPTH = 200
HIERARCHY_LINKS = 20_000
"""The most links to further parents."""
MEMBERSHIPS = 5_000_000
"""The most ties of a class to a group, given such links. A class counts once for each child that brings it there."""
FURTHER_TREES = 10
"""The most further trees in one fit."""
CHECKED_CLASSES = 3_000
"""The most classes with rows, in a check or a suggestion of a tree."""

KEPT_TREES = 20
TREE_NAME_CHARACTERS = 60

QUEUED_JOBS = 8
"""The most unfinished runs and comparisons in one workspace."""


def fit_bytes() -> int:
    return _megabytes("HIERVIZ_FIT_MEMORY_MB", 2_000)


def server_bytes() -> int:
    return _megabytes("HIERVIZ_SERVER_MEMORY_MB", 4_000)


def disk_bytes() -> int:
    """Return the disk space that one workspace may use."""
    return _megabytes("HIERVIZ_DISK_MB", 2_000)


def _megabytes(variable: str, default: int) -> int:
    text = os.environ.get(variable, str(default))
    if not text.isdecimal():
        raise InputError(f"{variable} must be a whole number of megabytes, not “{text}”.")
    return int(text) * MB


def check_count(found: int, limit: int, subject: str, unit: str) -> None:
    if found > limit:
        raise LimitError(f"{subject} has more than {limit:,} {unit}, which is the limit.")


def too_deep() -> LimitError:
    """Return the refusal for a parser that has run out of stack."""
    return LimitError(f"The hierarchy has more than {HIERARCHY_DEPTH} levels, which is the limit.")


def check_size(n_bytes: int, limit: int, subject: str) -> None:
    if n_bytes > limit:
        raise LimitError(f"{subject} is larger than the limit of {limit // MB:,} MB.")


def check_shape(n_rows: int, n_columns: int, most_cells: int = TABLE_CELLS, subject: str = "The table") -> None:
    check_count(n_rows - SPARE, TABLE_ROWS, subject, "rows")
    if n_columns - SPARE > FEATURES:
        raise InputError(f"{subject} has {n_columns:,} columns, and the limit is {FEATURES:,} features.")
    check_count(n_rows * n_columns, most_cells, subject, "cells")


def check_features(n_more: int, room: int) -> None:
    check_count(FEATURES - room + n_more, FEATURES, "After encoding, the table", "features")


def check_unpacked(n_bytes: int) -> None:
    check_size(n_bytes, TABLE_BYTES, "Unpacked, the file")


def check_text(n_bytes: int) -> None:
    check_size(n_bytes, TABLE_BYTES, "Written out in full, the text in the table")


def check_fit_memory(n_bytes: int) -> None:
    if n_bytes > fit_bytes():
        raise MemoryLimitError(
            f"This fit would need about {n_bytes // MB:,} MB of memory, and the limit is {fit_bytes() // MB:,} MB. "
            "Use fewer rows, features or classes, or raise HIERVIZ_FIT_MEMORY_MB."
        )
