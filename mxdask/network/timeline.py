"""Snapshots: periods, their labels, and which of them the data only partly covers."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from mxdask.arrays import Array, Bools, Ints, distinct
from mxdask.checks import as_list, finite_number, listing, one_of
from mxdask.errors import LimitError, OptionError

Period: TypeAlias = str | float

MAX_SNAPSHOTS = 200_000
# Each period as a NumPy unit, how many of them it spans, and a shift: 1970 began on a Thursday.
CALENDAR = {
    "year": ("Y", 1, 0),
    "quarter": ("M", 3, 0),
    "month": ("M", 1, 0),
    "week": ("D", 7, 3),
    "day": ("D", 1, 0),
    "hour": ("h", 1, 0),
}
_FULL_COVERAGE = 0.9
# Events at irregular times stop a moment before their period does, even when it is over.
_MOMENT = 1e-4
_OUTER_TIMES = 64


def checked_period(period: Any) -> Period:
    if not isinstance(period, Real):
        return one_of("period", str(period).lower(), CALENDAR)
    length = finite_number("period", period, above=0)
    return int(length) if length.is_integer() else length


def period_numbers(times: Array, period: Period) -> Ints:
    """Which period each time falls in; consecutive periods have consecutive numbers."""
    if isinstance(period, str) != (times.dtype.kind == "M"):
        kind, cure = (
            ("numbers", "a number") if isinstance(period, str) else ("dates", listing(CALENDAR))
        )
        raise OptionError(
            f"period={period!r} does not suit times that are {kind}. Give {cure}.", "period"
        )
    if isinstance(period, str):
        unit, span, shift = CALENDAR[period]
        return (times.astype(f"M8[{unit}]").view(np.int64) + shift) // span
    if times.dtype.kind == "i" and isinstance(period, int):
        return times // period
    if np.abs(times).max(initial=0) / period > 2**53:
        raise LimitError(
            f"The time {np.abs(times).max():g} is too large for period={period!r}. Look for a "
            "mistyped time, or give a longer period."
        )
    return np.floor(np.round(times / period, 9)).astype(np.int64)  # So that 0.3 / 0.1 is 3.


def period_starts(numbers: Ints, period: Period) -> Array:
    if isinstance(period, str):
        unit, span, shift = CALENDAR[period]
        return (numbers * span - shift).astype(f"M8[{unit}]").astype("M8[us]")
    return numbers * period if isinstance(period, int) else np.round(numbers * period, 12)


def outer_times_of(times: Array) -> Array:
    """The first and last few distinct times: enough to tell the data's span and time step."""
    ordered = distinct([times])
    if len(ordered) <= 2 * _OUTER_TIMES:
        return ordered
    return np.concatenate([ordered[:_OUTER_TIMES], ordered[-_OUTER_TIMES:]])


def outer_times_by_period(times: Array, period: Period | None) -> Array:
    """Fewer times that have the same outer times, even once the earlier periods are dropped.

    They are the first few and the last of each period, and the last few of all.
    """
    ordered = distinct([times])
    if period is None or len(ordered) <= 2 * _OUTER_TIMES:
        return ordered
    numbers, kept = period_numbers(ordered, period), np.ones(len(ordered), bool)
    kept[_OUTER_TIMES:] = numbers[_OUTER_TIMES:] != numbers[:-_OUTER_TIMES]
    kept[:-1] |= numbers[:-1] != numbers[1:]
    kept[-_OUTER_TIMES:] = True
    return np.asarray(ordered[kept])


def check_snapshot_count(times: Array, period: Period | None) -> None:
    """Refuse distinct times that make too many snapshots. With a period, their ends are enough."""
    ends = np.array([times.min(), times.max()])
    count, cure = len(times), "Give a period."
    if period is not None:
        first, last = period_numbers(ends, period).tolist()
        count, cure = last - first + 1, "Look for a mistyped time, or give a longer period."
    if count > MAX_SNAPSHOTS:
        raise LimitError(
            f"The times, from {time_text(ends[0])} to {time_text(ends[1])}, make {count:,} "
            f"snapshots, and the limit is {MAX_SNAPSHOTS:,}. {cure}"
        )


@dataclass(frozen=True, eq=False)
class Timeline:
    """The snapshots of a network. A static network has one, and no time dimension."""

    labels: pd.Index
    partial: Bools
    outer_times: Array
    period: Period | None = None
    timezone: str | None = None
    kind: str = "series"  # Or "single", one snapshot picked from a series, or "static".

    @classmethod
    def static(cls) -> "Timeline":
        return cls(pd.Index([0]), np.zeros(1, bool), np.zeros(1, np.int64), kind="static")

    @classmethod
    def covering(cls, times: Array, period: Period | None, timezone: str | None) -> "Timeline":
        """The snapshots for data with these times. With a period, the outer ones are enough."""
        outer_times = outer_times_of(times)
        if period is None:
            labels = np.unique(times)
            check_snapshot_count(labels, None)
            partial = np.zeros(len(labels), bool)
        else:
            check_snapshot_count(outer_times, period)
            first, last = period_numbers(outer_times[[0, -1]], period).tolist()
            bounds = period_starts(np.arange(first, last + 2), period)
            labels, partial = bounds[:-1], _coverage(bounds, outer_times) < _FULL_COVERAGE - 1e-12
        return cls(pd.Index(labels, name="time"), partial, outer_times, period, timezone)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_series(self) -> bool:
        return self.kind == "series"

    @property
    def open(self) -> Bools:
        """By snapshot: whether the data stops before the period does, so that more may come."""
        still_open = np.zeros(len(self), bool)
        if self.period is not None:
            last = period_numbers(self.labels[-1:].to_numpy(), self.period)
            bounds = period_starts(last + np.arange(2), self.period)
            still_open[-1] = _uncovered(bounds, self.outer_times)[1] > _MOMENT
        return still_open

    @property
    def is_uneven(self) -> bool:
        values = self.labels.to_numpy()
        if self.period is not None:
            return bool((np.diff(period_numbers(values, self.period)) != 1).any())
        gaps = np.diff(_in_own_unit(values, values)).astype(float)
        return len(gaps) > 0 and not np.allclose(gaps, gaps[0], rtol=1e-6, atol=0)

    def seed_label(self, time: int) -> str:
        """What a snapshot contributes to a random stream."""
        return "" if self.kind == "static" else time_text(self.labels[time])

    def snapshot_of(self, times: Array) -> Ints:
        """The position of the snapshot that each of the data's times falls in."""
        labels = self.labels.to_numpy()
        if self.period is None:
            return np.searchsorted(labels, times)
        return np.searchsorted(
            period_numbers(labels, self.period), period_numbers(times, self.period)
        )

    def positions(self, wanted: Any) -> Ints:
        """The snapshots that a label, a list or a slice names; ``"2013"`` is the whole year."""
        if not self.is_series:
            raise OptionError("This network has no time dimension. Read it with a time column.")
        items = [wanted] if isinstance(wanted, slice) else as_list(wanted)
        if items and all(isinstance(item, np.datetime64 | pd.Timestamp | Real) for item in items):
            # At once, as a sweep may pass thousands.
            times = [x.astype("M8[us]") if isinstance(x, np.datetime64) else x for x in items]
            exact = self.labels.get_indexer(times)
            if exact.min() >= 0:
                return np.unique(exact)
        everything = np.arange(len(self))
        found = [everything[:0]]
        for item in items:
            try:
                span = item if isinstance(item, slice) else slice(item, item)
                ends = self._as_label(span.start, "start"), self._as_label(span.stop, "end")
                where = self.labels.slice_indexer(*ends, span.step) if item is not None else []
                found.append(everything[where])
            except (AttributeError, KeyError, TypeError, ValueError):
                found.append(everything[:0])
            if not len(found[-1]):
                raise OptionError(f"No snapshot matches time={item!r}. {self._span()}")
        if not items:
            raise OptionError(f"Select at least one time. {self._span()}")
        return np.unique(np.concatenate(found))

    def take(self, positions: Ints) -> "Timeline":
        labels = self.labels[positions]
        outer_times = outer_times_of(labels.to_numpy())
        if self.period is not None:
            ends = period_numbers(outer_times[[0, -1]], self.period) + np.array([0, 1])
            outer_times = _cut_outer_times(
                self.outer_times, outer_times[-1], *period_starts(ends, self.period)
            )
        return replace(
            self, labels=labels, partial=self.partial[positions], outer_times=outer_times
        )

    def resampled(self, period: Any) -> "Timeline":
        period = checked_period(period)
        if not self.is_series:
            raise OptionError("This network has no time dimension to resample.", "period")
        if self.period is not None and self.is_uneven:
            raise OptionError(
                "Snapshots were left out between the selected ones, so longer periods would have "
                "holes that pass for quiet times. Resample first, and then select.",
                "period",
            )
        timeline = Timeline.covering(self.outer_times, period, self.timezone)
        if self.period is not None and not _nests(self.period, period):
            raise OptionError(
                f"Snapshots of period {self.period!r} do not fit inside periods of {period!r}. "
                f"Read the data again with period={period!r}.",
                "period",
            )
        return timeline

    def _as_label(self, value: Any, side: Literal["start", "end"]) -> Any:
        if value is not None and isinstance(self.labels, pd.DatetimeIndex):
            # pandas would work out a period's ends in nanoseconds, which start in 1677.
            return np.datetime64(pd.Period(str(value)).asfreq("us", side).ordinal, "us")
        return pd.to_numeric(value) if isinstance(value, str) else value

    def _span(self) -> str:
        return (
            f"They are labelled from {time_text(self.labels[0])} to {time_text(self.labels[-1])}."
        )


def time_text(time: Any) -> str:
    """A time as briefly as it can be written without loss."""
    if isinstance(time, np.datetime64 | pd.Timestamp):
        return str(pd.Timestamp(time)).removesuffix(" 00:00:00")
    return str(int(time)) if float(time).is_integer() else str(float(time))


def _nests(fine: Period, coarse: Period) -> bool:
    if isinstance(fine, str) or isinstance(coarse, str):
        order: list[Period] = list(CALENDAR)
        return fine == coarse or (fine != "week" and order.index(coarse) < order.index(fine))
    return coarse >= fine and abs(coarse / fine - round(coarse / fine)) < 1e-9


def _own_unit(dates: Array) -> str:
    """Months for monthly or coarser data, as months differ in length."""
    monthly = len(dates) > 1 and np.diff(dates).min() >= np.timedelta64(28, "D")
    return "M8[M]" if monthly else "M8[us]"


def _in_own_unit(values: Array, data: Array) -> Array:
    """Times as numbers."""
    return values.astype(_own_unit(data)).view(np.int64) if values.dtype.kind == "M" else values


def _cut_outer_times(outer_times: Array, last_label: Any, start: Any, stop: Any) -> Array:
    """Outer times for the data in [start, stop): the same time step, and no gap at a cut end."""
    if start <= outer_times[0] and outer_times[-1] < stop:
        return outer_times
    own = _in_own_unit(outer_times, outer_times)
    step = np.quantile(np.diff(own), 0.5, method="lower") if len(own) > 1 else 0
    first, after = _in_own_unit(np.array([max(start, outer_times[0]), stop]), outer_times)
    last = own[-1] if outer_times[-1] < stop else after - step
    steps = np.append(np.minimum(first + step * np.arange(_OUTER_TIMES), last), last)
    if outer_times.dtype.kind == "M":
        steps = steps.astype(_own_unit(outer_times)).astype(outer_times.dtype)
    times = np.maximum(steps, max(start, outer_times[0]))
    return np.unique(np.append(times, max(times[-1], last_label)))


def _coverage(bounds: Array, outer_times: Array) -> Array:
    """The share of each period that the data covers."""
    covered = np.ones(len(bounds) - 1)
    np.subtract.at(covered, [0, -1], _uncovered(bounds, outer_times))
    return covered


def _uncovered(bounds: Array, outer_times: Array) -> tuple[float, float]:
    """The shares of the first and last periods taken by time steps before and after the data."""
    times, edges = _in_own_unit(outer_times, outer_times), _in_own_unit(bounds, outer_times)
    lengths = np.diff(edges)
    step = np.median(np.diff(times)) if len(times) > 1 else 0
    if not (step > 0 and lengths.min() > 0):
        return 0, 0
    before = np.floor((times[0] - edges[0]) / step + 1e-9)
    after = np.ceil((edges[-1] - times[-1]) / step - 1e-9) - 1
    return before * step / lengths[0], after * step / lengths[-1]
