"""Data and checks for the tests of stores."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import mxdask as mx
from mxdask.store.folder import Folder
from tests.support.tables import TABLE, random_table


def assert_same_network(found, expected):
    pd.testing.assert_frame_equal(found.to_pandas(), expected.to_pandas())
    pd.testing.assert_index_equal(found.nodes, expected.nodes, exact="equiv")
    pd.testing.assert_frame_equal(found.summary.layers, expected.summary.layers)
    pd.testing.assert_frame_equal(found.node_attributes, expected.node_attributes)
    assert found.layout.timeline.open.tolist() == expected.layout.timeline.open.tolist()
    assert found.summary.headline == expected.summary.headline
    xr.testing.assert_identical(found.to_xarray().coords, expected.to_xarray().coords)


def appended(store, parts, **options):
    for part in parts:
        mx.read(part, **options).save(store, append=True)
    return mx.read(store)


def files_of(store):
    return {path: path.read_bytes() for path in Path(store).rglob("*") if path.is_file()}


def daily(first, last, seed=0):
    days = pd.date_range(first, last)
    table = random_table(seed, times=0, rows=3 * len(days))
    return table.assign(time=days.repeat(3))


def events(seed, rows, day="2024-01-01", nodes=40, unit="s"):
    """One day's rows, with times to the second ("s"), to the day ("D") or absent."""
    rng = np.random.default_rng(seed)
    sources, targets = np.char.add("n", rng.integers(nodes, size=(2, rows)).astype(str))
    table = pd.DataFrame({"source": sources, "target": targets})
    times = pd.Timestamp(day) + pd.to_timedelta(rng.integers(86_400, size=rows), "s")
    return table.assign(time=times.floor(unit)) if unit else table


# Later parts bring a layer, snapshots on both sides, nodes that sort first, and repeated edges.
LATE = TABLE.source.isin(["n0", "n13"]) | TABLE.target.isin(["n0", "n13"]) | (TABLE.layer == "L0")
PART = np.select([(TABLE.time == 1) & ~LATE & (TABLE.index % 3 > 0), TABLE.time > 0], [0, 1], 2)
PARTS = [TABLE[number == PART] for number in range(3)]

OLD = random_table(1, times=2, rows=60)
NEW = random_table(2, nodes=20, times=1, rows=70).assign(time=1)


def overtaken_append(store, monkeypatch):
    """Append NEW, with a rival's append getting in just before it is published."""
    real, rival = Folder.publish, NEW.assign(source="a rival")

    def publish(*arguments):
        monkeypatch.setattr(Folder, "publish", real)
        with ThreadPoolExecutor() as pool:
            pool.submit(appended, store, [rival]).result()
        real(*arguments)

    mx.read(OLD).save(store)
    monkeypatch.setattr(Folder, "publish", publish)
    assert_same_network(appended(store, [NEW]), mx.read(pd.concat([OLD, rival, NEW])))
