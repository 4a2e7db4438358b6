"""From a file to bytes, from bytes to text, and from typed text to a name."""

import codecs
import encodings
import io
import os
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path

import charset_normalizer

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.base.notices import Notice, Remedy

ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16 with no byte-order mark",
    "cp1252": "Windows-1252 (Western European)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp1257": "Windows-1257 (Baltic)",
    "cp1258": "Windows-1258 (Vietnamese)",
    "cp874": "Windows-874 (Thai)",
    "cp932": "Shift JIS (Japanese)",
    "gb18030": "GB 18030 (Simplified Chinese)",
    "cp950": "Big5 (Traditional Chinese)",
    "cp949": "Windows-949 (Korean)",
    "mac_roman": "Mac Roman",
    "cp850": "DOS (Western European)",
    "koi8_r": "KOI8-R (Russian)",
}
"""A menu of the common encodings. Any other codec's name serves too."""

_RECOGNISED = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""The encodings that are detected. The other code pages cannot be told apart by the few words in a table."""
_REMEDY = "Save the file as UTF-8, or choose its encoding."

_BREAKS = re.compile(r"\s*[\x00-\x1f\x7f\x85\u2028\u2029][\s\x00-\x1f]*")
_SPACES = re.compile(r"[\xa0\u2000-\u200a\u202f]")
_INVISIBLE = re.compile(r"[\ufeff\u200b\ud800-\udfff]")
_FENCE = re.compile(r"\s*```[^`]*")
_WORD = re.compile(r"[^\x00-@\[-`{-\x7f]+")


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
    encoding = settle_encoding(raw, encoding)
    return "".join(decode_lines(raw, encoding)), encoding


def settle_encoding(raw: bytes, encoding: str | None = None) -> str:
    """Return the codec's own name for the encoding that was given, or else for the one that fits."""
    if encoding:
        try:
            "".encode(encoding)  # fails for codecs such as base64 too, which do not give text
            return encodings.normalize_encoding(codecs.lookup(encoding).name)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{listing([encoding])} is not an encoding. Try “utf-8” or “cp1252”.") from error
    # The library's statistics are made for prose, and take some tables in valid UTF-8 for Windows-1252. With a single
    # character to gather them from, it goes by the byte-order mark and by which encodings can decode the bytes.
    match = charset_normalizer.from_bytes(
        raw, steps=1, chunk_size=1, threshold=100, cp_isolation=_RECOGNISED, preemptive_behaviour=False
    ).best()
    if match is None:
        raise _undecodable(raw, "utf_8")
    return match.encoding


def decode_lines(raw: bytes, encoding: str) -> Iterator[str]:
    """Yield a line at a time, because the text of a large table could take four times the memory of its bytes."""
    has_begun = is_fenced = False
    try:
        for number, line in enumerate(io.TextIOWrapper(io.BytesIO(raw), encoding), start=1):
            if "\0" in line:
                raise InputError(f"Line {number} has a zero byte: the file is not text, or is in UTF-16. {_REMEDY}")
            line = line.removeprefix("\ufeff")
            if not has_begun and line.strip():
                has_begun, is_fenced = True, bool(_FENCE.fullmatch(line))
            yield "\n" if is_fenced and _FENCE.fullmatch(line) else line
    except UnicodeError as error:
        raise _undecodable(raw, encoding) from error


def encoding_notices(text: str, encoding: str) -> list[Notice]:
    """Warn of a code page. Almost any bytes pass as one, so only a person can see whether it was the right one."""
    if is_unicode(encoding) or not (first := re.search(r"[^\0-\x7f]", text)):
        return []
    words = (match[0] for match in _WORD.finditer(text, text.rfind("\n", 0, first.start())) if not match[0].isascii())
    shown = list(dict.fromkeys(islice(words, 1000)))[:3]
    return [
        Notice(
            f"The file was read as {_title(encoding)}, which gives {listing(shown)}. "
            "If that looks wrong, save the file as UTF-8, or choose its encoding.",
            "warning",
        )
    ]


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf-")


def _title(encoding: str) -> str:
    return ENCODINGS.get(encoding, encoding)


def _undecodable(raw: bytes, encoding: str) -> InputError:
    where = ""
    try:
        raw.decode(encoding)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line = raw[: error.start].decode(encoding, "ignore").count("\n") + 1
            where = f": line {line} has a stray byte"
    return InputError(f"The file is not text in {_title(encoding)}{where}. {_REMEDY}")


def tidy(name: str) -> str:
    """Give one spelling to what looks the same: accents composed, no space around it, only plain ones inside."""
    return unicodedata.normalize("NFC", _SPACES.sub(" ", _BREAKS.sub(" ", _INVISIBLE.sub("", name)))).strip()


def fresh(name: str, taken: Container[str]) -> str:
    """Return the name, with a number after it if it is taken."""
    candidates = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def lookalike_notices(names: Iterable[str]) -> list[Notice]:
    """Point out names such as `Cat` and `cat.`. They stay apart, but are more often a slip than two things."""
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".0").rstrip(".")
        alike.setdefault(key, []).append(name)
    groups = [group for group in alike.values() if len(group) > 1]
    remedies = {Remedy.MERGE: "If they are one, give them one class under “All labels and their classes”."}
    return [
        Notice(f"{listing(group)} look alike, but were kept apart.", "info", group, remedies) for group in groups[:3]
    ]
