"""Every limit on input, in one place. Past one, the answer is a quick refusal that names it."""

import os

from hierviz.errors import InputError

MB = 1_000_000

TABLE_BYTES = 200 * MB
TABLE_ROWS = 1_000_000
FEATURES = 20_000

HIERARCHY_BYTES = 10 * MB
YAML_BYTES = 1 * MB
"""Its parser is a hundred times slower than the others."""
HIERARCHY_NODES = 20_000
HIERARCHY_DEPTH = 200

QUEUED_JOBS = 8
"""Unfinished runs and comparisons in one workspace."""


def fit_bytes() -> int:
    return _megabytes("HIERVIZ_FIT_MEMORY_MB", 2_000)


def server_bytes() -> int:
    return _megabytes("HIERVIZ_SERVER_MEMORY_MB", 4_000)


def disk_bytes() -> int:
    """For one workspace."""
    return _megabytes("HIERVIZ_DISK_MB", 2_000)


def _megabytes(variable: str, default: int) -> int:
    text = os.environ.get(variable, str(default))
    if not text.isdecimal():
        raise InputError(f"{variable} must be a whole number of megabytes, not “{text}”.")
    return int(text) * MB


def check_count(found: int, limit: int, subject: str, unit: str) -> None:
    if found > limit:
        raise InputError(f"{subject} has more than {limit:,} {unit}, which is the limit.")


def check_size(n_bytes: int, limit: int, subject: str) -> None:
    if n_bytes > limit:
        raise InputError(f"{subject} is larger than the limit of {limit // MB:,} MB.")


def check_fit_memory(n_bytes: int) -> None:
    if n_bytes > fit_bytes():
        raise InputError(
            f"This fit would need about {n_bytes // MB:,} MB of memory, and the limit is {fit_bytes() // MB:,} MB. "
            "Use fewer rows, features or classes, or raise HIERVIZ_FIT_MEMORY_MB."
        )
