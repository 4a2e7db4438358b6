"""From a file to bytes, from bytes to text, and from typed text to a name."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import charset_normalizer

from hierviz import limits
from hierviz.errors import InputError, listing
from hierviz.notices import Notice, Remedy

ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}

_BREAKS = re.compile(r"\s*[\x00-\x1f\x7f\x85\u2028\u2029][\s\x00-\x1f]*")
_SPACES = re.compile(r"[\xa0\u2000-\u200a\u202f]")
_INVISIBLE = re.compile(r"[\ufeff\u200b\ud800-\udfff]")
_FENCED = re.compile(r"\A\s*```[^\n]*\n(.*)\n```\s*\Z", re.DOTALL)


def read_bytes(path: str | os.PathLike[str], limit: int, subject: str) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{subject} must be given as a path, not as {type(path).__name__}.")
    try:
        with Path(path).open("rb") as file:
            limits.check_size(os.fstat(file.fileno()).st_size, limit, subject)
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def decode(raw: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Return the text, with every line ending in a line feed and without a code fence around it, and its encoding."""
    allowed = [encoding] if encoding else list(ENCODINGS)
    matches = charset_normalizer.from_bytes(raw, cp_isolation=allowed, threshold=100, enable_fallback=False)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)  # almost any bytes pass as that
    if match is None:
        names = " or ".join(ENCODINGS.get(name, name) for name in allowed)
        raise InputError(f"The file is not text in {names}. Save it as UTF-8.")
    text = str(match).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    fenced = _FENCED.match(text)
    return "\n" + fenced[1] if fenced else text, match.encoding


def tidy(name: str) -> str:
    """One spelling for what looks the same: accents composed, no space around it, and only plain ones inside."""
    return unicodedata.normalize("NFC", _SPACES.sub(" ", _BREAKS.sub(" ", _INVISIBLE.sub("", name)))).strip()


def lookalike_notices(names: Iterable[str]) -> list[Notice]:
    """Names are text, so `Cat` and `cat.` stay apart. But they are more often a slip than two things."""
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        alike.setdefault(
            " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".0").rstrip("."), []
        ).append(name)
    groups = [group for group in alike.values() if len(group) > 1]
    remedies = {Remedy.MERGE: "If they are one, give them one class under “All labels and their classes”."}
    return [
        Notice(f"{listing(group)} look alike, but were kept apart.", "info", group, remedies) for group in groups[:3]
    ]
