"""The errors that hierviz raises on purpose."""

from collections.abc import Iterable


class InputError(ValueError):
    """The input is bad, and the message tells a person what to fix."""


class LimitError(InputError):
    """The input is too large, however it is read."""


class MemoryLimitError(InputError):
    """A fit would need more memory than it may have."""


class StaleError(InputError):
    """An edit was made on a revision that something else has since replaced."""


class CancelledError(Exception):
    """A training step was abandoned. The state that it started from is still good."""


def listing(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names for a message, and count the rest."""
    items = [shorten(str(name)) for name in names]
    shown = ", ".join(f"“{item}”" for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def count(n: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun, as in `1 row` or `2,000 rows`."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"
