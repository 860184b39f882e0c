"""Snapshots: periods, zones, and periods that the data covers in part."""

import datetime

import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.support.reading import added_up, edges, refusal


def table(times):
    return pd.DataFrame({"source": range(len(times)), "target": -1, "time": times})


def labels(times, **options):
    return [str(t).removesuffix(" 00:00:00") for t in mx.read(table(times), **options).times]


STARTS = {
    "year": lambda t: datetime.datetime(t.year, 1, 1),
    "quarter": lambda t: datetime.datetime(t.year, t.month - (t.month - 1) % 3, 1),
    "month": lambda t: datetime.datetime(t.year, t.month, 1),
    "week": lambda t: datetime.datetime(t.year, t.month, t.day) - datetime.timedelta(t.weekday()),
    "day": lambda t: datetime.datetime(t.year, t.month, t.day),
    "hour": lambda t: datetime.datetime(t.year, t.month, t.day, t.hour),
}


@pytest.mark.parametrize("period", STARTS)
def test_each_time_falls_in_the_period_that_holds_it(chunking, period):
    minutes = np.random.default_rng(0).integers(-600_000, 600_000, 150).tolist()
    times = [datetime.datetime(1970, 1, 1) + datetime.timedelta(minutes=m) for m in minutes]
    starts = [str(STARTS[period](time)).removesuffix(" 00:00:00") for time in times]
    expected = added_up((i, -1, "edges", start, 1) for i, start in enumerate(starts))
    assert edges(mx.read(table(times), period=period)) == expected
    assert edges(mx.read(table(times)).resample(period)) == expected


def test_periods_are_consecutive_and_distinct_times_need_not_be():
    assert labels(["2020-03-31", "2020-01-09"], period="month") == [
        *("2020-01-01", "2020-02-01", "2020-03-01")
    ]
    assert labels([103, 100, 102, 101]) == ["100", "101", "102", "103"]
    assert labels([-1, 11], period=5) == ["-5", "0", "5", "10"]
    assert labels([0.1, 0.3], period=0.1) == ["0.1", "0.2", "0.3"]
    assert "unevenly" in repr(mx.read(table([1, 2, 4])))
    assert "unevenly" not in repr(mx.read(table(["2020-01", "2020-02", "2020-03"])))


def test_times_with_a_zone_are_binned_on_the_chosen_clock():
    late = ["2020-12-31T20:30:00-05:00"]
    for times in (late, pd.to_datetime(late), ["Dec 31, 2020 8:30 PM -0500"]):
        assert labels(times, period="day") == ["2021-01-01"]
        assert labels(times, period="day", timezone="America/New_York") == ["2020-12-31"]
    mixed = ["2020-06-01 23:30", "2020-06-01T21:30Z"]
    assert labels(mixed, timezone="Europe/Rome") == ["2020-06-01 23:30:00"]


@pytest.mark.parametrize(
    ("times", "period", "partial"),
    [
        (pd.date_range("2020-01-01", "2021-12-31"), "year", [False, False]),
        (pd.date_range("2020-02-01", "2022-11-20"), "year", [False, False, True]),
        (pd.date_range("2020-02-10", "2021-11-30"), "year", [True, False]),
        (pd.date_range("2020-01-01", "2021-10-01", freq="QS"), "year", [False, False]),
        (pd.date_range("2020-01-31", "2021-06-30", freq="ME"), "year", [False, True]),
        (pd.date_range("2020-01-01", "2020-01-03"), "day", [False] * 3),
        (pd.date_range("2020-07-01", periods=2, freq="YS-JUL"), "year", [False] * 2),
        (range(1, 28), 10, [False, False, True]),
    ],
)
def test_a_period_is_partial_below_nine_tenths(chunking, times, period, partial):
    read = mx.read(table(times), period=period)
    for net in (read, mx.read(table(times)).resample(period)):
        assert net.layout.timeline.partial.tolist() == partial


def test_what_does_not_fit_is_refused():
    assert "does not suit" in refusal(table(["2020-01-01"]), period=5)
    assert "period" in refusal(table([1]), period="fortnight")
    assert "above 0" in refusal(table([1]), period=0)
    assert "mistyped" in refusal(table([1, 10**7]), period=1)
    assert "mistyped" in refusal(table([1.5, 1e300]), period=1)
    assert "Give a period" in refusal(table(range(200_001)))
    with pytest.raises(mx.MxdaskError, match="do not fit"):
        mx.read(table(["2020-01-01"]), period="week").resample("month")


def test_a_selection_keeps_which_periods_are_partial():
    net = mx.read(table(pd.date_range("2020-01-20", "2021-06-10")), period="month")
    early = net.sel(time=slice(None, "2020-12")).resample("quarter")
    late = net.sel(time=slice("2020-04", None)).resample("quarter")
    assert early.layout.timeline.partial.tolist() == [True, False, False, False]
    assert late.layout.timeline.partial.tolist() == [False, False, False, False, True]


def test_a_selection_with_gaps_says_so_and_is_not_resampled():
    net = mx.read({(time, "a"): [(0, 1)] for time in range(8)}, period=1)
    assert "gaps" in repr(net.sel(time=[1, 6]))
    assert "gaps" not in repr(net.sel(time=[1, 2]))
    with pytest.raises(mx.OptionError, match="Resample first"):
        net.sel(time=[1, 6]).resample(2)


@pytest.mark.parametrize(
    ("last", "step", "is_open"),
    [
        ("2022-12-30", "D", True),
        ("2022-12-31", "D", False),
        ("2022-12-31 20:00", "h", True),
        ("2022-12-31 23:58", "s", False),
        ("2022-12-01", "MS", False),
    ],
)
def test_the_last_period_is_open_until_its_last_time_step(last, step, is_open):
    times = pd.date_range(end=last, periods=90, freq=step).union([pd.Timestamp("2022-10-01")])
    net = mx.read(pd.DataFrame({"source": 0, "target": 1, "time": times}), period="month")
    assert net.layout.timeline.open[-2:].tolist() == [False, is_open]
    assert not net.sel(time=slice(None, "2022-11")).layout.timeline.open.any()
