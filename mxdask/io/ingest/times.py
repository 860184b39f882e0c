"""A time column as numbers, or as dates on the clock of the chosen time zone."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Array
from mxdask.checks import listing
from mxdask.errors import InputError, OptionError
from mxdask.io.ingest.edge_table import RawPartition
from mxdask.io.ingest.labels import TEXT, is_text
from mxdask.io.ingest.notation import Clue, Strength, strongest
from mxdask.io.ingest.numbers import parse_numbers, place_of, telling_texts
from mxdask.io.ingest.options import ReadOptions

_DATES = "M8[us]"
_NANOSECONDS = {"unix": 10**9, "unix-ms": 10**6, "unix-us": 10**3, "unix-ns": 1}
_DAYS_TO_1970 = {"excel": 25_569, "excel-1904": 24_107}
_UNITS = (*_NANOSECONDS, *_DAYS_TO_1970)
# The numbers that a calendar period takes for each form. They leave out other dates in digits, such
# as 2013042310 and 201304231015.
_RANGES = {
    "%Y": (1000, 3000),
    "excel": (25_569, 54_789),  # From 1970 to 2049.
    "%Y%m%d": (1000_01_01, 3000_01_01),
    "unix": (1e8, 1.95e9),
    "unix-ms": (3e11, 1e13),
    "unix-us": (3e14, 1e16),
    "unix-ns": (3e17, 2**63),
}
# A number may have thousands separators. No date matches, as none has groups of three digits.
NUMBER = r"[-+]?(?:\d{1,3}(?:[.,\s\xa0'’]\d{3})+(?:[.,]\d+)?|\d*[.,]?\d+(?:[eE][-+]?\d+)?)"
_ZONED = r"\d:\d\d(?:[.,]\d+)?\s*(?:[AaPp][Mm]\s*)?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_YEAR_LAST = r"^(?P<a>\d{1,2})[/.-] ?(?P<b>\d{1,2})[/.-] ?(?P<year>\d{4})\b,?(?P<rest>.*)$"
_WHICH_FIRST = (
    "may have the day or the month first. Pass day_first=True (--day-first) or day_first=False "
    "(--no-day-first)."
)
_SWAPPED = r"^\d{4}-(1[3-9]|2\d|3[01])-(0?\d|1[0-2])\b"
_NOT_TO_GUESS = r"^\d{4}[/.-](?:1[3-9]|[2-9]\d)\b|:\d\d.*\s(?:[A-Z]{1,3}[DS]?T)\b(?<!GMT)"
# The general parser fills in whatever is absent, so it gets only texts with a year and a month.
_SPELLED_OUT = (
    r"(?i)^\d{4}(?:[/.-]\d{1,2}[/.-]\d{1,2}\b|[/-]\d{1,2}$|[ -]?Q[1-4]$)"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\b[12]\d{3}\b"
)


def parse_times(values: pa.Array, options: ReadOptions, locate: Callable[[int], str]) -> Array:
    """Time values as int64, float64 or datetime64[us]. ``locate`` places a value."""
    if is_pattern(options.time_format) and not pa.types.is_temporal(values.type):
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


def is_pattern(time_format: str | None) -> bool:
    return time_format not in (None, *_UNITS)


def may_be_serial_dates(least: float, most: float) -> bool:
    """Whether numbers could be a spreadsheet's dates."""
    return bool(least >= _RANGES["excel"][0] and most < _RANGES["excel"][1])


def _form_of(number: float, options: ReadOptions) -> str | None:
    """What a number stands for as a time."""
    if options.time_format or not isinstance(options.period, str):
        return options.time_format or "numbers"
    form = next((form for form, (low, high) in _RANGES.items() if low <= number < high), None)
    # Read as Unix seconds, day numbers lie within one day, so only hours could split them.
    is_unfit = (
        options.period != "year" if form == "%Y" else (form, options.period) == ("excel", "hour")
    )
    return None if is_unfit else form


def time_form_clue(rows: RawPartition, options: ReadOptions) -> Clue | None:
    """The form of the first time. Within a partition, ``parse_times`` holds the others to it."""
    if "time" not in rows.table.column_names or is_pattern(options.time_format):
        return None
    skipped = set(map(str, options.missing or ()))
    for row, cell in enumerate(rows.table["time"]):
        text, form = str(cell).strip(), None
        if re.search(r"\d", text) and text.removesuffix(".0") not in skipped:
            if re.fullmatch(NUMBER, text):
                first = pa.chunked_array([[text]])
                decimal = options.decimal if isinstance(cell.as_py(), str) else "."
                number = parse_numbers(first, str, empty=np.nan, decimal=decimal)[0]
                form = _form_of(number, options) or "numbers"
            return Clue(Strength.DECISIVE, form or "dates", text, partial(rows.locate, row))
    return None


def date_order_clue(column: pa.ChunkedArray, locate: Callable[[int], str]) -> Clue | None:
    """Whether the day comes first in dates such as 23/04/2013."""
    clue = None
    for texts in telling_texts(column):
        texts = texts.filter(pc.match_substring_regex(pc.utf8_trim_whitespace(texts), _YEAR_LAST))
        parts = pc.extract_regex(pc.utf8_trim_whitespace(texts), _YEAR_LAST)
        first, second = (np.asarray(parts.field(at).cast(pa.int8())) for at in (0, 1))
        for strength, marked in (
            (Strength.DECISIVE, (first > 12) != (second > 12)),
            (Strength.DOUBTFUL, (first != second) & (first <= 12)),
        ):
            for at in np.flatnonzero(marked)[:1]:
                text = texts[at].as_py()
                place = place_of(text, column, locate)
                clue = strongest(
                    clue, Clue(strength, bool(first[at] > 12), text, place, _WHICH_FIRST)
                )
        if clue and clue.strength == Strength.DECISIVE:
            break
    return clue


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
            f"time_format must be {listing(_UNITS)} or a pattern such as '%d/%m/%y', "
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
    if re.fullmatch(NUMBER, texts[0].as_py() or ""):
        return parse_numbers(
            pa.chunked_array([texts]), locate, empty=np.nan, decimal=options.decimal
        )
    written = _year_first(texts.fill_null(""), options.day_first, locate).to_pandas()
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


def _year_first(texts: pa.Array, day_first: bool | None, locate: Callable[[int], str]) -> pa.Array:
    """Dates such as 23/04/2013, rewritten. If the order is not given, these texts settle it."""
    if day_first is None and (clue := date_order_clue(pa.chunked_array([texts]), locate)):
        day_first = clue.decided()
    day, month = ("\\1", "\\2") if day_first else ("\\2", "\\1")
    written = pc.replace_substring_regex(texts, _YEAR_LAST, rf"\3-{month}-{day}\4")
    contrary = pc.and_(pc.not_equal(written, texts), pc.match_substring_regex(written, _SWAPPED))
    if (at := pc.index(contrary, True).as_py()) >= 0:
        raise InputError(
            f"{locate(at)}: cannot read {texts[at].as_py()!r} as a time with the "
            f"{'day' if day_first else 'month'} first. Write all dates one way, or pass "
            f"day_first={not day_first} (--{'no-' if day_first else ''}day-first).",
            "day_first",
        )
    return written


def _from_numbers(numbers: Array, options: ReadOptions, locate: Callable[[int], str]) -> Array:
    whole = bool((numbers == np.floor(numbers)).all() and np.abs(numbers).max() < 2**63)
    numbers = numbers.astype(np.int64 if whole else np.float64)
    form, extremes = _form_of(numbers[0], options), (numbers.argmin(), numbers.argmax())
    odd = [at for at in extremes if _form_of(numbers[at], options) != form]
    if form is None or odd or (form.startswith("%") and not whole):
        raise InputError(
            f"{locate(int(odd[0]) if odd and form else 0)}: period={options.period!r} needs dates, "
            f"and the times are numbers from {numbers.min()} to {numbers.max()}. Name a column of "
            "dates with time= (--time), give a number as the period, or pass time_format= "
            f"(--time-format): {listing(_UNITS)} or a pattern like '%Y%m'.",
            "period",
        )
    if form == "numbers":
        return numbers
    if form == "%Y":
        return (numbers - 1970).astype("M8[Y]").astype(_DATES)
    if form == "%Y%m%d":
        return _in_format(pa.array(numbers).cast(TEXT), ReadOptions(time_format=form))
    if form in _DAYS_TO_1970:  # To the second, as a fraction of a day is seldom exact.
        numbers, form = np.round((numbers - _DAYS_TO_1970[form]) * 86_400.0), "unix"
        options = replace(options, timezone="UTC")
    # A float would round nanoseconds, perhaps into the next day.
    ticks = numbers // 1000 if form == "unix-ns" else np.round(numbers * (_NANOSECONDS[form] / 1e3))
    moments = np.where(np.abs(ticks) < 2.5e17, ticks, np.nan).astype(_DATES)  # Up to the year 9892.
    return _on_clock(pd.Series(moments).dt.tz_localize("UTC"), options)
