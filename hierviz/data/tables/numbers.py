"""Columns of text into numbers, with a decimal point or a decimal comma."""

from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.base.arrays import Array

SPREADSHEET_ERRORS = (
    *("#null!", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#spill!", "#calc!", "#error!"),
    *("#nv", "#wert!", "#zahl!", "#bezug!"),  # German
    *("#nul!", "#valeur!", "#nombre!", "#nom?"),  # French
    *("#n/d", "#¡nulo!", "#¡div/0!", "#¡valor!", "#¡ref!", "#¡num!", "#¿nombre?"),  # Spanish
)
"""What a spreadsheet writes where a formula gave no value. They are empty cells among text too."""
_NO_NUMBER = ("", "na", "n/a", "n.a.", "nan", "null", "<na>", "?", "-", "--", "–", "—", ".", *SPREADSHEET_ERRORS)
MISSING_MARKS = (*_NO_NUMBER, "none")
"""What may mean “unknown”. Among numbers `none` could as well mean 0, so there it is a stray word."""

TRUTHS = {"true": "1", "false": "0"}

_MISSING = pa.array(_NO_NUMBER)
_STAND_IN = r"^(?:none|\([\d.,]+\)|[\d.,]+-|[<>≤≥] ?[\d.,]+)$"
"""Cells such as `(1.5)`, `1.5-` or `<0.1`. However many there are, they are strays among numbers, not categories."""
_BLOCK_ROWS = 25_000
_LONGEST_NUMBER = 400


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
    is_percentage: Array
    """Whether each entry of the text's dictionary has a per cent sign."""

    @classmethod
    def of(cls, column: pa.Array) -> "Spelling":
        """Classify a column's cells. The patterns run once for each distinct cell of a block."""
        codes, text = _encode_in_blocks(column)
        missing = _mask(pc.is_in(text, _MISSING))
        is_percentage = np.zeros(len(text), dtype=bool)
        if _mask(pc.match_substring_regex(text, r"[^-+.,\de]"))[~missing].any():
            text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
            is_percentage = _mask(pc.ends_with(text, "%"))
            text = pc.replace_substring_regex(text, r"^([-+]?)[$€£] ?| ?[%$€£]$", r"\1")
        valid = {mark: _mask(pc.match_substring_regex(text, pattern))[codes] for mark, pattern in _PATTERNS.items()}
        return cls(pa.DictionaryArray.from_arrays(codes, text), missing[codes], valid, is_percentage)

    def with_truths_as_numbers(self) -> "Spelling":
        """Turn a column of nothing but true and false into one of 1 and 0."""
        codes, text = self.text.indices.to_numpy(), self.text.dictionary
        is_truth = _mask(pc.is_in(text, pa.array(list(TRUTHS))))[codes]
        if not is_truth.any() or not (is_truth | self.missing).all():
            return self
        for word, digit in TRUTHS.items():
            text = pc.replace_substring(text, word, digit)
        return replace(self, text=pa.DictionaryArray.from_arrays(codes, text), valid=dict.fromkeys(_PATTERNS, is_truth))

    @property
    def percentages(self) -> Array:
        """Which cells are numbers with a per cent sign."""
        return self.is_percentage[self.text.indices.to_numpy()] & self.is_number

    @property
    def is_number(self) -> Array:
        return self.valid["."] | self.valid[","]

    @property
    def is_numeric(self) -> bool:
        """Whether most of the filled cells are numbers, leaving aside those that only stand for one."""
        n_numbers, filled = self.is_number.sum(), ~self.missing
        if 0 < 2 * n_numbers < filled.sum():
            stands_in = _mask(pc.match_substring_regex(self.text.dictionary, _STAND_IN))
            filled &= ~stands_in[self.text.indices.to_numpy()]
        return bool(2 * n_numbers >= filled.sum())

    @property
    def evident_mark(self) -> str | None:
        """The decimal mark that more cells can be read with, if there is one."""
        lead = int(self.valid["."].sum()) - int(self.valid[","].sum())
        return "." if lead > 0 else "," if lead < 0 else None

    @property
    def has_bare_hundreds(self) -> bool:
        """Whether it has a number like 873, beside which 1.107 is more likely a thousand than one."""
        return bool(pc.any(pc.match_substring_regex(self.text.dictionary, r"^[-+]?[1-9]\d\d$")).as_py())

    def first_with(self, mark: str) -> int | None:
        """Return the first number that holds this mark."""
        holds = _mask(pc.match_substring(self.text.dictionary, mark))[self.text.indices.to_numpy()] & self.valid[mark]
        return int(holds.argmax()) if holds.any() else None

    def values(self, decimal: str) -> Array:
        """Return the numbers, with NaN where a cell is none. 35% is 0.35, as in a spreadsheet."""
        codes, text = self.text.indices.to_numpy(), self.text.dictionary
        usable = np.zeros(len(text), dtype=bool)
        usable[codes[self.valid[decimal]]] = True
        numbers = np.full(len(text), np.nan)
        for start in range(0, len(text), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            numbers[block][usable[block]] = _parse(text[block].filter(usable[block]), decimal)
        hundredths = np.flatnonzero(usable & self.is_percentage)
        numbers[hundredths] = [float(Decimal(repr(number)) / 100) for number in numbers[hundredths].tolist()]
        return numbers[codes]


def _encode_in_blocks(column: pa.Array) -> tuple[Array, pa.Array]:
    """Return codes, and their cells in lower case. A whole column's hash table would outgrow the processor's cache."""
    codes, dictionaries, n_distinct = np.empty(len(column), np.int32), [pa.array([], pa.string())], 0
    for start in range(0, len(column), _BLOCK_ROWS):
        block = column[start : start + _BLOCK_ROWS]
        encoded = pc.if_else(pc.greater(pc.binary_length(block), _LONGEST_NUMBER), "text", block).dictionary_encode()
        codes[start : start + _BLOCK_ROWS] = encoded.indices.to_numpy() + n_distinct
        dictionaries.append(pc.utf8_lower(encoded.dictionary))
        n_distinct += len(encoded.dictionary)
    return codes, pa.concat_arrays(dictionaries)


def _parse(digits: pa.Array, decimal: str) -> Array:
    grouping = "[, '’]" if decimal == "." else "[. '’]"
    if pc.any(pc.match_substring_regex(digits, grouping)).as_py():
        digits = pc.replace_substring_regex(digits, grouping, "")
    return pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()


def _mask(flags: pa.Array) -> Array:
    return np.asarray(flags.to_numpy(zero_copy_only=False))
