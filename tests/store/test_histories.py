"""After any sequence of changes and kills, a store equals a plain read of the right rows."""

import itertools
import random
import warnings
from contextlib import contextmanager, suppress

import dask
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from mxdask.store.folder import Folder
from tests.support.stores import assert_same_network

STEPS = ["append"] * 3 + ["repeat", "replace", "undo", "drop", "drop before", "compact"]


class Killed(BaseException):
    pass


@contextmanager
def killed_after(count):
    """From some point on the writer changes no file, and so cannot clean up either."""
    steps = itertools.count()

    def mortal(real):
        def step(*arguments):
            if next(steps) >= count:
                raise Killed
            return real(*arguments)

        return step

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for name in ("write", "publish", "remove"):
            patch.setattr(Folder, name, mortal(getattr(Folder, name)))
        yield


class History:
    """A store, and beside it each batch's rows: now, and before each change."""

    def __init__(self, path, seed):
        self.path, self.random, self.rng = path, random.Random(seed), np.random.default_rng(seed)
        self.has_intervals = seed % 3 == 2
        self.options = {"period": "week", "directed": seed % 2 == 0}
        self.options |= {"end": "end"} if self.has_intervals else {}
        self.names, self.delivered = map("night {}".format, itertools.count()), []
        self.states = [{}]

    def rows(self):
        """Batches overlap in time. Some bring text among integers, or a layer of their own."""
        rng, count = self.rng, 25
        start = pd.Timestamp("2024-01-01") + pd.Timedelta(days=int(rng.integers(30)))
        times = start + pd.to_timedelta(rng.integers(12 * 86_400, size=count), "s")
        sources, targets = (rng.integers(8, size=(2, count)) + rng.integers(20)).astype(str)
        rows = pd.DataFrame({"source": sources, "target": targets, "time": times})
        rows["layer"] = rng.choice([9, 10, rng.integers(11, 14)], count).astype(str)
        rows["weight"] = rng.integers(1, 4, count)
        if rng.random() < 0.3:
            rows.loc[times.argmin(), ["source", "layer"]] = "text"
        if self.has_intervals:
            rows["end"] = (rows.time + pd.Timedelta(days=9)).where(rng.random(count) < 0.8)
        return rows

    def read(self, *parts):
        return mx.read(pd.concat(parts), **self.options)

    def plan(self, step):
        """The call that makes the change, and the states after it."""
        now = self.states[-1]
        name = next(self.names) if step == "append" else self.random.choice(list(now))
        if step in ("append", "replace"):
            rows = self.rows() if step == "append" else pd.concat([now[name][2:], self.rows()[:3]])
            net, how = self.read(rows), {"batch": name, step: True}
            self.delivered.append(rows)
            return lambda: net.save(self.path, **how), [*self.states, now | {name: rows}]
        store, times = mx.Store(self.path), self.read(*now.values()).times
        if step == "repeat":
            return lambda: self.repeat(now[name]), self.states
        if step == "undo" and len(self.states) > 2:
            return store.undo, self.states[:-1]
        if step == "drop" and len(now) > 1:
            rest = {other: rows for other, rows in now.items() if other != name}
            return lambda: store.drop(batch=name), [*self.states, rest]
        if step == "drop before" and not self.has_intervals and len(times) > 2:
            start = times[self.random.choice([1, 2])]
            late = {name: rows.time >= start for name, rows in now.items()}
            rest = {n: now[n] if m.all() else now[n][m] for n, m in late.items() if m.any()}
            return lambda: store.drop(before=start), [*self.states, rest]
        return store.compact, self.states

    def repeat(self, rows):
        net = self.read(rows.sample(frac=1, random_state=0))
        if any(rows is each for each in self.delivered):
            with pytest.warns(UserWarning, match="already"):
                net.save(self.path, append=True)
        else:  # What a drop has left of a batch.
            with warnings.catch_warnings(action="ignore"), suppress(mx.InputError):
                net.save(self.path, append=True)

    def step(self, step, kill_after=None):
        change, after = self.plan(step)
        version = Folder.at(self.path).latest()
        if kill_after is None or step == "repeat":
            change()
        else:
            with killed_after(kill_after):
                change()
        if kill_after is None or Folder.at(self.path).latest() > version:
            self.states = after
        self.check()

    def check(self):
        assert_same_network(mx.read(self.path), self.read(*self.states[-1].values()))

    def run(self, steps):
        self.step("append")
        self.step("append")
        early, had = mx.read(self.path), self.states[-1]
        for _ in range(steps):
            kill_after = self.random.randrange(20) if self.random.random() < 0.25 else None
            self.step(self.random.choice(STEPS), kill_after)
        assert_same_network(early, self.read(*had.values()))
        store = mx.Store(self.path)
        assert sorted(store.log().query("in_store").batch) == sorted(self.states[-1])
        store.compact(keep_days=0)
        self.check()


@pytest.mark.parametrize("seed", range(3))
def test_on_disk(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("mxdask.store.nodes.GROUP_ROWS", 4)
    with dask.config.set({"mxdask.block-edges": [60, 1000][seed % 2]}, scheduler="sync"):
        History(tmp_path, seed).run(18)


def test_on_s3(bucket):
    with dask.config.set(scheduler="sync"):
        History(f"{bucket}/people.mx", 7).run(8)
