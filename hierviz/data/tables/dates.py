"""Dates as numbers. A moment is counted in years, so the middle of 2023 is 2023.5, however it was written."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hierviz.base.arrays import Array

ORDERS = {"dmy": "day first", "mdy": "month first"}
SELF_EVIDENT = "ymd"
"""The order of dates that read the same either way, such as 2023-01-14 and 14 Jan 2023."""
LAST_YEAR = 10_000

_DAYS_A_YEAR = 365.2425
_YEAR, _MONTH = r"(?:[12]\d{3}|9999)", r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?{_YEAR}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[-/ ]{_MONTH},?[-/ ](?:{_YEAR}|\d\d)|{_MONTH} \d\d?,? {_YEAR}"
)
_DAY_OR_CODE = rf"{_DAY}|{_YEAR}\d{{4}}|\d\d?[-.]\d\d?[-.]\d\d"
_TIME = (
    r"(?:,?[ t](?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?"
)
_FORMATS = ("%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y")
_FORMATS_BY_ORDER = {"dmy": ("%d-%m-%Y", "%d-%m-%y"), "mdy": ("%m-%d-%Y", "%m-%d-%y")}


@dataclass(frozen=True)
class Dates:
    years: dict[str, Array]
    """Each cell in years, under each order, with NaN where a cell is no date."""

    @classmethod
    def of(cls, cells: pa.Array, *, even_codes: bool = False) -> "Dates":
        """Read dates. With `even_codes`, 20230114 and 14.01.23 count too. A time with no zone is taken as UTC."""
        pattern = rf"^(?P<day>{_DAY_OR_CODE if even_codes else _DAY}){_TIME}$"
        found = pc.extract_regex(pc.utf8_lower(cells), pattern)
        parts = {field.name: part.fill_null("") for field, part in zip(found.type, found.flatten(), strict=True)}
        days, time = parts["day"].dictionary_encode(), _time_of_day(parts)
        written, codes = _with_dashes(days.dictionary), days.indices.to_numpy()
        return cls({order: 1970 + (_days(written, order)[codes] + time) / _DAYS_A_YEAR for order in ORDERS})

    @property
    def is_date(self) -> Array:
        return ~np.isnan(self.years["dmy"]) | ~np.isnan(self.years["mdy"])

    @property
    def order_matters(self) -> Array:
        return self.is_date & (self.years["dmy"] != self.years["mdy"])

    @property
    def evident_order(self) -> str | None:
        """The order in which more cells are dates, if there is one."""
        lead = int(np.isnan(self.years["mdy"]).sum() - np.isnan(self.years["dmy"]).sum())
        return "dmy" if lead > 0 else "mdy" if lead < 0 else None


def mostly_look_like_dates(cells: pa.Array) -> bool:
    """Return whether most cells look like dates, by a quick test of their shape alone."""
    matches = pc.match_substring_regex(cells, rf"^(?:{_DAY}){_TIME}$", ignore_case=True)
    return 2 * (pc.sum(matches).as_py() or 0) > len(cells)


def spelt_out(years: float) -> str:
    """Spell out a date, as in `14 January 2023`."""
    day = (np.datetime64(0, "s") + round((years - 1970) * _DAYS_A_YEAR * 86_400)).astype("datetime64[D]").item()
    return f"{day.day} {day:%B} {day.year}" if not isinstance(day, int) else f"the year {years:.0f}"


def _with_dashes(days: pa.Array) -> pd.Series:
    """Respell days with dashes, and with three letters for a month's name."""
    for pattern, replacement in (
        (r"[-/., ]+", "-"),
        (r"([a-z]{3})[a-z]+", r"\1"),
        (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"),
    ):
        days = pc.replace_substring_regex(days, pattern, replacement)
    return pd.Series(days.to_pylist(), dtype=object)


def _days(written: pd.Series, order: str) -> Array:
    """Return the days since 1970, with NaN for what is no date."""
    days, is_filled = np.full(len(written), np.nan), (written != "").to_numpy()
    for form in (*_FORMATS, *_FORMATS_BY_ORDER[order]):
        if not (unread := np.isnan(days) & is_filled).any():
            break
        parsed = pd.to_datetime(written[unread], format=form, errors="coerce").to_numpy().astype("datetime64[D]")
        days[unread] = (parsed - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return days


def _time_of_day(parts: dict[str, pa.Array]) -> Array:
    """Return the time since midnight, in days."""

    def number(name: str) -> Array:
        return pc.utf8_lpad(parts[name], 1, "0").cast(pa.float64()).to_numpy()

    def reads(name: str, text: str) -> Array:
        return pc.equal(parts[name], text).to_numpy(zero_copy_only=False)

    hours = np.where(reads("half", ""), number("hour"), number("hour") % 12 + 12 * reads("half", "pm"))
    zone = np.where(reads("sign", "-"), -1, 1) * (60 * number("zone_hours") + number("zone_minutes"))
    return (60 * (60 * hours + number("minute") - zone) + number("second")) / 86_400
