"""Formats that are not read, known by how their files begin, so that a refusal can name them."""

import re

from hierviz.base.errors import InputError

_SAVE, _UNPACK = "Save it as CSV or Parquet.", "Unpack it first. Only gzip and zip are read."
_FORMATS = (
    (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01", "a Stata file", _SAVE),
    (rb"\$FL[23]@", "an SPSS file", _SAVE),
    (rb"ARROW1\0|FEA1\0", "a Feather file", _SAVE),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _SAVE),
    (rb"RD[XA][23]\n|X\n\0\0\0", "an R data file", _SAVE),
    (rb"SQLite format 3\0", "an SQLite database", _SAVE),
    (rb"\x89HDF", "an HDF5 file", _SAVE),
    (rb"(?:\xef\xbb\xbf)?\s*__label__[^\s,;]+[ \t]", "a fastText file", "Save it as CSV, with a column of labels."),
    (rb"BZh[1-9]1AY", "a bzip2 file", _UNPACK),
    (rb"\xfd7zXZ", "an xz file", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard file", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"(?s).{257}ustar(?:\0|  \0)", "a tar archive", _UNPACK),
)


def refuse_foreign(raw: bytes) -> None:
    for signature, name, advice in _FORMATS:
        if re.match(signature, raw[:1000]):
            raise InputError(f"This is {name}, which cannot be read. {advice}")
