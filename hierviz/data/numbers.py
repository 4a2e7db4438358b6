"""Columns of text into numbers, with a decimal point or a decimal comma."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.arrays import Array

MISSING_MARKS = ("", "na", "n/a", "n.a.", "nan", "null", "none", "#n/a", "<na>", "?", "-", "--", "–", "—", ".")
_MISSING = pa.array(MISSING_MARKS)


def _pattern(decimal: str, group: str) -> str:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+)"
    return rf"^[-+]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|inf|infinity)$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@dataclass(frozen=True)
class Spelling:
    """Which cells of a column are empty, and which spell a number under each decimal mark."""

    text: pa.Array
    missing: Array
    valid: dict[str, Array]

    @classmethod
    def of(cls, column: pa.Array) -> "Spelling":
        """The patterns run once for each distinct cell."""
        encoded = column.dictionary_encode()
        codes, text = encoded.indices.to_numpy(), pc.utf8_lower(encoded.dictionary)
        missing = _mask(pc.is_in(text, _MISSING))
        if _mask(pc.match_substring_regex(text, r"[^-+.,\de]"))[~missing].any():
            text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
            text = pc.replace_substring_regex(text, r"^([-+]?)[$€£] ?| ?[%$€£]$", r"\1")
        valid = {mark: _mask(pc.match_substring_regex(text, pattern))[codes] for mark, pattern in _PATTERNS.items()}
        return cls(pa.DictionaryArray.from_arrays(encoded.indices, text), missing[codes], valid)

    @property
    def is_numeric(self) -> bool:
        """Whether most of the filled cells are numbers."""
        return bool(2 * (self.valid["."] | self.valid[","]).sum() >= (~self.missing).sum())

    @property
    def evident_mark(self) -> str | None:
        """The decimal mark that more cells can be read with, if there is one."""
        lead = int(self.valid["."].sum()) - int(self.valid[","].sum())
        return "." if lead > 0 else "," if lead < 0 else None

    def first_with(self, mark: str) -> int | None:
        """The first number that holds this mark."""
        holds = _mask(pc.match_substring(self.text.dictionary, mark))[self.text.indices.to_numpy()] & self.valid[mark]
        return int(holds.argmax()) if holds.any() else None

    def values(self, decimal: str) -> Array:
        """NaN where a cell is not a number."""
        codes, text = self.text.indices.to_numpy(), self.text.dictionary
        usable = np.zeros(len(text), dtype=bool)
        usable[codes[self.valid[decimal]]] = True
        digits = pc.replace_substring_regex(text.filter(usable), "[, '’]" if decimal == "." else "[. '’]", "")
        numbers = np.full(len(text), np.nan)
        numbers[usable] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
        return numbers[codes]


def _mask(flags: pa.Array) -> Array:
    return np.asarray(flags.to_numpy(zero_copy_only=False))
