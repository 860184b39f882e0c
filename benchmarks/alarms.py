"""Error rates of the alarms and the shift null: ``python -m benchmarks.alarms``.

Name some cases to run only those.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import dask
import numpy as np
import pandas as pd
from numpy.random import Generator

import mxdask as mx
from benchmarks import steady

Row = tuple[str, str, Sequence[bool]]

# By number of nodes: the events a day in each layer, and the runs of each kind of steady data.
_SIZES = {10**4: (1_000, 50), 10**6: (5_000, 10)}
_SIDE_BY_SIDE = 10


def _days(rng: Generator, least: int, most: int) -> pd.DatetimeIndex:
    """A span that begins and ends on any day."""
    start = pd.Timestamp("2022-01-01") + pd.Timedelta(days=int(rng.integers(730)))
    return pd.date_range(start, periods=int(rng.integers(least, most)))


def _by_month(rng: Generator, nodes: int) -> Iterator[Row]:
    daily, runs = _SIZES[nodes]
    shocks, changes = [], []
    for kind, _ in product(steady.KINDS, range(runs)):
        table = steady.events(rng, kind, nodes, _days(rng, 335, 460), daily)
        net = mx.read(table, period="month", nodes=range(nodes))
        shocks.append(not mx.shocks(mx.iinf(net)).empty)
        changes.append(not mx.change_points(net).empty)
    yield f"Steady by month, {nodes:,} nodes", "`shocks` gives any", shocks
    yield f"Steady by month, {nodes:,} nodes", "`change_points` gives any", changes


def months(rng: Generator) -> Iterator[Row]:
    return _by_month(rng, 10**4)


def large(rng: Generator) -> Iterator[Row]:
    return _by_month(rng, 10**6)


def days(rng: Generator) -> Iterator[Row]:
    quiet, found = [], []
    for kind, period, _ in product(steady.KINDS, ("day", "week"), range(10)):
        span = _days(rng, 70, 140)
        table = steady.events(rng, kind, 10**4, span, 2_000)
        quiet.append(not mx.change_points(mx.read(table, period=period)).empty)
        if kind not in ("uniform", "hubs"):  # There few ties recur, so few can be lost.
            day, names = span[rng.integers(21, len(span) - 21)], rng.permutation(10**4)
            for end in ("source", "target"):
                table[end] = np.where(table.time >= day, names[table[end]], table[end])
            top = mx.change_points(mx.read(table, period=period)).time.head(1)
            found.append((abs(top - day).dt.days < (7 if period == "week" else 1)).any())
    yield "Steady by day or week", "`change_points` gives any", quiet
    yield "The same, all nodes relabelled one day", "`change_points` has it first", found


def planted(rng: Generator) -> Iterator[Row]:
    found = []
    for kind, _ in product(steady.KINDS, range(10)):
        table = steady.events(rng, kind, 10**4, pd.date_range("2022-01-01", "2022-12-31"), 1_000)
        month = int(rng.integers(2, 13))
        copies = table[(table.layer == 0) & (table.time.dt.month == month - 1)]
        time = pd.Timestamp(2022, month, 1)
        copies = copies.sample(frac=0.3, random_state=rng).assign(layer=1, time=time)
        events = mx.shocks(mx.iinf(mx.read(pd.concat([table, copies]), period="month")))
        found.append(events.iloc[:1, :4].values.tolist() == [[time, "spike", 0, 1]])
    yield "Steady by month, 30% copied once", "`shocks` has it first", found


def _shift_p_values(
    rng: Generator, trials: int, memory: float, together: float, copied: float, lasts: bool = True
) -> list[float]:
    """Two layers among 60 nodes over 42 snapshots. The source keeps each pair with ``memory``.

    The target takes the share ``together`` of its ties at once, and ``copied`` a step later. Unless
    what it takes ``lasts`` as its own ties do, it is gone in the next snapshot.
    """
    pairs, p_values = np.array(np.triu_indices(60, 1), np.int32), []
    fitness = ((np.arange(60) + 0.5) / 60) ** -0.5
    chances = np.minimum(0.03 * fitness[pairs].prod(axis=0), 0.9)
    for _ in range(0, trials, _SIDE_BY_SIDE):
        shape = (_SIDE_BY_SIDE, len(chances))
        own, series = rng.random((2, *shape)) < chances, []
        for _ in range(42):
            keep, fresh, share = rng.random((3, 2, *shape), np.float32)
            before, own = own[0], np.where(keep < [[[memory]], [[0.5]]], own, fresh < chances)
            shown = own[1] | own[0] & (share[0] < together) | before & (share[1] < copied)
            own[1] = shown if lasts else own[1]
            series.append(np.concatenate([own[0], shown]))
        time, layer, pair = np.nonzero(series)
        table = {"source": pairs[0, pair], "target": pairs[1, pair], "layer": layer, "time": time}
        tests = [(trial, _SIDE_BY_SIDE + trial) for trial in range(_SIDE_BY_SIDE)]
        result = mx.iinf(mx.read(pd.DataFrame(table)), null="shift", pooled=True, pairs=tests)
        p_values += result.null_p_value.values.diagonal(_SIDE_BY_SIDE).tolist()
    return p_values


def shifts(rng: Generator) -> Iterator[Row]:
    cases: dict[str, tuple[Any, ...]] = {
        "Independent layers, memory 0.5": (1_000, 0.5, 0, 0),
        "Independent layers, memory 0.9": (1_000, 0.9, 0, 0),
        "Layers co-occur, no memory": (1_000, 0, 0.5, 0),
        "The same, 10% copied": (100, 0, 0.5, 0.1),
        "The same, 10% copied, memory 0.5": (100, 0.5, 0.5, 0.1),
        "Layers co-occur, and shared ties end sooner": (100, 0, 0.5, 0, False),
    }
    for case, model in cases.items():
        yield case, "shift null, p ≤ 0.05", [p <= 0.05 for p in _shift_p_values(rng, *model)]


CASES = {case.__name__: case for case in (months, large, days, planted, shifts)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    names = parser.parse_args().cases or list(CASES)
    if strangers := set(names) - set(CASES):
        parser.error(f"no case {', '.join(strangers)}")
    print("| Case | Test | Runs | Rate |\n" + "|---" * 4 + "|")
    with dask.config.set(scheduler="sync"):
        for name in names:
            for case, test, fired in CASES[name](np.random.default_rng(list(CASES).index(name))):
                print(f"| {case} | {test} | {len(fired):,} | {np.mean(fired):.1%} |", flush=True)
