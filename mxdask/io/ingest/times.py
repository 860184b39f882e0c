"""A time column as numbers, or as dates on the clock of the chosen time zone."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array
from mxdask.errors import InputError, OptionError
from mxdask.io.ingest.labels import TEXT, is_text
from mxdask.io.ingest.numbers import parse_numbers
from mxdask.io.ingest.options import ReadOptions

_DATES = "M8[us]"
_MICROSECONDS = {"unix": 10**6, "unix-ms": 10**3, "excel": 86_400 * 10**6}
_EXCEL_DAYS_TO_1970, _EXCEL_DAYS_TO_2050 = 25_569, 54_789
# A number may have thousands separators. No date matches, as none has groups of three digits.
_NUMBER = r"[-+]?(?:\d{1,3}(?:[.,\s'’]\d{3})+(?:[.,]\d+)?|\d*[.,]?\d+(?:[eE][-+]?\d+)?)"
_ZONED = r"\d:\d\d(?:[.,]\d+)?\s*(?:[AaPp][Mm]\s*)?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_YEAR_LAST = r"^(\d{1,2})[/.-] ?(\d{1,2})[/.-] ?(\d{4})\b,?(.*)$"
_NOT_TO_GUESS = r"^\d{4}[/.-](?:1[3-9]|[2-9]\d)\b|:\d\d.*\s(?:[A-Z]{1,3}[DS]?T)\b(?<!GMT)"
# The general parser fills in whatever is absent, so it gets only texts with a year and a month.
_SPELLED_OUT = (
    r"(?i)^\d{4}(?:[/.-]\d{1,2}[/.-]\d{1,2}\b|[/-]\d{1,2}$|[ -]?Q[1-4]$)"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\b[12]\d{3}\b"
)


def parse_times(values: pa.Array, options: ReadOptions, locate: Callable[[int], str]) -> Array:
    """Time values as int64, float64 or datetime64[us]. ``locate`` places a value."""
    if options.time_format not in (None, *_MICROSECONDS) and not pa.types.is_temporal(values.type):
        times = _in_format(pc.utf8_trim_whitespace(values.cast(TEXT)), options)
    elif is_text(values):
        times = _from_text(values, options, locate)
    else:
        if pa.types.is_decimal(values.type):
            values = values.cast(pa.float64())
        times = _on_clock(values.to_pandas(date_as_object=False), options)
    if times.dtype.kind in "iuf" and np.isfinite(times).all():
        times = _from_numbers(times, options, locate)
    unreadable = ~np.isfinite(times) if times.dtype.kind in "iufM" else np.ones(len(times), bool)
    if unreadable.any():
        first = int(unreadable.argmax())
        if (value := values[first].as_py()) is None or not str(value).strip():
            raise InputError(
                f"{locate(first)}: the time is empty. To skip such rows, pass missing=[''] "
                "(--missing '').",
                "time",
            )
        wanted = "Write a number or a date such as 2013-04-23, or give time_format="
        if options.time_format:
            wanted = f"It must fit time_format={options.time_format!r}"
        raise InputError(
            f"{locate(first)}: cannot read {value!r} as a time. {wanted} (--time-format).", "time"
        )
    return times


def may_be_serial_dates(least: float, most: float) -> bool:
    """Whether numbers could be a spreadsheet's dates from 1970 to 2049."""
    return least >= _EXCEL_DAYS_TO_1970 and most < _EXCEL_DAYS_TO_2050


def _on_clock(parsed: pd.Series, options: ReadOptions) -> Array:
    if isinstance(parsed.dtype, pd.DatetimeTZDtype):
        parsed = parsed.dt.tz_convert(options.timezone).dt.tz_localize(None)
    times: Array = parsed.to_numpy()
    return times.astype(_DATES) if times.dtype.kind == "M" else times


def _in_format(texts: pa.Array, options: ReadOptions) -> Array:
    pattern = str(options.time_format)
    try:
        if "%" not in pattern:
            raise ValueError
        zoned = "%z" in pattern.lower()
        parsed = pd.to_datetime(texts.to_pandas(), format=pattern, errors="coerce", utc=zoned)
    except (ValueError, re.error):
        raise OptionError(
            "time_format must be 'unix', 'unix-ms', 'excel' or a pattern such as '%d/%m/%y', "
            f"not {pattern!r}.",
            "time_format",
        ) from None
    if "%y" in pattern:  # pandas takes 63 for 2063.
        is_future = parsed.dt.year > date.today().year
        parsed = parsed.mask(is_future, parsed - pd.DateOffset(years=100))
    return _on_clock(parsed, options)


def _from_text(texts: pa.Array, options: ReadOptions, locate: Callable[[int], str]) -> Array:
    # Arrow is quick, where every value is in one standard form.
    for kind in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            texts[:1].cast(kind)
            return _on_clock(texts.cast(kind).to_pandas(), options)
        except pa.ArrowInvalid:
            pass
    if not (trimmed := pc.utf8_trim_whitespace(texts)).equals(texts):
        return _from_text(trimmed, options, locate)
    if re.fullmatch(_NUMBER, texts[0].as_py() or ""):
        return parse_numbers(
            pa.chunked_array([texts]), locate, empty=np.nan, decimal=options.decimal
        )
    written = _year_first(texts.fill_null("").to_pandas(), options, locate)
    times = np.full(len(written), np.datetime64("NaT"), _DATES)
    zoned = written.str.contains(_ZONED).to_numpy(bool)
    for pattern, fits in (("ISO8601", r"^\d{4}-\d"), ("mixed", _SPELLED_OUT)):
        waiting = np.isnat(times) & written.str.contains(fits).to_numpy(bool)
        for utc in (False, True):
            own = waiting & (zoned == utc)
            times[own] = _on_clock(_parsed(written[own], pattern, utc), options)
    return times


def _parsed(texts: pd.Series, pattern: str, utc: bool) -> pd.Series:
    if pattern == "mixed":
        # A zone's abbreviation names several zones, and 2020-13-01 is a slip, not 13 January.
        texts = texts.mask(texts.str.contains(_NOT_TO_GUESS))
    try:
        return pd.to_datetime(texts, format=pattern, errors="coerce", utc=utc)
    except ValueError:  # Zones in a form that is not known here.
        return pd.Series(np.datetime64("NaT"), texts.index, _DATES)


def _year_first(texts: pd.Series, options: ReadOptions, locate: Callable[[int], str]) -> pd.Series:
    """Dates such as 23/04/2013, rewritten. The whole column settles which part is the day."""
    parts = texts[texts.str.match(_YEAR_LAST)].str.extract(_YEAR_LAST)
    if parts.empty:
        return texts
    first, second = (parts[place].astype(int) for place in (0, 1))
    day_first = options.day_first
    if day_first is None:
        day_first = bool((first > 12).sum() > (second > 12).sum())
        if first.max() <= 12 and second.max() <= 12 and (first != second).any():
            value = int((first != second).idxmax())
            raise InputError(
                f"{locate(value)}: {texts[value]!r} may have the day or the month first. Pass "
                "day_first=True (--day-first) or day_first=False (--no-day-first)."
            )
    day, month = (parts[place].str.zfill(2) for place in ((0, 1) if day_first else (1, 0)))
    return (parts[2] + "-" + month + "-" + day + parts[3]).reindex(texts.index).fillna(texts)


def _from_numbers(numbers: Array, options: ReadOptions, locate: Callable[[int], str]) -> Array:
    whole = bool((numbers == np.floor(numbers)).all() and np.abs(numbers).max() < 2**63)
    numbers = numbers.astype(np.int64 if whole else np.float64)
    unit = options.time_format
    if unit is None and isinstance(options.period, str):
        low, high = numbers.min(), numbers.max()
        if whole and options.period == "year" and low >= 1000 and high < 3000:
            return (numbers - 1970).astype("M8[Y]").astype(_DATES)
        if whole and low >= 1000_01_01 and high < 3000_01_01:
            return _in_format(pa.array(numbers).cast(TEXT), replace(options, time_format="%Y%m%d"))
        # The ranges leave out dates written as digits, such as 2013042310 and 201304231015.
        unit = "unix" if low >= 1e8 and high < 1.95e9 else None
        unit = "unix-ms" if low >= 3e11 and high < 1e13 else unit
        # Read as Unix seconds these lie within one day, so only hourly periods could split them.
        unit = "excel" if may_be_serial_dates(low, high) and options.period != "hour" else unit
        if unit is None:
            raise InputError(
                f"{locate(int(numbers.argmin()))}: period={options.period!r} needs dates, and the "
                f"times are numbers from {low} to {high}. Name a column of dates with time= "
                "(--time), give a number as the period, or pass time_format='unix', 'unix-ms', "
                "'excel' or a pattern like '%Y%m' (--time-format).",
                "period",
            )
    if unit is None:
        return numbers
    if unit == "excel":  # To the second, as a fraction of a day is seldom exact.
        numbers, unit = np.round((numbers - _EXCEL_DAYS_TO_1970) * 86_400), "unix"
        options = replace(options, timezone="UTC")
    ticks = np.round(numbers * float(_MICROSECONDS[unit]))
    moments = np.where(np.abs(ticks) < 2.5e17, ticks, np.nan).astype(_DATES)  # Up to the year 9892.
    return _on_clock(pd.Series(moments).dt.tz_localize("UTC"), options)
